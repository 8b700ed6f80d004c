//! `--compact-ids`: numbers ids from 1 in the order in which the module first mentions them.

use super::would_change;
use crate::ir::{Id, IdMap, Inst, Module};
use crate::passes::{Context, Pass, PassResult, Rewrite};

const COMPACT: Rewrite = Rewrite::new(
    "compact-ids",
    "numbers all ids from 1, in order of appearance",
);

pub(super) const PASS: Pass = Pass::new(
    "compact-ids",
    "numbers ids from 1 with no gaps",
    &[COMPACT],
    run,
);

fn run(cx: &mut Context<'_>) -> PassResult {
    let numbers = numbers(cx);
    let first = cx.instructions().next();
    if let Some(first) = first.filter(|_| would_change(cx, &numbers)) {
        cx.rewrite(COMPACT, first, |edit| edit.renumber(|id| numbers[id]))?;
    }
    Ok(())
}

fn numbers(module: &Module) -> IdMap<u32> {
    let in_order = module
        .instructions()
        .flat_map(|inst| module.leading_markers(inst).chain([inst]));
    let mut numbers = IdMap::default();
    let mut last = 0;
    for id in in_order
        .chain(module.markers())
        .flat_map(|inst| mentioned(module, inst))
    {
        if numbers[id] == 0 {
            last += 1;
            numbers[id] = last;
        }
    }
    numbers
}

/// The ids of `inst`, in the order of its words.
fn mentioned(module: &Module, inst: Inst) -> impl Iterator<Item = Id> {
    let leading = [module.result_type(inst), module.result(inst)];
    leading
        .into_iter()
        .filter_map(Id::some)
        .chain(module.id_operands(inst))
}
