//! The other operations on floats: comparisons, conversions and the functions of GLSL.std.450.
//!
//! Nearly all of them rise or fall in each operand, so their extremes lie at the corners of the
//! operands' intervals. To that comes the error that Vulkan's precision table allows the function.

use std::f64::consts::LN_2;

use super::float::Interval;
use super::format::Format;
use super::{Function, Rule, integer};
use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};
use crate::interp::program::Operation;
use crate::interp::value::Doubt;

/// Vulkan's units in the last place are multiplied by this, since a function may be folded by another formula.
const MARGIN: f64 = 2.0;

/// Whether any device gives the same for an infinite operand.
#[rustfmt::skip]
pub(super) fn takes_infinities(function: Function) -> bool {
    match function {
        Function::Core(op) => {
            matches!(op, Op::FNegate | Op::FConvert) || (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op)
        }
        Function::Glsl(op) => matches!(op,
            Glsl::FMin | Glsl::FMax | Glsl::FClamp | Glsl::NMin | Glsl::NMax | Glsl::NClamp | Glsl::FAbs | Glsl::Step
            | Glsl::Exp | Glsl::Exp2),
        Function::Relax { .. } | Function::Square => false,
    }
}

/// The doubt of the result `bits`, given the interval of each operand.
pub(super) fn doubt(operation: &Operation, operands: &[Interval], bits: u64) -> Doubt {
    let rule = &operation.rule;
    if !rule.result.is_float() {
        return discrete(operation, operands).unwrap_or(Doubt::Unsure);
    }
    let mut controls = rule.controls;
    controls.relaxed |= matches!(rule.function, Function::Relax { .. });
    let (format, result) = (Format::of(rule.result, controls), rule.result.decode(bits));
    match interval(operation, format, operands, result) {
        // An infinity that no operand was is an overflow.
        Some(_) if result.is_infinite() && operands.iter().all(|operand| operand.is_finite()) => {
            Doubt::Unsure
        }
        Some(interval) => interval.conclude(format, controls),
        None => Doubt::Unsure,
    }
}

/// The results at each corner of the operands, unless one is undefined.
fn corners(operation: &Operation, operands: &[Interval]) -> Option<smallvec::SmallVec<[u64; 8]>> {
    let ty = operation.rule.operand;
    let is_repeat = |corner: usize| {
        (0..operands.len()).any(|at| corner >> at & 1 != 0 && operands[at].is_point())
    };
    let at_corner = |corner: usize| {
        let end = |at: usize| {
            operands.get(at).map_or(0, |own| {
                ty.encode(if corner >> at & 1 != 0 {
                    own.high
                } else {
                    own.low
                })
            })
        };
        let outcome = operation.apply([0, 1, 2].map(end));
        outcome.defined.then_some(outcome.bits)
    };
    (0..1 << operands.len())
        .filter(|&corner| !is_repeat(corner))
        .map(at_corner)
        .collect()
}

/// A comparison, a classification or a conversion to an integer.
fn discrete(operation: &Operation, operands: &[Interval]) -> Option<Doubt> {
    let Rule {
        function,
        result: ty,
        ..
    } = operation.rule;
    if operands.iter().all(|operand| operand.is_point())
        && function != Function::Core(Op::SignBitSet)
    {
        return Some(Doubt::None);
    }
    match operands {
        [a, b] if a.low <= b.high && b.low <= a.high && is_equality(function) => {
            return Some(integer::any(ty));
        }
        [a] if ty == Scalar::Bool
            && a.contains(0.0)
            && !matches!(function, Function::Core(Op::IsNan | Op::IsInf)) =>
        {
            return Some(integer::any(ty));
        }
        _ => {}
    }
    let is_signed = function == Function::Core(Op::ConvertFToS);
    let results = corners(operation, operands)?;
    let numbers = || {
        results
            .iter()
            .map(|&bits| integer::number(bits, ty, is_signed))
    };
    Some(integer::conclude([numbers().min()?, numbers().max()?], ty))
}

fn is_equality(function: Function) -> bool {
    matches!(function, Function::Core(op) if (Op::FOrdEqual..=Op::FUnordNotEqual).contains(&op) || op == Op::LessOrGreater)
}

fn interval(
    operation: &Operation,
    format: &Format,
    operands: &[Interval],
    result: f64,
) -> Option<Interval> {
    let (rule, x) = (&operation.rule, operands[0]);
    let monotone = |operands: &[Interval]| {
        if operands.iter().all(|operand| operand.is_point()) {
            return Some(Interval::point(result));
        }
        let ends = corners(operation, operands)?
            .into_iter()
            .map(|bits| Interval::point(rule.result.decode(bits)));
        ends.reduce(Interval::hull)
            .filter(|interval| !interval.low.is_nan())
    };
    let slack = operands
        .iter()
        .map(|operand| operand.slack)
        .fold(0.0, f64::max);
    let selection = || monotone(operands).map(|interval| Interval { slack, ..interval });
    let rounded = |epsilon: f64, is_exact: bool| match is_exact && x.is_point() {
        true => x,
        false => x.loosened().widened(epsilon, 0.0),
    };
    let half = Format::of(Scalar::F16, rule.controls);
    let fits_half = || Scalar::F16.decode(Scalar::F16.encode(x.low)) == x.low;
    let op = match rule.function {
        Function::Glsl(op) => op,
        Function::Core(Op::FNegate) => return selection(),
        Function::Core(Op::FConvert) if rule.result.width() > rule.operand.width() => {
            return Some(x);
        }
        Function::Core(Op::FConvert) => return Some(rounded(format.epsilon, result == x.low)),
        Function::Core(Op::QuantizeToF16) if x.magnitude() > half.greatest => return None,
        Function::Core(Op::QuantizeToF16) => {
            return Some(rounded(half.epsilon, fits_half()).flushed(half, rule.controls));
        }
        Function::Relax { .. } if x.magnitude() > half.greatest => return None,
        Function::Relax { .. } => return Some(rounded(half.epsilon, fits_half())),
        Function::Core(Op::FMod | Op::FRem) => return remainder(format, x, operands[1], result),
        Function::Core(_) | Function::Square => return None,
    };
    let ulps = |count: f64| MARGIN * count * format.epsilon;
    let even = |at_zero: f64| {
        let ends = monotone(operands)?;
        Some(if x.contains(0.0) {
            ends.hull(Interval::point(at_zero))
        } else {
            ends
        })
    };
    // Near 1, a logarithm has an absolute error: 2^-21, or 2^-7 in 16 bits.
    let log_error = ulps(4.0);
    let size = if x.is_finite() { x.magnitude() } else { 0.0 };
    Some(match op {
        Glsl::FMin | Glsl::FMax | Glsl::FClamp | Glsl::NMin | Glsl::NMax | Glsl::NClamp => {
            selection()?
        }
        Glsl::Floor | Glsl::Ceil | Glsl::Trunc | Glsl::RoundEven | Glsl::FSign | Glsl::Step => {
            monotone(operands)?
        }
        Glsl::Round => Interval::new(
            (x.low - 0.5).ceil().min(result),
            (x.high + 0.5).floor().max(result),
        ),
        Glsl::FAbs => Interval {
            slack,
            ..even(0.0)?
        },
        Glsl::Fract if x.low.floor() != x.high.floor() => Interval::new(0.0, 1.0),
        Glsl::Fract if x.is_point() && format.is_short(x.low) => Interval {
            slack,
            ..Interval::point(result)
        },
        Glsl::Fract => within(monotone(operands)?.widened(0.0, format.rounding), 0.0, 1.0),
        Glsl::Sin | Glsl::Cos => {
            let error = format.coarse + (x.high - x.low) + x.slack + format.rounding * size;
            within(Interval::point(result).widened(0.0, error), -1.0, 1.0)
        }
        Glsl::Tan => {
            let error = MARGIN * (format.coarse + (x.high - x.low) + format.rounding * size);
            let secant = result.hypot(1.0);
            (error * secant < 0.25).then(|| {
                Interval::point(result).widened(0.0, error * secant * (1.0 + result.abs()))
            })?
        }
        Glsl::Atan2 if x.contains(0.0) && operands[1].low <= 0.0 => return None,
        Glsl::Asin
        | Glsl::Acos
        | Glsl::Atan
        | Glsl::Atan2
        | Glsl::Asinh
        | Glsl::Acosh
        | Glsl::Atanh => monotone(operands)?.widened(format.coarse, format.coarse),
        Glsl::Sqrt => monotone(operands)?.widened(ulps(4.5), 0.0),
        Glsl::InverseSqrt | Glsl::Radians | Glsl::Degrees => {
            monotone(operands)?.widened(ulps(2.0), 0.0)
        }
        Glsl::Exp | Glsl::Exp2 => {
            let ends = monotone(operands)?.widened(ulps(3.0 + 2.0 * size), 0.0);
            within(ends, 0.0, f64::INFINITY)
        }
        Glsl::Log | Glsl::Log2 => monotone(operands)?.widened(ulps(3.0), log_error),
        Glsl::Pow => {
            let (y, log) = (
                operands[1].magnitude(),
                if size > 0.0 { size.log2().abs() } else { 0.0 },
            );
            let error = ulps(3.0 + 2.0 * y * log) + LN_2 * y * (log_error + ulps(3.0) * log);
            (error < 1.0).then_some(monotone(operands)?.widened(error, 0.0))?
        }
        Glsl::Sinh => monotone(operands)?.widened(ulps(4.0 + 2.0 * size), ulps(4.0)),
        Glsl::Cosh => even(1.0)?.widened(ulps(4.0 + 2.0 * size), 0.0),
        Glsl::Tanh => monotone(operands)?.widened(0.0, ulps(12.0 + 4.0 * size.min(16.0))),
        _ => return None,
    })
}

fn within(interval: Interval, low: f64, high: f64) -> Interval {
    Interval::new(interval.low.max(low), interval.high.min(high))
}

/// Vulkan derives a remainder from the quotient, so near a multiple of the divisor it may be a whole divisor off.
fn remainder(format: &Format, x: Interval, y: Interval, result: f64) -> Option<Interval> {
    let is_short = |own: Interval| own.is_point() && format.is_short(own.low);
    if is_short(x) && is_short(y) && libm::frexp(y.low).0.abs() == 0.5 {
        return Some(Interval {
            slack: x.slack,
            ..Interval::point(result)
        });
    }
    let quotient = x.quotient(y, format)?;
    let error = MARGIN * format.rounding * (x.magnitude() + y.magnitude());
    Some(match quotient.low.floor() == quotient.high.floor() {
        true => Interval::point(result).widened(
            0.0,
            error + (x.high - x.low) + (quotient.magnitude() + 1.0) * (y.high - y.low),
        ),
        false if x.low >= 0.0 && y.low > 0.0 => Interval::new(-error, y.high + error),
        false => Interval::point(0.0).widened(0.0, y.magnitude() + error),
    })
}
