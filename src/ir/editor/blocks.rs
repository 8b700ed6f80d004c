//! Editing blocks and the edges between them.

use smallvec::SmallVec;

use super::{At, Editor, NO_OPERANDS, Operand};
use crate::grammar::{FunctionControl, Op};
use crate::ir::entity::Entity;
use crate::ir::{Id, Inst, Section, Use};

impl Editor<'_> {
    /// Adds a function with no parameters and no result, and returns it with its one empty block.
    pub(crate) fn add_procedure(&mut self) -> (Id, Id) {
        let void = self.void_type();
        let signature = self.function_type(void, []);
        let operands = [Operand::Literal(FunctionControl::None.0), signature.into()];
        let function = self.add_value(At::EndOf(Section::Functions), Op::Function, void, operands);
        let block = self.fresh_id();
        self.insert_block(At::End(function), block);
        self.add(At::End(function), Op::FunctionEnd, NO_OPERANDS);
        (function, block)
    }

    /// Adds an empty block behind `block`.
    pub fn add_block_after(&mut self, block: Id) -> Id {
        let label = self.fresh_id();
        self.insert_block(At::After(self.id_data(block).def), label);
        label
    }

    /// Adds an empty block in front of `block`.
    pub fn add_block_before(&mut self, block: Id) -> Id {
        let label = self.fresh_id();
        self.insert_block(At::Before(self.id_data(block).def), label);
        label
    }

    /// Defines the fresh id `label` as an empty block, beside another label.
    pub(crate) fn insert_block(&mut self, at: At, label: Id) -> Inst {
        self.insert(at, Op::Label, Id::NONE, label, NO_OPERANDS)
    }

    /// Moves `block` behind `anchor`.
    pub fn move_block_after(&mut self, block: Id, anchor: Id) {
        let (label, anchor) = (self.id_data(block).def, self.id_data(anchor).def);
        if self.next(anchor) != Some(label) {
            self.move_to(label, At::After(anchor));
        }
    }

    /// Removes `block` and its instructions. Branches to it and phis that name it are left.
    pub fn remove_block(&mut self, block: Id) {
        self.remove(self.id_data(block).def);
    }

    /// Moves `first` and all after it to a new block behind its own, and returns that block.
    ///
    /// The successors' phis name the new block, and the old one is left without a terminator. It takes
    /// time in proportion to the smaller part, so the two labels may trade [`Inst`] handles.
    pub fn split_block(&mut self, first: Inst) -> Id {
        let head = self.block_of(first).unwrap_or(Id::NONE);
        let before = std::iter::successors(self.previous(first), |&inst| self.previous(inst));
        let after = std::iter::successors(Some(first), |&inst| self.next(inst));
        let shorter = before.clone().zip(after.clone()).count();
        let tail;
        if before.clone().nth(shorter).is_none() {
            let moved: SmallVec<[Inst; 8]> = before.collect();
            tail = self.add_block_before(head);
            self.swap_labels(head, tail);
            self.transfer(moved.into_iter().rev(), head, Inst::NONE);
        } else {
            let moved: SmallVec<[Inst; 8]> = after.collect();
            tail = self.add_block_after(head);
            self.transfer(moved, tail, Inst::NONE);
        }
        self.rename_parent_everywhere(head, tail);
        tail
    }

    /// Appends the instructions of `tail` to `head`, and makes every mention of `tail` one of `head`.
    ///
    /// The caller has removed the terminator of `head` and the phis of `tail`. It takes time in
    /// proportion to the smaller block, so the label of `head` may get another [`Inst`] handle.
    pub fn join_blocks(&mut self, head: Id, tail: Id) {
        if head == tail || self.def(head).is_none() || self.def(tail).is_none() {
            return;
        }
        let shorter = self.block(head).zip(self.block(tail)).count();
        if self.block(head).nth(shorter).is_none() {
            let moved: SmallVec<[Inst; 8]> = self.block(head).collect();
            let first = self.data(self.id_data(tail).def).first;
            self.transfer(moved, tail, first);
            self.move_block_after(tail, head);
            self.swap_labels(head, tail);
        } else {
            let moved: SmallVec<[Inst; 8]> = self.block(tail).collect();
            self.transfer(moved, head, Inst::NONE);
        }
        self.replace_uses(tail, head);
        self.remove_block(tail);
    }

    /// Moves `insts` into `block`, in front of `next` or last. They keep their leading markers.
    fn transfer(&mut self, insts: impl IntoIterator<Item = Inst>, block: Id, next: Inst) {
        let Some(label) = self.def(block).filter(|&label| self.is_live(label)) else {
            return;
        };
        for inst in insts {
            self.module.detach(inst);
            self.module.attach(inst, label, next);
        }
        self.touch(label);
    }

    /// Makes each of two labels stand where the other did, over the other's instructions.
    fn swap_labels(&mut self, a: Id, b: Id) {
        let (Some(label_a), Some(label_b)) = (self.def(a), self.def(b)) else {
            return;
        };
        let module = &mut *self.module;
        (
            module.data_mut(label_a).result,
            module.data_mut(label_b).result,
        ) = (b, a);
        (module.ids[a.index()].def, module.ids[b.index()].def) = (label_b, label_a);
        if module.has_markers() {
            (module.locations[label_a], module.locations[label_b]) =
                (module.locations[label_b], module.locations[label_a]);
            let leads = [
                (label_b, module.leads.remove(&label_a)),
                (label_a, module.leads.remove(&label_b)),
            ];
            module.leads.extend(
                leads
                    .into_iter()
                    .filter_map(|(label, lead)| Some((label, lead?))),
            );
        }
    }

    fn rename_parent_everywhere(&mut self, old: Id, new: Id) {
        let in_phis: SmallVec<[Use; 4]> = self
            .uses(old)
            .filter(|used| self.op(used.user) == Op::Phi)
            .collect();
        for used in in_phis {
            self.set_use(used, new);
        }
    }

    /// Makes the branches from `block` to `old` go to `new`. Phis and merges are left as they are.
    pub fn retarget(&mut self, block: Id, old: Id, new: Id) {
        let terminator = self.terminator(block);
        let targets = self
            .operands(terminator)
            .enumerate()
            .filter(|(_, operand)| *operand == Operand::Id(old));
        for index in targets
            .map(|(index, _)| index)
            .collect::<SmallVec<[usize; 2]>>()
        {
            self.set_id(terminator, index, new);
        }
    }

    /// Makes the phis of `block` name `new` where they named the parent `old`.
    pub fn rename_phi_parent(&mut self, block: Id, old: Id, new: Id) {
        for used in self.phi_mentions(block, old) {
            self.set_use(used, new);
        }
    }

    /// Takes the input from `parent` out of each phi of `block`.
    pub fn remove_phi_inputs(&mut self, block: Id, parent: Id) {
        let mut mentions = self.phi_mentions(block, parent);
        // From the back, so that the indices of the others stay true.
        mentions.sort_unstable_by_key(|used| std::cmp::Reverse(used.operand));
        for used in mentions {
            if let Some(at @ 1..) = used.operand {
                self.remove_operands(used.user, at - 1..at + 1);
            }
        }
    }

    fn phi_mentions(&self, block: Id, parent: Id) -> SmallVec<[Use; 4]> {
        let in_block =
            |used: &Use| self.op(used.user) == Op::Phi && self.block_of(used.user) == Some(block);
        self.uses(parent).filter(in_block).collect()
    }
}
