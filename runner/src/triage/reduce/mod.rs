//! Shrinking a module, and its list of passes, while a fault still shows.
//!
//! Each kind of [`Cut`](cuts::Cut) is tried on all its places at once, then on halves of them, and
//! so on down to single ones. A candidate counts only if it is valid and smaller.

mod cuts;
mod defined;
mod families;
pub(crate) mod output;
mod passes;
mod structure;

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Instant;

use rayon::prelude::*;
use spvcheck_engine::ir::Module;
use spvcheck_engine::verify::{Target, verify_for};

use super::job::{Job, Origin, Subject};
use super::probe::{Probe, stop_if_interrupted};
use super::split::single_passes;
use crate::input::Spirv;
use crate::oracle::{Failure, FaultKind, flags, verify_input};
use crate::os::panic;
use crate::report::diagnostic::Result;
use cuts::Cut;
use families::FAMILIES;

/// A reduction in progress. [`job`](Self::job) always shows the fault.
pub(crate) struct Reducer {
    probe: Probe,
    /// The fault to keep; `None` if the user's command decides.
    symptom: Option<Failure>,
    pub(crate) job: Job,
    module: Module,
    target: Target,
    /// Candidates that were tried in vain, with the passes as they are now.
    rejected: Mutex<HashSet<Vec<u32>>>,
    /// No cut is tried after this.
    pub(crate) deadline: Option<Instant>,
}

impl Reducer {
    /// Begins with the first job of `subject` that shows a fault. Otherwise gives the reason, if any,
    /// why one may have been missed.
    pub(crate) fn new(probe: Probe, subject: &Subject) -> Result<Result<Reducer, Option<String>>> {
        let found = match probe.command {
            Some(_) => first_interesting(&probe, subject)?
                .map(|job| (job, None))
                .ok_or(None),
            None => probe
                .first_faulty(subject)?
                .map(|(job, symptom)| (job, Some(symptom))),
        };
        let (job, mut symptom) = match found {
            Ok(found) => found,
            Err(doubt) => return Ok(Err(doubt)),
        };
        if let Some(failed) = symptom
            .as_mut()
            .filter(|symptom| symptom.kind == FaultKind::Expectation)
        {
            if let Some(own) = probe.examine_input(&job)? {
                return Err(own.diagnostic.context("the input already has the fault"));
            }
            // A shader that need not paint the expected picture can shrink much further.
            if let Some(wrong_value) = probe.focused_on(FaultKind::Behaviour).examine(&job, None)? {
                *failed = wrong_value;
            }
        }
        Self::of(probe, job, symptom).map(Ok)
    }

    /// Begins with `job`, which shows `symptom`.
    pub(crate) fn of(probe: Probe, job: Job, symptom: Option<Failure>) -> Result<Reducer> {
        let probe = symptom
            .as_ref()
            .map_or(probe.clone(), |symptom| probe.focused_on(symptom.kind));
        let target = job.flags.target();
        let module = verify_input(&job.input, target)?.clone();
        Ok(Reducer {
            probe,
            symptom,
            job,
            module,
            target,
            rejected: Mutex::default(),
            deadline: None,
        })
    }

    pub(crate) fn instruction_count(&self) -> usize {
        self.module.instruction_count()
    }

    /// Shrinks until no cut helps. `improved` is called after each step forward.
    pub(crate) fn run(&mut self, mut improved: impl FnMut(&Reducer) -> Result<()>) -> Result<()> {
        loop {
            let start = (self.size(), self.job.flags.passes.len());
            // A hazard that the passes should remove shows all the better without them.
            if self.symptom.is_some() && !self.job.must_be_defined() && self.shorten_passes()? {
                improved(self)?;
            }
            for family in FAMILIES {
                self.try_family(*family, &mut improved)?;
            }
            if (self.size(), self.job.flags.passes.len()) == start {
                return Ok(());
            }
        }
    }

    fn size(&self) -> (usize, usize) {
        (self.instruction_count(), self.job.input.words().len())
    }

    fn accept(&mut self, job: Job) -> Result<()> {
        self.module = job.input.module()?.clone();
        self.job = job;
        Ok(())
    }

    /// Whether `job` still shows the fault that we began with.
    pub(crate) fn shows_fault(&self, job: &Job) -> Result<bool> {
        let Some(wanted) = &self.symptom else {
            return Ok(self.probe.run_command(job.input.words())?.is_none());
        };
        if wanted.kind == FaultKind::Expectation && self.probe.examine_input(job)?.is_some() {
            return Ok(false);
        }
        match self.probe.examine(job, None) {
            Ok(found) => Ok(found.is_some_and(|found| found.is_like(wanted))),
            // The validator may be stricter than our verifier.
            Err(failure) if failure.kind == FaultKind::InvalidInput => Ok(false),
            Err(failure) => Err(failure.into()),
        }
    }

    /// Drops the passes that do not matter, and applies to the module those that only prepare the fault.
    fn shorten_passes(&mut self) -> Result<bool> {
        let before = self.job.flags.passes.clone();
        let spelled = self
            .job
            .with_passes(&single_passes(&self.probe.engine, &self.job.flags)?);
        if spelled.flags.passes != before && self.shows_fault(&spelled)? {
            self.job = spelled;
        }
        let mut chunk = self.job.flags.passes.len() / 2;
        while chunk > 0 {
            for start in (0..self.job.flags.passes.len()).step_by(chunk).rev() {
                let mut passes = self.job.flags.passes.clone();
                passes.drain(start..passes.len().min(start + chunk));
                if !passes.is_empty() && self.shows_fault(&self.job.with_passes(&passes))? {
                    self.job.flags.passes = passes;
                }
            }
            chunk /= 2;
        }
        while let [first, rest @ ..] = &self.job.flags.passes[..]
            && !rest.is_empty()
            && !flags::renumbers(first)
            && let Ok(output) = self
                .probe
                .transform(&self.job.with_passes(std::slice::from_ref(first)), None)?
                .apply(&self.job.input)
            && let advanced = self.job.with_module(output.spirv).with_passes(rest)
            && self.shows_fault(&advanced)?
        {
            self.accept(advanced)?;
        }
        let changed = self.job.flags.passes != before;
        if changed {
            self.rejected = Mutex::default();
        }
        Ok(changed)
    }

    fn try_family(
        &mut self,
        family: fn(&Module) -> Vec<Cut>,
        improved: &mut impl FnMut(&Reducer) -> Result<()>,
    ) -> Result<()> {
        let mut cuts = family(&self.module);
        let mut chunk = cuts.len();
        while chunk > 0 {
            let mut done = 0;
            while done < cuts.len() && self.deadline.is_none_or(|it| Instant::now() < it) {
                stop_if_interrupted()?;
                let batch: Vec<&[Cut]> = cuts[done..]
                    .chunks(chunk)
                    .take(rayon::current_num_threads())
                    .collect();
                // The first success counts, so that the result does not depend on the number of cores.
                let attempts = batch
                    .par_iter()
                    .enumerate()
                    .map(|(index, cuts)| self.attempt(cuts).map(|job| Some((index, job?))));
                match attempts.find_map_first(Result::transpose).transpose()? {
                    Some((index, job)) => {
                        self.accept(job)?;
                        improved(self)?;
                        cuts = family(&self.module);
                        done += index * chunk;
                    }
                    None => done += batch.len() * chunk,
                }
            }
            chunk = if chunk == 1 {
                0
            } else {
                chunk.min(cuts.len()).div_ceil(2)
            };
        }
        Ok(())
    }

    /// The job with `cuts` made, if that is valid, smaller and still faulty.
    fn attempt(&self, cuts: &[Cut]) -> Result<Option<Job>> {
        // Cuts use our own passes, which may be the very ones that crash.
        let Ok(Some(module)) = panic::isolate_quietly(|| cuts::apply(&self.module, cuts)) else {
            return Ok(None);
        };
        let words = module.to_words();
        let is_smaller = (module.instruction_count(), words.len()) < self.size();
        let is_new = || {
            self.rejected
                .lock()
                .is_ok_and(|rejected| !rejected.contains(&words))
        };
        if !is_smaller || !is_new() || !verify_for(&module, self.target).is_empty() {
            return Ok(None);
        }
        let job = self.job.with_module(Spirv::new(words));
        if self.shows_fault(&job)? {
            return Ok(Some(job));
        }
        if let Ok(mut rejected) = self.rejected.lock() {
            rejected.insert(job.input.words().to_vec());
        }
        Ok(None)
    }

    /// Whether only the script that the module came from shows the fault.
    pub(crate) fn needs_script(&self) -> bool {
        matches!(self.job.origin, Origin::Script { .. })
            && self
                .symptom
                .as_ref()
                .is_some_and(|symptom| symptom.kind == FaultKind::Expectation)
    }
}

fn first_interesting(probe: &Probe, subject: &Subject) -> Result<Option<Job>> {
    for job in &subject.jobs {
        if probe.run_command(job.input.words())?.is_none() {
            return Ok(Some(job.clone()));
        }
    }
    Ok(None)
}
