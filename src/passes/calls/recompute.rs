//! Computing a value again where its definition may not be used.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::ir::{At, Editor, Id, Inst, Module};

/// The copies made for one place, so that each value is copied there once.
#[derive(Debug, Default)]
pub(in crate::passes) struct Copies {
    of: FxHashMap<Id, Id>,
    /// The copies, in the order in which they stand.
    pub made: Vec<Inst>,
}

impl Copies {
    /// A copy of `value` that stands before `anchor`. The operands that `needs_copy` accepts are
    /// copied first, and so are theirs.
    pub fn recompute(
        &mut self,
        edit: &mut Editor<'_>,
        value: Id,
        anchor: Inst,
        needs_copy: impl Fn(&Module, Id) -> bool,
    ) -> Id {
        let mut stack = vec![(value, false)];
        while let Some((id, has_operands)) = stack.pop() {
            let Some(original) = edit.def(id) else {
                continue;
            };
            if has_operands {
                let copy = edit.copy(At::Before(anchor), original, |id| self.get(id));
                edit.copy_decorations(id, self.get(id), |_| true);
                self.made.push(copy);
            } else if let Entry::Vacant(entry) = self.of.entry(id) {
                entry.insert(edit.fresh_id());
                stack.push((id, true));
                let operands = edit.id_operands(original).rev();
                stack.extend(
                    operands
                        .filter(|&id| needs_copy(edit, id))
                        .map(|id| (id, false)),
                );
            }
        }
        self.get(value)
    }

    /// The copy of `id`, or `id` itself if it has none.
    pub fn get(&self, id: Id) -> Id {
        self.of.get(&id).copied().unwrap_or(id)
    }
}
