//! What blessing one test would do.

use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::compare::{self, Verdict};

use super::change::Change;
use super::checks::{Existing, Mode};
use super::golden;
use super::transformed::Transformed;
use crate::case::{Case, Keyword, TestKind, TestLimits, Variant};
use crate::oracle::{Engine, Execution};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

const ALSO_HOLDS_ON_INPUT: &str =
    "the checks hold without the passes too; UNCHANGED or GOLDEN-EXACT may suit this test";

/// What blessing one test would do.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Golden files come before the test that names them.
    pub(crate) changes: Vec<Change>,
    /// What the new expectations fail to show.
    pub(crate) warnings: Vec<String>,
}

impl Plan {
    /// `None` for a test that is not one of [`Case::expected_to_pass`].
    pub(crate) fn for_file(
        path: &Path,
        engine: &Engine,
        mode: Mode,
        limits: TestLimits,
    ) -> Result<Option<Self>> {
        Self::for_source(path, Source::read(path)?, engine, mode, limits)
    }

    pub(crate) fn for_source(
        path: &Path,
        source: Source,
        engine: &Engine,
        mode: Mode,
        limits: TestLimits,
    ) -> Result<Option<Self>> {
        let Some(case) = Case::expected_to_pass(path, source)? else {
            return Ok(None);
        };
        let (case, mut plan) = (case.with_limits(limits), Self::default());
        let giving_output = case
            .variants()
            .iter()
            .filter(|variant| case.directive(Keyword::Error, variant).is_none());
        let outcomes = giving_output
            .map(|variant| plan.run(&case, variant, engine))
            .collect::<Result<Vec<_>>>()?;
        plan.refresh_goldens(&case, &outcomes)?;
        plan.refresh_checks(&case, &outcomes, mode)?;
        Ok(Some(plan))
    }

    /// Refuses output that is invalid, behaves differently, or should have been the input.
    fn run<'a>(
        &mut self,
        case: &Case,
        variant: &'a Variant,
        engine: &Engine,
    ) -> Result<Transformed<'a>> {
        let input = case.input(variant)?;
        let judgement = case.oracle(variant, engine)?.judge(&input);
        let execution = case.execution(variant, &judgement)?;
        let output = judgement.output?.words().to_vec();
        if let Execution::Inconclusive(reason) = execution {
            self.warnings
                .push(format!("behaviour was not compared: {reason}"));
        }
        if let Some(line) = case.directive(Keyword::Unchanged, variant)
            && !matches!(
                compare::equivalent(input.words(), &output),
                Ok(Verdict::Same)
            )
        {
            return Err(Diagnostic::error("the passes changed the module")
                .at(case.source(), line.span.clone(), "")
                .help("if they should, remove this line and bless again"));
        }
        Ok(Transformed {
            variant,
            input,
            output,
        })
    }

    fn refresh_goldens(&mut self, case: &Case, outcomes: &[Transformed<'_>]) -> Result<()> {
        let lines = outcomes.iter().flat_map(|outcome| {
            let lines = [Keyword::Golden, Keyword::GoldenExact]
                .map(|keyword| case.directive(keyword, outcome.variant));
            lines.into_iter().flatten().map(move |line| (line, outcome))
        });
        for (line, outcome) in lines.clone() {
            if self.change_of(&case.golden_path(line)).is_none() {
                self.changes.extend(golden::refresh(case, line, outcome)?);
            }
        }
        for (line, outcome) in lines {
            if self
                .change_of(&case.golden_path(line))
                .is_some_and(|change| !golden::holds(&change.bytes, line, outcome))
            {
                return Err(Diagnostic::error(
                    "variants that give different outputs share this golden file",
                )
                .at(case.source(), line.span.clone(), "")
                .help("give each its own, as in `GOLDEN(NAME): file`"));
            }
        }
        Ok(())
    }

    fn change_of(&self, path: &Path) -> Option<&Change> {
        self.changes.iter().find(|change| change.path == path)
    }

    fn refresh_checks(
        &mut self,
        case: &Case,
        outcomes: &[Transformed<'_>],
        mode: Mode,
    ) -> Result<()> {
        let existing = Existing::of(case)?;
        if let Some(check) = existing.hand_written().filter(|_| !mode.force) {
            let advice = format!(
                "the check on line {} is hand-written; `spvcheck bless --force` replaces it",
                check.line
            );
            return match_checks(case, outcomes).map_err(|error| error.help(advice));
        }
        let Some(text) = existing.rewrite(outcomes, mode)? else {
            return Ok(());
        };
        let change = Change::of(case.path(), case.source(), text);
        let saved = Arc::new(Source::decode(case.source().name(), &change.bytes));
        if let TestKind::Passes(blessed) = TestKind::parse(case.path(), &saved)? {
            let blessed = blessed.with_limits(case.limits);
            match_checks(&blessed, outcomes)
                .map_err(|error| error.context("the generated checks would not hold"))?;
            if outcomes
                .iter()
                .all(|outcome| holds_on_input(&blessed, outcome))
            {
                self.warnings.push(ALSO_HOLDS_ON_INPUT.to_owned());
            }
        }
        self.changes
            .extend((change.new != change.old).then_some(change));
        Ok(())
    }
}

fn holds_on_input(case: &Case, Transformed { variant, input, .. }: &Transformed<'_>) -> bool {
    let checks = case.checks(variant.name()).ok().flatten();
    checks.is_some_and(|checks| {
        case.match_checks(&checks, variant, input, input.words())
            .is_ok()
    })
}

fn match_checks(case: &Case, outcomes: &[Transformed<'_>]) -> Result<()> {
    for Transformed {
        variant,
        input,
        output,
    } in outcomes
    {
        if let Some(checks) = case.checks(variant.name())? {
            case.match_checks(&checks, variant, input, output)?;
        }
    }
    Ok(())
}
