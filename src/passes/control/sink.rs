//! Moving computations down to the block where they are first needed.
//!
//! Blocks and instructions are visited last first, so that an instruction's users have found their places
//! before it looks for its own: the lowest block that dominates all its uses, and is in no further loop.

use crate::analysis::effects::is_sinkable;
use crate::analysis::{Dominators, Loops, assumes_uniform_index};
use crate::ir::{At, Id, Inst, Module};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const SINK: Rewrite = Rewrite::new(
    "sink-instruction",
    "moves a computation, or a load of constant memory, to where it is needed",
);

pub(super) fn sink_code(cx: &mut Context<'_>, function: Id) -> PassResult {
    let (dominators, loops, aliasing) =
        (cx.dominators(function), cx.loops(function), cx.aliasing());
    for &home in dominators.preorder().iter().rev() {
        for inst in cx.block(home).rev().collect::<Vec<_>>() {
            let is_constant_load =
                || aliasing.is_constant_load(cx, inst) && !assumes_uniform_index(cx, inst);
            if (is_sinkable(cx, inst) || is_constant_load())
                && let Some(target) = lowest_place(cx, (&dominators, &loops), home, inst)
            {
                cx.rewrite(SINK, inst, |edit| {
                    edit.move_to(inst, At::Before(edit.after_prologue(target)))
                })?;
            }
        }
    }
    Ok(())
}

fn lowest_place(
    module: &Module,
    (dominators, loops): (&Dominators, &Loops),
    home: Id,
    inst: Inst,
) -> Option<Id> {
    let value = module.result(inst);
    // A debug record needs its value as much as any other user does.
    let uses = module.uses(value).chain(module.weak_uses(value));
    let mut blocks = uses.filter_map(|used| module.block_of_use(used));
    let first = blocks.next()?;
    let mut target = blocks.try_fold(first, |above, block| {
        dominators
            .common_dominator(above, block)
            .filter(|&it| it != home)
    })?;
    let own = loops.innermost(home);
    while let Some(inner) = loops.innermost(target).filter(|it| !it.contains(home)) {
        target = dominators.parent(inner.header)?;
    }
    let stays_in_loop = own.is_none_or(|it| it.contains(target));
    (target != home && stays_in_loop && dominators.dominates(home, target)).then_some(target)
}
