//! The float differences that Vulkan permits, and those that it does not.

use super::*;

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
