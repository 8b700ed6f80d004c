//! Loops, their counters and their trip counts.

use super::load;
use crate::analysis::{Constructs, Loops};
use crate::ir::Id;

const NESTED: &str = "
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %signature = OpTypeFunction %void %int %bool
    %two = OpConstant %int 2
    %main = OpFunction %void None %signature
    %n = OpFunctionParameter %int
    %c = OpFunctionParameter %bool
    %entry = OpLabel
    OpBranch %outer
    %outer = OpLabel
    %down = OpPhi %int %n %entry %less %latch
    %doubling = OpPhi %int %two %entry %twice %latch
    OpLoopMerge %done %continue None
    OpBranchConditional %c %inner %done
    %inner = OpLabel
    OpLoopMerge %continue_soon %inner None
    OpBranchConditional %c %inner %continue_soon
    %continue_soon = OpLabel
    OpBranch %continue
    %continue = OpLabel
    %less = OpISub %int %down %two
    %twice = OpIMul %int %doubling %two
    OpBranch %latch
    %latch = OpLabel
    OpBranch %outer
    %done = OpLabel
    OpReturn
    OpFunctionEnd";

#[test]
fn nested_loops_have_their_blocks_back_edges_and_counters() {
    let (module, ids) = load(NESTED);
    let loops = Loops::new(&module, Constructs::new(&module, ids["main"]));
    let [outer, inner] = loops.iter().collect::<Vec<_>>()[..] else {
        panic!("{loops:?}");
    };
    let names = ["outer", "inner", "continue_soon", "continue", "latch"];
    let mut blocks: Vec<Id> = outer.blocks().collect();
    blocks.sort_by_key(|&block| names.iter().position(|&name| ids[name] == block));
    assert_eq!(blocks, names.map(|name| ids[name]));
    assert_eq!(outer.continue_target, ids["continue"]);
    assert_eq!(outer.back_edge_block, Some(ids["latch"]));
    assert_eq!(outer.preheader(&module), Some(ids["entry"]));

    assert_eq!(inner.back_edge_block, Some(ids["inner"]));
    assert_eq!(inner.parent, Some(outer.header));
    assert_eq!(inner.entries(&module), [outer.header]);
    assert_eq!(inner.preheader(&module), None);
    assert!(inner.is_invariant(&module, ids["down"]) && !outer.is_invariant(&module, ids["down"]));

    let around = |name| loops.innermost(ids[name]).map(|found| found.header);
    let found = ["inner", "continue_soon", "done"].map(around);
    assert_eq!(found, [Some(inner.header), Some(outer.header), None]);

    let counters = outer.induction_variables(&module);
    let counters: Vec<_> = counters
        .map(|it| (it.value, it.start, it.next, it.step))
        .collect();
    assert_eq!(counters, [(ids["down"], ids["n"], ids["less"], -2)]);
    assert_eq!(outer.trip_count(&module), None);
}

#[test]
fn a_trip_count_is_what_running_the_loop_gives() {
    type Test = fn(i8, i8) -> bool;
    const TESTS: [(&str, Test); 8] = [
        ("SLessThan", |i, n| i < n),
        ("SLessThanEqual", |i, n| i <= n),
        ("SGreaterThan", |i, n| i > n),
        ("SGreaterThanEqual", |i, n| i >= n),
        ("ULessThan", |i, n| (i as u8) < n as u8),
        ("ULessThanEqual", |i, n| i as u8 <= n as u8),
        ("UGreaterThan", |i, n| i as u8 > n as u8),
        ("UGreaterThanEqual", |i, n| i as u8 >= n as u8),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut counted = 0;
    for (op, holds) in TESTS.into_iter().cycle().take(1000) {
        let (start, bound, step) = (rng.i8(..), rng.i8(..), rng.i8(-70..70));
        let (module, ids) = load(&format!(
            "%void = OpTypeVoid
            %bool = OpTypeBool
            %byte = OpTypeInt 8 1
            %signature = OpTypeFunction %void
            %start = OpConstant %byte {start}
            %bound = OpConstant %byte {bound}
            %step = OpConstant %byte {step}
            %main = OpFunction %void None %signature
            %entry = OpLabel
            OpBranch %header
            %header = OpLabel
            %i = OpPhi %byte %start %entry %next %latch
            OpLoopMerge %done %latch None
            OpBranch %test
            %test = OpLabel
            %more = Op{op} %bool %i %bound
            OpBranchConditional %more %latch %done
            %latch = OpLabel
            %next = OpIAdd %byte %step %i
            OpBranch %header
            %done = OpLabel
            OpReturn
            OpFunctionEnd"
        ));
        let loops = Loops::new(&module, Constructs::new(&module, ids["main"]));
        if let Some(trips) = loops
            .with_header(ids["header"])
            .unwrap()
            .trip_count(&module)
        {
            let values = std::iter::successors(Some(start), |i| Some(i.wrapping_add(step)));
            let run = values.take(1000).take_while(|&i| holds(i, bound)).count();
            assert_eq!(trips, run as u64, "{start} by {step} while {op} {bound}");
            counted += 1;
        }
    }
    assert!(counted > 150, "only {counted} loops were counted");
}
