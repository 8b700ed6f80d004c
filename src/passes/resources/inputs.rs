//! Shortening a vertex shader's input arrays. Any other stage's must match the stage before it.

use crate::grammar::{Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{Id, Inst, Module, Section, Type, View, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "eliminate-dead-input-components",
    "cuts the unused last elements from the input arrays of a vertex shader",
    &[SHORTEN],
    shorten_all,
);

const SHORTEN: Rewrite = Rewrite::new(
    "shorten-input",
    "cuts the unused last elements from an input array",
);

fn shorten_all(cx: &mut Context<'_>) -> PassResult {
    for inst in cx.section(Section::Globals).collect::<Vec<_>>() {
        if is_vertex_input(cx, inst)
            && let Some(array) = cx.pointee(cx.result(inst))
            && let Type::Array { element, .. } = cx.ty(array)
            && let Some(needed) = elements_needed(cx, cx.result(inst))
            && Some(needed.into()) < cx.member_count(array)
        {
            cx.rewrite(SHORTEN, inst, |edit| {
                let length = edit.uint_constant(needed);
                let shorter = edit.array_type(element, length);
                let pointer = edit.pointer_type(StorageClass::Input, shorter);
                edit.set_type(inst, pointer);
            })?;
        }
    }
    Ok(())
}

fn is_vertex_input(module: &Module, inst: Inst) -> bool {
    let variable = module.result(inst);
    let is_vertex = |entry| {
        module
            .get(entry)
            .is_some_and(|it: ops::EntryPoint| it.execution_model == ExecutionModel::Vertex)
    };
    module.op(inst) == Op::Variable
        && module.storage_class(variable) == Some(StorageClass::Input)
        && module.has_decoration(variable, Decoration::Location)
        && module.listing_entries(variable).into_iter().all(is_vertex)
}

/// `None` if the array is used whole, or under an index that is not constant.
fn elements_needed(module: &Module, variable: Id) -> Option<u32> {
    module
        .users(variable)
        .try_fold(1, |needed: u32, user| match module.view(user) {
            View::AccessChain { indices, .. } => {
                Some(needed.max(module.constant_index(indices.get(0)?)? + 1))
            }
            _ => None,
        })
}
