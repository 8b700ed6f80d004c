//! Copying the blocks of a loop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, ops};

/// The id that stands for each of the loop's ids in one copy.
pub(super) type Renaming = FxHashMap<Id, Id>;

pub(super) fn renamed(renaming: &Renaming, id: Id) -> Id {
    renaming.get(&id).copied().unwrap_or(id)
}

/// Copies `blocks` behind `after`, except what `renaming` already stands in for. Returns the last copy.
pub(super) fn copy_blocks(
    edit: &mut Editor<'_>,
    blocks: &[Id],
    renaming: &mut Renaming,
    mut after: Id,
) -> Id {
    let is_copied = |edit: &Editor<'_>, inst| {
        // A variable is declared to the debugger once.
        let subject = match (edit.get(inst), edit.get(inst)) {
            (Some(ops::debug::DebugDeclare { variable, .. }), _) => variable,
            (_, Some(ops::debug::DebugValue { value, .. })) => value,
            _ => Id::NONE,
        };
        let declares = edit.op_of(subject) == Op::Variable;
        !declares && !renaming.contains_key(&edit.result(inst))
    };
    let code: Vec<SmallVec<[Inst; 8]>> = blocks
        .iter()
        .map(|&block| {
            edit.block(block)
                .filter(|&inst| is_copied(edit, inst))
                .collect()
        })
        .collect();
    for (&block, insts) in blocks.iter().zip(&code) {
        renaming.insert(block, edit.fresh_id());
        for &inst in insts {
            if let Some(result) = edit.result(inst).some() {
                let copy = edit.fresh_id();
                renaming.insert(result, copy);
                edit.copy_decorations(result, copy, |_| true);
            }
        }
    }
    for (&block, insts) in blocks.iter().zip(&code) {
        let copy = renamed(renaming, block);
        if let Some(label) = edit.def(after) {
            edit.insert_block(At::After(label), copy);
        }
        for &inst in insts {
            edit.copy(At::End(copy), inst, |id| renamed(renaming, id));
        }
        after = copy;
    }
    after
}
