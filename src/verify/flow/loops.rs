//! Back edges: each goes to a loop header, and each loop has one.

use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, Dominators};
use crate::ir::{Id, Module};
use crate::verify::error::{Blame, Checked, fault};

/// The block that branches back to each loop header.
pub(super) fn latches(
    module: &Module,
    function: Id,
    structural: &Dominators,
) -> Checked<FxHashMap<Id, Id>> {
    let cfg = structural.cfg();
    let whole;
    let order = if cfg.reverse_postorder().len() == cfg.blocks().len() {
        cfg.reverse_postorder()
    } else {
        whole = with_unreachable_blocks(function, cfg);
        &whole.reverse_postorder()[1..]
    };
    let mut is_passed = vec![false; cfg.blocks().len()];
    let mut latches = FxHashMap::default();
    for &block in order {
        if let Some(index) = cfg.index(block) {
            is_passed[index] = true;
        }
        let goes_back = |&to: &Id| cfg.index(to).is_some_and(|index| is_passed[index]);
        for header in module.successors(block).filter(goes_back) {
            let branch = module.terminator(block);
            if module.continue_target(header).is_none() {
                return fault!(BackEdgeWithoutLoop { target: header }).at(branch);
            }
            if let Some(other) = latches.insert(header, block)
                && other != block
                && cfg.is_reachable(header)
            {
                return fault!(SecondBackEdge { header, other }).at(branch);
            }
        }
    }
    Ok(latches)
}

/// The graph in which `function` stands for a block that leads to all others: first to those that
/// nothing else leads to, so that a cycle is entered where its own code enters it.
fn with_unreachable_blocks(function: Id, cfg: &Cfg) -> Cfg {
    let blocks = cfg.blocks().iter().copied();
    let is_source = |&block: &Id| cfg.predecessors(block).len() == 0;
    let roots: Vec<Id> = (blocks.clone().take(1))
        .chain(blocks.clone().filter(is_source))
        .chain(blocks.clone())
        .collect();
    Cfg::with_edges(std::iter::once(function).chain(blocks).collect(), |block| {
        let roots = if block == function { &roots[..] } else { &[] };
        roots.iter().copied().chain(cfg.successors(block))
    })
}
