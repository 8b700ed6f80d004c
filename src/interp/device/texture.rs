//! Sampling, as the chapter "Image Operations" of the Vulkan specification gives it.
//!
//! The level of detail chooses a filter and a mip level. The coordinates are scaled to that level,
//! the filter names texels and weighs them, and the address modes say which texel or border stands
//! for one beyond the edge. A comparison with a reference depth comes before the weighing.

use super::command::{AddressMode, Border, Filter, Sampler, View};
use super::format::{ABSENT, Numeric, Texel};

/// A texel's column, row and slice.
pub(super) type Position = [i64; 3];

/// Where the texel at `position` of the view's `level` starts in its buffer, if there is one.
pub(super) fn locate(view: &View, level: i64, position: Position) -> Option<usize> {
    let level = view.level.checked_add(level.try_into().ok()?)?;
    let image = (level < view.image.levels).then_some(&view.image)?;
    let mut index = 0;
    for (at, size) in position.into_iter().zip(image.size_of(level)).rev() {
        index = index * size as usize + u32::try_from(at).ok().filter(|&at| at < size)? as usize;
    }
    Some(image.bytes_of(level).start + index * image.format.size)
}

pub(super) struct Texture<'a, R> {
    pub view: &'a View,
    pub sampler: &'a Sampler,
    /// Gives the texel that starts at a byte of the view's buffer.
    pub read: R,
}

/// What a shader asks of a texture. The axes that the image lacks are ignored.
pub(super) struct Lookup {
    pub coordinates: [f64; 3],
    pub offset: Position,
    /// The depth to compare texels with.
    pub reference: Option<f64>,
}

impl<R: Fn(usize) -> Texel> Texture<'_, R> {
    /// The level of detail at which coordinates that change this much to the right and downward
    /// move by one texel.
    pub fn level_of_detail(&self, gradients: [[f64; 3]; 2]) -> f64 {
        let size = self.view.image.size_of(self.view.level);
        let [across, down] = gradients.map(|gradient| {
            let axes = gradient
                .into_iter()
                .zip(size)
                .take(self.view.image.dimensions);
            axes.map(|(change, size)| (change * f64::from(size)).powi(2))
                .sum::<f64>()
        });
        libm::log2(across.max(down)) / 2.0
    }

    /// The view's mip level for a level of detail, and the filter to use in it.
    pub fn choose(&self, detail: f64) -> (u32, Filter) {
        let sampler = self.sampler;
        let detail = detail
            .max(sampler.min_lod.into())
            .min(sampler.max_lod.into());
        let last = self.view.image.levels - self.view.level - 1;
        let filter = if detail > 0.0 {
            sampler.minify
        } else {
            sampler.magnify
        };
        (((detail - 0.5).ceil() as u32).min(last), filter)
    }

    pub fn sample(&self, lookup: &Lookup, detail: f64) -> Texel {
        let (level, filter) = self.choose(detail);
        if filter == Filter::Nearest {
            let (position, _) = self.split(lookup, level, 0.0);
            return self.texel(lookup, level, position);
        }
        let (first, fractions) = self.split(lookup, level, 0.5);
        let mut sum = [0.0; 4];
        for corner in 0..1 << self.view.image.dimensions {
            let steps: Position = std::array::from_fn(|axis| corner >> axis & 1);
            let along = |(step, fraction)| if step == 1 { fraction } else { 1.0 - fraction };
            let weight: f64 = steps.into_iter().zip(fractions).map(along).product();
            // An infinite texel that has no weight must not make a NaN.
            if weight > 0.0 {
                let texel = self.texel(lookup, level, add(first, steps));
                (sum.iter_mut().zip(texel)).for_each(|(sum, channel)| *sum += weight * channel);
            }
        }
        sum
    }

    /// One channel of the four texels that a linear filter would weigh, or of those at `offsets`
    /// from the first of them.
    pub fn gather(&self, lookup: &Lookup, channel: usize, offsets: Option<[Position; 4]>) -> Texel {
        let (first, _) = self.split(lookup, 0, 0.5);
        let offsets = offsets.unwrap_or([[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]]);
        offsets.map(|offset| self.texel(lookup, 0, add(first, offset))[channel % 4])
    }

    /// The whole and the fractional parts of the coordinates in texels, less `shift`.
    fn split(&self, lookup: &Lookup, level: u32, shift: f64) -> (Position, [f64; 3]) {
        let size = self.view.image.size_of(self.view.level + level);
        let (mut whole, mut fractions) = ([0; 3], [0.0; 3]);
        for axis in 0..self.view.image.dimensions {
            let scale = if self.sampler.unnormalized {
                1
            } else {
                size[axis]
            };
            let at = lookup.coordinates[axis] * f64::from(scale) - shift;
            whole[axis] = i64::from(at.floor() as i32) + lookup.offset[axis];
            fractions[axis] = if at.is_finite() { at - at.floor() } else { 0.0 };
        }
        (whole, fractions)
    }

    fn texel(&self, lookup: &Lookup, level: u32, position: Position) -> Texel {
        let (image, sampler) = (&self.view.image, self.sampler);
        let size = image.size_of(self.view.level + level);
        let wrapped = std::array::from_fn(|axis| {
            wrap(
                sampler.address_modes[axis],
                position[axis],
                size[axis].into(),
            )
        });
        let texel =
            locate(self.view, level.into(), wrapped).map_or_else(|| self.border(), &self.read);
        let Some(reference) = lookup.reference else {
            return texel;
        };
        let reference = match image.format.numeric {
            Numeric::Unorm => reference.clamp(0.0, 1.0),
            _ => reference,
        };
        let passes =
            (sampler.compare).is_some_and(|it| it.holds(reference as f32, texel[0] as f32));
        [f64::from(passes), 0.0, 0.0, 1.0]
    }

    /// It replaces only the channels that the format has.
    fn border(&self) -> Texel {
        let colour = match self.sampler.border {
            Border::TransparentBlack => [0.0; 4],
            Border::OpaqueBlack => [0.0, 0.0, 0.0, 1.0],
            Border::OpaqueWhite => [1.0; 4],
        };
        let count = self.view.image.format.channel_count();
        std::array::from_fn(|channel| {
            if channel < count {
                colour[channel]
            } else {
                ABSENT[channel]
            }
        })
    }
}

pub(super) fn add(a: Position, b: Position) -> Position {
    std::array::from_fn(|axis| a[axis] + b[axis])
}

/// The result lies beyond the edge only if the border is to be used.
fn wrap(mode: AddressMode, at: i64, size: i64) -> i64 {
    let mirror = |at: i64| at.max(-1 - at);
    match mode {
        AddressMode::Repeat => at.rem_euclid(size),
        AddressMode::MirroredRepeat => size - 1 - mirror(at.rem_euclid(2 * size) - size),
        AddressMode::ClampToEdge => at.clamp(0, size - 1),
        AddressMode::ClampToBorder => at,
        AddressMode::MirrorClampToEdge => mirror(at).min(size - 1),
    }
}
