//! Making definitions dominate their uses again, once returns have become breaks.
//!
//! A new break can bypass a definition inside a construct that is used after it. The guard keeps
//! such a use from running, but it still needs a value at the construct's merge block.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::routes::BreakRoutes;
use super::{Undefs, add_unlocated};
use crate::analysis::{Cfg, Dominators, TypeShape};
use crate::grammar::{Capability, Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Type, Use, ops};
use crate::passes::Context;
use crate::passes::calls::recompute::Copies;
use crate::passes::calls::types;

pub(super) fn restore_dominance(
    edit: &mut Editor<'_>,
    function: Id,
    routes: &BreakRoutes,
    undefs: &mut Undefs,
) {
    let dominators = Dominators::new(Cfg::new(edit, function));
    restore_block_order(edit, function, &dominators, routes.last);
    let mut repair = DominanceRepair {
        function,
        has_variable_pointers: edit.declares(Capability::VariablePointers),
        pending: edit.body(function).rev().collect(),
        dominators: &dominators,
        routes,
        undefs,
        merged: FxHashMap::default(),
        copies: FxHashMap::default(),
    };
    while let Some(user) = repair.pending.pop() {
        repair.mend_operands(edit, user);
    }
}

/// A block that nothing reached could stand anywhere, and now has to follow its dominator.
fn restore_block_order(edit: &mut Editor<'_>, function: Id, dominators: &Dominators, last: Id) {
    let cfg = dominators.cfg();
    let is_early = |&block: &Id| {
        let parent = dominators.parent(block);
        parent.is_some_and(|parent| cfg.index(parent) > cfg.index(block))
    };
    if !cfg.blocks().iter().any(is_early) {
        return;
    }
    let structural = Cfg::structural(edit, function);
    let order = structural
        .reverse_postorder()
        .iter()
        .filter(|&&block| block != last);
    for (&previous, &block) in order.clone().zip(order.skip(1)) {
        edit.move_block_after(block, previous);
    }
}

struct DominanceRepair<'a> {
    function: Id,
    has_variable_pointers: bool,
    dominators: &'a Dominators,
    routes: &'a BreakRoutes,
    undefs: &'a mut Undefs,
    /// The instructions whose operands are still to be checked.
    pending: Vec<Inst>,
    /// What stands for a value from a merge block on.
    merged: FxHashMap<(Id, Id), Id>,
    /// The values computed again in each merge block, and the instruction that they precede.
    copies: FxHashMap<Id, (Inst, Copies)>,
}

impl DominanceRepair<'_> {
    fn mend_operands(&mut self, edit: &mut Editor<'_>, user: Inst) {
        let operands = edit.operands(user).enumerate();
        let lost: SmallVec<[(usize, Id, Id); 2]> = operands
            .filter_map(|(index, operand)| {
                let value = operand.id()?;
                let used = Use {
                    user,
                    operand: Some(index),
                };
                let place = edit.block_of_use(used).unwrap_or_default();
                is_lost(edit, self.dominators, value, place).then_some((index, value, place))
            })
            .collect();
        for (index, value, place) in lost {
            let replacement = self.value_in(edit, value, place, user);
            edit.set_id(user, index, replacement);
        }
    }

    /// What `user` can take in the block `place` for `value`, which does not dominate it.
    fn value_in(&mut self, edit: &mut Editor<'_>, value: Id, place: Id, user: Inst) -> Id {
        let origin = edit.defining_block(value).unwrap_or_default();
        let join = { self.routes.merges_after(origin) }
            .find(|&merge| self.dominators.dominates(merge, place));
        let recomputes = must_recompute(edit, value, self.has_variable_pointers);
        match join {
            Some(join) if recomputes && !self.is_harmless_in(edit, value, join) => {
                let anchor = match edit.op(user) {
                    Op::Phi => edit.before_exit(place),
                    _ => user,
                };
                self.recompute(edit, value, anchor, &mut Copies::default())
            }
            Some(join) if recomputes => {
                let fresh = || (edit.after_prologue(join), Copies::default());
                let (anchor, mut copies) = self.copies.remove(&join).unwrap_or_else(fresh);
                let copy = self.recompute(edit, value, anchor, &mut copies);
                self.copies.insert(join, (anchor, copies));
                copy
            }
            Some(join) => self.merge_at(edit, value, join),
            // Nothing reached `place` before, and its guard sees to it that it still never runs.
            None if recomputes && edit.op(user) != Op::Phi => {
                self.recompute(edit, value, user, &mut Copies::default())
            }
            None => self.undefs.of(edit, edit.type_of(value)),
        }
    }

    /// Whether the pointer or the handle `value` may be computed in `join`, which also runs once the
    /// function has returned. An index that gets a phi is zero then, which every variable but a resource has room for.
    fn is_harmless_in(&self, module: &Module, value: Id, join: Id) -> bool {
        let sources = module.lineage(value).ids.into_iter();
        let mut chains = sources.filter_map(|id| module.get_def::<ops::AnyAccessChain>(id));
        chains.all(|chain| {
            let is_own = matches!(
                module.storage_class(chain.base),
                Some(StorageClass::Function | StorageClass::Private)
            );
            chain.indices.iter().all(|index| {
                module.is_constant_or_spec(index)
                    || is_own && is_lost(module, self.dominators, index, join)
            })
        })
    }

    fn recompute(
        &mut self,
        edit: &mut Editor<'_>,
        value: Id,
        anchor: Inst,
        copies: &mut Copies,
    ) -> Id {
        let place = edit.block_of(anchor).unwrap_or_default();
        let copy = copies.recompute(edit, value, anchor, |module, id| {
            is_lost(module, self.dominators, id, place)
                && must_recompute(module, id, self.has_variable_pointers)
        });
        self.pending.append(&mut copies.made);
        copy
    }

    fn merge_at(&mut self, edit: &mut Editor<'_>, value: Id, join: Id) -> Id {
        if let Some(&known) = self.merged.get(&(value, join)) {
            return known;
        }
        let merged = match edit.is_handle(edit.type_of(value)) {
            true => self.spill(edit, value, join),
            false => self.add_phi(edit, value, join),
        };
        edit.copy_non_uniform(value, merged);
        self.merged.insert((value, join), merged);
        merged
    }

    fn add_phi(&mut self, edit: &mut Editor<'_>, value: Id, join: Id) -> Id {
        let ty = edit.type_of(value);
        let is_index =
            { edit.uses(value) }.any(|used| edit.is_operand(used, ops::AnyAccessChain::indices));
        let filler = match is_index {
            true => edit.constant(ty, 0),
            false => self.undefs.of(edit, ty),
        };
        let inputs = self.dominators.cfg().predecessors(join).flat_map(|parent| {
            let bypasses = self.routes.is_new_edge(parent, join);
            [if bypasses { filler } else { value }, parent]
        });
        let phi = add_unlocated(edit, At::Start(join), Op::Phi, ty, inputs);
        self.pending.extend(edit.def(phi));
        phi
    }

    /// Brings a handle that cannot be computed again to `join` in a variable.
    fn spill(&mut self, edit: &mut Editor<'_>, value: Id, join: Id) -> Id {
        let ty = edit.type_of(value);
        let entry = edit.entry_block(self.function).unwrap_or_default();
        let variable = types::add_local(edit, At::Start(entry), ty);
        let origin = edit.defining_block(value).unwrap_or_default();
        edit.add(
            At::Before(edit.before_exit(origin)),
            Op::Store,
            [variable, value],
        );
        add_unlocated(
            edit,
            At::Before(edit.after_prologue(join)),
            Op::Load,
            ty,
            [variable],
        )
    }
}

/// Whether `value` is local, and does not dominate `place` although that is reachable.
fn is_lost(module: &Module, dominators: &Dominators, value: Id, place: Id) -> bool {
    module.defining_block(value).is_some_and(|origin| {
        !dominators.dominates(origin, place) && dominators.cfg().is_reachable(place)
    })
}

/// Whether a number that the module may only store, and so no phi may hold, is used outside the
/// loop or switch that defines it.
pub(super) fn would_strand_narrow_value(cx: &Context<'_>, function: Id) -> bool {
    let features = cx.features();
    let is_stranded = |inst: Inst| {
        let ty = match cx.ty(cx.result_type(inst)) {
            Type::Matrix { column, .. } => column,
            _ => cx.result_type(inst),
        };
        let leaves_its_construct = |user| {
            let constructs = cx.constructs(function);
            let nesting = constructs.of(cx.block_of(inst)?);
            let header = nesting.enclosing_loop.or(nesting.enclosing_switch)?;
            Some(!constructs.contains(cx, header, cx.block_of(user)?))
        };
        features.is_storage_only(TypeShape::of(cx, ty))
            && cx
                .users(cx.result(inst))
                .any(|user| leaves_its_construct(user) == Some(true))
    };
    cx.body(function).any(is_stranded)
}

/// Whether no phi may hold `value`, and running its instruction again gives the same result.
fn must_recompute(module: &Module, value: Id, has_variable_pointers: bool) -> bool {
    let Some(inst) = module.def(value) else {
        return false;
    };
    let op = module.op(inst);
    match module.storage_class(value) {
        Some(StorageClass::PhysicalStorageBuffer) => false,
        Some(StorageClass::StorageBuffer | StorageClass::Workgroup) if has_variable_pointers => {
            false
        }
        Some(_) => op.derives_pointer(),
        None if let Some(ops::Load { pointer, .. }) = module.get(inst) => {
            types::is_opaque(module, module.result_type(inst))
                && module.storage_class(pointer) == Some(StorageClass::UniformConstant)
        }
        None if module.is_handle(module.result_type(inst)) => {
            matches!(
                op,
                Op::Image | Op::SampledImage | Op::CopyObject | Op::CompositeExtract
            )
        }
        None => module.is_non_semantic(inst),
    }
}
