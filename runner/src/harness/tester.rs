//! Runs one test file, of any kind, and prints nothing.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use spvcheck_engine::passes::Registry;

use super::config::{BLESS_VARIABLE, Config};
use super::results::{TestOutcome, TestResult};
use super::script::Script;
use crate::amber;
use crate::bless::{Claims, Mode, Plan};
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
    claims: Claims,
}

impl Tester {
    pub(crate) fn new(config: Config, registry: &Registry) -> Self {
        Self {
            engine: config.engine(registry),
            config,
            claims: Claims::default(),
        }
    }

    pub(crate) fn run(&self, name: String, path: &Path) -> TestResult {
        let (started, mut coverage) = (Instant::now(), None);
        let outcome = panic::isolate(|| self.outcome(path, &mut coverage))
            .unwrap_or_else(|panic| Err(Diagnostic::error(format!("spvcheck {panic}")).into()));
        TestResult {
            name,
            path: path.to_owned(),
            outcome: outcome.unwrap_or_else(TestOutcome::Failed),
            coverage,
            time: started.elapsed(),
        }
    }

    fn outcome(
        &self,
        path: &Path,
        coverage: &mut Option<Coverage>,
    ) -> Result<TestOutcome, Failure> {
        if self.config.bless
            && !files::is_standard_stream(path)
            && let Some(plan) =
                Plan::for_file(path, &self.engine, Mode::default(), self.config.limits())?
        {
            plan.claim(&self.claims)?;
            plan.require_untouched()?;
            plan.write()?;
        }
        let (source, kind, conditions) = self.read(path)?;
        if let Some(reason) = conditions
            .unsupported
            .filter(|_| !self.config.include_ignored)
        {
            return Ok(TestOutcome::Skipped(reason));
        }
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
            (Err(failure), _) => Err(failure),
        }
    }

    fn execute(
        &self,
        path: &Path,
        source: &Arc<Source>,
        kind: Option<TestKind>,
        coverage: &mut Option<Coverage>,
    ) -> Result<Execution, Failure> {
        let (config, limits) = (&self.config, self.config.limits());
        match kind {
            None => Script::parse(Arc::clone(source), path, limits.execution, config.child())?
                .test(&self.engine, limits.max_match_steps),
            Some(TestKind::Passes(case)) => {
                let (execution, found) = case::run(&case.with_limits(limits), &self.engine)?;
                *coverage = found;
                Ok(execution)
            }
            Some(TestKind::Run { comments }) => {
                let host = Host {
                    program: config.program(),
                    tool: self.engine.tool.as_ref().map(|tool| &tool.program),
                    params: &config.params,
                    search_first: config.search_first.as_deref(),
                    timeout: config.timeout,
                    // Blessing this suite must not rewrite the files that its RUN lines test.
                    hidden_variables: &[BLESS_VARIABLE],
                };
                lit::run(path, source, &comments, host).map(|()| Execution::Waived)
            }
        }
    }

    /// Whether the test at `path` is ruled out. One that cannot be read is not: it must fail.
    pub(super) fn is_skipped(&self, path: &Path) -> bool {
        self.read(path).is_ok_and(|(source, kind, conditions)| {
            conditions.unsupported.is_some()
                || match kind {
                    None => amber::lacks_compiler(source, path),
                    Some(TestKind::Passes(case)) => case.lacks_compiler(),
                    Some(TestKind::Run { .. }) => false,
                }
        })
    }

    /// An Amber script has no [`TestKind`].
    fn read(&self, path: &Path) -> Result<(Arc<Source>, Option<TestKind>, Conditions)> {
        let source = Arc::new(Source::read(path)?);
        let kind = (!files::has_extension(path, "amber"))
            .then(|| TestKind::parse(path, &source))
            .transpose()?;
        let comments = kind.as_ref().map_or(source.text(), TestKind::comments);
        let conditions = Conditions::evaluate(path, &source, comments, &self.config.params)?;
        Ok((source, kind, conditions))
    }
}
