//! The runner configured from code, with its results as data.

use spvcheck::{Config, Execution, FaultKind, Runner, TestOutcome, TestResult};

use crate::support::{MODULE, Sandbox};

const INLINE: &str = "; PASSES: --inline-entry-points-exhaustive\n";

fn run(sandbox: &Sandbox, change: impl FnOnce(&mut Config)) -> Vec<TestResult> {
    let mut config = Config::default();
    change(&mut config);
    Runner::new().config(config).run(sandbox.path("")).unwrap()
}

fn kind(test: &TestResult) -> Option<FaultKind> {
    test.failure().map(|failure| failure.kind())
}

#[test]
fn each_test_gives_its_outcome_in_the_order_of_paths() {
    let sandbox = Sandbox::new();
    for (name, lines) in [
        ("a/passes", "; CHECK: OpIMul"),
        ("b", "; CHECK: OpKill"),
        ("c", "; CHECK: OpKill\n; XFAIL: *"),
        ("d", "; CHECK: OpIMul\n; REQUIRES: a-feature"),
        ("e", "; checks nothing"),
    ] {
        sandbox.write(
            &format!("{name}.spvasm"),
            format!("{INLINE}{lines}\n{MODULE}"),
        );
    }
    let [passes, fails, excused, skipped, empty] = &run(&sandbox, |_| ())[..] else {
        panic!("there are five tests");
    };
    assert_eq!(passes.name, "a/passes.spvasm");
    assert!(matches!(
        passes.outcome,
        TestOutcome::Passed(Execution::Same)
    ));
    assert!(matches!(excused.outcome, TestOutcome::FailedAsExpected));
    assert!(matches!(&skipped.outcome, TestOutcome::Skipped(why) if why == "requires a-feature"));
    assert_eq!(
        [fails, empty].map(kind),
        [FaultKind::Expectation, FaultKind::Unusable].map(Some)
    );
    let failure = fails.failure().unwrap();
    assert_eq!(failure.location(), Some((fails.path.to_str().unwrap(), 2)));
    assert!(failure.to_string().contains("the search began here"));

    let forced = run(&sandbox, |config| config.include_ignored = true);
    assert!(matches!(forced[3].outcome, TestOutcome::Passed(_)));
}

#[test]
fn the_configuration_blesses_and_sets_limits() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", format!("{INLINE}{MODULE}"));
    assert_eq!(kind(&run(&sandbox, |config| config.bless = true)[0]), None);

    let starved = run(&sandbox, |config| config.max_steps = Some(1));
    assert!(matches!(
        starved[0].outcome,
        TestOutcome::Passed(Execution::Inconclusive(_))
    ));
    let strict = run(&sandbox, |config| {
        (config.max_steps, config.require_execution) = (Some(1), true)
    });
    assert_eq!(kind(&strict[0]), Some(FaultKind::Unusable));
}

#[test]
fn run_lines_start_the_configured_program() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spvasm",
        format!("; RUN: spvcheck val %s\n; RUN: not false\n{MODULE}"),
    );
    let with =
        |program: &str| kind(&run(&sandbox, |config| config.program = Some(program.into()))[0]);
    assert_eq!(with(env!("CARGO_BIN_EXE_spvcheck")), None);
    assert_eq!(with("absent/spvcheck"), Some(FaultKind::Expectation));
}

#[test]
fn a_folder_without_tests_is_an_error() {
    let error = Runner::new().run(Sandbox::new().path("")).unwrap_err();
    assert!(
        error.message().starts_with("there are no tests in"),
        "{error}"
    );
}
