//! Behavioural comparison: what it must tell apart, what it must let pass, and when it must not decide.

use spvcheck_engine::interp::{Difference, Error, Options, Reason, Side, Verdict, compare};
use spvcheck_engine::ir::Module;

use crate::shader::{self, compute, fragment};

fn verdict(before: &Module, after: &Module) -> Verdict {
    compare(before, after, &Options::default())
}

#[track_caller]
fn assert_same(before: &Module, after: &Module) {
    let verdict = compare(before, after, &Options::thorough());
    assert!(matches!(verdict, Verdict::Same { .. }), "{verdict:?}");
}

/// The tests' small budget must be enough.
#[track_caller]
fn difference(before: &Module, after: &Module) -> Difference {
    match verdict(before, after) {
        Verdict::Different(difference) => difference,
        verdict => panic!("{verdict:?}"),
    }
}

#[track_caller]
fn reason(before: &Module, after: &Module) -> Reason {
    match verdict(before, after) {
        Verdict::Inconclusive(reason) => reason,
        verdict => panic!("{verdict:?}"),
    }
}

/// Stores `%r`, which `code` computes from the integers `%a` and `%b`.
fn integers(declarations: &str, code: &str) -> Module {
    compute(
        declarations,
        &format!("%a = GET %u0\n%b = GET %u1\n{code}\nPUT %u2 %r"),
    )
}

/// Stores `%r`, which `code` computes from the floats `%a`, `%b` and `%c`.
fn reals(declarations: &str, code: &str) -> Module {
    compute(
        declarations,
        &format!(
            "%a = GETF %u0\n%b = GETF %u1\n%c = GETF %u2\n{}\nPUTF %u3 %r",
            code.replace("; ", "\n")
        ),
    )
}

#[test]
fn a_difference_comes_with_a_small_input_and_both_results() {
    let found = difference(
        &integers("", "%r = OpIAdd %uint %a %b"),
        &integers("", "%r = OpISub %uint %a %b"),
    );
    let expected = "entry point \"main\", set 0, binding 0, offset 8:\n  before: 1\n  after:  4294967295\n\
                    with this input, and zero elsewhere:\n  set 0, binding 0, offset 4 = 1";
    assert_eq!(found.to_string(), expected);
}

#[test]
fn inputs_include_constants_their_neighbours_and_boundaries() {
    let flag = |test: &str| integers("", &format!("%t = {test}\n%r = OpSelect %uint %t %u1 %u0"));
    let value = |before, after| difference(&flag(before), &flag(after)).input[0].1.clone();
    assert_eq!(
        value(
            "OpULessThan %bool %a %u70001",
            "OpULessThanEqual %bool %a %u70001"
        ),
        "70001"
    );
    assert_eq!(
        value(
            "OpUGreaterThan %bool %a %u70001",
            "OpUGreaterThan %bool %a %u70003"
        )
        .len(),
        5
    );
    let negated = |test| {
        integers(
            "",
            &format!("%n = OpSNegate %uint %a\n%t = {test}\n%r = OpSelect %uint %t %u1 %u0"),
        )
    };
    let found = difference(
        &negated("OpSLessThan %bool %n %u0"),
        &negated("OpSGreaterThan %bool %a %u0"),
    );
    assert_eq!(found.input[0].1, "2147483648");
}

const FLOAT_LIBERTIES: [(&str, &str); 9] = [
    (
        "%t = OpFAdd %float %a %b; %r = OpFAdd %float %t %c",
        "%t = OpFAdd %float %b %c; %r = OpFAdd %float %a %t",
    ),
    (
        "%t = OpFAdd %float %a %f1e10; %r = OpFSub %float %t %f1e10",
        "%r = OpCopyObject %float %a",
    ),
    (
        "%t = OpFMul %float %a %b; %r = OpFAdd %float %t %c",
        "%r = OpExtInst %float %glsl Fma %a %b %c",
    ),
    ("%r = OpFMul %float %a %f0", "%r = OpCopyObject %float %f0"),
    ("%r = OpFSub %float %a %a", "%r = OpCopyObject %float %f0"),
    (
        "%r = OpFDiv %float %a %f3",
        "%r = OpFMul %float %a %f0_33333334",
    ),
    (
        "%r = OpExtInst %float %glsl Sin %f1",
        "%r = OpCopyObject %float %f0_8414",
    ),
    (
        "%r = OpExtInst %float %glsl Pow %a %f2",
        "%r = OpFMul %float %a %a",
    ),
    (
        "%r = OpExtInst %float %glsl FMix %a %b %c",
        "%d = OpFSub %float %b %a; %t = OpFMul %float %d %c; %r = OpFAdd %float %a %t",
    ),
];

#[test]
fn float_differences_that_vulkan_permits_are_no_alarm_nor_is_what_follows_from_them() {
    let uses = [
        "%r = OpCopyObject %float %v",
        "%r = OpExtInst %float %glsl Floor %v",
        "%r = OpFMod %float %v %f0_25",
        "%k = OpConvertFToS %int %v; %r = OpConvertSToF %float %k",
        "%e = OpFOrdEqual %bool %v %b; %r = OpSelect %float %e %f1 %f2",
        "%e = OpFOrdLessThan %bool %v %b; OpBranchConditional %e %p %q; %p = OpLabel; OpBranch %q; \
         %q = OpLabel; %r = OpPhi %float %f1 %p %f2 %entry",
    ];
    for ((before, after), then) in FLOAT_LIBERTIES
        .iter()
        .flat_map(|pair| uses.map(|then| (pair, then)))
    {
        let [first, second] = [before, after]
            .map(|code| reals("", &format!("{}; {then}", code.replace("%r =", "%v ="))));
        let verdict = verdict(&first, &second);
        assert!(
            matches!(verdict, Verdict::Same { .. }),
            "{before} / {after} / {then}: {verdict:?}"
        );
    }
}

#[test]
fn wrong_float_algebra_is_told_apart() {
    for (before, after) in [
        (
            "%r = OpFDiv %float %a %f3",
            "%r = OpFMul %float %a %f0_3333",
        ),
        (
            "%t = OpFSub %float %a %b; %r = OpFSub %float %t %c",
            "%t = OpFSub %float %b %c; %r = OpFSub %float %a %t",
        ),
        ("%r = OpFMod %float %a %b", "%r = OpFRem %float %a %b"),
        (
            "%r = OpExtInst %float %glsl Floor %a",
            "%r = OpExtInst %float %glsl Trunc %a",
        ),
        (
            "%r = OpExtInst %float %glsl Sin %a",
            "%r = OpExtInst %float %glsl Tanh %a",
        ),
        (
            "%t = OpFAdd %float %a %f1; %e = OpFOrdLessThan %bool %t %f2; %r = OpSelect %float %e %f1 %f2",
            "%e = OpFOrdLessThanEqual %bool %a %f1; %r = OpSelect %float %e %f1 %f2",
        ),
    ] {
        let verdict = verdict(&reals("", before), &reals("", after));
        assert!(
            matches!(verdict, Verdict::Different(_)),
            "{before} / {after}: {verdict:?}"
        );
    }
}

#[test]
fn float_controls_take_liberties_away() {
    let preserve = "OpExecutionMode %main SignedZeroInfNanPreserve 32";
    let precise = "OpDecorate %t NoContraction\nOpDecorate %r NoContraction";
    let negated = (
        "%t = OpFOrdLessThan %bool %a %b; %r = OpSelect %float %t %f1 %f2",
        "%t = OpFOrdGreaterThanEqual %bool %a %b; %r = OpSelect %float %t %f2 %f1",
    );
    for (controls, (before, after)) in [
        (preserve, negated),
        (preserve, FLOAT_LIBERTIES[3]),
        (precise, FLOAT_LIBERTIES[0]),
    ] {
        assert_same(&reals("", before), &reals("", after));
        let verdict = compare(
            &reals(controls, before),
            &reals(controls, after),
            &Options::thorough(),
        );
        assert!(
            matches!(verdict, Verdict::Different(_)),
            "{before} / {after}: {verdict:?}"
        );
    }
}

#[test]
fn an_undefined_value_allows_anything_and_may_not_replace_a_defined_one() {
    let second = |code: &str| {
        compute(
            "%any = OpUndef %uint",
            &format!("%a = GET %u0\nPUT %u1 %a\n{code}\nPUT %u2 %r"),
        )
    };
    let seven = second("%r = OpCopyObject %uint %u7");
    for undefined in [
        "%r = OpIAdd %uint %any %a",
        "%r = OpShiftLeftLogical %uint %a %u32",
        "%r = OpUDiv %uint %a %u0",
        "%v = OpVariable %local_uint Function\n%r = OpLoad %uint %v",
    ] {
        assert_same(&second(undefined), &seven);
        assert_eq!(
            difference(&seven, &second(undefined)).second,
            "undefined, or not written"
        );
    }
    difference(&second("%r = OpBitwiseAnd %uint %any %u0"), &seven);
}

#[test]
fn interfaces_are_matched_by_offset_and_not_by_member() {
    let block = |members: &str, decorations: &str, index: &str| {
        let declarations = format!(
            "OpDecorate %block Binding 5\n{decorations}\n%Block = OpTypeStruct {members}
            %Block_ptr = OpTypePointer StorageBuffer %Block\n%block = OpVariable %Block_ptr StorageBuffer"
        );
        compute(
            &declarations,
            &format!(
                "%p = OpAccessChain %buffer_uint %block {index}\n%r = OpLoad %uint %p\nPUT %u0 %r"
            ),
        )
    };
    let both = block(
        "%float %uint",
        "OpMemberDecorate %Block 0 Offset 0\nOpMemberDecorate %Block 1 Offset 4",
        "%u1",
    );
    assert_same(
        &both,
        &block("%uint", "OpMemberDecorate %Block 0 Offset 4", "%u0"),
    );
    difference(
        &both,
        &block("%uint", "OpMemberDecorate %Block 0 Offset 0", "%u0"),
    );
}

#[test]
fn a_store_of_what_is_there_may_go_and_no_other_may_come() {
    let plain = integers("", "%r = OpCopyObject %uint %a");
    assert_same(
        &integers("", "%r = OpCopyObject %uint %a\nPUT %u1 %b"),
        &plain,
    );
    let found = difference(
        &plain,
        &integers("", "%r = OpCopyObject %uint %a\nPUT %u9 %u1"),
    );
    assert_eq!(found.subject, "set 0, binding 0, offset 36");
}

#[test]
fn a_specialization_constant_may_be_frozen_but_not_assumed() {
    let declared = "OpDecorate %k SpecId 3\n%k = OpSpecConstant %uint 1";
    let (scaled, unscaled) = ("%r = OpIMul %uint %a %k", "%r = OpCopyObject %uint %a");
    assert_same(&integers(declared, scaled), &integers("", unscaled));
    assert_eq!(
        difference(&integers(declared, scaled), &integers(declared, unscaled)).input[0].0,
        "SpecId 3"
    );
}

#[test]
fn a_lost_barrier_shows() {
    let exchange = |barrier| {
        let body = format!(
            "%me = OpLoad %uint %index\nPUT %me %me\n{barrier}\n%other = OpBitwiseXor %uint %me %u1
            %theirs = GET %other\n%slot = OpIAdd %uint %me %u8\nPUT %slot %theirs"
        );
        compute("OpExecutionMode %main LocalSize 8 1 1", &body)
    };
    let with_barrier = exchange("OpControlBarrier %u2 %u2 %u72");
    assert_same(&with_barrier, &with_barrier);
    difference(&with_barrier, &exchange(""));
}

#[test]
fn discards_and_derivatives_are_compared() {
    let shader = |code: &str| {
        let declarations = "OpDecorate %tint Location 1\n%tint = OpVariable %in_vec4 Input";
        fragment(
            declarations,
            &format!("%t = OpLoad %vec4 %tint\n{code}\nOpStore %colour %r"),
        )
    };
    let across = shader("%r = OpDPdx %vec4 %t");
    assert_same(&across, &across);
    difference(&across, &shader("%r = OpDPdy %vec4 %t"));
    let found = difference(
        &across,
        &shader("%r = OpDPdx %vec4 %t\nOpDemoteToHelperInvocation"),
    );
    assert_eq!([found.first, found.second], ["kept", "discarded"]);
}

#[test]
fn each_of_the_first_columns_is_tried() {
    let shader = |column: u32| {
        // The column is spelled as a sum, so that no constant gives it away.
        let body = format!(
            "%p = OpLoad %vec4 %coord\n%x = OpCompositeExtract %float %p 0\n%n = OpConvertFToU %uint %x
            %sum = OpIAdd %uint %n %u100\n%hit = OpIEqual %bool %sum %u{}\n%r = OpSelect %uint %hit %u1 %u0\nPUT %u0 %r",
            column + 100
        );
        fragment("", &body)
    };
    for column in 0..16 {
        difference(&shader(column), &shader(1 << 20));
    }
}

/// Shows `%r`, given a storage image, two textures, a coordinate `%uv` and a texel's position `%at`.
fn images(code: &str) -> Module {
    let declarations = "
        OpDecorate %canvas_var Binding 4
        OpDecorate %textures Binding 5
        %Canvas = OpTypeImage %float 2D 0 0 0 2 Rgba32f
        %Image = OpTypeImage %float 2D 0 0 0 1 Unknown
        %Texture = OpTypeSampledImage %Image
        %Textures = OpTypeArray %Texture %u2
        %Canvas_ptr = OpTypePointer UniformConstant %Canvas
        %Textures_ptr = OpTypePointer UniformConstant %Textures
        %canvas_var = OpVariable %Canvas_ptr UniformConstant
        %textures = OpVariable %Textures_ptr UniformConstant
        %origin = OpConstantNull %ivec2
        %right = OpConstantComposite %ivec2 %i1 %i0";
    let given = "
        %canvas = OpLoad %Canvas %canvas_var
        %both = OpLoad %Textures %textures
        %one = OpCompositeExtract %Texture %both 0
        %two = OpCompositeExtract %Texture %both 1
        %image = OpImage %Image %one
        %p = OpLoad %vec4 %coord
        %uv = OpVectorShuffle %vec2 %p %p 0 1
        %vu = OpVectorShuffle %vec2 %p %p 1 0
        %at = OpConvertFToS %ivec2 %uv";
    fragment(
        declarations,
        &format!("{given}\n{}\nOpStore %colour %r", code.replace("; ", "\n")),
    )
}

#[test]
fn every_operand_of_an_image_instruction_counts() {
    let all = [
        "%r = OpImageSampleImplicitLod %vec4 %one %uv",
        "%r = OpImageSampleImplicitLod %vec4 %two %uv",
        "%r = OpImageSampleImplicitLod %vec4 %one %vu",
        "%r = OpImageSampleImplicitLod %vec4 %one %uv Bias %f1",
        "%r = OpImageSampleImplicitLod %vec4 %one %uv ConstOffset %right",
        "%r = OpImageSampleExplicitLod %vec4 %one %uv Lod %f1",
        "%r = OpImageSampleExplicitLod %vec4 %one %uv Grad %uv %vu",
        "%r = OpImageSampleExplicitLod %vec4 %one %uv Grad %vu %uv",
        "%r = OpImageGather %vec4 %one %uv %i0",
        "%r = OpImageGather %vec4 %one %uv %i1",
        "%r = OpImageFetch %vec4 %image %at",
        "%r = OpImageFetch %vec4 %image %at Lod %i1",
        "%r = OpImageRead %vec4 %canvas %at",
        "%s = OpImageQuerySize %ivec2 %canvas; %r = OpImageRead %vec4 %canvas %s",
        "%s = OpImageQuerySizeLod %ivec2 %image %i0; %r = OpImageRead %vec4 %canvas %s",
        "%r = OpImageRead %vec4 %canvas %at; OpImageWrite %canvas %right %p",
    ];
    let modules = all.map(images);
    for (first, second) in
        (0..all.len()).flat_map(|first| (first..all.len()).map(move |second| (first, second)))
    {
        match verdict(&modules[first], &modules[second]) {
            Verdict::Same { .. } if first == second => {}
            Verdict::Different(_) if first != second => {}
            verdict => panic!("{} / {}: {verdict:?}", all[first], all[second]),
        }
    }
}

#[test]
fn image_instructions_that_mean_the_same_are_the_same() {
    for (before, after) in [
        (
            "%r = OpImageSampleImplicitLod %vec4 %one %uv Offset %origin",
            "%r = OpImageSampleImplicitLod %vec4 %one %p",
        ),
        (
            "%r = OpImageFetch %vec4 %image %at ConstOffset %right",
            "%s = OpIAdd %ivec2 %at %right; %r = OpImageFetch %vec4 %image %s",
        ),
        (
            "OpImageWrite %canvas %at %p; %r = OpImageRead %vec4 %canvas %at",
            "OpImageWrite %canvas %at %p; %r = OpCopyObject %vec4 %p",
        ),
    ] {
        assert_same(&images(before), &images(after));
    }
}

const ENDLESS: &str = "OpBranch %again\n%again = OpLabel\nOpBranch %again\nOpFunctionEnd";

#[test]
fn a_second_module_that_does_not_end_differs() {
    let ends = compute("", "PUT %u0 %u1");
    assert!(
        difference(&ends, &compute("", ENDLESS))
            .second
            .contains("still running")
    );
    assert!(
        difference(&ends, &compute("", "OpUnreachable\nOpFunctionEnd"))
            .second
            .contains("OpUnreachable")
    );
}

#[test]
fn what_could_not_be_checked_is_never_the_same() {
    let alone = |module: Module| reason(&module, &module);
    assert_eq!(alone(compute("", "%a = GET %u0")), Reason::NoEffects);
    assert_eq!(
        alone(compute("%any = OpUndef %uint", "PUT %u0 %any")),
        Reason::NothingObserved
    );
    assert_eq!(
        alone(compute("", &format!("PUT %u0 %u1\n{ENDLESS}"))),
        Reason::CannotRun(Side::First, Error::StepLimit(100_000))
    );
    let guess = "OpBranchConditional %any %next %next\n%next = OpLabel\nPUT %u0 %u1";
    assert_eq!(
        alone(compute("%any = OpUndef %bool", guess)),
        Reason::BranchesOnUndefined
    );
    assert_eq!(
        alone(shader::module("Geometry", "", "PUT %u0 %u1")).to_string(),
        "the Geometry stage is not supported"
    );

    let rarely = "
        OpSwitch %a %done 77 %exotic
        %exotic = OpLabel
        %one = OpGroupNonUniformElect %bool %u3
        OpBranch %done
        %done = OpLabel
        %r = OpCopyObject %uint %b";
    assert_eq!(
        alone(integers("", rarely)).to_string(),
        "OpGroupNonUniformElect is not supported"
    );
}

#[test]
fn discards_alone_do_not_vouch_for_fragments_that_could_not_be_judged() {
    let body = "
        %a = GET %u0
        OpSwitch %a %kept 0 %dropped
        %dropped = OpLabel
        OpKill
        %kept = OpLabel
        OpBranchConditional %any %next %next
        %next = OpLabel
        PUT %u1 %a";
    let module = fragment("%any = OpUndef %bool", body);
    assert_eq!(reason(&module, &module), Reason::BranchesOnUndefined);
}

#[test]
fn the_whole_step_limit_is_tried_even_when_starting_is_costly() {
    let declarations = "%big = OpTypeArray %uint %u300000\n%zeros = OpConstantNull %big";
    let module = compute(declarations, &format!("PUT %u0 %u1\n{ENDLESS}"));
    assert_eq!(
        reason(&module, &module),
        Reason::CannotRun(Side::First, Error::StepLimit(100_000))
    );
}

#[test]
fn a_corrupt_module_is_never_different_from_itself() {
    let original = images(
        "%s = OpImageSampleExplicitLod %vec4 %one %uv Grad %uv %vu; %n = OpExtInst %vec4 %glsl Normalize %s; %r = OpDPdx %vec4 %n",
    );
    let (original, mut rng, mut executed) = (original.to_words(), fastrand::Rng::with_seed(1), 0);
    let mut options = Options::default();
    options.inputs = 2;
    for _ in 0..1500 {
        let mut words = original.clone();
        words[rng.usize(5..original.len())] = rng.u32(..80);
        if let Ok(module) = Module::from_words(&words) {
            let verdict = compare(&module, &module, &options);
            assert!(!matches!(verdict, Verdict::Different(_)), "{verdict:?}");
            executed += u32::from(matches!(verdict, Verdict::Same { .. }));
        }
    }
    assert!(executed > 100, "only {executed} were executed");
}
