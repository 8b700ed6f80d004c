//! What one variant of a test must give, and whether it did.

use spvcheck_checks::{CheckFile, Dialect, Options, ParseErrorKind, Reason, Verdict};

use super::directives::{CHECK, Directive, Keyword};
use super::file::{Case, Variant};
use super::golden::Golden;
use super::patterns;
use crate::input::Input;
use crate::oracle::{Failure, Fault, FaultKind, Output};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::mismatch;
use crate::report::source::Source;

/// The expectations of one variant. There is at least one.
#[derive(Debug)]
pub(crate) struct Expectations<'a> {
    case: &'a Case,
    variant: &'a Variant,
    checks: Option<CheckFile>,
    goldens: Vec<Golden<'a>>,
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
            refusal: case
                .directive(Keyword::Error, variant)
                .map(|line| parse_refusal(case, line))
                .transpose()?,
        };
        match &expectations.refusal {
            Some((error_line, _)) => expectations.guard_unreachable(error_line, golden_lines)?,
            None if expectations.checks.is_none() && expectations.goldens.is_empty() => {
                let prefixes = variant
                    .name()
                    .map_or_else(|| CHECK.to_owned(), |name| format!("{CHECK} or {name}"));
                return Err(Diagnostic::error("this test checks nothing")
                    .at(case.source(), variant.line.span.clone(), "nothing is expected of these passes")
                    .help(format!("add {prefixes} lines, GOLDEN, UNCHANGED or ERROR; `spvcheck bless` writes checks")));
            }
            None => {}
        }
        Ok(expectations)
    }

    /// Fails on an expectation of output that holds only where `error_line` says there is none.
    fn guard_unreachable(
        &self,
        error_line: &Directive,
        golden_lines: impl Iterator<Item = &'a Directive>,
    ) -> Result<()> {
        let is_shadowed = |variant: Option<&str>| error_line.variant.is_none() || variant.is_some();
        let checks = self.checks.iter().flat_map(CheckFile::directives);
        let checks = checks.filter(|check| {
            is_shadowed(Some(check.prefix.as_str()).filter(|&prefix| prefix != CHECK))
        });
        let goldens = golden_lines.filter(|line| is_shadowed(line.variant.as_deref()));
        match checks
            .filter_map(|check| check.span.clone())
            .chain(goldens.map(|line| line.span.clone()))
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

    /// Fails unless the module `output` meets the checks and equals the goldens.
    pub(crate) fn check_output(&self, input: &Input, output: &[u32]) -> Result<(), Failure> {
        let source = self.case.source();
        if let Some(checks) = &self.checks {
            self.case
                .match_checks(checks, self.variant, input, output)?;
        }
        self.goldens
            .iter()
            .try_for_each(|golden| golden.check(source, input, output))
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

fn matcher_options(case: &Case) -> Options {
    let dialect = case.dialect();
    let mut options = Options::default();
    options.max_steps = case.limits.max_match_steps.unwrap_or(options.max_steps);
    options.dialect = dialect;
    options.whole_ids = dialect == Dialect::Llvm;
    options.allow_unused_prefixes = true;
    options
}

impl Case {
    /// The checks that begin with `CHECK` or one of `names`, if there are any.
    pub(crate) fn checks<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Option<CheckFile>> {
        let mut options = matcher_options(self);
        options.prefixes = [CHECK]
            .into_iter()
            .chain(names)
            .map(str::to_owned)
            .collect();
        match CheckFile::parse(self.comments().as_bytes(), &options) {
            Ok(checks) => Ok(Some(checks)),
            Err(error) if matches!(error.kind, ParseErrorKind::NoDirectives { .. }) => Ok(None),
            Err(error) => Err(mismatch::parse_error(&error, self.source())),
        }
    }

    /// Fails unless the module `output`, which `variant` made of `input`, meets `checks`.
    pub(crate) fn match_checks(
        &self,
        checks: &CheckFile,
        variant: &Variant,
        input: &Input,
        output: &[u32],
    ) -> Result<(), Failure> {
        let listing = Source::new(
            "output",
            input
                .listing(output, variant.flags.output_spelling())
                .map_err(Failure::unmet)?,
        );
        let report = checks.check(listing.text().as_bytes());
        let Some(failure) = report.failures.first() else {
            return Ok(());
        };
        let is_malformed = matches!(failure.reason, Reason::Undefined(_));
        let kind = match report.verdict() {
            Verdict::Failed if !is_malformed => FaultKind::Expectation,
            _ => FaultKind::Unusable,
        };
        Err(Failure::new(
            kind,
            mismatch::failure(failure, self.source(), &listing),
        ))
    }
}

fn parse_checks(case: &Case, variant: &Variant) -> Result<Option<CheckFile>> {
    let checks = case.checks(variant.name())?;
    for check in checks.iter().flat_map(CheckFile::directives) {
        patterns::guard(case.source(), check, case.dialect())?;
    }
    Ok(checks)
}

fn parse_refusal<'a>(case: &Case, line: &'a Directive) -> Result<(&'a Directive, CheckFile)> {
    let check = format!("{CHECK}: {}\n", line.value);
    match CheckFile::parse(check.as_bytes(), &matcher_options(case)) {
        Ok(pattern) => Ok((line, pattern)),
        Err(error) => {
            Err(Diagnostic::error(error).at(case.source(), line.span_of(&line.value), ""))
        }
    }
}
