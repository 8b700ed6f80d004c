//! Recording the module after each pass.

mod graph;
pub(crate) mod html;

use std::time::{Duration, Instant};

use spvcheck_engine::passes::{Fuel, Pipeline};

use super::job::Job;
use super::split::single_passes;
use crate::input::Input;
use crate::oracle::verification::Verifier;
use crate::oracle::{Engine, Flags, run_step};
use crate::report::diagnostic::{Diagnostic, Result};

/// What one pass did.
pub(crate) struct Stage {
    pub(crate) flag: String,
    /// The module afterwards, if the pass changed it.
    pub(crate) words: Option<Vec<u32>>,
    pub(crate) time: Duration,
    /// How often it made each rewrite. A tool does not tell.
    pub(crate) rewrites: Vec<(&'static str, u64)>,
}

impl Stage {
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
    pub(crate) stages: Vec<Stage>,
    /// The crash, refusal or invalid module that ended it early.
    pub(crate) failure: Option<Diagnostic>,
}

impl<'a> Trace<'a> {
    pub(crate) fn record(engine: &Engine, job: &'a Job) -> Result<Trace<'a>> {
        let transform = engine.transform(job.flags.clone())?;
        let mut module = transform.load(&job.input)?;
        let mut trace = Trace {
            job,
            stages: Vec::new(),
            failure: None,
        };
        trace.failure = match transform.pipeline() {
            Some(pipeline) => trace.run_pipeline(pipeline, &mut module),
            None => trace.run_tool(engine),
        }
        .err();
        Ok(trace)
    }

    /// Each stage with the module that it began with.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&[u32], &Stage)> {
        self.stages
            .iter()
            .scan(self.job.input.words(), |current, stage| {
                let after = stage.words.as_deref().unwrap_or(current);
                Some((std::mem::replace(current, after), stage))
            })
    }

    fn verifier(&self) -> Option<Verifier<'a>> {
        let job = self.job;
        (!job.flags.skip_validation)
            .then(|| Verifier::new(&job.input, job.flags.assembly.target_env))
    }

    fn run_pipeline(
        &mut self,
        pipeline: &Pipeline,
        module: &mut spvcheck_engine::ir::Module,
    ) -> Result<()> {
        let mut run = pipeline.start(
            module,
            self.job.flags.fuel.map_or(Fuel::UNLIMITED, Fuel::new),
        );
        for step in pipeline.steps() {
            let Some(record) = run_step(&mut run, step, &self.job.input)? else {
                break;
            };
            let changed = record.rewrites() > 0;
            let words = changed.then(|| run.module().to_words());
            self.stages.push(Stage {
                flag: step.flag(),
                words,
                time: record.time,
                rewrites: record.counts,
            });
            if let Some(verifier) = self.verifier().filter(|_| changed) {
                verifier.output(run.module(), &step.flag())?;
            }
        }
        Ok(())
    }

    /// Runs the tool once for each pass, on what the run before gave.
    fn run_tool(&mut self, engine: &Engine) -> Result<()> {
        let mut current = self.job.input.words().to_vec();
        for flag in single_passes(engine, &self.job.flags)? {
            let flags = Flags {
                passes: vec![flag.clone()],
                skip_validation: true,
                ..self.job.flags.clone()
            };
            let started = Instant::now();
            let words = engine
                .transform(flags)?
                .apply(&Input::from_words(self.job.input.name(), current.clone()))?
                .words;
            let (time, changed) = (started.elapsed(), words != current);
            self.stages.push(Stage {
                flag: flag.clone(),
                words: changed.then(|| words.clone()),
                time,
                rewrites: Vec::new(),
            });
            if let Some(verifier) = self.verifier() {
                verifier.output_words(&words, &flag)?;
            }
            current = words;
        }
        Ok(())
    }
}
