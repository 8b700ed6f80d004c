//! A directive as it was written, in either dialect.

use std::ops::Range;

use crate::limits::Allowance;
use crate::{ParseError, ParseErrorKind};

/// What a directive asks of its pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// It occurs after the previous match.
    Plain,
    /// It occurs on the line after the previous match.
    Next,
    /// It occurs on the line of the previous match.
    Same,
    /// It does not occur between the matches on either side.
    Not,
    /// It occurs, in any order with the `-DAG` directives beside it.
    Dag,
    /// It occurs, and bounds the directives before it.
    Label,
    /// The line after the previous match is empty.
    Empty,
    /// It occurs this many times in a row, or more.
    Count(u32),
}

impl Kind {
    /// The suffixes that take no argument, without their dash.
    pub(crate) const SUFFIXES: [(&str, Self); 6] = [
        ("NEXT", Self::Next),
        ("SAME", Self::Same),
        ("NOT", Self::Not),
        ("DAG", Self::Dag),
        ("LABEL", Self::Label),
        ("EMPTY", Self::Empty),
    ];
}

/// One directive of a check file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Directive {
    /// What it asks of its pattern.
    pub kind: Kind,
    /// The prefix that it begins with.
    pub prefix: String,
    /// All that stands before its colon, such as `CHECK-NEXT`.
    pub name: String,
    /// Its line, counted from 1; 0 if it comes from the options.
    pub line: usize,
    /// From its prefix to the end of its pattern; `None` if it comes from the options.
    pub span: Option<Range<usize>>,
    /// The text after its colon.
    pub pattern: Vec<u8>,
    /// The parts of its pattern that match themselves.
    #[doc(hidden)]
    pub literals: Vec<Literal>,
}

impl Directive {
    /// Takes the `parts` of its pattern from the file's `allowance`.
    pub(crate) fn charge(&self, parts: usize, allowance: &mut Allowance) -> Result<(), ParseError> {
        allowance.charge(parts).map_err(|problem| ParseError {
            kind: ParseErrorKind::Regex(problem.to_owned()),
            span: self.span.clone(),
        })
    }
}

/// Fails unless enough of `prefixes` begin one of `directives`.
pub(crate) fn require_prefixes<'a>(
    prefixes: &[&str],
    directives: impl Iterator<Item = &'a Directive>,
    allow_unused: bool,
) -> Result<(), ParseError> {
    let mut unused = prefixes.to_vec();
    for directive in directives {
        unused.retain(|prefix| *prefix != directive.prefix);
    }
    if unused.is_empty() || (allow_unused && unused.len() < prefixes.len()) {
        return Ok(());
    }
    let prefixes = unused.into_iter().map(str::to_owned).collect();
    Err(ParseErrorKind::NoDirectives { prefixes }.unplaced())
}

/// Text in a pattern that is neither a regex nor a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Literal {
    /// Its place in the check file.
    pub span: Range<usize>,
    /// A regex or a variable comes just before it, so its first word may be part of a longer one.
    pub open_start: bool,
    /// A regex or a variable comes just after it.
    pub open_end: bool,
}

impl Literal {
    /// The literal at `part` of a pattern `length` bytes long, which `locate` maps to the file.
    pub(crate) fn within(
        part: &Range<usize>,
        length: usize,
        locate: impl Fn(usize) -> usize,
    ) -> Self {
        Self {
            span: locate(part.start)..locate(part.end),
            open_start: part.start > 0,
            open_end: part.end < length,
        }
    }
}
