//! Image instructions and their image operands.

use super::pointer::result_pointer;
use super::sync;
use crate::grammar::{Capability, Dim, ImageOperands, Op, StorageClass};
use crate::ir::{Id, Type, ops};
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
        match module.get_def::<ops::TypeImage>(image) {
            Some(it) => Ok(Image {
                sampled_type: it.sampled_type,
                dim: it.dim,
                is_arrayed: it.arrayed != 0,
                is_multisampled: it.ms != 0,
            }),
            None => fault!(NotAnImage { ty }),
        }
    }

    /// Reads the type of the operand `image`, which `declared` must declare.
    fn operand(c: &Check<'_>, image: Id, declared: Op) -> Checked<Image> {
        c.value(image, Want::Declared(declared))?;
        Image::of(c, c.type_of(image))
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

    /// Requires that `texel` matches `want`, and has the components of `image`, which is of this type.
    fn holds(self, c: &Check<'_>, image: Id, texel: Id, want: Want) -> Checked {
        ensure!(
            c.matches(texel, want),
            TexelPattern {
                ty: texel,
                expected: TypePattern(want)
            }
        );
        ensure!(
            c.of(texel).component == self.sampled_type
                || c.module.ty(self.sampled_type) == Type::Void,
            TexelType {
                image,
                sampled_type: self.sampled_type,
                ty: texel
            }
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
        Op::Image => {
            let ops::Image { sampled_image } = c.view()?;
            match c.module.ty(c.type_of(sampled_image)) {
                Type::SampledImage { image } => c.result_is(image),
                _ => c.value(sampled_image, Want::Declared(Op::TypeSampledImage)),
            }
        }
        _ if (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op) => {
            sample(c, op, texel)
        }
        Op::ImageGather | Op::ImageDrefGather => sample(c, op, texel),
        Op::ImageFetch => texel_access(c, texel, FOUR_NUMBERS),
        Op::ImageRead => texel_access(c, texel, NUMBERS),
        Op::ImageWrite => {
            let ops::ImageWrite { texel, .. } = c.view()?;
            texel_access(c, c.type_of(texel), NUMBERS)
        }
        Op::ImageQuerySize | Op::ImageQuerySizeLod => query_size(c),
        Op::ImageQueryLod => {
            let query: ops::ImageQueryLod = c.view()?;
            let image = Image::operand(c, query.sampled_image, Op::TypeSampledImage)?;
            c.result(sized(Class::Float, Size::Exactly(2)))?;
            c.value(
                query.coordinate,
                sized(coordinate_class(c), Size::AtLeast(image.axes())),
            )
        }
        Op::ImageQueryFormat
        | Op::ImageQueryOrder
        | Op::ImageQueryLevels
        | Op::ImageQuerySamples => {
            let query: ops::ImageQuery = c.view()?;
            let image = Image::operand(c, query.image, Op::TypeImage)?;
            ensure!(
                op != Op::ImageQuerySamples || image.is_multisampled,
                NotMultisampled { image: query.image }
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
    match is_explicit || c.features.has(Capability::Kernel) {
        true => Class::Number,
        false => Class::Float,
    }
}

fn sampled_image(c: &Check<'_>) -> Checked {
    let ops::SampledImage { image, sampler } = c.view()?;
    c.result(Want::Declared(Op::TypeSampledImage))?;
    c.value(sampler, Want::Declared(Op::TypeSampler))?;
    ensure!(
        Image::operand(c, image, Op::TypeImage)? == Image::of(c, c.ty)?,
        SampledImageType { image, ty: c.ty }
    );
    Ok(())
}

fn sample(c: &Check<'_>, op: Op, texel: Id) -> Checked {
    let access: ops::ImageAccess = c.view()?;
    let image = Image::operand(c, access.image, Op::TypeSampledImage)?;
    ensure!(
        !image.is_multisampled,
        SampleMultisampled {
            image: access.image
        }
    );
    let projects =
        (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op);
    let axes = image.axes() + u32::from(image.is_arrayed) + u32::from(projects);
    c.value(
        access.coordinate,
        sized(coordinate_class(c), Size::AtLeast(axes)),
    )?;
    let gathers = matches!(op, Op::ImageGather | Op::ImageDrefGather);
    let result = match access.dref {
        Some(_) if !gathers => NUMBER,
        _ => FOUR_NUMBERS,
    };
    image.holds(c, access.image, texel, result)?;
    if let Some(component) = access.component {
        c.value(component, INT32)?;
    }
    if let Some(dref) = access.dref {
        c.value(dref, FLOAT32)?;
    }
    operands(c, access.image_operands, image, FLOAT)
}

/// A fetch, a read or a write.
fn texel_access(c: &Check<'_>, texel: Id, want: Want) -> Checked {
    let access: ops::ImageAccess = c.view()?;
    let image = Image::operand(c, access.image, Op::TypeImage)?;
    image.holds(c, access.image, texel, want)?;
    c.value(
        access.coordinate,
        sized(Class::Int, Size::AtLeast(image.texel_axes())),
    )?;
    ensure!(
        image.is_multisampled == access.image_operands.sample().is_some(),
        SampleOperand {
            image: access.image
        }
    );
    operands(c, access.image_operands, image, INT)
}

/// Checks the image operands. `level` is the type of a `Lod`.
fn operands(
    c: &Check<'_>,
    given: ops::Masked<'_, ImageOperands>,
    image: Image,
    level: Want,
) -> Checked {
    let per_axis = |class| sized(class, Size::Exactly(image.axes()));
    let wanted = [
        (ImageOperands::Bias, FLOAT),
        (ImageOperands::Lod, level),
        (ImageOperands::Grad, per_axis(Class::Float)),
        (ImageOperands::ConstOffset, per_axis(Class::Int)),
        (ImageOperands::Offset, per_axis(Class::Int)),
        (ImageOperands::ConstOffsets, Want::Declared(Op::TypeArray)),
        (ImageOperands::Sample, INT),
        (ImageOperands::MinLod, FLOAT),
        (ImageOperands::MakeTexelAvailable, INT32),
        (ImageOperands::MakeTexelVisible, INT32),
    ];
    let present = wanted
        .into_iter()
        .filter(|&(bit, _)| given.mask.contains(bit));
    for (bit, want) in present {
        for value in given.arguments(bit).ids().iter() {
            c.value(value, want)?;
            match bit {
                ImageOperands::ConstOffset | ImageOperands::ConstOffsets => c.constant(value)?,
                ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => {
                    sync::scope(c, value)?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn query_size(c: &Check<'_>) -> Checked {
    let query: ops::ImageQuery = c.view()?;
    let image = Image::operand(c, query.image, Op::TypeImage)?;
    let sides = image.axes() - u32::from(image.dim == Dim::Cube);
    c.result(sized(
        Class::Int,
        Size::Exactly(sides + u32::from(image.is_arrayed)),
    ))?;
    if let Some(level) = query.level_of_detail {
        ensure!(
            !image.is_multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer),
            NoLevels { image: query.image }
        );
        c.value(level, INT)?;
    }
    Ok(())
}

pub(super) fn texel_pointer(c: &Check<'_>) -> Checked {
    let ops::ImageTexelPointer {
        image: pointer,
        coordinate,
        sample,
    } = c.view()?;
    c.value(pointer, Want::PointerTo(Op::TypeImage))?;
    c.value(sample, INT)?;
    let Some(ty) = c.module.pointee(pointer) else {
        return Ok(());
    };
    let image = Image::of(c, ty)?;
    c.value(
        coordinate,
        sized(Class::Int, Size::Exactly(image.texel_axes())),
    )?;
    if c.module.op_of(c.ty) == Op::TypeUntypedPointerKHR {
        return Ok(());
    }
    let (storage, texel) = result_pointer(c)?;
    ensure!(storage == StorageClass::Image, TexelPointerStorage);
    match c.module.ty(texel) {
        Type::Void | Type::Vector { .. } => Ok(()),
        _ => image.holds(c, pointer, texel, NUMBER),
    }
}
