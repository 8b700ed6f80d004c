//! Properties of the passes over calls and returns, and their limits.

use std::error::Error;

use spvcheck_engine::generate::{self, Config};
use spvcheck_engine::grammar::Op;
use spvcheck_engine::interp::{self, Verdict};
use spvcheck_engine::ir::Module;
use spvcheck_engine::passes::{Fuel, PassError, Pipeline, Registry};
use spvcheck_engine::text::assemble;
use spvcheck_engine::verify::verify;

type TestResult<T = ()> = Result<T, Box<dyn Error>>;

const INLINE: &str = "--inline-entry-points-exhaustive";
const CONVENTIONAL: &str =
    "--wrap-opkill --merge-return --inline-entry-points-exhaustive --eliminate-dead-functions";
const LEAN: &str = "--merge-callee-returns --inline-calls --eliminate-dead-functions";

fn load(text: &str) -> TestResult<Module> {
    Ok(Module::from_words(&assemble(text)?.words)?)
}

/// A shader that is mostly calls, returns and branches.
fn program(seed: u64) -> Module {
    let mut config = Config::default();
    (config.features, config.statements) = (Vec::new(), 8);
    generate::module(seed, &config)
}

fn pipeline(flags: &str) -> TestResult<Pipeline> {
    Ok(Pipeline::parse(&Registry::builtin(), flags.split(' '))?)
}

/// The result of `flags` as another tool would read it, and the rewrites made.
fn transform(input: &Module, flags: &str, fuel: Fuel) -> TestResult<(Module, u64)> {
    let mut module = input.clone();
    let rewrites = pipeline(flags)?.run(&mut module, fuel)?.rewrites;
    Ok((Module::from_words(&module.to_words())?, rewrites))
}

fn count(module: &Module, op: Op) -> usize {
    module
        .instructions()
        .filter(|&inst| module.op(inst) == op)
        .count()
}

/// A module of `depth` functions above a leaf. `body` writes each from the name of its callee.
fn tower(depth: usize, body: impl Fn(usize, &str) -> String) -> TestResult<Module> {
    let mut text = format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %f{depth} \"main\"
        OpExecutionMode %f{depth} LocalSize 1 1 1
        %void = OpTypeVoid
        %bool = OpTypeBool
        %true = OpConstantTrue %bool
        %action = OpTypeFunction %void\n"
    );
    for level in 0..=depth {
        text += &format!("%f{level} = OpFunction %void None %action\n%entry{level} = OpLabel\n");
        if let Some(below) = level.checked_sub(1) {
            text += &body(level, &format!("%f{below}"));
        }
        text += "OpReturn\nOpFunctionEnd\n";
    }
    load(&text)
}

#[test]
fn random_programs_stay_valid_and_behave_the_same() -> TestResult {
    let (mut compared, mut flattened) = (0, 0);
    for seed in 0..30 {
        let input = program(seed);
        for flags in [CONVENTIONAL, LEAN] {
            let (output, _) = transform(&input, flags, Fuel::UNLIMITED)?;
            assert_eq!(verify(&output), [], "seed {seed}, {flags}");
            let verdict = interp::compare(&input, &output, &interp::Options::default());
            assert!(
                !matches!(verdict, Verdict::Different(_)),
                "seed {seed}, {flags}: {verdict:?}"
            );
            compared += u32::from(matches!(verdict, Verdict::Same { .. }));
            flattened += u32::from(count(&output, Op::FunctionCall) == 0);
        }
    }
    assert!(
        compared > 45 && flattened > 30,
        "{compared} ran, {flattened} lost all calls"
    );
    Ok(())
}

#[test]
fn the_passes_can_stop_after_any_rewrite() -> TestResult {
    let mut stops = 0;
    for seed in 100..115 {
        let input = program(seed);
        for flags in [CONVENTIONAL, LEAN] {
            let (_, total) = transform(&input, flags, Fuel::UNLIMITED)?;
            for limit in 0..total.min(12) {
                let (output, _) = transform(&input, flags, Fuel::new(limit))?;
                assert_eq!(verify(&output), [], "seed {seed}, {flags}, fuel {limit}");
                stops += 1;
            }
        }
    }
    assert!(stops > 60, "only {stops} stops");
    Ok(())
}

#[test]
fn one_unit_of_fuel_inlines_one_call() -> TestResult {
    let calls = |_, callee: &str| -> String {
        (0..5)
            .map(|n| format!("%call{n} = OpFunctionCall %void {callee}\n"))
            .collect()
    };
    let input = tower(1, calls)?;
    for spent in 0..=5 {
        let (output, _) = transform(&input, INLINE, Fuel::new(spent))?;
        assert_eq!(count(&output, Op::FunctionCall) as u64, 5 - spent);
    }
    Ok(())
}

#[test]
fn exponential_growth_is_refused_before_anything_is_copied() -> TestResult {
    let mut module = tower(80, |level, callee| {
        format!(
            "%a{level} = OpFunctionCall %void {callee}\n%b{level} = OpFunctionCall %void {callee}\n"
        )
    })?;
    let before = module.to_words();
    let refusal = pipeline(INLINE)?.run(&mut module, Fuel::UNLIMITED).err();
    assert!(matches!(
        refusal.map(|run| run.error),
        Some(PassError::TooLarge { .. })
    ));
    assert_eq!(module.to_words(), before);
    Ok(())
}

#[test]
fn a_call_stays_where_constructs_would_nest_too_deeply() -> TestResult {
    let in_selection = |level, callee: &str| {
        format!(
            "OpSelectionMerge %merge{level} None
            OpBranchConditional %true %then{level} %merge{level}
            %then{level} = OpLabel
            %call{level} = OpFunctionCall %void {callee}
            OpBranch %merge{level}
            %merge{level} = OpLabel\n"
        )
    };
    for (depth, calls) in [(1023, 0), (1024, 1)] {
        let (output, _) = transform(&tower(depth, in_selection)?, CONVENTIONAL, Fuel::UNLIMITED)?;
        assert_eq!(count(&output, Op::FunctionCall), calls, "at depth {depth}");
        assert_eq!(count(&output, Op::SelectionMerge), depth);
    }
    Ok(())
}
