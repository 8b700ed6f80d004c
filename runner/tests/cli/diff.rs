//! `spvcheck diff`.

use crate::support::{MODULE, Sandbox};

#[test]
fn other_numbers_are_no_difference() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", MODULE);
    sandbox
        .run(&["opt", "--canonicalize-ids", "a.spvasm", "-o", "b.spv"])
        .exits(0);
    let run = sandbox.run(&["diff", "a.spvasm", "b.spv"]).exits(0);
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", ""));
}

#[test]
fn only_what_changed_is_shown_in_the_first_modules_spellings() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", MODULE)
        .write("b.spvasm", MODULE.replace("%int 3", "%int 4"));
    sandbox
        .run(&["opt", "--canonicalize-ids", "b.spvasm", "-o", "b.spv"])
        .exits(0);
    let run = sandbox.run(&["diff", "a.spvasm", "b.spv"]).exits(1);
    let changes: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| line.starts_with(['-', '+']))
        .collect();
    assert_eq!(
        changes,
        [
            "--- a.spvasm",
            "+++ b.spv",
            "-%three = OpConstant %int 3",
            "+%int_4 = OpConstant %int 4",
            "-%product = OpIMul %int %n %three",
            "+%product = OpIMul %int %n %int_4",
        ]
    );
}

#[test]
fn a_changed_declaration_keeps_its_spelling() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", MODULE)
        .write("b.spvasm", MODULE.replace("%int 3", "%int 4"));
    sandbox
        .run(&["diff", "a.spvasm", "b.spvasm"])
        .exits(1)
        .shows("+%three = OpConstant %int 4")
        .lacks("OpIMul");
}

#[test]
fn one_spelling_never_stands_for_two_ids() {
    let sandbox = Sandbox::new();
    let both = MODULE.replace("%int 3", "%int 4\n%old = OpConstant %int 3");
    sandbox.write("a.spvasm", MODULE).write("b.spvasm", both);
    sandbox
        .run(&["diff", "a.spvasm", "b.spvasm"])
        .exits(1)
        .shows("+%product = OpIMul %int %n %int_4");
}

#[test]
fn another_version_is_only_a_warning() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", MODULE)
        .write("b.spvasm", format!("; Version: 1.3\n{MODULE}"));
    sandbox
        .run(&["diff", "a.spvasm", "b.spvasm"])
        .exits(0)
        .shows("b.spvasm is 1.3");
}

#[test]
fn a_module_that_cannot_be_read_is_named() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", MODULE)
        .write("b.spvasm", "OpNop\nOpUnknown(9, 1)\n");
    sandbox
        .run(&["diff", "a.spvasm", "b.spvasm"])
        .exits(2)
        .shows("b.spvasm:2");
}
