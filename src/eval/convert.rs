//! Conversions between scalar types, and bit casts.

use super::batch::cheap;
use super::float::rounded;
use super::integer::{signed, wrap};
use super::kernel::Recipe::{Aggregate, Unary};
use super::kernel::{Args, Outcome, Recipe, fill, for_float, for_int, lane};
use super::scalar::{Float, Scalar, low_bits};
use crate::grammar::Op;
use half::f16;

pub(super) fn core(op: Op, from: Scalar, to: Scalar) -> Option<Recipe> {
    match op {
        Op::Bitcast if from.width() == to.width() => Some(cheap!(|a| Outcome::of(a))),
        Op::Bitcast => Some(Aggregate(1, regroup)),
        Op::QuantizeToF16 if from == Scalar::F32 => Some(Unary(quantize)),
        Op::UConvert if from.is_int() => for_int!(to, truncate()),
        Op::SConvert => for_int!(from, sign_extend_to(to)),
        Op::FConvert | Op::ConvertFToS | Op::ConvertFToU => for_float!(from, float_to(op, to)),
        Op::ConvertSToF | Op::ConvertUToF => for_float!(to, float_from(op, from)),
        _ => None,
    }
}

fn truncate<const TO: u32>() -> Option<Recipe> {
    Some(cheap!(|a| wrap::<TO>(a)))
}

fn sign_extend_to<const FROM: u32>(to: Scalar) -> Option<Recipe> {
    Some(Unary(match to {
        Scalar::I8 => |a| wrap::<8>(signed::<FROM>(a) as u64),
        Scalar::I16 => |a| wrap::<16>(signed::<FROM>(a) as u64),
        Scalar::I32 => |a| wrap::<32>(signed::<FROM>(a) as u64),
        Scalar::I64 => |a| wrap::<64>(signed::<FROM>(a) as u64),
        _ => return None,
    }))
}

fn float_to<F: Float>(op: Op, to: Scalar) -> Option<Recipe> {
    match op {
        Op::FConvert => for_float!(to, float_to_float::<F>()),
        _ => for_int!(to, float_to_int::<F>(op)),
    }
}

fn float_to_float<F: Float, To: Float>() -> Option<Recipe> {
    Some(Unary(|a| rounded::<To>(F::load(a))))
}

fn float_to_int<F: Float, const W: u32>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::ConvertFToS => cheap!(|a| toward_zero::<W>(F::load(a), -(1 << (W - 1)))),
        _ => cheap!(|a| toward_zero::<W>(F::load(a), 0)),
    })
}

/// Converts to the `W`-bit integers that start at `least`. What does not fit is undefined, and saturates.
#[inline]
fn toward_zero<const W: u32>(value: f64, least: i128) -> Outcome {
    // The narrower conversion is a single instruction.
    let whole = if W < i64::BITS {
        (value as i64).into()
    } else {
        value as i128
    };
    let saturated = whole.clamp(least, least + i128::from(low_bits(W)));
    wrap::<W>(saturated as u64).defined_if(saturated == whole && !value.is_nan())
}

fn float_from<F: Float>(op: Op, from: Scalar) -> Option<Recipe> {
    for_int!(from, int_to_float::<F>(op))
}

fn int_to_float<F: Float, const W: u32>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::ConvertSToF => cheap!(|a| Outcome::of(F::store_int(signed::<W>(a).into()))),
        _ => cheap!(|a| Outcome::of(F::store_int(a.into()))),
    })
}

/// The specification lets the rounding go either way. This rounds toward zero, and flushes what
/// would be a 16-bit denormal.
fn quantize(a: u64) -> Outcome {
    const DROPPED_BITS: u32 = f32::MANTISSA_DIGITS - f16::MANTISSA_DIGITS;
    let value = f32::load(a);
    let kept = f32::load(a & !low_bits(DROPPED_BITS));
    rounded::<f32>(match kept.abs() {
        _ if value.is_nan() => value,
        size if size > f16::MAX.to_f64() => f64::INFINITY.copysign(value),
        size if size < f16::MIN_POSITIVE.to_f64() => 0f64.copysign(value),
        _ => kept,
    })
}

/// Recasts lanes to another width. Lower lanes hold lower bits.
pub(super) fn regroup(x: &Args<'_>, out: &mut [u64]) -> bool {
    let (from, to) = (
        x.a_shape.scalar.width() as usize,
        x.result.scalar.width() as usize,
    );
    let piece = |bit: usize| lane(x.a, bit / from) >> (bit % from);
    let gather = |index: usize| {
        let pieces = (0..to).step_by(from).map(|at| piece(index * to + at) << at);
        Outcome::of(pieces.fold(0, |all, bits| all | bits) & x.result.scalar.mask())
    };
    fill(out, (0..x.result.lanes()).map(gather))
}
