//! `--guard-loops[=NAME,...]`: ends each loop after a number of trips that the application sets.

use spvcheck::engine::analysis::{Dominators, Loop};
use spvcheck::engine::grammar::Op;
use spvcheck::engine::ir::{At, Editor, Id, Inst, Module, ops};
use spvcheck::engine::passes::{Context, Pass, PassError, PassResult, Rewrite};

const GUARD: Rewrite = Rewrite::new(
    "guard-loop",
    "counts a loop's trips, and leaves at the limit",
);

pub const GUARD_LOOPS: Pass = Pass::per_function("guard-loops", "ends long loops", &[GUARD], run)
    .with_text_argument("the functions to guard, if not all", check_names);

/// The pass's configuration.
pub struct Limit {
    pub trips: u32,
}

/// A conditional branch to the merge block that every trip passes.
struct Exit {
    block: Id,
    branch: Inst,
    condition: Id,
    leaves_if_true: bool,
    back_edge_block: Id,
}

fn check_names(text: &str) -> Result<(), &'static str> {
    if !text.is_empty() && text.split(',').any(str::is_empty) {
        return Err("needs names between its commas");
    }
    Ok(())
}

fn run(cx: &mut Context<'_>, function: Id) -> PassResult {
    let Some(&Limit { trips }) = cx.config() else {
        return Err(PassError::Refused("no limit is set".to_owned()));
    };
    let (names, own) = (cx.text_argument(), cx.name(function).unwrap_or_default());
    if !names.is_empty() && !names.split(',').any(|name| name.as_bytes() == own) {
        return Ok(());
    }
    let dominators = cx.dominators(function);
    for found in cx.loops(function).iter() {
        if found
            .trip_count(cx)
            .is_some_and(|count| count <= trips.into())
        {
            continue;
        }
        let Some(exit) = find_exit(cx, &dominators, found) else {
            let header = cx.show_id(found.header);
            return Err(PassError::Refused(format!(
                "the loop at {header} has no exit that every trip passes"
            )));
        };
        cx.rewrite(GUARD, exit.branch, |edit| guard(edit, found, &exit, trips))?;
    }
    Ok(())
}

fn find_exit(module: &Module, dominators: &Dominators, found: &Loop) -> Option<Exit> {
    let back_edge_block = found.back_edge_block?;
    let mut on_every_trip = found
        .blocks()
        .filter(|&block| dominators.dominates(block, back_edge_block));
    on_every_trip.find_map(|block| {
        let branch = module.terminator(block);
        let ops::BranchConditional {
            condition,
            true_label,
            false_label,
            ..
        } = module.get(branch)?;
        [true_label, false_label]
            .contains(&found.merge)
            .then_some(Exit {
                block,
                branch,
                condition,
                leaves_if_true: true_label == found.merge,
                back_edge_block,
            })
    })
}

fn guard(edit: &mut Editor<'_>, found: &Loop, exit: &Exit, limit: u32) {
    let (uint, boolean) = (edit.int_type(32, false), edit.bool_type());
    let [zero, one, limit] = [0, 1, limit].map(|value| edit.uint_constant(value));
    let trips = edit.fresh_id();
    let at = At::Before(edit.before_exit(exit.back_edge_block));
    let next = edit.add_value(at, Op::IAdd, uint, [trips, one]);
    let from_outside = found
        .entries(edit)
        .into_iter()
        .flat_map(|entry| [zero, entry]);
    let inputs = from_outside.chain([next, exit.back_edge_block]);
    edit.insert(At::Start(found.header), Op::Phi, uint, trips, inputs);
    edit.set_name(trips, "trips");

    let (compare, combine) = if exit.leaves_if_true {
        (Op::UGreaterThanEqual, Op::LogicalOr)
    } else {
        (Op::ULessThan, Op::LogicalAnd)
    };
    let at = At::Before(edit.before_exit(exit.block));
    let test = edit.add_value(at, compare, boolean, [trips, limit]);
    let condition = edit.add_value(at, combine, boolean, [exit.condition, test]);
    edit.set(exit.branch, ops::BranchConditional::condition, condition);
}
