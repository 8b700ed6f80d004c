//! Passes over calls and returns.

mod continuing;
mod dead_functions;
mod inline;
mod merge_return;
mod recompute;
mod types;
mod wrap_kill;

pub(super) use inline::{repair_blocks, restore_header};
pub(super) use recompute::Copies;
pub(super) use types::add_local;

use super::Pass;
use crate::grammar::{DebugOp, FunctionControl};
use crate::ir::{At, Editor, Id, Inst, Module, ops};

pub(super) const PASSES: &[Pass] = &[
    inline::EXHAUSTIVE,
    inline::OPAQUE,
    inline::LEAN,
    merge_return::MERGE_RETURN,
    merge_return::LEAN,
    dead_functions::PASS,
    wrap_kill::PASS,
];

/// The form of the code that a pass writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// The form that `spirv-opt` gives for the same flag, which existing tests expect.
    Conventional,
    /// As few instructions as possible.
    Lean,
}

/// Whether `function` is marked `DontInline`.
fn forbids_inlining(module: &Module, function: Id) -> bool {
    let declaration: Option<ops::Function> = module.get_def(function);
    declaration.is_some_and(|found| found.function_control.contains(FunctionControl::DontInline))
}

/// The value that `exit` returns, if it is an `OpReturnValue`.
fn returned_value(module: &Module, exit: Inst) -> Option<Id> {
    module.get(exit).map(|ops::ReturnValue { value }| value)
}

/// Brings the `DebugFunctionDefinition` of `function` back to its entry block, after a split.
fn keep_definition_in_entry(edit: &mut Editor<'_>, function: Id) {
    let definition = edit
        .weak_uses(function)
        .map(|used| used.user)
        .find(|&user| edit.debug_op(user) == Some(DebugOp::DebugFunctionDefinition));
    if let (Some(definition), Some(entry)) = (definition, edit.entry_block(function))
        && edit.function_of(definition) == Some(function)
        && edit.block_of(definition) != Some(entry)
    {
        edit.move_to(definition, At::Before(edit.before_exit(entry)));
    }
}
