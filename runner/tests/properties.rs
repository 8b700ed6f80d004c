//! A few seconds of `spvcheck fuzz` on our own passes, always with the same seed.

use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;
use spvcheck::engine::generate;
use spvcheck::engine::ir::Module;
use spvcheck::engine::passes::{Fuel, Pipeline, Registry};
use spvcheck::engine::verify::verify;
use spvcheck::{FuzzConfig, Runner};

/// Fails unless the runs find no fault, and a third of them are changed and compared.
fn fuzz(runs: u64, set: impl FnOnce(&mut FuzzConfig)) {
    let mut config = FuzzConfig::default();
    config.runs = Some(runs);
    config.out_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("findings");
    set(&mut config);
    let report = Runner::new().fuzz(&config).unwrap();
    assert!(report.faulty == 0 && report.same * 3 >= runs, "{report}");
}

#[test]
fn random_passes_keep_shaders_valid_and_their_behaviour() {
    fuzz(60, |_| ());
}

#[test]
fn presets_keep_shaders_valid_and_their_behaviour() {
    for (seed, preset) in [(1, "-O"), (2, "-Os")] {
        fuzz(30, |config| {
            (config.seed, config.passes) = (seed, Some(preset.to_owned()))
        });
    }
}

/// A random list has no pass that needs an argument.
#[test]
fn adapting_passes_keep_shaders_valid_and_their_behaviour() {
    let passes = "--legalize-hlsl --loop-unroll-partial=2 --switch-descriptorset=0:3 \
        --set-spec-const-default-value=0:1 --modify-maximal-reconvergence=remove";
    fuzz(30, |config| config.passes = Some(passes.to_owned()));
}

#[test]
fn passes_keep_mutants_of_their_tests_valid_and_their_behaviour() {
    fuzz(200, |config| config.corpus = vec!["../corpus".into()]);
}

#[test]
fn a_module_is_valid_after_any_rewrite() {
    let pipeline = Pipeline::parse(&Registry::builtin(), ["-O"]).unwrap();
    (0..40).into_par_iter().for_each(|seed| {
        let shader = generate::module(seed, &generate::Config::default());
        let rewrites = pipeline
            .run(&mut shader.clone(), Fuel::UNLIMITED)
            .unwrap()
            .rewrites;
        let (fuel, mut module) = (Rng::with_seed(seed).u64(..=rewrites), shader);
        pipeline.run(&mut module, Fuel::new(fuel)).unwrap();
        let saved = Module::from_words(&module.to_words()).unwrap();
        assert_eq!(verify(&saved), [], "seed {seed}, fuel {fuel}");
    });
}
