//! Tests whose code has no inputs or outputs, which are judged on a probed copy.

use std::fs;
use std::path::Path;

use spvcheck::engine::equiv;
use spvcheck::engine::ir::Module;
use spvcheck::engine::text::Assembler;
use spvcheck::engine::verify::verify;

use crate::support::Sandbox;

/// It has no entry point, and adds to a local that nothing wrote.
const UNUSED_SUM: &str = "; PASSES: --ssa-rewrite
; CHECK-NOT: OpEntryPoint
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpName %sum \"sum\"
%void = OpTypeVoid
%int = OpTypeInt 32 1
%two = OpConstant %int 2
%action = OpTypeFunction %void
%to_int = OpTypePointer Function %int
%f = OpFunction %void None %action
%start = OpLabel
%local = OpVariable %to_int Function
%x = OpLoad %int %local
%sum = OpIAdd %int %x %two
OpReturn
OpFunctionEnd
";

/// A sandbox with `test` as `a.spvasm`, and a `tool` that multiplies where it should add.
fn with_wrong_tool(test: &str) -> Sandbox {
    let (sandbox, ours) = (Sandbox::new(), env!("CARGO_BIN_EXE_spvcheck"));
    let tool = format!(
        r#"[ -n "$4" ] || exec cp "$1" "$3"
        '{ours}' dis "$1" | sed s/OpIAdd/OpIMul/ | '{ours}' as - -o "$3""#
    );
    sandbox.write("a.spvasm", test).script("tool", &tool);
    sandbox
}

#[test]
fn a_right_pass_gets_a_verdict_and_checks_see_the_test_as_written() {
    Sandbox::new()
        .write("a.spvasm", UNUSED_SUM)
        .run(&["test", "a.spvasm", "--require-execution"])
        .exits(0)
        .shows("1 the same before and after");
}

#[test]
fn a_wrong_pass_fails_and_the_copy_is_shown_with_the_ids_of_the_file() {
    let sandbox = with_wrong_tool(UNUSED_SUM);
    sandbox
        .run(&["test", "a.spvasm", "--tool", "./tool"])
        .exits(1)
        .shows("the passes changed what the module computes")
        .shows("%sum = OpIAdd %int %x %two")
        .shows("OpStore %result_at_0 %sum");
    sandbox
        .run(&["bless", "a.spvasm", "--tool", "./tool"])
        .shows("the probed copy");
    assert_eq!(sandbox.read("a.spvasm"), UNUSED_SUM);
}

#[test]
fn constants_that_hide_a_fault_are_varied() {
    with_wrong_tool(&UNUSED_SUM.replace("%x %two", "%two %two"))
        .run(&["test", "a.spvasm", "--tool", "./tool"])
        .exits(1)
        .shows("`spvcheck probe --constants`");
}

#[test]
fn a_test_that_changes_behaviour_is_not_probed() {
    with_wrong_tool(&format!("; BEHAVIOUR: changes\n{UNUSED_SUM}"))
        .run(&["test", "a.spvasm", "--tool", "./tool"])
        .exits(0);
}

#[test]
fn a_stated_reason_excuses_a_missing_verdict_and_no_difference() {
    const REASON: &str = "; BEHAVIOUR: inconclusive because it never ends\n";
    let endless = UNUSED_SUM.replace(
        "OpReturn",
        "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %loop None\nOpBranch %loop\n%end = OpLabel\nOpReturn",
    );
    let sandbox = with_wrong_tool(&format!("{REASON}{UNUSED_SUM}"));
    sandbox
        .run(&["test", "a.spvasm", "--tool", "./tool"])
        .exits(1)
        .shows("changed what the module computes");
    for (line, status, text) in [
        (REASON, 0, "1 not compared"),
        ("", 1, "could not compare behaviour"),
        ("; BEHAVIOUR: inconclusive\n", 1, "needs a reason"),
    ] {
        sandbox
            .write("a.spvasm", format!("{line}{endless}"))
            .run(&[
                "test",
                "a.spvasm",
                "--require-execution",
                "--max-steps",
                "100",
            ])
            .exits(status)
            .shows(text);
    }
}

#[test]
fn a_tool_may_decline_or_ignore_the_copy_but_not_crash_on_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", UNUSED_SUM);
    sandbox
        .run(&["opt", "--ssa-rewrite", "a.spvasm", "-o", "prepared.spv"])
        .exits(0);
    for (on_the_copy, status) in [("exit 1", 0), (":", 0), ("kill -9 $$", 1)] {
        let tool = format!(
            r#"if grep -q probe_results "$1"; then {on_the_copy}; fi; cp prepared.spv "$3""#
        );
        sandbox
            .script("tool", &tool)
            .run(&["test", "a.spvasm", "--tool", "./tool"])
            .exits(status)
            .shows(["1 inconclusive", "the probed copy"][status as usize]);
    }
}

#[test]
fn bisect_and_reduce_work_on_the_copy() {
    let sandbox = with_wrong_tool(UNUSED_SUM);
    sandbox
        .run(&["bisect", "a.spvasm", "--tool", "./tool"])
        .exits(0)
        .shows("pass:    --ssa-rewrite")
        .shows("the probed copy of a.spvasm")
        .shows("probe a.spvasm -o in.spv && ./tool in.spv");
    sandbox
        .run(&[
            "reduce",
            "a.spvasm",
            "--tool",
            "./tool",
            "-o",
            "small.spvasm",
        ])
        .exits(0);
    sandbox
        .run(&["test", "small.spvasm", "--tool", "./tool"])
        .exits(1)
        .lacks("the probed copy");
}

#[test]
fn the_command_writes_the_copy_or_says_that_there_is_none() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", UNUSED_SUM);
    sandbox
        .run(&["probe", "a.spvasm", "-o", "b.spvasm"])
        .exits(0);
    assert!(
        sandbox
            .read("b.spvasm")
            .contains("OpStore %result_at_0 %sum")
    );
    sandbox
        .run(&["probe", "b.spvasm", "-o", "c.spvasm"])
        .exits(1)
        .shows("nothing to probe");
    assert!(!sandbox.path("c.spvasm").exists());
}

/// A test ignores a copy that is invalid, so nothing else would notice one.
#[test]
fn every_copy_of_a_valid_module_of_the_corpus_is_valid() {
    let mut copies = [0, 0];
    for entry in walkdir::WalkDir::new("../corpus") {
        let path = entry.unwrap().into_path();
        let Some(module) = valid_module(&path) else {
            continue;
        };
        for (count, probe) in copies
            .iter_mut()
            .zip([equiv::probe, equiv::probe_constants])
        {
            if let Some(copy) = probe(&module) {
                let saved = Module::from_words(&copy.to_words()).unwrap();
                assert_eq!(verify(&saved), [], "{}", path.display());
                *count += 1;
            }
        }
    }
    assert!(copies[0] > 20 && copies[1] > 2, "{copies:?}");
}

fn valid_module(path: &Path) -> Option<Module> {
    let text = fs::read_to_string(path).ok()?;
    ["spv1.3", "spv1.6"].into_iter().find_map(|version| {
        let assembler = Assembler::new().target_env(version.parse().unwrap());
        let module = Module::from_words(&assembler.assemble(text.as_bytes()).ok()?.words).ok()?;
        verify(&module).is_empty().then_some(module)
    })
}
