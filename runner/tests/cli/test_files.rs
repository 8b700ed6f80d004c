//! What the directives of a test file mean, and the guards against a test that checks nothing.

use crate::support::{MODULE, Run, Sandbox};

const INLINE: &str = "; PASSES: --inline-entry-points-exhaustive";
/// Passes that leave [`MODULE`] as it is.
const IDLE: &str = "; PASSES: --merge-return";

fn test_in(sandbox: &Sandbox, header: &[&str]) -> Run {
    sandbox
        .write("case.spvasm", format!("{}\n{MODULE}", header.join("\n")))
        .run(&["test", "case.spvasm"])
}

fn test(header: &[&str]) -> Run {
    test_in(&Sandbox::new(), header)
}

#[track_caller]
fn passes(header: &[&str]) {
    test(header).exits(0).shows("1 passed");
}

#[track_caller]
fn fails(header: &[&str]) -> Run {
    test(header).exits(1).shows("1 failed")
}

#[test]
fn checks_see_the_users_ids_and_whole_ids_only() {
    passes(&[IDLE, "; CHECK: %product = OpIMul %int %n %three"]);
    fails(&[IDLE, "; CHECK: OpReturnValue %prod"]).shows("case.spvasm:2");
}

#[test]
fn ids_can_be_friendly_or_raw() {
    passes(&[
        "; PASSES: --friendly-names",
        "; CHECK: %int_3 = OpConstant %int 3",
    ]);
    passes(&[
        "; PASSES: --raw-id",
        "; CHECK: OpEntryPoint Fragment %1 \"main\" %2 %3",
    ]);
    passes(&[
        IDLE,
        "; DIALECT: effcee",
        r"; CHECK: {{%\d+}} = OpIMul %int {{%\d+}} %int_3",
    ]);
}

#[test]
fn a_mismatch_explains_itself() {
    fails(&[
        IDLE,
        "; CHECK: [[x:%[a-z]+]] = OpFunctionParameter",
        "; CHECK: OpIMul %int [[x]] [[x]]",
    ])
    .shows("case.spvasm:3:3")
    .shows("`x` is `%n`")
    .shows("%n = OpFunctionParameter %int  <-- the search began here")
    .shows("%product = OpIMul %int %n %three  <-- nearest match")
    .shows(" test case.spvasm\n")
    .shows(" trace case.spvasm\n")
    .lacks("\x1b");
    fails(&[IDLE, "; CHECK-NOT: OpIMul"]).shows("%three  <-- found here");
}

#[test]
fn each_variant_uses_its_own_prefix_and_the_common_one() {
    let variants = [
        "; PASSES(FLAT): --inline-entry-points-exhaustive",
        "; PASSES(KEPT): --merge-return",
    ];
    let header = |rest: &[&'static str]| [&variants, rest].concat();
    passes(&header(&[
        "; CHECK: %main = OpFunction",
        "; FLAT-NOT: OpFunctionCall",
        "; KEPT: OpFunctionCall",
    ]));
    passes(&header(&[
        "; FLAT-NOT: OpFunctionCall",
        "; UNCHANGED(KEPT)",
    ]));
    fails(&header(&["; CHECK: OpFunctionCall"])).shows("under `PASSES(FLAT)");
    fails(&header(&["; FLAT: OpIMul"]))
        .shows("checks nothing")
        .shows("case.spvasm:2");
    fails(&header(&["; CHECK: OpIMul", "; UNCHANGED(LOST)"])).shows("no PASSES(LOST)");
}

#[test]
fn unchanged_shows_what_changed() {
    passes(&[IDLE, "; UNCHANGED"]);
    fails(&[INLINE, "; UNCHANGED"]).shows("\n-%tripled = OpFunctionCall");
}

#[test]
fn a_golden_may_number_and_order_differently() {
    let sandbox = Sandbox::new();
    let reordered = MODULE
        .replace("%void = OpTypeVoid\n", "")
        .replace("%main_type = ", "%void = OpTypeVoid\n%main_type = ");
    sandbox
        .write("same.golden", MODULE)
        .write("reordered.golden", reordered);
    sandbox.write("other.golden", MODULE.replace("OpIMul", "OpIAdd"));

    test_in(&sandbox, &[IDLE, "; GOLDEN: reordered.golden"]).exits(0);
    test_in(&sandbox, &[IDLE, "; GOLDEN-EXACT: same.golden"]).exits(0);
    test_in(&sandbox, &[IDLE, "; GOLDEN-EXACT: reordered.golden"])
        .exits(1)
        .shows("OpTypeVoid");
    test_in(&sandbox, &[IDLE, "; GOLDEN: other.golden"])
        .exits(1)
        .shows("\n-%product = OpIAdd")
        .shows("\n+%product = OpIMul");
    test_in(&sandbox, &[IDLE, "; GOLDEN: absent.golden"])
        .exits(1)
        .shows("absent.golden does not exist");
}

#[test]
fn error_needs_a_refusal() {
    passes(&[
        &format!("{INLINE} --max-instructions 1"),
        "; ERROR: grow past 1 instructions",
    ]);
    fails(&[INLINE, "; ERROR: boom"]).shows("did not");
    fails(&[INLINE, "; ERROR: boom", "; CHECK: OpIMul"]).shows("would never be checked");
}

#[test]
fn xfail_excuses_the_passes_and_not_a_broken_test() {
    passes(&["; XFAIL: *", IDLE, "; CHECK: OpKill"]);
    fails(&["; XFAIL: *", IDLE, "; CHECK: OpIMul"]).shows("marked XFAIL");
    fails(&["; XFAIL: *", IDLE, "; CHECK: OpKil1"]).shows("no opcode");
    fails(&["; XFAIL: *", IDLE, "; CHECK: [[undefined]]"]).shows("not defined");
    fails(&["; XFAIL: *", "; PASSES: --no-such-pass", "; UNCHANGED"]).shows("--no-such-pass");
    fails(&["; XFAIL: *", IDLE, "; CHECK: OpKill", "OpBogus"]).shows("case.spvasm:4");
}

#[test]
fn invalid_input_fails_unless_it_is_let_through() {
    let sandbox = Sandbox::new();
    let run = |header: &str| {
        let invalid = MODULE.replace("OpStore %colour %tripled", "OpStore %colour %product");
        sandbox
            .write("case.spvasm", format!("{header}\n{invalid}"))
            .run(&["test", "case.spvasm"])
    };
    run("; PASSES:\n; UNCHANGED")
        .exits(1)
        .shows("%product")
        .shows("case.spvasm:23");
    run("; PASSES:\n; ERROR: %product").exits(0);
    run("; PASSES: --skip-validation\n; UNCHANGED").exits(0);
}

#[test]
fn a_test_that_would_check_nothing_fails() {
    for (header, cause) in [
        (&[IDLE][..], "checks nothing"),
        (&["; CHECK: OpIMul"], "no PASSES line"),
        (&[IDLE, "; COM: CHECK: OpIMul"], "checks nothing"),
        (
            &[IDLE, "; CHECK: OpIMul", "; CHEKC-NOT: OpIMul"],
            "did you mean `CHECK-NOT`?",
        ),
        (
            &[IDLE, "; CHECK-NOT: OpFunctoinCall"],
            "did you mean `OpFunctionCall`?",
        ),
        (
            &[IDLE, "; CHECK-NOT: Opfunctioncall"],
            "did you mean `OpFunctionCall`?",
        ),
        (
            &[IDLE, "; CHECK-NOT: {{OpKill|OpFunctoinCall}}"],
            "did you mean `OpFunctionCall`?",
        ),
        (&[IDLE, r"; CHECK-NOT: {{%\w+}} = OpIMul"], "[0-9A-Za-z_]"),
        (&[IDLE, IDLE, "; UNCHANGED"], "given twice"),
        (&[IDLE, "; RUN: true"], "not both"),
        (
            &[IDLE, "; UNCHANGED", "; DIALECT: efcee"],
            "`llvm` or `effcee`",
        ),
        (
            &[IDLE, "; UNCHANGED", "; BEHAVIOUR: same"],
            "takes `changes`, `defined` or",
        ),
        (&[IDLE, "; UNCHANGED", "; GOLDEN a.golden"], "needs a colon"),
        (
            &["; PASSES: --merge-retrun", "; UNCHANGED"],
            "did you mean `--merge-return`?",
        ),
        (
            &["; PASSES: --target-env=spv9", "; UNCHANGED"],
            "not a target environment",
        ),
    ] {
        fails(header).shows(cause).lacks("bisect");
    }
}

#[test]
fn words_that_only_look_like_opcodes_are_allowed() {
    let checks = [
        "\"OpTion\"",
        "%OpTion",
        "OpenCL.std",
        "OpTypeIm",
        "OpF{{Add|Sub}}",
        "{{x}}OpZ",
        r"\w",
        "{{OpKill|OpUndef}}",
    ];
    for check in checks {
        passes(&[IDLE, &format!("; CHECK-NOT: {check}")]);
    }
}

#[test]
fn directives_within_a_string_are_part_of_the_module() {
    let source = "OpSource GLSL 450\nOpSourceExtension \"\n; RUN: false\n; CHECK: OpKill\n\"\nOpDecorate %level Flat";
    let text = format!(
        "{IDLE}\n; UNCHANGED\n{}",
        MODULE.replace("OpDecorate %level Flat", source)
    );
    Sandbox::new()
        .write("case.spvasm", text)
        .run(&["test", "case.spvasm"])
        .exits(0);
}

#[test]
fn every_saved_form_gives_the_same_verdicts() {
    let utf16 =
        |text: String| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Save<'_>; 6] = [
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        &|text| [b"; gr\xf6\xdfe\n", text.as_bytes()].concat(),
        &|text| text.replace("; ", "\t;").replace('\n', " \n").into(),
        &|text| text.trim_end().into(),
    ];
    let sandbox = Sandbox::new();
    for save in forms {
        for (opcode, code) in [("OpIMul", 0), ("OpIAdd", 1)] {
            let text = format!("{IDLE}\n; UNCHANGED\n{MODULE}; CHECK: {opcode} %int\n");
            sandbox
                .write("my tést.spvasm", save(&text))
                .run(&["test", "my tést.spvasm"])
                .exits(code);
        }
    }
}
