//! `--tool`: another optimizer in the engine's place.
#![cfg(unix)]

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::support::{MODULE, Run, Sandbox};

fn sandbox_with(tool: &str, header: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .script("tool", tool)
        .write("case.spvasm", format!("{header}\n{MODULE}"));
    sandbox
}

fn test(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["test", "case.spvasm", "--tool", "./tool"], flags].concat())
}

#[test]
fn flags_reach_the_tool_as_words_less_those_about_text() {
    let header = "; PASSES: --theirs '$(touch x) y' --raw-id --preserve-numeric-ids --target-env spv1.5\n; UNCHANGED";
    let sandbox = sandbox_with(
        r#"cp "$1" "$3"; shift 3; printf '%s\n' "$@" > flags"#,
        header,
    );
    test(&sandbox, &[]).exits(0);
    assert_eq!(
        sandbox.read("flags"),
        "--theirs\n$(touch x) y\n--target-env=spv1.5\n"
    );
}

#[test]
fn each_way_to_fail_is_told_apart() {
    for (tool, cause) in [
        ("echo no thanks >&2; exit 1", "no thanks"),
        ("kill -KILL $$", "was ended by signal"),
        ("true", "wrote no output"),
        (r#"echo hello > "$3""#, "wrote no SPIR-V binary"),
        (r#"head -c 48 "$1" > "$3""#, "./tool made an invalid module"),
    ] {
        test(&sandbox_with(tool, "; PASSES:\n; UNCHANGED"), &[])
            .exits(1)
            .shows(cause)
            .shows("--tool=./tool");
    }
    test(
        &sandbox_with("sleep 600", "; PASSES:\n; UNCHANGED"),
        &["--timeout", "0.05"],
    )
    .exits(1)
    .shows("still running");
}

#[test]
fn error_matches_a_refusal_and_not_a_crash() {
    let header = "; PASSES:\n; ERROR: no thanks";
    test(&sandbox_with("echo no thanks >&2; exit 1", header), &[]).exits(0);
    test(
        &sandbox_with("echo no thanks >&2; kill -KILL $$", header),
        &[],
    )
    .exits(1);
}

#[test]
fn a_missing_tool_is_no_expected_failure() {
    let sandbox = sandbox_with("", "; XFAIL: *\n; PASSES:\n; UNCHANGED");
    sandbox
        .run(&["test", "case.spvasm", "--tool", "./absent"])
        .exits(1)
        .shows("cannot run ./absent");
}

#[test]
fn termination_takes_the_tools_children_along() {
    // The pipe ends only when every process that holds it has.
    let sandbox = sandbox_with(
        "exec > pipe; sleep 600 & echo started; wait",
        "; PASSES:\n; UNCHANGED",
    );
    assert!(
        Command::new("mkfifo")
            .arg(sandbox.path("pipe"))
            .status()
            .unwrap()
            .success()
    );
    let mut command = sandbox.command(&["test", "case.spvasm", "--tool", "./tool"]);
    let mut runner = command.stdout(Stdio::null()).spawn().unwrap();
    let mut pipe = BufReader::new(File::open(sandbox.path("pipe")).unwrap());
    let mut output = String::new();
    pipe.read_line(&mut output).unwrap();

    let terminate = format!("kill -TERM {}", runner.id());
    assert!(
        Command::new("sh")
            .args(["-c", &terminate])
            .status()
            .unwrap()
            .success()
    );
    pipe.read_to_string(&mut output).unwrap();
    assert_eq!(output, "started\n");
    assert!(!runner.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_stays_ignored_under_nohup() {
    let sandbox = sandbox_with(
        r#"kill -HUP $PPID; sleep 0.1; cp "$1" "$3""#,
        "; PASSES:\n; UNCHANGED",
    );
    let mut nohup = Command::new("nohup");
    nohup
        .arg(env!("CARGO_BIN_EXE_spvcheck"))
        .args(["test", "case.spvasm", "--tool", "./tool"]);
    Run::from(nohup.current_dir(sandbox.path(".")).output().unwrap())
        .exits(0)
        .shows("1 passed");
}

#[test]
fn only_a_freezing_pass_may_fix_a_specialization_constant() {
    let module = MODULE
        .replace("OpConstant", "OpSpecConstant")
        .replace("%void = ", "OpDecorate %three SpecId 7\n%void = ");
    let (sandbox, ours) = (Sandbox::new(), env!("CARGO_BIN_EXE_spvcheck"));
    sandbox.script(
        "tool",
        &format!(r#"'{ours}' opt --freeze-spec-const "$1" -o "$3""#),
    );
    for (pass, status, text) in [
        ("--freeze-spec-const", 0, "1 the same before and after"),
        (
            "--set-spec-const-default-value=7:3",
            0,
            "1 the same before and after",
        ),
        ("--ccp", 1, "SpecId 7"),
    ] {
        sandbox
            .write(
                "a.spvasm",
                format!("; PASSES: {pass}\n; CHECK-NOT: SpecId\n{module}"),
            )
            .run(&["test", "a.spvasm", "--tool", "./tool"])
            .exits(status)
            .shows(text);
    }
}

#[cfg(unix)]
#[test]
fn a_tool_may_carry_arguments_and_is_given_once() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spvasm",
        format!("; PASSES: --ccp\n; CHECK-NOT: OpFunctionCall\n{MODULE}"),
    );
    let tool = format!("'{}' opt -O", env!("CARGO_BIN_EXE_spvcheck"));
    sandbox.run(&["test", "a.spvasm", "--tool", &tool]).exits(0);
    sandbox.script("my opt", &format!("exec {tool} \"$@\""));
    sandbox
        .run(&["test", "a.spvasm", "--tool", "./my opt"])
        .exits(0);
    sandbox
        .run(&["test", "a.spvasm", "--tool", "a", "--tool", "b"])
        .exits(2)
        .shows("more than once");
}

#[cfg(unix)]
#[test]
fn a_validator_judges_the_input_and_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spvasm",
        format!("; PASSES: -O\n; CHECK-NOT: OpFunctionCall\n{MODULE}"),
    );
    let wants = format!(
        "[ \"$1\" = crash ] && kill -9 $$\n'{}' dis \"$2\" | grep -q \"$1\" || {{ echo \"no $1\"; exit 1; }}",
        env!("CARGO_BIN_EXE_spvcheck")
    );
    sandbox.script("wants", &wants);
    let with = |command: &str, word: &str| {
        sandbox.run(&[
            command,
            "a.spvasm",
            "--validator",
            &format!("./wants {word}"),
        ])
    };
    with("test", "OpStore").exits(0);
    with("test", "OpKill")
        .exits(1)
        .shows("rejects the input")
        .shows("no OpKill");
    with("test", "crash")
        .exits(1)
        .shows("the validator ./wants crash was ended");
    with("test", "OpFunctionCall")
        .exits(1)
        .shows("-O made a module that")
        .shows("--validator=");
    with("bisect", "OpFunctionCall")
        .exits(0)
        .shows("--inline-calls");
}
