//! Whole suites from lit: other suffixes, excluded folders, parameters and `%tool`.

use crate::support::{MODULE, Run, Sandbox};

const PASSING: &str = "// RUN: echo hi | FileCheck %s\n// CHECK: hi\n";

fn run_lines(lines: &str, flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", lines)
        .run(&[&["test", "a.spvasm"], flags].concat())
}

#[test]
fn suffixes_add_tests_with_any_comment_mark() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "spvcheck.toml",
            "suffixes = [\".cl\", \"py\", \".ll\"]\nexcludes = [\"old\", \"new/broken.cl\"]\n",
        )
        .write("new/a.cl", PASSING)
        .write("b.py", "# RUN: true\n")
        .write("new/broken.cl", "// RUN: false\n")
        .write("new/old/c.cl", "// RUN: false\n");
    sandbox
        .run(&["test", "."])
        .exits(0)
        .shows("2 passed")
        .lacks("warning");
    // A quote that is never closed must not hide the lines after it.
    sandbox.write("d.ll", "; RUN: true\n@a = c\"\n; RUN: false\n");
    sandbox.run(&["test", "."]).exits(1).shows("d.ll:3");
}

#[test]
fn a_file_with_run_lines_that_is_passed_over_is_mentioned() {
    let sandbox = Sandbox::new();
    sandbox.write("a.cl", PASSING).write("README.md", PASSING);
    sandbox
        .run(&["test", "."])
        .exits(2)
        .shows("a.cl is no test")
        .shows("suffixes = [\".cl\"]");
    sandbox
        .write("b.spvasm", "; RUN: true\n")
        .write("c.cl", PASSING);
    sandbox
        .run(&["test", "."])
        .exits(0)
        .shows("a.cl and 1 more are no tests");
    sandbox.run(&["test", "a.cl"]).exits(0).shows("1 passed");
}

#[test]
fn a_parameter_is_a_substitution_and_a_feature() {
    let lines =
        "; REQUIRES: level=3, fast\n; RUN: echo %{level} | FileCheck %s\n; CHECK: {{^3$}}\n";
    run_lines(lines, &["--param", "level=3", "-Dfast"])
        .exits(0)
        .shows("1 passed");
    run_lines(lines, &["--param", "level=2", "-Dfast"])
        .exits(0)
        .shows("1 ignored");
}

#[test]
fn tool_is_our_own_optimizer_or_the_one_given() {
    let lines = format!(
        "; RUN: %tool -O %s -o - | spvcheck dis - | FileCheck %s\n; CHECK-NOT: OpFunctionCall\n{MODULE}"
    );
    run_lines(&lines, &[]).exits(0);
    run_lines(
        "; RUN: %tool | FileCheck %s\n; CHECK: one two\n",
        &["--tool", "echo one two"],
    )
    .exits(0);
}

#[test]
fn a_file_is_read_when_its_command_runs() {
    let lines = "; RUN: echo dark > %t\n; RUN: echo very-%{readfile:%t}! | FileCheck %s\n; CHECK: very-dark!\n";
    run_lines(lines, &[]).exits(0);
    run_lines("; RUN: echo %{readfile:%t}\n", &[])
        .exits(1)
        .shows("cannot read");
}

#[test]
fn env_alone_prints_the_environment() {
    run_lines(
        "; RUN: env SHADE=dark | FileCheck %s\n; CHECK: SHADE=dark\n",
        &[],
    )
    .exits(0);
    run_lines("; RUN: env -i A=1 | count 1\n", &[]).exits(0);
    run_lines("; RUN: env not\n", &[])
        .exits(1)
        .shows("needs a command");
}

#[cfg(unix)]
#[test]
fn a_command_that_stops_reading_does_not_fail_the_one_before_it() {
    run_lines(
        "; RUN: seq 300000 | head -n 1 | FileCheck %s\n; CHECK: 1\n",
        &[],
    )
    .exits(0);
    run_lines(
        "; RUN: echo %{fs-src-root} | FileCheck %s\n; CHECK: {{^/$}}\n",
        &[],
    )
    .exits(0);
}
