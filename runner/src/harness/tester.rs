//! Runs one test file, of any kind, and prints nothing.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use spvcheck_engine::passes::Registry;

use super::config::{BLESS_VARIABLE, Config};
use super::results::{TestOutcome, TestResult};
use super::script::Script;
use crate::amber;
use crate::bless::{Change, Mode, Plan};
use crate::case::{self, TestKind};
use crate::conditions::Conditions;
use crate::lit::{self, Host};
use crate::oracle::{Coverage, Engine, Execution, Failure, FaultKind};
use crate::os::{files, panic};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// What the tests of one run share.
pub(crate) struct Tester {
    pub(super) config: Config,
    engine: Engine,
}

impl Tester {
    pub(crate) fn new(config: Config, registry: &Registry) -> Self {
        let engine = Engine::new(registry, config.tool.clone(), config.timeout);
        Self { config, engine }
    }

    pub(crate) fn run(&self, name: String, path: &Path) -> TestResult {
        let started = Instant::now();
        let (mut can_bisect, mut coverage) = (false, None);
        let outcome = panic::isolate(|| self.outcome(path, &mut can_bisect, &mut coverage))
            .unwrap_or_else(|panic| Err(Diagnostic::error(format!("spvcheck {panic}")).into()));
        TestResult {
            name,
            path: path.to_owned(),
            outcome: outcome.unwrap_or_else(TestOutcome::Failed),
            coverage,
            time: started.elapsed(),
            can_bisect,
        }
    }

    fn outcome(
        &self,
        path: &Path,
        can_bisect: &mut bool,
        coverage: &mut Option<Coverage>,
    ) -> Result<TestOutcome, Failure> {
        if self.config.bless
            && !files::is_standard_stream(path)
            && let Some(plan) =
                Plan::for_file(path, &self.engine, Mode::default(), self.config.limits())?
        {
            plan.changes.iter().try_for_each(Change::write)?;
        }
        let (source, kind, conditions) = read(path)?;
        if let Some(reason) = conditions
            .unsupported
            .filter(|_| !self.config.include_ignored)
        {
            return Ok(TestOutcome::Skipped(reason));
        }
        let has_passes = !matches!(kind, Some(TestKind::Run { .. }));
        match (
            self.execute(path, &source, kind, coverage),
            conditions.xfail,
        ) {
            (Ok(_), Some(line)) => Err(Failure::unmet(
                Diagnostic::error("the test passed, but is marked XFAIL").at_line(
                    &source,
                    line,
                    "remove this if the fault is mended",
                ),
            )),
            (Ok(Execution::Inconclusive(reason)), None) if self.config.require_execution => Err(
                Diagnostic::error(format!("could not compare behaviour: {reason}"))
                    .note("--require-execution makes this a failure")
                    .into(),
            ),
            (Ok(execution), None) => Ok(TestOutcome::Passed(execution)),
            (Err(failure), _) if failure.kind == FaultKind::Unavailable => {
                Ok(TestOutcome::Skipped(failure.message().to_owned()))
            }
            (Err(failure), Some(_)) if failure.kind.is_verdict() => {
                Ok(TestOutcome::FailedAsExpected)
            }
            (Err(failure), _) => {
                *can_bisect = failure.kind.is_verdict() && has_passes;
                Err(failure)
            }
        }
    }

    fn execute(
        &self,
        path: &Path,
        source: &Arc<Source>,
        kind: Option<TestKind>,
        coverage: &mut Option<Coverage>,
    ) -> Result<Execution, Failure> {
        let limits = self.config.limits();
        match kind {
            None => Script::parse(
                Arc::clone(source),
                path,
                limits.execution,
                self.config.child(),
            )?
            .test(&self.engine),
            Some(TestKind::Passes(case)) => {
                let (execution, found) = case::run(&case.with_limits(limits), &self.engine)?;
                *coverage = found;
                Ok(execution)
            }
            Some(TestKind::Run { comments }) => {
                let host = Host {
                    program: self.config.program(),
                    timeout: self.config.timeout,
                    // Blessing this suite must not rewrite the files that its RUN lines test.
                    hidden_variables: &[BLESS_VARIABLE],
                };
                lit::run(path, source, &comments, host).map(|()| Execution::Waived)
            }
        }
    }
}

/// Whether the test at `path` is ruled out. One that cannot be read is not: it must fail.
pub(super) fn is_skipped(path: &Path) -> bool {
    read(path).is_ok_and(|(source, kind, conditions)| {
        conditions.unsupported.is_some() || kind.is_none() && amber::lacks_compiler(source, path)
    })
}

/// An Amber script has no [`TestKind`].
fn read(path: &Path) -> Result<(Arc<Source>, Option<TestKind>, Conditions)> {
    let source = Arc::new(Source::read(path)?);
    let kind = (!files::has_extension(path, "amber"))
        .then(|| TestKind::parse(path, &source))
        .transpose()?;
    let comments = kind.as_ref().map_or(source.text(), TestKind::comments);
    let conditions = Conditions::evaluate(path, &source, comments)?;
    Ok((source, kind, conditions))
}
