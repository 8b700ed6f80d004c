//! Branches that take a longer way than they need.

use super::dissolve::{BreakTargets, RemainingMerge, remainder};
use super::merge_blocks::BlockRoles;
use crate::analysis::Constructs;
use crate::grammar::Op;
use crate::ir::{Id, Module, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const SKIP_EMPTY_BLOCK: Rewrite = Rewrite::new(
    "skip-empty-block",
    "branches past a block that only breaks, continues or merges",
);
pub(super) const DROP_MERGE: Rewrite = Rewrite::new(
    "drop-selection-merge",
    "removes the merge of an `if` that has a break or continue for an arm",
);
pub(super) const INVERT_BRANCH: Rewrite = Rewrite::new(
    "invert-branch",
    "swaps the targets of a branch in place of negating its condition",
);

pub(super) fn take_shortcuts(cx: &mut Context<'_>, function: Id) -> PassResult {
    let constructs = cx.constructs(function);
    for &block in constructs.order() {
        invert_branch(cx, block)?;
        skip_if_empty(cx, &constructs, block)?;
    }
    // Outer constructs first, so that the path through one skips those inside it.
    for &block in constructs.order() {
        drop_idle_merge(cx, &constructs, block)?;
    }
    Ok(())
}

fn invert_branch(cx: &mut Context<'_>, block: Id) -> PassResult {
    let branch = cx.terminator(block);
    if let Some(ops::BranchConditional {
        condition,
        true_label,
        false_label,
        branch_weights: [],
    }) = cx.get(branch)
        && let Some(ops::LogicalNot { operand }) = cx.get_def(condition)
    {
        cx.rewrite(INVERT_BRANCH, branch, |edit| {
            edit.replace(
                branch,
                Op::BranchConditional,
                [operand, false_label, true_label],
            );
            edit.remove_if_unused(condition);
        })?;
    }
    Ok(())
}

fn skip_if_empty(cx: &mut Context<'_>, constructs: &Constructs, block: Id) -> PassResult {
    let only = cx.terminator(block);
    let (View::Branch { target }, None) = (cx.view(only), cx.previous(only)) else {
        return Ok(());
    };
    let [from] = cx.predecessors(block)[..] else {
        return Ok(());
    };
    let roles = BlockRoles::of(cx, block);
    if roles.is_merge || roles.is_continue || !may_skip(cx, constructs, from, block, target) {
        return Ok(());
    }
    cx.rewrite(SKIP_EMPTY_BLOCK, only, |edit| {
        edit.retarget(from, block, target);
        edit.rename_phi_parent(target, block, from);
        edit.remove_block(block);
    })?;
    Ok(())
}

fn may_skip(module: &Module, constructs: &Constructs, from: Id, block: Id, target: Id) -> bool {
    let nesting = constructs.of(block);
    let is_own_merge = nesting.header.and_then(|header| module.merge_block(header)) == Some(target);
    let goes_there_already = || module.successors(from).any(|next| next == target);
    match module.op(module.terminator(from)) {
        // The two targets must differ, and so must the parents in a phi.
        Op::BranchConditional => {
            (is_own_merge || BreakTargets::of(module, nesting).contains(target))
                && !goes_there_already()
        }
        Op::Switch => {
            is_own_merge && (module.phis(target).next().is_none() || !goes_there_already())
        }
        _ => false,
    }
}

fn drop_idle_merge(cx: &mut Context<'_>, constructs: &Constructs, header: Id) -> PassResult {
    let Some(declaration) = cx.merge_instruction(header) else {
        return Ok(());
    };
    let is_if = cx.op(declaration) == Op::SelectionMerge
        && cx.op(cx.terminator(header)) == Op::BranchConditional;
    if is_if && remainder(cx, constructs, header, header) == Some(RemainingMerge::Nothing) {
        cx.rewrite(DROP_MERGE, declaration, |edit| edit.remove(declaration))?;
    }
    Ok(())
}
