//! Tests with lit's `RUN` lines.

use crate::support::{MODULE, Run, Sandbox};

/// Runs a test that has `lines` as comments, with no program on the path.
fn run_in(sandbox: &Sandbox, name: &str, lines: &str) -> Run {
    let header: String = lines.lines().flat_map(|line| ["; ", line, "\n"]).collect();
    sandbox
        .write(name, header + MODULE)
        .command(&["test", name])
        .env("PATH", "")
        .output()
        .unwrap()
        .into()
}

fn run(lines: &str) -> Run {
    run_in(&Sandbox::new(), "case.spvasm", lines)
}

#[test]
fn spvcheck_and_filecheck_need_no_other_program() {
    let lines = "RUN: spvcheck opt --inline-entry-points-exhaustive %s -o %t.spv\n\
                 RUN: spvcheck dis %t.spv \\\n\
                 RUN:   | FileCheck %s --check-prefix=OUT\n";
    run(&format!("{lines}OUT-NOT: OpFunctionCall"))
        .exits(0)
        .shows("1 passed");
    run(&format!("{lines}OUT: OpFunctionCall"))
        .exits(1)
        .shows("`FileCheck` exited with status 1")
        .shows("case.spvasm:2")
        .shows("expected text not found");
}

#[test]
fn a_line_succeeds_as_in_a_shell_with_pipefail() {
    for (line, status) in [
        ("false | true", 1),
        ("true && false", 1),
        ("false || true", 0),
        ("false; true", 0),
        ("false && true || false", 1),
        ("not false | not not true", 0),
        ("! true", 1),
        ("not --crash false", 1),
        ("not no-such-program", 1),
        ("no-such-program || true", 1),
    ] {
        assert_eq!(run(&format!("RUN: {line}")).code, Some(status), "{line}");
    }
}

#[test]
fn redirects_and_builtins_work_on_files() {
    run("RUN: mkdir -p %t/a && mkdir %t/a && cd %t/a\n\
         RUN: echo -n one > 1.txt && echo -e ' two\\nthree' >> 1.txt\n\
         RUN: not cat absent 2> errors && not cat absent 2>&1 | diff - errors\n\
         RUN: cat *.txt | count 2\n\
         RUN: FileCheck %s < 1.txt\n\
         RUN: cd .. && rm -rf a && not rm a\n\
         CHECK: {{^}}one two{{$}}")
    .exits(0);
}

#[test]
fn the_environment_reaches_commands() {
    run("RUN: echo A | not FileCheck %s\n\
         RUN: echo A | env FILECHECK_OPTS=-ignore-case FileCheck %s\n\
         RUN: export FILECHECK_OPTS=-ignore-case\n\
         RUN: echo A | FileCheck %s\n\
         RUN: echo A | not env -u FILECHECK_OPTS FileCheck %s\n\
         CHECK: a")
    .exits(0);
}

#[test]
fn a_path_stays_one_word() {
    let sandbox = Sandbox::new();
    run_in(
        &sandbox,
        "it's a; b & %t [x]/c d.spvasm",
        "RUN: cat %s > %t && diff %t %S/*.spvasm",
    )
    .exits(0);
}

#[test]
fn definitions_apply_from_their_line_on() {
    run("DEFINE: %{text} = one\n\
         DEFINE: %{say} = echo %{text} %%s\n\
         RUN: %{say} | FileCheck %s --check-prefix=ONE\n\
         REDEFINE: %{text} = two\n\
         RUN: %{say} | not FileCheck %s --check-prefix=ONE\n\
         ONE: one %s")
    .exits(0);
    run("REDEFINE: %{text} = one\nRUN: true")
        .exits(1)
        .shows("not defined yet");
}

#[test]
fn conditions_and_substitutions_come_from_the_nearest_config() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "spvcheck.toml",
        "features = ['gpu']\n[substitutions]\n'%fail' = 'not true'\n",
    );
    let run = |lines| run_in(&sandbox, "below/case.spvasm", lines);
    run("REQUIRES: gpu && !cpu\nRUN: not %fail")
        .exits(0)
        .shows("1 passed");
    run("REQUIRES: gpu, cpu\nRUN: false")
        .exits(0)
        .shows("1 ignored");
    run("UNSUPPORTED: cpu, g{{.*}}\nRUN: false")
        .exits(0)
        .shows("1 ignored");
    run("XFAIL: gpu\nRUN: false").exits(0);
    run("XFAIL: cpu\nRUN: false").exits(1);
    run("REQUIRES: gpu cpu\nRUN: true")
        .exits(1)
        .shows("case.spvasm:1");

    sandbox.write("below/spvcheck.toml", "\nfeature = []\n");
    run("RUN: true").exits(1).shows("spvcheck.toml:2");
}

#[test]
fn xfail_does_not_excuse_a_malformed_line() {
    run("XFAIL: *\nRUN: false\nRUN: echo 'open")
        .exits(1)
        .shows("quote is not closed");
}

#[cfg(unix)]
#[test]
fn a_command_that_runs_too_long_is_killed_and_is_no_expected_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("case.spvasm", "; XFAIL: *\n; RUN: not sleep 600 | cat\n");
    sandbox
        .run(&["test", "case.spvasm", "--timeout", "0.1"])
        .exits(1)
        .shows("still running");
}

#[cfg(unix)]
#[test]
fn only_not_crash_expects_a_crash() {
    run("RUN: not /bin/sh -c 'kill -9 $$'")
        .exits(1)
        .shows("signal");
    run("RUN: not --crash /bin/sh -c 'kill -9 $$'").exits(0);
}
