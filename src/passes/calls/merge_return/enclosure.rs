//! The construct whose merge block is the one that returns.

use super::routes::BreakRoutes;
use crate::analysis::Constructs;
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module};

/// What the outermost breaks leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Enclosure {
    /// A new switch around the whole body, which has only a default case. This always works.
    Switch,
    /// The `if` that has this `OpSelectionMerge`, stretched over the code that follows it.
    Selection(Inst),
    /// The guard in this block, stretched likewise.
    Guard(Id),
}

impl Enclosure {
    /// The cheapest enclosure. A selection will do if all the nested breaks to the last block lie
    /// directly in it, since the code after it is then simply its other arm.
    pub fn cheapest(
        module: &Module,
        constructs: &Constructs,
        routes: &BreakRoutes,
        exits: &[Inst],
        guarded: &[Id],
    ) -> Enclosure {
        let is_outermost = |block: &Id| routes.target(*block) == routes.last;
        let is_top_level = |block| constructs.of(block).depth == 0;
        let of_selection = |header| match module.merge_instruction(header) {
            Some(merge) if is_top_level(header) && can_do_without_merge(module, header) => {
                Enclosure::Selection(merge)
            }
            _ => Enclosure::Switch,
        };
        let of_guard = |block| match is_top_level(block) {
            true => Enclosure::Guard(block),
            false => Enclosure::Switch,
        };
        let blocks = exits.iter().filter_map(|&exit| module.block_of(exit));
        let mut headers: Vec<Id> = blocks
            .filter(is_outermost)
            .filter_map(|block| constructs.of(block).header)
            .collect();
        headers.dedup();
        let guards = guarded.iter().copied().filter(is_outermost).map(of_guard);
        let mut needed = headers.into_iter().map(of_selection).chain(guards);
        match (needed.next(), needed.next()) {
            (Some(only), None) => only,
            _ => Enclosure::Switch,
        }
    }
}

/// Whether the merge block of `header` is also fit to be an ordinary block of one arm.
fn can_do_without_merge(module: &Module, header: Id) -> bool {
    match module.predecessors(module.merge_block(header).unwrap_or_default())[..] {
        [] => true,
        [only] => only == header || module.op(module.terminator(only)) == Op::Branch,
        _ => false,
    }
}
