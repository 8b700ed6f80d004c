//! The instructions of GLSL.std.450.

use super::arithmetic::matrix;
use crate::grammar::{Glsl, StorageClass};
use crate::ir::Id;
use crate::ir::ops::{self, glsl};
use crate::verify::Relaxation;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::*;

pub(super) fn check(c: &Check<'_>, glsl: Glsl) -> Checked {
    c.signature(signature(glsl))?;
    match glsl {
        Glsl::Length => c.result_is(c.shape(c.view::<glsl::Length>()?.x).component),
        Glsl::Distance => c.result_is(c.shape(c.view::<glsl::Distance>()?.p0).component),
        Glsl::Determinant => c.result_is(square(c, c.view::<glsl::Determinant>()?.x)?),
        Glsl::MatrixInverse => square(c, c.view::<glsl::MatrixInverse>()?.x).map(drop),
        Glsl::Modf => points_to(c, c.view::<glsl::Modf>()?.i, SAME),
        Glsl::Frexp => points_to(c, c.view::<glsl::Frexp>()?.exp, INTS_LIKE),
        Glsl::ModfStruct => split(c, glsl, c.view::<glsl::ModfStruct>()?.x),
        Glsl::FrexpStruct => split(c, glsl, c.view::<glsl::FrexpStruct>()?.x),
        Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
            let pointer = c.view::<glsl::AnyInterpolate>()?.interpolant;
            let loaded = c.module.get_def::<ops::Load>(pointer);
            let loaded = loaded.filter(|_| c.allows(Relaxation::BeforeHlslLegalization));
            let pointer = loaded.map_or(pointer, |load| load.pointer);
            ensure!(
                c.pointer(pointer)?.0 == StorageClass::Input,
                InterpolantStorage { pointer }
            );
            points_to(c, pointer, SAME)
        }
        _ => Ok(()),
    }
}

fn signature(glsl: Glsl) -> Signature {
    const NARROW_FLOATS: Want = numeric(Class::Float, Width::AtMost(32), Size::Any);
    const DOUBLE: Want = numeric(Class::Float, Width::Bits(64), Size::Scalar);
    const INT_PAIR: Want = words(Class::Int, 2);
    const FLOAT_PAIR: Want = sized(Class::Float, Size::Exactly(2));
    const FLOAT_TRIPLE: Want = sized(Class::Float, Size::Exactly(3));
    match glsl {
        Glsl::SAbs
        | Glsl::SSign
        | Glsl::UMin
        | Glsl::SMin
        | Glsl::UMax
        | Glsl::SMax
        | Glsl::UClamp
        | Glsl::SClamp
        | Glsl::FindILsb
        | Glsl::FindSMsb
        | Glsl::FindUMsb => (INTS, &[SAME_INTS, SAME_INTS, SAME_INTS]),
        _ if (Glsl::Radians..=Glsl::Log2).contains(&glsl) => (NARROW_FLOATS, &[SAME, SAME]),
        Glsl::Determinant | Glsl::IMix => (ANY, &[]),
        Glsl::MatrixInverse => (ANY, &[SAME]),
        Glsl::Modf | Glsl::Frexp => (FLOATS, &[SAME]),
        Glsl::ModfStruct | Glsl::FrexpStruct => (ANY, &[FLOATS]),
        Glsl::Ldexp => (FLOATS, &[SAME, INTS_LIKE]),
        Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 => (INT32, &[VEC4]),
        Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 | Glsl::PackHalf2x16 => (INT32, &[VEC2]),
        Glsl::PackDouble2x32 => (DOUBLE, &[INT_PAIR]),
        Glsl::UnpackSnorm4x8 | Glsl::UnpackUnorm4x8 => (VEC4, &[INT32]),
        Glsl::UnpackSnorm2x16 | Glsl::UnpackUnorm2x16 | Glsl::UnpackHalf2x16 => (VEC2, &[INT32]),
        Glsl::UnpackDouble2x32 => (INT_PAIR, &[DOUBLE]),
        Glsl::Length | Glsl::Distance => (FLOAT, &[FLOATS, Want::First]),
        Glsl::Cross => (FLOAT_TRIPLE, &[SAME, SAME]),
        Glsl::Refract => (FLOATS, &[SAME, SAME, FLOAT]),
        Glsl::InterpolateAtCentroid => (FLOATS, &[]),
        Glsl::InterpolateAtSample => (FLOATS, &[ANY, INT32]),
        Glsl::InterpolateAtOffset => (FLOATS, &[ANY, FLOAT_PAIR]),
        _ => (FLOATS, &[SAME, SAME, SAME]),
    }
}

/// The component type of `value`, which must be a square matrix.
fn square(c: &Check<'_>, value: Id) -> Checked<Id> {
    let grid = matrix(c, c.type_of(value))?;
    ensure!(grid.rows == grid.columns, NotSquare { matrix: value });
    Ok(grid.component)
}

fn points_to(c: &Check<'_>, pointer: Id, want: Want) -> Checked {
    let (_, pointee) = c.pointer(pointer)?;
    ensure!(
        pointee.is_none_or(|pointee| c.matches(pointee, want)),
        PointeePattern {
            pointer,
            expected: TypePattern(want)
        }
    );
    Ok(())
}

/// An instruction that returns two parts of its argument in a struct.
fn split(c: &Check<'_>, glsl: Glsl, value: Id) -> Checked {
    let (first, second) = c.result_pair()?;
    c.has_type(value, first)?;
    let suits = match glsl {
        Glsl::ModfStruct => second == first,
        _ => c.matches(second, INTS) && c.of(second).components.may_equal(c.of(first).components),
    };
    ensure!(suits, PairUnsuited { ty: c.ty });
    Ok(())
}
