//! Making room before and after the header of a loop.

use smallvec::SmallVec;

use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, ops};
use crate::passes::calls::restore_header;

/// Makes `header` an empty block in front of the loop, which keeps its part in the constructs outside.
/// Returns the loop's new header.
pub(super) fn add_preheader(edit: &mut Editor<'_>, header: Id, entries: &[Id]) -> Option<Id> {
    let first = edit.block(header).next()?;
    let mut latches = edit.predecessors(header);
    latches.retain(|block| !entries.contains(block));
    let inner = edit.split_block(first);
    let branch = edit.add(At::End(header), Op::Branch, [inner]);
    for latch in latches {
        edit.retarget(if latch == header { inner } else { latch }, header, inner);
    }
    if edit.continue_target(inner) == Some(header) {
        edit.set(
            edit.before_exit(inner),
            ops::LoopMerge::continue_target,
            inner,
        );
    }
    for phi in edit.phis(inner).collect::<SmallVec<[Inst; 8]>>() {
        let (outer, mut kept): (Vec<_>, Vec<_>) = edit
            .phi_inputs(phi)
            .partition(|(_, parent)| entries.contains(parent));
        let flat = |pairs: Vec<(Id, Id)>| {
            pairs
                .into_iter()
                .flat_map(|(value, parent)| [value, parent])
        };
        let initial = match outer[..] {
            [(value, _)] => value,
            _ => edit.add_value(
                At::Before(branch),
                Op::Phi,
                edit.result_type(phi),
                flat(outer),
            ),
        };
        kept.push((initial, header));
        edit.replace(phi, Op::Phi, flat(kept));
    }
    Some(inner)
}

/// If `block` is the header of a loop, moves its code to a new block, which can then be split.
pub(in crate::passes) fn leave_header(edit: &mut Editor<'_>, block: Id) {
    if edit.continue_target(block).is_some() {
        let body = edit.split_block(edit.after_prologue(block));
        edit.add(At::End(block), Op::Branch, [body]);
        restore_header(edit, block, body);
    }
}
