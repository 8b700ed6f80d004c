//! Finding the pass and the rewrite.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::{STRIPES, needing, run, sandbox, stripes_shader, trials};

pub fn all() -> Vec<Trial> {
    let mut all = trials![
        a_wrong_pixel_leads_to_the_one_rewrite_that_causes_it,
        the_readmes_miscompile_is_caught_as_shown,
        the_reported_fuel_is_the_least_that_shows_the_fault,
        a_failed_test_gives_the_input_that_exposes_it,
        invalid_output_and_crashes_are_faults,
        no_fault_and_a_faulty_input_are_told_apart,
    ];
    all.extend(needing(
        cfg!(unix),
        trials![
            a_command_can_define_the_fault,
            a_tool_is_bisected_to_its_pass
        ],
    ));
    all
}

fn a_wrong_pixel_leads_to_the_one_rewrite_that_causes_it() {
    // The first remainder is rewritten too, but its operand is never negative.
    run(&sandbox(), &["bisect", "stripes.amber"])
        .exits(0)
        .shows("pass:    --mask-remainders")
        .shows("rewrite: remainder-as-mask")
        .shows("%column_phase = OpSRem in block %start of %main (stripes.amber:40)")
        .shows("\n+%column_phase = OpBitwiseAnd %int %offset")
        .lacks("\n+%row_phase");
}

fn the_readmes_miscompile_is_caught_as_shown() {
    const README: &str = include_str!(concat!("../../", env!("CARGO_PKG_README")));
    const TEST: &str = include_str!("../../examples/faulty_pass/remainder.spvasm");
    let sandbox = sandbox();
    sandbox.write("remainder.spvasm", TEST);
    let failure = run(&sandbox, &["test", "remainder.spvasm"]).exits(1);
    let culprit = run(&sandbox, &["bisect", "remainder.spvasm"]).exits(0);
    for (start, whole) in [
        ("; PASSES: --mask", TEST),
        ("error: the passes", &failure.stdout),
        ("rewrite:", &culprit.stdout),
    ] {
        let quoted = README.split("```\n").find(|block| block.starts_with(start));
        for part in quoted.expect(start).split("...\n") {
            assert!(whole.contains(part), "{part}\nis not in\n{whole}");
        }
    }
}

fn the_reported_fuel_is_the_least_that_shows_the_fault() {
    let sandbox = sandbox();
    let report: Value = serde_json::from_str(
        &run(&sandbox, &["bisect", "stripes.amber", "--format=json"])
            .exits(0)
            .stdout,
    )
    .unwrap();
    assert_eq!(report["pass"], "mask-remainders");
    let fuel = report["fuel"].as_u64().unwrap();
    for (fuel, status) in [(fuel - 1, 0), (fuel, 1)] {
        run(
            &sandbox,
            &[
                "run",
                "stripes.amber",
                &format!("--passes=-O --mask-remainders --fuel={fuel}"),
            ],
        )
        .exits(status);
    }
}

fn a_failed_test_gives_the_input_that_exposes_it() {
    let sandbox = sandbox();
    sandbox.write(
        "a.spvasm",
        format!(
            "; PASSES: --merge-return --mask-remainders\n; CHECK: OpBitwiseAnd\n{}",
            stripes_shader()
        ),
    );
    run(&sandbox, &["test", "a.spvasm"])
        .exits(1)
        .shows("bisect a.spvasm");
    run(&sandbox, &["bisect", "a.spvasm"])
        .exits(0)
        .shows("--mask-remainders (found")
        .shows("FragCoord")
        .shows(" opt a.spvasm -o out.spvasm --merge-return --mask-remainders");
    // Only the crate's own test binary knows its passes.
    run(&sandbox, &["--spvcheck", "bisect", "a.spvasm"])
        .exits(0)
        .shows("reproduce: cargo test ")
        .shows("--test triage -- --spvcheck opt a.spvasm");
    run(&sandbox, &["--spvcheck", "test", "a.spvasm"])
        .exits(1)
        .shows("--test triage -- --spvcheck test a.spvasm");
}

fn invalid_output_and_crashes_are_faults() {
    let sandbox = sandbox();
    run(
        &sandbox,
        &[
            "bisect",
            "stripes.spvasm",
            "--passes=--merge-return --break-uses --ccp",
        ],
    )
    .exits(0)
    .shows("rewrite: drop-subtraction")
    .shows("made an invalid module");
    run(
        &sandbox,
        &[
            "bisect",
            "stripes.spvasm",
            "--passes=--merge-return --crash --ccp",
        ],
    )
    .exits(0)
    .shows("pass:    --crash")
    .shows("a remainder");
}

fn no_fault_and_a_faulty_input_are_told_apart() {
    let sandbox = sandbox();
    run(&sandbox, &["bisect", "stripes.amber", "--passes=-O"])
        .exits(1)
        .shows("no fault");
    run(&sandbox, &["bisect", "stripes.spvasm"])
        .exits(2)
        .shows("no passes");
    sandbox.write(
        "wrong.amber",
        STRIPES.replace("EQ_RGBA 0 255 0", "EQ_RGBA 0 0 255"),
    );
    run(&sandbox, &["bisect", "wrong.amber"])
        .exits(2)
        .shows("the input already has the fault");
}

fn a_command_can_define_the_fault() {
    let has_call = format!(
        "'{}' dis {{}} | grep -q OpFunctionCall",
        env!("CARGO_BIN_EXE_spvcheck")
    );
    let sandbox = sandbox();
    run(
        &sandbox,
        &[
            "bisect",
            "stripes.spvasm",
            "--passes=-O",
            "--test",
            &has_call,
        ],
    )
    .exits(0)
    .shows("pass:    --inline-calls");
    run(
        &sandbox,
        &[
            "bisect",
            "stripes.spvasm",
            "--passes=-O",
            "--test",
            "./absent {}",
        ],
    )
    .exits(2)
    .shows("status 127");
}

fn a_tool_is_bisected_to_its_pass() {
    let tool = std::env::current_exe().unwrap();
    run(
        &sandbox(),
        &["bisect", "stripes.amber", "--tool", tool.to_str().unwrap()],
    )
    .exits(0)
    .shows("pass:    --mask-remainders")
    .lacks("rewrite:");
}
