//! Finding the first pass, and the single rewrite, after which a fault shows.

use spvcheck_engine::passes::Applied;

use super::job::Job;
use super::probe::Probe;
use super::split::single_passes;
use crate::oracle::{Failure, Fault, Output, flags};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::terminal;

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
    pub(crate) symptom: Failure,
    pub(crate) trials: u32,
}

/// Narrows down `symptom`, which the whole of `job` shows.
pub(crate) fn find_culprit(probe: &Probe, job: &Job, symptom: Failure) -> Result<Culprit> {
    let probe = probe.focused_on(symptom.kind);
    if let Some(own) = probe.examine_input(job)? {
        return Err(own.diagnostic.context("the input already has the fault"));
    }
    let hardened = match job.must_be_defined() {
        true => Some(last_defined(&probe, job, &symptom)?),
        false => None,
    };
    match probe.engine.tool {
        None => find_rewrite(&probe, job, symptom, hardened),
        Some(_) => find_pass(&probe, job, hardened),
    }
}

/// The job with as many of its passes as leave the module defined. A later one brings the hazard back.
fn last_defined(probe: &Probe, job: &Job, symptom: &Failure) -> Result<Job> {
    let passes = single_passes(&probe.engine, &job.flags)?;
    for count in (1..passes.len()).rev() {
        let start = job.with_passes(&passes[..count]);
        if probe.examine(&start, None)?.is_none() {
            return Ok(start);
        }
    }
    let error = symptom
        .diagnostic
        .clone()
        .context("no pass makes the module defined, so no one step is at fault");
    Err(error.help(format!(
        "{} shrinks the module to the hazard that is left",
        terminal::command("reduce")
    )))
}

/// A binary search that remembers the symptom at its upper end.
struct Search<F> {
    examine: F,
    trials: u32,
}

impl<F: FnMut(u64) -> Result<Option<Failure>, Failure>> Search<F> {
    fn at(&mut self, amount: u64) -> Result<Option<Failure>> {
        self.trials += 1;
        Ok((self.examine)(amount)?)
    }

    /// The least amount from `low` on that shows a fault, given that `high` shows `symptom`.
    fn least(
        &mut self,
        mut low: u64,
        mut high: u64,
        mut symptom: Failure,
    ) -> Result<(u64, Failure)> {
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

fn find_pass(probe: &Probe, job: &Job, hardened: Option<Job>) -> Result<Culprit> {
    let passes = single_passes(&probe.engine, &job.flags)?;
    let prefix = |count: u64| job.with_passes(&passes[..count as usize]);
    let mut search = Search {
        examine: |count| probe.examine(&prefix(count), None),
        trials: 0,
    };
    let symptom = search.at(passes.len() as u64)?.ok_or_else(|| {
        Diagnostic::error("the fault does not show when the passes are named one by one")
            .help("is the tool repeatable?")
    })?;
    let sound = hardened.map_or(0, |start| start.flags.passes.len() as u64);
    let (count, symptom) = search.least(sound, passes.len() as u64, symptom)?;
    let Some(guilty) = count.checked_sub(1) else {
        return Err(symptom
            .diagnostic
            .context("the tool has the fault without any pass"));
    };
    let output = |count| {
        unverified(probe, &prefix(count), None)
            .map(|result| result.ok().map(|output| output.words().to_vec()))
    };
    Ok(Culprit {
        pass: flags::pass_name(&passes[guilty as usize]).to_owned(),
        job: prefix(count),
        rewrite: None,
        before: output(guilty)?,
        after: output(count)?,
        symptom,
        trials: search.trials,
    })
}

fn find_rewrite(
    probe: &Probe,
    job: &Job,
    symptom: Failure,
    hardened: Option<Job>,
) -> Result<Culprit> {
    let mut search = Search {
        examine: |fuel| probe.examine(job, Some(fuel)),
        trials: 0,
    };
    let whole = replay(probe, job, None)?;
    let (high, symptom) = match whole.failed_in {
        None => (whole.rewrites, symptom),
        // A pass that fails does not say how far it got, so look for an amount that is enough.
        Some(_) => {
            let mut amounts = (0..u64::BITS - 1).map(|power| whole.rewrites + (1 << power));
            let found = amounts.find_map(|fuel| {
                search
                    .at(fuel)
                    .map(|found| Some((fuel, found?)))
                    .transpose()
            });
            found.unwrap_or_else(|| {
                Err(Diagnostic::error("the fault does not show a second time"))
            })?
        }
    };
    let low = match hardened {
        Some(start) => replay(probe, &start, None)?.rewrites,
        None => 0,
    };
    let (fuel, symptom) = search.least(low, high, symptom)?;
    let after = replay(probe, job, Some(fuel))?;
    let before = fuel
        .checked_sub(1)
        .map(|less| replay(probe, job, Some(less)))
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
struct Replay {
    /// The rewrites of the passes that finished.
    rewrites: u64,
    last: Option<Applied>,
    /// The pass that panicked or refused the module.
    failed_in: Option<&'static str>,
    words: Option<Vec<u32>>,
}

fn replay(probe: &Probe, job: &Job, fuel: Option<u64>) -> Result<Replay> {
    Ok(match unverified(probe, job, fuel)? {
        Ok(output) => Replay {
            rewrites: output.report.rewrites,
            failed_in: None,
            words: Some(output.words().to_vec()),
            last: output.report.last,
        },
        Err(fault) => {
            let progress = fault.progress().ok_or_else(|| fault.diagnostic())?;
            Replay {
                rewrites: progress.rewrites,
                last: progress.last.clone(),
                failed_in: Some(progress.pass),
                words: None,
            }
        }
    })
}

/// What the job's passes make, be it valid or not.
fn unverified(probe: &Probe, job: &Job, fuel: Option<u64>) -> Result<Result<Output, Fault>> {
    let mut job = job.clone();
    job.flags.skip_validation = true;
    Ok(probe.transform(&job, fuel)?.apply(&job.input))
}
