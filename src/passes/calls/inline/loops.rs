//! Calls in loop headers.
//!
//! Splitting a header at a call leaves its `OpLoopMerge` in the tail, while the back edge goes to
//! the head. The instruction has to return to the head.

use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Location, ops};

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
pub(in crate::passes) fn restore_header(edit: &mut Editor<'_>, head: Id, tail: Id) {
    let Some((declaration, continue_target)) =
        edit.merge_instruction(tail).zip(edit.continue_target(tail))
    else {
        return;
    };
    edit.move_to(declaration, At::Before(edit.terminator(head)));
    if continue_target == head {
        // Only a loop of one block can be its own continue target.
        let latch = edit.split_block(edit.terminator(tail));
        branch(edit, tail, latch);
        edit.set(declaration, ops::LoopMerge::continue_target, latch);
    }
}

fn branch(edit: &mut Editor<'_>, from: Id, to: Id) {
    let branch = edit.add(At::End(from), Op::Branch, [to]);
    edit.set_location(branch, Location::default());
}
