//! What one variant of a test must give, and whether it did.

use spvcheck_checks::{CheckFile, Verdict};

use super::directives::{CHECK, Directive, Keyword};
use super::execute::Execute;
use super::file::{Case, Variant};
use super::golden::Golden;
use crate::input::Input;
use crate::oracle::{Failure, Fault, FaultKind, NextStep, Output};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::terminal;

/// The expectations of one variant. There is at least one.
#[derive(Debug)]
pub(crate) struct Expectations<'a> {
    case: &'a Case,
    variant: &'a Variant,
    checks: Option<CheckFile>,
    goldens: Vec<Golden<'a>>,
    runs: Vec<Execute<'a>>,
    refusal: Option<(&'a Directive, CheckFile)>,
}

impl<'a> Expectations<'a> {
    /// Fails if the variant would check nothing, or has a malformed check or golden file.
    pub(crate) fn of(case: &'a Case, variant: &'a Variant) -> Result<Self> {
        let golden_lines = [Keyword::Golden, Keyword::GoldenExact, Keyword::Unchanged]
            .into_iter()
            .filter_map(|keyword| case.directive(keyword, variant));
        let expectations = Self {
            case,
            variant,
            checks: parse_checks(case, variant)?,
            goldens: golden_lines
                .clone()
                .map(|line| Golden::read(case, variant, line))
                .collect::<Result<_>>()?,
            runs: Execute::all(case, variant)?,
            refusal: case
                .directive(Keyword::Error, variant)
                .map(|line| parse_refusal(case, line))
                .transpose()?,
        };
        let Self {
            checks,
            goldens,
            runs,
            ..
        } = &expectations;
        runs.iter().try_for_each(Execute::require_results)?;
        match &expectations.refusal {
            Some((error_line, _)) => {
                let lines = golden_lines.chain(runs.iter().map(|run| run.line));
                expectations.guard_unreachable(error_line, lines)?
            }
            None if checks.is_none() && goldens.is_empty() && runs.is_empty() => {
                let prefixes = variant
                    .name()
                    .map_or_else(|| CHECK.to_owned(), |name| format!("{CHECK} or {name}"));
                return Err(Diagnostic::error("this test checks nothing")
                    .at(case.source(), variant.line.span.clone(), "nothing is expected of these passes")
                    .help(format!("add {prefixes} lines, EXECUTE, GOLDEN, UNCHANGED or ERROR; {} writes checks", terminal::command("bless"))));
            }
            None => {}
        }
        Ok(expectations)
    }

    /// Fails on an expectation of output that holds only where `error_line` says there is none.
    fn guard_unreachable(
        &self,
        error_line: &Directive,
        lines: impl Iterator<Item = &'a Directive>,
    ) -> Result<()> {
        let is_shadowed = |variant: Option<&str>| error_line.variant.is_none() || variant.is_some();
        let checks = self.checks.iter().flat_map(CheckFile::directives);
        let checks = checks.filter(|check| {
            is_shadowed(Some(check.prefix.as_str()).filter(|&prefix| prefix != CHECK))
        });
        let others = lines.filter(|line| is_shadowed(line.variant.as_deref()));
        match checks
            .filter_map(|check| check.span.clone())
            .chain(others.map(|line| line.span.clone()))
            .next()
        {
            None => Ok(()),
            Some(span) => Err(Diagnostic::error("this expectation would never be checked")
                .at(self.case.source(), span, "")
                .at(
                    self.case.source(),
                    error_line.span.clone(),
                    "a refused module has no output",
                )),
        }
    }

    /// Fails unless `result`, which came of transforming `input`, is what the variant expects.
    pub(crate) fn check(
        &self,
        input: &Input,
        result: &Result<Output, Fault>,
    ) -> Result<(), Failure> {
        match (&self.refusal, result) {
            (Some((line, pattern)), _) => self.check_refusal(line, pattern, result),
            (None, Ok(output)) => self.check_output(input, output.words()),
            (None, Err(fault)) => Err(transform_failure(fault)),
        }
    }

    /// Fails unless the module `output` meets the checks, equals the goldens and computes what is stated.
    pub(crate) fn check_output(&self, input: &Input, output: &[u32]) -> Result<(), Failure> {
        let (case, mut goldens) = (self.case, self.goldens.iter());
        let shape = (self.checks.iter())
            .try_for_each(|checks| case.match_checks(checks, self.variant, input, output))
            .and_then(|()| goldens.try_for_each(|it| it.check(case.source(), input, output)));
        shape.map_err(|failure| match failure.kind {
            FaultKind::Expectation => failure.then(NextStep::Trace),
            _ => failure,
        })?;
        self.runs
            .iter()
            .try_for_each(|run| run.check(input, output))
    }

    fn check_refusal(
        &self,
        line: &Directive,
        pattern: &CheckFile,
        result: &Result<Output, Fault>,
    ) -> Result<(), Failure> {
        let unmet = |message: &str| {
            Diagnostic::error(message).at(self.case.source(), line.span.clone(), "")
        };
        let Err(fault) = result else {
            let diagnostic = unmet("the passes were expected to refuse the module, but did not");
            return Err(Failure::unmet(diagnostic));
        };
        let message = fault.refusal().ok_or_else(|| transform_failure(fault))?;
        match pattern.check(message.as_bytes()).verdict() {
            Verdict::Passed => Ok(()),
            _ => Err(Failure::unmet(
                unmet("the module was refused with another message")
                    .block(fault.diagnostic().styled()),
            )),
        }
    }
}

/// How a test reports that its passes gave no output.
pub(crate) fn transform_failure(fault: &Fault) -> Failure {
    fault.failure().with(|diagnostic| match fault.kind() {
        FaultKind::InvalidInput => diagnostic.note(
            "this is the test's input; `--skip-validation` on the PASSES line lets it through",
        ),
        _ => diagnostic,
    })
}

impl Case {
    /// Fails unless the module `output`, which `variant` made of `input`, meets `checks`.
    pub(crate) fn match_checks(
        &self,
        checks: &CheckFile,
        variant: &Variant,
        input: &Input,
        output: &[u32],
    ) -> Result<(), Failure> {
        let listing = input.listing(output, variant.flags.output_spelling());
        self.check_source()
            .hold(checks, listing.map_err(Failure::unmet)?)
    }
}

fn parse_checks(case: &Case, variant: &Variant) -> Result<Option<CheckFile>> {
    let listing = || {
        let input = case.input(variant).ok()?;
        input
            .listing(input.words(), variant.flags.output_spelling())
            .ok()
    };
    let lines = case.check_source();
    let checks = lines.parse(variant.name())?;
    checks
        .iter()
        .try_for_each(|it| lines.guard(it, || listing().unwrap_or_default()))?;
    Ok(checks)
}

fn parse_refusal<'a>(case: &Case, line: &'a Directive) -> Result<(&'a Directive, CheckFile)> {
    let check = format!("{CHECK}: {}\n", line.value);
    match CheckFile::parse(check.as_bytes(), &case.check_source().options()) {
        Ok(pattern) => Ok((line, pattern)),
        Err(error) => {
            Err(Diagnostic::error(error).at(case.source(), line.span_of(&line.value), ""))
        }
    }
}
