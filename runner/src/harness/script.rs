//! Runs an Amber script as a test.

use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::interp::Limits;

use crate::amber::Amber;
use crate::case::Unmet;
use crate::oracle::Engine;
use crate::oracle::behaviour::Execution;
use crate::oracle::limits::LimitArgs;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// The outer error is a script that cannot be carried out, or that checks nothing.
pub(super) fn run(
    path: &Path,
    source: &Arc<Source>,
    engine: &Engine,
    limits: LimitArgs,
) -> Result<Result<Execution, Unmet>> {
    let amber = Amber::parse(Arc::clone(source), path, limits.over(Limits::default()))?;
    let expected = amber.expectation_count();
    if expected == 0 {
        return Err(Diagnostic::error(format!(
            "{} has no EXPECT, so it checks nothing",
            source.name()
        )));
    }
    let flags = amber.passes()?.unwrap_or_default();
    let transform = engine
        .transform(flags)
        .map_err(|error| Diagnostic::from(error).context(source.name()))?;
    let modules = match amber.transformed(&transform) {
        Ok(modules) => modules,
        Err(fault) => return Ok(Err(fault.into())),
    };
    let outcome = amber.run(&modules, false)?;
    Ok(match outcome.failures.into_iter().next() {
        None => Ok(Execution::Scripted),
        Some(first) => Err(first
            .note(format!(
                "{} of {expected} expectations failed",
                outcome.failed
            ))
            .into()),
    })
}
