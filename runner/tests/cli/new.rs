//! `spvcheck new`.

use crate::support::{MODULE, Run, Sandbox};

const INLINE: &str = "--inline-entry-points-exhaustive";

fn new(sandbox: &Sandbox, from: &str, flags: &[&str]) -> Run {
    sandbox.write("in.spvasm", MODULE).run(
        &[
            &["new", "corpus/case.spvasm", "--from", from, "--passes"],
            flags,
        ]
        .concat(),
    )
}

#[test]
fn a_binary_becomes_a_test_of_the_same_version_that_needs_its_pass() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in.spvasm", MODULE)
        .run(&["as", "--target-env=spv1.1", "in.spvasm", "-o", "in.spv"])
        .exits(0);
    new(&sandbox, "in.spv", &[INLINE]).exits(0);
    assert!(
        sandbox
            .read("corpus/case.spvasm")
            .contains("; Version: 1.1\n")
    );
    sandbox.run(&["test", "corpus"]).exits(0);
    sandbox
        .run(&["audit", "corpus"])
        .shows("1 audited, 0 vacuous");
}

#[test]
fn an_existing_test_is_replaced_only_by_force() {
    let sandbox = Sandbox::new();
    new(
        sandbox.write("corpus/case.spvasm", "mine"),
        "in.spvasm",
        &[INLINE],
    )
    .exits(2)
    .shows("--force");
    assert_eq!(sandbox.read("corpus/case.spvasm"), "mine");
    new(&sandbox, "in.spvasm", &[INLINE, "--force", "--golden"]).exits(0);
    assert!(
        sandbox
            .read("corpus/case.golden")
            .contains("OpStore %colour %tripled")
    );
    sandbox.run(&["test", "corpus"]).exits(0);
}

#[test]
fn passes_that_do_nothing_give_an_unchanged_test_and_unknown_ones_none() {
    let sandbox = Sandbox::new();
    new(&sandbox, "in.spvasm", &["--merge-retrun"]).exits(2);
    assert!(!sandbox.path("corpus").exists());
    new(&sandbox, "in.spvasm", &["--merge-return"])
        .exits(0)
        .shows("UNCHANGED");
    sandbox.run(&["test", "corpus"]).exits(0);
}
