//! Taking the merge declaration off a construct that only one path goes through.

use crate::analysis::{Constructs, Nesting};
use crate::grammar::{Op, SelectionControl};
use crate::ir::{At, Editor, Id, Module, Operand, View};

/// What becomes of a construct's merge declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RemainingMerge {
    /// Nothing needs it.
    Nothing,
    /// This block may leave for the merge block early, and so becomes the header of an `if`.
    EarlyExit(Id),
}

/// The blocks that code with this nesting may branch to without declaring a merge.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BreakTargets([Option<Id>; 3]);

impl BreakTargets {
    pub(super) fn of(module: &Module, nesting: Nesting) -> BreakTargets {
        BreakTargets([
            nesting
                .enclosing_loop
                .and_then(|header| module.merge_block(header)),
            nesting
                .enclosing_loop
                .and_then(|header| module.continue_target(header)),
            nesting
                .enclosing_switch
                .and_then(|header| module.merge_block(header)),
        ])
    }

    pub(super) fn contains(self, block: Id) -> bool {
        self.0.contains(&Some(block))
    }
}

/// Follows the top level of the construct of `header`, from `start` to its end.
///
/// `None` if the path forks in a way that only the construct allows, as in a conditional fallthrough.
pub(super) fn remainder(
    module: &Module,
    constructs: &Constructs,
    header: Id,
    start: Id,
) -> Option<RemainingMerge> {
    let merge = module.merge_block(header)?;
    let exits = BreakTargets::of(module, constructs.of(header));
    let mut block = start;
    for _ in 0..=constructs.order().len() {
        // The header may itself be a continue target, and starting there is no exit.
        if block == merge || block != header && exits.contains(block) {
            return Some(RemainingMerge::Nothing);
        }
        if let Some(past_inner) = module.merge_block(block).filter(|_| block != header) {
            block = past_inner;
            continue;
        }
        block = match module.view(module.terminator(block)) {
            View::Branch { target } => target,
            View::BranchConditional {
                if_true, if_false, ..
            } => match (if_true, if_false) {
                (exit, next) | (next, exit) if exit == next || exits.contains(exit) => next,
                _ => {
                    return [if_true, if_false]
                        .contains(&merge)
                        .then_some(RemainingMerge::EarlyExit(block));
                }
            },
            View::Switch { .. } => return None,
            _ => return Some(RemainingMerge::Nothing),
        };
    }
    None
}

/// The blocks that branch to the merge block of `header` from a construct nested in it.
pub(super) fn nested_breaks(
    module: &Module,
    constructs: &Constructs,
    header: Id,
) -> impl Iterator<Item = Id> {
    let breaks = module.predecessors(module.merge_block(header).unwrap_or(Id::NONE));
    breaks.into_iter().filter(move |&block| {
        block != header
            && (constructs.of(block).header != Some(header) || module.merge_block(block).is_some())
    })
}

/// Removes the merge declaration of `header`, or hands it on.
pub(super) fn dissolve(edit: &mut Editor<'_>, header: Id, remainder: RemainingMerge) {
    let Some(merge) = edit.merge_block(header) else {
        return;
    };
    edit.remove(edit.before_exit(header));
    if let RemainingMerge::EarlyExit(block) = remainder {
        declare_selection(edit, block, merge);
    }
}

/// Makes `header` the header of a selection that ends at `merge`.
pub(super) fn declare_selection(edit: &mut Editor<'_>, header: Id, merge: Id) {
    let operands = [
        Operand::Id(merge),
        Operand::Literal(SelectionControl::None.0),
    ];
    edit.add(
        At::Before(edit.terminator(header)),
        Op::SelectionMerge,
        operands,
    );
}
