//! Runs two programs on one input, and decides what that shows.
//!
//! Ranges are costly, and results are mostly the same bit for bit, so the first program is run with
//! ranges only to judge a kind of output for the first time, or when something differs. The second
//! never has any say in what is allowed.

use super::input::Inputs;
use super::judge::{Judge, Ledger, Mismatch, Outcome, PortPair, Ruling};
use super::launch::Launch;
use super::trace::Trace;
use super::world::{Fork, Invented, Paths, Setting};
use crate::interp::error::{Error, Limits};
use crate::interp::machine::{Lane, Machine};
use crate::interp::precision::Tracking;
use crate::interp::program::{Pc, Program};
use crate::interp::value::Value;
use crate::interp::world::Hazard;
use crate::ir::Inst;

/// The second program is taken not to end once it needs this many times the steps of the first, and the
/// floor on top.
const SLOWDOWN: u64 = 8;
const SLOWDOWN_FLOOR: u64 = 1_000_000;

/// The lanes of one trial whose other paths are run.
const MAX_FORKED_LANES: usize = 3;

/// What one trial shows.
pub(super) enum Finding {
    /// Nothing differs. See [`Ruling`].
    Agree {
        saw_value: bool,
        saw_discard: bool,
        excused: bool,
    },
    /// In this lane, if one is to blame.
    Differ(Option<Lane>, Mismatch),
    /// One of the programs could not be run to its end, or the first has done what allows the second anything.
    Stopped { in_second: bool, error: Error },
}

/// One entry point of both modules.
pub(super) struct Pair {
    pub programs: [Program; 2],
    pub setting: Setting,
    pub launch: Launch,
    pub traces: [Trace; 2],
    pub limits: Limits,
    /// Whether the second program is to have no hazard and to end, whatever the first does.
    pub must_be_defined: bool,
    /// The work of all trials so far.
    pub work: u64,
    /// The work that one run of the first program may take.
    pub max_work: u64,
    pub outcomes: [Outcome; 2],
    ports: Vec<PortPair>,
    machines: [Machine; 2],
    written: Vec<u64>,
    /// Whether the last trial needed ranges, as the next then likely does.
    needed_ranges: bool,
}

impl Pair {
    pub fn new(
        programs: [Program; 2],
        setting: Setting,
        launch: Launch,
        limits: Limits,
        must_be_defined: bool,
    ) -> Self {
        Self {
            ports: PortPair::all(&programs),
            traces: programs.each_ref().map(Trace::new),
            programs,
            setting,
            launch,
            limits,
            must_be_defined,
            work: 0,
            max_work: u64::MAX,
            outcomes: Default::default(),
            machines: Default::default(),
            written: Vec::new(),
            needed_ranges: true,
        }
    }

    /// Whether either program has an output, a store, a discard, an effect, or an instruction that could not be lowered.
    pub fn may_have_effects(&self) -> bool {
        self.programs.iter().any(|Program { uses, outputs, .. }| {
            uses.stores || uses.discards || uses.effects || uses.unknown || !outputs.is_empty()
        })
    }

    /// Lets each invocation of the first program take `allowance` steps.
    pub fn trial(
        &mut self,
        inputs: &mut Inputs<'_>,
        ledger: &mut Ledger,
        allowance: u64,
    ) -> Finding {
        let mut with_ranges =
            self.needed_ranges || !ledger.is_settled() || self.programs[0].uses.precise;
        loop {
            let known = self.written.len();
            let (finding, is_identical) = self.attempt(inputs, ledger, allowance, with_ranges);
            let is_final = match finding {
                Finding::Differ(..) if self.reads_clock_less() && !inputs.recipe.stops_clock => {
                    // A read whose result is not needed may go, and a clock need not tick.
                    inputs.recipe.stops_clock = true;
                    false
                }
                // Reads of a resource are not followed until something is known to write it.
                // An invocation that runs alone still has helpers, whose reads can race.
                Finding::Differ(..) if self.written.len() > known => false,
                _ if self.written.len() > known && inputs.recipe.solo.is_none() => false,
                Finding::Differ(..) => with_ranges,
                Finding::Agree { .. } => with_ranges || ledger.is_settled(),
                Finding::Stopped { .. } => true,
            };
            if is_final {
                self.needed_ranges = !is_identical;
                return finding;
            }
            with_ranges = true;
        }
    }

    /// How many branches lie on the path that `turns` chooses, if both programs branch on the same
    /// expressions there, and compute the same ones.
    pub fn common_path(&mut self, inputs: &mut Inputs<'_>, steps: u64, turns: u32) -> Option<u32> {
        for side in 0..self.programs.len() {
            let fork = Fork { lane: 0, turns };
            self.run(side, inputs, steps, Tracking::Expressions, fork)
                .ok()?;
            let effects = &self.outcomes[side].effects;
            (effects.paths.is_firm() && effects.hazards.is_empty() && effects.atomics.is_empty())
                .then_some(())?;
        }
        let ruling = self.judge(inputs, &mut Ledger::default());
        let [ours, theirs] = self.outcomes.each_ref().map(|it| it.effects.route);
        let is_common = ruling.is_identical
            && ruling.mismatches.is_empty()
            && ours.conditions == theirs.conditions;
        ours.branches().filter(|_| is_common)
    }

    /// The label of each block that the last run of the first program entered.
    pub fn blocks_run(&self) -> impl Iterator<Item = Inst> {
        let starts = self.traces[0].blocks.iter();
        starts.map(|&pc| self.programs[0].origins[pc as usize])
    }

    fn reads_clock_less(&self) -> bool {
        self.outcomes[1].effects.clock_reads < self.outcomes[0].effects.clock_reads
    }

    /// Also tells whether it found no value with other bits.
    fn attempt(
        &mut self,
        inputs: &mut Inputs<'_>,
        ledger: &mut Ledger,
        allowance: u64,
        with_ranges: bool,
    ) -> (Finding, bool) {
        let tracking = if with_ranges {
            Tracking::Ranges
        } else {
            Tracking::Definedness
        };
        let first = self
            .run(0, inputs, allowance, tracking, Fork::default())
            .and_then(|()| self.voiding_hazard());
        if let Err(error) = first {
            let fault = self
                .must_be_defined
                .then(|| self.fault_of_second_alone(inputs))
                .flatten();
            return (
                fault.unwrap_or(Finding::Stopped {
                    in_second: false,
                    error,
                }),
                true,
            );
        }
        let first = &self.outcomes[0];
        let is_sound = first.effects.paths.is_firm() && !first.effects.has(Hazard::LoadOutOfBounds)
            || self.must_be_defined;
        let patience =
            first
                .steps
                .saturating_mul(SLOWDOWN)
                .saturating_add(if is_sound && with_ranges {
                    SLOWDOWN_FLOOR
                } else {
                    allowance
                });
        let theirs = if inputs.recipe.narrows {
            Tracking::Narrowed
        } else {
            Tracking::Definedness
        };
        let excused = Finding::Agree {
            saw_value: false,
            saw_discard: false,
            excused: true,
        };
        let finding = match self.run(1, inputs, patience, theirs, Fork::default()) {
            Err(Error::UndefinedBehaviour(_) | Error::StepLimit(_)) if !is_sound => {
                // A lane that is in no doubt may show the same when it runs alone.
                let Outcome {
                    started, effects, ..
                } = &self.outcomes[0];
                let firm = started.iter().find(|&lane| effects.paths.is_sure(lane));
                match firm.filter(|_| self.launch.can_part(&inputs.recipe)) {
                    Some(lane) => {
                        inputs.recipe.solo = Some(self.launch.index_of(lane));
                        return self.attempt(inputs, ledger, allowance, true);
                    }
                    None => excused,
                }
            }
            Err(error @ (Error::UndefinedBehaviour(_) | Error::StepLimit(_))) => {
                Finding::Differ(None, Mismatch::Stop(error))
            }
            Err(error) => Finding::Stopped {
                in_second: true,
                error,
            },
            Ok(()) => match self.new_hazard() {
                Some((hazard, pc, lane)) => {
                    Finding::Differ(Some(lane), Mismatch::Hazard(hazard, pc))
                }
                None => return self.compare(inputs, ledger, allowance),
            },
        };
        (finding, true)
    }

    fn voiding_hazard(&self) -> Result<(), Error> {
        match &self.outcomes[0].effects {
            effects if effects.has(Hazard::StoreOutOfBounds) => Err(Error::UndefinedBehaviour(
                "it stores out of bounds, or at an undefined index",
            )),
            effects if effects.has(Hazard::DivergentBarrier) => Err(Error::UndefinedBehaviour(
                "only some invocations reach a barrier",
            )),
            _ => Ok(()),
        }
    }

    /// Whether a module that has been hardened must be free of it. No transform mends a race or adds `NonUniform`.
    fn is_forbidden(&self, hazard: Hazard) -> bool {
        self.must_be_defined && !matches!(hazard, Hazard::DataRace | Hazard::DivergentDescriptor)
    }

    fn fault_of_second_alone(&mut self, inputs: &mut Inputs<'_>) -> Option<Finding> {
        match self.run(
            1,
            inputs,
            self.limits.steps.max(SLOWDOWN_FLOOR),
            Tracking::Definedness,
            Fork::default(),
        ) {
            Err(error @ (Error::UndefinedBehaviour(_) | Error::StepLimit(_))) => {
                Some(Finding::Differ(None, Mismatch::Stop(error)))
            }
            Err(error) => Some(Finding::Stopped {
                in_second: true,
                error,
            }),
            Ok(()) => {
                let &(hazard, pc, lane) = self.outcomes[1]
                    .effects
                    .hazards
                    .iter()
                    .find(|found| self.is_forbidden(found.0))?;
                Some(Finding::Differ(Some(lane), Mismatch::Hazard(hazard, pc)))
            }
        }
    }

    fn new_hazard(&self) -> Option<(Hazard, Pc, Lane)> {
        let [ours, theirs] = self.outcomes.each_ref().map(|outcome| &outcome.effects);
        let is_new = |&(hazard, _, lane): &(Hazard, Pc, Lane)| {
            let is_path_firm = match hazard {
                Hazard::LoadOutOfBounds | Hazard::StoreOutOfBounds => ours.paths.is_sure(lane),
                // That alone shows in the results, if the two ways differ.
                Hazard::UndefinedBranch => false,
                _ => ours.paths.is_firm(),
            };
            // What the first program reads out of bounds, or in a race, may lead the second anywhere.
            let both_race = ours.has(Hazard::DataRace) && theirs.has(Hazard::DataRace);
            let is_excused = ours.has(hazard)
                || ours.has(Hazard::LoadOutOfBounds)
                || both_race
                || self.reorders_atomics();
            is_path_firm && !is_excused
        };
        theirs
            .hazards
            .iter()
            .copied()
            .find(|found| self.is_forbidden(found.0) || is_new(found))
    }

    /// Whether lanes reach their atomics in another order in the second program, and that can matter.
    fn reorders_atomics(&self) -> bool {
        let [ours, theirs] = self
            .outcomes
            .each_ref()
            .map(|outcome| &outcome.effects.atomics);
        let family = ours.first().and_then(|first| first.1);
        let commute = family.is_some() && ours.iter().all(|atomic| atomic.1 == family);
        !commute
            && ours
                .iter()
                .zip(theirs)
                .any(|(ours, theirs)| ours.0 != theirs.0)
    }

    fn judge(&mut self, inputs: &mut Inputs<'_>, ledger: &mut Ledger) -> Ruling {
        let [first, second] = &self.outcomes;
        self.work +=
            (first.effects.memory.len() + self.ports.len() * first.kept.count()) as u64 * 8;
        let keeps_zero_signs = self.programs[0].uses.signed_zeros;
        Judge {
            first,
            second,
            ports: &self.ports,
            setting: &self.setting,
            inputs,
            ledger,
            keeps_zero_signs,
            ruling: Ruling::default(),
        }
        .rule()
    }

    fn compare(
        &mut self,
        inputs: &mut Inputs<'_>,
        ledger: &mut Ledger,
        allowance: u64,
    ) -> (Finding, bool) {
        if self.reorders_atomics() {
            self.outcomes[0].effects.paths.shake_all();
        }
        let Ruling {
            mut mismatches,
            saw_value,
            saw_discard,
            mut excused,
            is_identical,
        } = self.judge(inputs, ledger);
        let with_ranges = self.outcomes[0].tracking == Tracking::Ranges;
        if mismatches.is_empty()
            && self.programs[0].uses.precise
            && self.outcomes[0].effects.paths.is_firm()
        {
            // What is exact in the first must be exact in the second, whatever the bits are here.
            let patience = self.outcomes[1].steps + 1;
            if self
                .run(1, inputs, patience, Tracking::Ranges, Fork::default())
                .is_ok()
            {
                mismatches = self.judge(inputs, ledger).mismatches;
            }
        }
        let paths = &self.outcomes[0].effects.paths;
        mismatches.sort_by_key(|&(lane, _)| paths.forks(lane));
        let forks: Vec<u32> = mismatches
            .iter()
            .map(|&(lane, _)| paths.forks(lane))
            .collect();
        for ((lane, mismatch), forks) in mismatches.into_iter().zip(forks).take(MAX_FORKED_LANES) {
            if forks > 0 && with_ranges && self.launch.can_part(&inputs.recipe) {
                // Its other paths are far cheaper to run without the rest.
                inputs.recipe.solo = Some(self.launch.index_of(lane));
                if let found @ (Finding::Differ(..), _) =
                    self.attempt(inputs, ledger, allowance, true)
                {
                    return found;
                }
                inputs.recipe.solo = None;
            } else if forks == 0
                || !with_ranges
                || !self.has_path_like_second(inputs, allowance, lane, forks)
            {
                return (Finding::Differ(Some(lane), mismatch), false);
            }
            excused = true;
        }
        (
            Finding::Agree {
                saw_value,
                saw_discard,
                excused,
            },
            is_identical,
        )
    }

    /// Whether the first program may do what the second did in `lane`, by going other ways where it forks.
    fn has_path_like_second(
        &mut self,
        inputs: &mut Inputs<'_>,
        allowance: u64,
        lane: Lane,
        forks: u32,
    ) -> bool {
        // Each entry is a path, and the forks on it that have not been turned yet.
        let mut pending = vec![(0u32, 0..forks)];
        while let Some((turns, untried)) = pending.pop() {
            for fork in untried.filter(|&fork| fork < Paths::MAX_FORKS) {
                let turns = turns | 1 << fork;
                let outcome = self
                    .run(0, inputs, allowance, Tracking::Ranges, Fork { lane, turns })
                    .and_then(|()| self.voiding_hazard());
                if outcome.is_err()
                    || self
                        .judge(inputs, &mut Ledger::default())
                        .mismatches
                        .iter()
                        .all(|found| found.0 != lane)
                {
                    return true;
                }
                pending.push((turns, fork + 1..self.outcomes[0].effects.paths.forks(lane)));
            }
        }
        false
    }

    fn run(
        &mut self,
        side: usize,
        inputs: &mut Inputs<'_>,
        steps: u64,
        tracking: Tracking,
        fork: Fork,
    ) -> Result<(), Error> {
        let (program, machine, outcome) = (
            &self.programs[side],
            &mut self.machines[side],
            &mut self.outcomes[side],
        );
        let width = self.launch.width(&inputs.recipe);
        if (width * size_of::<Value>()) as u64 * (program.inputs.len() as u64 + 8)
            > self.limits.memory
        {
            return Err(Error::MemoryLimit(self.limits.memory));
        }
        outcome.outputs.clear();
        outcome.effects.restart(program, width, fork);
        self.traces[side].restart();
        self.launch
            .start(machine, program, &self.setting, inputs, tracking);
        (outcome.started, outcome.tracking) = (machine.kept(), tracking);
        machine.limit_work(if side == 0 { self.max_work } else { u64::MAX });
        let (setting, effects, trace, written) = (
            &self.setting,
            &mut outcome.effects,
            &mut self.traces[side],
            &mut self.written,
        );
        let mut world = Invented {
            setting,
            inputs,
            effects,
            trace,
            written,
            tracking,
        };
        let result = machine.run(
            program,
            &mut world,
            Limits {
                steps,
                ..self.limits
            },
        );

        let setup = program.initial.len() as u64 / 4
            + (program.inputs.len() * outcome.started.count()) as u64 * 8;
        self.work += setup + outcome.effects.work + machine.work();
        outcome.outputs.extend(
            program
                .outputs
                .iter()
                .map(|port| port.register().map(|reg| machine.read(reg))),
        );
        (outcome.kept, outcome.steps) = (machine.kept(), machine.steps());
        let effects = &mut outcome.effects;
        // What one lane has from an atomic depends on the paths of all.
        if !effects.paths.is_firm()
            && outcome.started.count() > 1
            && effects.atomics.iter().any(|atomic| atomic.1.is_none())
        {
            effects.paths.shake_all();
        }
        result
    }
}
