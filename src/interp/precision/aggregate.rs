//! Operations with several operands or results, such as an inverse or `frexp`. They have no rule of
//! their own: each float operand in turn is moved to the ends of its interval, and the changes add up.

use smallvec::SmallVec;

use super::Tracking;
use super::float::Interval;
use super::format::Format;
use crate::grammar::Glsl;
use crate::interp::precision::Function;
use crate::interp::program::Aggregate;
use crate::interp::value::{Cause, Doubt, Value};

/// Units by which a formula may act as if each operand were off, and by which its result may then be.
const OPERAND_ULPS: f64 = 4.0;
const RESULT_ULPS: f64 = 8.0;

type Scalars = SmallVec<[u64; Aggregate::MAX_SCALARS]>;

/// Computes `results`, with their doubts.
pub(crate) fn apply_aggregate(
    aggregate: &Aggregate,
    operands: &[Value],
    results: &mut [Value],
    tracking: Tracking,
) {
    let mut bits: Scalars = operands.iter().map(|value| value.bits).collect();
    let out = &mut [0; Aggregate::MAX_SCALARS][..results.len()];
    let defined = aggregate.apply(&bits, out);
    let is_certain = |values: &[Value]| values.iter().all(|value| value.doubt.is_certain());
    let doubt = match Doubt::unbounded(operands) {
        Some(doubt) => doubt,
        None if !defined && is_certain(operands) => Doubt::Undefined(Cause::Domain),
        None if !defined || !is_certain(&operands[aggregate.float_args..]) => Doubt::Unsure,
        None => Doubt::None,
    };
    for (result, &bits) in results.iter_mut().zip(&*out) {
        *result = Value { bits, doubt };
    }
    if tracking == Tracking::Ranges
        && doubt == Doubt::None
        && bound(aggregate, operands, &mut bits, results).is_none()
    {
        results
            .iter_mut()
            .for_each(|result| result.doubt = Doubt::Unsure);
    }
}

fn bound(
    aggregate: &Aggregate,
    operands: &[Value],
    bits: &mut [u64],
    results: &mut [Value],
) -> Option<()> {
    let rule = &aggregate.rule;
    let is_formula = matches!(
        rule.function,
        Function::Glsl(Glsl::Determinant | Glsl::MatrixInverse | Glsl::Refract)
    );
    let (format, share) = (
        Format::of(rule.operand, rule.controls),
        f64::from(u8::from(is_formula)),
    );
    let mut errors = [0.0; Aggregate::MAX_SCALARS];
    for (index, &value) in operands[..aggregate.float_args].iter().enumerate() {
        let interval = Interval::of(value, rule.operand).filter(|interval| interval.is_finite())?;
        let interval = interval
            .flushed(format, rule.controls)
            .widened(share * OPERAND_ULPS * format.epsilon, 0.0);
        let ends = match value.doubt {
            Doubt::Short { .. } if interval.magnitude() == 0.0 => [0.0, -0.0],
            _ if interval.is_point() => continue,
            _ => [interval.low, interval.high],
        };
        let mut outs = [[0; Aggregate::MAX_SCALARS]; 2];
        for (end, out) in ends.into_iter().zip(&mut outs) {
            bits[index] = rule.operand.encode(end);
            aggregate
                .apply(bits, &mut out[..results.len()])
                .then_some(())?;
        }
        bits[index] = value.bits;
        for (at, (error, result)) in errors.iter_mut().zip(&*results).enumerate() {
            let distance = |out: &[u64; Aggregate::MAX_SCALARS]| match out[at] == result.bits {
                true => 0.0,
                false if at < aggregate.float_results => {
                    (rule.result.decode(out[at]) - rule.result.decode(result.bits)).abs()
                }
                false => f64::INFINITY,
            };
            *error += distance(&outs[0]).max(distance(&outs[1]));
        }
    }
    let format = Format::of(rule.result, rule.controls);
    for (at, (result, error)) in results.iter_mut().zip(errors).enumerate() {
        let interval = Interval::point(rule.result.decode(result.bits));
        result.doubt = match at < aggregate.float_results {
            true if interval.is_finite() => interval
                .widened(share * RESULT_ULPS * format.epsilon, error)
                .conclude(format, rule.controls),
            false if error == 0.0 => Doubt::None,
            _ => Doubt::Unsure,
        };
    }
    Some(())
}
