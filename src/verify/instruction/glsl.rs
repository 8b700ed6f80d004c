//! The instructions of GLSL.std.450. Operands are counted from the first argument.

use super::arithmetic::matrix;
use crate::grammar::{Glsl, StorageClass};
use crate::ir::Id;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::*;

pub(super) fn check(c: &Check<'_>, glsl: Glsl) -> Checked {
    c.signature(signature(glsl))?;
    match glsl {
        Glsl::Length | Glsl::Distance => c.result_is(c.of(c.type_of(0)).component),
        Glsl::Determinant => c.result_is(square(c)?),
        Glsl::MatrixInverse => square(c).map(drop),
        Glsl::Modf => points_to(c, 1, SAME),
        Glsl::Frexp => points_to(c, 1, INTS_LIKE),
        Glsl::ModfStruct | Glsl::FrexpStruct => split(c, glsl),
        Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
            ensure!(
                c.pointer(0)?.0 == StorageClass::Input,
                "{} must point to an input",
                c.id(0)
            );
            points_to(c, 0, SAME)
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
        Glsl::Length | Glsl::Distance => (FLOAT, &[FLOATS, Want::Operand(0)]),
        Glsl::Cross => (FLOAT_TRIPLE, &[SAME, SAME]),
        Glsl::Refract => (FLOATS, &[SAME, SAME, FLOAT]),
        Glsl::InterpolateAtCentroid => (FLOATS, &[]),
        Glsl::InterpolateAtSample => (FLOATS, &[ANY, INT32]),
        Glsl::InterpolateAtOffset => (FLOATS, &[ANY, FLOAT_PAIR]),
        _ => (FLOATS, &[SAME, SAME, SAME]),
    }
}

/// The component type of the first argument, which must be a square matrix.
fn square(c: &Check<'_>) -> Checked<Id> {
    let grid = matrix(c, c.type_of(0))?;
    ensure!(grid.rows == grid.columns, "{} must be square", c.id(0));
    Ok(grid.component)
}

fn points_to(c: &Check<'_>, index: usize, want: Want) -> Checked {
    let (_, pointee) = c.pointer(index)?;
    ensure!(
        pointee.is_none_or(|pointee| c.matches(pointee, want)),
        "{} must point to {}",
        c.id(index),
        want
    );
    Ok(())
}

/// An instruction that returns two parts of its argument in a struct.
fn split(c: &Check<'_>, glsl: Glsl) -> Checked {
    let (first, second) = c.result_pair()?;
    c.has_type(c.id(0), first)?;
    let suits = match glsl {
        Glsl::ModfStruct => second == first,
        _ => c.matches(second, INTS) && c.of(second).lanes.may_equal(c.of(first).lanes),
    };
    ensure!(
        suits,
        "the second member of {} does not suit the first",
        c.ty
    );
    Ok(())
}
