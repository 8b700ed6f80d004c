//! Shrinking a module.

use libtest_mimic::Trial;

use crate::{needing, run, sandbox, stripes_shader, trials};

pub fn all() -> Vec<Trial> {
    let mut all = trials![
        a_wrong_pixel_becomes_a_small_test_that_fails,
        a_crash_needs_just_its_instruction,
        without_a_fault_nothing_is_written
    ];
    all.extend(needing(
        cfg!(unix),
        trials![
            a_store_goes_only_if_its_variable_stays_defined,
            an_interrupted_reduction_keeps_its_best_result
        ],
    ));
    all
}

fn code_lines(text: &str) -> usize {
    text.lines()
        .skip_while(|line| !line.contains("= OpFunction "))
        .count()
}

fn a_wrong_pixel_becomes_a_small_test_that_fails() {
    let sandbox = sandbox();
    run(&sandbox, &["reduce", "stripes.amber", "-o", "small.spvasm"]).exits(0);
    let small = sandbox.read("small.spvasm");
    assert!(
        small.contains("; PASSES: --mask-remainders --target-env=spv1.0\n"),
        "{small}"
    );
    assert!(
        small.contains("_phase = OpSRem") && !small.contains("OpUndef"),
        "{small}"
    );
    assert!(
        code_lines(&small) <= code_lines(stripes_shader()) / 2,
        "{small}"
    );
    run(&sandbox, &["test", "small.spvasm"])
        .exits(1)
        .shows("changed what the module computes");
}

fn a_crash_needs_just_its_instruction() {
    let sandbox = sandbox();
    run(
        &sandbox,
        &[
            "reduce",
            "stripes.spvasm",
            "--passes=--merge-return --crash --ccp",
            "-o",
            "small.spvasm",
        ],
    )
    .exits(0);
    let small = sandbox.read("small.spvasm");
    assert!(small.contains("; PASSES: --crash "), "{small}");
    assert_eq!(code_lines(&small), 5, "{small}");
    run(&sandbox, &["val", "small.spvasm"]).exits(0);
}

fn without_a_fault_nothing_is_written() {
    let sandbox = sandbox();
    run(
        &sandbox,
        &["reduce", "stripes.amber", "--passes=-O", "-o", "small.spv"],
    )
    .exits(1)
    .shows("no fault");
    assert!(!sandbox.path("small.spv").exists());
    run(
        &sandbox,
        &[
            "reduce",
            "stripes.spvasm",
            "--passes=--crash",
            "-o",
            "stripes.spvasm",
        ],
    )
    .exits(2)
    .shows("would replace the input");
}

fn listing_has(pattern: &str) -> String {
    format!(
        "'{}' dis {{}} | grep -q '{pattern}'",
        env!("CARGO_BIN_EXE_spvcheck")
    )
}

fn a_store_goes_only_if_its_variable_stays_defined() {
    let local = "%start = OpLabel\n%kept = OpVariable %local Function\nOpStore %kept %one\n%read = OpLoad %int %kept\n";
    let module = stripes_shader()
        .replace("%start = OpLabel\n", local)
        .replace("%column %middle", "%read %middle")
        .replacen("OpDecorate", "OpName %read \"read\"\nOpDecorate", 1)
        .replace(
            "%input = ",
            "%local = OpTypePointer Function %int\n%input = ",
        );
    let sandbox = sandbox();
    sandbox.write("local.spvasm", module);
    run(
        &sandbox,
        &[
            "reduce",
            "local.spvasm",
            "--test",
            &listing_has("OpISub %int %read"),
            "-o",
            "small.spvasm",
        ],
    )
    .exits(0);
    let small = sandbox.read("small.spvasm");
    assert!(
        small.contains("OpStore %kept") || small.contains("OpVariable %local Function %"),
        "{small}"
    );
}

fn an_interrupted_reduction_keeps_its_best_result() {
    let sandbox = sandbox();
    let test = format!(
        "if [ -e progress ]; then kill -INT $PPID; sleep 60; fi; {} || touch progress",
        listing_has("OpFunctionCall")
    );
    run(
        &sandbox,
        &[
            "reduce",
            "stripes.spvasm",
            "--test",
            &test,
            "-o",
            "best.spv",
        ],
    )
    .exits(2)
    .shows("interrupted");
    run(&sandbox, &["val", "best.spv"]).exits(0);
    run(&sandbox, &["dis", "best.spv"]).lacks("OpFunctionCall");
}
