//! The uses of each id: rings threaded through the operand pool, one of strong uses and two of weak ones.

use super::entity::Entity;
use super::operand::Link;
use super::{Id, Inst, Module, Use, ops};
use crate::grammar::{Decoration, Op};

impl Module {
    /// The uses that need `id`, oldest first. Names, decorations, interface lists and debug records
    /// are not among them.
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone + '_ {
        self.ring(self.id_data(id).strong)
    }

    /// The instruction of each of [`uses`](Self::uses).
    pub fn users(&self, id: Id) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.slots(self.id_data(id).strong)
            .map(|slot| self.links[slot as usize].user)
    }

    /// Whether anything needs `id`.
    pub fn is_used(&self, id: Id) -> bool {
        self.id_data(id).strong != 0
    }

    /// The names, decorations, interface lists and debug records that mention `id`.
    pub fn weak_uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone + '_ {
        self.annotations(id)
            .chain(self.ring(self.id_data(id).mentions))
    }

    /// The names and decorations among those.
    pub(super) fn annotations(&self, id: Id) -> impl Iterator<Item = Use> + Clone + '_ {
        self.ring(self.id_data(id).annotations)
    }

    /// The ids that `inst` needs: its result type and the operands that are not weak.
    pub(crate) fn needed_ids(&self, inst: Inst) -> impl Iterator<Item = Id> + '_ {
        let weak = self.weak_operands(inst);
        let strong = self
            .operands(inst)
            .enumerate()
            .filter(move |(at, _)| !weak.contains(at));
        self.result_type(inst)
            .some()
            .into_iter()
            .chain(strong.filter_map(|(_, operand)| operand.id()))
    }

    /// The operands of `inst` that describe their id and do not need it.
    #[inline]
    fn weak_operands(&self, inst: Inst) -> std::ops::Range<usize> {
        match self.op(inst) {
            // This only tells reflection which two buffers belong together.
            Op::DecorateId
                if let Some(ops::DecorateId {
                    decoration: Decoration::CounterBuffer,
                    ..
                }) = self.get(inst) =>
            {
                0..self.operand_count(inst)
            }
            // Each of these begins with what it describes.
            Op::Name
            | Op::MemberName
            | Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString
            | Op::TypeForwardPointer => 0..1,
            Op::GroupDecorate => self.positions(inst, ops::GroupDecorate::targets),
            Op::GroupMemberDecorate => self.positions(inst, ops::GroupMemberDecorate::targets),
            Op::EntryPoint => self.positions(inst, ops::EntryPoint::interface),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                self.debug_subject(inst).map_or(0..0, |at| at..at + 1)
            }
            _ => 0..0,
        }
    }

    fn slots(&self, head: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        let next =
            move |&slot: &u32| Some(self.links[slot as usize].next).filter(|&next| next != head);
        std::iter::successors((head != 0).then_some(head), next)
    }

    fn ring(&self, head: u32) -> impl Iterator<Item = Use> + Clone + '_ {
        self.slots(head).map(|slot| {
            let user = self.links[slot as usize].user;
            let operand = ((slot - self.data(user).start) as usize).checked_sub(1);
            Use { user, operand }
        })
    }

    /// Enters the id operands of `inst` in their rings, from pool slot `from` on.
    pub(super) fn link_from(&mut self, inst: Inst, from: usize) {
        let operands = self.data(inst).operands();
        let weak = self.weak_operands(inst);
        for slot in from..operands.end {
            if self.links[slot].is_id() {
                let is_weak = slot
                    .checked_sub(operands.start)
                    .is_some_and(|at| weak.contains(&at));
                self.link(slot, is_weak);
            }
        }
    }

    pub(super) fn link_all(&mut self, inst: Inst) {
        self.link_from(inst, self.data(inst).start as usize);
    }

    pub(super) fn unlink_all(&mut self, inst: Inst) {
        let data = self.data(inst);
        for slot in data.start as usize..data.operands().end {
            self.unlink(slot);
        }
    }

    /// Makes pool slot `slot` of `inst` mention `id`.
    pub(super) fn relink(&mut self, inst: Inst, slot: usize, id: Id) {
        self.unlink(slot);
        self.pool[slot] = id.0;
        self.links[slot] = Link::id(inst);
        let operand = slot.checked_sub(self.data(inst).operands().start);
        self.link(
            slot,
            operand.is_some_and(|at| self.weak_operands(inst).contains(&at)),
        );
    }

    #[inline]
    fn link(&mut self, slot: usize, weak: bool) {
        let is_mention = weak
            && matches!(
                self.op(self.links[slot].user),
                Op::EntryPoint | Op::ExtInst | Op::ExtInstWithForwardRefsKHR
            );
        let Some(id) = self.ids.get_mut(Id(self.pool[slot]).index()) else {
            return;
        };
        let head = match (weak, is_mention) {
            (false, _) => &mut id.strong,
            (true, false) => &mut id.annotations,
            (true, true) => &mut id.mentions,
        };
        let this = slot as u32;
        let (prev, next) = match *head {
            0 => {
                *head = this;
                (this, this)
            }
            first => (self.links[first as usize].prev, first),
        };
        self.links[prev as usize].next = this;
        self.links[next as usize].prev = this;
        (self.links[slot].prev, self.links[slot].next) = (prev, next);
    }

    /// Takes `slot` out of its ring, if it is in one. It stays marked as an id.
    pub(super) fn unlink(&mut self, slot: usize) {
        let Link { user, prev, next } = self.links[slot];
        if next == 0 {
            return;
        }
        self.links[prev as usize].next = next;
        self.links[next as usize].prev = prev;
        self.links[slot] = Link::id(user);
        let this = slot as u32;
        let id = &mut self.ids[self.pool[slot] as usize];
        for head in [&mut id.strong, &mut id.annotations, &mut id.mentions] {
            if *head == this {
                *head = if next == this { 0 } else { next };
            }
        }
    }
}
