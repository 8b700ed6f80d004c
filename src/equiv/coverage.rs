//! The blocks that some input might run.

use crate::grammar::Op;
use crate::interp::lower::EntryPoint;
use crate::ir::{Id, IdSet, Module, ops};

/// Those that an entry point leads to, other than by a branch that a constant rules out, in the module's order. One that
/// ends in `OpUnreachable` does not count.
pub(super) fn reachable_blocks(module: &Module) -> Vec<Id> {
    let mut seen = IdSet::default();
    let mut pending: Vec<Id> = EntryPoint::all(module)
        .filter_map(|entry| module.entry_block(entry.function))
        .collect();
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        let calls = module.block(block).filter_map(|inst| module.get(inst));
        pending.extend(
            calls.filter_map(|ops::FunctionCall { function, .. }| module.entry_block(function)),
        );
        match only_successor(module, block) {
            Some(target) => pending.push(target),
            None => pending.extend(module.successors(block)),
        }
    }
    let blocks = module
        .functions()
        .flat_map(|function| module.blocks(function));
    blocks
        .filter(|&block| {
            seen.contains(block) && module.op(module.terminator(block)) != Op::Unreachable
        })
        .collect()
}

fn only_successor(module: &Module, block: Id) -> Option<Id> {
    let terminator = module.terminator(block);
    if let Some(ops::BranchConditional {
        condition,
        true_label,
        false_label,
        ..
    }) = module.get(terminator)
    {
        return Some(if module.constant_bits(condition)? != 0 {
            true_label
        } else {
            false_label
        });
    }
    let ops::Switch {
        selector, default, ..
    } = module.get(terminator)?;
    let bits = module.constant_bits(selector)?;
    Some(
        module
            .switch_cases(terminator)
            .find(|case| case.0 == bits)
            .map_or(default, |case| case.1),
    )
}
