//! Passes over branches, blocks and loops.

mod branches;
mod copy;
mod dissolve;
mod headers;
mod if_conversion;
mod licm;
mod merge_blocks;
mod one_trip;
mod order;
mod shortcuts;
mod sink;
mod unreachable;
mod unroll;
mod unswitch;

pub(super) use headers::leave_header;
pub(super) use unreachable::{REMOVE_UNREACHABLE, remove_disconnected_blocks};

use super::{Context, Pass, PassResult};
use crate::ir::Id;

pub(super) const PASSES: &[Pass] = &[
    Pass::per_function(
        "eliminate-dead-branches",
        "folds branches on constants, and removes the blocks that cannot run",
        &[
            branches::FOLD_BRANCH,
            branches::FOLD_SWITCH,
            REMOVE_UNREACHABLE,
            order::REORDER,
        ],
        eliminate_dead_branches,
    ),
    Pass::per_function(
        "merge-blocks",
        "joins each block to its only predecessor",
        &[merge_blocks::MERGE],
        merge_blocks::merge_blocks,
    ),
    Pass::per_function(
        "cfg-cleanup",
        "removes the blocks that no branch, merge or continue declaration leads to",
        &[REMOVE_UNREACHABLE],
        remove_disconnected_blocks,
    ),
    Pass::per_function(
        "simplify-cfg",
        "folds branches, joins and skips blocks, and drops constructs that do nothing",
        &[
            branches::FOLD_BRANCH,
            branches::FOLD_SWITCH,
            REMOVE_UNREACHABLE,
            order::REORDER,
            merge_blocks::MERGE,
            one_trip::CUT_BACK_EDGE,
            one_trip::UNWRAP_LOOP,
            shortcuts::SKIP_EMPTY_BLOCK,
            shortcuts::DROP_MERGE,
            shortcuts::INVERT_BRANCH,
        ],
        simplify_cfg,
    ),
    Pass::per_function(
        "if-conversion",
        "turns the phis after an if-else into selects",
        &[if_conversion::PHI_TO_SELECT, if_conversion::HOIST_FROM_ARMS],
        if_conversion::convert_phis,
    ),
    Pass::per_function(
        "flatten-branches",
        "replaces a short if-else that has no side effects by selects",
        &[if_conversion::FLATTEN, merge_blocks::MERGE],
        if_conversion::flatten_branches,
    ),
    Pass::per_function(
        "loop-unroll",
        "fully unrolls the counted loops that are marked Unroll",
        &[unroll::UNROLL],
        unroll::unroll_loops,
    )
    .with_count("the most instructions that one unrolled loop may have; 100000 by default"),
    Pass::per_function(
        "unroll-where-useful",
        "the same, but leaves a large loop to the driver unless its counter is an index",
        &[unroll::UNROLL],
        unroll::unroll_where_useful,
    ),
    Pass::per_function(
        "loop-invariant-code-motion",
        "moves computations that do not change out of loops",
        &[licm::HOIST, licm::ADD_PREHEADER],
        licm::hoist_invariants,
    ),
    Pass::per_function(
        "loop-unroll-partial",
        "unrolls the counted loops that are marked Unroll by a factor",
        &[unroll::UNROLL_PARTLY, unroll::UNROLL],
        unroll::unroll_partly,
    )
    .with_text_argument("how many trips become one", |text| {
        (unroll::factor(text).map(drop)).ok_or("needs a factor of 1 or more, as in =4")
    }),
    Pass::per_function(
        "loop-unswitch",
        "moves a branch on a uniform, unchanging condition out of its loop",
        &[unswitch::UNSWITCH],
        unswitch::unswitch_loops,
    ),
    Pass::per_function(
        "code-sink",
        "moves computations and loads of constant memory to where they are needed",
        &[sink::SINK],
        sink::sink_code,
    ),
];

/// Each round can expose work for the next, but a bound keeps the time linear.
const MAX_ROUNDS: usize = 4;

fn eliminate_dead_branches(cx: &mut Context<'_>, function: Id) -> PassResult {
    let start = cx.clock();
    until_stable(cx, |cx| {
        branches::fold_branches(cx, function)?;
        unreachable::remove_dead_blocks(cx, function)
    })?;
    if cx.clock() != start {
        order::sort_blocks(cx, function)?;
    }
    Ok(())
}

fn simplify_cfg(cx: &mut Context<'_>, function: Id) -> PassResult {
    if cx.blocks(function).nth(1).is_none() {
        return Ok(());
    }
    until_stable(cx, |cx| {
        order::ensure_forward_order(cx, function)?;
        branches::fold_branches(cx, function)?;
        one_trip::cut_back_edges(cx, function)?;
        unreachable::remove_dead_blocks(cx, function)?;
        one_trip::unwrap_loops(cx, function)?;
        shortcuts::take_shortcuts(cx, function)?;
        unreachable::remove_dead_blocks(cx, function)?;
        merge_blocks::merge_blocks(cx, function)
    })
}

fn until_stable(
    cx: &mut Context<'_>,
    mut round: impl FnMut(&mut Context<'_>) -> PassResult,
) -> PassResult {
    for _ in 0..MAX_ROUNDS {
        let start = cx.clock();
        round(cx)?;
        if cx.clock() == start {
            break;
        }
    }
    Ok(())
}
