//! A pass written on spvcheck's IR, and the test binary that runs its corpus.
//!
//! Run it with `cargo test -p spvcheck --example ir_pass`.

use std::process::ExitCode;

use spvcheck::Runner;
use spvcheck::engine::grammar::Op;
use spvcheck::engine::ir::Id;
use spvcheck::engine::passes::{Context, Pass, PassResult, Rewrite};

const DOUBLE: Rewrite = Rewrite::new("double-by-adding", "turns x * 2 into x + x");

const ADD_TO_DOUBLE: Pass = Pass::per_function(
    "add-to-double",
    "doubles integers by adding",
    &[DOUBLE],
    add_to_double,
);

fn add_to_double(cx: &mut Context<'_>, function: Id) -> PassResult {
    for inst in cx.body(function).collect::<Vec<_>>() {
        if cx.op(inst) != Op::IMul {
            continue;
        }
        let (value, factor) = (cx.id(inst, 0), cx.id(inst, 1));
        if cx.constant_bits(factor) == Some(2) {
            cx.rewrite(DOUBLE, inst, |edit| {
                edit.replace(inst, Op::IAdd, [value, value])
            })?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    Runner::new()
        .pass(ADD_TO_DOUBLE)
        .test("examples/ir_pass/corpus")
}
