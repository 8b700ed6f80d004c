//! Vulkan's uncompressed formats: their names, and the conversion of texels to numbers and back.

use std::fmt;

use crate::eval::Scalar;

/// Red, green, blue and alpha. A double holds every value of a channel of up to 32 bits.
pub type Texel = [f64; 4];

/// What stands for the channels that a format lacks.
pub const ABSENT: Texel = [0.0, 0.0, 0.0, 1.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The first part of the name, such as `B8G8R8A8`.
    layout: &'static str,
    pub numeric: Numeric,
    /// Red, green, blue and alpha. Depth is read as red.
    channels: [Channel; 4],
    /// Whether the channels share one integer, the first in its highest bits.
    pub is_packed: bool,
    /// The bytes of a texel.
    pub size: usize,
}

/// Some bits of a texel, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Channel {
    start: u8,
    width: u8,
}

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Srgb,
    Sfloat,
    Ufloat,
}

use Numeric::*;

const BYTE: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb];
const SHORT: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Sfloat];
const WIDE: &[Numeric] = &[Uint, Sint, Sfloat];
const FIXED: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];

/// Layouts, the meanings that they come in, and whether they are packed.
#[rustfmt::skip]
const FAMILIES: &[(&[&str], &[Numeric], bool)] = &[
    (&["R8", "R8G8", "R8G8B8", "B8G8R8", "R8G8B8A8", "B8G8R8A8"], BYTE, false),
    (&["R16", "R16G16", "R16G16B16", "R16G16B16A16"], SHORT, false),
    (&["R32", "R32G32", "R32G32B32", "R32G32B32A32"], WIDE, false),
    (&["R64", "R64G64", "R64G64B64", "R64G64B64A64"], WIDE, false),
    (&["D16"], &[Unorm], false),
    (&["D32"], &[Sfloat], false),
    (&["R4G4", "R4G4B4A4", "B4G4R4A4", "R5G6B5", "B5G6R5"], &[Unorm], true),
    (&["R5G5B5A1", "B5G5R5A1", "A1R5G5B5"], &[Unorm], true),
    (&["A8B8G8R8"], BYTE, true),
    (&["A2R10G10B10", "A2B10G10R10"], FIXED, true),
    (&["B10G11R11"], &[Ufloat], true),
];

impl Format {
    /// The format that Vulkan calls `VK_FORMAT_` and then `name`.
    pub fn named(name: &str) -> Option<Self> {
        let (wanted, _) = name.split_once('_')?;
        FAMILIES.iter().find_map(|&(layouts, numerics, is_packed)| {
            let layout = layouts.iter().find(|&&layout| layout == wanted)?;
            let mut formats =
                (numerics.iter()).map(|&numeric| Self::new(layout, numeric, is_packed));
            formats.find(|format| format.to_string() == name)
        })
    }

    fn new(layout: &'static str, numeric: Numeric, is_packed: bool) -> Self {
        let letters = layout.matches(char::is_alphabetic);
        let widths = layout.split(char::is_alphabetic).flat_map(str::parse::<u8>);
        let mut parts: Vec<_> = letters.zip(widths).collect();
        if is_packed {
            parts.reverse();
        }
        let (mut channels, mut bits) = ([Channel::default(); 4], 0);
        for (letter, width) in parts {
            let start = bits as u8;
            channels["RGBA".find(letter).unwrap_or(0)] = Channel { start, width };
            bits += usize::from(width);
        }
        Self {
            layout,
            numeric,
            channels,
            is_packed,
            size: bits / 8,
        }
    }

    /// How many of red, green, blue and alpha it has.
    pub fn channel_count(self) -> usize {
        self.widths().iter().filter(|&&width| width > 0).count()
    }

    /// The bits of red, green, blue and alpha.
    pub fn widths(self) -> [u8; 4] {
        self.channels.map(|channel| channel.width)
    }

    pub fn is_depth(self) -> bool {
        self.layout.starts_with('D')
    }

    /// Whether a shader sees integers in it.
    pub fn is_integer(self) -> bool {
        matches!(self.numeric, Uint | Sint)
    }

    pub fn is_signed(self) -> bool {
        matches!(self.numeric, Snorm | Sscaled | Sint | Sfloat)
    }

    /// The bits of each channel of `texel`, which has [`Format::size`] bytes.
    pub fn bits(self, texel: &[u8]) -> [u64; 4] {
        self.channels.map(|channel| {
            let bytes = texel[channel.bytes()].iter();
            let word = bytes.rfold(0, |word, &byte| word << 8 | u64::from(byte));
            word >> (channel.start % 8) & channel.mask()
        })
    }

    /// The numbers that `texel` stands for.
    pub fn read(self, texel: &[u8]) -> Texel {
        let bits = self.bits(texel);
        std::array::from_fn(|index| match self.channels[index] {
            Channel { width: 0, .. } => ABSENT[index],
            channel => channel.decode(self.numeric_of(index), bits[index]),
        })
    }

    /// Makes `texel` hold the nearest that it can to `values`.
    pub fn write(self, texel: &mut [u8], values: Texel) {
        texel.fill(0);
        for (index, channel) in self.channels.into_iter().enumerate() {
            if channel.width > 0 {
                let bits = channel.encode(self.numeric_of(index), values[index]) & channel.mask();
                let bytes = (bits << (channel.start % 8)).to_le_bytes();
                for (slot, byte) in texel[channel.bytes()].iter_mut().zip(bytes) {
                    *slot |= byte;
                }
            }
        }
    }

    /// Alpha is linear in an sRGB format too.
    fn numeric_of(self, channel: usize) -> Numeric {
        match (self.numeric, channel) {
            (Srgb, 3) => Unorm,
            (numeric, _) => numeric,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numeric = format!("{:?}", self.numeric).to_uppercase();
        write!(f, "{}_{numeric}", self.layout)?;
        if self.is_packed {
            write!(f, "_PACK{}", 8 * self.size)?;
        }
        Ok(())
    }
}

impl Channel {
    fn bytes(self) -> std::ops::Range<usize> {
        let (start, width) = (usize::from(self.start), usize::from(self.width));
        start / 8..(start + width).div_ceil(8)
    }

    fn mask(self) -> u64 {
        ((1u128 << self.width) - 1) as u64
    }

    fn float(self) -> Scalar {
        Scalar::float(self.width.into()).unwrap_or(Scalar::F16)
    }

    /// An unsigned float is a half without its sign and this many of its last digits.
    fn dropped_digits(self) -> u8 {
        15 - self.width
    }

    fn decode(self, numeric: Numeric, bits: u64) -> f64 {
        let unused = 64 - self.width;
        let signed = || ((bits << unused) as i64 >> unused) as f64;
        match numeric {
            Unorm => bits as f64 / self.mask() as f64,
            Snorm => (signed() / (self.mask() >> 1) as f64).max(-1.0),
            Uscaled | Uint => bits as f64,
            Sscaled | Sint => signed(),
            Srgb => match self.decode(Unorm, bits) {
                dark @ ..=0.04045 => dark / 12.92,
                light => libm::pow((light + 0.055) / 1.055, 2.4),
            },
            Sfloat => self.float().decode(bits),
            Ufloat => Scalar::F16.decode(bits << self.dropped_digits()),
        }
    }

    fn encode(self, numeric: Numeric, value: f64) -> u64 {
        let greatest_signed = (self.mask() >> 1) as i64;
        match numeric {
            Unorm => (value.clamp(0.0, 1.0) * self.mask() as f64 + 0.5) as u64,
            Snorm => (value.clamp(-1.0, 1.0) * greatest_signed as f64).round() as i64 as u64,
            Uscaled | Uint => (value as u64).min(self.mask()),
            Sscaled | Sint => (value as i64).clamp(!greatest_signed, greatest_signed) as u64,
            Srgb if value <= 0.003_130_8 => self.encode(Unorm, value * 12.92),
            Srgb => self.encode(Unorm, 1.055 * libm::pow(value, 1.0 / 2.4) - 0.055),
            Sfloat => self.float().encode(value),
            Ufloat if value < 0.0 => 0,
            Ufloat => Scalar::F16.encode(value) >> self.dropped_digits(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texels_are_read_as_vulkan_lays_them_out() {
        #[rustfmt::skip]
        let cases: [(_, &[u8], _); 7] = [
            ("B8G8R8A8_UNORM", &[255, 51, 0, 102], [0.0, 0.2, 1.0, 0.4]),
            ("R8G8_SNORM", &[0x81, 127], [-1.0, 1.0, 0.0, 1.0]),
            ("R16_SINT", &[0xfe, 0xff], [-2.0, 0.0, 0.0, 1.0]),
            ("R16G16_SFLOAT", &[0, 0x3c, 0, 0xc1], [1.0, -2.5, 0.0, 1.0]),
            ("R5G6B5_UNORM_PACK16", &[0xe0, 0xff], [1.0, 1.0, 0.0, 1.0]),
            ("A2B10G10R10_UINT_PACK32", &[5, 0x0c, 0xf0, 0xbf], [5.0, 3.0, 1023.0, 2.0]),
            ("B10G11R11_UFLOAT_PACK32", &[0xe0, 3, 0x1e, 0x80], [1.5, 1.0, 2.0, 1.0]),
        ];
        for (name, bytes, values) in cases {
            let format = Format::named(name).unwrap();
            assert_eq!(format.read(bytes), values, "{name}");
            let mut written = vec![0xaa; format.size];
            format.write(&mut written, values);
            assert_eq!(written, bytes, "{name}");
        }
    }

    #[test]
    fn every_srgb_byte_survives_its_conversion() {
        let format = Format::named("R8G8B8A8_SRGB").unwrap();
        for byte in 0..=u8::MAX {
            let mut written = [0; 4];
            format.write(&mut written, format.read(&[byte; 4]));
            assert_eq!(written, [byte; 4]);
        }
        let [red, _, _, alpha] = format.read(&[188, 0, 0, 51]);
        assert!((red - 0.5029).abs() < 1e-4 && alpha == 0.2, "{red} {alpha}");
    }

    #[test]
    fn only_vulkans_names_are_formats() {
        for name in ["R8_SFLOAT", "R32_UNORM", "A8B8G8R8_UNORM", "R8_unorm", "R8"] {
            assert_eq!(Format::named(name), None, "{name}");
        }
    }
}
