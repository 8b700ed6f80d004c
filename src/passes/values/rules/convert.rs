//! Bit casts and conversions.

use super::Site;
use crate::analysis::{FloatRules, lane_shape};
use crate::eval::{Scalar, Shape};
use crate::grammar::Op;
use crate::ir::{Id, ops};
use crate::passes::values::term::Term;

fn shape_of_value(site: &Site<'_>, id: Id) -> Option<Shape> {
    lane_shape(site, site.type_of(id))
}

/// A bit cast to the same type, or of another bit cast.
pub(super) fn bitcast(site: &Site<'_>) -> Option<Term> {
    if site.type_of(site.a) == site.result_ty {
        return Some(site.a.into());
    }
    let ops::Bitcast { operand: original } = site.get_def(site.a)?;
    // A pointer cannot be cast to every type that an integer can.
    shape_of_value(site, original)
        .and(site.shape())
        .map(|_| site.unary(Op::Bitcast, original))
}

/// A conversion of a value that was only widened.
pub(super) fn rewidened(site: &Site<'_>) -> Option<Term> {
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
pub(super) fn sign_cast_operand(site: &Site<'_>) -> Option<Term> {
    let (index, original) = site
        .id_operands(site.inst)
        .enumerate()
        .find_map(|(index, id)| Some((index, before_sign_cast(site, id)?)))?;
    site.with_operand(index, original.into())
}

/// Computes an integer in the signedness that it is cast to.
pub(super) fn sign_cast_result(site: &Site<'_>) -> Option<Term> {
    let op = site.op_of(site.a);
    let takes_either = matches!(
        op,
        Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::ShiftLeftLogical
            | Op::ShiftRightLogical
            | Op::ShiftRightArithmetic
    );
    let (x, y) = site
        .inner(site.a, op)
        .filter(|_| takes_either && site.owns(site.a))?;
    before_sign_cast(site, site.result(site.inst)).map(|_| site.binary(op, x, y))
}
