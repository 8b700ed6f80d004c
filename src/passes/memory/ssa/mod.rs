//! Replacing the loads of local variables by the stored values, with phis where paths join.

mod order;
mod plan;

use std::ops::Range;

use smallvec::SmallVec;

use self::order::Runs;
use self::plan::{Plan, Source, Touch};
use super::accesses::{STORED_VALUE, can_forward, forward, initializer, locals};
use super::debug::{self, Prologue};
use super::timeline::Timeline;
use crate::grammar::{Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Type};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const REWRITE_LOADS: Rewrite = Rewrite::new(
    "rewrite-loads",
    "replaces the loads of a local by stored values and phis",
);
pub(super) const PROMOTE: Rewrite = Rewrite::new(
    "promote-local",
    "replaces a local, its loads and its stores by values and phis",
);

/// `--ssa-rewrite`, which leaves the variables and their stores for dead-code elimination.
pub(super) fn rewrite_loads(cx: &mut Context<'_>, function: Id) -> PassResult {
    run(cx, function, REWRITE_LOADS)
}

/// Removes each local that is only loaded and stored whole.
pub(super) fn promote(cx: &mut Context<'_>, function: Id) -> PassResult {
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
    let mut builder = Builder {
        plan: Plan::new(&timeline.flow),
        timeline: &timeline,
        prologue: Prologue::new(cx, function),
        phi_ids: Vec::new(),
        phi_runs: Runs::default(),
        record_runs: Runs::default(),
    };
    for (variable, range) in variables {
        let Some(local) = Local::new(cx, variable) else {
            continue;
        };
        let touches = &touches[range];
        builder.plan.make(&timeline.flow, touches);
        let has_work =
            rewrite == PROMOTE || !builder.plan.loads.is_empty() || !local.declarations.is_empty();
        if has_work && builder.is_legal(cx, &local) {
            cx.rewrite(rewrite, local.inst, |edit| {
                builder.build(edit, &local, touches);
                if rewrite == PROMOTE {
                    builder.remove(edit, &local);
                }
            })?;
        }
    }
    Ok(())
}

fn is_only_used_whole(module: &Module, variable: Id) -> bool {
    module.uses(variable).all(|used| {
        matches!(module.op(used.user), Op::Load | Op::Store)
            && used.operand == Some(0)
            && !module.is_volatile(used.user)
    })
}

/// The touches of all `variables`, and each one's range among them.
fn gather(
    module: &Module,
    timeline: &Timeline,
    variables: &[Id],
) -> (Vec<Touch>, Vec<(Id, Range<usize>)>) {
    let mut touches = Vec::new();
    let mut ranges = Vec::with_capacity(variables.len());
    for &variable in variables {
        let start = touches.len();
        touches.extend(module.users(variable).filter_map(|inst| {
            Some(Touch {
                moment: timeline.moment(inst)?,
                inst,
                is_store: module.op(inst) == Op::Store,
            })
        }));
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
    phi_runs: Runs,
    record_runs: Runs,
}

impl Builder<'_> {
    fn is_legal(&self, module: &Module, local: &Local) -> bool {
        let forwards = |&(load, source): &(Touch, Source)| match source {
            Source::Store(store) => can_forward(module, load.inst, module.id(store, STORED_VALUE)),
            _ => true,
        };
        (self.plan.phis.is_empty() || allows_phi(module, local.ty))
            && self.plan.loads.iter().all(forwards)
    }

    fn build(&mut self, edit: &mut Editor<'_>, local: &Local, touches: &[Touch]) {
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
            for store in touches
                .iter()
                .filter(|touch| touch.is_store)
                .map(|touch| touch.inst)
            {
                let value = edit.id(store, STORED_VALUE);
                debug::add_value(edit, At::After(store), declaration, value, store);
            }
            edit.remove(declaration);
        }
    }

    fn value(&self, edit: &mut Editor<'_>, local: &Local, source: Source) -> Id {
        match source {
            Source::Initial => initializer(edit, local.id).unwrap_or_else(|| edit.undef(local.ty)),
            Source::Unreachable => edit.undef(local.ty),
            // Read only now: it may have been a load that is already replaced.
            Source::Store(store) => edit.id(store, STORED_VALUE),
            Source::Phi(index) => self.phi_ids[index],
        }
    }

    fn add_phis(&self, edit: &mut Editor<'_>, local: &Local) {
        let location = edit.location(local.inst).with_line(None);
        for (phi, &id) in self.plan.phis.iter().zip(&self.phi_ids) {
            let inputs = self.plan.inputs(phi).iter();
            let operands: SmallVec<[Id; 8]> = inputs
                .flat_map(|&(source, parent)| [self.value(edit, local, source), parent])
                .collect();
            let at = At::Start(self.timeline.flow.label(phi.block));
            let inst = edit.insert(at, Op::Phi, local.ty, id, operands);
            edit.set_location(inst, location);
        }
    }

    /// Removes the new phis that have one value on every path, as when it is stored twice.
    fn remove_trivial_phis(&self, edit: &mut Editor<'_>) {
        let mut pending: SmallVec<[Id; 16]> = SmallVec::from_slice(&self.phi_ids);
        while let Some(id) = pending.pop() {
            if let Some(phi) = edit.def(id)
                && let Some(value) = only_input(edit, phi)
            {
                let users = edit.users(id).map(|user| edit.result(user));
                pending.extend(users.filter(|user| self.phi_ids.binary_search(user).is_ok()));
                edit.replace_with(phi, value);
            }
        }
    }

    /// Puts the phis that are left in order, and tells the debugger about them.
    fn settle_phis(&mut self, edit: &mut Editor<'_>, local: &Local) {
        let flow = &self.timeline.flow;
        let ages = order::ages(&self.plan, flow);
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
                    at.unwrap_or_else(|| At::Before(edit.after_prologue(flow.label(phi.block))));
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

fn only_input(module: &Module, phi: Inst) -> Option<Id> {
    let values = module.ids(phi, 0).pairs().map(|(value, _)| value);
    let mut others = values.filter(|&value| value != module.result(phi));
    let first = others.next()?;
    others.all(|value| value == first).then_some(first)
}

/// Whether an `OpPhi` may have the type `ty`. Handles such as images must not be chosen by one.
fn allows_phi(module: &Module, ty: Id) -> bool {
    match module.ty(ty) {
        Type::Pointer { storage, .. } => !matches!(storage, StorageClass::UniformConstant),
        _ => !module.is_handle(ty),
    }
}
