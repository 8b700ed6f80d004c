//! Images, and the derivatives that sampling them may take.

use super::types::Scalar::{Float, Int, Uint};
use super::{Generator, Id, Place, list};
use crate::generate::features::Feature;

#[derive(Clone, Copy)]
pub struct Images {
    texture: Place,
    sampler: Place,
    /// A texture and a sampler in one descriptor.
    combined: Place,
    /// It holds unsigned integers.
    storage: Place,
}

impl Generator {
    pub(super) fn declare_images(&mut self) {
        if !self.has(Feature::Images) {
            return;
        }
        let (float, uint) = (self.scalar(Float), self.scalar(Uint));
        let texture = self.global(&format!("OpTypeImage {float} 2D 0 0 0 1 Unknown"));
        let sampler = self.global("OpTypeSampler");
        let combined = self.global(&format!("OpTypeSampledImage {texture}"));
        let storage = self.global(&format!("OpTypeImage {uint} 2D 0 0 0 2 R32ui"));
        self.images = Some(Images {
            texture: self.bind("UniformConstant", texture, 8),
            sampler: self.bind("UniformConstant", sampler, 9),
            combined: self.bind("UniformConstant", combined, 10),
            storage: self.bind("UniformConstant", storage, 11),
        });
    }

    fn handle(&mut self, place: Place) -> Id {
        self.temporary("Load", place.ty, place.pointer)
    }

    /// A sampled image and a coordinate in it.
    fn sample_operands(&mut self, images: Images) -> String {
        let pair = self.lanes(Float, 2);
        let coordinate = self.expression(pair, 1);
        let sampled = if self.rng.bool() {
            self.handle(images.combined)
        } else {
            let parts = [images.texture, images.sampler].map(|place| self.handle(place));
            self.temporary("SampledImage", images.combined.ty, list(parts))
        };
        list([sampled, coordinate])
    }

    /// A texel of an image whose `size` is known.
    fn coordinate_within(&mut self, size: Id) -> Id {
        let pair = self.lanes(Uint, 2);
        let wanted = self.masked(Uint, 2, 3, 0);
        self.temporary("UMod", pair, list([wanted, size]))
    }

    /// A statement that takes no derivative, and so may stand anywhere.
    pub(super) fn use_image(&mut self) {
        let Some(images) = self.images else { return };
        let (colour, texel) = (self.lanes(Float, 4), self.lanes(Uint, 4));
        let (size_type, zero) = (self.lanes(Uint, 2), self.integer(Int, 0));
        let (value, ty) = match self.rng.u32(0..5) {
            0 => {
                let (operands, level) = (self.sample_operands(images), self.integer(Float, 1));
                let operands = format!("{operands} Lod {level}");
                (
                    self.compute("ImageSampleExplicitLod", colour, operands),
                    colour,
                )
            }
            1 => {
                let image = self.handle(images.texture);
                let size = self.temporary("ImageQuerySizeLod", size_type, list([image, zero]));
                let operands = format!("{image} {} Lod {zero}", self.coordinate_within(size));
                (self.compute("ImageFetch", colour, operands), colour)
            }
            _ => {
                let image = self.handle(images.storage);
                let size = self.temporary("ImageQuerySize", size_type, image);
                let at = self.coordinate_within(size);
                // Fragments would race for it.
                if !self.is_fragment && self.rng.bool() {
                    let value = self.expression(texel, 1);
                    return self.emit(format!("OpImageWrite {image} {at} {value}"));
                }
                let read = self.temporary("ImageRead", texel, list([image, at]));
                let uint = self.scalar(Uint);
                (
                    self.compute("CompositeExtract", uint, format!("{read} 0")),
                    uint,
                )
            }
        };
        self.report_value(value, ty);
    }

    /// At the start of the entry point, where a whole quad runs. Later code uses the results in branches.
    pub(super) fn take_derivatives(&mut self) {
        if !self.has(Feature::Derivatives) {
            return;
        }
        let float = self.scalar(Float);
        let input = self.stage_variable("Input", float, 2);
        self.load(input);
        for _ in 0..self.rng.u32(1..=3) {
            match self.images.filter(|_| self.rng.bool()) {
                Some(images) => {
                    let (colour, operands) = (self.lanes(Float, 4), self.sample_operands(images));
                    let sample = self.compute("ImageSampleImplicitLod", colour, operands);
                    self.compute("CompositeExtract", float, format!("{sample} 1"));
                }
                None => _ = self.apply_any("DPdx DPdyFine FwidthCoarse", float, &[float], 1),
            }
        }
    }
}
