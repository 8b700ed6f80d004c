//! Recording the module after each pass.

mod escape;
mod graph;
pub(crate) mod html;

use std::time::{Duration, Instant};

use super::job::Job;
use super::split::single_passes;
use crate::input::Input;
use crate::oracle::{Engine, Flags, Transform};
use crate::report::diagnostic::{Diagnostic, Result};

/// What one pass did.
pub(crate) struct TracedPass {
    pub(crate) flag: String,
    /// The module afterwards, if the pass changed it.
    pub(crate) words: Option<Vec<u32>>,
    pub(crate) time: Duration,
    /// How often it made each rewrite. A tool does not tell.
    pub(crate) rewrites: Vec<(&'static str, u64)>,
}

impl TracedPass {
    /// The rewrites and the time, in a line.
    pub(crate) fn summary(&self) -> String {
        let counts = self
            .rewrites
            .iter()
            .map(|(name, count)| format!("{count} {name}"));
        counts
            .chain([format!("{:.2} ms", self.time.as_secs_f64() * 1e3)])
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// The passes of one job, as far as they got.
pub(crate) struct Trace<'a> {
    pub(crate) job: &'a Job,
    pub(crate) stages: Vec<TracedPass>,
    /// The crash, refusal or invalid module that ended it early.
    pub(crate) failure: Option<Diagnostic>,
}

impl<'a> Trace<'a> {
    pub(crate) fn record(engine: &Engine, job: &'a Job) -> Result<Trace<'a>> {
        let transform = engine.transform(job.flags.clone())?;
        transform.load(&job.input)?;
        let mut stages = Vec::new();
        let outcome = match engine.tool {
            None => run_pipeline(&transform, job, &mut stages),
            Some(_) => run_tool(engine, &transform, job, &mut stages),
        };
        Ok(Trace {
            job,
            stages,
            failure: outcome.err(),
        })
    }

    /// Each stage with the module that it began with.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&[u32], &TracedPass)> {
        self.stages
            .iter()
            .scan(self.job.input.words(), |current, stage| {
                let after = stage.words.as_deref().unwrap_or(current);
                Some((std::mem::replace(current, after), stage))
            })
    }
}

fn run_pipeline(transform: &Transform, job: &Job, stages: &mut Vec<TracedPass>) -> Result<()> {
    transform.apply_watched(&job.input, |step, record, module| {
        stages.push(TracedPass {
            flag: step.flag(),
            words: (record.rewrites() > 0).then(|| module.to_words()),
            time: record.time,
            rewrites: record.counts.clone(),
        });
    })?;
    Ok(())
}

/// Runs the tool once for each pass of `whole`, on what the run before gave.
fn run_tool(
    engine: &Engine,
    whole: &Transform,
    job: &Job,
    stages: &mut Vec<TracedPass>,
) -> Result<()> {
    let mut current = job.input.spirv().clone();
    for flag in single_passes(engine, &job.flags)? {
        let flags = Flags {
            passes: vec![flag.clone()],
            skip_validation: true,
            ..job.flags.clone()
        };
        let before = Input::from_spirv(job.input.name(), current);
        let started = Instant::now();
        current = engine.transform(flags)?.apply(&before)?.spirv;
        stages.push(TracedPass {
            flag: flag.clone(),
            words: (current.words() != before.words()).then(|| current.words().to_vec()),
            time: started.elapsed(),
            rewrites: Vec::new(),
        });
        if !job.flags.skip_validation {
            whole.verify(&job.input, &current, &flag)?;
        }
    }
    Ok(())
}
