//! `spvcheck audit`.

use serde_json::{Value, json};

use crate::support::{MODULE, Sandbox};

const PASSES: &str = "; PASSES: --inline-entry-points-exhaustive --eliminate-dead-functions\n";

/// The exit status and the report, for a corpus of one test with each of `headers`.
fn audit(headers: &[&str], flags: &[&str]) -> (Option<i32>, Value) {
    let sandbox = Sandbox::new();
    for (number, header) in headers.iter().enumerate() {
        sandbox.write(
            &format!("corpus/{number}.spvasm"),
            [PASSES, header, MODULE].concat(),
        );
    }
    let run = sandbox.run(&[&["audit", "corpus", "--format", "json"], flags].concat());
    (run.code, serde_json::from_str(&run.stdout).unwrap())
}

const NO_CALL: &str = "; CHECK-NOT: OpFunctionCall\n";
const NO_CALLEE: &str = "; CHECK-NOT: OpReturnValue\n";

#[test]
fn a_test_that_holds_without_its_passes_is_named() {
    let (code, report) = audit(
        &[NO_CALLEE, "; CHECK: OpIMul\n", "; XFAIL: *\n; UNCHANGED\n"],
        &["--named-passes"],
    );
    let vacuous = std::path::Path::new("corpus").join("1.spvasm");
    assert_eq!(
        (code, &report["vacuous_tests"]),
        (Some(1), &json!([vacuous]))
    );
    assert_eq!(
        (&report["audited"], &report["executed"], &report["left_out"]),
        (&json!(2), &json!(2), &json!(1))
    );
}

#[test]
fn a_rewrite_that_is_made_but_not_missed_is_untested() {
    let untested = |header| {
        audit(&[header], &["--named-passes"]).1["untested_rewrites"]
            .as_array()
            .unwrap()
            .clone()
    };
    let (removal, inlining) = (json!("remove-dead-function"), json!("inline-call"));
    assert!(untested(NO_CALL).contains(&removal) && !untested(NO_CALL).contains(&inlining));
    assert!(!untested(NO_CALLEE).contains(&removal));
}

#[test]
fn passes_without_any_test_count_unless_only_named_ones_are_asked_for() {
    let (code, report) = audit(&[NO_CALLEE], &[]);
    assert_eq!(code, Some(1));
    assert!(
        report["untested_rewrites"]
            .as_array()
            .unwrap()
            .contains(&json!("break-to-return"))
    );
    assert_eq!(audit(&[NO_CALLEE], &["--named-passes"]).0, Some(0));
}

#[test]
fn a_failing_test_vouches_for_nothing() {
    let (code, report) = audit(&["; CHECK: OpKill\n"], &["--named-passes"]);
    assert_eq!((code, &report["audited"]), (Some(1), &json!(0)));
    assert_eq!(report["failing_tests"].as_array().unwrap().len(), 1);
}
