//! Operands of stores and image instructions.

use super::Site;
use super::rule::{Rule, rule};
use crate::grammar::{Class, ImageOperands, Op};
use crate::ir::ops;
use crate::passes::values::term::Term;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("drop-undefined-store", "removes the store of an undefined value", &[Op::Store], undefined_store),
    rule("constant-image-offset", "turns a constant Offset image operand into a ConstOffset", &[], constant_offset)
        .on(|op| op.info().is_some_and(|info| info.class == Class::Image)),
];

/// What memory held before is as good as an undefined value.
fn undefined_store(site: &Site<'_>) -> Option<Term> {
    let store: ops::Store = site.named()?;
    (site.op_of(store.object) == Op::Undef
        && !store.memory_access.is_present()
        && !site.is_volatile(site.inst))
    .then_some(Term::Nothing)
}

/// A constant `Offset` becomes a `ConstOffset`, or goes if it is zero.
fn constant_offset(site: &Site<'_>) -> Option<Term> {
    use ImageOperands as Mask;
    let tail = site.named::<ops::ImageAccess>()?.image_operands;
    let (mask, offset) = (tail.mask, tail.position(Mask::Offset)?);
    if mask.contains(Mask::ConstOffset) {
        return None;
    }
    let at = site.position(site.inst, ops::ImageAccess::image_operands)?;
    let is_zero = site.lanes(tail.offset()?)?.is(0);
    let mut operands: Vec<Term> = site.operands(site.inst).map(Term::from).collect();
    let others = mask.0 & !Mask::Offset.0;
    operands[at] = Term::Literal(if is_zero {
        others
    } else {
        others | Mask::ConstOffset.0
    });
    if is_zero {
        operands.remove(offset);
        if others == 0 {
            operands.truncate(at);
        }
    }
    Some(Term::Op(site.opcode, site.result_ty, operands))
}
