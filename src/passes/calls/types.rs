//! What a type allows to be done with a returned value, and the variable that carries one.

use rustc_hash::FxHashSet;

use crate::analysis::has_explicit_layout;
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{At, Editor, Id, Location, Module, Type};

/// The last version in which a local variable may have an explicit layout under Vulkan.
const LAST_WITH_LOCAL_LAYOUTS: (u8, u8) = (1, 4);

/// Whether `accept` holds for `ty` or for any element or member of it, however deep.
fn any_part(module: &Module, ty: Id, accept: impl Fn(Id) -> bool) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending = Vec::new();
    let mut next = Some(ty);
    while let Some(ty) = next {
        if accept(ty) {
            return true;
        }
        match module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } if seen.insert(ty) => {
                pending.push(element);
            }
            Type::Struct { members } if seen.insert(ty) => pending.extend(members.iter()),
            _ => {}
        }
        next = pending.pop();
    }
    false
}

/// Whether a value of `ty` holds a handle, or points to something that does.
pub(super) fn is_opaque(module: &Module, ty: Id) -> bool {
    let held = match module.ty(ty) {
        Type::Pointer { pointee, .. } => pointee,
        _ => ty,
    };
    any_part(module, held, |part| module.is_handle(part))
}

/// Whether a local variable may have the type `ty`.
pub(super) fn fits_in_variable(module: &Module, ty: Id) -> bool {
    let is_laid_out = |part| has_explicit_layout(module, part);
    module.version() <= LAST_WITH_LOCAL_LAYOUTS || !any_part(module, ty, is_laid_out)
}

/// Adds a local variable of type `ty`, which belongs to no source line.
pub(in crate::passes) fn add_local(edit: &mut Editor<'_>, at: At, ty: Id) -> Id {
    let pointer = edit.pointer_type(StorageClass::Function, ty);
    let variable = edit.fresh_id();
    let inst = edit.insert(
        at,
        Op::Variable,
        pointer,
        variable,
        [StorageClass::Function.0],
    );
    edit.set_location(inst, Location::default());
    if holds_addresses(edit, ty) {
        edit.decorate(variable, Decoration::AliasedPointer, &[]);
    }
    variable
}

/// Adds a local variable for the value that `function` returns.
pub(super) fn add_return_variable(edit: &mut Editor<'_>, at: At, function: Id) -> Id {
    let variable = add_local(edit, at, edit.type_of(function));
    edit.copy_precision(function, variable);
    variable
}

/// Whether `ty` is a buffer address or an array of them. Such a variable must say how they alias.
fn holds_addresses(module: &Module, ty: Id) -> bool {
    let element = |&ty: &Id| match module.ty(ty) {
        Type::Array { element, .. } => Some(element),
        _ => None,
    };
    // No type nests deeper than the module is long, unless it is malformed and holds itself.
    let mut nest = std::iter::successors(Some(ty), element).take(module.instruction_count());
    nest.any(|ty| {
        matches!(module.ty(ty), Type::Pointer { storage, .. }
            if storage == StorageClass::PhysicalStorageBuffer)
    })
}
