//! How inputs are found, and what a verdict says of them.

use super::*;

/// Stores `rare` if `test` holds of `%a` and `%b`, and `%a` otherwise.
fn guarded(test: &str, rare: &str) -> Module {
    let code = format!(
        "{test}\nOpSelectionMerge %join None\nOpBranchConditional %t %then %join\n%then = OpLabel\nOpBranch %join
        %join = OpLabel\n%r = OpPhi %uint {rare} %then %a %entry"
    );
    integers("", &code)
}

#[test]
fn a_comparison_is_steered_to_the_one_value_that_turns_it() {
    let test = "%sum = OpIAdd %uint %a %u4321\n%t = OpIEqual %bool %sum %u98765";
    let found = difference(&guarded(test, "%u1"), &guarded(test, "%u2"));
    assert_eq!(found.input[0].1, (98765 - 4321).to_string());
}

#[test]
fn the_report_lists_the_blocks_that_no_input_ran() {
    let module = guarded("%t = OpINotEqual %bool %a %a", "%u1");
    let report = examine(&module, &module, &Settings::default());
    assert!(matches!(report.verdict, Verdict::Same { .. }), "{report:?}");
    assert_eq!((report.blocks, report.blocks_not_run.len()), (3, 1));
}

#[test]
fn an_output_that_is_never_judged_is_not_vouched_for_by_another() {
    let module = reals(
        "",
        "PUTF %u4 %f1; %z = OpFSub %float %a %a; %r = OpFDiv %float %b %z",
    );
    assert_eq!(
        reason(&module, &module),
        Reason::Unjudged("set 0, binding 1, offset 12".to_owned())
    );
}

#[test]
fn the_search_stops_early_only_when_every_path_computes_the_same_expressions() {
    let inputs =
        |before: &Module, after: &Module| examine(before, after, &Settings::default()).inputs;
    let sum = |operands| integers("", &format!("%r = OpIAdd %uint {operands}"));
    let copied = integers("", "%c = OpCopyObject %uint %a\n%r = OpIAdd %uint %c %b");
    assert!(inputs(&sum("%a %b"), &copied) <= 2);
    assert!(inputs(&sum("%a %b"), &sum("%b %a")) >= Options::default().inputs / 2);

    // The guard is still computed, and on most inputs changes nothing.
    let bounded = |used| {
        integers(
            "",
            &format!("%m = OpExtInst %uint %glsl UMin %a %u5000\n%r = OpIAdd %uint {used} %b"),
        )
    };
    difference(&bounded("%m"), &bounded("%a"));
}

/// A fragment shader that runs `in_arm` where its input is negative, and `at_merge` everywhere.
fn with_branch(in_arm: &str, at_merge: &str) -> Module {
    let code = format!(
        "%t = OpLoad %vec4 %tint\n%x = OpCompositeExtract %float %t 0\n%low = OpFOrdLessThan %bool %x %f0
        OpSelectionMerge %join None\nOpBranchConditional %low %then %join\n%then = OpLabel\n{in_arm}\nOpBranch %join
        %join = OpLabel\n{at_merge}\nOpStore %colour %r"
    );
    fragment(
        "OpDecorate %tint Location 0\n%tint = OpVariable %in_vec4 Input\n%nothing = OpConstantNull %vec4",
        &code,
    )
}

#[test]
fn a_derivative_that_every_path_meets_lets_the_search_stop_early() {
    let module = with_branch("", "%r = OpDPdx %vec4 %t");
    let report = examine(&module, &module, &Settings::default());
    assert!(report.inputs <= 8, "{report:?}");
    assert_eq!(report.blocks_not_run, []);
}

#[test]
fn a_derivative_that_moves_into_a_branch_is_a_difference() {
    let choose = "%r = OpPhi %vec4 %d %then %t %entry";
    let before = with_branch("", "%d = OpDPdx %vec4 %t\n%r = OpSelect %vec4 %low %d %t");
    let after = with_branch("%d = OpDPdx %vec4 %t", choose);
    let mut options = Options::default();
    for seed in 0..20 {
        options.seed = seed;
        let verdict = compare(&before, &after, &options);
        assert!(matches!(verdict, Verdict::Different(_)), "seed {seed}");
    }
}

#[test]
fn a_derivative_needs_what_a_neighbour_on_the_other_path_holds() {
    // Only lanes that take the branch use the derivative, and only the others hold another value.
    let shader = |other| {
        let at_merge = format!(
            "%v = OpPhi %vec4 %t %then {other} %entry\n%d = OpDPdx %vec4 %v
            OpSelectionMerge %end None\nOpBranchConditional %low %use %end\n%use = OpLabel\nOpBranch %end
            %end = OpLabel\n%r = OpPhi %vec4 %d %use %t %join"
        );
        with_branch("", &at_merge)
    };
    difference(&shader("%t"), &shader("%nothing"));
}
