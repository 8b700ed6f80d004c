//! Shrinking a module.

use libtest_mimic::Trial;

use crate::{needing, run, sandbox, stripes_shader, trials};

pub fn all() -> Vec<Trial> {
    let mut all = trials![
        a_wrong_pixel_becomes_a_small_test_that_fails,
        a_crash_needs_just_its_instruction,
        a_module_of_an_old_version_keeps_its_names,
        without_a_fault_nothing_is_written
    ];
    all.extend(needing(
        cfg!(unix),
        trials![
            a_store_goes_only_if_its_variable_stays_defined,
            an_interrupted_reduction_keeps_its_best_result,
            single_functions_cases_blocks_and_members_go
        ],
    ));
    all
}

fn code_lines(text: &str) -> usize {
    text.lines()
        .skip_while(|line| !line.contains("= OpFunction "))
        .count()
}

fn a_wrong_pixel_becomes_a_small_test_that_fails() {
    let sandbox = sandbox();
    run(&sandbox, &["reduce", "stripes.amber", "-o", "small.spvasm"]).exits(0);
    let small = sandbox.read("small.spvasm");
    assert!(
        small.contains("; PASSES: --mask-remainders --target-env=spv1.0\n"),
        "{small}"
    );
    assert!(
        small.contains("_phase = OpSRem") && !small.contains("OpUndef"),
        "{small}"
    );
    assert!(
        code_lines(&small) <= code_lines(stripes_shader()) / 2,
        "{small}"
    );
    run(&sandbox, &["test", "small.spvasm"])
        .exits(1)
        .shows("changed what the module computes");
}

fn a_crash_needs_just_its_instruction() {
    let sandbox = sandbox();
    run(
        &sandbox,
        &[
            "reduce",
            "stripes.spvasm",
            "--passes=--merge-return --crash --ccp",
            "-o",
            "small.spvasm",
        ],
    )
    .exits(0);
    let small = sandbox.read("small.spvasm");
    assert!(small.contains("; PASSES: --crash "), "{small}");
    assert_eq!(code_lines(&small), 5, "{small}");
    run(&sandbox, &["val", "small.spvasm"]).exits(0);
}

fn without_a_fault_nothing_is_written() {
    let sandbox = sandbox();
    run(
        &sandbox,
        &["reduce", "stripes.amber", "--passes=-O", "-o", "small.spv"],
    )
    .exits(1)
    .shows("no fault");
    assert!(!sandbox.path("small.spv").exists());
    run(
        &sandbox,
        &[
            "reduce",
            "stripes.spvasm",
            "--passes=--crash",
            "-o",
            "stripes.spvasm",
        ],
    )
    .exits(2)
    .shows("would replace the input");
}

fn listing_has(pattern: &str) -> String {
    format!(
        "'{}' dis {{}} | grep -q '{pattern}'",
        env!("CARGO_BIN_EXE_spvcheck")
    )
}

fn a_store_goes_only_if_its_variable_stays_defined() {
    let local = "%start = OpLabel\n%kept = OpVariable %local Function\nOpStore %kept %one\n%read = OpLoad %int %kept\n";
    let module = stripes_shader()
        .replace("%start = OpLabel\n", local)
        .replace("%column %middle", "%read %middle")
        .replacen("OpDecorate", "OpName %read \"read\"\nOpDecorate", 1)
        .replace(
            "%input = ",
            "%local = OpTypePointer Function %int\n%input = ",
        );
    let sandbox = sandbox();
    sandbox.write("local.spvasm", module);
    run(
        &sandbox,
        &[
            "reduce",
            "local.spvasm",
            "--test",
            &listing_has("OpISub %int %read"),
            "-o",
            "small.spvasm",
        ],
    )
    .exits(0);
    let small = sandbox.read("small.spvasm");
    assert!(
        small.contains("OpStore %kept") || small.contains("OpVariable %local Function %"),
        "{small}"
    );
}

fn an_interrupted_reduction_keeps_its_best_result() {
    let sandbox = sandbox();
    let test = format!(
        "if [ -e progress ]; then kill -INT $PPID; sleep 60; fi; {} || touch progress",
        listing_has("OpFunctionCall")
    );
    run(
        &sandbox,
        &[
            "reduce",
            "stripes.spvasm",
            "--test",
            &test,
            "-o",
            "best.spv",
        ],
    )
    .exits(2)
    .shows("interrupted");
    run(&sandbox, &["val", "best.spv"]).exits(0);
    run(&sandbox, &["dis", "best.spv"]).lacks("OpFunctionCall");
}

fn a_module_of_an_old_version_keeps_its_names() {
    let sandbox = sandbox();
    // Version 1.6 would need the buffer in the interface.
    let module = "; Version: 1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%four = OpConstant %int 4
%block = OpTypeStruct %int
%to_block = OpTypePointer Uniform %block
%to_int = OpTypePointer Uniform %int
%data = OpVariable %to_block Uniform
%main = OpFunction %void None %action
%entry = OpLabel
%place = OpAccessChain %to_int %data %zero
%given = OpLoad %int %place
%rest = OpSRem %int %given %four
OpStore %place %rest
OpReturn
OpFunctionEnd
";
    sandbox.write("old.spvasm", module);
    run(
        &sandbox,
        &[
            "reduce",
            "old.spvasm",
            "--passes=--mask-remainders",
            "-o",
            "small.spvasm",
        ],
    )
    .exits(0);
    let small = sandbox.read("small.spvasm");
    assert!(
        small.contains("%rest = OpSRem %int %given %four"),
        "{small}"
    );
}

/// What is wanted lies in a function that nothing calls, and in a case that a constant never selects.
fn single_functions_cases_blocks_and_members_go() {
    let each = |text: &dyn Fn(u32) -> String| (0..6).map(text).collect::<String>();
    let spare = each(&|n| {
        format!(
            "%spare{n} = OpFunction %void None %action\n%start{n} = OpLabel\nOpReturn\nOpFunctionEnd\n"
        )
    });
    let targets = each(&|n| format!(" {} %case{n}", n + 10));
    let cases = each(&|n| format!("%case{n} = OpLabel\nOpBranch %tail0\n"));
    let tails = each(&|n| format!("%tail{n} = OpLabel\nOpBranch %tail{}\n", n + 1));
    let offsets = each(&|n| format!("OpMemberDecorate %block {n} Offset {}\n", 4 * n));
    let module = format!(
        "OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpDecorate %block Block
{offsets}%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%three = OpConstant %int 3
%block = OpTypeStruct %int %int %int %int %int %int
%to_block = OpTypePointer StorageBuffer %block
%to_int = OpTypePointer StorageBuffer %int
%data = OpVariable %to_block StorageBuffer
{spare}%wanted = OpFunction %void None %action
%entry = OpLabel
OpSelectionMerge %tail0 None
OpSwitch %three %tail0{targets} 9 %rare
{cases}%rare = OpLabel
%place = OpAccessChain %to_int %data %three
OpStore %place %three
OpBranch %tail0
{tails}%tail6 = OpLabel
OpReturn
OpFunctionEnd
"
    );
    let sandbox = sandbox();
    sandbox.write("big.spvasm", module);
    let program = std::env::current_exe().unwrap();
    let wanted = format!(
        "test $('{}' dis {{}} | grep -c -e 'OpSwitch %int_' -e OpStore) = 2",
        program.display()
    );
    run(
        &sandbox,
        &[
            "reduce",
            "big.spvasm",
            "--test",
            &wanted,
            "-o",
            "small.spvasm",
        ],
    )
    .exits(0);
    let small = sandbox.read("small.spvasm");
    let count = |text: &str| small.matches(text).count();
    assert!(
        count("OpFunctionEnd") == 1 && count("OpLabel") <= 3 && count("Offset") == 1,
        "{small}"
    );
}
