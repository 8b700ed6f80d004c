//! Moving computations that do not change out of loops.

use smallvec::SmallVec;

use super::speculate::is_speculatable;
use crate::analysis::{Constructs, Sharing, sharing};
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, Type, View};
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

/// How many instructions at the start of a loop are searched for loads that are sure to run.
const MAX_LEAD: usize = 64;

pub(super) fn hoist_invariants(cx: &mut Context<'_>, function: Id) -> PassResult {
    // Preheaders come first, so that one analysis serves all the hoisting.
    let constructs = cx.constructs(function);
    for header in loops_inside_out(cx, &constructs) {
        let has_work = constructs
            .blocks_in(cx, header)
            .flat_map(|block| cx.block(block))
            .any(|inst| is_invariant(cx, &constructs, header, inst));
        let entries = entries(cx, &constructs, header);
        if has_work && !entries.is_empty() && preheader(cx, &entries).is_none() {
            cx.rewrite(ADD_PREHEADER, cx.terminator(header), |edit| {
                add_preheader(edit, header, &entries)
            })?;
        }
    }
    let constructs = cx.constructs(function);
    for header in loops_inside_out(cx, &constructs) {
        let Some(preheader) = preheader(cx, &entries(cx, &constructs, header)) else {
            continue;
        };
        let code: Vec<Inst> = constructs
            .blocks_in(cx, header)
            .flat_map(|block| cx.block(block))
            .collect();
        for inst in code {
            if is_invariant(cx, &constructs, header, inst) {
                cx.rewrite(HOIST, inst, |edit| {
                    edit.move_to(inst, At::Before(edit.before_exit(preheader)))
                })?;
            }
        }
    }
    Ok(())
}

fn loops_inside_out(module: &Module, constructs: &Constructs) -> Vec<Id> {
    constructs
        .order()
        .iter()
        .rev()
        .copied()
        .filter(|&block| module.continue_target(block).is_some())
        .filter(|&header| constructs.of(header).depth <= MAX_NESTING)
        .collect()
}

fn is_invariant(module: &Module, constructs: &Constructs, header: Id, inst: Inst) -> bool {
    // Code that cannot run may use values that do not dominate it, so ask for dominance.
    let is_outside = |value| {
        module
            .defining_block(value)
            .is_none_or(|home| home != header && constructs.dominators().dominates(home, header))
    };
    !module.result(inst).is_none()
        && module.id_operands(inst).all(is_outside)
        && (is_speculatable(module, inst) || is_certain_read(module, header, inst))
}

/// Whether `inst` loads memory that nothing writes, and runs whenever the loop is entered.
fn is_certain_read(module: &Module, header: Id, inst: Inst) -> bool {
    let View::Load { pointer } = module.view(inst) else {
        return false;
    };
    let is_number = matches!(
        module.ty(module.scalar_type(module.result_type(inst))),
        Type::Int { .. } | Type::Float { .. }
    );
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
    is_number
        && !module.is_volatile(inst)
        && sharing(module, module.base_pointer(pointer)) == Sharing::ReadOnly
        && certain.any(|earlier| earlier == inst)
}

/// The blocks outside the loop that branch to its `header`.
fn entries(module: &Module, constructs: &Constructs, header: Id) -> SmallVec<[Id; 4]> {
    let mut blocks = module.predecessors(header);
    blocks.retain(|block| !constructs.contains(module, header, *block));
    blocks
}

fn preheader(module: &Module, entries: &[Id]) -> Option<Id> {
    match *entries {
        [only] if module.op(module.terminator(only)) == Op::Branch => Some(only),
        _ => None,
    }
}

/// Makes `header` an empty block in front of the loop, which keeps its part in the constructs outside.
fn add_preheader(edit: &mut Editor<'_>, header: Id, entries: &[Id]) {
    let Some(first) = edit.block(header).next() else {
        return;
    };
    let mut latches = edit.predecessors(header);
    latches.retain(|block| !entries.contains(block));
    let inner = edit.split_block(first);
    let branch = edit.add(At::End(header), Op::Branch, [inner]);
    for latch in latches {
        edit.retarget(if latch == header { inner } else { latch }, header, inner);
    }
    if let Some(declaration) = edit
        .merge_instruction(inner)
        .filter(|&merge| edit.id(merge, 1) == header)
    {
        edit.set_id(declaration, 1, inner);
    }
    for phi in edit.phis(inner).collect::<SmallVec<[Inst; 8]>>() {
        let (outer, mut kept): (Vec<_>, Vec<_>) = edit
            .ids(phi, 0)
            .pairs()
            .partition(|(_, parent)| entries.contains(parent));
        let flat = |pairs: Vec<(Id, Id)>| {
            pairs
                .into_iter()
                .flat_map(|(value, parent)| [value, parent])
        };
        let initial = match outer[..] {
            [(value, _)] => value,
            _ => edit.add_value(
                At::Before(branch),
                Op::Phi,
                edit.result_type(phi),
                flat(outer),
            ),
        };
        kept.push((initial, header));
        edit.replace(phi, Op::Phi, flat(kept));
    }
}
