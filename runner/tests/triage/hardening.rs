//! `BEHAVIOUR: defined`, on the example's index clamp and on passes that spoil it.

use libtest_mimic::Trial;
use spvcheck::engine::grammar::Glsl;
use spvcheck::engine::ir::Id;
use spvcheck::engine::passes::{Context, Pass, PassResult, Rewrite};

use crate::support::Sandbox;
use crate::{run, trials};

const ARRAY: &str = include_str!("../../examples/index_clamp/corpus/array.spvasm");
const RUNTIME_ARRAY: &str = include_str!("../../examples/index_clamp/corpus/runtime_array.spvasm");

const MOVE_LIMIT: Rewrite = Rewrite::new("move-limit", "changes the limit of a clamp");

pub const LOOSEN: Pass = Pass::per_function(
    "loosen",
    "raises each clamp's limit",
    &[MOVE_LIMIT],
    |cx, function| move_limits(cx, function, 1),
);
pub const TIGHTEN: Pass = Pass::per_function(
    "tighten",
    "lowers each clamp's limit",
    &[MOVE_LIMIT],
    |cx, function| move_limits(cx, function, -1),
);

fn move_limits(cx: &mut Context<'_>, function: Id, by: i64) -> PassResult {
    let clamps: Vec<_> = cx
        .body(function)
        .filter(|&inst| cx.glsl(inst) == Some(Glsl::UMin))
        .collect();
    for clamp in clamps {
        let last = cx.operand_count(clamp) - 1;
        let (ty, limit) = (
            cx.result_type(clamp),
            cx.constant_bits(cx.id(clamp, last)).unwrap(),
        );
        cx.rewrite(MOVE_LIMIT, clamp, |edit| {
            let moved = edit.constant(ty, limit.wrapping_add_signed(by));
            edit.set_id(clamp, last, moved);
        })?;
    }
    Ok(())
}

pub fn all() -> Vec<Trial> {
    trials![
        a_clamp_that_is_off_by_one_or_missing_fails,
        a_buffer_is_as_long_as_it_says,
        bless_refuses_a_hazard_that_is_left,
        bisect_finds_the_rewrite_that_undoes_a_clamp,
        reduce_keeps_the_hazard_and_the_directive,
    ]
}

/// `test` as `a.spvasm`, with other passes and a check that any module meets.
fn with_passes(test: &str, passes: &str) -> Sandbox {
    let kept = test
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("; CHECK"));
    let test = kept.collect::<String>().replace("--clamp-indices", passes);
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", test + "; CHECK: OpMemoryModel\n");
    sandbox
}

fn a_clamp_that_is_off_by_one_or_missing_fails() {
    let test = |sandbox: &Sandbox| run(sandbox, &["test", "a.spvasm"]);
    test(&with_passes(ARRAY, "--clamp-indices"))
        .exits(0)
        .shows("1 the same before and after");
    for passes in ["--clamp-indices --loosen", "--loosen"] {
        let sandbox = with_passes(ARRAY, passes);
        test(&sandbox)
            .exits(1)
            .shows("not always defined")
            .shows("a load out of bounds")
            .lacks("no such hazard");
        // The input has the same hazard, so only the directive objects to it.
        test(sandbox.write(
            "a.spvasm",
            sandbox.read("a.spvasm").replace("; BEHAVIOUR: defined", ""),
        ))
        .exits(0);
    }
    test(&with_passes(ARRAY, "--clamp-indices --tighten"))
        .exits(1)
        .shows("output location 0");
}

fn a_buffer_is_as_long_as_it_says() {
    let unguarded = RUNTIME_ARRAY.replace("OpULessThan", "OpINotEqual");
    run(
        &with_passes(&unguarded, "--clamp-indices"),
        &["test", "a.spvasm"],
    )
    .exits(0);
    run(&with_passes(&unguarded, "--loosen"), &["test", "a.spvasm"])
        .exits(1)
        .shows("a store out of bounds");
}

fn bless_refuses_a_hazard_that_is_left() {
    run(
        &with_passes(ARRAY, "--clamp-indices --loosen"),
        &["bless", "a.spvasm", "--force"],
    )
    .exits(1)
    .shows("a load out of bounds")
    .shows("1 refused");
}

fn bisect_finds_the_rewrite_that_undoes_a_clamp() {
    let bisect = |passes| run(&with_passes(ARRAY, passes), &["bisect", "a.spvasm"]);
    bisect("--clamp-indices").exits(1).shows("no fault shows");
    bisect("--clamp-indices --loosen")
        .exits(0)
        .shows("pass:    --loosen");
    bisect("--clamp-indices --tighten")
        .exits(0)
        .shows("pass:    --tighten");
    bisect("--loosen")
        .exits(2)
        .shows("no pass makes the module defined");
}

fn reduce_keeps_the_hazard_and_the_directive() {
    let sandbox = with_passes(ARRAY, "--clamp-indices --loosen");
    run(&sandbox, &["reduce", "a.spvasm", "-o", "small.spvasm"]).exits(0);
    let small = sandbox.read("small.spvasm");
    run(&sandbox, &["test", "small.spvasm"])
        .exits(1)
        .shows("out of bounds");
    run(
        sandbox.write("small.spvasm", small.replace(" --loosen", "")),
        &["test", "small.spvasm"],
    )
    .exits(0);
}
