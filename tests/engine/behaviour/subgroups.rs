//! Subgroup operations, each against what the specification says that it is equal to.

use super::*;

/// Stores `%r`, which `code` computes from `%a`, which differs between invocations, and from their index `%lane` in
/// the subgroup of `%size`.
fn lanes(code: &str) -> Module {
    let declarations = "OpExecutionMode %main LocalSize 128 1 1
        OpDecorate %lane_var BuiltIn SubgroupLocalInvocationId\nOpDecorate %size_var BuiltIn SubgroupSize
        %built_in = OpTypePointer Input %uint\n%ballot = OpTypeVector %uint 4\n%always = OpConstantTrue %bool
        %lane_var = OpVariable %built_in Input\n%size_var = OpVariable %built_in Input";
    let body = format!(
        "%me = OpLoad %uint %index\n%a = GET %me\n%lane = OpLoad %uint %lane_var\n%size = OpLoad %uint %size_var
        %all = OpGroupNonUniformBallot %ballot %u3 %always\n{}\nPUT %me %r",
        code.replace("; ", "\n")
    );
    compute(declarations, &body)
}

#[test]
fn operations_agree_with_their_definitions_at_every_size() {
    for (before, after) in [
        (
            "%r = OpGroupNonUniformBallotBitCount %uint %u3 Reduce %all",
            "%r = OpCopyObject %uint %size",
        ),
        (
            "%r = OpGroupNonUniformBallotBitCount %uint %u3 ExclusiveScan %all",
            "%r = OpCopyObject %uint %lane",
        ),
        (
            "%r = OpGroupNonUniformBallotFindMSB %uint %u3 %all",
            "%r = OpISub %uint %size %u1",
        ),
        (
            "%r = OpGroupNonUniformIAdd %uint %u3 InclusiveScan %a",
            "%s = OpGroupNonUniformIAdd %uint %u3 ExclusiveScan %a; %r = OpIAdd %uint %s %a",
        ),
        (
            "%r = OpGroupNonUniformBitwiseXor %uint %u3 ClusteredReduce %a %u2",
            "%s = OpGroupNonUniformQuadSwap %uint %u3 %a %u0; %r = OpBitwiseXor %uint %s %a",
        ),
        (
            "%r = OpGroupNonUniformRotateKHR %uint %u3 %a %u3",
            "%n = OpIAdd %uint %lane %u3; %w = OpUMod %uint %n %size; %r = OpGroupNonUniformShuffle %uint %u3 %a %w",
        ),
        (
            "%r = OpSubgroupFirstInvocationKHR %uint %a",
            "%r = OpGroupNonUniformBroadcast %uint %u3 %a %u0",
        ),
    ] {
        for size in [4, 32, 128] {
            let mut settings = Settings::default();
            (settings.subgroup_size, settings.options.inputs) = (Some(size), 2);
            let verdict = examine(&lanes(before), &lanes(after), &settings).verdict;
            assert!(
                matches!(verdict, Verdict::Same { .. }),
                "{before} at {size}: {verdict:?}"
            );
        }
    }
}

#[test]
fn a_subgroup_size_may_not_be_assumed() {
    let found = difference(
        &lanes("%r = OpGroupNonUniformIAdd %uint %u3 Reduce %u1"),
        &lanes("%r = OpCopyObject %uint %u32"),
    );
    assert_eq!(found.input[0].0, "the subgroup size");
}
