//! Passes keep generated shaders valid, and their behaviour the same.
//!
//! `SPVCHECK_PROGRAMS` says how many shaders each test tries, and `SPVCHECK_SEED` which comes first.
//! `SPVCHECK_KEEP` names a folder that gets every shader and every output, for other tools to check.

mod generator;

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rayon::prelude::*;
use spvcheck::engine::binary::words_to_bytes;
use spvcheck::engine::ir::Module;
use spvcheck::engine::passes::{Fuel, Pipeline, Registry};
use spvcheck::engine::text::{Assembler, TargetEnv};
use spvcheck::{Execution, Runner, TestOutcome};

const DEFAULT_PROGRAMS: u64 = 40;
/// A long run shows only its first faults.
const SHOWN_FAULTS: usize = 20;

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
    let shaders: String = (0..200).map(generator::shader).collect();
    let words: BTreeSet<&str> = shaders.split_whitespace().collect();
    let wanted = "OpLoopMerge Unroll OpSwitch OpKill OpReturnValue OpFunctionCall OpPhi OpSelect \
        OpTypeStruct OpTypeArray OpTypeMatrix Private StorageBuffer OpCopyMemory OpAccessChain \
        OpSpecConstantOp OpLine OpFMul OpSDiv OpLogicalAnd OpVectorShuffle OpCompositeInsert \
        Volatile Coherent NonWritable NonUniform PushConstant NoSignedWrap Invariant FPFastMathMode \
        Sample HelperInvocation OpGroupNonUniformBroadcastFirst SignedZeroInfNanPreserve";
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

fn kept_in() -> Option<PathBuf> {
    std::env::var_os("SPVCHECK_KEEP").map(PathBuf::from)
}

/// Runs the flags that `choose` gives on each seed's shader: to the end, and to a random rewrite.
fn check(name: &str, choose: impl Fn(&mut Rng) -> Vec<String> + Sync) {
    let try_seed = |seed: u64| -> Result<Execution, String> {
        let mut rng = Rng::with_seed(!seed);
        let trial = Trial {
            name: format!("{name}-seed-{seed}"),
            flags: choose(&mut rng),
            source: generator::shader(seed),
        };
        let whole = trial.test(u64::MAX)?;
        let fuel = rng.u64(..trial.replay(u64::MAX).max(1));
        trial.test(fuel)?;
        if kept_in().is_some() {
            trial.replay(fuel);
        }
        Ok(whole)
    };
    let outcomes: Vec<_> = seeds().into_par_iter().map(try_seed).collect();
    let faults: Vec<_> = outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .collect();
    for fault in faults.iter().take(SHOWN_FAULTS) {
        println!("{fault}\n");
    }
    let is_compared = |outcome: &&Result<_, _>| matches!(outcome, Ok(Execution::Same));
    let (total, compared) = (outcomes.len(), outcomes.iter().filter(is_compared).count());
    println!("{name}: {total} shaders, {compared} changed and compared");
    assert_eq!(faults.len(), 0, "of {total} shaders show a fault");
    assert!(
        compared * 2 >= total.max(1),
        "too few shaders were changed and compared"
    );
}

/// One shader and the passes to run on it.
struct Trial {
    name: String,
    flags: Vec<String>,
    source: String,
}

impl Trial {
    /// Runs it as a test file, which is left behind if it fails.
    fn test(&self, fuel: u64) -> Result<Execution, String> {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.spvasm", self.name));
        let (source, flags) = (&self.source, self.flags.join(" "));
        let text = format!(
            "{source}; PASSES: {flags} --preserve-numeric-ids --fuel={fuel}\n; CHECK: OpMemoryModel\n"
        );
        fs::write(&path, text).expect("the target folder is writable");
        let test = Runner::new()
            .run(&path)
            .expect("the file is there")
            .remove(0);
        match test.outcome {
            TestOutcome::Passed(execution) => {
                fs::remove_file(&path).expect("the target folder is writable");
                Ok(execution)
            }
            TestOutcome::Failed(failure) => {
                Err(format!("{failure}\n\nspvcheck bisect {}", path.display()))
            }
            other => panic!("{} has no conditions, yet gave {other:?}", self.name),
        }
    }

    /// Runs the passes alone, keeps the binaries if that is asked for, and counts the rewrites.
    fn replay(&self, fuel: u64) -> u64 {
        let env =
            TargetEnv::from_version_comment(&self.source).expect("a shader gives its version");
        let assembler = Assembler::new().target_env(env).preserve_numeric_ids(true);
        let input = assembler
            .assemble(&self.source)
            .expect("a shader assembles")
            .words;
        let mut module = Module::from_words(&input).expect("a shader loads");
        let pipeline =
            Pipeline::parse(&Registry::builtin(), &self.flags).expect("the flags are known");
        let report = pipeline
            .run(&mut module, Fuel::new(fuel))
            .expect("the test passed");
        if let Some(folder) = kept_in() {
            for (stage, words) in [
                ("input".to_owned(), input),
                (format!("fuel-{fuel}"), module.to_words()),
            ] {
                let path = folder.join(format!("{}-{stage}.spv", self.name));
                fs::write(path, words_to_bytes(&words))
                    .expect("SPVCHECK_KEEP is a writable folder");
            }
        }
        report.rewrites
    }
}
