//! Running a pipeline, pass by pass, and the record of what it did.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::context::RunState;
use super::pass::Body;
use super::{Applied, Context, Fuel, PassError, PassResult, Pipeline, Step};
use crate::analysis::Analyses;
use crate::ir::{Adaptation, Id, Module};

/// A pass failed. The module holds the rewrites made until then.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("--{pass}: {error}")]
#[non_exhaustive]
pub struct RunError {
    /// The pass's flag, without dashes.
    pub pass: &'static str,
    /// What went wrong.
    pub error: PassError,
}

/// What one step of a pipeline did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassRecord {
    /// The pass's flag, without dashes.
    pub pass: &'static str,
    /// How long it took.
    pub time: Duration,
    /// How often it made each rewrite, in the order of their first use.
    pub counts: Vec<(&'static str, u64)>,
    /// How it changed the interface on purpose.
    pub adaptations: Vec<Adaptation>,
}

impl PassRecord {
    /// How many rewrites it made.
    pub fn rewrites(&self) -> u64 {
        self.counts.iter().map(|(_, count)| count).sum()
    }
}

/// What a whole run did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// One record for each step that began.
    pub passes: Vec<PassRecord>,
    /// How many rewrites were made, which is the fuel spent.
    pub rewrites: u64,
    /// The rewrite that spent the last unit of fuel, if one did.
    pub last: Option<Applied>,
}

/// A pipeline in progress.
#[derive(Debug)]
pub struct Run<'a> {
    pipeline: &'a Pipeline,
    module: &'a mut Module,
    state: RunState,
    report: Report,
    stopped: bool,
    /// The clock when a pass last finished with a function, or with the module ([`Id::NONE`]).
    visits: FxHashMap<(&'static str, Id), u64>,
}

impl Pipeline {
    /// Runs every pass, or as far as `fuel` reaches.
    pub fn run(&self, module: &mut Module, fuel: Fuel) -> Result<Report, RunError> {
        self.start(module, fuel).finish()
    }

    /// Begins a run that the caller advances pass by pass.
    #[doc(hidden)]
    pub fn start<'a>(&'a self, module: &'a mut Module, fuel: Fuel) -> Run<'a> {
        Run::new(self, module, fuel)
    }
}

impl<'a> Run<'a> {
    fn new(pipeline: &'a Pipeline, module: &'a mut Module, fuel: Fuel) -> Run<'a> {
        let state = RunState {
            fuel,
            disabled: Vec::new(),
            analyses: Analyses::default(),
            counts: Vec::new(),
            last: None,
            adaptations: Vec::new(),
        };
        Run {
            pipeline,
            module,
            state,
            report: Report::default(),
            stopped: false,
            visits: FxHashMap::default(),
        }
    }

    /// Keeps the rewrite of this name from being made.
    pub fn disable(&mut self, rewrite: &str) {
        self.state.disabled.push(rewrite.to_owned());
    }

    /// The module as it is now.
    pub fn module(&self) -> &Module {
        self.module
    }

    /// The rewrite that spent the last unit of fuel, if one has begun.
    pub fn last_rewrite(&self) -> Option<&Applied> {
        self.state.last.as_ref()
    }

    /// Runs the next pass. Returns `None` once there is none, or the fuel has run out.
    pub fn step(&mut self) -> Result<Option<PassRecord>, RunError> {
        Ok(self
            .advance()?
            .then(|| self.report.passes.last().cloned())
            .flatten())
    }

    /// Runs the passes that are left.
    pub fn finish(mut self) -> Result<Report, RunError> {
        while self.advance()? {}
        Ok(Report {
            last: self.state.last,
            ..self.report
        })
    }

    fn advance(&mut self) -> Result<bool, RunError> {
        let Some(step) = self
            .pipeline
            .steps()
            .get(self.report.passes.len())
            .filter(|_| !self.stopped)
        else {
            return Ok(false);
        };
        let started = Instant::now();
        let mut outcome = self.apply(step);
        let counts = std::mem::take(&mut self.state.counts);
        if !counts.is_empty() {
            self.module.settle();
        }
        if let Some(inst) = self.module.oversized() {
            outcome = Err(PassError::Refused(format!(
                "an {} would be longer than 65,535 words",
                self.module.op(inst)
            )));
        }
        if let Some(limit) = self.pipeline.options().max_id_bound
            && !counts.is_empty()
            && self.module.bound() > limit
        {
            outcome = Err(PassError::Refused(format!(
                "the id bound would pass {limit}; --max-id-bound raises the limit"
            )));
        }
        let record = PassRecord {
            pass: step.name(),
            time: started.elapsed(),
            counts,
            adaptations: std::mem::take(&mut self.state.adaptations),
        };
        self.report.rewrites += record.rewrites();
        self.report.passes.push(record);
        self.stopped = outcome.is_err();
        match outcome {
            Ok(()) | Err(PassError::OutOfFuel) => Ok(true),
            Err(error) => Err(RunError {
                pass: step.name(),
                error,
            }),
        }
    }

    fn apply(&mut self, step: &Step) -> PassResult {
        self.state.analyses.aliasing = Rc::default();
        let mut cx = Context {
            module: self.module,
            options: self.pipeline.options(),
            pass: step.name(),
            rewrites: step.pass().rewrites(),
            arguments: &step.arguments,
            state: &mut self.state,
        };
        let targets: Vec<Id> = match step.pass().body {
            Body::Module(_) => vec![Id::NONE],
            Body::Function(_) => cx
                .functions()
                .filter(|&function| cx.entry_block(function).is_some())
                .collect(),
        };
        for target in targets {
            let changed_at = match target.some() {
                Some(function) => cx.revision(function).any.max(cx.globals_revision()),
                None => cx.clock(),
            };
            if step.incremental
                && self
                    .visits
                    .get(&(step.name(), target))
                    .is_some_and(|&seen| seen >= changed_at)
            {
                continue;
            }
            match step.pass().body {
                Body::Module(run) => run(&mut cx)?,
                Body::Function(run) => run(&mut cx, target)?,
            }
            if step.incremental {
                self.visits.insert((step.name(), target), cx.clock());
            }
        }
        Ok(())
    }
}
