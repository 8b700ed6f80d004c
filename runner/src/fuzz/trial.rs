//! Judging one job, and naming the pass at fault.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use spvcheck_engine::binary::Header;
use spvcheck_engine::text::TargetEnv;

use super::causes::{Cause, Sighting};
use super::report::FindingKind;
use crate::input::Input;
use crate::oracle::flags::pass_name;
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Comparison, Engine, Execution, Failure, Fault, FaultKind, Flags, Mark};
use crate::report::diagnostic::Result;
use crate::triage::{self, Job, Probe, bisect, stop_if_interrupted};

/// A search gives a tool this part of its time limit. A hang is then confirmed with all of it.
const HASTE: u32 = 10;
const LEAST_LIMIT: Duration = Duration::from_millis(500);
/// How many faults are looked for in one job, each without the passes of those before.
const MOST_FAULTS: usize = 3;

/// A job as `spvcheck test` would judge it, whatever the test that it comes from waives.
pub(super) fn checked_job(input: Input, mut flags: Flags, limits: LimitArgs) -> Job {
    let version = Header::from_words(input.words()).map(|header| header.version);
    let env = &mut flags.assembly.target_env;
    *env = env.or(version.ok().and_then(TargetEnv::from_version));
    (flags.skip_validation, flags.fuel) = (false, None);
    Job::new(input, flags, Comparison::quick(limits))
}

/// What became of one job.
pub(super) enum Outcome {
    /// With the rewrites that were made, in order of name.
    Passed(Execution, Vec<&'static str>),
    /// With the reason.
    Unjudged(String),
    Faulty(Vec<Sighting>),
}

pub(super) struct Trial {
    engine: Engine,
    timeout: Duration,
    /// The rewrites that are known to be at fault. Leaving them out shows what they would hide.
    pub(super) disabled: Vec<String>,
    /// The passes that have hung in this process, and may not run again.
    stuck: Mutex<Vec<String>>,
    /// Each list of passes, spelled out. Asking a tool takes a call.
    spelled: Mutex<HashMap<Vec<String>, Vec<String>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Trial {
    pub(super) fn new(engine: Engine, timeout: Duration) -> Self {
        Self {
            engine,
            timeout,
            disabled: Vec::new(),
            stuck: Mutex::default(),
            spelled: Mutex::default(),
        }
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(super) fn single_passes(&self, flags: &Flags) -> Result<Vec<String>> {
        if let Some(known) = lock(&self.spelled).get(&flags.passes) {
            return Ok(known.clone());
        }
        let passes = triage::single_passes(&self.engine, flags)?;
        lock(&self.spelled).insert(flags.passes.clone(), passes.clone());
        Ok(passes)
    }

    /// For searching and reducing.
    pub(super) fn hasty_probe(&self) -> Probe {
        let limit = match self.engine.tool {
            Some(_) => (self.timeout / HASTE).max(LEAST_LIMIT).min(self.timeout),
            None => self.timeout,
        };
        let mut engine = self.engine.with_patience(limit);
        engine.disabled.clone_from(&self.disabled);
        Probe::new(engine, None, self.timeout)
    }

    /// For the last word. Passes that end just after their time limit would make a test that is not reliable.
    pub(super) fn patient_probe(&self) -> Probe {
        let engine = self.engine.with_patience(self.timeout.mul_f32(1.5));
        Probe::new(engine, None, self.timeout)
    }

    /// Whether the passes do nothing wrong with `job` or its probed copies, and do not decline it.
    pub(super) fn passes(&self, job: &Job) -> bool {
        let oracle = self.hasty_probe().oracle(&self.runnable(job.clone()), None);
        let judgement = oracle.map(|oracle| oracle.judge(&job.input));
        judgement.is_ok_and(|it| it.output.is_ok() && it.execution(job.headline()).is_ok())
    }

    fn runnable(&self, mut job: Job) -> Job {
        let stuck = lock(&self.stuck);
        job.flags.passes.retain(|flag| !stuck.contains(flag));
        job
    }

    pub(super) fn judge(&self, job: Job) -> Result<Outcome> {
        let (mut job, mut sightings) = (self.runnable(job), Vec::new());
        let mut outcome = Outcome::Unjudged("all of its passes have hung before".to_owned());
        while !job.flags.passes.is_empty() && sightings.len() < MOST_FAULTS {
            outcome = self.judge_once(&job)?;
            let Outcome::Faulty(found) = &mut outcome else {
                break;
            };
            sightings.append(found);
            let is_guilty =
                |flag: &str| sightings.iter().any(|it| it.cause.pass == pass_name(flag));
            job.flags.passes.retain(|flag| !is_guilty(flag));
        }
        Ok(match sightings.is_empty() {
            true => outcome,
            false => Outcome::Faulty(sightings),
        })
    }

    fn judge_once(&self, job: &Job) -> Result<Outcome> {
        let probe = self.hasty_probe();
        let judgement = probe.oracle(job, None)?.judge_as_written(&job.input);
        stop_if_interrupted()?;
        let failure = match (&judgement.output, judgement.execution(job.headline())) {
            (Ok(output), Ok(execution)) => {
                let counts = output.report.passes.iter().flat_map(|pass| &pass.counts);
                let mut rewrites: Vec<_> = counts.map(|&(name, _)| name).collect();
                rewrites.sort_unstable();
                rewrites.dedup();
                return Ok(Outcome::Passed(execution, rewrites));
            }
            (Ok(_), Err(difference)) => difference,
            (Err(fault), _) if fault.kind() == FaultKind::Unusable => {
                return Err(fault.diagnostic());
            }
            (Err(fault), _) if let Some(flag) = fault.unending_pass() => {
                return Ok(Outcome::Faulty(Vec::from_iter(
                    self.hang(job, flag, fault)?,
                )));
            }
            (Err(fault), _) => fault.failure(),
        };
        let reason = failure.diagnostic.to_string();
        Ok(match self.locate(&probe, job, failure)? {
            Some(sighting) => Outcome::Faulty(vec![sighting]),
            None => Outcome::Unjudged(reason),
        })
    }

    /// Our own pass `flag` did not end. Its job is that pass alone, on the module that it was given.
    fn hang(&self, job: &Job, flag: &str, fault: &Fault) -> Result<Option<Sighting>> {
        let failure = fault.failure();
        let mut alone = job.clone();
        if failure.mark == Some(Mark::Stuck) {
            lock(&self.stuck).push(flag.to_owned());
            let passes = &job.flags.passes;
            // If it is named twice, which of them hung is not known.
            if passes.iter().filter(|it| *it == flag).count() == 1
                && let Some(at) = passes.iter().position(|it| it == flag)
                && let oracle = self
                    .hasty_probe()
                    .oracle(&job.with_passes(&passes[..at]), None)?
                && let Ok(output) = oracle.transform.apply(&job.input)
            {
                alone = job.with_module(output.spirv).with_passes(&passes[at..=at]);
            }
        }
        Ok(Cause::new(pass_name(flag), None, &failure)
            .map(|cause| Sighting::new(cause, alone, failure)))
    }

    /// Narrows `failure`, which `job` shows, down to one pass. It is `None` if that is no fault.
    pub(super) fn locate(
        &self,
        probe: &Probe,
        job: &Job,
        failure: Failure,
    ) -> Result<Option<Sighting>> {
        let Some(kind) = FindingKind::of(&failure) else {
            return Ok(None);
        };
        let passes = &job.flags.passes;
        let whole = |failure: Failure| {
            let cause = Cause::new(pass_name(passes.last()?), None, &failure)?;
            Some(Sighting::new(cause, job.clone(), failure))
        };
        let is_searchable = match self.engine.tool {
            Some(_) => passes.len() > 1,
            None => kind != FindingKind::Hang,
        };
        if !is_searchable {
            return Ok(whole(failure));
        }
        let Ok(culprit) = bisect::find_culprit(probe, job, failure.clone()) else {
            stop_if_interrupted()?;
            return Ok(whole(failure));
        };
        let rewrite = culprit.rewrite.map(|applied| applied.rewrite.name());
        let Some(cause) = Cause::new(&culprit.pass, rewrite, &culprit.symptom) else {
            return Ok(None);
        };
        // The guilty pass alone, on the module that it was given, is much the quicker to reduce.
        let flag = passes.iter().find(|flag| pass_name(flag) == culprit.pass);
        if let (Some(flag), Some(words)) = (flag, culprit.before) {
            let before = job.with_module(job.input.spirv().transformed(words));
            let alone = before.with_passes(std::slice::from_ref(flag));
            if let Ok(Some(symptom)) = probe.examine(&alone, None)
                && symptom.is_like(&culprit.symptom)
            {
                return Ok(Some(Sighting::new(cause, alone, symptom)));
            }
        }
        Ok(Some(match self.engine.tool {
            Some(_) => Sighting::new(cause, culprit.job, culprit.symptom),
            None => Sighting::new(cause, job.clone(), failure),
        }))
    }
}
