//! Passes that change only the numbers that ids are written as.

mod canonical;
mod compact;
mod type_hash;

use super::Pass;
use crate::ir::{Id, IdMap, Module};

pub(super) const PASSES: &[Pass] = &[canonical::PASS, compact::PASS];

/// Whether `numbers` would change an id or the bound.
fn would_change(module: &Module, numbers: &IdMap<u32>) -> bool {
    let highest = module
        .defined_ids()
        .map(|id| numbers[id])
        .max()
        .unwrap_or(0);
    let differs = |id: Id| numbers[id] != module.number(id);
    module.bound() != highest + 1 || module.defined_ids().any(differs)
}
