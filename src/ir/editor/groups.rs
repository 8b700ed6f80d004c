//! Replacing decoration groups by plain decorations.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{At, Editor, Operand};
use crate::grammar::Op;
use crate::ir::{Decorated, Id, Inst, ops};

impl Editor<'_> {
    /// Flattens the groups that give `id` a decoration which is about to change, as others may share them.
    pub(super) fn ungroup(&mut self, id: Id, will_change: impl Fn(&Decorated<'_>) -> bool) {
        let targets = self.decorations(id).filter(will_change);
        let targets = targets.filter_map(|found| self.get(found.inst));
        let groups = targets.map(|it: ops::AnyDecorate| it.target);
        for group in groups.filter(|&it| it != id).collect::<SmallVec<[Id; 2]>>() {
            self.flatten_group(group);
        }
    }

    /// Gives each target of the decoration group `group` decorations of its own, and removes the group.
    pub(crate) fn flatten_group(&mut self, group: Id) {
        let Some(definition) = self.def(group) else {
            return;
        };
        let mut targets: Vec<(Id, Option<u32>)> = Vec::new();
        for user in self.users(group) {
            if let Some(applied) = self.get::<ops::GroupDecorate>(user) {
                targets.extend(applied.targets.iter().map(|id| (id, None)));
            } else if let Some(applied) = self.get::<ops::GroupMemberDecorate>(user) {
                let members = applied.targets.id_literal_pairs();
                targets.extend(members.map(|(ty, member)| (ty, Some(member))));
            }
        }
        // A decoration may come from several groups, but may not be spelled out twice.
        targets.sort_unstable();
        targets.dedup();
        let mut ids: Vec<Id> = targets.iter().map(|it| it.0).collect();
        ids.dedup();
        let all = ids.iter().flat_map(|&id| self.annotations(id));
        let spelled = |inst| (self.op(inst), self.operands(inst).collect::<Vec<Operand>>());
        let mut known: FxHashSet<_> = all.map(|used| spelled(used.user)).collect();
        let originals: Vec<Inst> = self.decorations(group).map(|found| found.inst).collect();
        for original in originals {
            let rest: SmallVec<[Operand; 4]> = self.operands(original).skip(1).collect();
            for &(target, member) in targets.iter().filter(|it| !it.0.is_none()) {
                let op = match (self.op(original), member) {
                    (op, None) => op,
                    (Op::DecorateString, _) => Op::MemberDecorateString,
                    (Op::DecorateId, _) => Op::MemberDecorateIdEXT,
                    _ => Op::MemberDecorate,
                };
                let head = [target.into()].into_iter().chain(member.map(Operand::from));
                let operands: Vec<Operand> = head.chain(rest.iter().copied()).collect();
                if known.insert((op, operands.clone())) {
                    self.add(At::Before(original), op, operands);
                }
            }
        }
        self.remove(definition);
    }
}
