//! Capabilities, extensions and versions, and the flags that relax other rules.

use super::{VALID, load, source};
use crate::verify::{Relaxation, Target, verify_declarations, verify_for};

#[test]
#[rustfmt::skip]
fn what_is_used_must_be_declared() {
    let cases = [
        ("", "spv1.3", VALID),
        ("", "spv1.0", "Capability GroupNonUniformBallot needs SPIR-V 1.3"),
        ("<globals> %short = OpTypeInt 16 1", "spv1.3", "a 16-bit integer needs the capability Int16"),
        ("<capabilities> OpCapability StoragePushConstant16; <globals> %short = OpTypeInt 16 1", "spv1.3", VALID),
        ("<globals> %half = OpTypeFloat 16", "spv1.3", "a 16-bit float needs the capability Float16"),
        ("OpDemoteToHelperInvocation", "spv1.6", "needs the capability DemoteToHelperInvocation"),
        ("<capabilities> OpCapability DemoteToHelperInvocation", "spv1.5", "needs SPIR-V 1.6 or SPV_EXT_demote_to_helper_invocation"),
        ("<capabilities> OpCapability DemoteToHelperInvocation; OpExtension \"SPV_EXT_demote_to_helper_invocation\"", "spv1.5", VALID),
        ("OpTerminateInvocation; %next = OpLabel", "spv1.5", "OpTerminateInvocation needs SPIR-V 1.6 or SPV_KHR_terminate_invocation"),
        ("<annotations> OpDecorate %x Sample", "spv1.3", "Decoration Sample needs the capability SampleRateShading"),
        ("<annotations> OpDecorate %pair BufferBlock", "spv1.4", "Decoration BufferBlock is in no version of SPIR-V after 1.3"),
        ("<annotations> OpMemberDecorate %pair 1 BuiltIn ClipDistance", "spv1.3", VALID),
        ("%a = OpLoad %int %x Volatile|NonPrivatePointer", "spv1.5", "MemoryAccess NonPrivatePointer needs the capability VulkanMemoryModel"),
        ("%a = OpExtInst %float %glsl InterpolateAtCentroid %x", "spv1.3", "InterpolateAtCentroid needs the capability InterpolationFunction"),
        ("<imports> %set = OpExtInstImport \"NonSemantic.Mine\"", "spv1.5", "needs SPIR-V 1.6 or SPV_KHR_non_semantic_info"),
    ];
    for (case, env, expected) in cases {
        let errors = verify_declarations(&load(&source(case), env).0);
        let found = errors.first().map(ToString::to_string).unwrap_or_default();
        assert!(found.ends_with(expected) && found.is_empty() == expected.is_empty(), "{case}: {found}");
    }
}

#[test]
fn a_lack_is_reported_once_at_its_first_use() {
    let twice = "%a = OpDPdxFine %float %f1; %b = OpDPdxFine %float %f1";
    let (module, assembly) = load(&source(twice), "spv1.3");
    let [error] = &verify_declarations(&module)[..] else {
        panic!("there must be one error");
    };
    let result = module.result(error.instruction().unwrap());
    assert_eq!(assembly.names.get(module.number(result)), Some("a"));
}

#[test]
#[rustfmt::skip]
fn a_relaxation_allows_only_what_it_names() {
    use Relaxation::{BeforeHlslLegalization, LogicalPointers, StructStores};
    let twin = "<globals> %twin = OpTypeStruct %int %float; %other = OpConstantNull %twin; %twin_ptr = OpTypePointer Function %twin;";
    let callee = "%takes = OpTypeFunction %void %twin_ptr
        <functions> %f = OpFunction %void None %takes; %given = OpFunctionParameter %twin_ptr; %start = OpLabel; OpReturn; OpFunctionEnd";
    let input = "<interface> %in <globals> %in_ptr = OpTypePointer Input %float; %in = OpVariable %in_ptr Input";
    let cases = [
        ("%a = OpSelect %int_ptr %yes %x %x".to_owned(), [true, false, true]),
        (format!("OpStore %p %other {twin}"), [false, true, true]),
        (format!("%a = OpCopyObject %int_ptr %in {input}"), [false, false, true]),
        ("OpStore %p %f1".to_owned(), [false; 3]),
        (format!("%a = OpFunctionCall %void %f %p {twin} {callee}"), [false, false, true]),
        (format!("%a = OpLoad %float %in; %b = OpExtInst %float %glsl InterpolateAtCentroid %a {input}"), [false, false, true]),
    ];
    for (case, expected) in cases {
        let (module, _) = load(&source(&case), "spv1.3");
        assert_ne!(verify_for(&module, Target::default()), [], "{case}");
        let is_valid = |relaxation| verify_for(&module, Target::default().relaxed(relaxation)).is_empty();
        assert_eq!([LogicalPointers, StructStores, BeforeHlslLegalization].map(is_valid), expected, "{case}");
    }
}
