//! Runs one test file.

use std::path::Path;
use std::sync::Arc;

use super::{Harness, script};
use crate::bless;
use crate::case::{Case, Expectations, TestKind, Unmet, Variant};
use crate::lit::{self, Conditions};
use crate::oracle::Engine;
use crate::oracle::behaviour::Execution;
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// How a test ended.
#[derive(Clone, Debug)]
pub(super) enum Verdict {
    Passed(Execution),
    /// It failed, as its `XFAIL` line says.
    FailedAsExpected,
    /// `REQUIRES` or `UNSUPPORTED` rule it out, for this reason.
    Skipped(String),
    Failed {
        diagnostic: Diagnostic,
        /// Whether some pass or rewrite is at fault, which `bisect` can find.
        can_bisect: bool,
    },
}

impl Harness {
    pub(super) fn verdict(&self, path: &Path) -> Verdict {
        self.run_file(path)
            .unwrap_or_else(|diagnostic| Verdict::Failed {
                diagnostic,
                can_bisect: false,
            })
    }

    fn run_file(&self, path: &Path) -> Result<Verdict> {
        bless::if_requested(path, &self.engine)?;
        let (source, kind, conditions) = read(path)?;
        let libtest = &self.options.libtest;
        if let Some(reason) = conditions
            .unsupported
            .filter(|_| !libtest.ignored && !libtest.include_ignored)
        {
            return Ok(Verdict::Skipped(reason));
        }
        let has_passes = !matches!(kind, Some(TestKind::Run { .. }));
        let limits = self.options.limits;
        let outcome = match kind {
            None => script::run(path, &source, &self.engine, limits.execution)?,
            Some(TestKind::Passes(case)) => run_case(&case.with_limits(limits), &self.engine)?,
            Some(TestKind::Run { comments }) => {
                lit::run(path, &comments, self.options.engine.timeout)
                    .map(|()| Execution::Waived)
                    .map_err(|error| Unmet {
                        diagnostic: error.diagnostic(&source),
                        is_verdict: error.is_verdict,
                    })
            }
        };
        match (outcome, conditions.xfail) {
            (Ok(_), Some(line)) => Err(Diagnostic::error("the test passed, but is marked XFAIL")
                .at_line(&source, line, "remove this if the fault is mended")),
            (Ok(Execution::Inconclusive(reason)), None) if self.options.require_execution => Err(
                Diagnostic::error(format!("could not compare behaviour: {reason}"))
                    .note("--require-execution makes this a failure"),
            ),
            (Ok(execution), None) => Ok(Verdict::Passed(execution)),
            (Err(unmet), Some(_)) if unmet.is_verdict => Ok(Verdict::FailedAsExpected),
            (Err(unmet), _) => Ok(Verdict::Failed {
                diagnostic: unmet.diagnostic,
                can_bisect: unmet.is_verdict && has_passes,
            }),
        }
    }
}

/// Whether the test at `path` is ruled out. One that cannot be read is not: it must fail.
pub(super) fn is_skipped(path: &Path) -> bool {
    read(path).is_ok_and(|(.., conditions)| conditions.unsupported.is_some())
}

/// An Amber script has no [`TestKind`].
fn read(path: &Path) -> Result<(Arc<Source>, Option<TestKind>, Conditions)> {
    let source = Arc::new(Source::read(path)?);
    let kind = (!files::has_extension(path, "amber"))
        .then(|| TestKind::parse(path, &source))
        .transpose()?;
    let comments = kind.as_ref().map_or(source.text(), TestKind::comments);
    let conditions =
        Conditions::evaluate(path, comments).map_err(|error| error.diagnostic(&source))?;
    Ok((source, kind, conditions))
}

/// The outer error is a malformed test. Every variant is looked over for that before any runs, so
/// that an expected failure hides none.
fn run_case(case: &Case, engine: &Engine) -> Result<Result<Execution, Unmet>> {
    let prepare = |variant| {
        Ok((
            variant,
            case.transform(variant, engine)?,
            Expectations::of(case, variant)?,
        ))
    };
    let prepared = case
        .variants()
        .iter()
        .map(prepare)
        .collect::<Result<Vec<_>>>()?;
    let mut overall = Execution::Waived;
    for (variant, transform, expectations) in prepared {
        let input = case.input(variant)?;
        let result = transform.apply(&input);
        let execution = expectations
            .judge(&input, &result)
            .and_then(|()| match &result {
                Ok(output) => Ok(case.compare_behaviour(variant, &input, &output.words)?),
                Err(_) => Ok(Execution::Waived),
            });
        match execution {
            Ok(execution) => overall = overall.max(execution),
            Err(unmet) => return Ok(Err(name_variant(unmet, case, variant))),
        }
    }
    Ok(Ok(overall))
}

fn name_variant(mut unmet: Unmet, case: &Case, variant: &Variant) -> Unmet {
    if case.variants().len() > 1 {
        let line = &case.source().text()[variant.line.span.clone()];
        unmet.diagnostic = unmet.diagnostic.note(format!("under `{line}`"));
    }
    unmet
}
