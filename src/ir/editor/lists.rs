//! Taking an id out of an entry point's interface, or out of the targets of a decoration group.
//!
//! Closing the gap takes time in proportion to the list. So a long list keeps its gaps, which read as
//! [`Id::NONE`](crate::ir::Id::NONE), until the module settles and all are closed at once.

use std::ops::Range;

use super::{Editor, Operand};
use crate::grammar::Op;
use crate::ir::{Inst, Use, ops};

const LONG_LIST: usize = 64;
const GAP: u32 = 0;

impl Editor<'_> {
    /// Takes `used` out of its `OpEntryPoint`, `OpGroupDecorate` or `OpGroupMemberDecorate`.
    pub(crate) fn unlist(&mut self, used: Use) {
        let Use {
            user: list,
            operand: Some(at),
        } = used
        else {
            return;
        };
        self.set_literal(list, at, GAP);
        if self.operand_count(list) <= LONG_LIST {
            self.close_gaps(list);
        } else {
            self.module.lists_with_gaps.insert(list);
        }
    }

    /// A group that is left with no target is no longer applied.
    pub(super) fn close_gaps(&mut self, list: Inst) {
        let (entries, words_each): (Range<usize>, usize) = match self.op(list) {
            Op::EntryPoint => (self.positions(list, ops::EntryPoint::interface), 1),
            Op::GroupDecorate => (self.positions(list, ops::GroupDecorate::targets), 1),
            // Each struct is followed by its member.
            _ => (self.positions(list, ops::GroupMemberDecorate::targets), 2),
        };
        let operands: Vec<Operand> = self.operands(list).collect();
        let (head, entries) = operands.split_at(entries.start.min(operands.len()));
        let kept = entries.chunks(words_each).filter(|it| it[0].id().is_some());
        let kept: Vec<Operand> = kept.flatten().copied().collect();
        if kept.is_empty() && self.op(list) != Op::EntryPoint {
            self.remove(list);
        } else {
            self.replace(list, self.op(list), head.iter().chain(&kept).copied());
        }
    }
}
