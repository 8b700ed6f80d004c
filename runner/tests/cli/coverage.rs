//! How much of a module a comparison ran, as `equiv`, `test` and the library tell it.

use serde_json::{Value, json};
use spvcheck::{Config, Execution, Runner, TestOutcome};

use crate::support::{MODULE, Sandbox};

const INLINE: &str = "; PASSES: --inline-entry-points-exhaustive\n; CHECK: OpIMul\n";

/// Two of its five blocks never run, since no number is less than itself.
fn sandbox() -> Sandbox {
    let guarded = "%never = OpSLessThan %bool %given %given
OpSelectionMerge %done None
OpBranchConditional %never %rare %done
%done = OpLabel
OpReturn
%rare = OpLabel
OpStore %colour %three
OpBranch %rarer
%rarer = OpLabel
OpBranch %done
";
    let thin = MODULE
        .replace("%three =", "%bool = OpTypeBool\n%three =")
        .replace("OpReturn\n", guarded);
    let sandbox = Sandbox::new();
    sandbox
        .write("thin.spvasm", format!("{INLINE}{thin}"))
        .write("whole.spvasm", format!("{INLINE}{MODULE}"));
    sandbox
}

const UNCOVERED: &str = "thin.spvasm:30-32: block %rare never ran\n";

#[test]
fn equiv_counts_and_lists_the_blocks_that_never_ran() {
    let sandbox = sandbox();
    let equiv =
        |flags: &[&str]| sandbox.run(&[&["equiv", "thin.spvasm", "thin.spvasm"], flags].concat());
    equiv(&[])
        .exits(0)
        .shows("3 of 5 blocks ran")
        .lacks("never ran");
    equiv(&["--uncovered"]).exits(0).shows(UNCOVERED);
    equiv(&["--min-coverage=60"]).exits(0);
    equiv(&["--min-coverage=61"])
        .exits(3)
        .shows("inconclusive: 3 of 5 blocks ran, and --min-coverage asks for 61%");
    equiv(&["--min-coverage=101"]).exits(2);
    let report: Value = serde_json::from_str(&equiv(&["--format=json"]).stdout).unwrap();
    assert_eq!(
        report["uncovered"][1],
        json!({ "label": "%rarer", "lines": [33, 34] })
    );

    sandbox
        .run(&["as", "thin.spvasm", "-o", "thin.spv"])
        .exits(0);
    sandbox
        .run(&["equiv", "thin.spv", "thin.spv", "--uncovered"])
        .shows("thin.spv: block %");
}

#[test]
fn the_summary_counts_thinly_covered_tests() {
    let sandbox = sandbox();
    let test = |flags: &[&str]| sandbox.run(&[&["test", "."], flags].concat());
    test(&[])
        .exits(0)
        .shows("2 the same before and after, 1 of them thinly covered")
        .lacks("never ran");
    test(&["--uncovered"])
        .exits(0)
        .shows(UNCOVERED)
        .lacks("whole.spvasm:");
    test(&["--min-coverage=90"])
        .exits(0)
        .shows("1 the same before and after; 1 inconclusive");
    test(&["--min-coverage=90", "--require-execution"])
        .exits(1)
        .shows("3 of 5 blocks ran")
        .shows("--require-execution --min-coverage=90");
}

#[test]
fn results_carry_their_coverage() {
    let (sandbox, mut config) = (sandbox(), Config::default());
    config.min_coverage = Some(100);
    let [thin, whole] = &Runner::new().config(config).run(sandbox.path("")).unwrap()[..] else {
        panic!("there are two tests");
    };
    assert!(matches!(
        thin.outcome,
        TestOutcome::Passed(Execution::Inconclusive(_))
    ));
    assert!(matches!(
        whole.outcome,
        TestOutcome::Passed(Execution::Same)
    ));
    let coverage = thin.coverage.as_ref().unwrap();
    assert_eq!((coverage.blocks_run, coverage.blocks), (3, 5));
    assert_eq!(coverage.uncovered[0].lines, Some(30..=32));
    assert_eq!(whole.coverage.as_ref().unwrap().uncovered, []);
}

#[test]
fn bless_and_audit_take_the_limits() {
    let sandbox = sandbox();
    sandbox
        .run(&["bless", "whole.spvasm", "--force", "--max-steps=1"])
        .exits(0)
        .shows("behaviour was not compared");
    for (steps, executed) in [
        ("--max-steps=1", "0 of the 1"),
        ("--max-steps=100", "1 of the 1"),
    ] {
        sandbox
            .run(&["audit", "whole.spvasm", steps])
            .shows(executed);
    }
}
