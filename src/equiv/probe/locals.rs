//! Function and private variables: the memory that nothing outside an invocation sees.

use crate::grammar::StorageClass;
use crate::ir::{Id, Inst, Module, View};

pub(super) fn is_local(module: &Module, pointer: Id) -> bool {
    matches!(
        module.storage_class(pointer),
        Some(StorageClass::Function | StorageClass::Private)
    )
}

/// The pointer that `inst` stores or copies to, and the value or the pointer that it does so from.
pub(super) fn local_store(module: &Module, inst: Inst) -> Option<(Id, Id)> {
    let (target, source) = match module.view(inst) {
        View::Store { pointer, value } => (pointer, value),
        View::CopyMemory { target, source } => (target, source),
        _ => return None,
    };
    is_local(module, target).then_some((target, source))
}
