//! `spvcheck match`: its options, its exit status and what it shows.

use crate::support::{Run, Sandbox};

fn matched(checks: &str, input: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    Sandbox::new()
        .write("checks", checks)
        .run_with_input(&[&["match", "checks"], flags].concat(), input)
}

#[test]
fn the_status_is_filechecks() {
    matched("CHECK: a\n", "a", &[]).exits(0);
    matched("CHECK: b\n", "a", &[]).exits(1).shows("checks:1");
    matched("CHECK: {{(}}\n", "a", &[])
        .exits(2)
        .shows("checks:1:8");
    matched("CHECK: [[v:a]b]]\n", "a", &[])
        .exits(1)
        .shows("closes no");
    matched("CHECK-NOT: a\n", "", &[])
        .exits(2)
        .shows("--allow-empty");
    matched("CHECK: a\n", "a", &["--no-such-option"]).exits(1);
    matched("CHECK: a\n", "a", &["--input-file", "absent"]).exits(2);
}

#[test]
fn options_take_filechecks_spellings() {
    let flags = [
        "-check-prefix",
        "A",
        "--check-prefixes=B,C",
        "-allow-unused-prefixes",
        "-DV=x",
        "-D#N=2",
        "-ignore-case=true",
    ];
    matched("A: [[V]]\nB-SAME: [[#N+1]]\n", "X 3", &flags).exits(0);
    matched("CHECK: a\n", "a -x", &["-implicit-check-not", "-x"])
        .exits(1)
        .shows("excluded");
}

#[test]
fn the_effcee_dialect_refuses_flags_that_it_would_ignore() {
    matched("CHECK: {{\\d}}\n", "7", &["--dialect", "effcee"]).exits(0);
    matched(
        "CHECK: a\n",
        "a x",
        &["--dialect=effcee", "--implicit-check-not=x"],
    )
    .exits(2);
}

#[test]
fn the_work_limit_is_no_verdict() {
    let flags = ["--max-match-steps", "1000"];
    matched("CHECK-COUNT-1000000: {{x*}}\n", "a", &flags)
        .exits(2)
        .shows("could not check");
}

#[test]
fn the_dump_marks_matches_and_failures_and_leaves_out_distant_lines() {
    let input: String = (1..=30).map(|number| format!("line {number}.\n")).collect();
    let checks = "CHECK: line 2.\nCHECK-NOT: 20\n";
    let dumped = |flags: &[&str]| matched(checks, &input, flags).exits(1);
    dumped(&[]).lacks("<<<<<<");
    dumped(&["-v", "--dump-input=never"])
        .lacks("<<<<<<")
        .shows("checks:1: CHECK matched at <stdin>:2");
    dumped(&["--dump-input=fail", "--dump-input-context=1"])
        .shows("20: line 20.\nCHECK-NOT:2      !~ error: excluded text found\n")
        .shows("21: line 21.")
        .lacks("22: line 22.");
    dumped(&["--dump-input=never", "--dump-input=always", "-vv"])
        .shows("CHECK:1     ^~~~~~~\n")
        .shows("30: line 30.");
    Sandbox::new()
        .run(&["match", "--dump-input=help"])
        .exits(0)
        .shows("X~~");
}

#[test]
fn any_bytes_are_matched_and_shown() {
    matched("CHECK: a{{.}}b\n", b"a\xffb", &[]).exits(0);
    matched(
        "CHECK: \u{e9}\nCHECK: x\n",
        b"\xc3\xa9\xff\x00\x1b\r\n\xc3",
        &["-v"],
    )
    .exits(1)
    .lacks("panicked");
    let utf16: Vec<u8> = "\u{feff}a\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    matched("CHECK: {{^a$}}\n", utf16, &[]).exits(0);
}

#[cfg(unix)]
#[test]
fn a_link_named_filecheck_is_a_drop_in() {
    let sandbox = Sandbox::new();
    sandbox.write("checks", "CHECK: a\n").write("input", "A");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_spvcheck"), sandbox.path("FileCheck")).unwrap();
    let with_preset = |preset: &str| {
        let mut command = std::process::Command::new(sandbox.path("FileCheck"));
        command
            .arg(sandbox.path("checks"))
            .arg("-input-file")
            .arg(sandbox.path("input"));
        Run::from(command.env("FILECHECK_OPTS", preset).output().unwrap())
    };
    with_preset("").exits(1);
    with_preset("-ignore-case").exits(0);
}
