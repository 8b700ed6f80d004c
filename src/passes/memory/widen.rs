//! Turning accesses to parts of a local into accesses to the whole, with inserts and extracts.

use smallvec::SmallVec;

use super::accesses::{Access, Accesses, Role, locals, stored_value};
use super::debug;
use crate::analysis::{access_path, constant_path};
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Type, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const WIDEN: Rewrite = Rewrite::new(
    "widen-accesses",
    "loads and stores a local whole, and extracts or inserts its parts",
);
pub(super) const EXPAND_COPY: Rewrite = Rewrite::new(
    "expand-copy",
    "turns an OpCopyMemory of a local into a load and a store",
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Goal {
    /// Convert what has constant indices, and leave the rest to other passes.
    Convert,
    /// Leave no pointer into the variable, so that it can be promoted.
    Promote,
}

/// `--convert-local-access-chains`.
pub(super) fn convert_access_chains(cx: &mut Context<'_>, function: Id) -> PassResult {
    run(cx, function, Goal::Convert)
}

/// Makes every access whole in each local for which that is possible.
pub(super) fn widen_all(cx: &mut Context<'_>, function: Id) -> PassResult {
    run(cx, function, Goal::Promote)
}

fn run(cx: &mut Context<'_>, function: Id, goal: Goal) -> PassResult {
    let mut buffer = Accesses::default();
    let mut plan = Vec::new();
    for variable in locals(cx, function) {
        let Some(accesses) = buffer.of(cx, variable) else {
            continue;
        };
        let Some(first) = accesses.iter().find(|access| access.role == Role::Derive) else {
            continue;
        };
        plan.clear();
        let is_possible = accesses.iter().all(|access| match access.role {
            Role::Derive => true,
            Role::Load | Role::Store if access.is_direct() => true,
            Role::Load | Role::Store => VariablePart::of(cx, access.pointer, goal)
                .map(|part| plan.push((access.inst, part)))
                .is_some(),
            _ => false,
        });
        if is_possible && (goal == Goal::Promote || !plan.is_empty()) {
            cx.rewrite(WIDEN, first.inst, |edit| {
                plan.iter()
                    .for_each(|(inst, part)| part.widen(edit, *inst, variable));
                remove_pointers(edit, accesses, goal);
            })?;
        }
    }
    Ok(())
}

fn remove_pointers(edit: &mut Editor<'_>, accesses: &[Access], goal: Goal) {
    for access in accesses.iter().rev() {
        let pointer = match (goal, access.role) {
            (Goal::Promote, Role::Derive) => edit.result(access.inst),
            // spirv-opt removes only the chains that its stores leave unused.
            (Goal::Convert, Role::Store) if debug::records(edit, access.pointer).is_empty() => {
                access.pointer
            }
            _ => continue,
        };
        if let Some(inst) = edit.def(pointer).filter(|_| !edit.is_used(pointer)) {
            edit.remove(inst);
        }
    }
}

/// A part of a variable, in the terms of inserts and extracts.
struct VariablePart {
    whole_type: Id,
    indices: SmallVec<[u32; 4]>,
    /// A component that is chosen at run time: the type of the vector at `indices`, and its index.
    component: Option<(Id, Id)>,
}

impl VariablePart {
    fn of(module: &Module, pointer: Id, goal: Goal) -> Option<VariablePart> {
        let (variable, path) = access_path(module, pointer);
        let whole_type = module.pointee(variable)?;
        if let Some((indices, _)) = constant_path(module, whole_type, path.iter().copied()) {
            return Some(VariablePart {
                whole_type,
                indices,
                component: None,
            });
        }
        let (&last, rest) = path.split_last().filter(|_| goal == Goal::Promote)?;
        let (indices, vector) = constant_path(module, whole_type, rest.iter().copied())?;
        let is_dynamic =
            matches!(module.ty(vector), Type::Vector { .. }) && !module.is_constant(last);
        is_dynamic.then_some(VariablePart {
            whole_type,
            indices,
            component: Some((vector, last)),
        })
    }

    fn widen(&self, edit: &mut Editor<'_>, access: Inst, variable: Id) {
        if !self.indices.is_empty() || self.component.is_some() {
            let whole = edit.add_value(At::Before(access), Op::Load, self.whole_type, [variable]);
            if edit.op(access) == Op::Load {
                return self.extract(edit, access, whole);
            }
            edit.copy_precision(variable, whole);
            let updated = self.insert(edit, access, whole);
            edit.copy_precision(variable, updated);
            edit.replace(access, Op::Store, [variable, updated]);
        } else if edit.op(access) == Op::Load {
            edit.set(access, ops::Load::pointer, variable);
        } else {
            edit.set(access, ops::Store::pointer, variable);
        }
    }

    fn extract(&self, edit: &mut Editor<'_>, load: Inst, whole: Id) {
        edit.copy_precision(edit.result(load), whole);
        match self.component {
            None => edit.replace(load, Op::CompositeExtract, self.operands([whole])),
            Some((ty, index)) => {
                let vector = self.vector(edit, At::Before(load), ty, whole);
                edit.replace(load, Op::VectorExtractDynamic, [vector, index]);
            }
        }
    }

    fn insert(&self, edit: &mut Editor<'_>, store: Inst, whole: Id) -> Id {
        let (mut value, at) = (stored_value(edit, store), At::Before(store));
        if let Some((ty, index)) = self.component {
            let vector = self.vector(edit, at, ty, whole);
            value = edit.add_value(at, Op::VectorInsertDynamic, ty, [vector, value, index]);
        }
        if self.indices.is_empty() {
            return value;
        }
        edit.add_value(
            at,
            Op::CompositeInsert,
            self.whole_type,
            self.operands([value, whole]),
        )
    }

    fn vector(&self, edit: &mut Editor<'_>, at: At, ty: Id, whole: Id) -> Id {
        if self.indices.is_empty() {
            return whole;
        }
        edit.add_value(at, Op::CompositeExtract, ty, self.operands([whole]))
    }

    fn operands<const N: usize>(&self, ids: [Id; N]) -> impl Iterator<Item = Operand> + '_ {
        ids.into_iter()
            .map(Operand::Id)
            .chain(self.indices.iter().copied().map(Operand::Literal))
    }
}

/// Turns each plain `OpCopyMemory` from or to a local that does not escape into a load and a store.
pub(super) fn expand_copies(cx: &mut Context<'_>, function: Id) -> PassResult {
    if !cx.body(function).any(|inst| cx.op(inst) == Op::CopyMemory) {
        return Ok(());
    }
    let mut buffer = Accesses::default();
    for variable in locals(cx, function) {
        for access in buffer.of(cx, variable).unwrap_or_default() {
            let copy = access.inst;
            let plain = cx
                .get(copy)
                .filter(|copy: &ops::CopyMemory| !copy.memory_access.is_present());
            let Some(ops::CopyMemory { target, source, .. }) = plain else {
                continue;
            };
            if let Some(ty) = cx
                .pointee(source)
                .filter(|&ty| cx.pointee(target) == Some(ty))
            {
                cx.rewrite(EXPAND_COPY, copy, |edit| {
                    let value = edit.add_value(At::Before(copy), Op::Load, ty, [source]);
                    edit.replace(copy, Op::Store, [target, value]);
                })?;
            }
        }
    }
    Ok(())
}
