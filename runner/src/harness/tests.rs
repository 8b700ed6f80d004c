//! What the runner makes of passes that are faulty on purpose.

use spvcheck_engine::grammar::Op;
use spvcheck_engine::ir::{Id, Inst};
use spvcheck_engine::passes::{Context, Pass, PassError, PassResult, Registry, Rewrite};

use super::*;
use crate::os::files;

const MODULE: &str = "\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main \"main\" %in %out
OpDecorate %in Location 0
OpDecorate %out Location 0
%void = OpTypeVoid
%int = OpTypeInt 32 1
%main_type = OpTypeFunction %void
%input = OpTypePointer Input %int
%output = OpTypePointer Output %int
%in = OpVariable %input Input
%out = OpVariable %output Output
%main = OpFunction %void None %main_type
%start = OpLabel
%x = OpLoad %int %in
%square = OpIMul %int %x %x
%sum = OpIAdd %int %square %x
OpStore %out %sum
OpReturn
OpFunctionEnd
";

const DAMAGE: Rewrite = Rewrite::new("damage", "");

fn find(cx: &Context<'_>, function: Id, op: Op) -> Inst {
    cx.body(function).find(|&inst| cx.op(inst) == op).unwrap()
}

fn use_too_early(cx: &mut Context<'_>, function: Id) -> PassResult {
    let (square, sum) = (
        find(cx, function, Op::IMul),
        cx.result(find(cx, function, Op::IAdd)),
    );
    cx.rewrite(DAMAGE, square, |edit| edit.set_id(square, 0, sum))
        .map(drop)
}

fn subtract(cx: &mut Context<'_>, function: Id) -> PassResult {
    let sum = find(cx, function, Op::IAdd);
    let operands = [cx.id(sum, 0), cx.id(sum, 1)];
    cx.rewrite(DAMAGE, sum, |edit| edit.replace(sum, Op::ISub, operands))
        .map(drop)
}

/// The IR has room for the extra word, and no reader of a binary takes it.
fn add_a_word(cx: &mut Context<'_>, function: Id) -> PassResult {
    let end = find(cx, function, Op::Return);
    cx.rewrite(DAMAGE, end, |edit| edit.push_operands(end, [7u32]))
        .map(drop)
}

const PASSES: [Pass; 6] = [
    Pass::new("idle", "", &[], |_| Ok(())),
    Pass::new("explode", "", &[], |_| panic!("out of cheese")),
    Pass::new("decline", "", &[], |cx| {
        let main = cx.show_id(cx.functions().next().unwrap());
        Err(PassError::Refused(format!(
            "{main} has 2 heads, x%1 in all"
        )))
    }),
    Pass::per_function("use-too-early", "", &[DAMAGE], use_too_early),
    Pass::per_function("add-a-word", "", &[DAMAGE], add_a_word),
    Pass::per_function("subtract", "", &[DAMAGE], subtract),
];

fn outcome(header: &str) -> TestOutcome {
    outcome_of_file(&format!("{header}\n{MODULE}"))
}

fn outcome_of_file(text: &str) -> TestOutcome {
    let mut registry = Registry::builtin();
    PASSES.into_iter().for_each(|pass| registry.add(pass));
    let tester = Tester::new(Config::default(), &registry);

    let folder = files::scratch_folder().unwrap();
    let path = folder.path().join("case.spvasm");
    std::fs::write(&path, text).unwrap();
    tester.run(String::new(), &path).outcome
}

#[track_caller]
fn assert_fails(header: &str, parts: &[&str]) {
    let TestOutcome::Failed(failure) = outcome(header) else {
        panic!("passed: {header}");
    };
    let text = failure.to_string();
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn a_panic_names_its_pass_and_place() {
    assert_fails(
        "; PASSES: --idle --explode\n; UNCHANGED",
        &["--explode panicked at", "tests.rs", "out of cheese"],
    );
}

#[test]
fn a_panic_is_no_refusal() {
    assert_fails("; PASSES: --explode\n; ERROR: cheese", &["panicked"]);
}

#[test]
fn a_refusal_is_matched_in_the_users_spellings() {
    assert!(matches!(
        outcome("; PASSES: --decline\n; ERROR: %main has {{[0-9]}} heads"),
        TestOutcome::Passed(_)
    ));
    assert_fails(
        "; PASSES: --decline\n; ERROR: tails",
        &["another message", "%main has 2 heads"],
    );
    assert_fails(
        "; PASSES: --decline\n; UNCHANGED",
        &["--decline: %main has 2 heads, x%1 in all"],
    );
}

#[test]
fn a_refusal_keeps_an_id_that_is_spelled_as_another_ids_number() {
    // `%main` is the first id to appear, so it has the number 1, and `%in` has the number 2.
    let text = format!("; PASSES: --decline\n; ERROR: %2 has 2 heads\n{MODULE}");
    let text = text.replace("%main ", "%2 ");
    assert!(matches!(outcome_of_file(&text), TestOutcome::Passed(_)));
}

#[test]
fn invalid_output_names_the_pass_the_id_and_the_line() {
    let header = "; PASSES: --idle --use-too-early --idle\n; CHECK: OpIMul";
    assert_fails(header, &["--use-too-early", "%sum", "case.spvasm:18"]);
}

#[test]
fn the_words_that_are_saved_are_verified() {
    assert_fails(
        "; PASSES: --add-a-word\n; CHECK: OpIMul",
        &["saving the output made an invalid module", "OpReturn"],
    );
}

#[test]
fn a_wrong_value_fails_though_the_checks_hold() {
    let header = "; PASSES: --subtract\n; CHECK: OpISub";
    assert_fails(header, &["output location 0", "BEHAVIOUR: changes"]);
    assert!(matches!(
        outcome(&format!("{header}\n; BEHAVIOUR: changes")),
        TestOutcome::Passed(_)
    ));
}
