//! Boolean operations and comparisons.

use super::Site;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::grammar::Op;
use crate::ir::{Id, ops};
use crate::passes::values::comparison::{self, Comparison};
use crate::passes::values::term::Term;

const AND_OR: &[Op] = &[Op::LogicalAnd, Op::LogicalOr, Op::BitwiseAnd, Op::BitwiseOr];
const EQUIVALENCE: &[Op] = &[Op::LogicalEqual, Op::LogicalNotEqual];

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("negate-comparison", "turns the negation of a comparison into the opposite one", &[Op::LogicalNot], negated_comparison),
    rule("with-complement", "turns a && !a into false, and a || !a into true", AND_OR, with_complement),
    rule("absorb-dual", "turns a && (a || b), or a || (a && b), into a", AND_OR, with_dual),
    rule("absorb-repeat", "turns a && (a && b) into a && b", AND_OR, with_repeat),
    rule("equal-to-true", "turns p == true, or p != false, into p", EQUIVALENCE, |site| tested_for(site, true).map(Term::Id)),
    rule("equal-to-false", "turns p == false, or p != true, into !p", EQUIVALENCE,
        |site| Some(site.unary(Op::LogicalNot, tested_for(site, false)?))),
    rule("compare-with-self", "evaluates a comparison of a value with itself", &[], self_comparison)
        .on(|op| Comparison::of(op).is_some()).when(OperandHints::SAME),
    rule("negate-branch", "exchanges the targets of a branch on a negation", &[Op::BranchConditional], negated_branch).full(),
];
#[rustfmt::skip]
pub(super) const SOLVE_EQUALITY: Rule =
    rule("solve-equality", "turns x + 1 == 3 into x == 2", &[Op::IEqual, Op::INotEqual], solve_equality);

/// `!(a < b)` becomes `a >= b`. An ordered comparison of floats becomes an unordered one.
fn negated_comparison(site: &Site<'_>) -> Option<Term> {
    let op = site.op_of(site.a);
    let opposite = comparison::negated(op)?;
    let (x, y) = site.inner(site.a, op)?;
    Some(site.binary(opposite, x, y))
}

/// The Boolean that is compared with a constant, if the comparison holds when that Boolean is `truth`.
fn tested_for(site: &Site<'_>, truth: bool) -> Option<Id> {
    let (x, constant) = site.with_constant(site.a, site.b)?;
    let holds_when = (constant.uniform()? != 0) == (site.opcode == Op::LogicalEqual);
    (holds_when == truth).then_some(x)
}

/// One operand, and the other, if `op` computes the other from the one.
fn with_own(site: &Site<'_>, op: Op) -> Option<(Id, Id)> {
    let holds =
        |&(x, other): &(Id, Id)| site.inner(other, op).is_some_and(|(a, b)| a == x || b == x);
    site.either_order().into_iter().find(holds)
}

fn with_complement(site: &Site<'_>) -> Option<Term> {
    with_own(site, Op::LogicalNot).or_else(|| with_own(site, Op::Not))?;
    site.truth(matches!(site.opcode, Op::LogicalOr | Op::BitwiseOr))
}

fn with_dual(site: &Site<'_>) -> Option<Term> {
    let dual = match site.opcode {
        Op::LogicalAnd => Op::LogicalOr,
        Op::LogicalOr => Op::LogicalAnd,
        Op::BitwiseAnd => Op::BitwiseOr,
        _ => Op::BitwiseAnd,
    };
    with_own(site, dual).map(|(x, _)| x.into())
}

fn with_repeat(site: &Site<'_>) -> Option<Term> {
    with_own(site, site.opcode).map(|(_, other)| other.into())
}

/// A comparison of a value with itself, where a NaN makes no difference.
fn self_comparison(site: &Site<'_>) -> Option<Term> {
    let comparison = Comparison::of(site.opcode).filter(|_| site.a == site.b)?;
    comparison
        .unordered
        .is_none_or(|for_nan| for_nan == comparison.equal)
        .then(|| site.truth(comparison.equal))?
}

/// `x + 1 == 3` becomes `x == 2`, and `a - b == 0` becomes `a == b`.
fn solve_equality(site: &Site<'_>) -> Option<Term> {
    let (value, target) = site.with_constant(site.a, site.b)?;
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
fn negated_branch(site: &Site<'_>) -> Option<Term> {
    let branch: ops::BranchConditional = site.named()?;
    let ops::LogicalNot { operand } = site.get_def(branch.condition)?;
    site.owns(branch.condition).then(|| {
        let weights: Vec<u32> = branch.branch_weights.iter().rev().copied().collect();
        let ids = [operand, branch.false_label, branch.true_label];
        Term::indexed(site.opcode, site.result_ty, ids.map(Term::Id), &weights)
    })
}
