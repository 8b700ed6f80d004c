//! Decorations and names, found through the weak uses of their target.

use super::{Id, Inst, Module, Use, ops};
use crate::grammar::{Decoration, LinkageType};

/// One decoration of an id or of one of its members, given directly or through a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decorated<'a> {
    /// The `OpDecorate` or the like. For a group, the one that decorates the group.
    pub inst: Inst,
    /// The member of a struct that is decorated.
    pub member: Option<u32>,
    /// Which decoration it is.
    pub decoration: Decoration,
    /// The words after the decoration.
    pub arguments: &'a [u32],
}

/// Its place in a set of decorations. The rarer ones share the last.
pub(super) fn bit(decoration: Decoration) -> u64 {
    1 << decoration.0.min(u64::BITS - 1)
}

impl Module {
    /// False if the module has never had `decoration`. Most modules can skip looking for most.
    #[inline]
    pub(crate) fn may_mention(&self, decoration: Decoration) -> bool {
        self.mentioned & bit(decoration) != 0
    }

    /// The decorations of `id` and of its members.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> + '_ {
        self.annotations(id).flat_map(|used| {
            let (group, member) = self.applied_group(used);
            let of_group = self
                .annotations(group)
                .filter_map(|used| self.direct_decoration(used.user));
            let inherited = of_group.map(move |found| Decorated { member, ..found });
            self.direct_decoration(used.user)
                .filter(|_| self.is_operand(used, ops::AnyDecorate::target))
                .into_iter()
                .chain(inherited)
        })
    }

    /// The group that `used` applies, or [`Id::NONE`], and the member that it applies to.
    fn applied_group(&self, used: Use) -> (Id, Option<u32>) {
        if let Some(ops::GroupDecorate {
            decoration_group, ..
        }) = self.get(used.user)
        {
            return (decoration_group, None);
        }
        match (
            self.get::<ops::GroupMemberDecorate>(used.user),
            used.operand,
        ) {
            // Each struct in the list is followed by its member.
            (Some(applied), Some(at)) => {
                (applied.decoration_group, self.literal(used.user, at + 1))
            }
            _ => (Id::NONE, None),
        }
    }

    fn direct_decoration(&self, inst: Inst) -> Option<Decorated<'_>> {
        let found: ops::AnyDecorate = self.get(inst)?;
        Some(Decorated {
            inst,
            member: found.member,
            decoration: found.decoration,
            arguments: found.arguments.literals(),
        })
    }

    /// Whether `id` or a member of it has any decoration.
    #[inline]
    pub fn is_decorated(&self, id: Id) -> bool {
        self.id_data(id).annotations != 0 && self.decorations(id).next().is_some()
    }

    /// The arguments of `decoration`, if `id` itself has it.
    #[inline]
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        self.find_decoration(id, None, decoration)
    }

    /// Whether `id` itself has `decoration`.
    #[inline]
    pub fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    /// The arguments of `decoration`, if that member of the struct `id` has it.
    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<&[u32]> {
        self.find_decoration(id, Some(member), decoration)
    }

    #[inline]
    fn find_decoration(
        &self,
        id: Id,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<&[u32]> {
        if self.id_data(id).annotations == 0 || !self.may_mention(decoration) {
            return None;
        }
        let found = self
            .decorations(id)
            .find(|found| found.decoration == decoration && found.member == member);
        found.map(|found| found.arguments)
    }

    /// Whether other modules can link to `id`.
    pub(crate) fn is_exported(&self, id: Id) -> bool {
        let linkage = self
            .decoration(id, Decoration::LinkageAttributes)
            .and_then(|arguments| arguments.last());
        linkage.is_some_and(|&kind| LinkageType(kind) != LinkageType::Import)
    }

    /// The first `OpName` string of `id`.
    pub fn name(&self, id: Id) -> Option<Vec<u8>> {
        let name: ops::Name = self.annotations(id).find_map(|used| self.get(used.user))?;
        Some(name.name.to_bytes())
    }
}
