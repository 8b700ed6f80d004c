//! Finding the first pass, and the single rewrite, after which a fault shows.

use spvcheck_engine::passes::{Applied, Fuel};

use super::job::Job;
use super::probe::{Probe, Symptom};
use super::split::single_passes;
use crate::oracle::Engine;
use crate::os::panic;
use crate::report::diagnostic::{Diagnostic, Result};

/// The step at fault.
pub(crate) struct Culprit {
    /// The pass's flag, without dashes or argument.
    pub(crate) pass: String,
    /// The job, cut down to what shows the fault: with that much fuel, or with that many passes.
    pub(crate) job: Job,
    /// The rewrite. A tool has none, and a pass can fail before its first.
    pub(crate) rewrite: Option<Applied>,
    /// The module just before the step, and just after if the step gave one.
    pub(crate) before: Option<Vec<u32>>,
    pub(crate) after: Option<Vec<u32>>,
    pub(crate) symptom: Symptom,
    pub(crate) trials: u32,
}

/// Narrows down `symptom`, which the whole of `job` shows.
pub(crate) fn find_culprit(probe: &Probe, job: &Job, symptom: Symptom) -> Result<Culprit> {
    let probe = probe.focused_on(symptom.kind);
    if let Some(own) = probe.examine_input(job)? {
        return Err(own.diagnostic.context("the input already has the fault"));
    }
    match probe.engine {
        Engine::Builtin(_) => find_rewrite(&probe, job, symptom),
        Engine::Tool(_) => find_pass(&probe, job),
    }
}

/// A binary search that remembers the symptom at its upper end.
struct Search<F> {
    examine: F,
    trials: u32,
}

impl<F: FnMut(u64) -> Result<Option<Symptom>>> Search<F> {
    fn at(&mut self, amount: u64) -> Result<Option<Symptom>> {
        self.trials += 1;
        (self.examine)(amount)
    }

    /// The least amount from `low` on that shows a fault, given that `high` shows `symptom`.
    fn least(
        &mut self,
        mut low: u64,
        mut high: u64,
        mut symptom: Symptom,
    ) -> Result<(u64, Symptom)> {
        while low < high {
            let middle = low + (high - low) / 2;
            match self.at(middle)? {
                Some(found) => (high, symptom) = (middle, found),
                None => low = middle + 1,
            }
        }
        Ok((high, symptom))
    }
}

fn find_pass(probe: &Probe, job: &Job) -> Result<Culprit> {
    let passes = single_passes(&probe.engine, &job.flags)?;
    let prefix = |count: u64| job.with_passes(&passes[..count as usize]);
    let mut search = Search {
        examine: |count| Ok(probe.examine(&prefix(count), None)?.symptom()),
        trials: 0,
    };
    let symptom = search.at(passes.len() as u64)?.ok_or_else(|| {
        Diagnostic::error("the fault does not show when the passes are named one by one")
            .help("is the tool repeatable?")
    })?;
    let (count, symptom) = search.least(0, passes.len() as u64, symptom)?;
    let Some(guilty) = count.checked_sub(1) else {
        return Err(symptom
            .diagnostic
            .context("the tool has the fault without any pass"));
    };
    let output = |count| {
        let mut job = prefix(count);
        job.flags.skip_validation = true;
        probe
            .transform(&job, None)
            .map(|result| result.ok().map(|output| output.words))
    };
    let flag = passes[guilty as usize].trim_start_matches('-');
    Ok(Culprit {
        pass: flag.split('=').next().unwrap_or(flag).to_owned(),
        job: prefix(count),
        rewrite: None,
        before: output(guilty)?,
        after: output(count)?,
        symptom,
        trials: search.trials,
    })
}

fn find_rewrite(probe: &Probe, job: &Job, symptom: Symptom) -> Result<Culprit> {
    let mut search = Search {
        examine: |fuel| Ok(probe.examine(job, Some(fuel))?.symptom()),
        trials: 0,
    };
    let whole = replay(
        probe,
        job,
        job.flags.fuel.map_or(Fuel::UNLIMITED, Fuel::new),
    )?;
    let (low, high, symptom) = match whole.failed_in {
        None => (0, whole.rewrites, symptom),
        // A pass that fails does not say how far it got, so look for an amount that is enough.
        Some(_) => {
            let mut amounts = (0..u64::BITS - 1).map(|power| whole.rewrites + (1 << power));
            let found = amounts.find_map(|fuel| {
                search
                    .at(fuel)
                    .map(|found| Some((0, fuel, found?)))
                    .transpose()
            });
            found.unwrap_or_else(|| {
                Err(Diagnostic::error("the fault does not show a second time"))
            })?
        }
    };
    let (fuel, symptom) = search.least(low, high, symptom)?;
    let after = replay(probe, job, Fuel::new(fuel))?;
    let before = fuel
        .checked_sub(1)
        .map(|less| replay(probe, job, Fuel::new(less)))
        .transpose()?;
    let pass = after
        .failed_in
        .or(after.last.as_ref().map(|last| last.pass));
    let mut job = job.clone();
    job.flags.fuel = Some(fuel);
    Ok(Culprit {
        pass: pass
            .ok_or_else(|| {
                symptom
                    .diagnostic
                    .clone()
                    .context("the fault shows before any rewrite")
            })?
            .to_owned(),
        job,
        rewrite: after.last.filter(|last| Some(last.pass) == pass),
        before: before.and_then(|before| before.words),
        after: after.words,
        symptom,
        trials: search.trials,
    })
}

/// A run of our own passes, without verification.
#[derive(Default)]
struct Replay {
    /// The rewrites of the passes that finished.
    rewrites: u64,
    last: Option<Applied>,
    /// The pass that panicked or refused the module.
    failed_in: Option<&'static str>,
    words: Option<Vec<u32>>,
}

fn replay(probe: &Probe, job: &Job, fuel: Fuel) -> Result<Replay> {
    let transform = probe.engine.transform(job.flags.clone())?;
    let mut replay = Replay::default();
    let Some(pipeline) = transform.pipeline() else {
        return Ok(replay);
    };
    let mut module = job.input.load()?;
    let mut run = pipeline.start(&mut module, fuel);
    for step in pipeline.steps() {
        let Ok(Ok(record)) = panic::isolate_quietly(|| run.step()) else {
            replay.failed_in = Some(step.name());
            break;
        };
        replay.rewrites += record.map_or(0, |record| record.rewrites());
    }
    replay.last = run.last_rewrite().cloned();
    replay.words = replay.failed_in.is_none().then(|| run.module().to_words());
    Ok(replay)
}
