//! Makes the input that shows a difference small.

use crate::equiv::input::{Domain, Inputs, Recipe, Wanted};
use crate::equiv::judge::{Ledger, Mismatch};
use crate::equiv::trial::{Finding, Pair};
use crate::interp::machine::Lane;

/// What is tried, in order, for an input that cannot be plain.
const SMALL_VALUES: [f64; 6] = [1.0, -1.0, 2.0, -2.0, 3.0, -3.0];
/// The work that shrinking may take.
const BUDGET: u64 = 20_000_000;

struct Shrinker<'a, 'c> {
    pair: &'a mut Pair,
    inputs: &'a mut Inputs<'c>,
    allowance: u64,
    deadline: u64,
    best: Recipe,
    found: (Option<Lane>, Mismatch),
}

impl Shrinker<'_, '_> {
    /// Keeps the change if the modules still differ.
    fn attempt(&mut self, change: impl FnOnce(&mut Recipe)) -> bool {
        if self.pair.work >= self.deadline {
            return false;
        }
        let mut recipe = self.best.clone();
        change(&mut recipe);
        self.pair.work += recipe.fixed.len() as u64;
        self.inputs.restart(recipe);
        let Finding::Differ(lane, mismatch) =
            self.pair
                .trial(self.inputs, &mut Ledger::default(), self.allowance)
        else {
            return false;
        };
        (self.best, self.found) = (self.inputs.recipe.clone(), (lane, mismatch));
        true
    }
}

/// Runs as few invocations as it can, makes as many values as it can plain, in ever smaller groups, and the rest
/// small. `inputs` holds the input before and after.
pub(super) fn shrink(
    pair: &mut Pair,
    inputs: &mut Inputs<'_>,
    found: (Option<Lane>, Mismatch),
    allowance: u64,
) -> (Option<Lane>, Mismatch) {
    let (launch, lane) = (pair.launch, found.0);
    let fixed = inputs
        .drawn
        .iter()
        .map(|&(wanted, bits)| (wanted.spot, bits))
        .collect();
    let best = Recipe {
        fixed,
        is_plain: true,
        ..inputs.recipe.clone()
    };
    let mut shrinker = Shrinker {
        deadline: pair.work + BUDGET,
        pair,
        inputs,
        allowance,
        best,
        found,
    };
    shrinker.attempt(|recipe| (recipe.overlaps, recipe.narrows) = (false, false));
    shrinker.attempt(|recipe| recipe.is_doubled = false);
    if let Some(lane) = lane.filter(|_| launch.can_part(&shrinker.best)) {
        shrinker.attempt(|recipe| recipe.solo = Some(launch.index_of(lane)));
    }
    shrinker.attempt(|_| {});
    let is_plain =
        |wanted: &Wanted, bits| bits == wanted.domain.plainest(wanted.ty.scalar, wanted.spot);
    let values: Vec<_> = shrinker
        .inputs
        .drawn
        .iter()
        .copied()
        .filter(|(wanted, bits)| !is_plain(wanted, *bits))
        .collect();
    shrinker.attempt(|recipe| {
        recipe.fixed = values
            .iter()
            .map(|&(wanted, bits)| (wanted.spot, bits))
            .collect()
    });
    let sizes = std::iter::successors(Some(values.len().max(1)), |&size| {
        (size > 1).then(|| size.div_ceil(2))
    });
    for group in sizes.flat_map(|size| values.chunks(size)) {
        if group
            .iter()
            .any(|(wanted, _)| shrinker.best.fixed.contains_key(&wanted.spot))
        {
            shrinker.attempt(|recipe| {
                group
                    .iter()
                    .for_each(|(wanted, _)| _ = recipe.fixed.remove(&wanted.spot))
            });
        }
    }
    for &(wanted, bits) in values
        .iter()
        .filter(|(wanted, _)| wanted.domain == Domain::Any)
    {
        let is_left = shrinker.best.fixed.contains_key(&wanted.spot);
        for small in SMALL_VALUES.map(|small| wanted.ty.scalar.encode(small)) {
            if !is_left
                || small == bits
                || shrinker.attempt(|recipe| _ = recipe.fixed.insert(wanted.spot, small))
            {
                break;
            }
        }
    }
    // The last attempt may have failed, and the report needs the values of one that did not.
    shrinker.deadline = u64::MAX;
    shrinker.attempt(|_| {});
    shrinker.found
}
