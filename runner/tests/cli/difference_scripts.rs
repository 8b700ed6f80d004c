//! `spvcheck equiv --amber`.

use crate::support::{MODULE, Run, Sandbox};

/// Stores a third of the product of an integer in the same buffer, a specialization constant and a push constant.
const COMPUTE: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "scale" %data %pushed
OpExecutionMode %main LocalSize 1 1 1
%text = OpString "a line of
END
# PASSES: --no-such-pass"
OpDecorate %gain SpecId 2
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 1 Offset 4
OpDecorate %data DescriptorSet 1
OpDecorate %data Binding 3
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%zero = OpConstant %int 0
%one = OpConstant %int 1
%three = OpConstant %float 3
%gain = OpSpecConstant %float 0
%Data = OpTypeStruct %int %float
%Data_ptr = OpTypePointer StorageBuffer %Data
%pushed_ptr = OpTypePointer PushConstant %Data
%int_ptr = OpTypePointer StorageBuffer %int
%float_ptr = OpTypePointer StorageBuffer %float
%pushed_float_ptr = OpTypePointer PushConstant %float
%data = OpVariable %Data_ptr StorageBuffer
%pushed = OpVariable %pushed_ptr PushConstant
%main = OpFunction %void None %action
%entry = OpLabel
%count_at = OpAccessChain %int_ptr %data %zero
%count = OpLoad %int %count_at
%counted = OpConvertSToF %float %count
%factor_at = OpAccessChain %pushed_float_ptr %pushed %one
%factor = OpLoad %float %factor_at
%both = OpFMul %float %factor %gain
%product = OpFMul %float %counted %both
%result = OpFDiv %float %product %three
%result_at = OpAccessChain %float_ptr %data %one
OpStore %result_at %result
OpReturn
OpFunctionEnd
"#;

fn save(sandbox: &Sandbox, before: &str, after: &str) -> Run {
    sandbox
        .write("a.spvasm", before)
        .write("b.spvasm", after)
        .run(&["equiv", "a.spvasm", "b.spvasm", "--amber", "a.amber"])
}

/// Gives the script, which fails as it is and passes if it runs the first module twice.
#[track_caller]
fn confirm(before: &str, after: &str) -> String {
    let sandbox = Sandbox::new();
    save(&sandbox, before, after)
        .exits(1)
        .shows("wrote a.amber");
    sandbox
        .run(&["run", "a.amber"])
        .exits(1)
        .shows("`after_")
        .lacks("`before_");
    let script = sandbox.read("a.amber");
    sandbox
        .write(
            "mended.amber",
            script.replace("ATTACH after", "ATTACH before"),
        )
        .run(&["run", "mended.amber"])
        .exits(0);
    script
}

#[test]
fn a_compute_shader_gets_its_buffers_and_constants_and_the_allowed_range() {
    let script = confirm(COMPUTE, &COMPUTE.replace("OpFDiv", "OpFMul"));
    for part in [
        "ENTRY_POINT scale SPECIALIZE 2 AS float",
        "AS push_constant",
        "DESCRIPTOR_SET 1 BINDING 3",
        " GE ",
        " LE ",
    ] {
        assert!(script.contains(part), "no {part:?} in:\n{script}");
    }
}

#[test]
fn a_fragment_shader_gets_its_inputs() {
    let script = confirm(MODULE, &MODULE.replace("%n %three", "%n %n"));
    assert!(
        script.ends_with("EXPECT after_output0 IDX 0 EQ 3\n"),
        "{script}"
    );
}

#[test]
fn a_discard_shows_in_the_target() {
    let discarding = MODULE.replace("OpReturn\n", "OpKill\n");
    confirm(MODULE, &discarding);
    confirm(&discarding, MODULE);
}

#[test]
fn what_no_script_can_show_is_said_and_nothing_is_written() {
    let vertex = MODULE.replace("Fragment", "Vertex").replace(
        "OpExecutionMode %main OriginUpperLeft\nOpDecorate %level Flat\n",
        "",
    );
    let endless = MODULE.replace(
        "OpReturn\n",
        "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %done %loop None\nOpBranch %loop\n%done = OpLabel\nOpReturn\n",
    );
    let spaced = MODULE.replace("\"main\"", "\"main SPECIALIZE\"");
    let wrong = |module: &str| module.replace("%n %three", "%n %n");
    for (before, after, status, message) in [
        (MODULE, MODULE.to_owned(), 0, "there is no difference"),
        (
            MODULE,
            MODULE.replace("%level Location 0", "%level Location 1"),
            1,
            "a change to the interface",
        ),
        (MODULE, endless, 1, "it is a hazard"),
        (&vertex, wrong(&vertex), 1, "this is a Vertex shader"),
        (&spaced, wrong(&spaced), 1, "cannot name the entry point"),
    ] {
        let sandbox = Sandbox::new();
        save(&sandbox, before, &after)
            .exits(status)
            .shows(message)
            .shows("a.amber was not written");
        assert!(!sandbox.path("a.amber").exists());
    }
}

#[test]
fn the_script_never_replaces_an_input() {
    let (sandbox, wrong) = (Sandbox::new(), MODULE.replace("%n %three", "%n %n"));
    sandbox.write("a.spvasm", MODULE).write("b.spvasm", &wrong);
    for name in ["a.spvasm", "./b.spvasm"] {
        sandbox
            .run(&["equiv", "a.spvasm", "b.spvasm", "--amber", name])
            .exits(2)
            .shows("would replace the input");
    }
    assert_eq!(
        [sandbox.read("a.spvasm"), sandbox.read("b.spvasm")],
        [MODULE, &wrong]
    );
    let piped = sandbox.run(&["equiv", "a.spvasm", "b.spvasm", "--amber", "-"]);
    sandbox.run_with_input(&["run", "-"], piped.stdout).exits(1);
}
