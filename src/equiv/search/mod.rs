//! Tries inputs until one shows a difference, or until they stop reaching anything new.
//!
//! Some inputs are drawn afresh, in a fixed cycle of styles. The others are made from inputs that were
//! kept for reaching a new block, or for bringing a comparison nearer to going the other way.

mod crowd;
mod goals;
mod mutate;
mod proof;
mod shrink;

use fastrand::Rng;

use self::crowd::Crowds;
use self::goals::Goals;
use self::proof::Proof;
use super::input::{Inputs, Palette, Recipe};
use super::judge::{Ledger, Mismatch};
use super::tally::Tally;
use super::trial::{Finding, Pair};
use crate::interp::error::Error;
use crate::interp::machine::Lane;
use crate::ir::Inst;

/// The steps that an invocation gets at first. Random loop bounds are often huge, so an input gets more
/// only while it may be worth them.
const FIRST_ALLOWANCE: u64 = 8192;
const ALLOWANCE_GROWTH: u64 = 8;
/// The inputs that may pass the whole step limit on their way through blocks that no other has finished.
const MAX_ENDLESS_INPUTS: u32 = 2;
/// One run may take this share of all the work, and in any case what one invocation needs to reach the step limit.
const RUNS_PER_BUDGET: u64 = 6;
const LONE_STEP_WORK: u64 = 8;
/// While inputs keep reaching something new, up to this many times the number asked for are tried.
const MAX_BATCHES: u32 = 32;
/// The inputs that are drawn afresh before any is changed.
const OPENING: u64 = 8;
/// The inputs that are tried on programs which have shown nothing to compare, and hide nothing more.
const IDLE_INPUTS: u32 = 4;
/// The inputs that one search hands on to the next.
const HEIRLOOMS: usize = 12;

/// How long a search goes on.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The inputs to try, and to go on trying after the last that reached something new.
    pub inputs: u32,
    pub work: u64,
    /// See [`Options::stops_at_proof`](super::Options::stops_at_proof).
    pub stops_at_proof: bool,
}

/// What searches under different specializations have in common.
pub(super) struct Campaign<'c> {
    pub inputs: Inputs<'c>,
    pub ledger: Ledger,
    /// The label of each block of the first module that has run, in a trial that counted.
    pub blocks: rustc_hash::FxHashSet<Inst>,
    pub rng: Rng,
    /// Inputs that reached far in the first search that reached anything, if other searches follow.
    pub heirlooms: Option<Vec<Recipe>>,
    /// Whether the first module's buffers or addresses may overlap.
    pub may_overlap: bool,
    /// The inputs that were still running, in blocks that no other has finished, at the step limit.
    pub endless: u32,
    /// The work of the searches that have ended.
    pub work: u64,
}

struct Search<'a, 'c> {
    pair: &'a mut Pair,
    campaign: &'a mut Campaign<'c>,
    effort: Effort,
    goals: Goals,
    crowds: Crowds,
    /// Whether invocations could race, which only a crowd of them shows.
    shares_memory: bool,
    fresh: u64,
    allowance: u64,
    /// The work of runs that were cut short, or had more than the usual allowance.
    wasted: u64,
}

/// After a difference, the campaign's inputs hold a small input that shows it.
pub(super) fn search(
    pair: &mut Pair,
    campaign: &mut Campaign<'_>,
    effort: Effort,
) -> Result<Tally, Box<(Option<Lane>, Mismatch)>> {
    pair.max_work =
        (effort.work / RUNS_PER_BUDGET).max(pair.limits.steps.saturating_mul(LONE_STEP_WORK));
    let has_stores = pair.programs.iter().any(|program| program.uses.stores);
    let mut search = Search {
        goals: Goals::new(&pair.programs),
        crowds: Crowds::new(pair, has_stores, effort.inputs),
        shares_memory: has_stores || pair.programs[0].has_workgroups(),
        allowance: FIRST_ALLOWANCE.min(pair.limits.steps),
        pair,
        campaign,
        effort,
        fresh: 0,
        wasted: 0,
    };
    search.run()
}

impl Search<'_, '_> {
    fn run(&mut self) -> Result<Tally, Box<(Option<Lane>, Mismatch)>> {
        let Effort {
            inputs: batch,
            work: budget,
            stops_at_proof,
        } = self.effort;
        let mut proof = Proof::new(self.pair, stops_at_proof && !self.campaign.may_overlap);
        let mut tally = Tally::new(self.pair.may_have_effects());
        let mut heirlooms = self.campaign.heirlooms.clone().unwrap_or_default();
        // The trials and the work when something new was last reached.
        let (mut news, mut has_read) = ((0, 0), false);
        for trials in 1..=batch.saturating_mul(MAX_BATCHES) {
            let (recipe, before) = (
                heirlooms
                    .pop()
                    .unwrap_or_else(|| self.next_recipe(trials - news.0 <= batch / 4)),
                self.pair.work,
            );
            let (finding, allowance) = self.try_patiently(recipe);
            let Campaign {
                inputs,
                ledger,
                blocks,
                ..
            } = &mut *self.campaign;
            if let Finding::Differ(lane, mismatch) = finding {
                return Err(shrink::shrink(self.pair, inputs, (lane, mismatch), allowance).into());
            }
            self.crowds.record(
                &inputs.recipe,
                matches!(
                    finding,
                    Finding::Agree {
                        saw_value: true,
                        ..
                    }
                ),
                self.pair.work - before,
            );
            let has_agreed = matches!(finding, Finding::Agree { .. });
            let is_new = has_agreed && self.goals.learn(&mut self.pair.traces, inputs);
            if is_new {
                news = (trials, self.pair.work);
                let known = blocks.len();
                blocks.extend(self.pair.blocks_run());
                if blocks.len() > known || !tally.has_agreed() {
                    self.allowance = self
                        .allowance
                        .max(2 * self.pair.outcomes[0].steps)
                        .min(self.pair.limits.steps);
                }
            }
            tally.record(finding, &self.pair.outcomes[0].effects);
            has_read |= !inputs.drawn.is_empty();
            if has_agreed && has_read {
                proof.attempt(self.pair, inputs);
            }
            let is_proved = tally.has_agreed() && proof.is_complete(blocks) && ledger.is_settled();

            let is_done = self.goals.are_met() && ledger.is_settled();
            let patience = match tally.has_agreed() {
                // Every input is then the same, apart from whether resources overlap.
                _ if !has_read => u32::from(self.campaign.may_overlap) * OPENING as u32,
                true if is_proved => 0,
                false if is_done || !self.pair.may_have_effects() && !self.pair.must_be_defined => {
                    IDLE_INPUTS
                }
                true if is_done => (batch / 4).max(batch.saturating_sub(news.0)),
                _ => batch,
            };
            // Only fresh inputs go through all the styles.
            let has_had_styles =
                patience <= OPENING as u32 || self.fresh >= u64::from(batch - batch / 3);
            let is_stale = trials - news.0 >= patience && has_had_styles
                || self.pair.work - news.1 > budget / 2;
            if is_stale && (self.crowds.are_all_tried() || is_proved && !self.shares_memory)
                || self.pair.work > budget && (tally.has_agreed() || trials >= IDLE_INPUTS)
            {
                break;
            }
        }
        if let Some(heirlooms) = self
            .campaign
            .heirlooms
            .as_mut()
            .filter(|heirlooms| heirlooms.is_empty())
        {
            *heirlooms = self.goals.best_inputs(HEIRLOOMS);
        }
        Ok(tally)
    }

    fn next_recipe(&mut self, has_recent_news: bool) -> Recipe {
        let (rng, goals) = (&mut self.campaign.rng, &mut self.goals);
        let changed = match rng.u8(..10) {
            _ if self.fresh < OPENING || !self.crowds.are_all_tried() => None,
            0..=2 => goals
                .open_comparison(rng)
                .map(|open| mutate::toward(open, rng)),
            3 | 4 if !goals.are_all_common() => {
                goals.rare_input(rng).map(|input| mutate::vary(&input, rng))
            }
            5 if !goals.are_all_common() => goals
                .rare_input(rng)
                .map(|input| mutate::refill(&input, rng)),
            // The style that last found something may find more.
            3..=6 if has_recent_news => goals
                .latest
                .as_ref()
                .map(|input| mutate::reseed(input, rng)),
            // A derivative in a branch shows only where the lanes of a quad part.
            7 | 8 if self.pair.launch.has_quads => goals
                .two_paths(rng)
                .map(|[input, other]| mutate::splice(&input, &other, rng)),
            _ => None,
        };
        if let Some(mut recipe) = changed {
            if rng.u8(..8) == 0 {
                self.crowds.choose(&mut recipe, rng);
            }
            return recipe;
        }
        let mut recipe = Recipe {
            seed: rng.u64(..),
            palette: Palette::nth(self.fresh),
            sweep: (self.fresh % 5 != 4).then_some(self.fresh - self.fresh / 5),
            overlaps: self.campaign.may_overlap && self.fresh % 3 == 1,
            narrows: self.pair.programs[1].uses.relaxed && rng.bool(),
            is_rough: rng.u8(..4) == 0,
            ..Recipe::default()
        };
        self.fresh += 1;
        self.crowds.choose(&mut recipe, rng);
        recipe
    }

    /// Tries an input, with more steps for as long as it is worth them. Also gives the last allowance.
    fn try_patiently(&mut self, recipe: Recipe) -> (Finding, u64) {
        let Campaign {
            inputs,
            ledger,
            blocks,
            endless,
            ..
        } = &mut *self.campaign;
        let (limit, mut allowance) = (self.pair.limits.steps, self.allowance);
        inputs.restart(recipe);
        loop {
            let before = self.pair.work;
            let finding = self.pair.trial(inputs, ledger, allowance);
            let cost = self.pair.work - before;
            let Finding::Stopped {
                in_second: false,
                error: Error::StepLimit(steps),
            } = finding
            else {
                self.wasted += if allowance > self.allowance { cost } else { 0 };
                return (finding, allowance);
            };
            // It has fewer if it ran out of work first.
            let is_last = allowance >= limit || steps < allowance;
            self.wasted += cost;
            let is_new = self.pair.blocks_run().any(|block| !blocks.contains(&block));
            // Without a new block, it may still show what happens late in a loop.
            let is_affordable = self.wasted + cost * ALLOWANCE_GROWTH < self.effort.work / 3;
            if is_last || !(is_new && *endless < MAX_ENDLESS_INPUTS || is_affordable) {
                *endless += u32::from(is_new && is_last);
                return (finding, allowance);
            }
            allowance = allowance.saturating_mul(ALLOWANCE_GROWTH).min(limit);
        }
    }
}
