//! What blessing one test would do.

use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::compare::{self, Verdict};

use super::change::Change;
use super::checks::{Existing, Mode};
use super::claims::{Claim, Claims};
use super::transformed::Transformed;
use super::{execute, golden};
use crate::case::{Case, Execute, Keyword, TestKind, TestLimits, Variant};
use crate::oracle::{Engine, Execution};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;
use crate::report::terminal;

const ALSO_HOLDS_ON_INPUT: &str =
    "the checks hold without the passes too; UNCHANGED or GOLDEN-EXACT may suit this test";

/// What blessing one test would do.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Golden files come before the test that names them.
    pub(crate) changes: Vec<Change>,
    /// What the new expectations fail to show.
    pub(crate) warnings: Vec<String>,
    claims: Vec<Claim>,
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
        let (saved, mut plan) = (case.with_limits(limits), Self::default());
        let filled = execute::fill(&saved, engine)?;
        let filled = filled.map(|text| reparse(&saved, &text)).transpose()?;
        let case = filled.as_ref().unwrap_or(&saved);
        let giving_output = case
            .variants()
            .iter()
            .filter(|variant| case.directive(Keyword::Error, variant).is_none());
        let outcomes = giving_output
            .map(|variant| plan.run(case, variant, engine))
            .collect::<Result<Vec<_>>>()?;
        plan.refresh_goldens(case, &outcomes)?;
        let text = plan.refresh_checks(case, &outcomes, mode)?;
        let text = text.unwrap_or_else(|| case.source().text().to_owned());
        if text != saved.source().text() {
            plan.changes.push(Change::of(path, saved.source(), text));
        }
        Ok(Some(plan))
    }

    /// Fails if another test of this run needs something else in one of its golden files.
    pub(crate) fn claim(&self, claims: &Claims) -> Result<()> {
        self.claims.iter().try_for_each(|claim| claims.add(claim))
    }

    /// Fails if any of its files has been edited since it was read.
    pub(crate) fn require_untouched(&self) -> Result<()> {
        self.changes.iter().try_for_each(Change::require_untouched)
    }

    pub(crate) fn write(&self) -> Result<()> {
        self.changes.iter().try_for_each(Change::write)
    }

    /// Refuses output that is invalid, behaves differently, should have been the input, or does not
    /// compute what is stated.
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
        for line in Execute::all(case, variant)? {
            let advice = "stated results are never replaced; delete what follows the arrow to have it filled in";
            line.check(&input, &output)
                .map_err(|it| it.diagnostic.help(advice))?;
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
            self.claims.push(Claim {
                golden: case.golden_path(line),
                test: case.path().to_owned(),
                output: outcome.output.clone(),
                is_exact: line.keyword == Keyword::GoldenExact,
            });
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

    /// The test's text with new checks, if it is to have any.
    fn refresh_checks(
        &mut self,
        case: &Case,
        outcomes: &[Transformed<'_>],
        mode: Mode,
    ) -> Result<Option<String>> {
        let existing = Existing::of(case)?;
        if let Some(check) = existing.hand_written().filter(|_| !mode.force) {
            let (line, command) = (check.line, terminal::command("bless --force"));
            let advice = format!("the check on line {line} is hand-written; {command} replaces it");
            match_checks(case, outcomes).map_err(|error| error.help(advice))?;
            return Ok(None);
        }
        let Some(text) = existing.rewrite(outcomes, mode)? else {
            return Ok(None);
        };
        let blessed = reparse(case, &text)?;
        match_checks(&blessed, outcomes)
            .map_err(|error| error.context("the generated checks would not hold"))?;
        if outcomes
            .iter()
            .all(|outcome| holds_on_input(&blessed, outcome))
        {
            self.warnings.push(ALSO_HOLDS_ON_INPUT.to_owned());
        }
        Ok(Some(text))
    }
}

/// The test as it would be read once `text` is saved in its place.
fn reparse(case: &Case, text: &str) -> Result<Case> {
    let saved = Source::decode(case.source().name(), &case.source().encode(text));
    match TestKind::parse(case.path(), &Arc::new(saved))? {
        TestKind::Passes(edited) => Ok(edited.with_limits(case.limits)),
        TestKind::Run { .. } => Err(Diagnostic::error(
            "the edited test would have no PASSES line",
        )),
    }
}

fn holds_on_input(case: &Case, Transformed { variant, input, .. }: &Transformed<'_>) -> bool {
    let checks = case.check_source().parse(variant.name()).ok().flatten();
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
        if let Some(checks) = case.check_source().parse(variant.name())? {
            case.match_checks(&checks, variant, input, output)?;
        }
    }
    Ok(())
}
