//! A position in a dump. Nothing relies on columns, which a paste loses.

use std::ops::Range;

use super::annotations::Annotations;
use super::spellings::op_named;

/// What web pages put in place of runs of spaces.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

#[derive(Clone, Copy)]
pub(super) struct LineCursor<'a> {
    source: &'a [u8],
    pub at: usize,
}

/// The ids that precede an opcode.
pub(super) struct Margin {
    pub result: Option<u32>,
    pub result_type: Option<u32>,
}

impl<'a> LineCursor<'a> {
    pub(super) fn new(source: &'a [u8], at: usize) -> Self {
        Self { source, at }
    }

    fn rest(self) -> &'a [u8] {
        &self.source[self.at..]
    }

    pub(super) fn peek(self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn blank_len(self) -> usize {
        match self.rest() {
            [b' ' | b'\t' | b'\r', ..] => 1,
            rest if rest.starts_with(NO_BREAK_SPACE) => NO_BREAK_SPACE.len(),
            _ => 0,
        }
    }

    pub(super) fn skip_blanks(&mut self) {
        while let len @ 1.. = self.blank_len() {
            self.at += len;
        }
    }

    /// Moves to the next thing on this line or a later one.
    pub(super) fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.peek() == Some(b'\n') {
            self.at += 1;
            self.skip_blanks();
        }
    }

    pub(super) fn at_line_end(self) -> bool {
        matches!(self.peek(), None | Some(b'\n'))
    }

    fn at_word_end(self) -> bool {
        self.at_line_end() || self.blank_len() > 0
    }

    fn line(self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
    }

    /// The bytes up to the next blank.
    pub(super) fn peek_word(self) -> &'a [u8] {
        let mut end = self;
        while !end.at_word_end() {
            end.at += 1;
        }
        &self.source[self.at..end.at]
    }

    pub(super) fn word_span(self) -> Range<usize> {
        self.at..self.at + self.peek_word().len()
    }

    /// Takes `len` bytes and the blanks after them.
    pub(super) fn advance(&mut self, len: usize) {
        self.at += len;
        self.skip_blanks();
    }

    /// Takes `text`, if it comes next.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text.as_bytes());
        if is_next {
            self.advance(text.len());
        }
        is_next
    }

    /// Takes the words of `phrase`, if they come next and whole.
    pub(super) fn eat_phrase(&mut self, phrase: &str) -> bool {
        let mut ahead = *self;
        let is_next = phrase
            .split(' ')
            .all(|word| ahead.peek_word() == word.as_bytes() && ahead.eat(word));
        if is_next {
            *self = ahead;
        }
        is_next
    }

    /// Takes a decimal number and any annotation after it.
    pub(super) fn number(&mut self, annotations: &Annotations) -> Option<u32> {
        let digits = self
            .rest()
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let number = std::str::from_utf8(&self.rest()[..digits])
            .ok()?
            .parse()
            .ok()?;
        let mut after = LineCursor {
            at: self.at + digits,
            ..*self
        };
        if after.peek() == Some(b'(') {
            after.at += 1;
            after.skip_annotation(annotations.get(number))?;
        }
        if !after.at_number_end() {
            return None;
        }
        *self = after;
        self.skip_blanks();
        Some(number)
    }

    fn at_number_end(self) -> bool {
        self.at_word_end() || matches!(self.peek(), Some(b':' | b','))
    }

    /// An annotation may hold anything, so the `known` one is matched whole. Another, such as an
    /// extended instruction's name, ends at the first `)` that ends a word.
    fn skip_annotation(&mut self, known: &[u8]) -> Option<()> {
        if self
            .rest()
            .strip_prefix(known)
            .is_some_and(|after| after.starts_with(b")"))
        {
            self.at += known.len() + 1;
            return Some(());
        }
        while !self.at_line_end() {
            let closes = self.peek() == Some(b')');
            self.at += 1;
            if closes && self.at_number_end() {
                return Some(());
            }
        }
        None
    }

    pub(super) fn margin(&mut self, annotations: &Annotations) -> Margin {
        let first = self.number(annotations);
        match first.is_some() && self.eat(":") {
            true => Margin {
                result: first,
                result_type: self.number(annotations),
            },
            false => Margin {
                result: None,
                result_type: first,
            },
        }
    }

    /// Takes a string that ends at the last quote of its line.
    pub(super) fn string_within_line(&mut self) -> Option<&'a [u8]> {
        let line = self.line();
        let text = line.get(1..memchr::memrchr(b'"', line)?)?;
        self.advance(text.len() + 2);
        Some(text)
    }

    /// Takes a string that ends an instruction. Quotes are not escaped, so it runs to the first one
    /// that closes a line and is followed by an instruction.
    pub(super) fn final_string(&mut self, annotations: &Annotations) -> Option<&'a [u8]> {
        let (start, body) = (self.at + 1, self.rest().get(1..)?);
        let len = memchr::memchr_iter(b'"', body).find(|len| {
            let mut after = LineCursor {
                at: start + len + 1,
                ..*self
            };
            after.skip_blanks();
            after.eat_phrase("ERROR, incorrect number of operands")
                || (after.at_line_end() && after.is_before_instruction(annotations))
        })?;
        self.advance(len + 2);
        Some(&body[..len])
    }

    fn is_before_instruction(mut self, annotations: &Annotations) -> bool {
        self.skip_lines();
        if self.peek().is_none() {
            return true;
        }
        let margin = self.margin(annotations);
        match op_named(self.peek_word()) {
            Some(op) => super::columns(op).1 == margin.result.is_some(),
            None => {
                self.peek_word() == b"d" && (margin.result.is_some() || self.eat_phrase("d ERROR,"))
            }
        }
    }
}
