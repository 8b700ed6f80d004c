//! Amber scripts as `test`, `bisect` and `reduce` run them.

use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::interp::Limits;

use crate::amber::{Amber, Child};
use crate::case::transform_failure;
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Engine, Execution, Failure};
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
    pub(super) fn test(&self, engine: &Engine) -> Result<Execution, Failure> {
        if self.amber.expectation_count() == 0 {
            let message = format!("{} has no EXPECT, so it checks nothing", self.name);
            return Err(Diagnostic::error(message).into());
        }
        let transform = engine
            .transform(self.amber.passes()?.unwrap_or_default())
            .map_err(|error| Diagnostic::from(error).context(&self.name))?;
        let modules = self.amber.transformed(&transform);
        self.run(&modules.map_err(|fault| transform_failure(&fault))?)?;
        Ok(Execution::Scripted)
    }
}
