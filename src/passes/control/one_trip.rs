//! Loops that never repeat, such as `do { … } while (false)`.

use smallvec::SmallVec;

use super::branches::known_target;
use super::dissolve::{declare_selection, dissolve, nested_breaks, remainder};
use super::unreachable::is_stub;
use crate::analysis::Constructs;
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const CUT_BACK_EDGE: Rewrite = Rewrite::new(
    "cut-back-edge",
    "makes the continue target of a loop that never repeats unreachable",
);
pub(super) const UNWRAP_LOOP: Rewrite = Rewrite::new(
    "unwrap-loop",
    "turns a loop that never repeats into plain code, or into a switch",
);

/// How the edges into a continue target that always leaves the loop can do without it.
enum Cut {
    /// It is entered one way, so it can be an ordinary block of the body.
    Demote,
    /// It is empty, so each `continue` can be a `break`.
    Bypass,
}

pub(super) fn cut_back_edges(cx: &mut Context<'_>, function: Id) -> PassResult {
    let never_repeats = |&header: &Id| {
        cx.continue_target(header).is_some_and(|latch| {
            known_target(cx, latch) == cx.merge_block(header)
                && cx.successors(latch).any(|next| next == header)
        })
    };
    let headers: Vec<Id> = cx.blocks(function).filter(never_repeats).collect();
    if headers.is_empty() {
        return Ok(());
    }
    let constructs = cx.constructs(function);
    for header in headers {
        let Some(declaration) = cx.merge_instruction(header) else {
            continue;
        };
        let View::LoopMerge {
            merge,
            continue_target: latch,
        } = cx.view(declaration)
        else {
            continue;
        };
        let Some(cut) = choose_cut(cx, &constructs, header, latch, merge) else {
            continue;
        };
        cx.rewrite(CUT_BACK_EDGE, declaration, |edit| {
            let stub = edit.add_block_after(latch);
            edit.add(At::End(stub), Op::Branch, [header]);
            edit.rename_phi_parent(header, latch, stub);
            edit.set(declaration, ops::LoopMerge::continue_target, stub);
            edit.replace(edit.terminator(latch), Op::Branch, [merge]);
            if let Cut::Bypass = cut {
                bypass(edit, latch, merge);
            }
        })?;
    }
    Ok(())
}

fn choose_cut(
    module: &Module,
    constructs: &Constructs,
    header: Id,
    latch: Id,
    merge: Id,
) -> Option<Cut> {
    let entries = module.predecessors(latch);
    let is_top_level = |block| {
        block == header
            || constructs.of(block).header == Some(header) && module.merge_block(block).is_none()
    };
    match entries[..] {
        _ if latch == header => return Some(Cut::Demote),
        [only]
            if is_top_level(only)
                && module
                    .successors(only)
                    .all(|next| next == latch || next == merge) =>
        {
            return Some(Cut::Demote);
        }
        _ => {}
    }
    let is_empty = module.previous(module.terminator(latch)).is_none();
    let also_breaks = |&block: &Id| module.successors(block).any(|next| next == merge);
    (is_empty && !entries.iter().any(also_breaks)).then_some(Cut::Bypass)
}

/// Sends the predecessors of the empty `block` straight to `target`, and removes it.
fn bypass(edit: &mut Editor<'_>, block: Id, target: Id) {
    let entries = edit.predecessors(block);
    for phi in edit.phis(target).collect::<SmallVec<[Inst; 8]>>() {
        let value = edit.phi_input(phi, block).unwrap_or(Id::NONE);
        edit.push_operands(phi, entries.iter().flat_map(|&entry| [value, entry]));
    }
    edit.remove_phi_inputs(target, block);
    entries
        .iter()
        .for_each(|&entry| edit.retarget(entry, block, target));
    edit.remove_block(block);
}

/// Takes the loop declaration off each loop whose continue target nothing branches to.
pub(super) fn unwrap_loops(cx: &mut Context<'_>, function: Id) -> PassResult {
    let idle_latch = |header| {
        let latch = cx.continue_target(header)?;
        (is_stub(cx, latch, Some(header)) && cx.predecessors(latch).is_empty())
            .then_some((header, latch))
    };
    let loops: Vec<(Id, Id)> = cx.blocks(function).filter_map(idle_latch).collect();
    if loops.is_empty() {
        return Ok(());
    }
    let constructs = cx.constructs(function);
    for (header, latch) in loops {
        let Some(merge) = cx.merge_block(header) else {
            continue;
        };
        let (declaration, terminator) = (cx.before_exit(header), cx.terminator(header));
        let drop_latch = |edit: &mut Editor<'_>| {
            edit.remove_phi_inputs(header, latch);
            edit.remove_block(latch);
        };
        if nested_breaks(cx, &constructs, header).next().is_none() {
            let Some(remainder) = remainder(cx, &constructs, header, header) else {
                continue;
            };
            cx.rewrite(UNWRAP_LOOP, declaration, |edit| {
                dissolve(edit, header, remainder);
                drop_latch(edit);
            })?;
        } else if let View::Branch { target } = cx.view(terminator)
            && !nested_breaks(cx, &constructs, header)
                .any(|block| is_in_switch(cx, &constructs, block))
        {
            cx.rewrite(UNWRAP_LOOP, declaration, |edit| {
                let zero = edit.uint_constant(0);
                edit.set_exit(header, Op::Switch, [zero, target]);
                declare_selection(edit, header, merge);
                drop_latch(edit);
            })?;
        }
    }
    Ok(())
}

/// From inside a switch, a break can leave a loop around it but not another switch.
fn is_in_switch(module: &Module, constructs: &Constructs, block: Id) -> bool {
    constructs.of(block).enclosing_switch.is_some()
        || module.op(module.terminator(block)) == Op::Switch
}
