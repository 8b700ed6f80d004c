//! Comparisons, minima and maxima that the ranges of their operands decide.

use super::Site;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::analysis::{Law, lane_shape};
use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};
use crate::ir::{Id, Inst, ops};
use crate::passes::values::comparison::{Comparison, Order};
use crate::passes::values::term::Term;

#[rustfmt::skip]
pub(super) const DECIDE_COMPARISON: Rule =
    rule("decide-comparison", "evaluates a comparison from the ranges of its operands", &[], decide_comparison)
        .on(|op| Comparison::of(op).is_some()).when(OperandHints::CONSTANT);
#[rustfmt::skip]
pub(super) const DECIDE_BOUND: Rule =
    rule("decide-bound", "drops a min, max or clamp that always gives the same operand", &[Op::ExtInst], decide_bound)
        .by(Law::Finite);

/// How many definitions deep a range is sought.
const MAX_DEPTH: u32 = 3;

/// Bounds, both included, on every lane of a value. A float counts as its rank among floats.
#[derive(Clone, Copy, PartialEq)]
struct Range {
    low: i128,
    high: i128,
}

impl Range {
    fn hull(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    fn min(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.min(other.high),
        }
    }

    fn max(self, other: Range) -> Range {
        Range {
            low: self.low.max(other.low),
            high: self.high.max(other.high),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Min,
    Max,
    Clamp,
}

fn bounding(op: Glsl) -> Option<(Bound, Order)> {
    Some(match op {
        Glsl::SMin => (Bound::Min, Order::Signed),
        Glsl::UMin => (Bound::Min, Order::Unsigned),
        Glsl::FMin => (Bound::Min, Order::Float),
        Glsl::SMax => (Bound::Max, Order::Signed),
        Glsl::UMax => (Bound::Max, Order::Unsigned),
        Glsl::FMax => (Bound::Max, Order::Float),
        Glsl::SClamp => (Bound::Clamp, Order::Signed),
        Glsl::UClamp => (Bound::Clamp, Order::Unsigned),
        Glsl::FClamp => (Bound::Clamp, Order::Float),
        _ => return None,
    })
}

/// Finds ranges of values of one scalar type, in one order.
struct Ranges<'a> {
    site: &'a Site<'a>,
    scalar: Scalar,
    order: Order,
}

impl<'a> Ranges<'a> {
    fn new(site: &'a Site<'a>, order: Order) -> Option<Ranges<'a>> {
        let scalar = lane_shape(site, site.type_of(site.a))?.scalar;
        let ignores_nan = order != Order::Float || site.floats_obey(Law::Finite, site.inst);
        (ignores_nan && order != Order::Boolean).then_some(Ranges {
            site,
            scalar,
            order,
        })
    }

    fn everything(&self) -> Range {
        let half = i128::from(self.scalar.sign_bit());
        match self.order {
            Order::Unsigned => Range {
                low: 0,
                high: self.scalar.mask().into(),
            },
            _ => Range {
                low: -half,
                high: half - 1,
            },
        }
    }

    fn point(&self, bits: u64) -> Range {
        let rank = match self.order {
            Order::Unsigned => bits.into(),
            Order::Float if self.scalar.decode(bits).is_nan() => return self.everything(),
            Order::Float if bits & self.scalar.sign_bit() != 0 => {
                -i128::from(bits ^ self.scalar.sign_bit())
            }
            _ => self.scalar.signed(bits).into(),
        };
        Range {
            low: rank,
            high: rank,
        }
    }

    fn of(&self, id: Id, depth: u32) -> Range {
        let found = match self.site.lanes(id) {
            Some(constant) => constant
                .values
                .iter()
                .map(|&bits| self.point(bits))
                .reduce(Range::hull),
            None if depth < MAX_DEPTH => self
                .site
                .def(id)
                .and_then(|inst| self.computed(inst, depth + 1)),
            None => None,
        };
        found.unwrap_or_else(|| self.everything())
    }

    fn computed(&self, inst: Inst, depth: u32) -> Option<Range> {
        let site = self.site;
        let range = |id| self.of(id, depth);
        let natural = |id| Some(range(id)).filter(|range| range.low >= 0);
        let from_zero = |high| Range { low: 0, high };
        if let Some(ops::Select {
            if_true, if_false, ..
        }) = site.get(inst)
        {
            return Some(range(if_true).hull(range(if_false)));
        }
        let Some(ops::Binary { left, right }) = site.get(inst) else {
            return self.bounded(inst, depth);
        };
        match site.op(inst) {
            Op::BitwiseAnd => [natural(left), natural(right)]
                .into_iter()
                .flatten()
                .map(|range| range.high)
                .min()
                .map(from_zero),
            Op::UMod => natural(right)
                .filter(|divisor| divisor.low > 0)
                .map(|divisor| from_zero(divisor.high - 1)),
            // Vulkan leaves the remainder of a negative number undefined, and drivers differ in its sign.
            Op::SMod | Op::SRem if self.order == Order::Signed => {
                let high = natural(right).filter(|divisor| divisor.low > 0)?.high - 1;
                Some(Range {
                    low: natural(left).map_or(-high, |_| 0),
                    high,
                })
            }
            Op::ShiftRightLogical => {
                let amount = site.lanes(right)?.uniform()?;
                (1..self.scalar.width().into())
                    .contains(&amount)
                    .then(|| from_zero((self.scalar.mask() >> amount).into()))
            }
            _ => None,
        }
    }

    /// The range of a minimum, a maximum or a clamp.
    fn bounded(&self, inst: Inst, depth: u32) -> Option<Range> {
        let (site, range) = (self.site, |id| self.of(id, depth));
        let (op, _) = site.inner_glsl(site.result(inst))?;
        let (bound, _) = bounding(op).filter(|&(_, order)| order == self.order)?;
        if let Some(ops::glsl::AnyClamp {
            min_val, max_val, ..
        }) = site.get(inst)
        {
            let (low, high) = (range(min_val).low, range(max_val).high);
            // A clamp is undefined unless its bounds are in order.
            return (low <= high).then_some(Range { low, high });
        }
        let ops::glsl::AnyMinMax { x, y } = site.get(inst)?;
        Some(match bound {
            Bound::Min => range(x).min(range(y)),
            _ => range(x).max(range(y)),
        })
    }
}

/// `clamp(x, 0, 1) < 2` is true, and so is an unsigned `x >= 0`.
fn decide_comparison(site: &Site<'_>) -> Option<Term> {
    if !site.is_constant(site.a) && !site.is_constant(site.b) {
        return None;
    }
    let comparison = Comparison::of(site.opcode)?;
    let ranges = Ranges::new(site, comparison.order)?;
    let (a, b) = (ranges.of(site.a, 0), ranges.of(site.b, 0));
    if comparison.order == Order::Float && [a, b].contains(&ranges.everything()) {
        return None;
    }
    let outcomes = [
        (a.low < b.high, comparison.less),
        (a.low <= b.high && b.low <= a.high, comparison.equal),
        (a.high > b.low, comparison.greater),
    ];
    site.truth(Comparison::verdict(outcomes)?)
}

/// A minimum, maximum or clamp that always gives the same operand.
fn decide_bound(site: &Site<'_>) -> Option<Term> {
    let (bound, order) = bounding(site.glsl(site.inst)?)?;
    let ranges = Ranges::new(site, order)?;
    let at_most = |a: Id, b: Id| a == b || ranges.of(a, 0).high <= ranges.of(b, 0).low;
    let in_order = || {
        site.either_order()
            .into_iter()
            .find(|&(a, b)| at_most(a, b))
    };
    let chosen = match bound {
        Bound::Min => in_order()?.0,
        Bound::Max => in_order()?.1,
        Bound::Clamp => {
            let ops::glsl::AnyClamp {
                x,
                min_val: low,
                max_val: high,
            } = site.named()?;
            if at_most(x, low) || low == high {
                low
            } else if at_most(high, x) {
                high
            } else {
                (at_most(low, x) && at_most(x, high)).then_some(x)?
            }
        }
    };
    Some(chosen.into())
}
