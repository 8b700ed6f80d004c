//! Moving computations that do not change out of loops.

use super::headers::add_preheader;
use crate::analysis::effects::{is_speculatable, promises_no_wrap};
use crate::analysis::{Loop, Loops, ScalarKind, Sharing, TypeShape, sharing};
use crate::grammar::Op;
use crate::ir::{At, Id, Inst, Module, View};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const HOIST: Rewrite = Rewrite::new(
    "hoist-invariant",
    "moves an instruction in front of its loop",
);
pub(super) const ADD_PREHEADER: Rewrite = Rewrite::new(
    "add-preheader",
    "gives a loop a block of its own to hoist into",
);

/// Each loop reads all the code inside it, so loops inside more constructs than this are left to
/// the loops around them.
const MAX_NESTING: u32 = 255;

/// How many instructions at the start of a loop are searched for those that are sure to run.
const MAX_LEAD: usize = 64;

pub(super) fn hoist_invariants(cx: &mut Context<'_>, function: Id) -> PassResult {
    // Preheaders come first, so that one analysis serves all the hoisting.
    for found in inside_out(&cx.loops(function)) {
        let has_work = code(cx, found).any(|inst| can_hoist(cx, found, inst));
        let entries = found.entries(cx);
        if has_work && !entries.is_empty() && found.preheader(cx).is_none() {
            cx.rewrite(ADD_PREHEADER, cx.terminator(found.header), |edit| {
                add_preheader(edit, found.header, &entries)
            })?;
        }
    }
    for found in inside_out(&cx.loops(function)) {
        let Some(preheader) = found.preheader(cx) else {
            continue;
        };
        for inst in code(cx, found).collect::<Vec<_>>() {
            if can_hoist(cx, found, inst) {
                cx.rewrite(HOIST, inst, |edit| {
                    edit.move_to(inst, At::Before(edit.before_exit(preheader)))
                })?;
            }
        }
    }
    Ok(())
}

fn inside_out(loops: &Loops) -> impl Iterator<Item = &Loop> {
    let is_shallow = |found: &&Loop| found.constructs().of(found.header).depth <= MAX_NESTING;
    loops.iter().rev().filter(is_shallow)
}

fn code(module: &Module, found: &Loop) -> impl Iterator<Item = Inst> {
    found.blocks().flat_map(|block| module.block(block))
}

fn can_hoist(module: &Module, found: &Loop, inst: Inst) -> bool {
    !module.result(inst).is_none()
        && module
            .id_operands(inst)
            .all(|id| found.is_invariant(module, id))
        && (is_speculatable(module, inst)
            || may_run_sooner(module, inst) && is_sure_to_run(module, found.header, inst))
}

/// Whether `inst` is an access chain, arithmetic that promises not to wrap, or a load of memory that
/// nothing writes.
fn may_run_sooner(module: &Module, inst: Inst) -> bool {
    let shape = TypeShape::of(module, module.result_type(inst));
    match module.view(inst) {
        View::AccessChain { .. } => module.op(inst) == Op::AccessChain,
        View::Load { pointer } => {
            shape.is_plain()
                && shape.kind != ScalarKind::Bool
                && !module.is_volatile(inst)
                && sharing(module, module.base_pointer(pointer)) == Sharing::ReadOnly
        }
        _ => promises_no_wrap(module, inst),
    }
}

/// Whether `inst` runs whenever the loop is entered.
fn is_sure_to_run(module: &Module, header: Id, inst: Inst) -> bool {
    // Compilers put the loop's test in the header or in the block after it.
    let test = match module.view(module.terminator(header)) {
        View::Branch { target } => Some(target),
        _ => None,
    };
    let lead = [header]
        .into_iter()
        .chain(test)
        .flat_map(|block| module.block(block))
        .take(MAX_LEAD);
    // A call may not return.
    let mut certain = lead.take_while(|&earlier| module.op(earlier) != Op::FunctionCall);
    certain.any(|earlier| earlier == inst)
}
