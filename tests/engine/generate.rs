//! Generated shaders and mutants are what they promise to be.

use std::collections::BTreeSet;

use spvcheck_engine::equiv::{self, Settings, Verdict};
use spvcheck_engine::generate::{self, Config, Feature};
use spvcheck_engine::passes::{Fuel, Pipeline, Registry};
use spvcheck_engine::text::disassemble;
use spvcheck_engine::verify::verify;

fn words_of(texts: impl Iterator<Item = String>) -> BTreeSet<String> {
    let all: String = texts.collect();
    all.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn a_seed_always_gives_the_same_shader() {
    let shader = |seed| generate::assembly(seed, &Config::default());
    assert_eq!(shader(7), shader(7));
    assert_ne!(shader(7), shader(8));
}

#[test]
fn shaders_are_valid() {
    let mut config = Config::default();
    for seed in 0..150 {
        config.feature_percent = if seed < 100 { 25 } else { 100 };
        assert_eq!(verify(&generate::module(seed, &config)), [], "seed {seed}");
    }
}

#[test]
fn shaders_end_and_have_no_hazard() {
    let (mut config, mut settings) = (Config::default(), Settings::default());
    (config.feature_percent, config.statements) = (60, 12);
    (settings.must_be_defined, settings.options.inputs) = (true, 8);
    let mut same = 0;
    for seed in 0..30 {
        let shader = generate::module(seed, &config);
        match equiv::examine(&shader, &shader, &settings).verdict {
            Verdict::Different(hazard) => panic!("seed {seed}: {hazard}"),
            verdict => same += u32::from(matches!(verdict, Verdict::Same { .. })),
        }
    }
    assert!(same >= 24, "only {same} shaders could be judged");
}

#[test]
fn shaders_cover_the_language() {
    let words = words_of((0..300).map(|seed| generate::assembly(seed, &Config::default())));
    let wanted = "OpLoopMerge Unroll OpSwitch OpKill OpReturnValue OpFunctionCall OpPhi OpSelect \
        OpTypeStruct OpTypeArray OpTypeMatrix Private StorageBuffer OpCopyMemory OpAccessChain \
        OpSpecConstantOp OpLine DebugDeclare DebugValue OpFMul OpSDiv OpLogicalAnd OpVectorShuffle \
        OpCompositeInsert OpSConvert OpFConvert -128 -9223372036854775808 OpBitFieldInsert \
        OpImageFetch OpImageWrite OpImageSampleImplicitLod OpDPdx OpAtomicIAdd OpControlBarrier \
        Aligned Volatile Coherent NonWritable NonUniform PushConstant NoSignedWrap Invariant \
        FPFastMathMode Sample HelperInvocation OpGroupNonUniformBroadcastFirst SignedZeroInfNanPreserve";
    for word in wanted.split_whitespace() {
        assert!(words.contains(word), "no shader has {word}");
    }
}

#[test]
fn a_shader_has_only_what_the_configuration_allows() {
    let mut config = Config::default();
    (config.features, config.feature_percent) = (vec![Feature::WideIntegers], 100);
    (config.functions, config.control_flow) = (0, false);
    let words = words_of((0..30).map(|seed| generate::assembly(seed, &config)));
    assert!(words.contains("Int64"));
    for word in [
        "Int8",
        "OpTypeImage",
        "OpFunctionCall",
        "OpBranchConditional",
        "OpSwitch",
    ] {
        assert!(!words.contains(word), "a shader has {word}");
    }
}

#[test]
fn mutants_are_valid_and_of_every_kind() {
    let mut config = Config::default();
    (config.features, config.statements) = (Vec::new(), 10);
    let mutants = (0..200).filter_map(|seed| {
        let shader = generate::module(seed / 10, &config);
        let mutant = generate::mutant(&shader, seed)?;
        assert_eq!(verify(&mutant), [], "seed {seed}");
        assert_ne!(mutant.to_words(), shader.to_words(), "seed {seed}");
        Some(disassemble(&mutant.to_words()).unwrap())
    });
    let mutants: Vec<_> = mutants.collect();
    assert!(mutants.len() > 190, "only {} mutants", mutants.len());
    let words = words_of(mutants.into_iter());
    for word in ["OpSConvert", "RelaxedPrecision", "Volatile"] {
        assert!(words.contains(word), "no mutant has {word}");
    }
}

/// Narrow integers wrap often, and code without branches is nearly all arithmetic.
#[test]
fn simplification_settles_and_keeps_every_value() {
    let mut config = Config::default();
    (config.features, config.feature_percent) = (vec![Feature::NarrowIntegers], 100);
    (config.functions, config.control_flow) = (0, false);
    let flags = [
        "--ssa-rewrite",
        "--simplify-instructions",
        "--optimize-values",
    ];
    let pipeline = Pipeline::parse(&Registry::builtin(), flags).unwrap();
    let mut settings = Settings::default();
    settings.options.inputs = 8;
    let mut fired = BTreeSet::new();
    for seed in 0..60 {
        let before = generate::module(seed, &config);
        let mut after = before.clone();
        let report = pipeline.run(&mut after, Fuel::new(2_000)).unwrap();
        assert!(
            report.rewrites < 2_000,
            "seed {seed}: the rules do not settle"
        );
        assert_eq!(verify(&after), [], "seed {seed}");
        if let Verdict::Different(found) = equiv::examine(&before, &after, &settings).verdict {
            panic!("seed {seed}: {found}");
        }
        let counts = report.passes.into_iter().flat_map(|pass| pass.counts);
        fired.extend(counts.map(|(name, _)| name));
    }
    assert!(
        fired.len() >= 30,
        "only these rewrites were made: {fired:?}"
    );
}
