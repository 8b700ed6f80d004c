//! Closed pipes, full disks, failed writes, link loops and stray children.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use crate::support::{MODULE, Run, Sandbox};

/// Each command that prints to standard output.
const PRINTING: &[&str] = &[
    "--help",
    "--version",
    "match --help",
    "as in.spvasm -o -",
    "audit case.spvasm --named-passes",
    "bisect case.spvasm --format json",
    "bless case.spvasm --diff --force",
    "completions bash",
    "diff in.spvasm other.spvasm",
    "dis in.spvasm",
    "equiv in.spvasm in.spvasm --inputs 4",
    "opt in.spvasm -o -",
    "passes",
    "reduce in.spvasm --test true -o -",
    "test case.spvasm --list",
    "trace case.spvasm",
];

const PASSES: &str = "; PASSES: --inline-entry-points-exhaustive\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("in.spvasm", MODULE)
        .write("other.spvasm", MODULE.replace("OpIMul", "OpIAdd"))
        .write(
            "case.spvasm",
            format!("{PASSES}; CHECK-NOT: OpFunctionCall\n{MODULE}"),
        );
    sandbox
}

fn words(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}

fn run_into(sandbox: &Sandbox, command: &str, stdout: impl Into<Stdio>) -> Run {
    let mut command = sandbox.command(&words(command));
    command.env("RUST_BACKTRACE", "1").stdout(stdout);
    command.output().unwrap().into()
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_the_messages() {
    let sandbox = sandbox();
    for command in PRINTING {
        let read = run_into(&sandbox, command, Stdio::piped());
        assert_ne!(read.stdout, "", "{command}: {}", read.stderr);
        let unread = run_into(&sandbox, command, closed_pipe());
        assert_eq!(
            (unread.code, unread.stderr),
            (read.code, read.stderr),
            "{command}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_a_test_run_quietly() {
    assert_eq!(
        run_into(&sandbox(), "test case.spvasm", closed_pipe()).stderr,
        ""
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let sandbox = sandbox();
    let full = || File::options().write(true).open("/dev/full").unwrap();
    for command in PRINTING.iter().chain(&["test case.spvasm"]) {
        run_into(&sandbox, command, full())
            .exits(2)
            .shows("No space left");
    }
    for command in [
        "as in.spvasm -o /dev/full",
        "dis in.spvasm -o /dev/full",
        "new /dev/full --force --from in.spvasm --passes=-O",
        "opt in.spvasm -o /dev/full",
        "reduce in.spvasm --test true -o /dev/full",
        "test case.spvasm --junit /dev/full",
        "trace case.spvasm --html /dev/full",
    ] {
        let run = sandbox.run(&words(command));
        run.exits(2).shows("/dev/full");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn devices_are_written_in_place() {
    let sandbox = sandbox();
    sandbox.run(&words("opt in.spvasm -o /dev/null")).exits(0);
    sandbox
        .run(&words("dis in.spvasm -o /dev/stdout"))
        .exits(0)
        .shows("OpIMul");
}

/// Runs `command` after the shell command `setup`, with a size limit that any output file passes.
fn run_without_room(sandbox: &Sandbox, setup: &str, command: &str) -> Run {
    let script = format!(r#"{setup}; ulimit -c 0; ulimit -f 0; exec "$0" {command}"#);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_spvcheck")]);
    shell
        .current_dir(sandbox.path("."))
        .output()
        .unwrap()
        .into()
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_earlier_file() {
    for command in [
        "opt -O in.spvasm -o out/in.spvasm",
        "opt -O out/in.spvasm -o out/in.spvasm",
        "remap --out-dir out in.spvasm",
        "bless out/in.spvasm",
        "new out/in.spvasm --force --from in.spvasm --passes=-O",
        "reduce in.spvasm --passes='-O --max-instructions=1' -o out/in.spvasm",
    ] {
        let sandbox = sandbox();
        let header = if command.starts_with("bless") {
            PASSES
        } else {
            ""
        };
        let earlier = format!("{header}{MODULE}");
        sandbox.write("out/in.spvasm", &earlier);

        let failed = run_without_room(&sandbox, "trap '' XFSZ", command);
        assert_ne!(failed.shows("File too large").code, Some(0), "{command}");
        assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 1);

        let killed = run_without_room(&sandbox, "true", command);
        assert_eq!(killed.code, None, "{command}");
        assert_eq!(sandbox.read("out/in.spvasm"), earlier, "{command}");
    }
}

#[test]
fn a_link_loop_ends() {
    let sandbox = sandbox();
    symlink("loop.spv", sandbox.path("loop.spv")).unwrap();
    for command in ["dis loop.spv", "opt in.spvasm -o loop.spv"] {
        sandbox
            .run(&words(command))
            .exits(2)
            .shows("symbolic links");
    }
    fs::create_dir(sandbox.path("corpus")).unwrap();
    symlink("../case.spvasm", sandbox.path("corpus/case.spvasm")).unwrap();
    symlink(".", sandbox.path("corpus/again")).unwrap();
    sandbox.run(&words("bless corpus")).exits(0);
    sandbox
        .run(&words("audit corpus --named-passes"))
        .exits(0)
        .shows("1 audited");
}

#[test]
fn what_a_program_leaves_running_ends_with_it() {
    let sandbox = sandbox();
    sandbox
        .script(
            "leaky",
            r#"exec > pipe; sleep 600 & echo started; cp "$1" "${3:-/dev/null}""#,
        )
        .write("run.spvasm", "; RUN: ./leaky %s\n");
    let made = Command::new("mkfifo").arg(sandbox.path("pipe")).status();
    assert!(made.unwrap().success());
    for args in [
        &["test", "run.spvasm"][..],
        &["test", "case.spvasm", "--tool", "./leaky"],
        &["bisect", "case.spvasm", "--test", "./leaky {}"],
    ] {
        // Held for the whole run, so that the pipe ends only when the run and all its children have.
        let held = File::options()
            .read(true)
            .write(true)
            .open(sandbox.path("pipe"));
        let mut pipe = File::open(sandbox.path("pipe")).unwrap();
        sandbox.run(args);
        drop(held);
        let mut output = String::new();
        pipe.read_to_string(&mut output).unwrap();
        assert!(output.starts_with("started\n"), "{args:?}");
    }
}

#[test]
fn no_output_replaces_a_test_or_an_input() {
    let test = format!("; PASSES: -O\n; CHECK-NOT: OpFunctionCall\n{MODULE}");
    let sandbox = Sandbox::new();
    let files = [
        ("a.spvasm", &*test),
        ("b.spvasm", &test),
        ("plain.spvasm", MODULE),
        ("a.expected", "OpNop"),
    ];
    files
        .iter()
        .for_each(|(name, text)| _ = sandbox.write(name, text));
    for args in [
        &["test", "--junit", "a.spvasm", "b.spvasm"][..],
        &["test", "--junit", "a.expected", "b.spvasm"],
        &["test", "--logfile", "plain.spvasm", "b.spvasm"],
        &["trace", "a.spvasm", "--html", "a.spvasm"],
        &["opt", "-O", "a.spvasm", "-o", "a.spvasm"],
        &["opt", "-O", "--out-dir", ".", "a.spvasm"],
        &["dis", "plain.spvasm", "-o", "b.spvasm"],
        &["as", "plain.spvasm", "-o", "plain.spvasm"],
        &["reduce", "a.spvasm", "-o", "b.spvasm"],
        &["equiv", "a.spvasm", "plain.spvasm", "--amber", "b.spvasm"],
    ] {
        sandbox.run(args).exits(2).shows("would replace");
        files
            .iter()
            .for_each(|(name, text)| assert_eq!(sandbox.read(name), *text, "{args:?}"));
    }
    for _ in 0..2 {
        sandbox
            .run(&["test", "a.spvasm", "--junit", "report", "--logfile", "log"])
            .exits(0);
    }
}

#[test]
fn bless_keeps_an_edit_that_was_saved_while_it_ran() {
    let (sandbox, test) = (Sandbox::new(), format!("; PASSES: -O\n{MODULE}"));
    let edit = format!(
        "grep -q edit a.spvasm || echo '; edit' >> a.spvasm\nexec '{}' \"$@\"",
        env!("CARGO_BIN_EXE_spvcheck")
    );
    sandbox.script("slow", &edit).write("a.spvasm", &test);
    sandbox
        .run(&["bless", "a.spvasm", "--tool", "./slow"])
        .exits(1)
        .shows("has changed since it was read");
    assert_eq!(sandbox.read("a.spvasm"), test + "; edit\n");
}

#[test]
fn two_tests_share_a_golden_only_if_they_agree() {
    let sandbox = Sandbox::new();
    let test = |passes: &str| format!("; PASSES: {passes}\n; GOLDEN: both.golden\n{MODULE}");
    sandbox
        .write("a.spvasm", test("-O"))
        .write("b.spvasm", test("-O"));
    sandbox.run(&["bless", "."]).exits(0);
    let golden = sandbox.read("both.golden");
    sandbox.write("a.spvasm", test("--inline-calls"));
    sandbox
        .run(&["bless", "."])
        .exits(1)
        .shows("give different outputs, and share");
    assert_eq!(sandbox.read("both.golden"), golden);
}
