//! The `CHECK` lines of a test or a script, and matching them.

use spvcheck_checks::{CheckFile, Dialect, Options, ParseErrorKind, Reason, Verdict};

use super::directives::CHECK;
use super::{impossible, patterns};
use crate::oracle::{Failure, FaultKind};
use crate::report::diagnostic::Result;
use crate::report::mismatch;
use crate::report::source::Source;

/// Where checks are written, and how they are meant.
#[derive(Clone, Copy)]
pub(crate) struct CheckSource<'a> {
    pub(crate) source: &'a Source,
    /// The file with all but its comments blanked.
    pub(crate) comments: &'a str,
    pub(crate) dialect: Dialect,
    pub(crate) max_steps: Option<u64>,
}

impl CheckSource<'_> {
    pub(super) fn options(self) -> Options {
        let mut options = Options::default();
        options.max_steps = self.max_steps.unwrap_or(options.max_steps);
        options.dialect = self.dialect;
        options.whole_ids = self.dialect == Dialect::Llvm;
        options.allow_unused_prefixes = true;
        options
    }

    /// The checks that begin with `CHECK` or one of `names`, if there are any.
    pub(crate) fn parse<'n>(
        self,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Result<Option<CheckFile>> {
        let mut options = self.options();
        options.prefixes = [CHECK]
            .into_iter()
            .chain(names)
            .map(str::to_owned)
            .collect();
        match CheckFile::parse(self.comments.as_bytes(), &options) {
            Ok(checks) => Ok(Some(checks)),
            Err(error) if matches!(error.kind, ParseErrorKind::NoDirectives { .. }) => Ok(None),
            Err(error) => Err(mismatch::parse_error(&error, self.source)),
        }
    }

    /// Fails on a check that cannot mean what it seems to. `listing` gives the module before the passes.
    pub(crate) fn guard(self, checks: &CheckFile, listing: impl FnOnce() -> String) -> Result<()> {
        let listing = std::cell::LazyCell::new(listing);
        checks.directives().try_for_each(|check| {
            patterns::guard(self.source, check, self.dialect)?;
            impossible::guard(self.source, check, |text| listing.contains(text))
        })
    }

    /// Fails unless `listing` meets `checks`.
    pub(crate) fn hold(self, checks: &CheckFile, listing: String) -> Result<(), Failure> {
        let listing = Source::new("output", listing);
        let report = checks.check(listing.text().as_bytes());
        let Some(failure) = report.failures.first() else {
            return Ok(());
        };
        let is_malformed = matches!(failure.reason, Reason::Undefined(_));
        let kind = match report.verdict() {
            Verdict::Failed if !is_malformed => FaultKind::Expectation,
            _ => FaultKind::Unusable,
        };
        let diagnostic = mismatch::failure(failure, self.source, &listing);
        Err(Failure::new(kind, diagnostic))
    }
}
