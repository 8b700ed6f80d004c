//! Intervals, and the basic operations on floats.
//!
//! The error allowed a sum goes by the size of its terms and not of its result, so it also covers
//! reassociation and contraction. Sums and products of short binary fractions, which most invented
//! inputs are, are exact in any order. They have no interval, which keeps comparisons and conversions
//! of them decisive, but they remember the error that they would have had.

use super::format::Format;
use super::{Controls, Function, Rule, function, integer};
use crate::eval::Scalar;
use crate::grammar::Op;
use crate::interp::program::Operation;
use crate::interp::value::{Doubt, Value};

/// Units in the last place that a division may be off by. Vulkan allows 2.5.
const DIVISION_ULPS: f64 = 4.0;

/// The floats that a value may be.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
    /// See [`Doubt::Short`].
    pub slack: f64,
}

impl Interval {
    pub fn new(low: f64, high: f64) -> Self {
        Self {
            low,
            high,
            slack: 0.0,
        }
    }

    pub(super) fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    /// That of a float of type `ty`, if it has one.
    #[inline]
    pub fn of(value: Value, ty: Scalar) -> Option<Self> {
        match value.doubt {
            Doubt::None | Doubt::Precise => Some(Self::point(ty.decode(value.bits))),
            Doubt::Short { slack } => Some(Self {
                slack,
                ..Self::point(ty.decode(value.bits))
            }),
            Doubt::Floats { low, high } => Some(Self::new(low, high)),
            _ => None,
        }
        .filter(|interval| !interval.low.is_nan())
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    pub(super) fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub(super) fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub(super) fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            slack: self.slack.max(other.slack),
        }
    }

    /// Wider by a share of each end, and by a fixed amount.
    pub(super) fn widened(self, relative: f64, absolute: f64) -> Self {
        Self::new(
            self.low - self.low.abs() * relative - absolute,
            self.high + self.high.abs() * relative + absolute,
        )
    }

    /// With its slack turned into error.
    pub(super) fn loosened(self) -> Self {
        Self::new(self.low - self.slack, self.high + self.slack)
    }

    /// With whatever a denormal in it may become.
    #[inline]
    pub(super) fn flushed(self, format: &Format, controls: Controls) -> Self {
        let is_denormal = |end: f64| end != 0.0 && end.abs() < format.least_normal;
        let outward = |end: f64, sign: f64| match (is_denormal(end), end * sign > 0.0) {
            (true, true) => format.least_normal * sign,
            (true, false) => 0.0,
            (false, _) => end,
        };
        match controls.denormals && self.is_point() {
            true => self,
            false => Self {
                low: outward(self.low, -1.0),
                high: outward(self.high, 1.0),
                ..self
            },
        }
    }

    pub fn doubt(self) -> Doubt {
        match self.is_point() {
            true => Doubt::Short { slack: self.slack },
            false => Doubt::Floats {
                low: self.low,
                high: self.high,
            },
        }
    }

    /// The doubt of a result that lies in this interval.
    #[inline]
    pub(super) fn conclude(self, format: &Format, controls: Controls) -> Doubt {
        let interval = self.flushed(format, controls);
        match interval.is_point() {
            true if self.slack == 0.0 && (self.low != 0.0 || controls.signed_zero) => Doubt::None,
            true if self.low == 0.0 && controls.signed_zero => Doubt::None,
            false if !(interval.low >= -format.greatest && interval.high <= format.greatest) => {
                Doubt::Unsure
            }
            _ => interval.doubt(),
        }
    }

    fn product(self, other: Self) -> Self {
        let (a, b) = (self.low * other.low, self.low * other.high);
        let (c, d) = (self.high * other.low, self.high * other.high);
        Self::new(a.min(b).min(c.min(d)), a.max(b).max(c.max(d)))
    }

    /// The quotient, unless the divisor may be zero.
    pub(super) fn quotient(self, divisor: Self, format: &Format) -> Option<Self> {
        let reciprocal = Self::new(divisor.high.recip(), divisor.low.recip());
        (!divisor.contains(0.0)).then(|| {
            self.product(reciprocal)
                .widened(DIVISION_ULPS * format.epsilon, 0.0)
        })
    }
}

pub(super) fn takes_special(rule: &Rule, operands: &[Value]) -> bool {
    rule.operand.is_float()
        && operands
            .iter()
            .any(|value| !rule.operand.decode(value.bits).is_finite())
}

/// The doubt of a defined result `bits` of an operation on floats, none of which is unbounded.
#[inline]
pub(super) fn doubt(operation: &Operation, operands: &[Value], bits: u64) -> Doubt {
    let rule = &operation.rule;
    let format = Format::of(rule.operand, rule.controls);
    let mut intervals = [Interval::default(); 3];
    for (interval, &value) in intervals.iter_mut().zip(operands) {
        match Interval::of(value, rule.operand) {
            Some(own) => *interval = own.flushed(format, rule.controls),
            None => return with_specials(rule, operands, bits),
        }
    }
    let result = rule.result.decode(bits);
    let is_finite = result.is_finite() && intervals.iter().all(|interval| interval.is_finite());
    let doubt = match rule.function {
        Function::Core(Op::FAdd | Op::FSub | Op::FMul | Op::FDiv) | Function::Square
            if is_finite =>
        {
            basic(rule, format, intervals[0], intervals[1], result)
        }
        _ if is_finite || function::takes_infinities(rule.function) && !result.is_nan() => {
            function::doubt(operation, &intervals[..operands.len()], bits)
        }
        _ => with_specials(rule, operands, bits),
    };
    let is_either_zero = |value: &Value| {
        matches!(value.doubt, Doubt::Short { .. }) && rule.operand.decode(value.bits) == 0.0
    };
    match doubt {
        // An operation that keeps the sign of zero hands on what an earlier one left open.
        Doubt::None | Doubt::Precise
            if rule.result.is_float() && result == 0.0 && operands.iter().any(is_either_zero) =>
        {
            Doubt::Short { slack: 0.0 }
        }
        Doubt::None
            if rule.result.is_float()
                && operands.iter().any(|value| value.doubt == Doubt::Precise) =>
        {
            Doubt::Precise
        }
        doubt => doubt,
    }
}

/// The doubt where an operand or the result is a NaN or an infinity.
///
/// Without a mode that preserves those, a device may assume that there are none. Shaders still start
/// maxima and sums from a constant infinity, which no regrouping changes, so that much is relied on.
#[cold]
fn with_specials(rule: &Rule, operands: &[Value], bits: u64) -> Doubt {
    let (result, given) = (rule.result.decode(bits), takes_special(rule, operands));
    let is_certain = operands.iter().all(|value| value.doubt.is_certain());
    let is_sum = matches!(rule.function, Function::Core(Op::FAdd | Op::FSub));
    // Another grouping may overflow elsewhere, and a zero's sign decides that of a quotient.
    let is_stable = given
        || (rule.controls.precise || rule.function == Function::Core(Op::FDiv))
            && operands
                .iter()
                .all(|value| !matches!(value.doubt, Doubt::Short { .. }));
    match rule.controls.specials && is_certain && is_stable {
        true if rule.result.is_float() && result.is_nan() => Doubt::Short { slack: 0.0 },
        true if !rule.result.is_float()
            || !result.is_finite()
            || result == 0.0 && rule.controls.signed_zero =>
        {
            Doubt::None
        }
        true if result == 0.0 => Doubt::Short { slack: 0.0 },
        true if function::takes_infinities(rule.function) => Doubt::None,
        false if is_sum && given && result.is_infinite() => Doubt::None,
        _ => Doubt::Unsure,
    }
}

#[inline]
fn basic(rule: &Rule, format: &Format, a: Interval, b: Interval, result: f64) -> Doubt {
    let controls = rule.controls;
    let are_points = a.is_point() && b.is_point();
    let are_short =
        are_points && format.is_short(a.low) && format.is_short(b.low) && format.is_short(result);
    let is_division = rule.function == Function::Core(Op::FDiv);
    let exactly = |slack| {
        Interval {
            slack,
            ..Interval::point(result)
        }
        .conclude(format, controls)
    };
    if are_points && controls.precise && !controls.relaxed && !is_division {
        return match exactly(0.0) {
            Doubt::None => Doubt::Precise,
            doubt => doubt,
        };
    }
    let interval = match rule.function {
        Function::Core(op @ (Op::FAdd | Op::FSub)) => {
            let b = match op {
                Op::FSub => Interval {
                    low: -b.high,
                    high: -b.low,
                    ..b
                },
                _ => b,
            };
            if are_short {
                return exactly(a.slack + b.slack + format.rounding * (a.low.abs() + b.low.abs()));
            }
            let [a, b] = [a, b].map(|term| term.widened(format.rounding, term.slack));
            Interval::new(a.low + b.low, a.high + b.high)
        }
        // Only a power of two has an exact reciprocal.
        _ if is_division
            && are_short
            && result * b.low == a.low
            && libm::frexp(b.low).0.abs() == 0.5 =>
        {
            return exactly((a.slack + result.abs() * b.slack) / b.low.abs());
        }
        _ if is_division => match a.loosened().quotient(b.loosened(), format) {
            Some(quotient) => quotient,
            None => return Doubt::Unsure,
        },
        _ if are_short && a.low * b.low == result => {
            return exactly(a.slack * b.low.abs() + b.slack * a.low.abs());
        }
        function => {
            let product = a.loosened().product(b.loosened());
            let low = if function == Function::Square {
                product.low.max(0.0)
            } else {
                product.low
            };
            Interval { low, ..product }.widened(format.rounding, 0.0)
        }
    };
    interval.conclude(format, controls)
}

/// The doubt of the bits of a float that is in doubt, as an integer of type `to`.
pub(super) fn as_bits(value: Value, from: Scalar, to: Scalar) -> Doubt {
    match Interval::of(value, from) {
        _ if value.doubt == Doubt::Precise => Doubt::None,
        Some(interval) if !interval.contains(0.0) => {
            let [a, b] = [interval.low, interval.high].map(|end| i128::from(from.encode(end)));
            integer::conclude([a.min(b), a.max(b)], to)
        }
        _ => integer::any(to),
    }
}
