//! `as`, `dis`, `val`, `opt` and `passes`.

use crate::support::{MODULE, Sandbox};

const INLINE: &str = "--inline-entry-points-exhaustive";

/// A sandbox with [`MODULE`] as `in.spvasm` and as `in.spv`.
fn with_module() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("in.spvasm", MODULE)
        .run(&["as", "in.spvasm", "-o", "in.spv"])
        .exits(0);
    sandbox
}

fn invalid_module() -> String {
    MODULE.replace("OpStore %colour %tripled", "OpStore %colour %product")
}

#[test]
fn every_form_of_a_module_disassembles_alike() {
    let sandbox = with_module();
    let listing = sandbox
        .run(&["dis", "in.spv"])
        .exits(0)
        .shows("%int_3 = OpConstant %int 3")
        .stdout;
    let little = sandbox.bytes("in.spv");
    let big: Vec<u8> = little
        .chunks(4)
        .flat_map(|word| word.iter().rev().copied())
        .collect();
    let hex: String = little
        .iter()
        .map(|byte| format!("0x{byte:02x}, "))
        .collect();
    for form in [little, big, hex.into(), MODULE.into()] {
        assert_eq!(
            sandbox.run_with_input(&["dis", "-"], form).exits(0).stdout,
            listing
        );
    }
}

#[test]
fn only_as_ignores_the_version_comment() {
    let sandbox = Sandbox::new();
    sandbox.write("old.spvasm", format!("; Version: 1.2\n{MODULE}"));
    sandbox.run(&["dis", "old.spvasm"]).shows("; Version: 1.2");
    sandbox
        .run(&["dis", "old.spvasm", "--target-env", "vulkan1.1"])
        .shows("; Version: 1.3");
    sandbox.run(&["as", "old.spvasm"]).exits(0);
    sandbox.run(&["dis", "out.spv"]).shows("; Version: 1.6");
}

#[test]
fn a_carriage_return_within_a_string_is_kept() {
    let sandbox = Sandbox::new();
    sandbox
        .run_with_input(&["dis"], "OpNop\n%1 = OpString \"a\r\nb\"\n")
        .shows("a\r\nb");
    sandbox
        .run_with_input(&["dis"], "OpNop\r\n%1 = OpString \"a\r\nb\"\r\n")
        .shows("a\nb");
}

#[test]
fn unusable_input_is_placed() {
    let sandbox = with_module();
    sandbox.write(
        "typo.spvasm",
        MODULE.replace("OpStore", "OpStroe").replace('\n', "\r\n"),
    );
    sandbox
        .run(&["as", "typo.spvasm"])
        .exits(2)
        .shows("typo.spvasm:21:1")
        .shows("did you mean `OpStore`?");
    sandbox
        .write("cut.spv", &sandbox.bytes("in.spv")[..32])
        .run(&["dis", "cut.spv"])
        .exits(2)
        .shows("cut.spv: at word 7");
    sandbox
        .write("noise", b"\x7fELF\0\0\0\x01")
        .run(&["val", "noise"])
        .exits(2)
        .shows("neither text nor");
    sandbox
        .write("empty", "")
        .run(&["val", "empty"])
        .exits(2)
        .shows("is empty");
    sandbox
        .run(&["dis", "in.spv", "--max-file-size", "100"])
        .exits(2)
        .shows("--max-file-size");
    sandbox
        .run_with_input(&["--max-file-size", "100", "opt", "-O", "-o", "-"], MODULE)
        .exits(2)
        .shows("<stdin> is larger");
}

#[test]
fn val_answers_in_the_users_ids_and_lines() {
    let sandbox = with_module();
    assert_eq!(sandbox.run(&["val", "in.spv"]).exits(0).stdout, "");
    sandbox
        .write("bad.spvasm", invalid_module())
        .run(&["val", "bad.spvasm"])
        .exits(1)
        .shows("%product is used before its definition [use-before-definition]")
        .shows("bad.spvasm:21");
}

#[test]
fn opt_takes_flags_in_any_order_and_either_spelling() {
    let sandbox = with_module();
    sandbox
        .run(&[
            "opt",
            INLINE,
            "--target-env=spv1.4",
            "in.spvasm",
            "-o",
            "a.spvasm",
        ])
        .exits(0);
    sandbox
        .run(&[
            "opt",
            "-o",
            "b.spvasm",
            "--target-env",
            "spv1.4",
            "in.spvasm",
            INLINE,
        ])
        .exits(0);
    let text = sandbox.read("a.spvasm");
    assert!(
        text.contains("Version: 1.4")
            && text.contains("%given = OpLoad")
            && !text.contains("OpFunctionCall"),
        "{text}"
    );
    assert_eq!(text, sandbox.read("b.spvasm"));
}

#[test]
fn opt_without_fuel_keeps_every_word() {
    let sandbox = with_module();
    sandbox
        .run(&["opt", "-O", "--fuel", "0", "in.spv", "-o", "out.spv"])
        .exits(0);
    assert_eq!(sandbox.bytes("out.spv"), sandbox.bytes("in.spv"));
}

#[test]
fn a_failed_opt_leaves_the_earlier_output() {
    let sandbox = with_module();
    sandbox
        .write("bad.spvasm", invalid_module())
        .write("out.spv", "earlier");
    sandbox
        .run(&["opt", "bad.spvasm", "-o", "out.spv"])
        .exits(2)
        .shows("%product");
    sandbox
        .run(&["opt", "--loop-fission=1", "in.spv", "-o", "out.spv"])
        .exits(2)
        .shows("--loop-fission");
    sandbox
        .run(&["opt", "in.spv", "in.spvasm", "-o", "out.spv"])
        .exits(2)
        .shows("--out-dir");
    assert_eq!(sandbox.read("out.spv"), "earlier");
    sandbox
        .run(&["opt", "--skip-validation", "bad.spvasm", "-o", "out.spv"])
        .exits(0);
}

#[test]
fn one_bad_file_does_not_stop_a_batch() {
    let sandbox = with_module();
    sandbox.write("bad.spv", "junk");
    sandbox
        .run(&[
            "opt",
            INLINE,
            "--out-dir",
            "out",
            "bad.spv",
            "in.spv",
            "in.spvasm",
        ])
        .exits(2)
        .shows("1 of 3 files failed");
    sandbox
        .run(&["opt", INLINE, "in.spv", "-o", "alone.spv"])
        .exits(0);
    assert_eq!(sandbox.bytes("out/in.spv"), sandbox.bytes("alone.spv"));
    assert!(sandbox.read("out/in.spvasm").contains("%given"));
}

#[test]
fn a_batch_refuses_outputs_that_collide() {
    let sandbox = with_module();
    sandbox.write("more/in.spvasm", MODULE);
    sandbox
        .run(&["opt", "--out-dir", "out", "in.spvasm", "more/in.spvasm"])
        .exits(2)
        .shows("would both be written");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn the_time_report_counts_rewrites() {
    let report = with_module()
        .run(&[
            "opt",
            INLINE,
            INLINE,
            "--time-report",
            "in.spv",
            "-o",
            "out.spv",
        ])
        .exits(0)
        .stderr;
    let row: Vec<_> = report.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row[..3], [&INLINE[2..], "2", "1"], "{report}");
}

#[test]
fn passes_lists_flags() {
    let sandbox = Sandbox::new();
    sandbox.run(&["passes"]).exits(0).shows(INLINE).shows("-Os");
    sandbox
        .run(&["passes", "merge"])
        .exits(0)
        .shows("--merge-return\n")
        .lacks(INLINE);
}
