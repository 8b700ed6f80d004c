//! Joining a block to its only predecessor.

use smallvec::SmallVec;

use crate::analysis::{is_convergent, is_group_operation};
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const MERGE: Rewrite =
    Rewrite::new("merge-blocks", "joins a block to its only predecessor");

pub(super) fn merge_blocks(cx: &mut Context<'_>, function: Id) -> PassResult {
    let cfg = cx.cfg(function);
    for &block in cfg
        .blocks()
        .iter()
        .filter(|&&block| cfg.is_reachable(block))
    {
        absorb_successors(cx, block)?;
    }
    Ok(())
}

/// Joins to `block` the chain of blocks that only it leads to.
pub(super) fn absorb_successors(cx: &mut Context<'_>, block: Id) -> PassResult {
    while let View::Branch { target } = cx.view(cx.terminator(block))
        && can_merge(cx, block, target)
        && cx
            .rewrite(MERGE, cx.terminator(block), |edit| {
                merge(edit, block, target)
            })?
            .is_some()
    {}
    Ok(())
}

/// What the instructions that name a block make of it.
#[derive(Default)]
pub(super) struct BlockRoles {
    pub is_merge: bool,
    /// Invocations that left in different trips meet here.
    pub ends_loop: bool,
    pub is_continue: bool,
    pub is_case: bool,
}

impl BlockRoles {
    pub(super) fn of(module: &Module, block: Id) -> BlockRoles {
        let mut roles = BlockRoles::default();
        for used in module.uses(block) {
            match module.op(used.user) {
                Op::LoopMerge if module.is_operand(used, ops::LoopMerge::continue_target) => {
                    roles.is_continue = true
                }
                Op::LoopMerge => (roles.is_merge, roles.ends_loop) = (true, true),
                Op::SelectionMerge => roles.is_merge = true,
                Op::Switch => roles.is_case = true,
                _ => {}
            }
        }
        roles
    }
}

fn can_merge(module: &Module, block: Id, next: Id) -> bool {
    let mut branches = module
        .users(next)
        .filter(|&user| module.op(user).is_branch());
    if block == next || module.op_of(next) != Op::Label || branches.nth(1).is_some() {
        return false;
    }
    if module.merge_block(block).is_some_and(|merge| merge != next) {
        // The loop's declaration will stand in front of the terminator of `next`.
        let suits_loop = matches!(
            module.op(module.terminator(next)),
            Op::Branch | Op::BranchConditional
        );
        if !suits_loop || module.merge_block(next).is_some() {
            return false;
        }
    }
    // A header can be its own continue target only in a loop of one block.
    if module.continue_target(block) == Some(next)
        && !module.successors(next).any(|target| target == block)
    {
        return false;
    }
    let theirs = BlockRoles::of(module, next);
    if !theirs.is_merge && !theirs.is_continue {
        return true;
    }
    // A block can have one structural role, and its code would run after the invocations reconverge.
    let ours = BlockRoles::of(module, block);
    let has_role = ours.is_merge || ours.is_case || ours.is_continue;
    let is_on_group = |inst| is_group_operation(module, inst);
    !(has_role
        || theirs.is_merge && module.reconverges_maximally()
        || theirs.ends_loop && is_convergent(module, block)
        || module.block(block).any(is_on_group))
}

fn merge(edit: &mut Editor<'_>, block: Id, next: Id) {
    for phi in edit.phis(next).collect::<SmallVec<[Inst; 8]>>() {
        edit.replace_with(phi, edit.phi_input(phi, block).unwrap_or(Id::NONE));
    }
    let declaration = edit.merge_instruction(block);
    let ends_construct = edit.merge_block(block) == Some(next);
    edit.remove(edit.terminator(block));
    match declaration {
        Some(declaration) if ends_construct => edit.remove(declaration),
        Some(declaration) => {
            let terminator = edit.terminator(next);
            edit.move_to(declaration, At::Before(terminator));
            edit.set_location(declaration, edit.location(terminator));
        }
        None => {}
    }
    edit.join_blocks(block, next);
}
