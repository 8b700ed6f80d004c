//! Chooses how many invocations a trial runs.
//!
//! One alone is cheap and cannot race, so it serves shaders that were never meant to run in numbers.
//! Only a crowd shows races, divergence and faults in one invocation of many. Each choice gets trials by
//! how often it has given something to judge, and by what it costs.

use fastrand::Rng;

use crate::equiv::input::Recipe;
use crate::equiv::trial::Pair;

/// The inputs from which on one invocation is not preferred.
const LONG_SEARCH: f64 = 400.0;

#[derive(Clone, Copy, Default)]
struct Record {
    trials: u32,
    judged: u32,
    work: u64,
}

/// For one invocation, one workgroup and two.
pub(super) struct Crowds {
    records: [Record; 3],
    weights: [f64; 3],
    /// How many invocations differ in more than their invented inputs.
    distinct: u32,
}

impl Crowds {
    /// `has_stores` is whether workgroups can affect each other.
    pub fn new(pair: &Pair, has_stores: bool, inputs: u32) -> Self {
        let (launch, program) = (&pair.launch, &pair.programs[0]);
        let solo = match (launch.len, launch.cooperates) {
            (1, _) => 0.0,
            // A transform may rely on a subgroup being whole.
            (_, true) if program.uses.subgroups => 0.0,
            // Alone, it would read shared memory that the others write, and be blamed for that.
            (_, true) if pair.must_be_defined => 0.0,
            (_, true) => 0.02,
            // A short search spends most of its inputs where they are cheapest.
            (_, false) => (LONG_SEARCH / f64::from(inputs)).max(1.0),
        };
        let distinct = match (program.has_workgroups(), launch.has_quads) {
            (true, _) => launch.len as u32,
            (false, true) => 4,
            (false, false) => 1,
        };
        let doubled = if launch.can_double && has_stores {
            0.2
        } else {
            0.0
        };
        Self {
            records: Default::default(),
            weights: [solo, 1.0, doubled],
            distinct,
        }
    }

    fn index(recipe: &Recipe) -> usize {
        if recipe.solo.is_some() {
            0
        } else {
            1 + usize::from(recipe.is_doubled)
        }
    }

    pub fn record(&mut self, recipe: &Recipe, is_judged: bool, work: u64) {
        let record = &mut self.records[Self::index(recipe)];
        *record = Record {
            trials: record.trials + 1,
            judged: record.judged + u32::from(is_judged),
            work: record.work + work,
        };
    }

    /// Whether each choice has had a trial.
    pub fn are_all_tried(&self) -> bool {
        self.untried().is_none()
    }

    fn untried(&self) -> Option<usize> {
        let has_judged = self.records.iter().any(|record| record.judged > 0);
        let is_due = |&index: &usize| {
            self.records[index].trials == 0
                && self.weights[index] > if has_judged { 0.1 } else { 0.0 }
        };
        (0..self.records.len())
            .filter(is_due)
            .max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b]).then(b.cmp(&a)))
    }

    pub fn choose(&self, recipe: &mut Recipe, rng: &mut Rng) {
        let shares = [0, 1, 2].map(|index| {
            let Record {
                trials,
                judged,
                work,
            } = self.records[index];
            let success = (f64::from(judged) + 0.25) / (f64::from(trials) + 0.25);
            self.weights[index] * success
                / (1.0 + work as f64 / f64::from(trials.max(1))).powf(0.75)
        });
        let mut choice = rng.f64() * shares.iter().sum::<f64>();
        let drawn = shares.iter().position(|share| {
            choice -= share;
            choice < 0.0
        });
        let index = self.untried().or(drawn).unwrap_or(1);
        // Low indices get past most guards.
        recipe.solo = (index == 0).then(|| {
            if rng.bool() {
                rng.u32(..self.distinct.min(4))
            } else {
                rng.u32(..self.distinct)
            }
        });
        recipe.is_doubled = index == 2;
    }
}
