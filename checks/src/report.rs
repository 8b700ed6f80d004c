//! The outcome of matching, as data.

use std::collections::HashSet;
use std::ops::Range;

use crate::nearest::Sketch;
use crate::{Directive, lossy};

/// What came of matching a check file against an input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The directives that did not hold. Matching goes on at the next label after one, up to a
    /// hundred of them.
    pub failures: Vec<Failure>,
    /// Where each positive directive that held matched.
    #[doc(hidden)]
    pub matches: Vec<Match>,
}

/// A report in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every directive holds.
    Passed,
    /// A directive does not hold.
    Failed,
    /// There is no answer: the input is empty, or the work limit was reached.
    Unchecked,
}

impl Report {
    /// Whether the input passed.
    pub fn verdict(&self) -> Verdict {
        let unchecked =
            |failure: &Failure| matches!(failure.reason, Reason::EmptyInput | Reason::TooMuchWork);
        if self.failures.is_empty() {
            Verdict::Passed
        } else if self.failures.iter().all(unchecked) {
            Verdict::Unchecked
        } else {
            Verdict::Failed
        }
    }
}

/// Where a directive matched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match {
    /// The directive's position among [`CheckFile::directives`](crate::CheckFile::directives).
    pub directive: usize,
    /// The text that it matched.
    pub span: Range<usize>,
}

/// A directive that did not hold, or could not be checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The directive.
    pub directive: Directive,
    /// What went wrong.
    pub reason: Reason,
    /// The part of the input that was searched.
    pub searched: Range<usize>,
    /// The text that matched where it must not.
    pub found: Option<Range<usize>>,
    /// The variables and expressions that the pattern uses.
    pub variables: Vec<Variable>,
    pub(crate) sketch: Sketch,
}

impl Failure {
    /// For a pattern that was not found, the line of `input` that comes closest to matching it.
    ///
    /// A line in the searched part is preferred. One outside it is given only if it is a closer
    /// match, which points to directives in the wrong order.
    pub fn nearest_line(&self, input: &[u8]) -> Option<Range<usize>> {
        if self.found.is_some() || matches!(self.reason, Reason::TooMuchWork) {
            return None;
        }
        self.sketch.nearest_line(input, self.searched.clone())
    }
}

/// Why a directive did not hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The pattern does not occur.
    #[error("expected text not found")]
    NotFound,
    /// A `-COUNT` pattern occurs too few times.
    #[error("expected text found {found} of {wanted} times")]
    #[non_exhaustive]
    TooFew {
        /// How often it occurs.
        found: u32,
        /// How often it should.
        wanted: u32,
    },
    /// A `-NOT` pattern occurs.
    #[error("excluded text found")]
    Excluded,
    /// A `-NEXT` or `-EMPTY` pattern matches on the line of the previous match.
    #[error("the match is on the same line as the previous one")]
    OnSameLine,
    /// A `-NEXT` or `-EMPTY` pattern first matches further down.
    #[error("the match is not on the line after the previous one")]
    NotOnNextLine,
    /// A `-SAME` pattern first matches further down.
    #[error("the match is not on the same line as the previous one")]
    NotOnSameLine,
    /// In Effcee, a later directive matched while this `-DAG` was pending.
    #[error("expected text not found before the next directive matched")]
    Overtaken,
    /// The pattern uses a variable that has no value.
    #[error("the variable `{0}` is not defined")]
    Undefined(String),
    /// A numeric expression has no value that its format can show.
    #[error("{0}")]
    Arithmetic(&'static str),
    /// The input is empty, which the options do not allow.
    #[error("could not check: the input is empty")]
    EmptyInput,
    /// The search reached [`Options::max_steps`](crate::Options::max_steps).
    #[error("could not check: the search reached the matcher's work limit")]
    TooMuchWork,
}

/// A variable or an expression in a pattern, and the text that it stood for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// The name or the expression, as written.
    pub name: String,
    /// Its value, cut short after 256 bytes; `None` if it had none.
    pub value: Option<String>,
}

impl Variable {
    /// The variables of a pattern, each once, from its uses of them.
    pub(crate) fn list<'a>(uses: impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)>) -> Vec<Self> {
        const MAX_VALUE_BYTES: usize = 256;

        let shown = |value: &[u8]| match value.split_at_checked(MAX_VALUE_BYTES) {
            Some((start, [_, ..])) => lossy(start) + "...",
            _ => lossy(value),
        };
        let mut seen = HashSet::new();
        uses.filter(|&(name, _)| seen.insert(name))
            .map(|(name, value)| Self {
                name: lossy(name),
                value: value.map(shown),
            })
            .collect()
    }
}
