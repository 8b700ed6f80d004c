//! Reads RE2's regexes, by respelling them for the `regex` crate.

use std::cell::RefCell;
use std::sync::Arc;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::cache::Cache;
use crate::limits::limit_pattern_parts;

const MAX_NESTING: u32 = 100;
const MAX_REPEAT: u32 = 1000;
/// A few bytes can name a Unicode class of a thousand ranges.
const MAX_LENGTH: usize = 4096;

/// A regex as the `regex` crate spells it. Its groups capture nothing.
#[derive(Debug)]
pub(super) struct Branch {
    pub(super) source: String,
    /// How many parts it has, counting each copy of a repeated one.
    pub(super) size: usize,
    /// Whether it has a `^`, a `$` or a word boundary.
    pub(super) has_assertion: bool,
    /// The text that it matches, if it is plain text.
    pub(super) literal: Option<Vec<u8>>,
}

/// A regex that stands in a longer pattern with no parentheses around it.
#[derive(Debug)]
pub(super) struct Fragment {
    pub(super) whole: Arc<Branch>,
    /// Its outermost alternatives. The first goes on from the text before, the last into the text after.
    pub(super) branches: Vec<Arc<Branch>>,
    /// The flag settings, such as `(?i)`, that hold for the text after it.
    pub(super) flags: String,
}

thread_local! {
    static FRAGMENTS: RefCell<Cache<Fragment>> = RefCell::default();
}

/// Parses `text`, which may begin with the flags that earlier fragments set.
pub(super) fn parse(text: &str) -> Result<Arc<Fragment>, String> {
    FRAGMENTS.with_borrow_mut(|cache| cache.get_or_make(text, parse_uncached))
}

/// Compiles a regex that is made of the sources of [`Branch`]es.
pub(super) fn compile(source: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(source).octal(true).build()
}

/// Whether `flags` leave matching case-insensitive.
pub(super) fn folds_case(flags: &str) -> bool {
    flags
        .rsplit(')')
        .find_map(|setting| setting.rfind('i').map(|at| !setting[..at].contains('-')))
        .unwrap_or(false)
}

fn parse_uncached(text: &str) -> Result<Fragment, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("it is longer than {MAX_LENGTH} bytes"));
    }
    let mut speller = Speller {
        rest: text,
        ..Speller::default()
    };
    speller.run()?;
    Ok(Fragment {
        whole: Branch::parse(speller.branches.join("|"))?,
        branches: speller
            .branches
            .into_iter()
            .map(Branch::parse)
            .collect::<Result<_, _>>()?,
        flags: speller.flags,
    })
}

impl Branch {
    fn parse(source: String) -> Result<Arc<Self>, String> {
        let mut parser = regex_syntax::ParserBuilder::new()
            .nest_limit(MAX_NESTING)
            .octal(true)
            .build();
        let hir = parser.parse(&source).map_err(|error| describe(&error))?;
        let size = written_out_size(&hir)?;
        Ok(Arc::new(Self {
            source,
            size,
            has_assertion: !hir.properties().look_set().is_empty(),
            literal: match hir.kind() {
                HirKind::Literal(literal) => Some(literal.0.to_vec()),
                _ => None,
            },
        }))
    }
}

fn describe(error: &regex_syntax::Error) -> String {
    match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    }
}

/// Rewrites what RE2 reads differently, and splits the regex at its outermost `|`.
#[derive(Default)]
struct Speller<'a> {
    rest: &'a str,
    out: String,
    branches: Vec<String>,
    flags: String,
    depth: usize,
}

impl<'a> Speller<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.take(next.len_utf8());
        Some(next)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn copy(&mut self, length: usize) {
        let taken = self.take(length);
        self.out.push_str(taken);
    }

    fn literal(&mut self, character: char) {
        regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), &mut self.out);
    }

    fn run(&mut self) -> Result<(), String> {
        loop {
            if let Some(length) = repetition_length(self.rest) {
                self.copy(length);
                self.copy(usize::from(self.rest.starts_with('?')));
                if repetition_length(self.rest).is_some() {
                    return Err("a repetition cannot be repeated".to_owned());
                }
            }
            if let Some(length) = flags_length(self.rest).filter(|_| self.depth == 0) {
                self.flags.push_str(&self.rest[..length]);
            }
            match self.next() {
                None => break,
                Some('\\') => self.escape()?,
                Some('[') => self.bracket()?,
                Some('|') if self.depth == 0 => {
                    self.branches
                        .push(std::mem::replace(&mut self.out, self.flags.clone()));
                }
                Some(brace @ ('{' | '}')) => self.literal(brace),
                Some('(') => self.open_group(),
                Some(other) => {
                    self.depth = self.depth.saturating_sub(usize::from(other == ')'));
                    self.out.push(other);
                }
            }
        }
        self.branches.push(std::mem::take(&mut self.out));
        Ok(())
    }

    /// Only a variable's definition captures, so that the groups of a pattern can be counted.
    fn open_group(&mut self) {
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let name = ["?P<", "?<"]
            .iter()
            .find_map(|open| enclosed_length(self.rest, open, is_name, ">"));
        let captures = name.is_some() || !self.rest.starts_with('?');
        self.take(name.unwrap_or(0));
        self.out.push_str(if captures { "(?:" } else { "(" });
        self.depth += 1;
    }

    /// RE2's Perl classes and word boundaries are ASCII.
    fn escape(&mut self) -> Result<(), String> {
        let spelling = match self.next().ok_or("the regex ends in a backslash")? {
            'd' => "[0-9]",
            'D' => "[^0-9]",
            'w' => "[0-9A-Za-z_]",
            'W' => "[^0-9A-Za-z_]",
            's' => r"[\t\n\f\r ]",
            'S' => r"[^\t\n\f\r ]",
            'b' => r"(?-u:\b)",
            'B' => r"(?-u:\B)",
            'Q' => {
                let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                self.rest = rest;
                &regex_syntax::escape(quoted)
            }
            '1'..='9' if !self.rest.starts_with(|next: char| next.is_digit(8)) => {
                return Err("the Effcee dialect has no back-references".to_owned());
            }
            punctuation if punctuation.is_ascii_punctuation() => {
                self.literal(punctuation);
                return Ok(());
            }
            letter => {
                self.out.extend(['\\', letter]);
                let braced = matches!(letter, 'p' | 'P' | 'x') && self.rest.starts_with('{');
                self.copy(
                    self.rest
                        .find('}')
                        .filter(|_| braced)
                        .map_or(0, |at| at + 1),
                );
                return Ok(());
            }
        };
        self.out.push_str(spelling);
        Ok(())
    }

    /// In RE2, brackets do not nest and have no set operators.
    fn bracket(&mut self) -> Result<(), String> {
        self.out.push('[');
        self.copy(usize::from(self.rest.starts_with('^')));
        let mut first = true;
        while first || !self.rest.starts_with(']') {
            first = false;
            if let Some(length) = named_class_length(self.rest) {
                self.copy(length);
                continue;
            }
            self.bracket_member()?;
            if self.rest.starts_with('-')
                && !self.rest.starts_with("-]")
                && !self.out.ends_with(']')
            {
                self.copy(1);
                self.bracket_member()?;
            }
        }
        self.copy(1);
        Ok(())
    }

    fn bracket_member(&mut self) -> Result<(), String> {
        match self.next().ok_or("`[` is not closed")? {
            '\\' => self.escape()?,
            other => self.literal(other),
        }
        Ok(())
    }
}

/// The length of `open`, then characters that are `inner`, then `close`, at the start of `text`.
fn enclosed_length(text: &str, open: &str, inner: fn(char) -> bool, close: &str) -> Option<usize> {
    let rest = text
        .strip_prefix(open)?
        .trim_start_matches(inner)
        .strip_prefix(close)?;
    Some(text.len() - rest.len())
}

fn repetition_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'*' | b'+' | b'?', ..] => Some(1),
        [b'{', b'0'..=b'9', ..] => {
            enclosed_length(text, "{", |c| c.is_ascii_digit() || c == ',', "}")
        }
        _ => None,
    }
}

fn flags_length(text: &str) -> Option<usize> {
    enclosed_length(text, "(?", |c| "imsU-".contains(c), ")")
}

fn named_class_length(text: &str) -> Option<usize> {
    enclosed_length(text, "[:", |c| c.is_ascii_lowercase() || c == '^', ":]")
}

/// Refuses what RE2 does not have. Recurses no deeper than the parser's nesting limit.
fn written_out_size(hir: &Hir) -> Result<usize, &'static str> {
    let size = match hir.kind() {
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(Class::Bytes(_)) => 1,
        HirKind::Class(Class::Unicode(class)) => class.ranges().len(),
        HirKind::Look(
            Look::Start
            | Look::End
            | Look::StartLF
            | Look::EndLF
            | Look::WordAscii
            | Look::WordAsciiNegate,
        ) => 1,
        HirKind::Look(_) => return Err("RE2 has no such assertion"),
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min);
            if copies > MAX_REPEAT {
                return Err("a repetition count is above 1000");
            }
            copies.max(1) as usize * written_out_size(&repetition.sub)?
        }
        HirKind::Capture(_) => return Err("a group's name is letters, digits and `_`"),
        HirKind::Concat(hirs) | HirKind::Alternation(hirs) => {
            hirs.iter().map(written_out_size).sum::<Result<_, _>>()?
        }
    };
    limit_pattern_parts(size).map(|()| size)
}
