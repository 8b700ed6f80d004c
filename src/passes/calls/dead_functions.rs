//! `--eliminate-dead-functions`: removes the functions that no entry point or export reaches.

use crate::analysis::CallGraph;
use crate::ir::{Editor, Id, IdSet};
use crate::passes::{Context, Pass, PassResult, Rewrite};

const REMOVE: Rewrite = Rewrite::new(
    "remove-dead-function",
    "removes a function that nothing live calls",
);

pub(super) const PASS: Pass = Pass::new(
    "eliminate-dead-functions",
    "removes functions that no entry point or export reaches",
    &[REMOVE],
    run,
);

fn run(cx: &mut Context<'_>) -> PassResult {
    let graph = CallGraph::new(cx);
    let mut live = IdSet::default();
    for function in graph.reachable_from(graph.roots().iter().copied()) {
        live.insert(function);
    }
    // Callers go first, so that no call is ever left without its callee.
    for &function in graph.bottom_up().iter().rev() {
        if let Some(inst) = cx.def(function).filter(|_| !live.contains(function)) {
            cx.rewrite(REMOVE, inst, |edit| remove_with_callers(edit, function))?;
        }
    }
    Ok(())
}

/// Removes `function` and its remaining callers, which are those that share a cycle with it.
fn remove_with_callers(edit: &mut Editor<'_>, function: Id) {
    let mut pending = vec![function];
    while let Some(function) = pending.pop() {
        if let Some(inst) = edit.def(function) {
            pending.extend(
                edit.users(function)
                    .filter_map(|call| edit.function_of(call)),
            );
            edit.remove(inst);
        }
    }
}
