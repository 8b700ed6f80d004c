//! Parses RE2's regexes, by respelling them for `regex-syntax`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex_syntax::hir::{self, Class, ClassUnicode, Hir, HirKind};
use regex_syntax::utf8::Utf8Sequences;

use super::{ByteSet, Look, Node, limit_pattern_parts};

const MAX_NESTING: u32 = 100;
const MAX_REPEAT: u32 = 1000;
/// A few bytes can name a Unicode class of a thousand ranges.
const MAX_LENGTH: usize = 4096;
const MAX_CACHED: usize = 1024;

/// A regex that stands in a longer pattern with no parentheses around it.
#[derive(Debug)]
pub(crate) struct Fragment {
    /// Its outermost alternatives. The first goes on from the text before, the last into the text after.
    pub(crate) branches: Vec<Node>,
    /// The flag settings, such as `(?i)`, that hold for the text after it.
    pub(crate) flags: String,
}

impl Fragment {
    pub(crate) fn size(&self) -> usize {
        self.branches.iter().map(Node::size).sum()
    }
}

thread_local! {
    /// A suite's thousands of checks use the same few regexes.
    static CACHE: RefCell<HashMap<String, Rc<Fragment>>> = RefCell::default();
}

/// Parses `text`, which may begin with the flags that earlier fragments set.
pub(crate) fn parse(text: &str) -> Result<Rc<Fragment>, String> {
    CACHE.with_borrow_mut(|cache| {
        if let Some(fragment) = cache.get(text) {
            return Ok(Rc::clone(fragment));
        }
        let fragment = Rc::new(parse_uncached(text)?);
        limit_pattern_parts(fragment.size())?;
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(text.to_owned(), Rc::clone(&fragment));
        Ok(fragment)
    })
}

/// Whether `flags` leave matching case-insensitive.
pub(crate) fn folds_case(flags: &str) -> bool {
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
    let branches = speller.branches.iter().map(|branch| {
        let mut parser = regex_syntax::ParserBuilder::new()
            .nest_limit(MAX_NESTING)
            .octal(true)
            .build();
        lower(&parser.parse(branch).map_err(|error| describe(&error))?)
    });
    Ok(Fragment {
        branches: branches.collect::<Result<_, _>>()?,
        flags: speller.flags,
    })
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
                Some(other) => {
                    self.depth = (self.depth + usize::from(other == '('))
                        .saturating_sub(usize::from(other == ')'));
                    self.out.push(other);
                }
            }
        }
        self.branches.push(std::mem::take(&mut self.out));
        Ok(())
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

/// Recurses no deeper than the parser's nesting limit.
fn lower(hir: &Hir) -> Result<Node, String> {
    let all = |hirs: &[Hir]| hirs.iter().map(lower).collect::<Result<Vec<_>, _>>();
    Ok(match hir.kind() {
        HirKind::Empty => Node::Concat(Vec::new()),
        HirKind::Literal(literal) => Node::text(&literal.0, false),
        HirKind::Class(Class::Unicode(class)) => characters(class),
        HirKind::Class(Class::Bytes(class)) => Node::Set(ByteSet::of(
            class.iter().flat_map(|range| range.start()..=range.end()),
        )),
        HirKind::Look(look) => Node::Look(match look {
            hir::Look::Start => Look::TextStart,
            hir::Look::End => Look::TextEnd,
            hir::Look::StartLF => Look::LineStart,
            hir::Look::EndLF => Look::LineEnd,
            hir::Look::WordAscii => Look::WordBoundary,
            hir::Look::WordAsciiNegate => Look::NotWordBoundary,
            _ => return Err("RE2 has no such assertion".to_owned()),
        }),
        HirKind::Repetition(repetition) => repeat(repetition)?,
        HirKind::Capture(capture) => lower(&capture.sub)?,
        HirKind::Concat(hirs) => Node::Concat(all(hirs)?),
        HirKind::Alternation(hirs) => Node::Alternatives(all(hirs)?),
    })
}

fn repeat(repetition: &hir::Repetition) -> Result<Node, String> {
    let hir::Repetition {
        min,
        max,
        greedy,
        ref sub,
    } = *repetition;
    if max.unwrap_or(min) > MAX_REPEAT {
        return Err("a repetition count is above 1000".to_owned());
    }
    let node = match sub.kind() {
        // `.*` need not decode what it skips.
        HirKind::Class(Class::Unicode(class))
            if (min, max) == (0, None) && greedy && has_all_non_ascii(class) =>
        {
            let mut set = ascii_members(class);
            set.extend(0x80..=0xff);
            Node::Set(set)
        }
        _ => lower(sub)?,
    };
    Ok(Node::Repeat {
        node: Box::new(node),
        min,
        max,
        greedy,
    })
}

fn has_all_non_ascii(class: &ClassUnicode) -> bool {
    class
        .iter()
        .any(|range| range.start() <= '\u{80}' && range.end() == char::MAX)
}

fn ascii_members(class: &ClassUnicode) -> ByteSet {
    let ascii =
        |range: &hir::ClassUnicodeRange| (range.start()..=range.end()).take_while(char::is_ascii);
    ByteSet::of(
        class
            .iter()
            .flat_map(ascii)
            .map(|character| character as u8),
    )
}

/// One character of `class`, as UTF-8.
fn characters(class: &ClassUnicode) -> Node {
    let mut encodings = vec![Node::Set(ascii_members(class))];
    for range in class.iter().filter(|range| !range.end().is_ascii()) {
        encodings.extend(
            Utf8Sequences::new(range.start().max('\u{80}'), range.end()).map(|sequence| {
                let bytes = sequence.as_slice().iter();
                Node::Concat(
                    bytes
                        .map(|byte| Node::Set(ByteSet::of(byte.start..=byte.end)))
                        .collect(),
                )
            }),
        );
    }
    Node::any_of(encodings)
}
