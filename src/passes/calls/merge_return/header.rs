//! Parting a block's role as a merge block from its role as a loop header.

use smallvec::SmallVec;

use super::add_unlocated;
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, ops};

/// Moves the loop that `block` heads, with its phis, to a new header, which is returned. `block`
/// keeps the edges from outside the loop. `latch` is the source of the back edge, if there is one.
pub(super) fn split_loop_header(edit: &mut Editor<'_>, block: Id, latch: Option<Inst>) -> Id {
    let header = edit.split_block(edit.after_prologue(block));
    let latch = latch.and_then(|branch| edit.block_of(branch));
    if let Some(latch) = latch {
        edit.retarget(latch, block, header);
    }
    if let Some(merge) = edit.merge_instruction(header)
        && edit.continue_target(header) == Some(block)
    {
        edit.set(merge, ops::LoopMerge::continue_target, header);
    }
    let prologue: SmallVec<[Inst; 4]> = edit.block(block).collect();
    let at = At::Before(edit.after_prologue(header));
    for inst in prologue {
        edit.move_to(inst, at);
        enter_through(edit, inst, block, latch);
    }
    add_unlocated(edit, At::End(block), Op::Branch, Id::NONE, [header]);
    header
}

/// Replaces the inputs of `phi`, if it is one, from outside the loop by one from `preheader`.
fn enter_through(edit: &mut Editor<'_>, phi: Inst, preheader: Id, latch: Option<Id>) {
    let Some(ops::Phi { inputs }) = edit.get(phi) else {
        return;
    };
    let (mut kept, outer): (Vec<_>, Vec<_>) = inputs
        .pairs()
        .partition(|&(_, parent)| Some(parent) == latch);
    let ty = edit.result_type(phi);
    let initial = match outer[..] {
        [] => edit.undef(ty),
        [(value, _)] => value,
        _ => {
            let inputs = outer.into_iter().flat_map(<[Id; 2]>::from);
            add_unlocated(edit, At::End(preheader), Op::Phi, ty, inputs)
        }
    };
    kept.push((initial, preheader));
    edit.replace(phi, Op::Phi, kept.into_iter().flat_map(<[Id; 2]>::from));
}
