//! Parses the text after an Effcee directive's colon.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

use super::re2::{self, Branch};
use crate::ParseErrorKind;
use crate::limits::{limit_pattern_parts, limit_pattern_text};
use crate::nearest::Sketch;

type Located = (ParseErrorKind, Range<usize>);

#[derive(Debug)]
pub(super) enum Part {
    Text {
        bytes: Vec<u8>,
        fold: bool,
    },
    /// The value of the pattern's `index`th use.
    Value {
        index: usize,
        fold: bool,
    },
    /// A regex, with the index of the definition that it is, if it is one.
    Regex {
        regex: Arc<Branch>,
        definition: Option<usize>,
    },
}

impl Part {
    /// What it matches, unless it is a regex.
    pub(super) fn text<'a>(&'a self, values: &[&'a [u8]]) -> Option<&'a [u8]> {
        match self {
            Self::Text { bytes, .. } => Some(bytes),
            Self::Value { index, .. } => Some(values[*index]),
            Self::Regex { .. } => None,
        }
    }

    /// Its text, if that must match byte for byte.
    pub(super) fn exact_text<'a>(&'a self, values: &[&'a [u8]]) -> Option<&'a [u8]> {
        match self {
            Self::Text { fold: true, .. } | Self::Value { fold: true, .. } => None,
            _ => self.text(values),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Pattern {
    /// An empty pattern has none, and so never matches.
    pub(super) alternatives: Vec<Vec<Part>>,
    /// The variables whose values it takes, in order.
    pub(super) uses: Vec<Vec<u8>>,
    /// The variables that it defines, in order.
    pub(super) defines: Vec<Vec<u8>>,
    /// How many parts it has once its regexes are written out.
    pub(super) size: usize,
}

impl Pattern {
    /// Gives the pattern, and where in `text` its literal parts are.
    pub(super) fn parse(text: &[u8]) -> Result<(Self, Vec<Range<usize>>), Located> {
        let whole = |problem: &str| (ParseErrorKind::Regex(problem.to_owned()), 0..text.len());
        limit_pattern_text(text).map_err(whole)?;
        let mut builder = Builder::default();
        let mut literals = Vec::new();
        let (mut regexes, mut variables) = (
            Blocks::new(text, b"{{", b"}}"),
            Blocks::new(text, b"[[", b"]]"),
        );
        let mut at = 0;
        while at < text.len() {
            let blocks = [regexes.next_from(at), variables.next_from(at)];
            let block = blocks.into_iter().flatten().min_by_key(|block| block.start);
            let literal = at..block.as_ref().map_or(text.len(), |block| block.start);
            if !literal.is_empty() {
                builder.parts.push(Part::Text {
                    bytes: text[literal.clone()].to_vec(),
                    fold: re2::folds_case(&builder.flags),
                });
                literals.push(literal);
            }
            let Some(block) = block else { break };
            let body = &text[block.start + 2..block.end - 2];
            let added = if text[block.start] == b'{' {
                builder.regex(body)
            } else {
                builder.variable(body)
            };
            added.map_err(|problem| (ParseErrorKind::Regex(problem), block.clone()))?;
            at = block.end;
        }
        Ok((builder.finish().map_err(whole)?, literals))
    }

    /// What a match would look like, given the values that are known.
    pub(super) fn sketch(&self, values: &[Option<&[u8]>]) -> Sketch {
        let mut sketch = Sketch::default();
        let [parts] = &self.alternatives[..] else {
            return sketch;
        };
        for part in parts {
            match *part {
                Part::Text { ref bytes, .. } => sketch.push_text(bytes),
                Part::Value { index, .. } if let Some(value) = values[index] => {
                    sketch.push_text(value)
                }
                _ => sketch.push_gap(),
            }
        }
        sketch
    }
}

/// Finds blocks of one kind. One counts only if its opener comes before any closer.
struct Blocks<'a> {
    text: &'a [u8],
    /// The opener and the closer, each with where it next occurs.
    marks: [(&'static [u8; 2], Option<usize>); 2],
}

impl<'a> Blocks<'a> {
    fn new(text: &'a [u8], open: &'static [u8; 2], close: &'static [u8; 2]) -> Self {
        Self {
            text,
            marks: [open, close].map(|mark| (mark, memmem::find(text, mark))),
        }
    }

    fn next_from(&mut self, from: usize) -> Option<Range<usize>> {
        for (mark, next) in &mut self.marks {
            if next.is_some_and(|at| at < from) {
                *next = memmem::find(&self.text[from..], *mark).map(|at| from + at);
            }
        }
        let (open, close) = (self.marks[0].1?, self.marks[1].1?);
        (open < close).then_some(open..close + 2)
    }
}

/// Effcee joins a pattern's parts into one regex with no parentheses, so a `|` or a flag in one
/// part reaches the others.
#[derive(Default)]
struct Builder {
    pattern: Pattern,
    /// The alternative that is being read.
    parts: Vec<Part>,
    flags: String,
}

impl Builder {
    fn fragment(&mut self, body: &[u8]) -> Result<Arc<re2::Fragment>, String> {
        let body = str::from_utf8(body).map_err(|_| "it is not UTF-8")?;
        let fragment = re2::parse(&[&self.flags, body].concat())?;
        self.pattern.size += fragment.whole.size;
        limit_pattern_parts(self.pattern.size)?;
        Ok(fragment)
    }

    fn regex(&mut self, body: &[u8]) -> Result<(), String> {
        if body.is_empty() {
            return Ok(());
        }
        let fragment = self.fragment(body)?;
        for (index, branch) in fragment.branches.iter().enumerate() {
            if index > 0 {
                self.end_alternative();
            }
            self.parts.push(match &branch.literal {
                Some(bytes) => Part::Text {
                    bytes: bytes.clone(),
                    fold: false,
                },
                None => Part::Regex {
                    regex: Arc::clone(branch),
                    definition: None,
                },
            });
        }
        self.flags.clone_from(&fragment.flags);
        Ok(())
    }

    fn variable(&mut self, body: &[u8]) -> Result<(), String> {
        match memchr::memchr(b':', body) {
            Some(colon) if colon + 1 < body.len() => {
                let regex = Arc::clone(&self.fragment(&body[colon + 1..])?.whole);
                let definition = Some(self.pattern.defines.len());
                self.parts.push(Part::Regex { regex, definition });
                self.pattern.defines.push(body[..colon].to_vec());
            }
            _ if body.is_empty() => {}
            _ => {
                self.parts.push(Part::Value {
                    index: self.pattern.uses.len(),
                    fold: re2::folds_case(&self.flags),
                });
                self.pattern.uses.push(body.to_vec());
            }
        }
        Ok(())
    }

    fn end_alternative(&mut self) {
        self.pattern.size += self.parts.len();
        self.pattern
            .alternatives
            .push(std::mem::take(&mut self.parts));
    }

    fn finish(mut self) -> Result<Pattern, &'static str> {
        if !self.parts.is_empty() {
            self.end_alternative();
        }
        limit_pattern_parts(self.pattern.size)?;
        Ok(self.pattern)
    }
}
