//! Operands of stores and image instructions.

use super::Site;
use crate::grammar::{ImageOperands, Op};
use crate::passes::values::term::Term;

/// What memory held before is as good as an undefined value.
pub(super) fn undefined_store(site: &Site<'_>) -> Option<Term> {
    (site.op_of(site.b) == Op::Undef
        && site.operand_count(site.inst) == 2
        && !site.is_volatile(site.inst))
    .then_some(Term::Nothing)
}

/// A constant `Offset` becomes a `ConstOffset`, or goes if it is zero.
pub(super) fn constant_offset(site: &Site<'_>) -> Option<Term> {
    use ImageOperands as Mask;
    let at = site
        .operands(site.inst)
        .position(|operand| operand.id().is_none())?;
    let mask = Mask(site.literal(site.inst, at)?);
    if !mask.contains(Mask::Offset) || mask.contains(Mask::ConstOffset) {
        return None;
    }
    let earlier = [(Mask::Bias, 1), (Mask::Lod, 1), (Mask::Grad, 2)];
    let offset = at
        + 1
        + earlier
            .into_iter()
            .filter(|&(flag, _)| mask.contains(flag))
            .map(|(_, words)| words)
            .sum::<usize>();
    let is_zero = site.lanes(site.id(site.inst, offset))?.is(0);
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
