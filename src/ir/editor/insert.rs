//! Adding, copying and moving single instructions.

use smallvec::SmallVec;

use super::{At, Editor, Operand};
use crate::grammar::Op;
use crate::ir::entity::Entity;
use crate::ir::module::{IdData, InstData};
use crate::ir::operand::Link;
use crate::ir::{Id, Inst, Section};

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
}
