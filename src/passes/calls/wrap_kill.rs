//! `--wrap-opkill`: moves `OpKill` and `OpTerminateInvocation` out of the functions that continue
//! constructs call, so that those can be inlined.

use super::continuing::called_from_continue;
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, NO_OPERANDS, Type};
use crate::passes::{Context, Pass, PassResult, Rewrite};

const WRAP: Rewrite = Rewrite::new(
    "wrap-kill",
    "replaces OpKill or OpTerminateInvocation by a call to a function that holds nothing else",
);

pub(super) const PASS: Pass = Pass::new(
    "wrap-opkill",
    "lets functions that discard be inlined into continue constructs",
    &[WRAP],
    run,
);

fn run(cx: &mut Context<'_>) -> PassResult {
    let graph = CallGraph::new(cx);
    let functions = called_from_continue(cx, &graph);
    for op in [Op::Kill, Op::TerminateInvocation] {
        let blocks = functions.iter().flat_map(|&function| cx.blocks(function));
        let kills: Vec<Inst> = blocks
            .map(|block| cx.terminator(block))
            .filter(|&last| cx.op(last) == op)
            .collect();
        let mut wrapper = None;
        for kill in kills {
            cx.rewrite(WRAP, kill, |edit| {
                let wrapper = *wrapper.get_or_insert_with(|| add_wrapper(edit, op));
                call_and_return(edit, kill, wrapper);
            })?;
        }
    }
    Ok(())
}

/// Adds a function whose only instruction is `op`.
fn add_wrapper(edit: &mut Editor<'_>, op: Op) -> Id {
    let (function, block) = edit.add_procedure();
    edit.add(At::End(block), op, NO_OPERANDS);
    function
}

fn call_and_return(edit: &mut Editor<'_>, kill: Inst, wrapper: Id) {
    let at = At::Before(kill);
    let returns = edit.type_of(edit.function_of(kill).unwrap_or_default());
    edit.add_value(at, Op::FunctionCall, edit.type_of(wrapper), [wrapper]);
    if edit.ty(returns) == Type::Void {
        edit.add(at, Op::Return, NO_OPERANDS);
    } else {
        let value = edit.add_value(at, Op::Undef, returns, NO_OPERANDS);
        edit.add(at, Op::ReturnValue, [value]);
    }
    edit.remove(kill);
}
