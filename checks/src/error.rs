//! Why a check file cannot be used.

use std::ops::Range;

/// A malformed check file or option.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
#[non_exhaustive]
pub struct ParseError {
    /// What is wrong.
    pub kind: ParseErrorKind,
    /// Where in the check file; `None` for an option, or for the file as a whole.
    pub span: Option<Range<usize>>,
}

/// What is wrong with a check file or an option.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseErrorKind {
    /// A prefix is empty, repeated, or holds a character that it may not.
    #[error("the prefix `{prefix}` {problem}")]
    #[non_exhaustive]
    Prefix {
        /// The prefix.
        prefix: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// Prefixes that should be in use are not.
    #[error("no directive begins with `{}`", prefixes.join("` or `"))]
    NoDirectives {
        /// The unused prefixes.
        prefixes: Vec<String>,
    },
    /// A directive is malformed or out of place.
    #[error("{0}")]
    Directive(String),
    /// A regex is malformed, or too large.
    #[error("invalid regex: {0}")]
    Regex(String),
    /// A `[[variable]]` or a numeric expression is malformed.
    #[error("{0}")]
    Variable(String),
    /// A `]` inside `[[ ]]` closes nothing. FileCheck gives this one error the status of a mismatch.
    #[error("this `]` closes no `[`; write `\\]` to match one")]
    StrayBracket,
    /// A definition or a pattern in the options is malformed.
    #[error("in `{option}`: {cause}")]
    #[non_exhaustive]
    Option {
        /// The option, as FileCheck's command line spells it.
        option: String,
        /// What is wrong with it.
        cause: Box<ParseErrorKind>,
    },
}

impl ParseErrorKind {
    pub(crate) fn at(self, span: Range<usize>) -> ParseError {
        ParseError {
            kind: self,
            span: Some(span),
        }
    }

    pub(crate) fn unplaced(self) -> ParseError {
        ParseError {
            kind: self,
            span: None,
        }
    }

    pub(crate) fn in_option(self, flag: &str, value: &[u8]) -> ParseError {
        let option = format!("{flag}{}", crate::lossy(value));
        Self::Option {
            option,
            cause: Box::new(self),
        }
        .unplaced()
    }
}

pub(crate) fn bad_prefix(prefix: &str, problem: &'static str) -> ParseError {
    ParseErrorKind::Prefix {
        prefix: prefix.to_owned(),
        problem,
    }
    .unplaced()
}
