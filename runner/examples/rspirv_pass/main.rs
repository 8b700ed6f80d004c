//! A pass written on `rspirv`'s module, and the test binary that runs its corpus.
//!
//! Run it with `cargo test -p spvcheck --example rspirv_pass`.

use std::collections::HashSet;
use std::process::ExitCode;

use spvcheck::engine::interop::rspirv::dr::{Module, Operand};
use spvcheck::engine::interop::rspirv::spirv::Op;
use spvcheck::engine::passes::{Pass, PassResult, Rewrite};
use spvcheck::{Runner, with_rspirv};

const SWAP: Rewrite = Rewrite::new("swap-operands", "turns 2 * x into x * 2");

const CONSTANTS_LAST: Pass = Pass::new(
    "constants-last",
    "puts constants second in sums and products",
    &[SWAP],
    |cx| with_rspirv(cx, SWAP, constants_last),
);

fn constants_last(module: &mut Module) -> PassResult {
    let constants = module
        .types_global_values
        .iter()
        .filter(|inst| inst.class.opcode == Op::Constant);
    let constants: HashSet<_> = constants.filter_map(|inst| inst.result_id).collect();

    let blocks = module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.blocks);
    for inst in blocks.flat_map(|block| &mut block.instructions) {
        if let [Operand::IdRef(left), Operand::IdRef(right)] = inst.operands[..]
            && matches!(inst.class.opcode, Op::IAdd | Op::IMul)
            && constants.contains(&left)
            && !constants.contains(&right)
        {
            inst.operands.swap(0, 1);
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    Runner::new()
        .pass(CONSTANTS_LAST)
        .test("examples/rspirv_pass/corpus")
}
