//! Shaders with one instruction changed. A few such changes alter nothing, so not all can be exposed.

use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;
use spvcheck::engine::equiv::{Options, Verdict, compare};
use spvcheck::engine::grammar::Op;
use spvcheck::engine::ir::{Id, Inst, Module, ops};
use spvcheck::engine::{OptimizeOptions, optimize};

use crate::{files, module};

const MUTANTS_OF_EACH: usize = 6;
/// How many are exposed with a test's effort. Raise it when more are.
const EXPOSED: usize = 27;

const REPLACEMENTS: [(Op, Op); 7] = [
    (Op::FAdd, Op::FSub),
    (Op::FSub, Op::FAdd),
    (Op::FMul, Op::FAdd),
    (Op::IAdd, Op::ISub),
    (Op::ISub, Op::IAdd),
    (Op::IMul, Op::IAdd),
    (Op::BitwiseAnd, Op::BitwiseOr),
];

/// What `inst` can become: another operation, or a selection with its two sides exchanged.
fn mutation(module: &Module, inst: Inst) -> Option<(Op, Vec<Id>)> {
    let op = module.op(inst);
    if let Some(ops::BranchConditional {
        condition,
        true_label,
        false_label,
        ..
    }) = module.get(inst)
    {
        let is_selection = module.op(module.previous(inst)?) == Op::SelectionMerge;
        return is_selection.then(|| (op, vec![condition, false_label, true_label]));
    }
    let &(_, other) = REPLACEMENTS.iter().find(|pair| pair.0 == op)?;
    Some((other, module.id_operands(inst).collect()))
}

/// Checks that `-O` is called the same, and describes each mutant of its output that is not exposed.
fn survivors(path: &Path) -> Vec<String> {
    let (before, options) = (module(path), Options::default());
    let optimized = optimize(&before.to_words(), &OptimizeOptions::default()).unwrap();
    let optimized = Module::from_words(&optimized).unwrap();
    let verdict = compare(&before, &optimized, &options);
    assert!(
        matches!(verdict, Verdict::Same { .. }),
        "{}: {verdict:?}",
        path.display()
    );

    let places = optimized
        .instructions()
        .filter_map(|inst| Some((inst, mutation(&optimized, inst)?)));
    let chosen = Rng::with_seed(0).choose_multiple(places, MUTANTS_OF_EACH);
    assert_eq!(chosen.len(), MUTANTS_OF_EACH);
    let survives = |(inst, (op, operands))| {
        let mut mutant = optimized.clone();
        mutant.edit(|edit| edit.replace(inst, op, operands));
        let is_exposed = matches!(compare(&before, &mutant, &options), Verdict::Different(_));
        (!is_exposed).then(|| format!("{}: {}", path.display(), mutant.show_instruction(inst)))
    };
    chosen.into_iter().filter_map(survives).collect()
}

#[test]
fn the_share_of_mutants_that_is_exposed_does_not_fall() {
    let kernels = files("kernels", ".spvasm");
    let survivors: Vec<_> = kernels
        .par_iter()
        .flat_map_iter(|path| survivors(path))
        .collect();
    let all = kernels.len() * MUTANTS_OF_EACH;
    let exposed = all - survivors.len();
    assert!(
        exposed >= EXPOSED,
        "{exposed} of {all} are exposed, and these are not:\n{}",
        survivors.join("\n")
    );
}
