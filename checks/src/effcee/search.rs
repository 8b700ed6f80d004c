//! Finds a pattern in one line, with the `regex` crate.
//!
//! Compiling a regex takes far longer than matching a line, and nearly every check differs from the
//! others in its text or in the values of its variables. So text is kept out of the regexes. A line
//! that lacks one of the pattern's texts is rejected at once. A text that the line has just once
//! must match there, which cuts the line into gaps, and only the parts that fill a gap are compiled.
//! `[[x:%\w+]] = OpLoad [[int]]` thus needs the regex `(%\w+)\z`, as do most other checks.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use regex::bytes::Regex;

use super::cache::Cache;
use super::pattern::{Part, Pattern};
use super::re2::Branch;
use crate::limits::{BYTES_PER_STEP, Budget, OutOfSteps, SETUP_STEPS};

/// The cost of compiling any regex, and that of each of its bytes and parts.
const COMPILE_STEPS: usize = 10_000;
const COMPILE_STEPS_PER_PART: usize = 200;
/// A search rarely has all parts of its regex in play at once.
const PARTS_PER_STEP: usize = 4;
/// Regexes of more bytes and parts take too much memory to keep for other inputs.
const MAX_SHARED_SIZE: usize = 1000;

thread_local! {
    static SHARED: RefCell<Cache<Regex>> = RefCell::default();
}

/// A match, as ranges of the line.
pub(super) struct Found {
    pub(super) span: Range<usize>,
    /// The index of each definition that took part, with the text that it gives its variable.
    pub(super) captures: Vec<(usize, Range<usize>)>,
}

/// The budget and the regexes that all searches in one input share.
pub(super) struct Searcher {
    pub(super) budget: Budget,
    /// Each is paid for once, whether or not an earlier input left it compiled.
    regexes: HashMap<String, Arc<Regex>>,
}

/// Neighbouring parts of a pattern, as one regex.
#[derive(Default)]
struct Filler {
    source: String,
    size: usize,
    /// The definition that each group stands for.
    definitions: Vec<usize>,
}

impl Filler {
    fn push_text(&mut self, text: &[u8], fold: bool) {
        self.source += if fold { "(?i-u:" } else { "(?-u:" };
        for byte in text {
            let _ = write!(self.source, r"\x{byte:02x}");
        }
        self.source.push(')');
        self.size += 1;
    }

    fn push_regex(&mut self, regex: &Branch, definition: Option<usize>) {
        let open = if definition.is_some() { "(" } else { "(?:" };
        self.source.extend([open, &regex.source, ")"]);
        self.size += regex.size;
        self.definitions.extend(definition);
    }
}

impl Searcher {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            regexes: HashMap::new(),
        }
    }

    /// Finds the leftmost match in `line`. Of two that start together, the earlier alternative wins.
    pub(super) fn find(
        &mut self,
        pattern: &Pattern,
        values: &[&[u8]],
        line: &[u8],
    ) -> Result<Option<Found>, OutOfSteps> {
        let mut best: Option<Found> = None;
        for parts in &pattern.alternatives {
            self.budget.spend(SETUP_STEPS + parts.len())?;
            if self.has_texts(parts, values, line)?
                && let Some(found) = self.find_parts(parts, values, line)?
                && best
                    .as_ref()
                    .is_none_or(|best| found.span.start < best.span.start)
            {
                best = Some(found);
            }
        }
        Ok(best)
    }

    fn has_texts(
        &mut self,
        parts: &[Part],
        values: &[&[u8]],
        line: &[u8],
    ) -> Result<bool, OutOfSteps> {
        let mut from = 0;
        for text in parts.iter().filter_map(|part| part.exact_text(values)) {
            match self.find_text(text, line, from)? {
                Some(at) => from = at + text.len(),
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    fn find_text(
        &mut self,
        text: &[u8],
        line: &[u8],
        from: usize,
    ) -> Result<Option<usize>, OutOfSteps> {
        let Some(rest) = line.get(from..).filter(|rest| rest.len() >= text.len()) else {
            return Ok(None);
        };
        let hit = memmem::find(rest, text);
        self.budget
            .spend(text.len() + hit.unwrap_or(rest.len()) / BYTES_PER_STEP)?;
        Ok(hit.map(|hit| from + hit))
    }

    fn find_parts(
        &mut self,
        parts: &[Part],
        values: &[&[u8]],
        line: &[u8],
    ) -> Result<Option<Found>, OutOfSteps> {
        // What the parts up to the last cut have matched.
        let mut found = None;
        let mut filler = Filler::default();
        let mut may_cut = true;
        let is_exact = |part: &Part| part.exact_text(values).is_some();
        for run in parts.chunk_by(|a, b| is_exact(a) && is_exact(b)) {
            if let [Part::Regex { regex, definition }] = run {
                filler.push_regex(regex, *definition);
                // An assertion would take the cut for the end of the line.
                may_cut &= !regex.has_assertion;
                continue;
            }
            let texts = run.iter().filter_map(|part| part.text(values));
            let text = texts.collect::<Vec<_>>().concat();
            if may_cut && is_exact(&run[0]) {
                let Some(at) = self.find_text(&text, line, end_of(&found))? else {
                    return Ok(None);
                };
                if run.len() == parts.len() || self.find_text(&text, line, at + 1)?.is_none() {
                    let filler = std::mem::take(&mut filler);
                    let Some(mut so_far) = self.fill(filler, found, &line[..at], true)? else {
                        return Ok(None);
                    };
                    so_far.span.end += text.len();
                    found = Some(so_far);
                    continue;
                }
            }
            filler.push_text(&text, !is_exact(&run[0]));
        }
        self.fill(filler, found, line, false)
    }

    /// Matches `filler` right after what was `found`, or anywhere if it comes first. It must reach
    /// the end of `line` if that `is_cut`.
    fn fill(
        &mut self,
        mut filler: Filler,
        found: Option<Found>,
        line: &[u8],
        is_cut: bool,
    ) -> Result<Option<Found>, OutOfSteps> {
        let from = end_of(&found);
        if filler.source.is_empty() {
            return Ok(found.or(Some(Found {
                span: line.len()..line.len(),
                captures: Vec::new(),
            })));
        }
        if is_cut {
            filler.source += r"\z";
        }
        let steps_per_byte = filler.size.div_ceil(PARTS_PER_STEP);
        self.budget
            .spend(filler.source.len() + (line.len() - from).saturating_mul(steps_per_byte))?;
        let regex = self.compile(filler.source, filler.size)?;
        let Some(groups) = regex.captures_at(line, from) else {
            return Ok(None);
        };
        let span = groups.get_match().range();
        let mut found = found.unwrap_or(Found {
            span: span.start..span.start,
            captures: Vec::new(),
        });
        if span.start != found.span.end {
            return Ok(None);
        }
        found.span.end = span.end;
        let spans = groups.iter().skip(1).flatten().map(|group| group.range());
        found
            .captures
            .extend(filler.definitions.into_iter().zip(spans));
        Ok(Some(found))
    }

    fn compile(&mut self, source: String, parts: usize) -> Result<Arc<Regex>, OutOfSteps> {
        if let Some(regex) = self.regexes.get(&source) {
            return Ok(Arc::clone(regex));
        }
        let size = source.len() + parts;
        self.budget
            .spend(COMPILE_STEPS + size.saturating_mul(COMPILE_STEPS_PER_PART))?;
        let regex = if size <= MAX_SHARED_SIZE {
            SHARED.with_borrow_mut(|shared| shared.get_or_make(&source, super::re2::compile))
        } else {
            super::re2::compile(&source).map(Arc::new)
        };
        // The syntax was checked with the file, so this regex is too large.
        let regex = regex.map_err(|_| OutOfSteps)?;
        self.regexes.insert(source, Arc::clone(&regex));
        Ok(regex)
    }
}

fn end_of(found: &Option<Found>) -> usize {
    found.as_ref().map_or(0, |found| found.span.end)
}
