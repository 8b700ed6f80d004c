//! The inliners.
//!
//! They work from the entry points down. A callee is copied as it stands, and the calls in the copy
//! are inlined next, so each instruction of the result is written once.

mod debug;
mod loops;
mod marks;
mod plan;
mod same_block;
mod splice;

pub(in crate::passes) use loops::restore_header;
pub(in crate::passes) use same_block::repair_blocks;

use std::collections::VecDeque;

use self::plan::InlinePlan;
use self::splice::Splicer;
use super::{Style, types};
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::ir::{Id, IdSet, Inst, Module};
use crate::passes::{Context, Pass, PassResult, Rewrite};

const INLINE: Rewrite = Rewrite::new("inline-call", "replaces a call by the body of its callee");

pub(super) const EXHAUSTIVE: Pass = Pass::new(
    "inline-entry-points-exhaustive",
    "inlines every call that an entry point or export reaches",
    &[INLINE],
    |cx| run(cx, Style::Conventional, |_, _| true),
);

pub(super) const OPAQUE: Pass = Pass::new(
    "inline-entry-points-opaque",
    "inlines the calls that pass or return an image or a sampler",
    &[INLINE],
    |cx| run(cx, Style::Conventional, has_opaque_signature),
);

pub(super) const LEAN: Pass = Pass::new(
    "inline-calls",
    "inlines every call, and uses returned values without a variable",
    &[INLINE],
    |cx| run(cx, Style::Lean, |_, _| true),
);

fn has_opaque_signature(module: &Module, function: Id) -> bool {
    let mut values = module.parameters(function).chain([function]);
    values.any(|value| types::is_opaque(module, module.type_of(value)))
}

fn run(cx: &mut Context<'_>, style: Style, wanted: fn(&Module, Id) -> bool) -> PassResult {
    let graph = CallGraph::new(cx);
    let plan = InlinePlan::new(cx, &graph, style, wanted);
    let mut splicer = Splicer::new(style);
    let mut seen = IdSet::default();
    let mut queue: VecDeque<Id> = graph.roots().iter().copied().collect();
    while let Some(function) = queue.pop_front() {
        if graph.callees(function).is_empty() || !seen.insert(function) {
            continue;
        }
        cx.check_growth(plan.growth(function))?;
        // The next to be handled is last.
        let mut mentions: Vec<Inst> = cx
            .body(function)
            .rev()
            .filter(|&inst| may_name_function(cx.op(inst)))
            .collect();
        while let Some(inst) = mentions.pop() {
            let inlined = plan.inlined_callee(cx, inst).is_some()
                && cx
                    .rewrite(INLINE, inst, |edit| {
                        splicer.inline(edit, inst, &mut mentions)
                    })?
                    .is_some();
            if inlined {
                // Decorations and debug records are not in the plan's estimate.
                cx.check_growth(1)?;
            } else {
                queue.extend(
                    cx.id_operands(inst)
                        .filter(|&id| cx.op_of(id) == Op::Function),
                );
            }
        }
    }
    Ok(())
}

/// Whether `op` calls a function, or has one called on its behalf.
fn may_name_function(op: Op) -> bool {
    matches!(
        op,
        Op::FunctionCall
            | Op::EnqueueKernel
            | Op::CooperativeMatrixPerElementOpNV
            | Op::CooperativeMatrixReduceNV
            | Op::CooperativeMatrixLoadTensorNV
    )
}
