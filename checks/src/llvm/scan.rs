//! Finds the directives in a check file.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::Kind;
use crate::posix::is_word;

/// What may stand in a prefix.
pub(super) fn is_prefix_byte(byte: u8) -> bool {
    is_word(byte) || byte == b'-'
}

/// What follows a prefix, up to the colon.
pub(super) enum Form {
    Check { kind: Kind, literal: bool },
    Comment,
    Malformed(&'static str),
}

pub(super) struct Head<'a> {
    pub(super) prefix: &'a str,
    pub(super) form: Form,
    pub(super) start: usize,
    /// From after the colon to the end of the line.
    pub(super) body: Range<usize>,
}

struct Prefix<'a> {
    name: &'a str,
    is_comment: bool,
    finder: Finder<'a>,
    /// Where it next occurs, so that no text is searched twice.
    next: Option<usize>,
}

pub(super) struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    prefixes: Vec<Prefix<'a>>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8], checks: &[&'a str], comments: &[&'a str]) -> Self {
        let tagged = checks
            .iter()
            .map(|name| (*name, false))
            .chain(comments.iter().map(|name| (*name, true)));
        let prefixes = tagged.map(|(name, is_comment)| {
            let finder = Finder::new(name);
            Prefix {
                name,
                is_comment,
                next: finder.find(text),
                finder,
            }
        });
        Self {
            text,
            at: 0,
            prefixes: prefixes.collect(),
        }
    }

    /// The next place where a prefix occurs, and the longest one there.
    fn next_prefix(&mut self) -> Option<(usize, &'a str, bool)> {
        for prefix in &mut self.prefixes {
            if prefix.next.is_some_and(|next| next < self.at) {
                prefix.next = prefix
                    .finder
                    .find(&self.text[self.at..])
                    .map(|found| self.at + found);
            }
        }
        let found = self
            .prefixes
            .iter()
            .filter_map(|prefix| Some((prefix.next?, prefix.name, prefix.is_comment)));
        found.min_by_key(|&(start, name, _)| (start, Reverse(name.len())))
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Head<'a>;

    fn next(&mut self) -> Option<Head<'a>> {
        loop {
            let (start, prefix, is_comment) = self.next_prefix()?;
            let after = &self.text[start + prefix.len()..];
            let begins_word = !self.text[..start]
                .last()
                .is_some_and(|&byte| is_prefix_byte(byte));
            let parsed = if is_comment {
                after.strip_prefix(b":").map(|rest| (Form::Comment, rest))
            } else {
                suffix(after)
            };
            if let Some((form, rest)) = parsed.filter(|_| begins_word) {
                let body_start = self.text.len() - rest.len();
                self.at = body_start + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                return Some(Head {
                    prefix,
                    form,
                    start,
                    body: body_start..self.at,
                });
            }
            self.at = start
                + prefix.len()
                + after
                    .iter()
                    .take_while(|&&byte| is_prefix_byte(byte))
                    .count();
        }
    }
}

/// Reads what follows a check prefix, and gives the text after the colon.
fn suffix(text: &[u8]) -> Option<(Form, &[u8])> {
    match text {
        [b'-', rest @ ..] => named_suffix(rest),
        [b'_', rest @ ..] => {
            let (_, rest) = named_suffix(rest)?;
            Some((
                Form::Malformed("is misspelt: a suffix follows `-`, not `_`"),
                rest,
            ))
        }
        _ => modifiers(Kind::Plain, text),
    }
}

fn named_suffix(text: &[u8]) -> Option<(Form, &[u8])> {
    if let Some(count) = text.strip_prefix(b"COUNT-") {
        let (digits, rest) = count.split_at(
            count
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count(),
        );
        let count = str::from_utf8(digits)
            .ok()
            .and_then(|digits| digits.parse::<i32>().ok());
        return match (count, rest) {
            (Some(count @ 1..), [b':' | b'{', ..]) => {
                modifiers(Kind::Count(count.unsigned_abs()), rest)
            }
            _ => Some((
                Form::Malformed("needs a count of 1 or more, then a colon"),
                rest,
            )),
        };
    }
    let (kind, rest) = known_suffix(text)?;
    if let Some((second, [b':', rest @ ..])) = rest.strip_prefix(b"-").and_then(known_suffix)
        && (kind == Kind::Not) != (second == Kind::Not)
        && ![kind, second].contains(&Kind::Label)
    {
        return Some((
            Form::Malformed("joins `-NOT` to another suffix, which is not supported"),
            rest,
        ));
    }
    modifiers(kind, rest)
}

fn known_suffix(text: &[u8]) -> Option<(Kind, &[u8])> {
    Kind::SUFFIXES
        .into_iter()
        .find_map(|(suffix, kind)| Some((kind, text.strip_prefix(suffix.as_bytes())?)))
}

fn modifiers(kind: Kind, text: &[u8]) -> Option<(Form, &[u8])> {
    if let Some(rest) = text.strip_prefix(b":") {
        return Some((
            Form::Check {
                kind,
                literal: false,
            },
            rest,
        ));
    }
    let mut rest = text.strip_prefix(b"{")?;
    loop {
        rest = rest
            .trim_ascii_start()
            .strip_prefix(b"LITERAL")?
            .trim_ascii_start();
        match rest.strip_prefix(b",") {
            Some(more) => rest = more,
            None => {
                return Some((
                    Form::Check {
                        kind,
                        literal: true,
                    },
                    rest.strip_prefix(b"}:")?,
                ));
            }
        }
    }
}
