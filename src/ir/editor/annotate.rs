//! Adding names and decorations.

use smallvec::SmallVec;

use super::{At, Editor, Operand};
use crate::grammar::{Decoration, Op};
use crate::ir::{Decorated, Id, Inst, Section, ops};

impl Editor<'_> {
    /// Gives `id` an `OpName`, in place of any that it has.
    pub fn set_name(&mut self, id: Id, name: &str) {
        let users = self.weak_uses(id).map(|used| used.user);
        let old: SmallVec<[Inst; 2]> = users.filter(|&user| self.op(user) == Op::Name).collect();
        old.into_iter().for_each(|old| self.remove(old));
        let operands = [id.into()].into_iter().chain(Operand::string(name));
        self.add(At::EndOf(Section::Names), Op::Name, operands);
    }

    /// Names `part` as `whole` is named, with `suffix` added. If `whole` has no name, neither has `part`.
    pub(crate) fn name_after(&mut self, whole: Id, part: Id, suffix: &str) {
        if let Some(name) = self.name(whole) {
            self.set_name(part, &format!("{}{suffix}", String::from_utf8_lossy(&name)));
        }
    }

    /// Decorates `id`.
    pub fn decorate(&mut self, id: Id, decoration: Decoration, arguments: &[u32]) {
        self.annotate(Op::Decorate, id, &[decoration.0], arguments);
    }

    /// Decorates a member of the struct type `ty`.
    pub fn decorate_member(
        &mut self,
        ty: Id,
        member: u32,
        decoration: Decoration,
        arguments: &[u32],
    ) {
        self.annotate(Op::MemberDecorate, ty, &[member, decoration.0], arguments);
    }

    /// Gives `id`, or a member of it, the one argument `value` for `decoration`, in place of any other.
    pub(crate) fn set_decoration(
        &mut self,
        id: Id,
        member: Option<u32>,
        decoration: Decoration,
        value: u32,
    ) {
        let is_it =
            |found: &Decorated<'_>| (found.member, found.decoration) == (member, decoration);
        self.ungroup(id, is_it);
        let known = self.decorations(id).find(is_it).map(|found| found.inst);
        match (known, member) {
            (Some(inst), _) => self.set_all(inst, ops::AnyDecorate::arguments, [value]),
            (None, Some(member)) => self.decorate_member(id, member, decoration, &[value]),
            (None, None) => self.decorate(id, decoration, &[value]),
        }
    }

    /// Takes `decoration` from `id` and from its members.
    pub(crate) fn undecorate(&mut self, id: Id, decoration: Decoration) {
        let is_it = |found: &Decorated<'_>| found.decoration == decoration;
        self.ungroup(id, is_it);
        let found = self.decorations(id).filter(is_it).map(|found| found.inst);
        for inst in found.collect::<SmallVec<[Inst; 2]>>() {
            self.remove(inst);
        }
    }

    fn annotate(&mut self, op: Op, target: Id, head: &[u32], arguments: &[u32]) {
        let literals = head.iter().chain(arguments).copied().map(Operand::Literal);
        self.add(
            At::EndOf(Section::Annotations),
            op,
            [target.into()].into_iter().chain(literals),
        );
    }

    /// Gives `to` each decoration of `from` itself, not of its members, that `keep` accepts.
    pub fn copy_decorations(&mut self, from: Id, to: Id, mut keep: impl FnMut(Decoration) -> bool) {
        if !self.is_decorated(from) {
            return;
        }
        let is_new =
            |found: &Decorated<'_>| self.decoration(to, found.decoration) != Some(found.arguments);
        let wanted = self
            .decorations(from)
            .filter(|found| found.member.is_none() && keep(found.decoration));
        for original in wanted
            .filter(is_new)
            .map(|found| found.inst)
            .collect::<SmallVec<[_; 4]>>()
        {
            let target = self.position(original, ops::AnyDecorate::target);
            let operands = self.operands(original).enumerate();
            let operands: SmallVec<[Operand; 4]> = operands
                .map(|(at, operand)| {
                    if Some(at) == target {
                        to.into()
                    } else {
                        operand
                    }
                })
                .collect();
            self.add(At::EndOf(Section::Annotations), self.op(original), operands);
        }
    }

    /// Gives `to` the `NonUniform` of `from`, if it has that and invocations can differ in `to`.
    pub(crate) fn copy_non_uniform(&mut self, from: Id, to: Id) {
        let can_differ = |inst| {
            self.function_of(inst).is_some()
                && !self.op(inst).is_variable()
                && self.op(inst) != Op::Undef
        };
        if self.has_decoration(from, Decoration::NonUniform) && self.def(to).is_some_and(can_differ)
        {
            self.copy_decorations(from, to, |kind| kind == Decoration::NonUniform);
        }
    }

    /// Gives `to` the `RelaxedPrecision` of `from`, if it has that.
    pub(crate) fn copy_precision(&mut self, from: Id, to: Id) {
        self.copy_decorations(from, to, |kind| kind == Decoration::RelaxedPrecision);
    }
}
