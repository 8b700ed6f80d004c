//! Changing instructions in place: their opcodes, operands, locations and numbers.

use smallvec::SmallVec;

use super::{Editor, Operand};
use crate::grammar::Op;
use crate::ir::operand::Link;
use crate::ir::{Id, Inst, Location, Use, ops};

impl Editor<'_> {
    /// Makes operand `index` of `inst` the id `id`.
    pub fn set_id(&mut self, inst: Inst, index: usize, id: Id) {
        self.set_use(
            Use {
                user: inst,
                operand: Some(index),
            },
            id,
        );
    }

    /// Gives `inst` the result type `ty`.
    pub fn set_type(&mut self, inst: Inst, ty: Id) {
        self.set_use(
            Use {
                user: inst,
                operand: None,
            },
            ty,
        );
    }

    /// Makes one use mention `id` instead.
    pub fn set_use(&mut self, used: Use, id: Id) {
        let id = self.operand_for(used.user, id);
        let data = self.data(used.user);
        let offset = used.operand.map_or(0, |index| index + 1);
        if offset > data.len as usize || !self.is_live(used.user) {
            return;
        }
        self.module
            .relink(used.user, data.start as usize + offset, id);
        let changes_flow = self.shapes_control_flow(used.user)
            && !self.is_operand(used, ops::BranchConditional::condition)
            && !self.is_operand(used, ops::Switch::selector);
        self.changed(used.user, changes_flow);
    }

    /// Makes operand `index` of `inst` the literal `word`.
    pub fn set_literal(&mut self, inst: Inst, index: usize, word: u32) {
        if let Some(slot) = self.data(inst).operands().nth(index) {
            self.module.unlink(slot);
            (self.module.pool[slot], self.module.links[slot]) = (word, Link::LITERAL);
            self.changed(inst, false);
        }
    }

    /// Gives `inst` another opcode and other operands. Its result, type and place stay.
    pub fn replace(
        &mut self,
        inst: Inst,
        op: Op,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) {
        if !self.is_live(inst) {
            return;
        }
        let shaped_control_flow = self.shapes_control_flow(inst);
        if op == Op::Phi && self.op(inst) != op {
            self.forget_lead(inst);
        }
        self.module.unlink_all(inst);
        let data = self.module.data_mut(inst);
        (data.op, data.len) = (op, 0);
        self.module.link_all(inst);
        self.push_operands(inst, operands);
        if op == Op::Constant {
            self.respell_uses(self.result(inst));
        }
        if shaped_control_flow {
            self.touch_function(inst, true);
        }
    }

    /// Appends operands to `inst`, in amortized constant time each.
    pub fn push_operands(&mut self, inst: Inst, operands: impl IntoIterator<Item: Into<Operand>>) {
        if !self.is_live(inst) {
            return;
        }
        let operands: SmallVec<[Operand; 8]> = operands.into_iter().map(Into::into).collect();
        let len = self.operand_count(inst) + operands.len();
        if len > self.data(inst).capacity as usize {
            self.relocate(inst, len.max(2 * self.operand_count(inst)));
        }
        let first = self.data(inst).operands().end;
        for (slot, operand) in (first..).zip(operands) {
            self.module.pool[slot] = operand.word();
            self.module.links[slot] = operand.id().map_or(Link::LITERAL, |_| Link::id(inst));
        }
        self.module.data_mut(inst).len = len as u32;
        self.module.link_from(inst, first);
        self.check_size(inst);
        self.changed(inst, self.shapes_control_flow(inst));
    }

    /// Takes the operands in `range` out of `inst`.
    pub fn remove_operands(&mut self, inst: Inst, range: std::ops::Range<usize>) {
        let kept = self
            .operands(inst)
            .enumerate()
            .filter(|(index, _)| !range.contains(index));
        let kept: SmallVec<[Operand; 8]> = kept.map(|(_, operand)| operand).collect();
        self.replace(inst, self.op(inst), kept);
    }

    /// Moves the words of `inst` to the end of the pool, with room for `capacity` operands.
    fn relocate(&mut self, inst: Inst, capacity: usize) {
        let module = &mut *self.module;
        module.unlink_all(inst);
        let old = module.data(inst).start as usize..module.data(inst).operands().end;
        let start = module.pool.len();
        module.pool.extend_from_within(old.clone());
        module.links.extend_from_within(old);
        module.pool.resize(start + 1 + capacity, 0);
        module.links.resize(start + 1 + capacity, Link::LITERAL);
        let data = module.data_mut(inst);
        (data.start, data.capacity) = (start as u32, capacity as u32);
        module.link_all(inst);
    }

    /// Makes every use of `old` one of `new`, debug records included. Names, decorations and
    /// interface lists stay with `old`. Its users rely on a `NonUniform`, so `new` gets that too.
    pub fn replace_uses(&mut self, old: Id, new: Id) {
        if old == new {
            return;
        }
        if self.is_used(old) {
            self.copy_non_uniform(old, new);
        }
        while let Some(used) = { self.uses(old).next() }.filter(|used| self.is_live(used.user)) {
            self.set_use(used, new);
        }
        let records = self
            .weak_uses(old)
            .filter(|used| self.debug_op(used.user).is_some());
        for used in records.collect::<SmallVec<[Use; 4]>>() {
            self.set_use(used, new);
        }
    }

    /// Replaces the result of `inst` by `value` everywhere, and removes `inst`.
    pub fn replace_with(&mut self, inst: Inst, value: Id) {
        self.replace_uses(self.result(inst), value);
        self.remove(inst);
    }

    /// Says where in the source `inst` comes from.
    pub fn set_location(&mut self, inst: Inst, location: Location) {
        if self.location(inst) != location {
            self.module.locations[inst] = location;
            self.forget_lead(inst);
            self.touch_function(inst, false);
        }
    }

    /// Gives every id the number that `number` returns. The bound follows the highest one defined.
    pub(crate) fn renumber(&mut self, mut number: impl FnMut(Id) -> u32) {
        for (index, id) in self.module.ids.iter_mut().enumerate().skip(1) {
            id.number = number(Id(index as u32));
        }
        let highest = self
            .defined_ids()
            .map(|id| self.number(id))
            .max()
            .unwrap_or(0);
        self.module.header.bound = highest.saturating_add(1);
        self.module.next_number = self.module.header.bound;
        self.module.spellings = None;
        self.module.clock += 1;
    }
}
