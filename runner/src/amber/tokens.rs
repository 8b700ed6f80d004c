//! The words of an Amber script, line by line.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::number::{Component, Number};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// A cursor over a script. `#` starts a comment, and a `\` that ends a line joins it to the next.
pub(super) struct Tokens<'a> {
    source: &'a Source,
    position: usize,
    line: usize,
    /// The word last read, which is what an error points at.
    last: Range<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            position: 0,
            line: 1,
            last: 0..0,
        }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// An error at the word last read.
    pub fn error(&self, message: impl fmt::Display) -> Diagnostic {
        Diagnostic::error(message).at(self.source, self.last.clone(), "")
    }

    pub fn error_at_line(&self, line: usize, message: impl fmt::Display) -> Diagnostic {
        Diagnostic::error(message).at_line(self.source, line, "")
    }

    /// Refuses `word`, the word last read, and lists what could have stood there.
    pub fn refuse(&self, what: &str, word: &str, supported: &[&str]) -> Diagnostic {
        self.error(format!("the {what} `{word}` is not supported"))
            .help(format!("supported: {}", supported.join(", ")))
    }

    fn rest(&self) -> &'a str {
        &self.source.text()[self.position..]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    /// Moves to the next line, if there is one.
    fn next_line(&mut self) -> bool {
        self.position += self.rest_of_line().len();
        let has_next = !self.rest().is_empty();
        self.position += usize::from(has_next);
        self.line += usize::from(has_next);
        has_next
    }

    /// The next word on this line, without taking it.
    pub fn peek(&mut self) -> Option<&'a str> {
        loop {
            let rest = self.rest();
            let rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
            self.position = self.source.text().len() - rest.len();
            let word = rest.split(|c: char| c.is_whitespace() || c == '#').next()?;
            if word != "\\" || !self.rest_of_line()[1..].trim().is_empty() {
                return (!word.is_empty()).then_some(word);
            }
            self.next_line();
        }
    }

    /// Takes the next word on this line.
    pub fn next_on_line(&mut self) -> Option<&'a str> {
        let word = self.peek()?;
        self.last = self.position..self.position + word.len();
        self.position = self.last.end;
        Some(word)
    }

    /// Takes the next word, on this line or a later one.
    pub fn next_anywhere(&mut self) -> Option<&'a str> {
        while self.peek().is_none() && self.next_line() {}
        self.next_on_line()
    }

    /// Takes the next word on this line, which must be there.
    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        let word = self.next_on_line();
        word.ok_or_else(|| self.error(format!("expected {what} after this")))
    }

    /// Takes `keyword` if it comes next.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek() == Some(keyword) && self.next_on_line().is_some()
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        match self.word(keyword)? {
            word if word == keyword => Ok(()),
            word => Err(self.error(format!("expected {keyword}, found `{word}`"))),
        }
    }

    pub fn parse<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let word = self.word(what)?;
        let value = word.parse().ok();
        value.ok_or_else(|| self.error(format!("expected {what}, found `{word}`")))
    }

    /// The value after `keyword`, if that comes next.
    pub fn option<T: FromStr>(&mut self, keyword: &str, what: &str) -> Result<Option<T>> {
        self.accept(keyword).then(|| self.parse(what)).transpose()
    }

    /// Takes one of the names in `choices`, and gives what it stands for.
    pub fn choose<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let word = self.word(&format!("the {what}"))?;
        let found = choices.iter().find(|(name, _)| *name == word);
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.refuse(what, word, &names)
        })
    }

    /// Whether a number comes next.
    pub fn at_number(&mut self) -> bool {
        let starts_number = |c: char| c.is_ascii_digit() || "-.".contains(c);
        (self.peek()).is_some_and(|word| word.starts_with(starts_number))
    }

    /// Ends this line of a block that began at `line`, and takes the first word of the next, unless
    /// that is `END`.
    pub fn next_in_block(&mut self, what: &str, line: usize) -> Result<Option<&'a str>> {
        self.end_line()?;
        match self.next_anywhere() {
            Some(word) => Ok((word != "END").then_some(word)),
            None => Err(self.error_at_line(line, format!("this {what} has no END"))),
        }
    }

    /// Reads `word`, the word last read, as a number of the given type.
    pub fn as_number(&self, word: &str, component: Component) -> Result<Number> {
        let number = component.number(word);
        number.ok_or_else(|| self.error(format!("`{word}` is not a number of this type")))
    }

    pub fn number(&mut self, component: Component) -> Result<Number> {
        let word = self.word("a number")?;
        self.as_number(word, component)
    }

    pub fn end_line(&mut self) -> Result<()> {
        match self.next_on_line() {
            None => Ok(()),
            Some(word) => Err(self.error(format!("`{word}` is not supported here"))),
        }
    }

    /// Takes the lines after this one up to an `END` line, and gives their place.
    pub fn lines_until_end(&mut self) -> Option<Range<usize>> {
        self.next_line();
        let start = self.position;
        loop {
            let end = self.position;
            if self.accept("END") {
                return Some(start..end);
            }
            if !self.next_line() {
                return None;
            }
        }
    }
}
