//! Comparison opcodes, described by the outcomes for which they hold.

use crate::grammar::Op;

/// How the operands of a comparison are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// Integers that are only tested for equality, or read as signed.
    Signed,
    Unsigned,
    Float,
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Comparison {
    pub order: Order,
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    /// The result when an operand is a NaN. Only floats have one.
    pub unordered: Option<bool>,
}

/// Each comparison beside its negation.
const OPPOSITES: [(Op, Op); 12] = [
    (Op::IEqual, Op::INotEqual),
    (Op::LogicalEqual, Op::LogicalNotEqual),
    (Op::SLessThan, Op::SGreaterThanEqual),
    (Op::SGreaterThan, Op::SLessThanEqual),
    (Op::ULessThan, Op::UGreaterThanEqual),
    (Op::UGreaterThan, Op::ULessThanEqual),
    (Op::FOrdEqual, Op::FUnordNotEqual),
    (Op::FOrdNotEqual, Op::FUnordEqual),
    (Op::FOrdLessThan, Op::FUnordGreaterThanEqual),
    (Op::FOrdGreaterThan, Op::FUnordLessThanEqual),
    (Op::FOrdLessThanEqual, Op::FUnordGreaterThan),
    (Op::FOrdGreaterThanEqual, Op::FUnordLessThan),
];

/// The comparison that holds exactly when `op` does not.
pub(super) fn negated(op: Op) -> Option<Op> {
    OPPOSITES.iter().find_map(|&(a, b)| {
        if op == a {
            Some(b)
        } else {
            (op == b).then_some(a)
        }
    })
}

/// The "less" comparison that the "greater" comparison `op` is with its operands exchanged.
pub(super) fn as_less(op: Op) -> Option<Op> {
    Some(match op {
        Op::SGreaterThan => Op::SLessThan,
        Op::SGreaterThanEqual => Op::SLessThanEqual,
        Op::UGreaterThan => Op::ULessThan,
        Op::UGreaterThanEqual => Op::ULessThanEqual,
        Op::FOrdGreaterThan => Op::FOrdLessThan,
        Op::FOrdGreaterThanEqual => Op::FOrdLessThanEqual,
        Op::FUnordGreaterThan => Op::FUnordLessThan,
        Op::FUnordGreaterThanEqual => Op::FUnordLessThanEqual,
        _ => return None,
    })
}

impl Comparison {
    pub fn of(op: Op) -> Option<Comparison> {
        if let Some(less) = as_less(op) {
            return Comparison::of(less).map(Comparison::exchanged);
        }
        let (order, unordered) = match op {
            Op::IEqual | Op::INotEqual | Op::SLessThan | Op::SLessThanEqual => {
                (Order::Signed, None)
            }
            Op::ULessThan | Op::ULessThanEqual => (Order::Unsigned, None),
            Op::LogicalEqual | Op::LogicalNotEqual => (Order::Boolean, None),
            Op::FOrdEqual | Op::FOrdNotEqual | Op::FOrdLessThan | Op::FOrdLessThanEqual => {
                (Order::Float, Some(false))
            }
            Op::FUnordEqual | Op::FUnordNotEqual | Op::FUnordLessThan | Op::FUnordLessThanEqual => {
                (Order::Float, Some(true))
            }
            _ => return None,
        };
        let (less, equal, greater) = match op {
            Op::IEqual | Op::LogicalEqual | Op::FOrdEqual | Op::FUnordEqual => (false, true, false),
            Op::INotEqual | Op::LogicalNotEqual | Op::FOrdNotEqual | Op::FUnordNotEqual => {
                (true, false, true)
            }
            Op::SLessThan | Op::ULessThan | Op::FOrdLessThan | Op::FUnordLessThan => {
                (true, false, false)
            }
            _ => (true, true, false),
        };
        Some(Comparison {
            order,
            less,
            equal,
            greater,
            unordered,
        })
    }

    pub fn negated(self) -> Comparison {
        let unordered = self.unordered.map(|result| !result);
        Comparison {
            less: !self.less,
            equal: !self.equal,
            greater: !self.greater,
            unordered,
            ..self
        }
    }

    /// The result that all possible outcomes share. Each says whether it is possible, and its result.
    pub fn verdict(outcomes: impl IntoIterator<Item = (bool, bool)>) -> Option<bool> {
        let mut results = outcomes
            .into_iter()
            .filter_map(|(is_possible, result)| is_possible.then_some(result));
        let first = results.next()?;
        results.all(|result| result == first).then_some(first)
    }

    /// The same test with its operands exchanged.
    pub fn exchanged(self) -> Comparison {
        Comparison {
            less: self.greater,
            greater: self.less,
            ..self
        }
    }
}
