//! Behavioural comparison: what it must tell apart, what it must let pass, and when it must not decide.

mod adaptations;
mod floats;
mod formulas;
mod hazards;
mod images;
mod search;
mod subgroups;
mod undecided;

use spvcheck_engine::equiv::{
    Difference, Options, Reason, Settings, Side, Verdict, compare, examine,
};
use spvcheck_engine::interp::Error;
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
fn an_input_that_must_be_negative_is_small_too() {
    let found = difference(
        &integers("", "%r = OpSDiv %uint %a %u2"),
        &integers("", "%r = OpShiftRightArithmetic %uint %a %u1"),
    );
    let text = found.to_string();
    assert!(text.ends_with("offset 0 = 4294967295"), "{text}");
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
        assert!(
            difference(&seven, &second(undefined))
                .second
                .starts_with("undefined")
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
fn a_specialization_constant_may_be_frozen_only_on_request_and_never_assumed() {
    let declared = "OpDecorate %k SpecId 3\n%k = OpSpecConstant %uint 1";
    let (scaled, unscaled) = ("%r = OpIMul %uint %a %k", "%r = OpCopyObject %uint %a");
    let (original, frozen) = (integers(declared, scaled), integers("", unscaled));
    difference(&original, &frozen);
    let mut settings = Settings::default();
    settings.may_freeze = true;
    assert!(matches!(
        examine(&original, &frozen, &settings).verdict,
        Verdict::Same { .. }
    ));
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
