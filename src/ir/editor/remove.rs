//! Removing instructions, together with what only described them.

use smallvec::SmallVec;

use super::{At, Editor};
use crate::grammar::{DebugOp, Op};
use crate::ir::entity::Entity;
use crate::ir::{Id, Inst, Use};

type Pending = SmallVec<[Inst; 8]>;

impl Editor<'_> {
    /// Removes `inst`, if it is still there. A label takes its block along, and a function its body.
    ///
    /// Names, decorations and non-semantic instructions that mention a removed id go too, interface
    /// lists drop it, and global debug records get `DebugInfoNone` in its place. Any other use is for
    /// the caller to remove or replace.
    pub fn remove(&mut self, inst: Inst) {
        let mut pending = Pending::new();
        pending.push(inst);
        while let Some(inst) = pending.pop() {
            if !self.is_live(inst) {
                continue;
            }
            // Last first, so that most results have lost their uses by the time that they go.
            if let Some(last) = self.data(inst).last.some() {
                pending.extend([inst, last]);
                continue;
            }
            self.touch(inst);
            self.module.unlink_all(inst);
            self.module.detach(inst);
            self.forget_lead(inst);
            self.module.live -= 1;
            let result = self.result(inst);
            if self.def(result) == Some(inst) {
                self.module.ids[result.index()].def = Inst::NONE;
                self.release(result, &mut pending);
            }
        }
    }

    /// Deals with the instructions that describe `id`, which is gone.
    fn release(&mut self, id: Id, pending: &mut Pending) {
        while let Some(used) = { self.weak_uses(id).next() } {
            match self.op(used.user) {
                Op::EntryPoint | Op::GroupDecorate | Op::GroupMemberDecorate => self.unlist(used),
                _ if self.debug_op(used.user).is_some()
                    && self.function_of(used.user).is_none() =>
                {
                    self.describe_nothing(used);
                }
                _ => {
                    self.module.unlink_all(used.user);
                    pending.push(used.user);
                }
            }
        }
        let describes = |&user: &Inst| {
            matches!(
                self.op(user),
                Op::Line | Op::GroupDecorate | Op::GroupMemberDecorate
            )
        };
        pending.extend(
            self.users(id)
                .filter(|user| describes(user) || self.is_non_semantic(*user)),
        );
    }

    /// Points the subject of a global debug record at `DebugInfoNone`.
    fn describe_nothing(&mut self, subject: Use) {
        let none = self.debug_info(subject.user, DebugOp::DebugInfoNone, []);
        self.set_use(subject, none);
    }

    /// Removes the instruction that defines `id` if it is unused and has no effect, then likewise
    /// those that fed it. Globals stay.
    pub fn remove_if_unused(&mut self, id: Id) {
        let mut pending: SmallVec<[Id; 8]> = SmallVec::new();
        pending.push(id);
        while let Some(id) = pending.pop() {
            let Some(inst) = self.def(id) else { continue };
            if !self.is_used(id) && self.block_of(inst).is_some() && self.is_removable(inst) {
                pending.extend(self.id_operands(inst));
                self.remove(inst);
            }
        }
    }

    /// Replaces the terminator of `block`, and its merge instruction if any, by `op`. The phis of
    /// its successors are left as they are.
    pub fn set_exit(
        &mut self,
        block: Id,
        op: Op,
        operands: impl IntoIterator<Item: Into<super::Operand>>,
    ) {
        if let Some(merge) = self.merge_instruction(block) {
            self.remove(merge);
        }
        let last = self.terminator(block);
        if self.op(last).is_terminator() {
            self.replace(last, op, operands);
        } else {
            self.add(At::End(block), op, operands);
        }
    }
}
