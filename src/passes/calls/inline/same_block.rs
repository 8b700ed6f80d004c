//! Values that must be used in the block that defines them.
//!
//! SPIR-V demands that of `OpSampledImage`, and drivers expect it of the `OpImage` that may feed
//! one. When a call splits their block, they are computed again in each block that uses them.

use smallvec::SmallVec;

use crate::grammar::Op;
use crate::ir::{Editor, Id, Inst, Module};
use crate::passes::calls::recompute::Copies;

/// Whether `value` is bound to its block.
pub(super) fn is_bound(module: &Module, value: Id) -> bool {
    matches!(module.op_of(value), Op::SampledImage | Op::Image)
}

/// Repairs the code after `call`, which has just been split from `head`.
pub(super) fn repair_tail(edit: &mut Editor<'_>, head: Id, call: Inst) {
    let Some(tail) = edit.block_of(call) else {
        return;
    };
    // Reading only the shorter part keeps many calls in one block from taking quadratic time.
    let shorter = edit.block(head).zip(edit.block(tail)).count();
    let crosses = |value| {
        is_bound(edit, value)
            && edit
                .users(value)
                .any(|user| edit.block_of(user) == Some(tail))
    };
    let is_head_longer = edit.block(head).nth(shorter).is_some();
    if is_head_longer || edit.block(head).any(|inst| crosses(edit.result(inst))) {
        repair_from(edit, head, edit.next(call));
    }
}

/// Repairs the blocks after `head`, up to and with `tail`.
pub(in crate::passes) fn repair_blocks(edit: &mut Editor<'_>, head: Id, tail: Id) {
    let mut label = edit.def(head);
    while let Some(next) = label.and_then(|label| edit.next(label)) {
        let block = edit.result(next);
        repair_from(edit, head, Some(edit.after_prologue(block)));
        label = (block != tail).then_some(next);
    }
}

/// Gives `cursor` and the rest of its block their own copies of what is bound to `head`.
fn repair_from(edit: &mut Editor<'_>, head: Id, mut cursor: Option<Inst>) {
    let is_stranded =
        |module: &Module, id| is_bound(module, id) && module.defining_block(id) == Some(head);
    let mut copies = Copies::default();
    while let Some(user) = cursor {
        let operands = edit.operands(user).enumerate();
        let stranded: SmallVec<[(usize, Id); 2]> = operands
            .filter_map(|(index, operand)| Some((index, operand.id()?)))
            .filter(|&(_, id)| is_stranded(edit, id))
            .collect();
        for (index, value) in stranded {
            let copy = copies.recompute(edit, value, user, is_stranded);
            edit.set_id(user, index, copy);
        }
        cursor = edit.next(user);
    }
}
