//! What one variant of a test must give, and whether it did.

use spvcheck_checks::{CheckFile, Dialect, Options, ParseErrorKind, Reason, Verdict};

use super::golden::Golden;
use super::{CHECK, Case, Directive, Keyword, Variant, patterns};
use crate::input::Input;
use crate::oracle::{Fault, FaultKind, Output};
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
    pub(crate) fn judge(&self, input: &Input, result: &Result<Output, Fault>) -> Result<(), Unmet> {
        match (&self.refusal, result) {
            (Some((line, pattern)), _) => self.judge_refusal(line, pattern, result),
            (None, Ok(output)) => self.judge_output(input, &output.words),
            (None, Err(fault)) => Err(fault.clone().into()),
        }
    }

    /// Fails unless the module `output` meets the checks and equals the goldens.
    pub(crate) fn judge_output(&self, input: &Input, output: &[u32]) -> Result<(), Unmet> {
        let source = self.case.source();
        if let Some(checks) = &self.checks {
            self.case
                .match_checks(checks, self.variant, input, output)?;
        }
        self.goldens
            .iter()
            .try_for_each(|golden| golden.judge(source, input, output))
    }

    fn judge_refusal(
        &self,
        line: &Directive,
        pattern: &CheckFile,
        result: &Result<Output, Fault>,
    ) -> Result<(), Unmet> {
        let unmet = |message: &str| {
            Diagnostic::error(message).at(self.case.source(), line.span.clone(), "")
        };
        let Err(fault) = result else {
            return Err(unmet("the passes were expected to refuse the module, but did not").into());
        };
        let message = match &fault.kind {
            FaultKind::Refused(message) => message,
            FaultKind::InvalidInput => fault.diagnostic.message(),
            _ => return Err(fault.clone().into()),
        };
        match pattern.check(message.as_bytes()).verdict() {
            Verdict::Passed => Ok(()),
            _ => Err(unmet("the module was refused with another message")
                .block(fault.diagnostic.styled())
                .into()),
        }
    }
}

/// Why a test failed.
#[derive(Debug)]
pub(crate) struct Unmet {
    pub(crate) diagnostic: Diagnostic,
    /// Whether the passes are at fault, which `XFAIL` excuses. If not, the test could not be run.
    pub(crate) is_verdict: bool,
}

impl From<Diagnostic> for Unmet {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic,
            is_verdict: true,
        }
    }
}

impl From<Fault> for Unmet {
    fn from(Fault { kind, diagnostic }: Fault) -> Self {
        match kind {
            FaultKind::Unusable => Self { diagnostic, is_verdict: false },
            FaultKind::InvalidInput => Self {
                diagnostic: diagnostic.note("this is the test's input; `--skip-validation` on the PASSES line lets it through"),
                is_verdict: false,
            },
            _ => diagnostic.into(),
        }
    }
}

impl From<Unmet> for Diagnostic {
    fn from(unmet: Unmet) -> Self {
        unmet.diagnostic
    }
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
    ) -> Result<(), Unmet> {
        let listing = Source::new(
            "output",
            input.listing(output, variant.flags.output_spelling())?,
        );
        let report = checks.check(listing.text().as_bytes());
        let Some(failure) = report.failures.first() else {
            return Ok(());
        };
        let is_malformed = matches!(failure.reason, Reason::Undefined(_));
        Err(Unmet {
            diagnostic: mismatch::failure(failure, self.source(), &listing),
            is_verdict: report.verdict() == Verdict::Failed && !is_malformed,
        })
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
