//! Amber scripts as `test`, `bisect` and `reduce` run them.

use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::interp::Limits;

use crate::amber::{Amber, Child};
use crate::case::{ScriptChecks, transform_failure};
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Engine, Execution, Failure, NextStep};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

pub(crate) struct Script {
    pub(crate) amber: Amber,
    name: String,
}

impl Script {
    /// `path` is where `source` came from. With a `child`, a driver runs it.
    pub(crate) fn parse(
        source: Arc<Source>,
        path: &Path,
        limits: LimitArgs,
        child: Option<Child>,
    ) -> Result<Self, Failure> {
        Ok(Self {
            name: source.name().to_owned(),
            amber: Amber::parse(source, path, limits.over(Limits::default()))?.in_child(child),
        })
    }

    /// Runs it with `modules` as the code of its shaders. It is the one place where those commands do.
    pub(crate) fn run(&self, modules: &[Vec<u32>]) -> Result<(), Failure> {
        let outcome = self.amber.run(modules, false)?;
        let Some(first) = outcome.failures.into_iter().next() else {
            return Ok(());
        };
        let (failed, all) = (outcome.failed, self.amber.expectation_count());
        Err(Failure::unmet(
            first.note(format!("{failed} of {all} expectations failed")),
        ))
    }

    /// Runs it as a test, after the passes that it names.
    pub(super) fn test(
        &self,
        engine: &Engine,
        max_match_steps: Option<u64>,
    ) -> Result<Execution, Failure> {
        let (amber, shaders) = (&self.amber, self.amber.shaders());
        let checks = ScriptChecks::parse(amber.source(), shaders, max_match_steps)?;
        if amber.expectation_count() == 0 && checks.is_none() {
            let message = format!("{} has no EXPECT, so it checks nothing", self.name);
            return Err(Diagnostic::error(message).into());
        }
        let flags = amber.passes()?.unwrap_or_default();
        let has_passes = !flags.passes.is_empty();
        let transform = engine
            .transform(flags)
            .map_err(|error| Diagnostic::from(error).context(&self.name))?;
        let modules = amber
            .transformed(&transform)
            .map_err(|fault| transform_failure(&fault))?;
        if let Err(failure) = self.run(&modules) {
            let originals: Vec<_> = shaders.iter().map(|it| it.words().to_vec()).collect();
            let is_their_fault =
                has_passes && failure.kind.is_verdict() && self.run(&originals).is_ok();
            return Err(failure.then(is_their_fault.then_some(NextStep::Bisect)));
        }
        let held = checks.iter().try_for_each(|it| it.hold(shaders, &modules));
        held.map_err(|failure| failure.then(has_passes.then_some(NextStep::Trace)))?;
        Ok(match amber.expectation_count() {
            0 => Execution::Waived,
            _ => Execution::Scripted,
        })
    }
}
