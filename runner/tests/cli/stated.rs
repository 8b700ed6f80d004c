//! `EXECUTE` lines, and `spvcheck run` on a module.

use crate::support::{MODULE, Run, Sandbox};

const INLINE: &str = "; PASSES: --inline-entry-points-exhaustive\n";

fn test(header: &str) -> Run {
    Sandbox::new()
        .write("a.spvasm", [header, MODULE].concat())
        .run(&["test", "a.spvasm"])
}

#[test]
fn a_stated_value_is_an_expectation() {
    test(&format!(
        "{INLINE}; EXECUTE: %level = 7 -> %colour = 21\n; EXECUTE: -> %colour = 0\n"
    ))
    .exits(0);
    test(&format!(
        "{INLINE}; EXECUTE: %level = 7 -> %colour = 21\n; EXECUTE: %level = -2 -> %colour = 6\n"
    ))
    .exits(1)
    .shows("the run gives %colour = -6")
    .shows("a.spvasm:3");
    test(&format!("{INLINE}; EXECUTE: %level = 7 -> discard\n"))
        .exits(1)
        .shows("%colour = 21");
}

#[test]
fn variables_are_found_in_a_renumbered_output() {
    test("; PASSES: -O --compact-ids\n; EXECUTE: %level = 5 -> %colour = 15\n").exits(0);
}

#[test]
fn a_function_is_run_unless_the_passes_remove_it() {
    test(&format!("{INLINE}; EXECUTE: %triple(4) -> 12\n")).exits(0);
    test(&format!("{INLINE}; EXECUTE: %triple(4) -> 13\n"))
        .exits(1)
        .shows("the run gives 12");
    test("; PASSES: -O\n; EXECUTE: %triple(4) -> 12\n")
        .exits(1)
        .shows("%triple is not in the output");
}

#[test]
fn a_line_may_be_for_one_variant() {
    let header = "; PASSES(KEPT): --ccp\n; PASSES(FLAT): -O\n; EXECUTE(KEPT): %triple(4) -> 12\n; EXECUTE(FLAT): %level = 1 -> %colour = 3\n";
    test(header).exits(0);
}

#[test]
fn a_slip_is_an_error_that_xfail_does_not_excuse() {
    for (line, message) in [
        ("%levl = 1 -> %colour = 3", "did you mean %level?"),
        (
            "%level = 1.5 -> %colour = 3",
            "takes an integer from -2147483648",
        ),
        (
            "%level = 1 2 -> %colour = 3",
            "has room for 1 of the 2 values",
        ),
        (
            "%level = 1 -> %colour = three",
            "`three` should be an integer",
        ),
        (
            "%level = 1, %level = 2 -> %colour = 3",
            "%level is given twice",
        ),
        ("%level = 1 %colour = 3", "needs `->`"),
        ("%level = 1 ->", "states no results"),
        ("%level = 1 -> %colour = _", "nothing is checked"),
        ("%level = 1 -> 3", "each result needs a name"),
        ("%colour = 1 -> %colour = 3", "%colour is an output"),
        ("%level = 1 -> %level = 1", "%level is no output"),
        ("%given = 1 -> %colour = 3", "%given is no input"),
        ("%triple(1, 2) -> 3", "takes 1 arguments, not 2"),
        ("%three(1) -> 3", "%three is no function"),
    ] {
        test(&format!("{INLINE}; EXECUTE: {line}\n; XFAIL: *\n"))
            .exits(1)
            .shows(message)
            .shows("a.spvasm:2");
    }
}

#[test]
fn an_undefined_result_agrees_with_nothing() {
    let module = MODULE.replace("OpIMul %int %n %three", "OpSDiv %int %three %n");
    Sandbox::new()
        .write(
            "a.spvasm",
            format!("{INLINE}; EXECUTE: %level = 0 -> %colour = 0\n{module}"),
        )
        .run(&["test", "a.spvasm"])
        .exits(1)
        .shows("the run gives %colour = _");
}

#[test]
fn older_tests_may_use_the_word() {
    test("; PASSES(EXECUTE): -O\n; EXECUTE: %main = OpFunction\n; EXECUTE-NOT: OpFunctionCall\n")
        .exits(0);
    test(&format!(
        "; EXECUTE the call once\n{INLINE}; CHECK-NOT: OpFunctionCall\n"
    ))
    .exits(0);
}

#[test]
fn bless_fills_in_results_and_replaces_none() {
    let sandbox = Sandbox::new();
    let header = format!("{INLINE}; EXECUTE: %level = 2 ->\n; EXECUTE: %triple(5) ->  \n");
    sandbox
        .write("a.spvasm", [&header, MODULE].concat())
        .run(&["bless", "a.spvasm"])
        .exits(0);
    let filled = format!(
        "{INLINE}; EXECUTE: %level = 2 -> %colour = 6\n; EXECUTE: %triple(5) -> 15  \n{MODULE}"
    );
    assert_eq!(sandbox.read("a.spvasm"), filled);
    sandbox.run(&["test", "a.spvasm"]).exits(0);

    let wrong = filled.replace("= 6", "= 7");
    sandbox
        .write("a.spvasm", &wrong)
        .run(&["bless", "a.spvasm"])
        .exits(1)
        .shows("never replaced");
    assert_eq!(sandbox.read("a.spvasm"), wrong);
}

#[test]
fn run_prints_outputs_and_each_value_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", MODULE)
        .run(&["as", "a.spvasm", "-o", "a.spv"])
        .exits(0);
    let run = |args: &[&str]| sandbox.run(&[&["run"], args].concat());
    assert_eq!(run(&["a.spvasm"]).exits(0).stdout, "%colour = 0\n");
    assert_eq!(
        run(&["a.spvasm", "--input", "%level = 4", "--trace"])
            .exits(0)
            .stdout,
        "a.spvasm:19: %given = 4\na.spvasm:27: %product = 12\na.spvasm:20: %tripled = 12\n%colour = 12\n"
    );
    let traced = run(&["a.spvasm", "--input", "%triple(2)", "--trace"])
        .exits(0)
        .stdout;
    assert_eq!(traced, "a.spvasm:27: %product = 6\n6\n");
    assert_eq!(
        run(&["a.spv", "--input", "%2 = 4", "--passes=-O"])
            .exits(0)
            .stdout,
        "%3 = 12\n"
    );
    run(&["a.spvasm", "--input", "%level = 1 -> %colour = 3"])
        .exits(2)
        .shows("takes no results");
    run(&["a.spvasm", "--image", "a.png"])
        .exits(2)
        .shows("is for an Amber script");
}
