//! A fault as it is reported.

use std::fmt;

use super::fault::{FaultKind, Mark};
use super::flags::FlagError;
use crate::input::CompileError;
use crate::os;
use crate::report::diagnostic::Diagnostic;

/// Why a test failed. It displays as the whole report, without colours.
#[derive(Clone, Debug)]
pub struct Failure {
    pub(crate) kind: FaultKind,
    pub(crate) diagnostic: Diagnostic,
    pub(crate) mark: Option<Mark>,
    pub(crate) next: Option<NextStep>,
}

/// The command that helps with a failure.
#[derive(Clone, Debug)]
pub(crate) enum NextStep {
    /// Some pass or rewrite is at fault.
    Bisect,
    /// The output is sound, and not what the test expects.
    Trace,
    /// It computes something other than was stated.
    Run { passes: String, inputs: String },
}

impl Failure {
    pub(crate) fn new(kind: FaultKind, diagnostic: Diagnostic) -> Self {
        Self {
            kind,
            diagnostic,
            mark: None,
            next: (kind.is_verdict() && kind != FaultKind::Expectation).then_some(NextStep::Bisect),
        }
    }

    /// An expectation that did not hold.
    pub(crate) fn unmet(diagnostic: Diagnostic) -> Self {
        Self::new(FaultKind::Expectation, diagnostic)
    }

    /// What went wrong.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// The headline of the report.
    pub fn message(&self) -> &str {
        self.diagnostic.message()
    }

    /// The file and the line, counted from 1, that the report points at first.
    pub fn location(&self) -> Option<(&str, usize)> {
        self.diagnostic.location()
    }

    /// The same failure with more in its report.
    pub(crate) fn with(self, add: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        Self {
            diagnostic: add(self.diagnostic),
            ..self
        }
    }

    /// The same failure, with `step` as the command to suggest.
    pub(crate) fn then(self, step: impl Into<Option<NextStep>>) -> Self {
        Self {
            next: step.into(),
            ..self
        }
    }

    /// Whether both are of one kind and, as far as can be told, the same crash or the same broken rule.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.mark == other.mark
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Failure {}

/// An error is no verdict on the passes.
impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(FaultKind::Unusable, diagnostic)
    }
}

impl From<CompileError> for Failure {
    fn from(error: CompileError) -> Self {
        match error.is_missing {
            true => Self::new(FaultKind::Unavailable, error.diagnostic),
            false => error.diagnostic.into(),
        }
    }
}

impl From<FlagError> for Failure {
    fn from(error: FlagError) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<os::Error> for Failure {
    fn from(error: os::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Self {
        failure.diagnostic
    }
}
