//! Removing the `DebugValue`s that tell a debugger nothing new, as unrolling and inlining leave many.

use rustc_hash::FxHashMap;

use crate::ir::ops::debug::{DebugDeclare, DebugScope, DebugValue};
use crate::ir::{Id, Inst, Module};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const DROP_REPEAT: Rewrite = Rewrite::new(
    "drop-repeated-debug-value",
    "removes a DebugValue that repeats the last one of its variable in the block",
);

pub(super) fn prune(cx: &mut Context<'_>, function: Id) -> PassResult {
    let mut repeats = Vec::new();
    for block in cx.blocks(function) {
        let mut last = FxHashMap::default();
        for inst in cx.block(block) {
            let earlier = subject(cx, inst).and_then(|subject| last.insert(subject, inst));
            if earlier.is_some_and(|earlier| cx.words(earlier) == cx.words(inst))
                && cx.get::<DebugValue>(inst).is_some()
            {
                repeats.push(inst);
            }
        }
    }
    for inst in repeats {
        cx.rewrite(DROP_REPEAT, inst, |edit| edit.remove(inst))?;
    }
    Ok(())
}

/// The source variable that `record` describes. Each inlined call has one of its own.
fn subject(module: &Module, record: Inst) -> Option<(Id, Option<Id>)> {
    let variable = match module.get(record) {
        Some(DebugValue { local_variable, .. }) => local_variable,
        None => module.get::<DebugDeclare>(record)?.local_variable,
    };
    let scope = module.location(record).scope();
    let scope = scope.and_then(|scope| module.get::<DebugScope>(scope));
    Some((variable, scope.and_then(|scope| scope.inlined_at)))
}
