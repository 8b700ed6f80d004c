//! The directives of a test file, other than its checks and lit's.

use std::ops::Range;

use super::comments::{Head, is_word_char};
use crate::oracle::statement::ARROW;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// The prefix that every variant uses.
pub(crate) const CHECK: &str = "CHECK";

/// Directives that the `lit` module reads.
pub(super) const LIT_KEYWORDS: [&str; 6] = [
    "RUN",
    "DEFINE",
    "REDEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Passes,
    Golden,
    GoldenExact,
    Unchanged,
    Error,
    Dialect,
    Behaviour,
    Validator,
    /// It alone may be repeated.
    Execute,
    /// `BEHAVIOUR: inconclusive because …`, which may stand beside another `BEHAVIOUR` line.
    Inconclusive,
}

impl Keyword {
    pub(super) const ALL: [Self; 9] = [
        Self::Passes,
        Self::Golden,
        Self::GoldenExact,
        Self::Unchanged,
        Self::Error,
        Self::Dialect,
        Self::Behaviour,
        Self::Validator,
        Self::Execute,
    ];

    pub(crate) fn spelling(self) -> &'static str {
        match self {
            Self::Passes => "PASSES",
            Self::Golden => "GOLDEN",
            Self::GoldenExact => "GOLDEN-EXACT",
            Self::Unchanged => "UNCHANGED",
            Self::Error => "ERROR",
            Self::Dialect => "DIALECT",
            Self::Behaviour | Self::Inconclusive => "BEHAVIOUR",
            Self::Validator => "VALIDATOR",
            Self::Execute => "EXECUTE",
        }
    }

    pub(super) fn parse(word: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|keyword| keyword.spelling() == word)
    }

    /// What is wrong with `value` after this keyword.
    fn complaint_about(self, value: &str) -> Option<&'static str> {
        match self {
            Self::Golden | Self::GoldenExact if value.is_empty() => {
                Some("needs the name of a file")
            }
            Self::Inconclusive if !value.starts_with("inconclusive because ") => {
                Some("needs a reason, as in `inconclusive because it never ends`")
            }
            Self::Execute if !value.contains(ARROW) => {
                Some("needs `->` between the inputs and the results")
            }
            Self::Error if value.is_empty() => Some("needs a pattern for the message"),
            Self::Validator if value.is_empty() => Some("needs the name of a program"),
            Self::Unchanged if !value.is_empty() => Some("stands alone on its line"),
            Self::Dialect if !matches!(value, "llvm" | "effcee") => {
                Some("takes `llvm` or `effcee`")
            }
            Self::Behaviour if !matches!(value, "changes" | "defined") => {
                Some("takes `changes`, `defined` or `inconclusive because …`")
            }
            _ => None,
        }
    }
}

/// `KEYWORD: value` or `KEYWORD(VARIANT): value`.
#[derive(Clone, Debug)]
pub(crate) struct Directive {
    pub(crate) keyword: Keyword,
    /// The variant that it declares or is limited to.
    pub(crate) variant: Option<String>,
    pub(crate) value: String,
    /// From the keyword to the end of the value.
    pub(crate) span: Range<usize>,
}

impl Directive {
    /// Where `part`, a piece of the value, is in the file; all the value if it is not found.
    pub(crate) fn span_of(&self, part: &str) -> Range<usize> {
        let start = self.span.end - self.value.len();
        match self.value.find(part) {
            Some(at) => start + at..start + at + part.len(),
            None => start..self.span.end,
        }
    }

    pub(crate) fn applies_to(&self, variant: Option<&str>) -> bool {
        self.variant.is_none() || self.variant.as_deref() == variant
    }
}

/// The directives among `heads`. Each is well formed, given once, and names a declared variant.
pub(super) fn parse(source: &Source, heads: &[Head<'_>]) -> Result<Vec<Directive>> {
    const MAX_DIRECTIVES: usize = 1000;

    let mut directives: Vec<Directive> = Vec::new();
    // Tests that are older than the directive may have a variant of its name, or prose that starts so.
    let execute = Keyword::Execute.spelling();
    let is_prefix = heads
        .iter()
        .any(|it| it.word == Keyword::Passes.spelling() && it.argument == Some(execute));
    for head in heads {
        if head.word == execute
            && (is_prefix || !head.rest.contains(ARROW) && !head.rest.contains('%'))
        {
            continue;
        }
        let Some(directive) = parse_one(source, head)? else {
            continue;
        };
        let same = |other: &&Directive| {
            other.keyword == directive.keyword && other.variant == directive.variant
        };
        if let Some(first) = directives.iter().find(same)
            && directive.keyword != Keyword::Execute
        {
            return Err(repeated(source, first, &directive));
        }
        if directives.len() == MAX_DIRECTIVES {
            let message =
                format!("a test may have at most {MAX_DIRECTIVES} directives besides its checks");
            return Err(Diagnostic::error(message).at(source, directive.span, ""));
        }
        directives.push(directive);
    }
    for directive in &directives {
        let declares = |other: &Directive| {
            other.keyword == Keyword::Passes && other.variant == directive.variant
        };
        if let Some(name) = &directive.variant
            && !directives.iter().any(declares)
        {
            let message = format!("there is no PASSES({name}) line");
            return Err(Diagnostic::error(message).at(
                source,
                directive.span.clone(),
                "this would never apply",
            ));
        }
    }
    Ok(directives)
}

fn parse_one(source: &Source, head: &Head<'_>) -> Result<Option<Directive>> {
    let Some(keyword) = Keyword::parse(head.word) else {
        return Ok(None);
    };
    let error = |complaint: &str| {
        Diagnostic::error(format!("{} {complaint}", head.word)).at(source, head.span(), "")
    };
    let value = match head.value() {
        Some(value) => value,
        None if keyword == Keyword::Unchanged => head.rest,
        None => return Err(error("needs a colon right after it")),
    };
    let keyword = match keyword {
        Keyword::Behaviour if value.starts_with("inconclusive") => Keyword::Inconclusive,
        _ => keyword,
    };
    if let Some(complaint) = keyword.complaint_about(value) {
        return Err(error(complaint));
    }
    match head.argument {
        Some(_) if keyword == Keyword::Dialect => {
            Err(error("holds for the whole file, not for one variant"))
        }
        Some(name) if !is_variant_name(name) => Err(error(&format!(
            "cannot have a variant named `{name}`"
        ))
        .help(
            "a name is a letter followed by letters, digits, `-` and `_`, and is not a directive",
        )),
        variant => {
            let variant = variant.map(str::to_owned);
            Ok(Some(Directive {
                keyword,
                variant,
                value: value.to_owned(),
                span: head.span(),
            }))
        }
    }
}

fn is_variant_name(name: &str) -> bool {
    let is_taken = matches!(name, CHECK | "COM")
        || LIT_KEYWORDS.contains(&name)
        || Keyword::parse(name).is_some_and(|it| it != Keyword::Execute);
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(is_word_char)
        && !is_taken
}

fn repeated(source: &Source, first: &Directive, second: &Directive) -> Diagnostic {
    let error = Diagnostic::error(format!("{} is given twice", second.keyword.spelling()))
        .at(source, second.span.clone(), "")
        .at(source, first.span.clone(), "first given here");
    match second.keyword {
        Keyword::Passes => {
            error.help("put the passes on one line, or name each variant: `PASSES(NAME): flags`")
        }
        _ => error,
    }
}
