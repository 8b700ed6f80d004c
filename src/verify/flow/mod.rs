//! The rules for a function's blocks and the edges between them.

mod cases;
mod constructs;
mod loops;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Blame, Checked, ensure, fault};
use crate::analysis::{Cfg, Dominators, Features, Join, undeclared_join};
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, ops};

/// Checks `function`, whose branches and merges are known to name its own blocks.
pub(super) fn check(
    module: &Module,
    features: &Features,
    function: Id,
    dominators: &Dominators,
) -> Checked {
    let cfg = dominators.cfg();
    let Some(&entry) = cfg.blocks().first() else {
        return Ok(());
    };
    if let Some(from) = cfg.predecessors(entry).next() {
        return fault!(BranchToFirstBlock { block: entry }).at(module.terminator(from));
    }
    let mut headers = FxHashMap::default();
    for (index, &block) in cfg.blocks().iter().enumerate() {
        if let Some(parent) = dominators.parent(block)
            && cfg.index(parent) > Some(index)
            && let Some(label) = module.def(block)
        {
            return fault!(BlockBeforeDominator { dominator: parent }).at(label);
        }
        if let Some(merge) = module.merge_instruction(block)
            && let Some(ops::Merge { merge_block, .. }) = module.get(merge)
            && let Some(other) = headers.insert(merge_block, block)
        {
            return fault!(SharedMergeBlock {
                merge: merge_block,
                header: other
            })
            .at(merge);
        }
        phis(module, cfg, block)?;
    }
    if features.is_shader() && cfg.blocks().len() > 1 {
        let structural = Dominators::new(Rc::new(Cfg::structural(module, function)));
        let latches = loops::latches(module, function, &structural)?;
        constructs::check(module, cfg, &structural, &latches)?;
        selections_are_declared(module, structural.cfg())?;
    }
    Ok(())
}

fn phis(module: &Module, cfg: &Cfg, block: Id) -> Checked {
    let mut phis = module.phis(block).peekable();
    if phis.peek().is_none() {
        return Ok(());
    }
    // The last phi that named each predecessor.
    let mut named: FxHashMap<Id, Option<Inst>> =
        cfg.predecessors(block).map(|from| (from, None)).collect();
    phis.try_for_each(|phi| phi_parents(module, phi, &mut named).at(phi))
}

fn phi_parents(module: &Module, phi: Inst, named: &mut FxHashMap<Id, Option<Inst>>) -> Checked {
    let inputs = module.get::<ops::Phi>(phi).map(|phi| phi.inputs);
    for (_, parent) in inputs.unwrap_or_default().pairs() {
        let Some(last) = named.get_mut(&parent) else {
            return fault!(PhiNotPredecessor { parent });
        };
        ensure!(last.replace(phi) != Some(phi), PhiRepeatedParent { parent });
    }
    let missing = named.iter().filter(|&(_, &last)| last != Some(phi));
    match missing.map(|(&from, _)| from).min() {
        Some(from) => fault!(PhiMissingParent { parent: from }),
        None => Ok(()),
    }
}

/// Requires a merge instruction wherever control parts for two blocks that nothing has named yet.
fn selections_are_declared(module: &Module, structural: &Cfg) -> Checked {
    let mut named = FxHashSet::default();
    for &block in structural.reverse_postorder() {
        named.extend(module.merge_block(block));
        named.extend(module.continue_target(block));
        let terminator = module.terminator(block);
        let op = module.op(terminator);
        if op == Op::Branch {
            continue;
        }
        let new_targets = module.successors(block).filter(|&to| named.insert(to));
        let selects = new_targets.count() > 1 || op == Op::Switch;
        let merge = module.merge_instruction(block);
        if selects && merge.is_none_or(|merge| module.op(merge) != Op::SelectionMerge) {
            return fault!(NoSelectionMerge).at(terminator);
        }
    }
    Ok(())
}

/// The rule that `MaximallyReconvergesKHR` adds: paths join only where a construct says so.
pub(super) fn reconverges(module: &Module, function: Id) -> Checked {
    let cfg = Cfg::new(module, function);
    for &block in cfg.blocks() {
        match (undeclared_join(module, &cfg, block), module.def(block)) {
            (Some(Join::Predecessors), Some(label)) => return fault!(ReconvergenceJoin).at(label),
            (Some(Join::Targets), _) => {
                return fault!(ReconvergenceTargets).at(module.terminator(block));
            }
            _ => {}
        }
    }
    Ok(())
}
