//! The command that a failure suggests works, and helps.

#[cfg(unix)]
use crate::support::Run;
use crate::support::{MODULE, Sandbox};

/// Runs the last command that the failure of this test suggests.
#[cfg(unix)]
fn follow(sandbox: &Sandbox, header: &str, flags: &[&str], name: &str) -> Run {
    sandbox.write("a b.spvasm", [header, MODULE].concat());
    let failed = sandbox
        .run(&[&["test", "a b.spvasm"], flags].concat())
        .exits(1);
    let line = failed
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix(&format!("{name}:")));
    let words = shlex::split(line.expect(&failed.stdout)).unwrap();
    sandbox.run(&words[1..].iter().map(String::as_str).collect::<Vec<_>>())
}

#[cfg(unix)]
#[test]
fn each_kind_of_failure_has_its_command() {
    let sandbox = Sandbox::new();
    follow(
        &sandbox,
        "; PASSES: -O\n; CHECK: OpFunctionCall\n",
        &[],
        "trace",
    )
    .exits(0)
    .shows("-%tripled = OpFunctionCall");
    follow(
        &sandbox,
        "; PASSES: -O\n; EXECUTE: %level = 2 -> %colour = 5\n",
        &[],
        "run",
    )
    .exits(0)
    .shows("%given = 2");

    let spvcheck = env!("CARGO_BIN_EXE_spvcheck");
    let spoil = format!(
        "[ -n \"$4\" ] || exec cp \"$1\" \"$3\"\n'{spvcheck}' dis \"$1\" | sed s/OpIMul/OpIAdd/ | '{spvcheck}' as - -o \"$3\""
    );
    sandbox.script("spoil", &spoil);
    follow(
        &sandbox,
        "; PASSES: --ccp\n; CHECK: OpIMul\n",
        &["--tool", "./spoil"],
        "bisect",
    )
    .exits(0)
    .shows("--ccp");
}

#[test]
fn no_error_prints_a_binary() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", MODULE)
        .run(&["as", "a.spvasm", "-o", "a.spv"])
        .exits(0);
    sandbox.write("a.amber", sandbox.bytes("a.spv")).write(
        "b.spvasm",
        "; RUN: cat a.spv && false\n; RUN: not cat a.spv\n",
    );
    sandbox.write("checks", "CHECK: nothing\n");
    for args in [
        &["run", "a.amber"][..],
        &["test", "a.amber", "b.spvasm", "a.spv"],
        &[
            "match",
            "checks",
            "--input-file",
            "a.spv",
            "--dump-input",
            "never",
        ],
    ] {
        let run = sandbox.run(args);
        let text = [run.stdout, run.stderr].concat();
        assert!(
            text.contains("error")
                && !text.contains(
                    |c: char| c.is_control() && c != '\n' || "\u{fffd}\u{2400}".contains(c)
                ),
            "{text}"
        );
    }
}
