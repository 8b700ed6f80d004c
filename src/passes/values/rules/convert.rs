//! Bit casts and conversions.

use super::Site;
use super::bits::SHIFTS;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::analysis::{FloatRules, lane_shape};
use crate::eval::{Scalar, Shape};
use crate::grammar::Op;
use crate::ir::{Id, ops};
use crate::passes::values::term::Term;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("drop-bitcast", "drops a bit cast to the same type", &[Op::Bitcast], idle_bitcast),
    rule("merge-bitcasts", "turns two bit casts into one", &[Op::Bitcast], bitcast_twice),
    rule("merge-conversions", "turns a widening and another conversion into one, or none",
        &[Op::SConvert, Op::UConvert, Op::FConvert], rewidened),
    rule("absorb-sign-cast", "computes an integer in the signedness that it is cast to", &[Op::Bitcast], sign_cast_result).full(),
];
#[rustfmt::skip]
pub(super) const SIGN_CAST_OPERAND: Rule =
    rule("drop-sign-cast", "drops a cast between signed and unsigned that an operation does not need", &[], sign_cast_operand)
        .on(|op| takes_either_sign(op) || matches!(op, Op::IEqual | Op::INotEqual)).when(OperandHints::CAST).full();

fn takes_either_sign(op: Op) -> bool {
    SHIFTS.contains(&op)
        || matches!(
            op,
            Op::IAdd | Op::ISub | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor
        )
}

fn shape_of_value(site: &Site<'_>, id: Id) -> Option<Shape> {
    lane_shape(site, site.type_of(id))
}

fn idle_bitcast(site: &Site<'_>) -> Option<Term> {
    (site.type_of(site.a) == site.result_ty).then_some(site.a.into())
}

fn bitcast_twice(site: &Site<'_>) -> Option<Term> {
    let ops::Bitcast { operand: original } = site.get_def(site.a)?;
    // A pointer cannot be cast to every type that an integer can.
    shape_of_value(site, original)
        .and(site.shape())
        .map(|_| site.unary(Op::Bitcast, original))
}

/// A conversion of a value that was only widened.
fn rewidened(site: &Site<'_>) -> Option<Term> {
    let widening = site.op_of(site.a);
    let is_float = site.opcode == Op::FConvert;
    let matches = if is_float {
        widening == Op::FConvert
    } else {
        matches!(widening, Op::SConvert | Op::UConvert)
    };
    let (original, _) = site.inner(site.a, widening).filter(|_| matches)?;
    let (from, to) = (shape_of_value(site, original)?.scalar, site.shape()?.scalar);
    let is_plain = site.policy.float_rules(site, site.inst) != FloatRules::Opaque
        && site.policy.allows_constants(from);
    if !is_plain || shape_of_value(site, site.a)?.scalar.width() < from.width() {
        return None;
    }
    match to.width() {
        width if width == from.width() => Some(original.into()),
        width => (width < from.width() || widening == site.opcode)
            .then(|| site.unary(site.opcode, original)),
    }
}

/// The operand of `id`, if `id` only changes its signedness.
fn before_sign_cast(site: &Site<'_>, id: Id) -> Option<Id> {
    let (original, _) = site
        .inner(id, Op::Bitcast)
        .filter(|_| !site.is_decorated(id))?;
    let shape = shape_of_value(site, id).filter(|shape| shape.scalar == Scalar::I32)?;
    (shape_of_value(site, original) == Some(shape)).then_some(original)
}

/// Uses an integer in place of its cast, in an operation that takes either signedness.
fn sign_cast_operand(site: &Site<'_>) -> Option<Term> {
    let (index, original) = site
        .id_operands(site.inst)
        .enumerate()
        .find_map(|(index, id)| Some((index, before_sign_cast(site, id)?)))?;
    site.with_operand(index, original.into())
}

fn sign_cast_result(site: &Site<'_>) -> Option<Term> {
    let op = site.op_of(site.a);
    let (x, y) = site
        .inner(site.a, op)
        .filter(|_| takes_either_sign(op) && site.owns(site.a))?;
    before_sign_cast(site, site.result(site.inst)).map(|_| site.binary(op, x, y))
}
