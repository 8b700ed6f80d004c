//! Two operations that undo each other.

use super::Site;
use super::group::Group;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::analysis::Law;
use crate::grammar::Op;
use crate::ir::Id;
use crate::passes::values::term::Term;

const fn cancelling(rule: Rule) -> Rule {
    rule.by(Law::Associative).when(OperandHints::NESTED)
}

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    cancelling(rule("cancel-subtraction", "turns (a - b) + b into a", &[Op::IAdd, Op::FAdd], redone)),
    cancelling(rule("cancel-division", "turns (a / b) * b into a", &[Op::FMul], redone)),
    cancelling(rule("cancel-addition", "turns (a + b) - b into a", &[Op::ISub, Op::FSub], undone)),
    cancelling(rule("cancel-multiplication", "turns (a * b) / b into a", &[Op::FDiv], undone)),
    cancelling(rule("cancel-minuend", "turns a - (a - b) into b", &[Op::ISub, Op::FSub], from_itself)),
    cancelling(rule("cancel-dividend", "turns a / (a / b) into b", &[Op::FDiv], from_itself)),
    cancelling(rule("cancel-xor", "turns (a ^ b) ^ b into a", &[Op::BitwiseXor], xor_twice)),
    rule("cancel-complement", "turns ~~x into x", &[Op::Not], twice),
    rule("cancel-logical-not", "turns !!p into p", &[Op::LogicalNot], twice),
    rule("cancel-bit-reverse", "drops the reversal of reversed bits", &[Op::BitReverse], twice),
    rule("cancel-transpose", "drops the transposition of a transposed matrix", &[Op::Transpose], twice),
    rule("cancel-negation", "turns -(-x) into x", &[Op::SNegate, Op::FNegate], twice).by(Law::Finite),
];

/// The operand beside `term`, if `op` defines `whole` from the two.
fn beside(site: &Site<'_>, whole: Id, op: Op, term: Id) -> Option<Term> {
    match site.inner(whole, op)? {
        (x, y) if y == term => Some(x.into()),
        (x, y) => (x == term).then_some(y.into()),
    }
}

fn redone(site: &Site<'_>) -> Option<Term> {
    let inverse = Group::of(site.opcode)?.inverse?;
    site.either_order().into_iter().find_map(|(rest, term)| {
        let (x, y) = site.inner(rest, inverse)?;
        (y == term).then_some(x.into())
    })
}

fn undone(site: &Site<'_>) -> Option<Term> {
    beside(site, site.a, Group::of(site.opcode)?.op, site.b)
}

fn from_itself(site: &Site<'_>) -> Option<Term> {
    let (x, y) = site.inner(site.b, site.opcode)?;
    (x == site.a).then_some(y.into())
}

fn xor_twice(site: &Site<'_>) -> Option<Term> {
    let mut orders = site.either_order().into_iter();
    orders.find_map(|(whole, term)| beside(site, whole, site.opcode, term))
}

fn twice(site: &Site<'_>) -> Option<Term> {
    site.inner(site.a, site.opcode).map(|(x, _)| x.into())
}
