//! Image instructions and their image operands.

use super::memory::result_pointer;
use super::sync;
use crate::grammar::{Capability, Dim, ImageOperands, Op, StorageClass};
use crate::ir::{Id, Type};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::want::*;

/// What an `OpTypeImage` says, less its depth, format and access.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Image {
    sampled_type: Id,
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
}

impl Image {
    /// Reads the image type or sampled-image type `ty`.
    fn of(c: &Check<'_>, ty: Id) -> Checked<Image> {
        let module = c.module;
        let image = match module.ty(ty) {
            Type::SampledImage { image } => image,
            _ => ty,
        };
        match (
            module.ty(image),
            module.def(image).map(|def| module.words(def)),
        ) {
            (Type::Image { sampled }, Some(&[_, dim, _, arrayed, multisampled, ..])) => Ok(Image {
                sampled_type: sampled,
                dim: Dim(dim),
                is_arrayed: arrayed != 0,
                is_multisampled: multisampled != 0,
            }),
            _ => fault!("the type {} must be an image", ty),
        }
    }

    /// Reads the type of the first operand, which `declared` must declare.
    fn operand(c: &Check<'_>, declared: Op) -> Checked<Image> {
        c.operand(0, Want::Declared(declared))?;
        Image::of(c, c.type_of(0))
    }

    /// The number of coordinates within one layer.
    fn axes(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// The number of integer coordinates of a texel. A cube's faces count as layers.
    fn texel_axes(self) -> u32 {
        self.axes() + u32::from(self.is_arrayed && self.dim != Dim::Cube)
    }

    /// Requires that `texel` matches `want`, and has this image's components.
    fn holds(self, c: &Check<'_>, texel: Id, want: Want) -> Checked {
        ensure!(
            c.matches(texel, want),
            "the texel type {} must be {}",
            texel,
            want
        );
        ensure!(
            c.of(texel).component == self.sampled_type
                || c.module.ty(self.sampled_type) == Type::Void,
            "the image {} holds {}, which the texel type {} does not",
            c.id(0),
            self.sampled_type,
            texel
        );
        Ok(())
    }
}

const FOUR_NUMBERS: Want = sized(Class::Number, Size::Exactly(4));

pub(super) fn check(c: &Check<'_>) -> Checked {
    let (op, texel) = match dense_form(c.op) {
        Some(op) => (op, c.result_pair()?.1),
        None => (c.op, c.ty),
    };
    match op {
        Op::SampledImage => sampled_image(c),
        Op::Image => match c.module.ty(c.type_of(0)) {
            Type::SampledImage { image } => c.result_is(image),
            _ => c.operand(0, Want::Declared(Op::TypeSampledImage)),
        },
        _ if (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op) => {
            sample(c, op, texel)
        }
        Op::ImageGather | Op::ImageDrefGather => sample(c, op, texel),
        Op::ImageFetch => texel_access(c, texel, FOUR_NUMBERS, 2),
        Op::ImageRead => texel_access(c, texel, NUMBERS, 2),
        Op::ImageWrite => texel_access(c, c.type_of(2), NUMBERS, 3),
        Op::ImageQuerySize | Op::ImageQuerySizeLod => query_size(c),
        Op::ImageQueryLod => {
            let image = Image::operand(c, Op::TypeSampledImage)?;
            c.result(sized(Class::Float, Size::Exactly(2)))?;
            c.operand(1, sized(coordinate_class(c), Size::AtLeast(image.axes())))
        }
        Op::ImageQueryFormat
        | Op::ImageQueryOrder
        | Op::ImageQueryLevels
        | Op::ImageQuerySamples => {
            let image = Image::operand(c, Op::TypeImage)?;
            ensure!(
                op != Op::ImageQuerySamples || image.is_multisampled,
                "{} must be multisampled",
                c.id(0)
            );
            c.result(INT)
        }
        Op::ImageSparseTexelsResident => c.signature((BOOL, &[INT])),
        _ => Ok(()),
    }
}

/// The instruction that does what the sparse `op` does, without a residency code.
fn dense_form(op: Op) -> Option<Op> {
    Some(match op {
        Op::ImageSparseSampleImplicitLod => Op::ImageSampleImplicitLod,
        Op::ImageSparseSampleExplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSampleDrefImplicitLod,
        Op::ImageSparseSampleDrefExplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseFetch => Op::ImageFetch,
        Op::ImageSparseGather => Op::ImageGather,
        Op::ImageSparseDrefGather => Op::ImageDrefGather,
        Op::ImageSparseRead => Op::ImageRead,
        _ => return None,
    })
}

/// Kernels may give integer coordinates, and so may any sample at an explicit level.
fn coordinate_class(c: &Check<'_>) -> Class {
    let is_explicit = matches!(
        c.op,
        Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod
    );
    match is_explicit || c.facts.has(Capability::Kernel) {
        true => Class::Number,
        false => Class::Float,
    }
}

fn sampled_image(c: &Check<'_>) -> Checked {
    c.result(Want::Declared(Op::TypeSampledImage))?;
    c.operand(1, Want::Declared(Op::TypeSampler))?;
    ensure!(
        Image::operand(c, Op::TypeImage)? == Image::of(c, c.ty)?,
        "{} is not the kind of image that {} samples",
        c.id(0),
        c.ty
    );
    Ok(())
}

fn sample(c: &Check<'_>, op: Op, texel: Id) -> Checked {
    let image = Image::operand(c, Op::TypeSampledImage)?;
    ensure!(
        !image.is_multisampled,
        "{} is multisampled, and cannot be sampled",
        c.id(0)
    );
    let projects =
        (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op);
    let axes = image.axes() + u32::from(image.is_arrayed) + u32::from(projects);
    c.operand(1, sized(coordinate_class(c), Size::AtLeast(axes)))?;
    let (result, extra) = match op {
        Op::ImageGather => (FOUR_NUMBERS, Some(INT32)),
        Op::ImageDrefGather => (FOUR_NUMBERS, Some(FLOAT32)),
        Op::ImageSampleDrefImplicitLod
        | Op::ImageSampleDrefExplicitLod
        | Op::ImageSampleProjDrefImplicitLod
        | Op::ImageSampleProjDrefExplicitLod => (NUMBER, Some(FLOAT32)),
        _ => (FOUR_NUMBERS, None),
    };
    image.holds(c, texel, result)?;
    extra.map_or(Ok(()), |want| c.operand(2, want))?;
    operands(&c.skip(2 + usize::from(extra.is_some())), image, FLOAT)
}

/// A fetch, a read or a write, whose image operands begin at `mask`.
fn texel_access(c: &Check<'_>, texel: Id, want: Want, mask: usize) -> Checked {
    let image = Image::operand(c, Op::TypeImage)?;
    image.holds(c, texel, want)?;
    c.operand(1, sized(Class::Int, Size::AtLeast(image.texel_axes())))?;
    ensure!(
        image.is_multisampled == ImageOperands(c.word(mask)).contains(ImageOperands::Sample),
        "it needs a Sample operand exactly if {} is multisampled",
        c.id(0)
    );
    operands(&c.skip(mask), image, INT)
}

/// Checks the image operands, whose mask `c` begins with. `level` is the type of a `Lod`.
fn operands(c: &Check<'_>, image: Image, level: Want) -> Checked {
    let mask = ImageOperands(c.word(0));
    let per_axis = |class| sized(class, Size::Exactly(image.axes()));
    let in_order = [
        (ImageOperands::Bias, FLOAT),
        (ImageOperands::Lod, level),
        (ImageOperands::Grad, per_axis(Class::Float)),
        (ImageOperands::Grad, per_axis(Class::Float)),
        (ImageOperands::ConstOffset, per_axis(Class::Int)),
        (ImageOperands::Offset, per_axis(Class::Int)),
        (ImageOperands::ConstOffsets, Want::Declared(Op::TypeArray)),
        (ImageOperands::Sample, INT),
        (ImageOperands::MinLod, FLOAT),
        (ImageOperands::MakeTexelAvailable, INT32),
        (ImageOperands::MakeTexelVisible, INT32),
    ];
    let present = in_order.into_iter().filter(|&(bit, _)| mask.contains(bit));
    for (index, (bit, want)) in (1..).zip(present) {
        c.operand(index, want)?;
        match bit {
            ImageOperands::ConstOffset | ImageOperands::ConstOffsets => c.constant(c.id(index))?,
            ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => {
                sync::scope(c, index)?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn query_size(c: &Check<'_>) -> Checked {
    let image = Image::operand(c, Op::TypeImage)?;
    let sides = image.axes() - u32::from(image.dim == Dim::Cube);
    c.result(sized(
        Class::Int,
        Size::Exactly(sides + u32::from(image.is_arrayed)),
    ))?;
    if c.op == Op::ImageQuerySizeLod {
        ensure!(
            !image.is_multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer),
            "{} has no levels",
            c.id(0)
        );
        c.operand(1, INT)?;
    }
    Ok(())
}

pub(super) fn texel_pointer(c: &Check<'_>) -> Checked {
    c.operand(0, Want::PointerTo(Op::TypeImage))?;
    c.operand(2, INT)?;
    let Some(ty) = c.module.pointee(c.id(0)) else {
        return Ok(());
    };
    let image = Image::of(c, ty)?;
    c.operand(1, sized(Class::Int, Size::Exactly(image.texel_axes())))?;
    if c.module.op_of(c.ty) == Op::TypeUntypedPointerKHR {
        return Ok(());
    }
    let (storage, texel) = result_pointer(c)?;
    ensure!(
        storage == StorageClass::Image,
        "the result must point into Image storage"
    );
    match c.module.ty(texel) {
        Type::Void | Type::Vector { .. } => Ok(()),
        _ => image.holds(c, texel, NUMBER),
    }
}
