//! The data types of Amber buffers: their names, their layout and the numbers in them.

use std::fmt;

use half::f16;

/// The type of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DataType {
    pub component: Component,
    columns: usize,
    rows: usize,
    /// The components that a column takes up, padding included.
    padded_rows: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Component {
    kind: Kind,
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// A number as written in a script or read from a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl DataType {
    /// Reads a name such as `int32`, `vec3<float>` or `mat2x4<float>[]`.
    pub fn parse(name: &str, std140: bool) -> Option<Self> {
        let element = name.strip_suffix("[]");
        let is_array = element.is_some();
        let element = element.unwrap_or(name);
        let (shape, component) = match element.strip_suffix('>') {
            Some(generic) => generic.split_once('<')?,
            None => ("", element),
        };
        let size = |digit: u8| usize::from(digit - b'0');
        let (columns, rows) = match *shape.as_bytes() {
            [] if component == element => (1, 1),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, size(rows)),
            [
                b'm',
                b'a',
                b't',
                columns @ b'2'..=b'4',
                b'x',
                rows @ b'2'..=b'4',
            ] => (size(columns), size(rows)),
            _ => return None,
        };
        let is_padded = rows == 3 || (std140 && (is_array || columns > 1));
        Some(Self {
            component: Component::parse(component)?,
            columns,
            rows,
            padded_rows: if is_padded { 4 } else { rows },
        })
    }

    /// The numbers that one element takes.
    pub fn components(self) -> usize {
        self.columns * self.rows
    }

    /// The bytes of one element, padding included.
    pub fn size(self) -> usize {
        self.columns * self.padded_rows * self.component.bytes
    }

    /// Where the `index`th number of a buffer lies.
    pub fn offset_of(self, index: usize) -> usize {
        (index / self.rows * self.padded_rows + index % self.rows) * self.component.bytes
    }

    /// Lays out `elements` whole elements, taking each number from `number`.
    pub fn encode(self, elements: usize, number: impl Fn(usize) -> Number) -> Vec<u8> {
        let mut bytes = vec![0; elements * self.size()];
        let width = self.component.bytes;
        for index in 0..elements * self.components() {
            let bits = self.component.bits(number(index)).to_le_bytes();
            bytes[self.offset_of(index)..][..width].copy_from_slice(&bits[..width]);
        }
        bytes
    }
}

impl Component {
    pub fn parse(name: &str) -> Option<Self> {
        let (kind, bytes) = match name {
            "int8" => (Kind::Signed, 1),
            "int16" => (Kind::Signed, 2),
            "int32" => (Kind::Signed, 4),
            "int64" => (Kind::Signed, 8),
            "uint8" => (Kind::Unsigned, 1),
            "uint16" => (Kind::Unsigned, 2),
            "uint32" => (Kind::Unsigned, 4),
            "uint64" => (Kind::Unsigned, 8),
            "float16" => (Kind::Float, 2),
            "float" => (Kind::Float, 4),
            "double" => (Kind::Float, 8),
            _ => return None,
        };
        Some(Self { kind, bytes })
    }

    /// Reads a number of this type. An integer may be written as a whole float, as in `FILL 0.0`.
    pub fn number(self, text: &str) -> Option<Number> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => Some(u64::from_str_radix(hex, 16).ok()?),
            None => digits.parse().ok(),
        };
        let integer = magnitude.map(|magnitude| sign * i128::from(magnitude));
        let float = text.parse::<f64>().ok();
        if self.kind == Kind::Float {
            return float.or(integer.map(|n| n as f64)).map(Number::Float);
        }
        let whole = float.filter(|x| x.fract() == 0.0 && x.abs() < u64::MAX as f64);
        integer.or(whole.map(|x| x as i128)).map(Number::Integer)
    }

    /// The bits that Amber stores for `number`. Integers wrap to the type's width.
    pub fn bits(self, number: Number) -> u64 {
        match (self.kind, self.bytes, number) {
            (Kind::Float, 2, _) => truncate_to_half(number.to_f64() as f32).into(),
            (Kind::Float, 4, _) => (number.to_f64() as f32).to_bits().into(),
            (Kind::Float, _, _) => number.to_f64().to_bits(),
            (_, _, Number::Integer(n)) => n as u64 & u64::MAX >> self.unused_bits(),
            (_, _, Number::Float(x)) => self.bits(Number::Integer(x as i128)),
        }
    }

    /// The number at `offset`, unless the buffer ends before it does.
    pub fn read(self, buffer: &[u8], offset: usize) -> Option<Number> {
        let mut bytes = [0; 8];
        bytes[..self.bytes].copy_from_slice(buffer.get(offset..)?.get(..self.bytes)?);
        Some(self.decode(u64::from_le_bytes(bytes)))
    }

    /// What a component must hold to equal `number`. Amber compares halves as floats.
    pub fn nearest(self, number: Number) -> Number {
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => Number::Float((number.to_f64() as f32).into()),
            _ => self.decode(self.bits(number)),
        }
    }

    fn decode(self, bits: u64) -> Number {
        let unused = self.unused_bits();
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => Number::Float(f16::from_bits(bits as u16).into()),
            (Kind::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Kind::Float, _) => Number::Float(f64::from_bits(bits)),
            (Kind::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (Kind::Unsigned, _) => Number::Integer(bits.into()),
        }
    }

    fn unused_bits(self) -> usize {
        64 - 8 * self.bytes
    }
}

/// Amber rounds halves toward zero and flushes their denormals.
fn truncate_to_half(value: f32) -> u16 {
    const DROPPED_MANTISSA: u32 = (1 << (f32::MANTISSA_DIGITS - f16::MANTISSA_DIGITS)) - 1;
    let kept = if value.is_nan() {
        value
    } else if value.abs() < f16::MIN_POSITIVE.to_f32() {
        0f32.copysign(value)
    } else {
        f32::from_bits(value.to_bits() & !DROPPED_MANTISSA)
    };
    f16::from_f32(kept).to_bits()
}

impl Number {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(n) => n as f64,
            Self::Float(x) => x,
        }
    }

    /// `self + count * step`.
    pub fn advance(self, step: Self, count: usize) -> Self {
        match (self, step) {
            (Self::Integer(first), Self::Integer(step)) => {
                Self::Integer(first.wrapping_add(step.wrapping_mul(count as i128)))
            }
            _ => Self::Float(self.to_f64() + step.to_f64() * count as f64),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(n) => write!(f, "{n}"),
            // A float's shortest spelling is shorter than that of the double that equals it.
            Self::Float(x) if f64::from(x as f32) == x => write!(f, "{:?}", x as f32),
            Self::Float(x) => write!(f, "{x:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_follows_amber() {
        let size = |name, std140| DataType::parse(name, std140).unwrap().size();
        assert_eq!(size("float", true), 4);
        assert_eq!(size("int32[]", true), 16);
        assert_eq!(size("int32[]", false), 4);
        assert_eq!(size("vec3<float>", false), 16);
        assert_eq!(size("vec2<float>", true), 8);
        assert_eq!(size("mat3x2<float>", false), 24);
        assert_eq!(size("mat3x2<float>", true), 48);
        for name in ["vec5<float>", "<float>", "vec2<>", "int", "vec2<float"] {
            assert_eq!(DataType::parse(name, false), None, "{name}");
        }
    }

    #[test]
    fn numbers_are_stored_as_amber_stores_them() {
        let bits = |name, text| {
            let component = Component::parse(name).unwrap();
            component.number(text).map(|number| component.bits(number))
        };
        assert_eq!(bits("int8", "-2"), Some(0xfe));
        assert_eq!(bits("uint32", "0xFFFFFFFF"), Some(0xffff_ffff));
        assert_eq!(bits("int32", "0.0"), Some(0));
        assert_eq!(bits("int32", "0.5"), None);
        assert_eq!(bits("float", "-0"), Some(0x8000_0000));
        assert_eq!(bits("float16", "1.9999"), Some(0x3fff));
        assert_eq!(bits("float16", "-0.00001"), Some(0x8000));
    }
}
