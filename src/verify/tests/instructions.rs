//! The types of operands and results.

use super::{VALID, expect, expect_in};

#[test]
#[rustfmt::skip]
fn arithmetic() {
    expect(&[
        ("%r = OpIAdd %uint %i1 %u3", VALID),
        ("%r = OpIAdd %int %i1 %f1", "%f1 has type %float, which is not an integer"),
        ("%r = OpIAdd %int %i1 %iv2", "with as many components as the result"),
        ("%r = OpUDiv %int %i1 %i1", "must be an unsigned integer"),
        ("%r = OpFMul %vec2 %v2 %f1", "which is not the result type"),
        ("%r = OpFOrdEqual %bool %f1 %i1", "%i1 has type %int"),
        ("%r = OpLogicalNot %bool %i1", "%i1 has type %int"),
        ("%r = OpIEqual %bool %i1 %l <capabilities> OpCapability Int64 <globals> %t = OpTypeInt 64 1; %l = OpConstantNull %t", "differ in width"),
        ("%r = OpDot %float %v2 %v4", "the type of the other operand"),
        ("%r = OpVectorTimesScalar %vec2 %v2 %i1", "the type of the result's components"),
        ("%r = OpMatrixTimesVector %vec2 %m2 %v2", VALID),
        ("%r = OpMatrixTimesVector %vec2 %m2 %v4", "the product of %m2 and %v4"),
        ("%r = OpMatrixTimesScalar %mat2 %m2 %v2", "%v2 has type %vec2"),
        ("%r = OpIAddCarry %pair %u3 %u3", "must have one type"),
        ("%r = OpSConvert %uint %i1", "already has the width"),
        ("%r = OpConvertSToF %float %f1", "is not an integer"),
        ("%r = OpBitcast %vec2 %i1", "differ in their number of bits"),
        ("%r = OpBitcast %uint %x", "is a logical pointer"),
        ("%r = OpConvertPtrToU %uint %i1", "is not a pointer"),
        ("%r = OpUDot %uint %u3 %iv2", "the type of the other operand"),
        ("%r = OpDPdx %float %v2", "is not the result type"),
        ("%r = OpSelect %int %yes %i1 %u3", "%u3 has type %uint"),
        ("%r = OpSelect %vec2 %yes %v2 %v2", "%yes has type %bool"),
        ("%r = OpSelect %pair %yes %both %both", "cannot be selected"),
    ]);
    expect_in("spv1.4", &[("%r = OpSelect %vec2 %yes %v2 %v2; %s = OpSelect %pair %yes %both %both", VALID)]);
}

#[test]
#[rustfmt::skip]
fn glsl() {
    expect(&[
        ("%r = OpExtInst %uint %glsl SMax %i1 %u3", VALID),
        ("%r = OpExtInst %vec2 %glsl FMix %v2 %v2 %f1", "%f1 has type %float"),
        ("%r = OpExtInst %float %glsl Distance %v2 %v4", "%v4 has type %vec4"),
        ("%r = OpExtInst %vec2 %glsl Cross %v2 %v2", "3 components"),
        ("%r = OpExtInst %uint %glsl PackHalf2x16 %v4", "2 components"),
        ("%r = OpExtInst %float %glsl Determinant %v2", "must be a matrix"),
        ("%r = OpExtInst %float %glsl Frexp %f1 %x", VALID),
        ("%r = OpExtInst %float %glsl Modf %f1 %x", "%x must point to the result type"),
        ("%r = OpExtInst %pair %glsl ModfStruct %f1", "must have type %int"),
        ("%r = OpExtInst %float %glsl InterpolateAtCentroid %x", "must point to an input"),
    ]);
}

#[test]
#[rustfmt::skip]
fn composites() {
    expect(&[
        ("%r = OpCompositeConstruct %vec4 %f1 %v2 %f1", VALID),
        ("%r = OpCompositeConstruct %vec4 %f1 %v2", "has 4 parts, but 3 are given"),
        ("%r = OpCompositeConstruct %vec2 %v2", "at least two constituents"),
        ("%r = OpCompositeConstruct %vec2 %f1 %i1", "differ in their component type"),
        ("%r = OpCompositeExtract %float %m2 1 2", "the type %vec2 has no part 2"),
        ("%r = OpCompositeExtract %float %both 0", "must be %int"),
        ("%r = OpCompositeExtract %pair %both", "needs an index"),
        ("%r = OpCompositeInsert %pair %f1 %both 0", "%f1 has type %float"),
        ("%r = OpVectorShuffle %vec2 %v2 %v4 5 0xffffffff", VALID),
        ("%r = OpVectorShuffle %vec2 %v2 %v4 6 0", "no component 6"),
        ("%r = OpVectorShuffle %vec2 %v2 %v4 0", "has 2 parts"),
        ("%r = OpVectorExtractDynamic %float %v2 %f1", "is not an integer scalar"),
        ("%r = OpCopyObject %uint %i1", "must have type %uint"),
        ("%r = OpTranspose %mat2 %v2", "must be a matrix"),
    ]);
    expect_in("spv1.4", &[
        ("%r = OpCopyLogical %t %both <globals> %t = OpTypeStruct %int %float", VALID),
        ("%r = OpCopyLogical %t %both <globals> %t = OpTypeStruct %int %int", "do not match logically"),
        ("%r = OpCopyLogical %pair %both", "already has the result type"),
    ]);
}

#[test]
#[rustfmt::skip]
fn memory() {
    expect(&[
        ("%y = OpVariable %int_ptr Private", "points into Function, not Private"),
        ("<globals> %g = OpVariable %int_ptr Function", "exactly if it is inside a function"),
        ("%y = OpVariable %int_ptr Function %f1", "must have type %int"),
        ("%y = OpVariable %int_ptr Function %u <globals> %u = OpUndef %int", "must be a constant or a global variable"),
        ("%y = OpVariable %t Function <globals> %t = OpTypePointer Function %int_ptr", "lets a variable hold a %int_ptr"),
        ("%r = OpLoad %uint %x", "%x points to %int, not to the result type %uint"),
        ("%r = OpLoad %int %i1", "%i1 must be a pointer"),
        ("%u = OpUndef %int_ptr; %r = OpLoad %int %u", "no logical pointer"),
        ("OpStore %x %u3", "%u3 has type %uint, but must have type %int"),
        ("OpStore %g %i1 <globals> %t = OpTypePointer Input %int; %g = OpVariable %t Input", "read-only"),
        ("OpCopyMemory %x %p", "point to different types"),
        ("%r = OpAccessChain %int_ptr %p %i1", "the indices lead to %float"),
        ("%r = OpAccessChain %int_ptr %p %u3", "has no part 3"),
        ("%r = OpAccessChain %int_ptr %x %i0", "the type %int has no part"),
        ("%i = OpLoad %int %x; %r = OpAccessChain %int_ptr %p %i", "must be an OpConstant"),
        ("%r = OpAccessChain %int_ptr %p %n <globals> %n = OpConstant %int -1", "is negative"),
        ("%r = OpAccessChain %t %p %i0 <globals> %t = OpTypePointer Private %int", "points into Function, and so must the result"),
        ("%r = OpSelect %int_ptr %yes %x %x", "lets it give a Function pointer"),
        ("%r = OpArrayLength %uint %p 1", "a runtime array"),
    ]);
}

#[test]
#[rustfmt::skip]
fn images() {
    let with = |body: &str| format!(
        "%i = OpUndef %image; %s = OpUndef %sampler; %c = OpSampledImage %combined %i %s; {body}
        <globals> %image = OpTypeImage %float 2D 0 0 0 1 Unknown; %sampler = OpTypeSampler; %combined = OpTypeSampledImage %image"
    );
    expect(&[
        (&with("%r = OpImageSampleExplicitLod %vec4 %c %v2 Grad|ConstOffset %v2 %v2 %iv2"), VALID),
        (&with("%r = OpImageSampleExplicitLod %vec4 %c %iv2 Lod %f1"), VALID),
        (&with("%r = OpImageSampleImplicitLod %vec4 %i %v2"), "is not an OpTypeSampledImage"),
        (&with("%r = OpImageSampleImplicitLod %vec4 %c %f1"), "at least 2 components"),
        (&with("%r = OpImageSampleProjImplicitLod %vec4 %c %v2"), "at least 3 components"),
        (&with("%r = OpImageSampleImplicitLod %vec2 %c %v2"), "the texel type %vec2"),
        (&with("%r = OpImageSampleDrefImplicitLod %int %c %v2 %f1"), "holds %float"),
        (&with("%r = OpImageSampleImplicitLod %vec4 %c %v2 Bias %i1"), "%i1 has type %int"),
        (&with("%o = OpCopyObject %ivec2 %iv2; %r = OpImageFetch %vec4 %i %iv2 ConstOffset %o"), "%o must be a constant"),
        (&with("%r = OpImageFetch %vec4 %i %iv2 Sample %i1"), "exactly if %i is multisampled"),
        (&with("%r = OpImageQuerySizeLod %int %i %i0"), "vector of 2 components"),
        (&with("%r = OpSampledImage %combined %i %i"), "is not an OpTypeSampler"),
        (&with("OpBranch %l; %l = OpLabel; %r = OpImage %image %c"), "must be used in the block that makes it"),
    ]);
}

#[test]
#[rustfmt::skip]
fn atomics_barriers_and_subgroups() {
    let shared = |body: &str| format!("{body} <globals> %t = OpTypePointer Workgroup %int; %g = OpVariable %t Workgroup");
    expect(&[
        (&shared("%r = OpAtomicIAdd %int %g %i1 %i0 %i1"), VALID),
        (&shared("%r = OpAtomicIAdd %uint %g %i1 %i0 %u3"), "%g must point to %uint"),
        (&shared("%r = OpAtomicCompareExchange %int %g %i1 %i0 %i0 %i1 %u3"), "%u3 has type %uint"),
        ("%r = OpAtomicLoad %int %x %i1 %i0", "Function memory cannot be accessed atomically"),
        ("%s = OpLoad %int %x; OpMemoryBarrier %s %i0", "%s must be a constant"),
        ("OpMemoryBarrier %s %i0 <globals> %s = OpConstant %int 9", "%s is not a scope"),
        ("OpControlBarrier %u3 %u3 %f1", "%f1 has type %float"),
        ("%r = OpGroupNonUniformBroadcast %float %u3 %f1 %u3", VALID),
        ("%r = OpGroupNonUniformBroadcast %float %u3 %i1 %u3", "is not the result type"),
        ("%l = OpCopyObject %uint %u3; %r = OpGroupNonUniformBroadcast %float %u3 %f1 %l", "%l must be a constant"),
        ("%r = OpGroupNonUniformBallot %vec4 %u3 %yes", "an unsigned integer vector of 4"),
    ]);
}

#[test]
#[rustfmt::skip]
fn extensions() {
    let query = |body: &str| format!(r#"%q = OpVariable %t Function; {body}
        <capabilities> OpCapability RayQueryKHR; OpExtension "SPV_KHR_ray_query"
        <globals> %query = OpTypeRayQueryKHR; %t = OpTypePointer Function %query"#
    );
    expect(&[
        (&query("%r = OpRayQueryProceedKHR %bool %q"), VALID),
        (&query("%r = OpRayQueryProceedKHR %bool %x"), "is not a pointer to an OpTypeRayQueryKHR"),
        (&query("%r = OpRayQueryIsLSSHitNV %bool %entry %i0"), "%entry is not a value"),
        (&query("OpRayQueryGenerateIntersectionKHR %q %i1"), "is not a float scalar"),
    ]);
}
