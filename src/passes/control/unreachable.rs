//! Removing blocks that cannot run.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, View};
use crate::passes::{Context, PassResult, Rewrite};

pub(in crate::passes) const REMOVE_UNREACHABLE: Rewrite = Rewrite::new(
    "remove-unreachable-blocks",
    "removes the blocks of a function that cannot run",
);

/// Removes the blocks that no branch, merge or continue declaration leads to.
pub(in crate::passes) fn remove_disconnected_blocks(
    cx: &mut Context<'_>,
    function: Id,
) -> PassResult {
    let constructs = cx.constructs(function);
    let cfg = constructs.dominators().cfg();
    let dead: Vec<Id> = cfg.unreachable_blocks().collect();
    let Some(place) = dead.first().and_then(|&block| cx.def(block)) else {
        return Ok(());
    };
    cx.rewrite(REMOVE_UNREACHABLE, place, |edit| {
        for block in entered_from(cfg, &dead) {
            for phi in edit.phis(block).collect::<SmallVec<[Inst; 8]>>() {
                let inputs = live_inputs(edit, cfg, phi);
                edit.replace(phi, Op::Phi, inputs);
            }
        }
        // A merge block that cannot run may still use what these blocks define.
        let results: Vec<Id> = dead
            .iter()
            .flat_map(|&block| edit.block(block))
            .map(|inst| edit.result(inst))
            .collect();
        for result in results {
            let is_kept = |user| {
                edit.block_of(user)
                    .is_some_and(|block| cfg.is_reachable(block))
            };
            if edit.users(result).any(is_kept) {
                let undef = edit.undef(edit.type_of(result));
                edit.replace_uses(result, undef);
            }
        }
        dead.iter().for_each(|&block| edit.remove_block(block));
    })?;
    Ok(())
}

/// Removes the blocks that no branch leads to. Of a merge block or a continue target that a live
/// header declares, a stub remains.
pub(super) fn remove_dead_blocks(cx: &mut Context<'_>, function: Id) -> PassResult {
    let cfg = cx.cfg(function);
    if cfg.reverse_postorder().len() == cfg.blocks().len() {
        return Ok(());
    }
    let stubs = stubs(cx, &cfg);
    // Every path through a continue construct must reach the back edge, so no stub may end one.
    let constructs = cx.constructs(function);
    if stubs
        .iter()
        .any(|(&block, header)| header.is_none() && constructs.of(block).in_any_continue)
    {
        return remove_disconnected_blocks(cx, function);
    }
    let is_finished = |block: &Id| {
        stubs
            .get(block)
            .is_some_and(|&header| is_stub(cx, *block, header))
    };
    let dead: Vec<Id> = cfg.unreachable_blocks().collect();
    let Some(place) = dead
        .iter()
        .find(|block| !is_finished(block))
        .and_then(|&block| cx.def(block))
    else {
        return Ok(());
    };
    cx.rewrite(REMOVE_UNREACHABLE, place, |edit| {
        for block in entered_from(&cfg, &dead) {
            let stub = edit
                .continue_target(block)
                .filter(|target| stubs.contains_key(target));
            repair_phis(edit, &cfg, block, stub);
        }
        for &block in &dead {
            match stubs.get(&block) {
                Some(&header) => make_stub(edit, block, header),
                None => edit.remove_block(block),
            }
        }
    })?;
    Ok(())
}

/// The dead blocks that live headers declare. A continue target comes with its loop's header.
fn stubs(module: &Module, cfg: &Cfg) -> FxHashMap<Id, Option<Id>> {
    let headers = cfg.reverse_postorder().iter().copied();
    let merges = headers
        .clone()
        .filter_map(|header| Some((module.merge_block(header)?, None)));
    let continues =
        headers.filter_map(|header| Some((module.continue_target(header)?, Some(header))));
    merges
        .chain(continues)
        .filter(|&(block, _)| !cfg.is_reachable(block))
        .collect()
}

/// Whether `block` holds only a branch to `header`, or only `OpUnreachable`.
pub(super) fn is_stub(module: &Module, block: Id, header: Option<Id>) -> bool {
    let only = module.terminator(block);
    module.previous(only).is_none()
        && match header {
            Some(target) => module.view(only) == View::Branch { target },
            None => module.op(only) == Op::Unreachable,
        }
}

fn make_stub(edit: &mut Editor<'_>, block: Id, header: Option<Id>) {
    if is_stub(edit, block, header) {
        return;
    }
    while let Some(last) = { edit.block(block).next_back() } {
        edit.remove(last);
    }
    edit.add(
        At::End(block),
        if header.is_some() {
            Op::Branch
        } else {
            Op::Unreachable
        },
        header,
    );
}

/// The reachable blocks that one of `dead` leads to.
fn entered_from(cfg: &Cfg, dead: &[Id]) -> Vec<Id> {
    let mut blocks: Vec<Id> = dead
        .iter()
        .flat_map(|&block| cfg.successors(block))
        .filter(|&block| cfg.is_reachable(block))
        .collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

fn live_inputs(module: &Module, cfg: &Cfg, phi: Inst) -> SmallVec<[Id; 8]> {
    let live = module
        .phi_inputs(phi)
        .filter(|&(_, parent)| cfg.is_reachable(parent));
    live.flat_map(|(value, parent)| [value, parent]).collect()
}

/// Leaves the phis of `block` with their live inputs, and an undefined one from the continue `stub`.
fn repair_phis(edit: &mut Editor<'_>, cfg: &Cfg, block: Id, stub: Option<Id>) {
    for phi in edit.phis(block).collect::<SmallVec<[Inst; 8]>>() {
        let mut inputs = live_inputs(edit, cfg, phi);
        if let [only, _] = inputs[..] {
            edit.replace_with(phi, only);
            continue;
        }
        if let Some(stub) = stub {
            // The phi itself is as good as an undefined value, and is allowed for a pointer too.
            let is_pointer = edit.storage_class(edit.result(phi)).is_some();
            inputs.extend([
                if is_pointer {
                    edit.result(phi)
                } else {
                    edit.undef(edit.result_type(phi))
                },
                stub,
            ]);
        }
        edit.replace(phi, Op::Phi, inputs);
    }
}
