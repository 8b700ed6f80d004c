//! Boolean operations and comparisons.

use super::Site;
use crate::grammar::{Decoration, Op};
use crate::ir::ops;
use crate::passes::values::comparison::{self, Comparison};
use crate::passes::values::term::Term;

/// `!(a < b)` becomes `a >= b`. An ordered comparison of floats becomes an unordered one.
pub(super) fn negated_comparison(site: &Site<'_>) -> Option<Term> {
    let op = site.op_of(site.a);
    let opposite = comparison::negated(op)?;
    let (x, y) = site.inner(site.a, op)?;
    // The new comparison would not inherit a fast-math mode.
    (!site.has_decoration(site.a, Decoration::FPFastMathMode)).then(|| site.binary(opposite, x, y))
}

/// `x == true` and the like.
pub(super) fn compared_with_boolean(site: &Site<'_>) -> Option<Term> {
    let (x, constant) = site
        .either_order()
        .into_iter()
        .find_map(|(x, other)| Some((x, site.lanes(other)?.uniform()?)))?;
    let keeps = (constant != 0) == (site.opcode == Op::LogicalEqual);
    Some(if keeps {
        x.into()
    } else {
        site.unary(Op::LogicalNot, x)
    })
}

/// `a && !a`, `a && (a || b)`, `a && (a && b)`, and their duals and bitwise forms.
pub(super) fn absorption(site: &Site<'_>) -> Option<Term> {
    let (dual, not, is_or) = match site.opcode {
        Op::LogicalAnd => (Op::LogicalOr, Op::LogicalNot, false),
        Op::LogicalOr => (Op::LogicalAnd, Op::LogicalNot, true),
        Op::BitwiseAnd => (Op::BitwiseOr, Op::Not, false),
        _ => (Op::BitwiseAnd, Op::Not, true),
    };
    site.either_order().into_iter().find_map(|(x, other)| {
        let holds_x = |op| site.inner(other, op).is_some_and(|(a, b)| a == x || b == x);
        match site.op_of(other) {
            op if op == not && holds_x(op) => site.truth(is_or),
            op if op == dual && holds_x(op) => Some(x.into()),
            op if op == site.opcode && holds_x(op) => Some(other.into()),
            _ => None,
        }
    })
}

/// A comparison of a value with itself, where a NaN makes no difference.
pub(super) fn self_comparison(site: &Site<'_>) -> Option<Term> {
    let comparison = Comparison::of(site.opcode).filter(|_| site.a == site.b)?;
    comparison
        .unordered
        .is_none_or(|for_nan| for_nan == comparison.equal)
        .then(|| site.truth(comparison.equal))?
}

/// `x + 1 == 3` becomes `x == 2`, and `a - b == 0` becomes `a == b`.
pub(super) fn solve_equality(site: &Site<'_>) -> Option<Term> {
    let (value, target) = site
        .either_order()
        .into_iter()
        .find_map(|(value, other)| Some((value, site.lanes(other)?)))?;
    let op = site.op_of(value);
    let undo = match op {
        Op::IAdd => Op::ISub,
        Op::ISub => Op::IAdd,
        Op::BitwiseXor => op,
        _ => return None,
    };
    let (x, y) = site.inner(value, op).filter(|_| site.owns(value))?;
    let (x, other): (_, Term) = match (site.lanes(x), site.lanes(y)) {
        (_, Some(constant)) => (x, target.combine(undo, &constant)?.into()),
        (Some(constant), _) if op == Op::ISub => (y, constant.combine(op, &target)?.into()),
        (Some(constant), _) => (y, target.combine(undo, &constant)?.into()),
        _ if op != Op::IAdd && target.is(0) => (x, y.into()),
        _ => return None,
    };
    Some(site.binary(site.opcode, x, other))
}

/// A branch on `!c` becomes one on `c`, with its targets and weights exchanged.
pub(super) fn negated_branch(site: &Site<'_>) -> Option<Term> {
    let branch: ops::BranchConditional = site.named()?;
    let ops::LogicalNot { operand } = site.get_def(branch.condition)?;
    site.owns(branch.condition).then(|| {
        let weights: Vec<u32> = branch.branch_weights.iter().rev().copied().collect();
        let ids = [operand, branch.false_label, branch.true_label];
        Term::indexed(site.opcode, site.result_ty, ids.map(Term::Id), &weights)
    })
}
