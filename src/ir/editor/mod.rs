//! The one way to change a module. This file adds, changes and moves single instructions.

mod annotate;
mod blocks;
mod declare;
mod indices;
mod remove;
mod settle;

use std::ops::Deref;

use smallvec::SmallVec;

use super::entity::Entity;
use super::module::{IdData, InstData};
use super::uses::Link;
use super::{Id, Inst, Location, Module, Section, Use};
use crate::grammar::Op;

/// The most operand words that fit in an instruction beside its opcode, type and result.
const MAX_OPERANDS: usize = u16::MAX as usize - 3;

/// One word of an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A reference to a type, value, block or function.
    Id(Id),
    /// A number, an enumerant or four bytes of a string.
    Literal(u32),
}

impl Operand {
    /// The id, if this is one.
    pub fn id(self) -> Option<Id> {
        match self {
            Operand::Id(id) => Some(id),
            Operand::Literal(_) => None,
        }
    }

    fn word(self) -> u32 {
        match self {
            Operand::Id(Id(word)) | Operand::Literal(word) => word,
        }
    }
}

impl From<Id> for Operand {
    fn from(id: Id) -> Operand {
        Operand::Id(id)
    }
}

impl From<u32> for Operand {
    fn from(word: u32) -> Operand {
        Operand::Literal(word)
    }
}

/// A place for an instruction. A new one takes the [`Location`] of its neighbour in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum At {
    /// In front of an instruction.
    Before(Inst),
    /// Behind an instruction.
    After(Inst),
    /// First in a block, ahead of its phis.
    Start(Id),
    /// Last in a block, behind any terminator.
    End(Id),
    /// Last in a section.
    EndOf(Section),
}

/// Changes a module, and keeps its definitions, uses and revisions current.
///
/// It dereferences to the [`Module`], for reading.
#[derive(Debug)]
pub struct Editor<'m> {
    module: &'m mut Module,
}

impl Deref for Editor<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

impl Module {
    /// Makes `changes` outside any pass. A pass edits through its context instead, to spend fuel.
    pub fn edit<T>(&mut self, changes: impl FnOnce(&mut Editor<'_>) -> T) -> T {
        let outcome = changes(&mut self.editor());
        self.settle();
        outcome
    }

    /// An editor whose caller will [`settle`](Self::settle) the module afterwards.
    pub(crate) fn editor(&mut self) -> Editor<'_> {
        Editor { module: self }
    }
}

impl Editor<'_> {
    /// An id that nothing defines yet. It can be used before [`insert`](Self::insert) defines it.
    pub fn fresh_id(&mut self) -> Id {
        let number = self.module.next_number;
        self.module.next_number = number.saturating_add(1);
        self.module.ids.push(IdData {
            number,
            ..IdData::default()
        });
        Id(self.module.ids.len() as u32 - 1)
    }

    /// Adds an instruction that has no result. Operands are [`Id`]s, `u32`s or [`Operand`]s.
    pub fn add(
        &mut self,
        at: At,
        op: Op,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Inst {
        self.insert(at, op, Id::NONE, Id::NONE, operands)
    }

    /// Adds an instruction with a new result of type `ty`, which is [`Id::NONE`] if it takes none.
    pub fn add_value(
        &mut self,
        at: At,
        op: Op,
        ty: Id,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Id {
        let result = self.fresh_id();
        self.insert(at, op, ty, result, operands);
        result
    }

    /// Adds an instruction that defines `result`, which is fresh, undefined or [`Id::NONE`].
    pub fn insert(
        &mut self,
        at: At,
        op: Op,
        ty: Id,
        result: Id,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Inst {
        let inst = self.allocate(op, ty, result, operands);
        self.enter(inst, at);
        self.respell_indices(inst);
        inst
    }

    /// Adds a copy of `original` with its location. `map` gives the id to use for the result and for
    /// each id operand. Decorations are not copied.
    pub fn copy(&mut self, at: At, original: Inst, mut map: impl FnMut(Id) -> Id) -> Inst {
        let result = self.result(original).some().map_or(Id::NONE, &mut map);
        let mapped = self
            .operands(original)
            .map(|operand| operand.id().map_or(operand, |id| map(id).into()));
        let operands: SmallVec<[Operand; 8]> = mapped.collect();
        let copy = self.insert(
            at,
            self.op(original),
            self.result_type(original),
            result,
            operands,
        );
        self.set_location(copy, self.location(original));
        copy
    }

    /// Stores an instruction that is in no list yet.
    fn allocate(
        &mut self,
        op: Op,
        ty: Id,
        result: Id,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Inst {
        let inst = Inst(self.module.insts.len() as u32);
        let start = self.module.pool.len();
        self.push_word(
            inst,
            if ty.is_none() {
                Operand::Literal(0)
            } else {
                ty.into()
            },
        );
        operands
            .into_iter()
            .for_each(|operand| self.push_word(inst, operand.into()));
        let len = (self.module.pool.len() - start - 1) as u32;
        self.module.insts.push(InstData {
            op,
            result,
            start: start as u32,
            len,
            capacity: len,
            ..InstData::EMPTY
        });
        if !result.is_none() {
            self.module.ids[result.index()].def = inst;
        }
        self.module.link_all(inst);
        self.module.live += 1;
        inst
    }

    fn push_word(&mut self, user: Inst, operand: Operand) {
        self.module.pool.push(operand.word());
        self.module
            .links
            .push(operand.id().map_or(Link::LITERAL, |_| Link::id(user)));
    }

    fn enter(&mut self, inst: Inst, at: At) {
        let neighbour = self.attach_at(inst, at);
        if self.has_markers() && self.block_of(neighbour).is_some() {
            self.module.locations[inst] = self.location(neighbour);
        }
        if self.function_of(inst).is_none() {
            self.module.register(inst);
            self.module.globals_unsorted |=
                !matches!(at, At::EndOf(_)) || self.is_used(self.result(inst));
            self.remember(inst);
        }
        self.check_size(inst);
        self.touch(inst);
    }

    /// Links `inst` into its list, and returns the instruction that it was put beside.
    fn attach_at(&mut self, inst: Inst, at: At) -> Inst {
        let module = &mut *self.module;
        let label = |block| module.id_data(block).def;
        let (parent, next, neighbour) = match at {
            At::Before(next) => (module.data(next).parent, next, next),
            At::After(prev) => (module.data(prev).parent, module.data(prev).next, prev),
            At::Start(block) => (
                label(block),
                module.data(label(block)).first,
                module.data(label(block)).first,
            ),
            At::End(block) => (label(block), Inst::NONE, module.terminator(block)),
            At::EndOf(section) => (section.node(), Inst::NONE, Inst::NONE),
        };
        // Only a malformed module has no such place. What is put there counts as removed.
        if parent != Inst::NONE {
            module.attach(inst, parent, next);
        }
        neighbour
    }

    /// Moves `inst`, which keeps its location. A label takes its block along.
    pub fn move_to(&mut self, inst: Inst, at: At) {
        if !self.is_live(inst) || at == At::Before(inst) || at == At::After(inst) {
            return;
        }
        self.touch(inst);
        self.module.detach(inst);
        self.attach_at(inst, at);
        self.forget_lead(inst);
        self.module.globals_unsorted |= self.function_of(inst).is_none();
        self.touch(inst);
    }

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
        let is_condition = used.operand == Some(0)
            && matches!(self.op(used.user), Op::BranchConditional | Op::Switch);
        self.changed(
            used.user,
            !is_condition && self.shapes_control_flow(used.user),
        );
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
    /// interface lists stay with `old`.
    pub fn replace_uses(&mut self, old: Id, new: Id) {
        if old == new {
            return;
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

    /// Makes a line or scope instruction, for use in a [`Location`]. `ty` is [`Id::NONE`] for `OpLine`.
    pub(crate) fn add_marker(
        &mut self,
        op: Op,
        ty: Id,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Inst {
        let result = if ty.is_none() {
            Id::NONE
        } else {
            self.fresh_id()
        };
        let marker = self.allocate(op, ty, result, operands);
        self.module.attach(marker, Section::MARKERS, Inst::NONE);
        marker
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
        self.module.clock += 1;
    }

    fn forget_lead(&mut self, inst: Inst) {
        if !self.module.leads.is_empty() {
            self.module.leads.remove(&inst);
        }
    }

    fn check_size(&mut self, inst: Inst) {
        if self.operand_count(inst) > MAX_OPERANDS {
            self.module.oversized = Some(inst);
        }
    }

    fn shapes_control_flow(&self, inst: Inst) -> bool {
        let op = self.op(inst);
        op == Op::Label || op.is_merge() || op.is_branch()
    }

    /// Notes that `inst` came, went or moved.
    fn touch(&mut self, inst: Inst) {
        self.touch_function(inst, self.shapes_control_flow(inst));
    }

    /// Notes that `inst` changed in place.
    fn changed(&mut self, inst: Inst, control_flow: bool) {
        if self.touch_function(inst, control_flow) {
            return;
        }
        self.module.register(inst);
        if self.data(inst).parent == Section::Globals.node() {
            self.module.globals_unsorted = true;
            if !self.is_non_semantic(inst) {
                self.module.globals_revision = self.module.clock;
            }
            self.remember(inst);
        }
    }

    /// Advances the clock and the revision of the function that holds `inst`, if one does.
    #[inline]
    fn touch_function(&mut self, inst: Inst, control_flow: bool) -> bool {
        self.module.clock += 1;
        let Some(function) = self.function_of(inst) else {
            return false;
        };
        let now = self.module.clock;
        let revision = &mut self.module.revisions[function];
        revision.any = now;
        if control_flow {
            revision.control_flow = now;
        }
        true
    }
}
