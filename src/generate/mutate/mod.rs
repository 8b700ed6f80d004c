//! Small changes that keep a module valid. They do not keep what it computes, or that it is defined.

mod families;
mod marks;
mod operands;
mod operations;

use fastrand::Rng;

use crate::ir::{Editor, Inst, Module};
use crate::verify::verify;

/// Changes the module at an instruction, if it can.
type Mutation = fn(&mut Editor<'_>, Inst, &mut Rng) -> Option<()>;

/// Those that find more are listed more often.
const MUTATIONS: [Mutation; 14] = [
    operands::other_constant,
    operands::other_constant,
    operands::other_constant,
    operands::other_constant,
    operands::other_value,
    operands::other_value,
    operands::exchange,
    operations::other_opcode,
    operations::other_opcode,
    operations::other_opcode,
    operations::other_type,
    operations::extra_operation,
    marks::decoration,
    marks::control,
];
const MOST_CHANGES: u32 = 4;
const MOST_ATTEMPTS: u32 = 16;

/// `module` with a few changes to its constants, opcodes, operands, types or decorations. The
/// verifier accepts the result. It is `None` if no such change is found.
pub fn mutant(module: &Module, seed: u64) -> Option<Module> {
    let mut rng = Rng::with_seed(seed);
    let mut wanted = rng.u32(1..=MOST_CHANGES).min(rng.u32(1..=MOST_CHANGES));
    let mut best: Option<Module> = None;
    for _ in 0..MOST_ATTEMPTS {
        let mut changed = best.as_ref().unwrap_or(module).clone();
        let mutation = MUTATIONS[rng.usize(..MUTATIONS.len())];
        let mut places: Vec<Inst> = (changed.functions())
            .flat_map(|function| changed.body(function))
            .collect();
        rng.shuffle(&mut places);
        let made = changed
            .edit(|edit| (places.into_iter()).find_map(|inst| mutation(edit, inst, &mut rng)));
        if made.is_some() && verify(&changed).is_empty() {
            best = Some(changed);
            wanted -= 1;
            if wanted == 0 {
                break;
            }
        }
    }
    best.filter(|best| best.to_words() != module.to_words())
}
