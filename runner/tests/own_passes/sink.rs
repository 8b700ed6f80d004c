//! `--sink-values`: computes each value in the last block that comes before all its uses.

use spvcheck::engine::analysis::{Dominators, effects};
use spvcheck::engine::ir::{At, Id, Inst, Module, ops};
use spvcheck::engine::passes::{Context, Pass, PassResult, Rewrite};

const SINK: Rewrite = Rewrite::new("sink-value", "moves a value towards its uses");

pub const SINK_VALUES: Pass =
    Pass::per_function("sink-values", "computes values late", &[SINK], run);

fn run(cx: &mut Context<'_>, function: Id) -> PassResult {
    let (dominators, loops) = (cx.dominators(function), cx.loops(function));
    let loop_of = |block| loops.innermost(block).map(|found| found.header);
    // Uses move first, so that their operands can follow them.
    for &home in dominators.preorder().iter().rev() {
        for inst in cx.block(home).rev().collect::<Vec<_>>() {
            if effects::is_sinkable(cx, inst)
                && let Some(target) = common_block(cx, &dominators, inst)
                && target != home
                && loop_of(target) == loop_of(home)
            {
                cx.rewrite(SINK, inst, |edit| {
                    edit.move_to(inst, At::Before(edit.after_prologue(target)))
                })?;
            }
        }
    }
    Ok(())
}

/// The last block that dominates every block in which the result of `inst` is needed.
fn common_block(module: &Module, dominators: &Dominators, inst: Inst) -> Option<Id> {
    let value = module.result(inst);
    let mut needed_in = Vec::new();
    for user in module.users(value) {
        match module.get(user) {
            Some(ops::Phi { inputs, .. }) => {
                let taken = inputs.pairs().filter(|&(input, _)| input == value);
                needed_in.extend(taken.map(|(_, parent)| parent));
            }
            None => needed_in.push(module.block_of(user)?),
        }
    }
    // A debug record does not keep its value alive, but must still come after it.
    needed_in.extend(
        module
            .weak_uses(value)
            .filter_map(|used| module.block_of(used.user)),
    );
    let first = needed_in.pop()?;
    needed_in
        .into_iter()
        .try_fold(first, |a, b| dominators.common_dominator(a, b))
}
