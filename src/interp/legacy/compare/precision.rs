//! How far another correct device, or another correct compilation, may be from a float result.
//!
//! Each float carries a bound that covers the real value of its expression with room to spare.
//! Reassociation, contraction and folding keep that real value, so two results agree when their
//! bounds overlap. Sums and products of short binary fractions are exact in any order and carry no
//! bound, which keeps comparisons and conversions of them decisive.

use crate::eval::Scalar;
use crate::interp::legacy::cell::{Cell, Status};
use crate::interp::legacy::program::Whole;
use crate::interp::legacy::rule::{Controls, Kind, Rule};

/// Units in the last place that a division may be off by. Vulkan allows 2.5.
const DIVISION_ULPS: f64 = 3.0;
/// Units by which a function may act as if each operand were off, and by which its result may then be.
const OPERAND_ULPS: f64 = 4.0;
const FUNCTION_ULPS: f64 = 8.0;
/// The error that Vulkan allows trigonometric functions, near enough.
const COARSE_ERROR: f64 = 1.0 / 2048.0;
/// Beyond this share of a period, the ends of an interval say nothing about its inside.
const MAX_SHARE_OF_PERIOD: f64 = 0.1;

pub(super) struct Operands<'a> {
    pub rule: Rule,
    pub cells: &'a [Cell],
    /// How many of the first operands, and of the first results, are floats.
    pub float_args: usize,
    pub float_results: usize,
}

/// Computes results from operands, and tells whether they are defined.
type Function<'a> = &'a dyn Fn(&[u64], &mut [u64]) -> bool;

struct Format {
    /// The greatest relative size of a unit in the last place.
    epsilon: f64,
    least_normal: f64,
    /// Multiples of `1 / grid` below `reach` are short: a dozen of them add up exactly.
    grid: f64,
    reach: f64,
}

impl Format {
    fn of(scalar: Scalar) -> Self {
        let (epsilon, least_normal, grid, reach) = match scalar {
            Scalar::F16 => (
                half::f16::EPSILON.to_f64_const(),
                half::f16::MIN_POSITIVE.to_f64_const(),
                8.0,
                32.0,
            ),
            Scalar::F64 => (f64::EPSILON, f64::MIN_POSITIVE, 1024.0, 65536.0),
            _ => (f32::EPSILON.into(), f32::MIN_POSITIVE.into(), 256.0, 4096.0),
        };
        Self {
            epsilon,
            least_normal,
            grid,
            reach,
        }
    }

    fn is_short(&self, value: f64) -> bool {
        let scaled = value * self.grid;
        value.abs() < self.reach && scaled == (scaled as i32).into()
    }

    /// A denormal may be flushed to zero.
    fn flush_error(&self, value: f64, controls: Controls) -> f64 {
        let is_denormal = value != 0.0 && value.abs() < self.least_normal;
        if is_denormal && !controls.denormals {
            self.least_normal
        } else {
            0.0
        }
    }
}

/// A float operand.
#[derive(Clone, Copy)]
struct Ball {
    value: f64,
    error: f64,
}

impl Operands<'_> {
    fn ball(&self, index: usize) -> Ball {
        let Some(cell) = self.cells[..self.float_args].get(index) else {
            return Ball {
                value: 1.0,
                error: 0.0,
            };
        };
        let value = self.rule.operand.decode(cell.bits);
        let flush = Format::of(self.rule.operand).flush_error(value, self.rule.controls);
        Ball {
            value,
            error: f64::from(cell.error) + flush,
        }
    }

    fn balls(&self) -> impl Iterator<Item = Ball> {
        (0..self.float_args).map(|index| self.ball(index))
    }
}

/// Gives `results`, which hold the bits computed from the operands, their status and their bounds.
pub(super) fn assess(
    operands: &Operands<'_>,
    defined: bool,
    results: &mut [Cell],
    function: Function<'_>,
) {
    let Rule {
        kind,
        result: ty,
        controls,
        ..
    } = operands.rule;
    let worst = operands
        .cells
        .iter()
        .map(|cell| cell.status)
        .max()
        .unwrap_or(Status::Exact);
    let is_exact = worst < Status::Approximate && operands.balls().all(|ball| ball.error == 0.0);
    let takes_special = operands.balls().any(|ball| !ball.value.is_finite());
    let gives_special = results[..operands.float_results]
        .iter()
        .any(|cell| !ty.decode(cell.bits).is_finite());
    // Without a mode that preserves them, a device may assume that there are no NaNs or infinities.
    // With one, another order of operations may still overflow elsewhere.
    let specials_hold = controls.specials
        && is_exact
        && (takes_special || controls.precise || kind == Kind::Divide);
    let verdict = match worst {
        Status::Undefined | Status::Unsure => Some(worst),
        _ if !defined && is_exact && !takes_special => Some(Status::Undefined),
        _ if !defined || (takes_special || gives_special) && !specials_hold => Some(Status::Unsure),
        Status::LooseBits if gives_special && !takes_special => Some(Status::Unsure),
        _ => None,
    };
    if let Some(status) = verdict {
        return results.iter_mut().for_each(|cell| cell.status = status);
    }
    match (kind, results) {
        (Kind::Add | Kind::Multiply | Kind::Divide, [result])
            if !takes_special && !gives_special =>
        {
            set_error(
                operands.rule,
                result,
                basic_error(operands, ty.decode(result.bits), is_exact),
            );
        }
        (Kind::Add | Kind::Multiply | Kind::Divide, [result]) if worst == Status::Exact => {
            set_error(operands.rule, result, 0.0)
        }
        (Kind::Compare, [result]) => {
            let (a, b) = (operands.ball(0), operands.ball(1));
            if !is_exact && (a.value - b.value).abs() <= a.error + b.error {
                result.status = Status::Unsure;
            }
        }
        (_, results) => probe(operands, results, function),
    }
}

fn basic_error(operands: &Operands<'_>, result: f64, is_exact: bool) -> f64 {
    let Rule {
        kind,
        operand,
        controls,
        ..
    } = operands.rule;
    let (format, a, b) = (Format::of(operand), operands.ball(0), operands.ball(1));
    let all_short = is_exact
        && [a.value, b.value, result]
            .iter()
            .all(|&value| format.is_short(value));
    let underflow = if result.abs() < format.least_normal && a.value != 0.0 && b.value != 0.0 {
        format.least_normal
    } else {
        0.0
    };
    match kind {
        Kind::Add if all_short || is_exact && controls.precise => 0.0,
        Kind::Add => a.error + b.error + format.epsilon * (a.value.abs() + b.value.abs()),
        Kind::Multiply
            if all_short && a.value * b.value == result || is_exact && controls.precise =>
        {
            0.0
        }
        Kind::Multiply => {
            let inherited = a.value.abs() * b.error + b.value.abs() * a.error + a.error * b.error;
            inherited + format.epsilon * result.abs() + underflow
        }
        // Only a power of two has an exact reciprocal.
        _ if all_short && result * b.value == a.value && libm::frexp(b.value).0.abs() == 0.5 => 0.0,
        _ if 2.0 * b.error >= b.value.abs() => f64::INFINITY,
        _ => {
            let inherited = (a.error + result.abs() * b.error) / (b.value.abs() - b.error);
            inherited + DIVISION_ULPS * format.epsilon * result.abs() + underflow
        }
    }
}

fn set_error(rule: Rule, result: &mut Cell, error: f64) {
    let value = rule.result.decode(result.bits);
    let error = error + Format::of(rule.result).flush_error(value, rule.controls);
    let bound = (error as f32).next_up();
    (result.status, result.error) = match error {
        0.0 if value.is_nan() || value == 0.0 && !rule.controls.signed_zero => {
            (Status::LooseBits, 0.0)
        }
        0.0 => (Status::Exact, 0.0),
        _ if bound.is_finite() => (Status::Approximate, bound),
        _ => (Status::Unsure, 0.0),
    };
}

/// Bounds any function by moving each operand in turn to the ends of its range.
fn probe(operands: &Operands<'_>, results: &mut [Cell], function: Function<'_>) {
    let Rule {
        kind,
        operand,
        result: ty,
        ..
    } = operands.rule;
    let slack = match kind {
        Kind::Round | Kind::Formula | Kind::Modulo | Kind::Coarse | Kind::Trigonometric => {
            OPERAND_ULPS * Format::of(operand).epsilon
        }
        _ => 0.0,
    };
    let radius = |ball: Ball| {
        if ball.value.is_finite() {
            ball.error + slack * ball.value.abs()
        } else {
            0.0
        }
    };
    let period = match kind {
        Kind::Fraction | Kind::Trigonometric | Kind::Modulo => operands.ball(1).value.abs(),
        _ => f64::INFINITY,
    };
    let mut errors = [if radius(operands.ball(0)) > MAX_SHARE_OF_PERIOD * period {
        f64::INFINITY
    } else {
        0.0
    }; Whole::MAX_SCALARS];
    let mut args = [0; Whole::MAX_SCALARS];
    let args = &mut args[..operands.cells.len()];
    args.iter_mut()
        .zip(operands.cells)
        .for_each(|(arg, cell)| *arg = cell.bits);

    for (index, ball) in operands.balls().enumerate() {
        let Cell { bits, status, .. } = operands.cells[index];
        let ends = match radius(ball) {
            0.0 if status == Status::LooseBits => [bits, bits ^ operand.sign_bit()],
            0.0 => continue,
            radius => outward_ends(operand, ball.value, radius),
        };
        let outcomes = ends.map(|end| {
            let mut out = [0; Whole::MAX_SCALARS];
            args[index] = end;
            function(args, &mut out[..results.len()]).then_some(out)
        });
        args[index] = bits;
        for (lane, (error, result)) in errors.iter_mut().zip(&*results).enumerate() {
            let distance = |out: &Option<[u64; Whole::MAX_SCALARS]>| match out {
                Some(out) if out[lane] == result.bits => 0.0,
                Some(out) if lane < operands.float_results => {
                    distance(ty.decode(out[lane]), ty.decode(result.bits))
                }
                _ => f64::INFINITY,
            };
            *error += distance(&outcomes[0]).max(distance(&outcomes[1]));
        }
    }
    for (lane, (result, error)) in results.iter_mut().zip(errors).enumerate() {
        if lane < operands.float_results {
            set_error(
                operands.rule,
                result,
                error + own_error(operands, ty.decode(result.bits)),
            );
        } else if error > 0.0 {
            result.status = Status::Unsure;
        }
    }
}

fn distance(a: f64, b: f64) -> f64 {
    match (a.is_nan(), b.is_nan()) {
        (true, true) => 0.0,
        (false, false) => (a - b).abs(),
        _ => f64::INFINITY,
    }
}

/// Floats at least `radius` below and above `value`, or as near to that as the format allows.
fn outward_ends(scalar: Scalar, value: f64, radius: f64) -> [u64; 2] {
    let radius = radius + Format::of(scalar).epsilon * value.abs();
    [value - radius, value + radius].map(|end| scalar.encode(end))
}

/// The error that a function adds to what its operands bring.
fn own_error(operands: &Operands<'_>, result: f64) -> f64 {
    let epsilon = Format::of(operands.rule.result).epsilon;
    let is_exact_conversion = || match operands.float_args {
        0 => result.abs() * epsilon < 1.0,
        _ => operands.ball(0).value == result,
    };
    match operands.rule.kind {
        _ if !result.is_finite() => 0.0,
        Kind::Convert if !is_exact_conversion() => {
            epsilon * result.abs() + Format::of(operands.rule.result).least_normal
        }
        Kind::Formula | Kind::Modulo => FUNCTION_ULPS * epsilon * result.abs(),
        Kind::Coarse | Kind::Trigonometric => {
            COARSE_ERROR.max(FUNCTION_ULPS * epsilon) * (1.0 + result.abs())
        }
        _ => 0.0,
    }
}
