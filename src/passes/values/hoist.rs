//! Where one instruction can stand for two equal ones on different paths.

use crate::analysis::effects::cannot_fault;
use crate::analysis::{Dominators, is_fixed_address};
use crate::ir::{Id, Inst, Module};

/// How many dominators up a common one is sought.
const MAX_HEIGHT: usize = 16;

/// The block in which `inst` can be computed for the blocks `a` and `b`, with no more work on any path.
pub(super) fn common_home(
    module: &Module,
    dominators: &Dominators,
    inst: Inst,
    [a, b]: [Id; 2],
) -> Option<Id> {
    let ancestors = std::iter::successors(dominators.parent(b), |&block| dominators.parent(block));
    let home = ancestors
        .take(MAX_HEIGHT)
        .find(|&block| dominators.dominates(block, a))?;
    let is_on_both_arms = || module.successors(home).all(|next| next == a || next == b);
    // Such an address takes no time to compute.
    let is_free = is_fixed_address(module, module.result(inst));
    (is_free || is_on_both_arms() && cannot_fault(module, inst, [a, b])).then_some(home)
}
