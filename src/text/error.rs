//! Why text could not be read.

use std::ops::Range;

use crate::binary::BinaryErrorKind;
use crate::grammar::Op;

/// A fault in assembly or in a dump, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {kind}{}", hint(*.suggestion))]
#[non_exhaustive]
pub struct TextError {
    /// What is wrong.
    pub kind: TextErrorKind,
    /// The bytes at fault.
    pub span: Range<usize>,
    /// The line on which they start, from 1.
    pub line: usize,
    /// The byte of that line at which they start, from 1.
    pub column: usize,
    /// The known name that is nearest to an unknown one.
    pub suggestion: Option<&'static str>,
}

fn hint(suggestion: Option<&str>) -> String {
    suggestion
        .map(|name| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}

/// What is wrong with a text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum TextErrorKind {
    #[error("expected {expected}, found {found}")]
    Expected {
        expected: &'static str,
        found: String,
    },
    #[error("unknown {kind} {found}")]
    Unknown { kind: &'static str, found: String },
    #[error("{0} lacks an operand: {1}")]
    MissingOperand(Op, &'static str),
    #[error("{0} takes no more operands, but {1} follows")]
    ExtraOperand(Op, String),
    #[error("{0} needs a result id, as in `%name = {0}`")]
    MissingResult(Op),
    #[error("{0} has no result id")]
    UnexpectedResult(Op),
    #[error("{0} is not an id: after `%` come letters, digits and underscores")]
    BadId(String),
    #[error("the id is too large: the bound must fit in 32 bits")]
    IdTooLarge,
    #[error("{0} is already defined")]
    Redefined(String),
    #[error("{found} is not {expected}")]
    BadNumber { expected: String, found: String },
    #[error("the string has no closing quote")]
    UnterminatedString,
    #[error("a string cannot hold a zero byte")]
    ZeroInString,
    #[error("a constant's type must be a scalar integer or float type declared before it")]
    NotANumberType,
    #[error("a switch's selector must be a scalar integer value defined before it")]
    BadSelector,
    #[error("an extended instruction's set must be an OpExtInstImport that comes before it")]
    NotAnExtSet,
    #[error("the instruction has {0} words, and the limit is 65535")]
    TooLong(usize),
    #[error("the dump lacks information: glslang could not print {0} here")]
    Lost(&'static str),
    #[error("module version 99 is pre-release SPIR-V from 2015, which has another grammar")]
    PreRelease,
    #[error("a second module starts here; put each module of a dump in a file of its own")]
    SecondModule,
    #[error("{0} must have {1} in front of it")]
    BadMargin(Op, &'static str),
    #[error(transparent)]
    Malformed(BinaryErrorKind),
}

impl TextError {
    pub(super) fn new(source: &[u8], span: Range<usize>, kind: TextErrorKind) -> Box<Self> {
        let before = source.get(..span.start).unwrap_or(source);
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let column = before.len() - line_start + 1;
        Box::new(Self {
            kind,
            span,
            line,
            column,
            suggestion: None,
        })
    }

    pub(super) fn suggest(mut self: Box<Self>, suggestion: Option<&'static str>) -> Box<Self> {
        self.suggestion = suggestion;
        self
    }
}

/// A token as a message shows it: quoted, short, and free of control characters.
pub(super) fn quote(token: &[u8]) -> String {
    const LONGEST: usize = 60;
    if token.is_empty() {
        return "nothing".to_owned();
    }
    let shown = String::from_utf8_lossy(&token[..token.len().min(LONGEST)]);
    let shown = shown.replace(char::is_control, "\u{fffd}");
    let ellipsis = if token.len() > LONGEST { "…" } else { "" };
    format!("`{shown}{ellipsis}`")
}
