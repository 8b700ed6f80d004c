//! Folding branches whose outcome is known. The blocks that this cuts off are left for later.

use smallvec::SmallVec;

use super::dissolve::{RemainingMerge, dissolve, nested_breaks, remainder};
use super::order::ensure_forward_order;
use crate::analysis::Constructs;
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Module, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const FOLD_BRANCH: Rewrite =
    Rewrite::new("fold-branch", "makes a branch on a constant unconditional");
pub(super) const FOLD_SWITCH: Rewrite =
    Rewrite::new("fold-switch", "keeps only the case that a constant selects");

pub(super) fn fold_branches(cx: &mut Context<'_>, function: Id) -> PassResult {
    if !cx
        .blocks(function)
        .any(|block| known_target(cx, block).is_some())
    {
        return Ok(());
    }
    ensure_forward_order(cx, function)?;
    let constructs = cx.constructs(function);
    let cfg = constructs.dominators().cfg();
    let mut reached = vec![false; cfg.blocks().len()];
    reached[0] = true;
    // Outer constructs first, so that the path through one skips those inside it.
    for &block in constructs.order() {
        if !cfg.index(block).is_some_and(|index| reached[index]) {
            continue;
        }
        if let Some(target) = known_target(cx, block) {
            fold(cx, &constructs, block, target)?;
        }
        cx.successors(block)
            .filter_map(|next| cfg.index(next))
            .for_each(|index| reached[index] = true);
    }
    Ok(())
}

/// The one block that the conditional branch or switch of `block` can go to.
pub(super) fn known_target(module: &Module, block: Id) -> Option<Id> {
    let terminator = module.terminator(block);
    match module.view(terminator) {
        View::BranchConditional {
            condition,
            if_true,
            if_false,
        } => Some(if known_condition(module, condition)? {
            if_true
        } else {
            if_false
        }),
        View::Switch { selector, default } => {
            let value = module.constant_bits(selector)?;
            let case = module
                .switch_cases(terminator)
                .find(|&(label, _)| label == value);
            Some(case.map_or(default, |(_, target)| target))
        }
        _ => None,
    }
}

fn known_condition(module: &Module, condition: Id) -> Option<bool> {
    match module.get_def(condition) {
        Some(ops::LogicalNot { operand }) => module.constant_bits(operand).map(|bits| bits == 0),
        None => module.constant_bits(condition).map(|bits| bits != 0),
    }
}

fn fold(cx: &mut Context<'_>, constructs: &Constructs, block: Id, target: Id) -> PassResult {
    let terminator = cx.terminator(block);
    let is_switch = cx.op(terminator) == Op::Switch;
    let rewrite = if is_switch { FOLD_SWITCH } else { FOLD_BRANCH };
    if cx
        .merge_instruction(block)
        .is_none_or(|merge| cx.op(merge) == Op::LoopMerge)
    {
        if !ends_repetition(cx, constructs, block, target) {
            cx.rewrite(rewrite, terminator, |edit| {
                branch_to(edit, block, target, None)
            })?;
        }
        return Ok(());
    }
    let Some(remainder) = remainder(cx, constructs, block, target) else {
        return Ok(());
    };
    if !is_switch || nested_breaks(cx, constructs, block).next().is_none() {
        cx.rewrite(rewrite, terminator, |edit| {
            branch_to(edit, block, target, Some(remainder))
        })?;
    } else if let View::Switch { selector, .. } = cx.view(terminator)
        && cx.switch_cases(terminator).next().is_some()
    {
        // A break from a nested construct needs a switch to break from.
        cx.rewrite(rewrite, terminator, |edit| {
            leave_others(edit, block, target);
            edit.replace(terminator, Op::Switch, [selector, target]);
        })?;
    }
    Ok(())
}

/// Whether going only to `target` would take away a loop's back edge, which it must keep.
fn ends_repetition(module: &Module, constructs: &Constructs, block: Id, target: Id) -> bool {
    let nesting = constructs.of(block);
    let own_loop = (module.continue_target(block) == Some(block)).then_some(block);
    let header = own_loop.or(nesting.enclosing_loop.filter(|_| nesting.in_continue));
    header.is_some_and(|header| module.merge_block(header) == Some(target))
}

fn branch_to(edit: &mut Editor<'_>, block: Id, target: Id, remainder: Option<RemainingMerge>) {
    leave_others(edit, block, target);
    if let Some(remainder) = remainder {
        dissolve(edit, block, remainder);
    }
    // The new branch stands for no line of the source: the test that did is gone.
    edit.remove(edit.terminator(block));
    edit.add(At::End(block), Op::Branch, [target]);
}

/// Takes `block` out of the phis of its successors other than `target`.
fn leave_others(edit: &mut Editor<'_>, block: Id, target: Id) {
    let others: SmallVec<[Id; 4]> = edit
        .successors(block)
        .filter(|&next| next != target)
        .collect();
    for other in others {
        edit.remove_phi_inputs(other, block);
    }
}
