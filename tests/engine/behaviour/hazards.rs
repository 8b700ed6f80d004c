//! What a second module may not newly do, whatever values it gives.

use super::*;

const EIGHT: &str = "OpExecutionMode %main LocalSize 8 1 1";
const BARRIER: &str = "OpControlBarrier %u2 %u2 %u72";

fn hazard(before: &Module, after: &Module) -> String {
    assert_same(before, before);
    difference(before, after).second
}

#[test]
fn a_race_shows_even_where_the_schedule_hides_it() {
    // Each invocation reads what an earlier one wrote, so running them in order gives the right values.
    let relay = |barrier| {
        let body = format!(
            "%me = OpLoad %uint %index\nPUT %me %me\n{barrier}\n%first = GET %u0
            %slot = OpIAdd %uint %me %u8\nPUT %slot %first"
        );
        compute(EIGHT, &body)
    };
    for weaker in [
        "",
        "OpControlBarrier %u2 %u2 %u0",
        "OpMemoryBarrier %u2 %u72",
    ] {
        let found = hazard(&relay(BARRIER), &relay(weaker));
        assert!(found.starts_with("a data race"), "{weaker}: {found}");
    }
    assert_same(
        &relay(BARRIER),
        &relay("OpMemoryBarrier %u2 %u72\nOpControlBarrier %u2 %u2 %u0"),
    );
}

#[test]
fn a_shader_that_races_is_still_judged_one_invocation_at_a_time() {
    let step = |op| {
        compute(
            EIGHT,
            &format!("%a = GET %u0\n%r = {op} %uint %a %u3\nPUT %u0 %r"),
        )
    };
    assert_same(&step("OpIAdd"), &step("OpIAdd"));
    difference(&step("OpIAdd"), &step("OpIMul"));
}

#[test]
fn a_barrier_must_be_reached_by_all() {
    let shader = |inside, after| {
        let body = format!(
            "%me = OpLoad %uint %index\n%low = OpULessThan %bool %me %u4\nOpSelectionMerge %join None
            OpBranchConditional %low %then %join\n%then = OpLabel\n{inside}\nOpBranch %join
            %join = OpLabel\n{after}\nPUT %me %me"
        );
        compute(EIGHT, &body)
    };
    let found = hazard(&shader("", BARRIER), &shader(BARRIER, ""));
    assert!(found.starts_with("a barrier that only some"), "{found}");
}

#[test]
fn a_buffer_ends_where_it_says_and_a_hardened_module_stays_inside() {
    let store = |index| {
        let body = format!(
            "%a = GET %u0\n%len = OpArrayLength %uint %words 0\n%last = OpISub %uint %len %u1
            %clamped = OpExtInst %uint %glsl UMin %a %last\n%loose = OpExtInst %uint %glsl UMin %a %len\nPUT {index} %u7"
        );
        compute("", &body)
    };
    assert_same(&store("%a"), &store("%clamped"));
    difference(&store("%clamped"), &store("%a"));

    let mut settings = Settings::default();
    settings.must_be_defined = true;
    let hardens = |index| {
        matches!(
            examine(&store("%a"), &store(index), &settings).verdict,
            Verdict::Same { .. }
        )
    };
    assert_eq!(
        ["%clamped", "%loose", "%a"].map(hardens),
        [true, false, false]
    );
}

#[test]
fn atomics_that_come_in_another_order_are_no_alarm() {
    let tickets = |[first, second]: [&str; 2], test| {
        let arm = |name| {
            format!(
                "%{name} = OpLabel\n%{name}_got = OpAtomicIIncrement %uint %counter %u1 %u0\nOpBranch %join\n"
            )
        };
        let body = format!(
            "%me = OpLoad %uint %index\n%counter = OpAccessChain %buffer_uint %words %u0 %u8
            %c = {test} %bool %me %u4\nOpSelectionMerge %join None\nOpBranchConditional %c %{first} %{second}
            {}{}%join = OpLabel\n%got = OpPhi %uint %low_got %low %high_got %high\nPUT %me %got",
            arm(first),
            arm(second)
        );
        compute(EIGHT, &body)
    };
    assert_same(
        &tickets(["low", "high"], "OpULessThan"),
        &tickets(["high", "low"], "OpUGreaterThanEqual"),
    );
}

#[test]
fn aliased_buffers_overlap_even_if_nothing_is_read() {
    let declarations =
        "OpDecorate %words Aliased\nOpDecorate %twin Aliased\nOpDecorate %twin Binding 7
        %twin = OpVariable %Words_ptr StorageBuffer";
    let (one, two) = (
        "PUT %u0 %u1",
        "%p = OpAccessChain %buffer_uint %twin %u0 %u0\nOpStore %p %u2",
    );
    let found = difference(
        &compute(declarations, &format!("{one}\n{two}")),
        &compute(declarations, &format!("{two}\n{one}")),
    );
    assert_eq!(found.input[0].0, "the Aliased resources");
}

#[test]
fn an_invocation_is_not_blamed_for_shared_memory_that_the_others_write() {
    let declarations = format!(
        "{EIGHT}\n%Row = OpTypeArray %uint %u8\n%Row_ptr = OpTypePointer Workgroup %Row
        %cell = OpTypePointer Workgroup %uint\n%row = OpVariable %Row_ptr Workgroup"
    );
    let body = format!(
        "%me = OpLoad %uint %index\n%own = OpAccessChain %cell %row %me\nOpStore %own %me\n{BARRIER}
        %other = OpAccessChain %cell %row %u3\n%seen = OpLoad %uint %other
        %next = OpAccessChain %cell %row %seen\n%last = OpLoad %uint %next"
    );
    let (shader, mut settings) = (compute(&declarations, &body), Settings::default());
    settings.must_be_defined = true;
    let verdict = examine(&shader, &shader, &settings).verdict;
    assert!(!matches!(verdict, Verdict::Different(_)), "{verdict:?}");
}
