//! Keeping `OpUnreachable` out of loops, where some drivers fail on it.

use crate::analysis::Dominators;
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "workaround-1209",
    "replaces each OpUnreachable in a loop by a break",
    &[BREAK],
    replace_by_breaks,
);

const BREAK: Rewrite = Rewrite::new(
    "unreachable-to-break",
    "replaces an OpUnreachable by a branch out of its loop",
);

fn replace_by_breaks(cx: &mut Context<'_>, function: Id) -> PassResult {
    let (constructs, dominators) = (cx.constructs(function), cx.dominators(function));
    for &block in constructs.order() {
        let (exit, nesting) = (cx.terminator(block), constructs.of(block));
        if cx.op(exit) == Op::Unreachable
            && !nesting.in_continue
            && let Some(merge) = nesting.enclosing_loop.and_then(|it| cx.merge_block(it))
            && keeps_dominance(&dominators, block, merge)
            && keeps_dominance(constructs.dominators(), block, merge)
            && takes_undefined(cx, merge)
        {
            cx.rewrite(BREAK, exit, |edit| {
                edit.replace(exit, Op::Branch, [merge]);
                for phi in edit.phis(merge).collect::<Vec<Inst>>() {
                    let nothing = edit.undef(edit.result_type(phi));
                    edit.push_operands(phi, [nothing, block]);
                }
            })?;
        }
    }
    Ok(())
}

/// Whether all that is defined on the way to `merge` is also defined on the way to `block`.
fn keeps_dominance(dominators: &Dominators, block: Id, merge: Id) -> bool {
    let above = dominators.parent(merge);
    !dominators.cfg().is_reachable(block) || above.is_some_and(|it| dominators.dominates(it, block))
}

fn takes_undefined(module: &Module, merge: Id) -> bool {
    module
        .phis(merge)
        .all(|phi| module.can_be_undefined(module.result_type(phi)))
}
