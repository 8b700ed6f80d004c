//! Replacing the loads of local variables by the stored values, with phis where paths join.

use std::ops::Range;

use smallvec::SmallVec;

use super::phi_order::{NewestFirst, ages};
use super::phis::{LoadSource, Plan, WholeAccess};
use super::rewrites::{FORWARD_ONLY_STORE, PROMOTE, REWRITE_LOADS, can_forward, forward};
use crate::grammar::{Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Type, ops};
use crate::passes::memory::accesses::{
    Access, Accesses, Role, initializer, is_aggregate, locals, only_writes, stored_value,
};
use crate::passes::memory::debug::{self, Prologue};
use crate::passes::memory::timeline::Timeline;
use crate::passes::{Context, PassResult, Rewrite};

/// `--ssa-rewrite`, which leaves the variables and their stores for dead-code elimination.
pub(in crate::passes::memory) fn rewrite_loads(cx: &mut Context<'_>, function: Id) -> PassResult {
    run(cx, function, REWRITE_LOADS)
}

/// Removes each local that is only loaded and stored whole.
pub(in crate::passes::memory) fn promote(cx: &mut Context<'_>, function: Id) -> PassResult {
    run(cx, function, PROMOTE)
}

fn run(cx: &mut Context<'_>, function: Id, rewrite: Rewrite) -> PassResult {
    let mut variables = locals(cx, function);
    variables.retain(|&variable| is_only_used_whole(cx, variable));
    if variables.is_empty() {
        return Ok(());
    }
    let dominators = cx.dominators(function);
    let timeline = Timeline::new(cx, dominators, |op| matches!(op, Op::Load | Op::Store));
    let (touches, variables) = gather(cx, &timeline, &variables);
    let mut builder = Builder::new(cx, function, &timeline);
    for (variable, range) in variables {
        let Some(local) = Local::new(cx, variable) else {
            continue;
        };
        let touches = &touches[range];
        builder.plan.make(&timeline.tree, touches);
        let has_work =
            rewrite == PROMOTE || !builder.plan.loads.is_empty() || !local.declarations.is_empty();
        if has_work && builder.is_legal(cx, &local) {
            cx.rewrite(rewrite, local.inst, |edit| {
                let stores = touches.iter().filter(|touch| touch.is_store);
                builder.build(edit, &local, stores.map(|touch| touch.inst));
                if rewrite == PROMOTE {
                    builder.remove(edit, &local);
                }
            })?;
        }
    }
    Ok(())
}

/// `--eliminate-local-single-store`: the same, for the loads that a local's only write dominates.
pub(in crate::passes::memory) fn forward_only_stores(
    cx: &mut Context<'_>,
    function: Id,
) -> PassResult {
    let timeline = Timeline::new(cx, cx.dominators(function), |op| {
        matches!(op, Op::Variable | Op::Load | Op::Store)
    });
    let mut builder = Builder::new(cx, function, &timeline);
    let mut buffer = Accesses::default();
    let mut writes = only_writes(cx, function, &mut buffer);
    // As in `gather`, a chain of copies is taken from its start.
    writes.sort_by_key(|&(write, _)| timeline.moment(write));
    for (write, variable) in writes {
        let Some(mut local) = Local::new(cx, variable) else {
            continue;
        };
        let store = Some(write).filter(|&write| write != local.inst);
        let value = initializer(cx, variable).unwrap_or(stored_value(cx, write));
        let accesses = buffer.of(cx, variable).unwrap_or_default();
        let (loads, others): (Vec<&Access>, Vec<&Access>) = accesses
            .iter()
            .filter(|access| access.reads())
            .partition(|read| {
                read.role == Role::Load
                    && read.is_whole
                    && timeline.precedes(write, read.inst)
                    && can_forward(cx, read.inst, value)
            });
        // Aggregates keep their declarations, for scalar replacement to split.
        if !others.is_empty() || is_aggregate(cx, local.ty) {
            local.declarations.clear();
        }
        if loads.is_empty() && local.declarations.is_empty() {
            continue;
        }
        let insts = loads.iter().map(|load| load.inst).chain(store);
        let mut touches: Vec<WholeAccess> = insts
            .filter_map(|inst| WholeAccess::of(cx, &timeline, inst))
            .collect();
        touches.sort_unstable();
        builder.plan.make(&timeline.tree, &touches);
        cx.rewrite(FORWARD_ONLY_STORE, write, |edit| {
            builder.build(edit, &local, store.into_iter())
        })?;
    }
    Ok(())
}

fn is_only_used_whole(module: &Module, variable: Id) -> bool {
    module.uses(variable).all(|used| {
        (module.is_operand(used, ops::Load::pointer)
            || module.is_operand(used, ops::Store::pointer))
            && !module.is_volatile(used.user)
    })
}

/// The touches of all `variables`, and each one's range among them.
fn gather(
    module: &Module,
    timeline: &Timeline,
    variables: &[Id],
) -> (Vec<WholeAccess>, Vec<(Id, Range<usize>)>) {
    let mut touches = Vec::new();
    let mut ranges = Vec::with_capacity(variables.len());
    for &variable in variables {
        let start = touches.len();
        touches.extend(
            module
                .users(variable)
                .filter_map(|inst| WholeAccess::of(module, timeline, inst)),
        );
        touches[start..].sort_unstable();
        ranges.push((variable, start..touches.len()));
    }
    // Taking a chain of copies from its start moves each use once, and not once for each link.
    ranges.sort_by_key(|(_, range)| touches[range.clone()].first().map(|touch| touch.moment));
    (touches, ranges)
}

struct Local {
    id: Id,
    inst: Inst,
    ty: Id,
    declarations: debug::Records,
}

impl Local {
    fn new(module: &Module, id: Id) -> Option<Local> {
        Some(Local {
            id,
            inst: module.def(id)?,
            ty: module.pointee(id)?,
            declarations: debug::declarations(module, id),
        })
    }
}

/// Carries out one plan after another in a function.
struct Builder<'a> {
    plan: Plan,
    timeline: &'a Timeline,
    prologue: Prologue,
    /// The result of each phi of the plan, in rising order.
    phi_ids: Vec<Id>,
    phi_runs: NewestFirst,
    record_runs: NewestFirst,
}

impl<'a> Builder<'a> {
    fn new(module: &Module, function: Id, timeline: &'a Timeline) -> Builder<'a> {
        Builder {
            plan: Plan::new(&timeline.tree),
            timeline,
            prologue: Prologue::new(module, function),
            phi_ids: Vec::new(),
            phi_runs: NewestFirst::default(),
            record_runs: NewestFirst::default(),
        }
    }

    fn is_legal(&self, module: &Module, local: &Local) -> bool {
        let forwards = |&(load, source): &(WholeAccess, LoadSource)| match source {
            LoadSource::Store(store) => can_forward(module, load.inst, stored_value(module, store)),
            _ => true,
        };
        (self.plan.phis.is_empty() || allows_phi(module, local.ty))
            && self.plan.loads.iter().all(forwards)
    }

    /// Carries out the plan. The declarations of `local` become a `DebugValue` after each of `stores`.
    fn build(
        &mut self,
        edit: &mut Editor<'_>,
        local: &Local,
        stores: impl Iterator<Item = Inst> + Clone,
    ) {
        self.phi_ids.clear();
        self.phi_ids
            .extend(self.plan.phis.iter().map(|_| edit.fresh_id()));
        for &(load, source) in &self.plan.loads {
            let value = self.value(edit, local, source);
            forward(edit, load.inst, value);
        }
        if !self.plan.phis.is_empty() {
            self.add_phis(edit, local);
            self.remove_trivial_phis(edit);
            self.settle_phis(edit, local);
        }
        for &declaration in &local.declarations {
            if let Some(value) = initializer(edit, local.id) {
                let at = self.prologue.end(edit);
                debug::add_value(edit, at, declaration, value, local.inst);
            }
            for store in stores.clone() {
                let value = stored_value(edit, store);
                debug::add_value(edit, At::After(store), declaration, value, store);
            }
            edit.remove(declaration);
        }
    }

    fn value(&self, edit: &mut Editor<'_>, local: &Local, source: LoadSource) -> Id {
        match source {
            LoadSource::Initial => {
                initializer(edit, local.id).unwrap_or_else(|| edit.undef(local.ty))
            }
            LoadSource::Unreachable => edit.undef(local.ty),
            // Read only now: it may have been a load that is already replaced.
            LoadSource::Store(store) => stored_value(edit, store),
            LoadSource::Phi(index) => self.phi_ids[index],
        }
    }

    fn add_phis(&self, edit: &mut Editor<'_>, local: &Local) {
        let location = edit.location(local.inst).with_line(None);
        for (phi, &id) in self.plan.phis.iter().zip(&self.phi_ids) {
            let inputs = self.plan.inputs(phi).iter();
            let operands: SmallVec<[Id; 8]> = inputs
                .flat_map(|&(source, parent)| [self.value(edit, local, source), parent])
                .collect();
            let at = At::Start(self.timeline.tree.label(phi.block));
            let inst = edit.insert(at, Op::Phi, local.ty, id, operands);
            edit.set_location(inst, location);
        }
    }

    /// Removes the new phis that have one value on every path, as when it is stored twice.
    fn remove_trivial_phis(&self, edit: &mut Editor<'_>) {
        let mut pending: SmallVec<[Id; 16]> = SmallVec::from_slice(&self.phi_ids);
        while let Some(id) = pending.pop() {
            if let Some(phi) = edit.def(id)
                && let Some(value) = edit.only_phi_value(phi)
            {
                let users = edit.users(id).map(|user| edit.result(user));
                pending.extend(users.filter(|user| self.phi_ids.binary_search(user).is_ok()));
                edit.replace_with(phi, value);
            }
        }
    }

    /// Puts the phis that are left in order, and tells the debugger about them.
    fn settle_phis(&mut self, edit: &mut Editor<'_>, local: &Local) {
        let tree = &self.timeline.tree;
        let ages = ages(&self.plan, tree);
        for ((phi, &id), age) in self.plan.phis.iter().zip(&self.phi_ids).zip(ages) {
            let Some(inst) = edit.def(id) else { continue };
            edit.copy_precision(local.id, id);
            if let Some(at) = self.phi_runs.place(phi.block, age) {
                edit.move_to(inst, at);
            }
            self.phi_runs.add(phi.block, age, inst);
            for &declaration in &local.declarations {
                let at = self.record_runs.place(phi.block, age);
                let at =
                    at.unwrap_or_else(|| At::Before(edit.after_prologue(tree.label(phi.block))));
                let record = debug::add_value(edit, at, declaration, id, inst);
                self.record_runs.add(phi.block, age, record);
            }
        }
    }

    /// Removes the variable with its stores, and the loads that never run.
    fn remove(&mut self, edit: &mut Editor<'_>, local: &Local) {
        while let Some(user) = { edit.users(local.id).next() } {
            if edit.op(user) == Op::Load {
                let undefined = edit.undef(local.ty);
                edit.replace_uses(edit.result(user), undefined);
            }
            edit.remove(user);
        }
        self.prologue.remove(edit, local.inst);
    }
}

/// Whether an `OpPhi` may have the type `ty`. Handles such as images must not be chosen by one.
fn allows_phi(module: &Module, ty: Id) -> bool {
    match module.ty(ty) {
        Type::Pointer { storage, .. } => !matches!(storage, StorageClass::UniformConstant),
        _ => !module.is_handle(ty),
    }
}
