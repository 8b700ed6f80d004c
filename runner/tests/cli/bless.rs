//! `spvcheck bless`.

use crate::support::{MODULE, Run, Sandbox};

const TEST: &str = "case.spvasm";
const INLINE: &str = "; PASSES: --inline-entry-points-exhaustive\n";

fn sandbox(header: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(TEST, [header, MODULE].concat());
    sandbox
}

impl Sandbox {
    fn bless(&self, flags: &[&str]) -> Run {
        self.run(&[&["bless", TEST], flags].concat())
    }

    fn edit(&self, from: &str, to: &str) -> &Self {
        let text = self.read(TEST);
        assert!(text.contains(from), "no {from:?} in:\n{text}");
        self.write(TEST, text.replace(from, to))
    }

    /// Blesses the test, which must then pass and need no second bless. Gives its text.
    #[track_caller]
    fn bless_for_good(&self, flags: &[&str]) -> String {
        self.bless(flags).exits(0).shows("1 blessed");
        self.run(&["test", TEST]).exits(0);
        self.bless(&[]).exits(0).shows("1 up to date");
        String::from_utf8_lossy(&self.bytes(TEST)).into_owned()
    }
}

#[test]
fn checks_cover_every_function_with_variables_for_numbered_ids() {
    let sandbox = sandbox(INLINE);
    let blessed = sandbox.bless_for_good(&[]);
    assert!(
        blessed.starts_with(INLINE) && blessed.ends_with(MODULE),
        "{blessed}"
    );
    assert!(
        blessed.contains("[[imul:%[0-9]+]] = OpIMul %int %given %three{{$}}"),
        "{blessed}"
    );
    assert!(blessed.contains("OpReturnValue %product"), "{blessed}");
    sandbox
        .edit("\n%product = OpIMul", "\n%product = OpIAdd")
        .run(&["test", TEST])
        .exits(1);
}

#[test]
fn checks_survive_renumbering_and_pin_the_constants_that_they_use() {
    let sandbox = sandbox("; PASSES: --inline-entry-points-exhaustive --raw-id\n");
    sandbox
        .edit("%three =", "%spare = OpTypeFloat 32\n%three =")
        .bless_for_good(&[]);
    sandbox
        .edit("\n%spare = OpTypeFloat 32", "")
        .run(&["test", TEST])
        .exits(0);
    sandbox
        .edit(
            "\n%three = OpConstant %int 3",
            "\n%three = OpConstant %int 30",
        )
        .run(&["test", TEST])
        .exits(1);
}

#[test]
fn narrow_checks_leave_out_what_stays_and_notice_what_goes() {
    let narrowed = sandbox(INLINE).bless_for_good(&["--narrow"]);
    assert_eq!(narrowed.matches("OpReturnValue").count(), 1, "{narrowed}");

    let sandbox = sandbox("; PASSES: --eliminate-dead-functions\n");
    sandbox
        .edit("OpFunctionCall %int %triple", "OpCopyObject %int")
        .bless_for_good(&["--narrow"]);
    sandbox
        .edit("--eliminate-dead-functions", "--merge-return")
        .run(&["test", TEST])
        .exits(1);
    sandbox.bless(&[]).exits(1).shows("UNCHANGED");
}

#[test]
fn a_line_that_looks_like_a_checked_one_does_not_capture_its_variable() {
    let sandbox = sandbox("; PASSES: --merge-return\n");
    sandbox
        .edit(
            "%three = OpConstant %int 3",
            "%1 = OpConstant %int 3\n%2 = OpConstant %int 3",
        )
        .edit("%three", "%2");
    sandbox.bless_for_good(&[]);
}

#[test]
fn strings_that_look_like_patterns_or_directives_stay_text() {
    let sandbox = sandbox("; PASSES: --merge-return\n");
    let strings = "%1 = OpString \"{{( [[x]] XFAIL: * %9\"\n%2 = OpString \"two\n; CHECK: lines\"\nOpDecorate %level Flat";
    sandbox
        .edit("OpDecorate %level Flat", strings)
        .edit("OpReturn\n", "OpLine %1 1 1\nOpLine %2 1 1\nOpReturn\n");
    sandbox.bless_for_good(&[]);
}

#[test]
fn a_refresh_keeps_variable_names_and_comments() {
    let sandbox = sandbox(INLINE);
    sandbox.bless_for_good(&[]);
    let store = "; CHECK-NEXT:   OpStore %colour";
    sandbox
        .edit("[[imul", "[[scaled")
        .edit(store, &format!("; The result is written once.\n{store}"));
    sandbox.edit(
        "\n%product = ",
        "\n%copy = OpCopyObject %int %n\n%product = ",
    );
    let blessed = sandbox.bless_for_good(&[]);
    assert!(blessed.contains("[[scaled:%[0-9]+]] = OpIMul"), "{blessed}");
    assert!(
        blessed.contains(&format!("; The result is written once.\n{store}")),
        "{blessed}"
    );
}

#[test]
fn the_encoding_and_line_ends_stay() {
    let plain = sandbox(INLINE).bless_for_good(&[]);
    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let sandbox = Sandbox::new();
    sandbox
        .write(TEST, utf16(&[INLINE, MODULE].concat()))
        .bless_for_good(&[]);
    assert_eq!(sandbox.bytes(TEST), utf16(&plain));
}

#[test]
fn hand_written_checks_are_replaced_only_by_force() {
    let sandbox = sandbox(&format!("{INLINE}; CHECK: OpIMul\n"));
    sandbox.bless(&[]).exits(0).shows("1 up to date");
    let before = sandbox
        .edit("OpReturn\n", "OpReturn ; CHECK: OpKill\n")
        .read(TEST);
    sandbox.bless(&[]).exits(1).shows("--force");
    assert_eq!(sandbox.read(TEST), before);
    assert!(sandbox.bless_for_good(&["--force"]).ends_with(MODULE));

    // One added among generated checks counts too.
    let before = sandbox
        .edit("OpCapability", "; CHECK-NOT: OpKill\nOpCapability")
        .read(TEST);
    sandbox.bless(&["--narrow"]).exits(0);
    assert_eq!(sandbox.read(TEST), before);
}

#[test]
fn checks_that_cannot_see_what_the_passes_do_get_a_warning() {
    sandbox("; PASSES: --compact-ids\n")
        .bless(&[])
        .exits(0)
        .shows("hold without the passes");
    sandbox(INLINE)
        .bless(&[])
        .exits(0)
        .lacks("hold without the passes");
}

#[test]
fn diff_writes_nothing() {
    let sandbox = sandbox(INLINE);
    sandbox.bless(&["--diff"]).exits(0).shows("+; CHECK-NEXT:");
    assert_eq!(sandbox.read(TEST), [INLINE, MODULE].concat());
}

#[test]
fn each_named_variant_gets_its_own_prefix() {
    let variants =
        "; PASSES(INLINED): --inline-entry-points-exhaustive\n; PASSES(KEPT): --merge-return\n";
    let sandbox = sandbox(variants);
    let blessed = sandbox.bless_for_good(&[]);
    assert!(
        blessed.contains("; KEPT-NEXT:   %tripled = OpFunctionCall"),
        "{blessed}"
    );
    sandbox
        .write(TEST, [&variants.replace("(KEPT)", ""), MODULE].concat())
        .bless(&[])
        .exits(1)
        .shows("give each a name");
}

#[test]
fn the_effcee_dialect_is_blessed_in_its_own_terms() {
    sandbox(&format!("{INLINE}; DIALECT: effcee\n")).bless_for_good(&[]);
}

#[test]
fn a_golden_file_keeps_its_form_and_its_preamble() {
    for (name, start) in [
        ("out.golden", "; Why this matters.\n"),
        ("out.dump", "shader.frag\n"),
    ] {
        for keyword in ["GOLDEN", "GOLDEN-EXACT"] {
            let sandbox = sandbox(&format!("{INLINE}; {keyword}: {name}\n"));
            assert!(!sandbox.bless_for_good(&[]).contains("CHECK"));
            sandbox
                .write(name, start.to_owned() + &sandbox.read(name))
                .edit("OpIMul", "OpISub")
                .bless_for_good(&[]);
            let golden = sandbox.read(name);
            assert!(
                golden.starts_with(start) && golden.contains("ISub"),
                "{golden}"
            );
            assert_eq!(golden.contains("OpISub"), name == "out.golden");
        }
    }
}

#[test]
fn a_golden_file_is_never_the_test_or_shared_by_different_outputs() {
    sandbox(&format!("{INLINE}; GOLDEN: {TEST}\n"))
        .bless(&[])
        .exits(1)
        .shows("its own golden");
    let shared = sandbox(&format!(
        "{INLINE}; PASSES(KEPT): --merge-return\n; GOLDEN: out.golden\n"
    ));
    shared.bless(&[]).exits(1).shows("share this golden");
    assert!(!shared.path("out.golden").exists());
}

#[cfg(unix)]
#[test]
fn output_that_is_invalid_or_behaves_differently_is_refused() {
    for (from, to, complaint) in [
        ("OpIMul %int", "OpIMul %void", "invalid"),
        ("OpIMul", "OpIAdd", "BEHAVIOUR"),
    ] {
        let sandbox = sandbox(INLINE);
        sandbox
            .write("wrong.spvasm", MODULE.replace(from, to))
            .run(&["as", "wrong.spvasm", "-o", "wrong.spv"])
            .exits(0);
        sandbox
            .script("tool", r#"cp wrong.spv "$3""#)
            .bless(&["--tool", "./tool"])
            .exits(1)
            .shows(complaint);
        assert_eq!(sandbox.read(TEST), [INLINE, MODULE].concat());
    }
}

#[test]
fn the_environment_can_ask_a_test_run_to_bless() {
    let sandbox = sandbox(INLINE);
    let test = |value| {
        Run::from(
            sandbox
                .command(&["test", TEST])
                .env("SPVCHECK_BLESS", value)
                .output()
                .unwrap(),
        )
    };
    test("0").exits(1);
    test("1").exits(0);
    test("0").exits(0);
}
