//! Negations that the operation beside them can absorb.

use super::Site;
use super::group::Group;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::analysis::Law;
use crate::grammar::Op;
use crate::ir::Id;
use crate::passes::values::lanes::Lanes;
use crate::passes::values::term::Term;

const NEGATE: &[Op] = &[Op::SNegate, Op::FNegate];
const ADD: &[Op] = &[Op::IAdd, Op::FAdd];
const SUBTRACT: &[Op] = &[Op::ISub, Op::FSub];
const MULTIPLY: &[Op] = &[Op::IMul, Op::FMul];

const fn of_result(rule: Rule) -> Rule {
    rule.by(Law::Finite)
}

const fn of_operand(rule: Rule) -> Rule {
    rule.by(Law::Finite).when(OperandHints::NEGATION)
}

/// `OpSDiv` absorbs no negated operand: `-a / -b` is not `a / b` when `a` is the least integer.
#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    of_result(rule("negate-difference", "turns -(a - b) into b - a", NEGATE, negated_difference)),
    of_result(rule("negate-sum", "turns -(x + 2) into -2 - x", NEGATE, negated_sum)),
    of_result(rule("negate-product", "turns -(x * 2) into x * -2", NEGATE, negated_product)),
    of_result(rule("negate-divisor", "turns -(x / 2) into x / -2", NEGATE, negated_divisor)),
    of_result(rule("negate-dividend", "turns -(2 / x) into -2 / x", NEGATE, negated_dividend)),
    of_operand(rule("add-negation", "turns a + -b into a - b", ADD, plus_negation)),
    of_operand(rule("subtract-negation", "turns a - -b into a + b", SUBTRACT, minus_negation)),
    of_operand(rule("subtract-from-negation", "turns -x - 2 into -2 - x", SUBTRACT, from_negation)),
    of_operand(rule("multiply-negations", "turns -a * -b into a * b", MULTIPLY, both_negated)),
    of_operand(rule("multiply-negation", "turns -x * 2 into x * -2", MULTIPLY, times_negation)),
    of_operand(rule("divide-negations", "turns -a / -b into a / b", &[Op::FDiv], both_negated)),
    of_operand(rule("divide-by-negation", "turns 2.0 / -x into -2.0 / x", &[Op::FDiv], over_negation)),
    of_operand(rule("divide-negation", "turns -x / 2.0 into x / -2.0", &[Op::FDiv], negation_over)),
];

/// The opcode and the operands of what is negated, if that is one of `opcodes`.
fn negated(site: &Site<'_>, opcodes: &[Op]) -> Option<(Op, Id, Id)> {
    let op = Some(site.op_of(site.a)).filter(|op| opcodes.contains(op))?;
    site.inner(site.a, op).map(|(x, y)| (op, x, y))
}

fn negated_difference(site: &Site<'_>) -> Option<Term> {
    let (op, x, y) = negated(site, SUBTRACT)?;
    Some(site.binary(op, y, x))
}

fn negated_sum(site: &Site<'_>) -> Option<Term> {
    let (op, x, y) = negated(site, ADD)?;
    let (x, constant) = site.with_constant(x, y)?;
    Some(site.binary(Group::of(op)?.inverse?, constant.negated(), x))
}

fn negated_product(site: &Site<'_>) -> Option<Term> {
    let (op, x, y) = negated(site, MULTIPLY)?;
    let (x, constant) = site.with_constant(x, y)?;
    Some(site.binary(op, x, constant.negated()))
}

fn negated_divisor(site: &Site<'_>) -> Option<Term> {
    let (op, x, y) = negated(site, &[Op::FDiv, Op::SDiv])?;
    Some(site.binary(op, x, opposite_in_quotient(site, y)?))
}

fn negated_dividend(site: &Site<'_>) -> Option<Term> {
    let (op, x, y) = negated(site, &[Op::FDiv, Op::SDiv])?;
    Some(site.binary(op, opposite_in_quotient(site, x)?, y))
}

/// The least integer is its own negation, and dividing it by -1 is undefined.
fn opposite_in_quotient(site: &Site<'_>, id: Id) -> Option<Lanes> {
    let constant = site.lanes(id)?;
    let scalar = constant.shape.scalar;
    let is_safe = scalar.is_float() || constant.all(|bits| bits != scalar.sign_bit() && bits != 1);
    is_safe.then(|| constant.negated())
}

/// What `id` is the negation of.
fn plain(site: &Site<'_>, id: Id) -> Option<Id> {
    site.inner(id, site.negation()).map(|(x, _)| x)
}

fn opposite(site: &Site<'_>, id: Id) -> Option<Lanes> {
    site.lanes(id).map(|constant| constant.negated())
}

fn plus_negation(site: &Site<'_>) -> Option<Term> {
    let mut orders = site.either_order().into_iter();
    let (x, y) = orders.find_map(|(x, y)| Some((x, plain(site, y)?)))?;
    Some(site.binary(Group::of(site.opcode)?.inverse?, x, y))
}

fn minus_negation(site: &Site<'_>) -> Option<Term> {
    let (add, y) = (Group::of(site.opcode)?.op, plain(site, site.b)?);
    Some(match site.is_constant(site.a) {
        true => site.binary(add, y, site.a),
        false => site.binary(add, site.a, y),
    })
}

fn from_negation(site: &Site<'_>) -> Option<Term> {
    Some(site.binary(site.opcode, opposite(site, site.b)?, plain(site, site.a)?))
}

fn both_negated(site: &Site<'_>) -> Option<Term> {
    Some(site.binary(site.opcode, plain(site, site.a)?, plain(site, site.b)?))
}

fn times_negation(site: &Site<'_>) -> Option<Term> {
    let mut orders = site.either_order().into_iter();
    orders.find_map(|(x, y)| Some(site.binary(site.opcode, plain(site, x)?, opposite(site, y)?)))
}

fn over_negation(site: &Site<'_>) -> Option<Term> {
    Some(site.binary(site.opcode, opposite(site, site.a)?, plain(site, site.b)?))
}

fn negation_over(site: &Site<'_>) -> Option<Term> {
    Some(site.binary(site.opcode, plain(site, site.a)?, opposite(site, site.b)?))
}
