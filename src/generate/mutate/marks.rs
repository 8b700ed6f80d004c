//! Mutations of decorations, and of the hints on loops, selections and accesses.

use fastrand::Rng;

use super::families::{ON_FLOATS, ON_INTEGERS};
use crate::grammar::{Decoration, LoopControl, MemoryAccess, Op, SelectionControl};
use crate::ir::{Editor, Inst, ops};

/// Adds a decoration to a result, or takes one that it has away.
pub(super) fn decoration(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    let (op, result) = (edit.op(inst), edit.result(inst));
    let may_wrap = matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical);
    let decoration = *rng.choice(match op {
        _ if ON_FLOATS.contains(&op) => {
            &[Decoration::NoContraction, Decoration::RelaxedPrecision][..]
        }
        _ if may_wrap && edit.version() >= (1, 4) => {
            &[Decoration::NoSignedWrap, Decoration::NoUnsignedWrap]
        }
        _ if ON_INTEGERS.contains(&op) => &[Decoration::RelaxedPrecision],
        _ => return None,
    })?;
    let is_it = |annotation: &Inst| {
        let found = edit.get::<ops::Decorate>(*annotation);
        found.is_some_and(|it| it.decoration == decoration)
    };
    let found = edit.weak_uses(result).map(|used| used.user).find(is_it);
    match found {
        Some(annotation) => edit.remove(annotation),
        None => edit.decorate(result, decoration, &[]),
    }
    Some(())
}

pub(super) fn control(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    // What has operands past these has parameters for the hint that it has.
    match (edit.op(inst), edit.operand_count(inst)) {
        (Op::LoopMerge, 3) => {
            let hint = rng.choice([LoopControl::Unroll, LoopControl::DontUnroll])?;
            edit.set(inst, ops::LoopMerge::loop_control, hint);
        }
        (Op::SelectionMerge, _) => {
            let hint = rng.choice([SelectionControl::Flatten, SelectionControl::DontFlatten])?;
            edit.set(inst, ops::SelectionMerge::selection_control, hint);
        }
        (Op::Load, 1) | (Op::Store, 2) if rng.u8(..4) == 0 => {
            edit.push_operands(inst, [MemoryAccess::Volatile.0]);
        }
        _ => return None,
    }
    Some(())
}
