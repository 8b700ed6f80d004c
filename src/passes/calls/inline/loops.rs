//! Calls in loop headers.
//!
//! Splitting a header at a call leaves its `OpLoopMerge` in the tail, while the back edge goes to
//! the head. The instruction has to return to the head.

use smallvec::SmallVec;

use crate::grammar::{Op, SelectionControl};
use crate::ir::{At, Editor, Id, Inst, Location, Operand, View};

/// The block that takes the callee's `entry`: the `head` of the split block, unless that needs its
/// end for an `OpLoopMerge` and `entry` does not leave room for one.
pub(super) fn first_block(edit: &mut Editor<'_>, head: Id, tail: Id, entry: Id) -> Id {
    let leaves_room = edit.merge_instruction(entry).is_none()
        && matches!(
            edit.op(edit.terminator(entry)),
            Op::Branch | Op::BranchConditional
        );
    if leaves_room || edit.continue_target(tail).is_none() {
        return head;
    }
    let guard = edit.add_block_after(head);
    branch(edit, head, guard);
    guard
}

/// Makes `head` the header of the loop that `tail` declares, if it declares one.
pub(super) fn restore_header(edit: &mut Editor<'_>, head: Id, tail: Id) {
    let Some(declaration) = edit.merge_instruction(tail) else {
        return;
    };
    let View::LoopMerge {
        merge,
        continue_target,
    } = edit.view(declaration)
    else {
        return;
    };
    edit.move_to(declaration, At::Before(edit.terminator(head)));
    let exit = edit.terminator(tail);
    if continue_target == head {
        // Only a loop of one block can be its own continue target.
        let latch = edit.split_block(exit);
        branch(edit, tail, latch);
        edit.set_id(declaration, 1, latch);
    } else if let View::BranchConditional {
        if_true, if_false, ..
    } = edit.view(exit)
        && if_true != if_false
        && [if_true, if_false]
            .iter()
            .all(|to| ![merge, continue_target].contains(to))
    {
        declare_selection(edit, tail, continue_target);
    }
}

/// Makes `block` a selection. Its two ways need not meet, so nothing branches to the merge block.
fn declare_selection(edit: &mut Editor<'_>, block: Id, continue_target: Id) {
    let merge = edit.add_block_after(block);
    branch(edit, merge, continue_target);
    for phi in edit.phis(continue_target).collect::<SmallVec<[Inst; 4]>>() {
        let undef = edit.undef(edit.result_type(phi));
        edit.push_operands(phi, [undef, merge]);
    }
    let operands = [Operand::Id(merge), SelectionControl::None.0.into()];
    edit.add(
        At::Before(edit.terminator(block)),
        Op::SelectionMerge,
        operands,
    );
}

fn branch(edit: &mut Editor<'_>, from: Id, to: Id) {
    let branch = edit.add(At::End(from), Op::Branch, [to]);
    edit.set_location(branch, Location::default());
}
