//! The tidying that follows a batch of edits, so that no pass has to think of it.

use crate::grammar::{DebugOp, Op};
use crate::ir::{Inst, InstSet, Module, Section};

impl Module {
    /// Closes the gaps in lists, puts globals before their uses, and drops the lines and scopes that
    /// cover nothing.
    pub(crate) fn settle(&mut self) {
        for list in std::mem::take(&mut self.lists_with_gaps) {
            self.editor().close_gaps(list);
        }
        if std::mem::take(&mut self.globals_unsorted) {
            self.sort_globals();
        }
        if self.has_markers() {
            self.drop_idle_markers();
        }
    }

    /// Moves each global that is defined too late to just before its first use.
    fn sort_globals(&mut self) {
        let globals = Section::Globals.node();
        let mut seen = InstSet::default();
        let mut stack: Vec<(Inst, bool)> = Vec::new();
        let mut cursor = self.data(globals).first.some();
        while let Some(user) = cursor {
            stack.push((user, false));
            while let Some((inst, is_ready)) = stack.pop() {
                if is_ready && inst != user {
                    self.detach(inst);
                    self.attach(inst, globals, user);
                    self.leads.remove(&inst);
                } else if !is_ready && seen.insert(inst) {
                    stack.push((inst, true));
                    let needed = self.needed_earlier(inst).rev();
                    stack.extend(
                        needed
                            .filter(|&def| self.data(def).parent == globals && !seen[def])
                            .map(|def| (def, false)),
                    );
                }
            }
            cursor = self.next(user);
        }
    }

    /// The definitions that must come before the global `inst`.
    fn needed_earlier(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Inst> + '_ {
        let may_look_ahead = matches!(
            self.op(inst),
            Op::TypeForwardPointer | Op::ExtInstWithForwardRefsKHR
        );
        let ids = [self.result_type(inst)]
            .into_iter()
            .chain(self.id_operands(inst).filter(move |_| !may_look_ahead));
        ids.filter_map(|id| self.def(id))
            .filter(move |&def| !self.is_declared_ahead(def, inst))
    }

    fn is_declared_ahead(&self, def: Inst, user: Inst) -> bool {
        match self.op(def) {
            Op::TypePointer => {
                self.op(user).is_type()
                    && self
                        .weak_uses(self.result(def))
                        .any(|used| self.op(used.user) == Op::TypeForwardPointer)
            }
            // Composite debug types may name their members before those are defined.
            _ => {
                self.is_non_semantic(def)
                    && self.debug_op(user) == Some(DebugOp::DebugTypeComposite)
            }
        }
    }

    fn drop_idle_markers(&mut self) {
        let mut needed = InstSet::default();
        for &marker in self.leads.values().flatten() {
            needed.insert(marker);
        }
        for inst in self.instructions() {
            let location = self.locations[inst];
            needed.insert(location.line);
            needed.insert(location.scope);
        }
        let idle: Vec<Inst> = self.markers().filter(|&marker| !needed[marker]).collect();
        idle.into_iter()
            .for_each(|marker| self.editor().remove(marker));
    }
}
