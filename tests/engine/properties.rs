//! Passes keep generated shaders valid, and their behaviour the same.
//!
//! `SPVCHECK_PROGRAMS` says how many shaders each test tries, and `SPVCHECK_SEED` which comes first.
//! `SPVCHECK_KEEP` names a folder that gets every shader and every output, for other tools to check.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rayon::prelude::*;
use spvcheck_engine::binary::words_to_bytes;
use spvcheck_engine::interp::{self, Verdict};
use spvcheck_engine::ir::Module;
use spvcheck_engine::passes::{Fuel, Pipeline, Registry};
use spvcheck_engine::text::{Assembler, TargetEnv};
use spvcheck_engine::verify::verify;

use crate::generator;

const DEFAULT_PROGRAMS: u64 = 40;
/// Each fault takes a search to explain, so a long run explains only the first ones.
const EXPLAINED_FAULTS: usize = 20;

#[test]
fn random_passes_keep_shaders_valid_and_their_behaviour() {
    let registry = Registry::builtin();
    check("passes", |rng| {
        let mut pass = || rng.choice(registry.passes()).map(|pass| pass.name());
        let mut flags: Vec<String> = (0..10)
            .filter_map(|_| pass())
            .map(|name| format!("--{name}"))
            .collect();
        flags.truncate(rng.usize(1..=flags.len()));
        flags
    });
}

#[test]
fn presets_keep_shaders_valid_and_their_behaviour() {
    check("presets", |rng| {
        vec![if rng.bool() { "-O" } else { "-Os" }.to_owned()]
    });
}

#[test]
fn a_seed_always_gives_the_same_shader() {
    assert_eq!(generator::shader(7), generator::shader(7));
    assert_ne!(generator::shader(7), generator::shader(8));
}

#[test]
fn shaders_cover_the_language() {
    let shaders: String = (0..DEFAULT_PROGRAMS).map(generator::shader).collect();
    let words: BTreeSet<&str> = shaders.split_whitespace().collect();
    let wanted = "OpLoopMerge Unroll OpSwitch OpKill OpReturnValue OpFunctionCall OpPhi OpSelect \
        OpTypeStruct OpTypeArray OpTypeMatrix Private StorageBuffer OpCopyMemory OpAccessChain \
        OpSpecConstantOp OpLine OpFMul OpSDiv OpLogicalAnd OpVectorShuffle OpCompositeInsert";
    for word in wanted.split_whitespace() {
        assert!(words.contains(word), "no shader has {word}");
    }
}

fn seeds() -> Range<u64> {
    let setting = |name, default| match std::env::var(name) {
        Ok(text) => text
            .parse()
            .unwrap_or_else(|_| panic!("{name} must be a number")),
        Err(_) => default,
    };
    let first = setting("SPVCHECK_SEED", 0);
    first..first + setting("SPVCHECK_PROGRAMS", DEFAULT_PROGRAMS)
}

/// Runs the flags that `choose` gives on each seed's shader: to the end, and to a random rewrite.
fn check(name: &str, choose: impl Fn(&mut Rng) -> Vec<String> + Sync) {
    let outcomes = seeds().into_par_iter().map(|seed| {
        let mut rng = Rng::with_seed(!seed);
        let trial = Trial::new(name, seed, choose(&mut rng));
        let outcome = trial.run(u64::MAX).and_then(|whole| {
            let fuel = rng.u64(..whole.rewrites.max(1));
            trial.run(fuel).map(|_| whole)
        });
        outcome.map_err(|fault| (seed, trial.flags, fault))
    });
    let (passed, failed): (Vec<Passed>, Vec<_>) = outcomes.partition_map(|outcome| match outcome {
        Ok(passed) => rayon::iter::Either::Left(passed),
        Err(failed) => rayon::iter::Either::Right(failed),
    });
    let (faults, total) = (failed.len(), failed.len() + passed.len());
    for (seed, flags, fault) in failed.into_iter().take(EXPLAINED_FAULTS) {
        println!("{}\n", Trial::new(name, seed, flags).explain(fault));
    }
    let rewrites: u64 = passed.iter().map(|passed| passed.rewrites).sum();
    let compared = passed.iter().filter(|passed| passed.was_compared).count();
    println!("{name}: {total} shaders, {rewrites} rewrites, {compared} changed and compared");
    assert_eq!(faults, 0, "{faults} of {total} shaders show a fault");
    assert!(
        compared * 2 >= total.max(1),
        "too few shaders were changed and compared"
    );
}

struct Passed {
    rewrites: u64,
    /// Whether the shader changed, and both forms could be run.
    was_compared: bool,
}

struct Fault {
    fuel: u64,
    problem: String,
}

/// One shader and the passes to run on it.
struct Trial {
    name: String,
    flags: Vec<String>,
    pipeline: Pipeline,
    source: String,
    input: Module,
}

impl Trial {
    fn new(test: &str, seed: u64, flags: Vec<String>) -> Trial {
        let source = generator::shader(seed);
        let env = TargetEnv::from_version_comment(&source).expect("a shader gives its version");
        let assembler = Assembler::new().target_env(env).preserve_numeric_ids(true);
        let words = assembler
            .assemble(&source)
            .expect("a shader assembles")
            .words;
        let trial = Trial {
            name: format!("{test}-seed-{seed}"),
            pipeline: Pipeline::parse(&Registry::builtin(), &flags).expect("the flags are known"),
            flags,
            source,
            input: Module::from_words(&words).expect("a shader loads"),
        };
        trial.keep("input", &words);
        if let Some(error) = verify(&trial.input).first() {
            panic!("{} is invalid: {error}", trial.save().display());
        }
        trial
    }

    fn run(&self, fuel: u64) -> Result<Passed, Fault> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.transform_and_compare(fuel)));
        let outcome = outcome.unwrap_or_else(|_| Err("it panicked".to_owned()));
        outcome.map_err(|problem| Fault { fuel, problem })
    }

    fn transform_and_compare(&self, fuel: u64) -> Result<Passed, String> {
        let mut module = self.input.clone();
        let mut run = self.pipeline.start(&mut module, Fuel::new(fuel));
        let mut rewrites = 0;
        while let Some(record) = run.step().map_err(|error| error.to_string())? {
            rewrites += record.rewrites();
            if record.rewrites() > 0 {
                require_valid(run.module(), record.pass)?;
            }
        }
        // What counts is the module as it is written, with its lines in place.
        let words = run.module().to_words();
        self.keep(&format!("fuel-{fuel}"), &words);
        let output = Module::from_words(&words).map_err(|error| error.to_string())?;
        require_valid(&output, "saving")?;
        let was_compared = rewrites > 0
            && match interp::compare(&self.input, &output, &interp::Options::default()) {
                Verdict::Different(difference) => return Err(difference.to_string()),
                verdict => matches!(verdict, Verdict::Same { .. }),
            };
        Ok(Passed {
            rewrites,
            was_compared,
        })
    }

    /// Finds a rewrite before which the module is good and after which it is not.
    fn explain(&self, mut fault: Fault) -> String {
        let mut good = 0;
        while fault.fuel - good > 1 {
            // Doubling finds the scale first, since the fuel may be unlimited.
            let fuel = good.midpoint(fault.fuel).min(good.saturating_mul(2) + 1);
            match self.run(fuel) {
                Ok(_) => good = fuel,
                Err(earlier) => fault = earlier,
            }
        }
        let last = catch_unwind(AssertUnwindSafe(|| {
            let report = self
                .pipeline
                .run(&mut self.input.clone(), Fuel::new(fault.fuel));
            report.ok()?.last
        }));
        let culprit = match last {
            Ok(Some(last)) => format!(
                "--{}, {}, at an {}",
                last.pass,
                last.rewrite.name(),
                last.op
            ),
            _ => "the rewrite did not finish".to_owned(),
        };
        format!(
            "{}: {}\n  culprit: {culprit}\n  spvcheck opt {} --preserve-numeric-ids {} --fuel {} -o -",
            self.name,
            fault.problem,
            self.save().display(),
            self.flags.join(" "),
            fault.fuel,
        )
    }

    /// Writes the shader as a test file.
    fn save(&self) -> PathBuf {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.spvasm", self.name));
        let text = format!("; PASSES: {}\n{}", self.flags.join(" "), self.source);
        fs::write(&path, text).expect("the target folder is writable");
        path
    }

    fn keep(&self, stage: &str, words: &[u32]) {
        if let Some(folder) = std::env::var_os("SPVCHECK_KEEP") {
            let path = Path::new(&folder).join(format!("{}-{stage}.spv", self.name));
            fs::write(path, words_to_bytes(words)).expect("SPVCHECK_KEEP is a writable folder");
        }
    }
}

fn require_valid(module: &Module, after: &str) -> Result<(), String> {
    match verify(module).first() {
        Some(error) => Err(format!("invalid after {after}: {error}")),
        None => Ok(()),
    }
}
