//! The arithmetic that constant folding and execution share.
//!
//! A value is a slice of *lanes*: one `u64` for each scalar, holding its bits zero-extended. A
//! Boolean is 0 or 1, and a matrix lists its columns one after another. An operation is resolved
//! once, against its types, to a [`Kernel`], which then runs without dispatch or allocation.
//!
//! Every floating-point step is rounded to the operand's width, to nearest even, and denormals are
//! kept. Math functions are computed in double precision by `libm` and rounded once, so results
//! are the same on every platform. No input makes a kernel panic: where the specification leaves a
//! result undefined, the kernel says so and still gives a value.

mod batch;
mod bits;
mod convert;
mod float;
mod integer;
mod kernel;
mod linear;
mod math;
mod pack;
mod scalar;
#[cfg(test)]
mod tests;

pub(crate) use kernel::{Componentwise, Kernel, Operand, Outcome};
pub(crate) use scalar::{Scalar, Shape};

use crate::grammar::{Glsl, Op};

/// The kernel of a core instruction, or `None` if it is not arithmetic or the shapes do not fit it.
///
/// For an instruction that returns a two-member structure, such as `OpIAddCarry`, `result` is the
/// shape of the first member, and the kernel writes both members one after the other.
pub(crate) fn core(op: Op, result: Shape, operands: &[Shape]) -> Option<Kernel> {
    let first = *operands.first()?;
    integer::core(op, first.scalar)
        .or_else(|| float::core(op, first.scalar))
        .or_else(|| convert::core(op, first.scalar, result.scalar))
        .or_else(|| bits::core(op, first.scalar))
        .or_else(|| linear::core(op, first.scalar))?
        .bind(result, operands)
}

/// The kernel of a GLSL.std.450 instruction, as for [`core`].
///
/// `Modf` and `Frexp` take their first operand alone and behave as their `Struct` forms do: the
/// second member is what they store. The exponent of `Frexp` is a 32-bit integer.
pub(crate) fn glsl(op: Glsl, result: Shape, operands: &[Shape]) -> Option<Kernel> {
    let first = *operands.first()?;
    integer::glsl(op, first.scalar)
        .or_else(|| math::glsl(op, first.scalar))
        .or_else(|| linear::glsl(op, first.scalar))
        .or_else(|| pack::glsl(op))?
        .bind(result, operands)
}
