//! Tries inputs until one shows a difference or the budget is spent, and then makes that input small.

use super::Options;
use super::contents::Contents;
use super::inputs::{Domain, Inputs};
use super::report::{Reason, Side};
use super::trial::{Finding, Mismatch, Pair};
use crate::interp::error::Error;
use crate::interp::legacy::cell::Cell;
use crate::interp::legacy::program::Program;

/// The steps that an invocation gets at first. Random loop bounds are often huge, so the allowance
/// grows to the limit only if most inputs need more.
const FIRST_ALLOWANCE: u64 = 4096;
const ALLOWANCE_GROWTH: u64 = 4;
/// While some branch or constant has not had its turn, up to this many times the inputs are tried.
const MAX_BATCHES: u32 = 4;
/// Programs without effects can only differ in whether they end, which gets this share of the inputs.
const IDLE_DIVISOR: u32 = 24;
/// All trials together may take this many times the step limit.
const BUDGET_FACTOR: u64 = 2;
/// What shrinking tries, in order, for an input that cannot be plain.
const SMALL_VALUES: [f64; 6] = [1.0, -1.0, 2.0, -2.0, 3.0, -3.0];
/// The steps that shrinking may take.
const SHRINK_BUDGET: u64 = 20_000_000;

/// What the trials have shown, short of a difference.
#[derive(Default)]
pub(super) struct Tally {
    /// The inputs on which defined results were equal.
    agreed: u32,
    /// Those of them on which nothing but a discard was.
    discards: u32,
    completed: u32,
    timeouts: u32,
    has_effects: bool,
    /// What keeps the verdict from being "same", however many inputs agree.
    obstacle: Option<Reason>,
    /// Why the first input that counted for nothing did so.
    excuse: Option<Reason>,
}

impl Tally {
    /// The number of inputs that bear out "same", or why that cannot be said.
    pub fn conclude(self) -> Result<u32, Reason> {
        match (self.obstacle, self.excuse) {
            (Some(obstacle), _) => Err(obstacle),
            // Discards say little if the fragments that were kept could not be judged.
            (None, Some(excuse)) if self.agreed > 0 && self.agreed == self.discards => Err(excuse),
            _ if self.agreed > 0 => Ok(self.agreed),
            _ if self.completed > 0 && !self.has_effects => Err(Reason::NoEffects),
            (None, excuse) => Err(excuse.unwrap_or(Reason::NothingObserved)),
        }
    }

    fn record(&mut self, finding: Finding) {
        let excuse = match finding {
            Finding::Agree {
                saw_value,
                discarded,
            } => {
                self.completed += 1;
                self.agreed += u32::from(saw_value || discarded);
                self.discards += u32::from(discarded && !saw_value);
                return;
            }
            Finding::Differ(_) => return,
            Finding::Undefined => Reason::BranchesOnUndefined,
            Finding::Shaky => Reason::DependsOnPrecision,
            Finding::Stopped {
                in_second: true,
                error,
            } => {
                self.obstacle
                    .get_or_insert(Reason::CannotRun(Side::Second, error));
                return;
            }
            Finding::Stopped { error, .. } => Reason::CannotRun(Side::First, error),
        };
        match excuse {
            Reason::CannotRun(
                _,
                Error::Unsupported(_) | Error::Malformed(_) | Error::Recursion,
            ) => self.obstacle.get_or_insert(excuse),
            // A later limit is a higher one.
            Reason::CannotRun(_, Error::StepLimit(_)) => {
                self.timeouts += 1;
                self.excuse.insert(excuse)
            }
            _ => self.excuse.get_or_insert(excuse),
        };
    }
}

/// Tries the inputs that `options` ask for, if the budget allows. After a mismatch, `inputs` holds its input.
pub(super) fn search(
    pair: &mut Pair,
    inputs: &mut Inputs<'_>,
    options: &Options,
) -> Result<Tally, Mismatch> {
    let has_effects = pair.programs.iter().any(Program::may_have_effects);
    let mut tally = Tally {
        has_effects,
        ..Tally::default()
    };
    let batch = options
        .inputs
        .div_ceil(if has_effects { 1 } else { IDLE_DIVISOR })
        .max(1);
    let max_steps = options.limits.steps;
    let (mut allowance, mut was_raised) = (FIRST_ALLOWANCE.min(max_steps), false);
    let lowered_places = pair.places.all().len();
    for trial in 0..batch.saturating_mul(MAX_BATCHES) {
        let is_done = trial > 0 && trial.is_multiple_of(batch) && {
            let shows_nothing = tally.completed > 0 && tally.agreed == 0;
            shows_nothing || pair.is_covered() && inputs.generator.has_dealt_constants()
        };
        // Until some input ends, each higher allowance gets its try whatever it costs.
        let is_owed = was_raised && tally.completed == 0;
        if is_done || pair.steps > max_steps.saturating_mul(BUDGET_FACTOR) && !is_owed {
            break;
        }
        pair.places.truncate(lowered_places);
        inputs.given = Contents::default();
        inputs.generator.start_trial(trial);
        let timeouts = tally.timeouts;
        match pair.trial(inputs, allowance) {
            Finding::Differ(mismatch) => return Err(shrink(pair, inputs, mismatch, allowance)),
            finding => tally.record(finding),
        }
        was_raised = tally.timeouts > timeouts.max(tally.completed) && allowance < max_steps;
        if was_raised {
            allowance = allowance.saturating_mul(ALLOWANCE_GROWTH).min(max_steps);
        } else if inputs.given.len() == 0 {
            // Nothing was read, so every other trial would go the same way.
            break;
        }
    }
    Ok(tally)
}

/// Makes as many inputs as it can plain, in ever smaller groups, and the rest small if it can.
fn shrink(
    pair: &mut Pair,
    inputs: &mut Inputs<'_>,
    mut mismatch: Mismatch,
    allowance: u64,
) -> Mismatch {
    inputs.is_fixed = true;
    let deadline = pair.steps + SHRINK_BUDGET;
    let values: Vec<_> = inputs
        .given
        .iter()
        .filter(|(_, stored)| stored.cell.bits != 0)
        .collect();
    let mut attempt = |pair: &mut Pair, change: &dyn Fn(&mut Contents)| {
        let kept = inputs.given.clone();
        pair.steps += kept.len() as u64 * Contents::ENTRY_BYTES;
        change(&mut inputs.given);
        match pair.trial(inputs, allowance) {
            Finding::Differ(smaller) => {
                mismatch = smaller;
                true
            }
            _ => {
                inputs.given = kept;
                false
            }
        }
    };
    let sizes = std::iter::successors(Some(values.len().max(1)), |&size| {
        (size > 1).then(|| size.div_ceil(2))
    });
    for group in sizes.flat_map(|size| values.chunks(size)) {
        if pair.steps < deadline {
            attempt(pair, &|given| {
                group.iter().for_each(|&(address, _)| given.remove(address))
            });
        }
    }
    for &(address, stored) in &values {
        let is_free = pair
            .places
            .get(address)
            .is_some_and(|place| Domain::of(place, address) == Domain::Any);
        for small in SMALL_VALUES {
            let cell = Cell::exact(stored.ty.scalar.encode(small));
            let replace = |given: &mut Contents| {
                if given.get(address, stored.ty) == Some(stored.cell) {
                    given.store(address, stored.ty, cell);
                }
            };
            if !is_free || pair.steps >= deadline || attempt(pair, &replace) {
                break;
            }
        }
    }
    mismatch
}
