//! Core floating-point arithmetic, comparison and classification.

use super::batch::cheap;
use super::kernel::Recipe::{Binary, Unary};
use super::kernel::{Outcome, Recipe, for_float};
use super::scalar::{Float, Scalar};
use crate::grammar::Op;
use std::cmp::Ordering::{self, Equal, Greater, Less};

pub(super) fn core(op: Op, operand: Scalar) -> Option<Recipe> {
    for_float!(operand, arithmetic(op))
        .or_else(|| for_float!(operand, comparison(op)))
        .or_else(|| for_float!(operand, classification(op)))
}

/// The lane nearest to `value`.
#[inline]
pub(super) fn rounded<F: Float>(value: f64) -> Outcome {
    Outcome::of(F::store(value))
}

fn arithmetic<F: Float>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::FNegate => cheap!(|a| Outcome::of(a ^ F::SIGN)),
        Op::FAdd => cheap!(|a, b| rounded::<F>(F::load(a) + F::load(b))),
        Op::FSub => cheap!(|a, b| rounded::<F>(F::load(a) - F::load(b))),
        Op::FMul => cheap!(|a, b| rounded::<F>(F::load(a) * F::load(b))),
        Op::FDiv => cheap!(|a, b| rounded::<F>(F::load(a) / F::load(b))),
        Op::FRem => Binary(|a, b| remainder::<F>(a, b, libm::fmod)),
        Op::FMod => Binary(|a, b| remainder::<F>(a, b, modulo)),
        _ => return None,
    })
}

fn remainder<F: Float>(a: u64, b: u64, operation: fn(f64, f64) -> f64) -> Outcome {
    rounded::<F>(operation(F::load(a), F::load(b))).defined_if(F::load(b) != 0.0)
}

/// The remainder that has the divisor's sign.
fn modulo(a: f64, b: f64) -> f64 {
    match libm::fmod(a, b) {
        0.0 => 0.0,
        remainder if (remainder < 0.0) != (b < 0.0) => remainder + b,
        remainder => remainder,
    }
}

#[inline]
fn order<F: Float>(a: u64, b: u64) -> Option<Ordering> {
    F::load(a).partial_cmp(&F::load(b))
}

fn comparison<F: Float>(op: Op) -> Option<Recipe> {
    macro_rules! holds_for {
        ($orders:pat) => {
            cheap!(|a, b| Outcome::truth(matches!(order::<F>(a, b), $orders)))
        };
    }
    Some(match op {
        Op::FOrdEqual => holds_for!(Some(Equal)),
        Op::FOrdNotEqual | Op::LessOrGreater => holds_for!(Some(Less | Greater)),
        Op::FOrdLessThan => holds_for!(Some(Less)),
        Op::FOrdLessThanEqual => holds_for!(Some(Less | Equal)),
        Op::FOrdGreaterThan => holds_for!(Some(Greater)),
        Op::FOrdGreaterThanEqual => holds_for!(Some(Greater | Equal)),
        Op::FUnordEqual => holds_for!(None | Some(Equal)),
        Op::FUnordNotEqual => holds_for!(None | Some(Less | Greater)),
        Op::FUnordLessThan => holds_for!(None | Some(Less)),
        Op::FUnordLessThanEqual => holds_for!(None | Some(Less | Equal)),
        Op::FUnordGreaterThan => holds_for!(None | Some(Greater)),
        Op::FUnordGreaterThanEqual => holds_for!(None | Some(Greater | Equal)),
        Op::Ordered => Binary(|a, b| Outcome::truth(order::<F>(a, b).is_some())),
        Op::Unordered => Binary(|a, b| Outcome::truth(order::<F>(a, b).is_none())),
        _ => return None,
    })
}

fn classification<F: Float>(op: Op) -> Option<Recipe> {
    Some(Unary(match op {
        Op::IsNan => |a| Outcome::truth(F::load(a).is_nan()),
        Op::IsInf => |a| Outcome::truth(F::load(a).is_infinite()),
        Op::IsFinite => |a| Outcome::truth(F::load(a).is_finite()),
        Op::IsNormal => |a| {
            // An infinity's bits are the exponent field.
            let exponent_is_zero = a & F::store(f64::INFINITY) == 0;
            Outcome::truth(F::load(a).is_finite() && !exponent_is_zero)
        },
        Op::SignBitSet => |a| Outcome::truth(a & F::SIGN != 0),
        _ => return None,
    }))
}
