//! The order of blocks, in which each must follow its dominators.

use rustc_hash::FxHashMap;

use crate::analysis::Dominators;
use crate::grammar::Capability;
use crate::ir::Id;
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const REORDER: Rewrite =
    Rewrite::new("reorder-blocks", "puts blocks in structured order");

/// Orders the blocks so that only back edges go backwards. Removing edges then keeps the order valid.
pub(super) fn ensure_forward_order(cx: &mut Context<'_>, function: Id) -> PassResult {
    let constructs = cx.constructs(function);
    let dominators = constructs.dominators();
    let cfg = dominators.cfg();
    let goes_backwards = |(at, &block): (usize, &Id)| {
        let is_earlier = |target| cfg.index(target).is_some_and(|index| index < at);
        cfg.successors(block).any(|target| {
            is_earlier(target) && cfg.is_reachable(block) && !dominators.dominates(target, block)
        })
    };
    if cfg.blocks().iter().enumerate().any(goes_backwards) {
        reorder(cx, function, constructs.order())?;
    }
    Ok(())
}

/// Puts the blocks of a shader in structured order, and those of a kernel in dominator order.
pub(super) fn sort_blocks(cx: &mut Context<'_>, function: Id) -> PassResult {
    if cx.declares(Capability::Kernel) {
        let dominators = cx.dominators(function);
        reorder(cx, function, &dominator_order(&dominators))
    } else {
        let constructs = cx.constructs(function);
        reorder(cx, function, constructs.order())
    }
}

/// The dominator tree in preorder, with siblings in the graph's postorder.
fn dominator_order(dominators: &Dominators) -> Vec<Id> {
    let flow = dominators.cfg().reverse_postorder();
    let rank: FxHashMap<Id, usize> = flow.iter().copied().zip(0..).collect();
    let (mut order, mut stack) = (Vec::new(), Vec::from_iter(flow.first().copied()));
    while let Some(block) = stack.pop() {
        order.push(block);
        let siblings = stack.len();
        stack.extend(dominators.children(block));
        stack[siblings..].sort_by_key(|child| rank.get(child));
    }
    order
}

/// Moves the blocks of `order` to the front, in that order.
fn reorder(cx: &mut Context<'_>, function: Id, order: &[Id]) -> PassResult {
    let misplaced = cx
        .blocks(function)
        .zip(order)
        .find(|(block, wanted)| block != *wanted);
    if let Some(place) = misplaced.and_then(|(block, _)| cx.def(block)) {
        cx.rewrite(REORDER, place, |edit| {
            order
                .windows(2)
                .for_each(|pair| edit.move_block_after(pair[1], pair[0]))
        })?;
    }
    Ok(())
}
