//! Where one instruction can stand for two equal ones on different paths.

use crate::analysis::Dominators;
use crate::grammar::{Class, Op};
use crate::ir::{Effect, Id, Inst, Module, View};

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
    let is_free = is_fixed_address(module, module.result(inst));
    (is_free || cannot_fault(module, inst) && is_on_both_arms()).then_some(home)
}

/// Whether `pointer` is a variable, or a constant offset from one, which takes no time to compute.
fn is_fixed_address(module: &Module, pointer: Id) -> bool {
    match module.view_of(pointer) {
        View::Variable { .. } => true,
        View::AccessChain { base, indices } if module.op_of(base) == Op::Variable => {
            // An index that is out of bounds may be harmless only because its path never runs.
            let step = |ty, index| Some(module.constant_step(ty, index)?.1);
            module
                .pointee(base)
                .is_some_and(|ty| indices.iter().try_fold(ty, step).is_some())
        }
        _ => false,
    }
}

/// Whether `inst` is harmless on a path that a call would have ended before reaching it.
fn cannot_fault(module: &Module, inst: Inst) -> bool {
    match module.op(inst) {
        Op::Load => is_fixed_address(module, module.id(inst, 0)),
        Op::UDiv
        | Op::SDiv
        | Op::UMod
        | Op::SRem
        | Op::SMod
        | Op::VectorExtractDynamic
        | Op::VectorInsertDynamic => false,
        op => {
            let accesses = op
                .info()
                .is_some_and(|info| matches!(info.class, Class::Image | Class::Memory));
            !accesses && module.effect(inst) == Effect::Pure
        }
    }
}
