//! Adding decorations.

use smallvec::SmallVec;

use super::{At, Editor, Operand};
use crate::grammar::{Decoration, Op};
use crate::ir::{Decorated, Id, Section};

impl Editor<'_> {
    /// Decorates `id`.
    pub fn decorate(&mut self, id: Id, decoration: Decoration, arguments: &[u32]) {
        let literals = [decoration.0]
            .into_iter()
            .chain(arguments.iter().copied())
            .map(Operand::Literal);
        self.add(
            At::EndOf(Section::Annotations),
            Op::Decorate,
            [Operand::Id(id)].into_iter().chain(literals),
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
            let operands: SmallVec<[Operand; 4]> = [to.into()]
                .into_iter()
                .chain(self.operands(original).skip(1))
                .collect();
            self.add(At::EndOf(Section::Annotations), self.op(original), operands);
        }
    }

    /// Gives `to` the `RelaxedPrecision` of `from`, if it has that.
    pub(crate) fn copy_precision(&mut self, from: Id, to: Id) {
        self.copy_decorations(from, to, |kind| kind == Decoration::RelaxedPrecision);
    }
}
