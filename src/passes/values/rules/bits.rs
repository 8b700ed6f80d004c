//! Masks and shifts.

use super::Site;
use crate::grammar::Op;
use crate::ir::Id;
use crate::passes::values::lanes::Lanes;
use crate::passes::values::term::Term;

/// Leaves out an operation that changes no bit which a mask keeps, or a mask that clears no bit.
pub(super) fn mask(site: &Site<'_>) -> Option<Term> {
    let (value, mask) = site
        .either_order()
        .into_iter()
        .find_map(|(value, mask)| Some((value, site.lanes(mask)?)))?;
    let op = site.op_of(value);
    let (x, y) = site.inner(value, op)?;
    let kept = |bits: &Lanes| mask.combine(Op::BitwiseAnd, bits);
    let masked = |x: Id| Some(site.binary(Op::BitwiseAnd, x, mask.clone()));
    let with_constant = || {
        site.lanes(y)
            .map(|constant| (x, constant))
            .or_else(|| Some((y, site.lanes(x)?)))
    };
    match op {
        Op::BitwiseOr | Op::BitwiseXor => {
            let (x, constant) = with_constant()?;
            match kept(&constant)? {
                changed if changed.is(0) => masked(x),
                changed if changed == mask && op == Op::BitwiseOr => Some(
                    Lanes {
                        ty: site.result_ty,
                        ..changed
                    }
                    .into(),
                ),
                _ => None,
            }
        }
        Op::IAdd | Op::ISub => {
            let (x, constant) = if op == Op::IAdd {
                with_constant()?
            } else {
                (x, site.lanes(y)?)
            };
            // Carries run upward, from the lowest bit that is added.
            kept(&constant.map(|bits| bits | bits.wrapping_neg()))?
                .is(0)
                .then(|| masked(x))?
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical => {
            let possible = mask.map(|_| u64::MAX).combine(op, &site.lanes(y)?)?;
            match kept(&possible)? {
                left if left.is(0) => site.number(0),
                left => (left == possible).then_some(value.into()),
            }
        }
        _ => None,
    }
}

/// `(x << 1) << 2` becomes `x << 3`.
pub(super) fn merge_shifts(site: &Site<'_>) -> Option<Term> {
    let (x, first) = site.inner(site.a, site.opcode)?;
    let amount = site.lanes(site.b)?;
    let width = u64::from(site.shape()?.scalar.width());
    let [first, second] = [site.lanes(first)?.uniform()?, amount.uniform()?];
    match first.saturating_add(second) {
        _ if first.max(second) >= width => None,
        total if total < width => Some(site.binary(site.opcode, x, amount.map(|_| total))),
        _ if site.opcode == Op::ShiftRightArithmetic => {
            Some(site.binary(site.opcode, x, amount.map(|_| width - 1)))
        }
        _ => site.number(0),
    }
}

/// `~~x`, `!!x`, and a double reversal or transposition.
pub(super) fn involution(site: &Site<'_>) -> Option<Term> {
    site.inner(site.a, site.opcode).map(|(x, _)| x.into())
}
