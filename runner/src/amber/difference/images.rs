//! Images, texel buffers and their sampler.
//!
//! A comparison makes up each sample, and no texture would give just those. So a texture holds the texels
//! that were read one by one, among others that all differ, which keeps samples at different places apart.

use spvcheck_engine::analysis::{ScalarKind, TypeShape};
use spvcheck_engine::equiv::witness::{Descriptor, Slot, Source};
use spvcheck_engine::grammar::{Dim, ImageFormat};
use spvcheck_engine::interp::device::format::{Format, Texel};
use spvcheck_engine::ir::{Type, ops};

use super::Obstacle;
use super::literal::{number, row};
use super::writer::{Watched, Writer, name_of};
use crate::amber::data::DataType;

/// It is odd, so that a coordinate with few digits does not lie between two texels.
const USUAL_SIZE: u32 = 7;
const MAX_TEXELS: u64 = 1 << 16;
/// The number of different values in a texture, and the step from one to the next. Both are primes.
const SHADES: usize = 251;
const SHADE_STEP: usize = 97;

impl Writer<'_> {
    pub(super) fn sampler(&mut self) -> &'static str {
        let modes =
            ["U", "V", "W"].map(|axis| format!("ADDRESS_MODE_{axis} {}", self.address_mode));
        self.declare(format!("SAMPLER nearest {}", modes.join(" ")));
        "nearest"
    }

    /// Declares the image or the texel buffer at `slot`, and gives its name.
    pub(super) fn image(
        &mut self,
        descriptor: &Descriptor,
        slot: Slot,
    ) -> Result<String, Obstacle> {
        let module = self.module;
        let refuse = |what: &str| {
            format!(
                "a script cannot give set {}, binding {} {what}",
                slot.set, slot.binding
            )
        };
        let ty: ops::TypeImage = match module.ty(descriptor.ty) {
            Type::SampledImage { image } => module.get_def(image),
            _ => module.get_def(descriptor.ty),
        }
        .ok_or_else(|| refuse("an image of its type"))?;
        let dimensions = match ty.dim {
            _ if ty.arrayed != 0 || ty.ms != 0 => return Err(refuse("layers or several samples")),
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            other => return Err(refuse(&format!("a {other} image"))),
        };
        let format_name = format_name(ty.image_format, TypeShape::of(module, ty.sampled_type));
        let format = Format::named(&format_name)
            .ok_or_else(|| refuse(&format!("the format {}", ty.image_format)))?;
        let size = self.image_size(slot, dimensions);
        let count = size
            .iter()
            .fold(1u64, |count, &size| count.saturating_mul(size.into()));
        if count > MAX_TEXELS {
            return Err(refuse(&format!("over {MAX_TEXELS} texels")));
        }
        let index_of = |source| match source {
            Source::Texel {
                slot: own,
                coordinates,
                level: 0,
                component,
            } if own == slot => {
                let mut axes = coordinates.into_iter().zip(size).rev();
                let index = axes.try_fold(0, |index, (at, size)| {
                    Some(index * size + u32::try_from(at).ok().filter(|&at| at < size)?)
                })?;
                Some((index as usize, component as usize))
                    .filter(|it| it.1 < format.channel_count())
            }
            _ => None,
        };

        let scale = if format.is_integer() { 1.0 } else { 256.0 };
        let shade = |index: usize| {
            (1 + index.pow(2).wrapping_add(index * SHADE_STEP) % SHADES) as f64 / scale
        };
        let mut texels: Vec<Texel> = (0..count as usize)
            .map(|texel| [0, 1, 2, 3].map(|channel| shade(4 * texel + channel)))
            .collect();
        for &(source, datum) in &self.witness.values {
            if let Some((texel, channel)) = index_of(source) {
                texels[texel][channel] = number(datum).to_f64();
            }
        }
        let data_type = DataType::of_format(format);
        let spell = |texels: &[Texel]| {
            let mut bytes = vec![0; texels.len() * format.size];
            for (bytes, &texel) in bytes.chunks_mut(format.size).zip(texels) {
                format.write(bytes, texel);
            }
            format!("  {}\n", row(data_type.numbers(&bytes)))
        };
        let data: String = texels.chunks(size[0] as usize).map(spell).collect();

        let name = name_of(slot);
        let own = self.own(&name, descriptor.kind.starts_with("storage"));
        let extents = ["WIDTH", "HEIGHT", "DEPTH"]
            .iter()
            .zip(size)
            .take(dimensions);
        let extents: String = extents
            .map(|(axis, size)| format!(" {axis} {size}"))
            .collect();
        self.declare(match ty.dim {
            Dim::Buffer => format!("BUFFER {own} DATA_TYPE {format_name} DATA\n{data}END"),
            _ => format!(
                "IMAGE {own} FORMAT {format_name} DIM_{dimensions}D{extents} DATA\n{data}END"
            ),
        });
        if let Some((texel, channel)) = index_of(self.disputed.source) {
            let field = data_type.field(texel * format.channel_count() + channel);
            self.watched = Some(Watched {
                name,
                offset: field.offset,
                component: field.component,
            });
        }
        Ok(own)
    }

    /// The size that the shader was told, or else one that holds the texels that it used.
    fn image_size(&self, slot: Slot, dimensions: usize) -> [u32; 3] {
        let (mut told, mut size) = ([None; 3], [1; 3]);
        size[..dimensions].fill(USUAL_SIZE);
        let disputed = (self.disputed.source, self.disputed.value);
        let values = self.witness.values.iter().chain([&disputed]);
        for (source, datum) in values.filter(|value| value.0.slot() == Some(slot)) {
            match *source {
                Source::ImageSize { axis, .. } if (axis as usize) < dimensions => {
                    told[axis as usize] = Some(datum.bits.max(1) as u32);
                }
                Source::Texel { coordinates, .. } => {
                    for (size, at) in size[..dimensions].iter_mut().zip(coordinates) {
                        *size = (*size).max(at.max(0) as u32 + 1);
                    }
                }
                _ => {}
            }
        }
        [0, 1, 2].map(|axis| told[axis].unwrap_or(size[axis]))
    }
}

/// Vulkan's name for a format such as `Rgba8Snorm`. An unknown one has four channels of the texel's type.
fn format_name(format: ImageFormat, texel: TypeShape) -> String {
    let name = match (format, texel.kind, texel.signed) {
        (ImageFormat::Unknown, ScalarKind::Float, _) => "Rgba32f".to_owned(),
        (ImageFormat::Unknown, _, true) => "Rgba32i".to_owned(),
        (ImageFormat::Unknown, _, false) => "Rgba32ui".to_owned(),
        _ => format.to_string(),
    };
    let (channels, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let bits = &rest[..rest.len() - suffix.len()];
    let numeric = match suffix {
        "" => "UNORM",
        "Snorm" => "SNORM",
        "f" => "SFLOAT",
        "i" => "SINT",
        "ui" => "UINT",
        packed => packed,
    };
    let channels: String = channels
        .chars()
        .map(|letter| format!("{}{bits}", letter.to_ascii_uppercase()))
        .collect();
    format!("{channels}_{numeric}")
}
