//! Taking a branch out of a loop, when every trip and every invocation takes it the same way.
//!
//! The loop is copied, a selection in front chooses the copy, and in each the condition becomes a
//! constant, for `--eliminate-dead-branches` to fold. The loop's merge block is copied with it. What
//! followed its phis becomes the selection's merge, where new phis join the values that leave the loop.

use rustc_hash::FxHashSet;

use super::copy::{Renaming, copy_blocks, renamed};
use super::headers::add_preheader;
use crate::analysis::{Loop, is_uniform, may_be_poison};
use crate::grammar::{Op, SelectionControl};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Use, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const UNSWITCH: Rewrite = Rewrite::new(
    "unswitch-loop",
    "replaces a loop by a choice of two, each for one value of a condition",
);

/// A round at most doubles the code, and copies no loop of more instructions than this.
const MAX_ROUNDS: usize = 3;
const MAX_SIZE: usize = 2_000;

pub(super) fn unswitch_loops(cx: &mut Context<'_>, function: Id) -> PassResult {
    for _ in 0..MAX_ROUNDS {
        let (loops, mut changed) = (cx.loops(function), FxHashSet::default());
        for found in loops.iter() {
            if !changed.contains(&found.header)
                && let Some(plan) = Plan::of(cx, found)
                && cx.check_growth(MAX_SIZE as u64).is_ok()
            {
                cx.rewrite(UNSWITCH, cx.before_exit(found.header), |edit| {
                    plan.apply(edit)
                })?;
                changed.extend(plan.blocks);
            }
        }
        if changed.is_empty() {
            break;
        }
    }
    Ok(())
}

struct Plan {
    header: Id,
    merge: Id,
    entries: Vec<Id>,
    /// The loop's blocks, in the function's order.
    blocks: Vec<Id>,
    condition: Id,
}

impl Plan {
    fn of(module: &Module, found: &Loop) -> Option<Plan> {
        let (header, merge, constructs) = (found.header, found.merge, found.constructs());
        let mut blocks: Vec<Id> = found.blocks().take(MAX_SIZE).collect();
        let code = || blocks.iter().flat_map(|&it| module.block(it));
        code().nth(MAX_SIZE - 1).is_none().then_some(())?;
        let is_fixed = |&condition: &Id| {
            !module.is_constant_or_spec(condition)
                && found.is_invariant(module, condition)
                && is_uniform(module, condition, None)
                // The loop may never have come to the branch.
                && !may_be_poison(module, condition)
        };
        let conditions =
            blocks
                .iter()
                .filter_map(|&block| match module.view(module.terminator(block)) {
                    View::BranchConditional { condition, .. } => Some(condition),
                    _ => None,
                });
        let condition = { conditions }.find(is_fixed)?;

        let is_sealed = |&block: &Id| {
            block == header
                || module
                    .predecessors(block)
                    .iter()
                    .all(|&it| found.contains(it))
        };
        let can_join = |inst| {
            let (value, ty) = (module.result(inst), module.result_type(inst));
            let stays = || {
                module
                    .users(value)
                    .all(|it| module.block_of(it).is_some_and(|it| found.contains(it)))
            };
            ty.is_none() || module.can_be_undefined(ty) || stays()
        };
        let is_simple = blocks.iter().chain([&merge]).all(is_sealed)
            && !module.predecessors(merge).is_empty()
            && module.continue_target(merge).is_none()
            && constructs.of(merge).continue_of.is_none()
            && constructs
                .of(header)
                .continue_of
                .is_none_or(|it| it == header)
            && code().chain(module.phis(merge)).all(can_join);
        let entries = found.entries(module);
        blocks.sort_by_key(|&block| constructs.dominators().cfg().index(block));
        (is_simple && !entries.is_empty() && blocks.first() == Some(&header)).then_some(Plan {
            header,
            merge,
            entries,
            blocks,
            condition,
        })
    }

    fn apply(&self, edit: &mut Editor<'_>) {
        // The old header's label goes to the new selection, and keeps its part in the constructs outside.
        let Some(header) = add_preheader(edit, self.header, &self.entries) else {
            return;
        };
        let tail = edit.split_block(edit.after_prologue(self.merge));
        edit.add(At::End(self.merge), Op::Branch, [tail]);
        let inner = self.blocks.iter().skip(1).copied();
        let blocks: Vec<Id> = [header]
            .into_iter()
            .chain(inner)
            .chain([self.merge])
            .collect();
        let members: FxHashSet<Id> = blocks.iter().copied().collect();
        let escapes = escapes(edit, &blocks, &members);

        let mut renaming = Renaming::default();
        copy_blocks(edit, &blocks, &mut renaming, self.merge);
        for (value, uses) in escapes {
            let inputs = [
                value,
                self.merge,
                renamed(&renaming, value),
                renamed(&renaming, self.merge),
            ];
            let joined = edit.add_value(At::Start(tail), Op::Phi, edit.type_of(value), inputs);
            edit.copy_non_uniform(value, joined);
            edit.copy_precision(value, joined);
            uses.into_iter().for_each(|used| edit.set_use(used, joined));
        }
        for (value, copy) in [(true, &Renaming::default()), (false, &renaming)] {
            let constant = edit.bool_constant(value);
            for &block in &blocks {
                let exit = edit.terminator(renamed(copy, block));
                if edit
                    .get(exit)
                    .is_some_and(|it: ops::BranchConditional| it.condition == self.condition)
                {
                    edit.set(exit, ops::BranchConditional::condition, constant);
                }
            }
        }
        edit.set_exit(
            self.header,
            Op::BranchConditional,
            [self.condition, header, renamed(&renaming, header)],
        );
        let control = Operand::Literal(SelectionControl::None.0);
        edit.add(
            At::Before(edit.terminator(self.header)),
            Op::SelectionMerge,
            [tail.into(), control],
        );
    }
}

/// Each value of `blocks` that is used outside them, with those uses. A debug record alone is not worth a phi, and goes.
fn escapes(edit: &mut Editor<'_>, blocks: &[Id], members: &FxHashSet<Id>) -> Vec<(Id, Vec<Use>)> {
    let mut found = Vec::new();
    for inst in blocks
        .iter()
        .flat_map(|&it| edit.block(it))
        .collect::<Vec<Inst>>()
    {
        let value = edit.result(inst);
        let is_outside = |used: &Use| {
            edit.block_of(used.user)
                .is_some_and(|it| !members.contains(&it))
        };
        let records: Vec<Use> = edit.weak_uses(value).filter(is_outside).collect();
        let uses: Vec<Use> = edit.uses(value).filter(is_outside).collect();
        match uses.is_empty() {
            true => records.into_iter().for_each(|used| edit.remove(used.user)),
            false => found.push((value, [uses, records].concat())),
        }
    }
    found
}
