//! Ranges of integers and Booleans, which come of floats that are in doubt.

use super::float::Interval;
use super::format::Format;
use super::{Controls, Function, Rule};
use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};
use crate::interp::program::Operation;
use crate::interp::value::{Doubt, Value};

/// The least and the greatest of some numbers.
type Ends = [i128; 2];

pub(super) fn number(bits: u64, ty: Scalar, is_signed: bool) -> i128 {
    if is_signed {
        ty.signed(bits).into()
    } else {
        bits.into()
    }
}

fn limits(ty: Scalar, is_signed: bool) -> Ends {
    let least = if is_signed {
        -i128::from(ty.sign_bit())
    } else {
        0
    };
    [least, least + i128::from(ty.mask())]
}

/// The numbers that `value` may be, read as signed or not.
fn ends(value: Value, ty: Scalar, is_signed: bool) -> Option<Ends> {
    match value.doubt {
        Doubt::Integers { low, high } => {
            let first = number(low as u64 & ty.mask(), ty, is_signed);
            let (last, all) = (
                first + (i128::from(high) - i128::from(low)),
                limits(ty, is_signed),
            );
            Some(if last <= all[1] { [first, last] } else { all })
        }
        doubt => doubt
            .is_certain()
            .then(|| [number(value.bits, ty, is_signed); 2]),
    }
}

/// The doubt of a value that is defined, and of which nothing else is known.
pub(super) fn any(ty: Scalar) -> Doubt {
    let [low, high] = limits(ty, true).map(|end| end as i64);
    Doubt::Integers { low, high }
}

/// The doubt of a result that is one of these numbers, wrapped.
pub(super) fn conclude([low, high]: Ends, ty: Scalar) -> Doubt {
    let (first, len) = (ty.signed(low as u64), high.saturating_sub(low));
    match i64::try_from(len.saturating_add(first.into())) {
        _ if len == 0 => Doubt::None,
        Ok(last) if len < ty.mask().into() => Doubt::Integers {
            low: first,
            high: last,
        },
        _ => any(ty),
    }
}

/// Whether `bits` is in the range of a [`Doubt::Integers`], unless everything is.
pub(super) fn contains([low, high]: [i64; 2], bits: u64, ty: Scalar) -> Option<bool> {
    let len = high.abs_diff(low);
    (len < ty.mask()).then(|| bits.wrapping_sub(low as u64) & ty.mask() <= len)
}

pub(super) fn hull(a: Value, b: Value, ty: Scalar) -> Option<Doubt> {
    let as_read = |is_signed| {
        let (a, b) = (ends(a, ty, is_signed)?, ends(b, ty, is_signed)?);
        Some([a[0].min(b[0]), a[1].max(b[1])])
    };
    let narrowest = [as_read(true)?, as_read(false)?]
        .into_iter()
        .min_by_key(|[low, high]| high - low)?;
    Some(conclude(narrowest, ty))
}

/// Whether an operand without doubt decides the result alone.
pub(super) fn is_absorbed(rule: &Rule, operands: &[Value]) -> bool {
    match rule.function {
        Function::Core(Op::IMul | Op::BitwiseAnd | Op::LogicalAnd) => {
            operands.contains(&Value::exact(0))
        }
        Function::Core(Op::BitwiseOr | Op::LogicalOr) => {
            operands.contains(&Value::exact(rule.operand.mask()))
        }
        _ => false,
    }
}

/// The result of an operation that may wrap, before it does.
fn unwrapped(function: Function, a: i128, b: i128) -> Option<i128> {
    match function {
        Function::Core(Op::IAdd) => Some(a + b),
        Function::Core(Op::ISub) => Some(a - b),
        Function::Core(Op::SNegate) => Some(-a),
        Function::Core(Op::Not) => Some(!a),
        Function::Core(Op::IMul) => Some(a.saturating_mul(b)),
        Function::Core(Op::ShiftLeftLogical) => Some(a.saturating_mul(1 << b.clamp(0, 64))),
        _ => None,
    }
}

/// Whether it overflows though it is decorated `NoSignedWrap` or `NoUnsignedWrap`.
#[inline]
pub(super) fn wraps_against_promise(rule: &Rule, operands: &[Value]) -> bool {
    let wraps = |is_signed| {
        let operand = |at: usize| {
            operands
                .get(at)
                .map_or(0, |value| number(value.bits, rule.operand, is_signed))
        };
        let [least, greatest] = limits(rule.result, is_signed);
        unwrapped(rule.function, operand(0), operand(1))
            .is_some_and(|result| result < least || result > greatest)
    };
    rule.controls.no_signed_wrap && wraps(true) || rule.controls.no_unsigned_wrap && wraps(false)
}

/// The doubt of a defined result `bits` of an operation on integers, none of which is unbounded.
pub(super) fn doubt(operation: &Operation, operands: &[Value], bits: u64) -> Doubt {
    let rule = &operation.rule;
    let doubt = match rule.function {
        _ if rule.result.is_float() => converted(rule, operands[0], bits),
        Function::Relax { signed, .. } => {
            let [least, greatest] = limits(Scalar::I16, signed);
            let fits = ends(operands[0], rule.operand, signed)
                .filter(|[low, high]| least <= *low && *high <= greatest);
            fits.map(|_| operands[0].doubt)
        }
        _ if operands.iter().all(|value| value.doubt.is_certain()) => Some(Doubt::None),
        _ => range(operation, operands),
    };
    doubt.unwrap_or(Doubt::Unsure)
}

fn converted(rule: &Rule, value: Value, bits: u64) -> Option<Doubt> {
    let [low, high] = ends(value, rule.operand, rule.is_signed())?;
    let format = Format::of(rule.result, rule.controls);
    let interval = Interval::new(low as f64, high as f64);
    let is_exact = interval.magnitude() * format.epsilon <= 2.0
        || low == high && !rule.controls.relaxed && rule.result.decode(bits) as i128 == low;
    let interval = if is_exact {
        interval
    } else {
        interval.widened(format.epsilon, 0.0)
    };
    Some(interval.conclude(
        format,
        Controls {
            signed_zero: true,
            ..rule.controls
        },
    ))
}

fn range(operation: &Operation, operands: &[Value]) -> Option<Doubt> {
    let Rule {
        function,
        operand: ty,
        result,
        ..
    } = operation.rule;
    let may_wrap = unwrapped(function, 0, 0).is_some();
    let is_signed = operation.rule.is_signed() || may_wrap;
    let operand = |at: usize| {
        operands
            .get(at)
            .map_or(Some([0; 2]), |&value| ends(value, ty, is_signed))
    };
    let [a, b, c] = [operand(0)?, operand(1)?, operand(2)?];
    let extremes = |f: &dyn Fn([i128; 3]) -> Option<i128>| {
        let corners =
            (0..8).map(|corner: usize| f([a[corner & 1], b[corner >> 1 & 1], c[corner >> 2]]));
        let results = corners.collect::<Option<smallvec::SmallVec<[i128; 8]>>>()?;
        Some(conclude(
            [*results.iter().min()?, *results.iter().max()?],
            result,
        ))
    };
    let monotone = || {
        extremes(&|corner| {
            let outcome = operation.apply(corner.map(|end| end as u64 & ty.mask()));
            outcome
                .defined
                .then(|| number(outcome.bits, result, is_signed && result != Scalar::Bool))
        })
    };
    let is_constant = |[low, high]: Ends| low == high;
    match function {
        Function::Core(Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic)
            if b[0] < 0 || b[1] >= ty.width().into() =>
        {
            None
        }
        Function::Core(Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem)
            if b[0] <= 0 && b[1] >= 0 =>
        {
            None
        }
        _ if may_wrap => extremes(&|[a, b, _]| unwrapped(function, a, b)),
        Function::Core(Op::UConvert | Op::SConvert) => Some(conclude(a, result)),
        Function::Core(Op::IEqual | Op::INotEqual | Op::LogicalEqual | Op::LogicalNotEqual) => {
            Some(if a[0] <= b[1] && b[0] <= a[1] {
                any(result)
            } else {
                Doubt::None
            })
        }
        Function::Core(
            Op::UDiv
            | Op::SDiv
            | Op::ShiftRightLogical
            | Op::ShiftRightArithmetic
            | Op::LogicalAnd
            | Op::LogicalOr,
        )
        | Function::Glsl(Glsl::UClamp | Glsl::SClamp | Glsl::SSign) => monotone(),
        _ if operation.rule.compares() => monotone(),
        Function::Core(Op::UMod) if is_constant(b) && a[0] / b[0] == a[1] / b[0] => monotone(),
        Function::Core(Op::UMod) => Some(conclude([0, b[1] - 1], result)),
        Function::Core(op @ (Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor)) => {
            Some(conclude(bitwise(op, a, b), result))
        }
        Function::Glsl(Glsl::SAbs) => {
            Some(conclude([a[0].max(-a[1]).max(0), a[1].max(-a[0])], result))
        }
        _ => Some(any(result)),
    }
}

/// Goes by the leading bits that are the same throughout each range.
fn bitwise(op: Op, a: Ends, b: Ends) -> Ends {
    // The bits that are sure to be set, and those that may be.
    let bits = |[low, high]: Ends| {
        let varying = (low ^ high).checked_ilog2().map_or(0, |top| (2 << top) - 1);
        (low & !varying, low | varying)
    };
    let ((a_sure, a_may), (b_sure, b_may)) = (bits(a), bits(b));
    match op {
        // Keeping a field of a range keeps its order, as long as the bits above the field are the same.
        Op::BitwiseAnd
            if b[0] == b[1] && b[0] != 0 && (a_sure ^ a_may) & !(b[0] | (b[0] - 1)) == 0 =>
        {
            [a[0] & b[0], a[1] & b[0]]
        }
        Op::BitwiseAnd => [a_sure & b_sure, (a_may & b_may).min(a[1]).min(b[1])],
        Op::BitwiseOr => [
            (a_sure | b_sure).max(a[0]).max(b[0]),
            (a_may | b_may).min(a[1] + b[1]),
        ],
        _ => {
            let varying = a_sure ^ a_may | b_sure ^ b_may;
            [(a_sure ^ b_sure) & !varying, (a_sure ^ b_sure) | varying]
        }
    }
}

/// The doubt of the float of type `to` that has the bits of an integer in doubt.
pub(super) fn as_float(value: Value, from: Scalar, to: Scalar) -> Doubt {
    let floats = ends(value, from, false).map(|ends| ends.map(|end| to.decode(end as u64)));
    match floats {
        Some([a, b])
            if a.is_finite() && b.is_finite() && a.is_sign_negative() == b.is_sign_negative() =>
        {
            Interval::new(a.min(b), a.max(b)).doubt()
        }
        _ => Doubt::Unsure,
    }
}
