//! The functions that run inside a continue construct.
//!
//! Every path through a continue construct must reach the loop's back edge, so code that ends the
//! invocation can be called from one but cannot stand in one.

use crate::analysis::CallGraph;
use crate::ir::Id;
use crate::passes::Context;

/// The functions that a continue construct calls, directly or through others.
pub(super) fn called_from_continue(cx: &mut Context<'_>, graph: &CallGraph) -> Vec<Id> {
    let mut direct = Vec::new();
    for &callee in graph.bottom_up() {
        let calls = cx.users(callee);
        let sites: Vec<(Id, Id)> = calls
            .filter_map(|call| cx.function_of(call).zip(cx.block_of(call)))
            .collect();
        let is_continuing = |(caller, block)| {
            cx.continue_target(block) == Some(block)
                || cx.constructs(caller).of(block).in_any_continue
        };
        if sites.into_iter().any(is_continuing) {
            direct.push(callee);
        }
    }
    graph.reachable_from(direct)
}
