//! Matches FileCheck directives: labels first, then the directives between each two.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use super::canonical::Canonical;
use super::pattern::Use;
use super::variables::Values;
use super::{Check, Checks};
use crate::limits::OutOfSteps;
use crate::posix::Searcher;
use crate::{Failure, Kind, Match, Reason, Report, Variable};

/// The verdict is known after one, and each costs memory.
const MAX_FAILURES: usize = 100;

pub(super) fn run(file: &Checks, input: &[u8]) -> Report {
    let mut matcher = Matcher {
        file,
        input: Canonical::new(input, file.options.strict_whitespace),
        searcher: Searcher::new(file.options.max_steps, input.len()),
        values: file.defined.clone(),
        report: Report::default(),
    };
    match file.checks.first().or(file.implicit_nots.first()) {
        Some(first) if input.is_empty() && !file.options.allow_empty_input => {
            matcher.fail(first, Reason::EmptyInput, 0..0, None);
        }
        // The report says why matching stopped.
        _ => _ = matcher.sections(),
    }
    matcher.report
}

impl From<OutOfSteps> for Reason {
    fn from(_: OutOfSteps) -> Self {
        Self::TooMuchWork
    }
}

/// A failure has been added to the report.
struct Reported;

type Outcome<T> = Result<T, Reported>;

struct Matcher<'a> {
    file: &'a Checks,
    input: Canonical<'a>,
    searcher: Searcher,
    values: Values,
    report: Report,
}

impl Matcher<'_> {
    /// Checks each run of directives that ends in a label, and then those after the last label.
    fn sections(&mut self) -> Outcome<()> {
        let (checks, length) = (&self.file.checks, self.input.text.len());
        let (mut first, mut start) = (0, 0);
        loop {
            let label =
                (first..checks.len()).find(|&index| checks[index].directive.kind == Kind::Label);
            let end = match label {
                Some(label) => self.require(&checks[label], start..length)?.end,
                None => length,
            };
            if first > 0 && self.file.options.enable_var_scope {
                self.values.clear_locals();
            }
            let next = label.map_or(checks.len(), |label| label + 1);
            let outcome = self.section(first..next, start..end, label.is_none());
            if label.is_none() || (outcome.is_err() && self.must_stop()) {
                return outcome;
            }
            (first, start) = (next, end);
        }
    }

    fn must_stop(&mut self) -> bool {
        self.report.failures.len() >= MAX_FAILURES || self.searcher.spend(0).is_err()
    }

    fn section(
        &mut self,
        indices: Range<usize>,
        mut range: Range<usize>,
        is_last: bool,
    ) -> Outcome<()> {
        let file = self.file;
        let mut nots: Vec<&Check> = file.implicit_nots.iter().collect();
        let mut index = indices.start;
        while index < indices.end {
            let check = &file.checks[index];
            let group = file.checks[index..indices.end]
                .iter()
                .take_while(|check| check.directive.kind == Kind::Dag)
                .count();
            if check.directive.kind == Kind::Not {
                nots.push(check);
            } else {
                let found = match group {
                    0 => self.in_order(index, range.clone())?,
                    _ => self.in_any_order(index..index + group, range.clone())?,
                };
                self.exclude(&nots, range.start..found.start)?;
                nots.clear();
                if group == 0 {
                    nots.extend(&file.implicit_nots);
                }
                range.start = found.end;
            }
            index += group.max(1);
        }
        if is_last {
            self.exclude(&nots, range)
        } else {
            Ok(())
        }
    }

    /// Matches a directive that is neither `-NOT` nor `-DAG`.
    fn in_order(&mut self, index: usize, range: Range<usize>) -> Outcome<Range<usize>> {
        let check = &self.file.checks[index];
        let kind = check.directive.kind;
        let mut found = match kind {
            Kind::Count(wanted) => self.repeatedly(check, wanted, range.clone())?,
            _ => self.require(check, range.clone())?,
        };
        if kind == Kind::Empty {
            // The newline that it matched ends the line before.
            found.start = found.end;
        }
        let skipped = &self.input.text[range.start..found.start];
        let misplaced = match kind {
            Kind::Next | Kind::Empty => match line_breaks(skipped) {
                0 => Some(Reason::OnSameLine),
                1 => None,
                _ => Some(Reason::NotOnNextLine),
            },
            Kind::Same if line_breaks(skipped) > 0 => Some(Reason::NotOnSameLine),
            _ => None,
        };
        if let Some(reason) = misplaced {
            return Err(self.fail(check, reason, range, Some(found)));
        }
        self.record(index, &found);
        Ok(found)
    }

    fn repeatedly(
        &mut self,
        check: &Check,
        wanted: u32,
        range: Range<usize>,
    ) -> Outcome<Range<usize>> {
        let mut all = self.require(check, range.clone())?;
        for found in 1..wanted {
            match self.attempt(check, all.end..range.end)? {
                Some(next) => all.end = next.end,
                None => {
                    return Err(self.fail(
                        check,
                        Reason::TooFew { found, wanted },
                        all.end..range.end,
                        None,
                    ));
                }
            }
        }
        Ok(all)
    }

    /// Matches a `-DAG` group, and gives the text from its first match to its last.
    fn in_any_order(
        &mut self,
        indices: Range<usize>,
        range: Range<usize>,
    ) -> Outcome<Range<usize>> {
        // The start of each match so far, by its end.
        let mut taken = BTreeMap::new();
        let mut all = range.end..range.start;
        for index in indices {
            let check = &self.file.checks[index];
            let mut from = range.start;
            let found = loop {
                let Some(found) = self.attempt(check, from..range.end)? else {
                    return Err(self.fail(check, Reason::NotFound, from..range.end, None));
                };
                match taken
                    .range((Bound::Excluded(found.start), Bound::Unbounded))
                    .next()
                {
                    Some((&end, &start)) if start < found.end => from = end,
                    _ => break found,
                }
            };
            if !self.file.options.allow_dag_overlap {
                taken
                    .entry(found.end)
                    .and_modify(|start: &mut usize| *start = found.start.min(*start))
                    .or_insert(found.start);
            }
            all = all.start.min(found.start)..all.end.max(found.end);
            self.record(index, &found);
        }
        Ok(all)
    }

    fn exclude(&mut self, nots: &[&Check], range: Range<usize>) -> Outcome<()> {
        let mut outcome = Ok(());
        for check in nots {
            if let Some(found) = self.attempt(check, range.clone())? {
                outcome = Err(self.fail(check, Reason::Excluded, range.clone(), Some(found)));
            }
        }
        outcome
    }

    fn require(&mut self, check: &Check, range: Range<usize>) -> Outcome<Range<usize>> {
        self.attempt(check, range.clone())?
            .ok_or_else(|| self.fail(check, Reason::NotFound, range, None))
    }

    fn attempt(&mut self, check: &Check, range: Range<usize>) -> Outcome<Option<Range<usize>>> {
        self.search(check, range.clone())
            .map_err(|reason| self.fail(check, reason, range, None))
    }

    /// Finds a pattern's first match in `range`, and binds what it defines.
    fn search(
        &mut self,
        check: &Check,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, Reason> {
        let pattern = &check.pattern;
        let texts = (pattern.uses.iter())
            .map(|used| text_of(used, &self.values, &mut self.searcher))
            .collect::<Result<Vec<_>, _>>()?;
        let values: Vec<&[u8]> = texts.iter().map(AsRef::as_ref).collect();
        let text = &self.input.text[range.clone()];
        let Some(found) = self.searcher.find(&pattern.program, &values, text)? else {
            return Ok(None);
        };
        for definition in &pattern.definitions {
            let captured = &text[self.searcher.group(definition.group).unwrap_or_default()];
            match definition.format {
                Some(format) => {
                    _ = self
                        .values
                        .numbers
                        .insert(definition.name.clone(), format.read(captured)?)
                }
                None => self.values.set_string(&definition.name, captured),
            }
        }
        Ok(Some(range.start + found.start..range.start + found.end))
    }

    fn record(&mut self, directive: usize, found: &Range<usize>) {
        self.report.matches.push(Match {
            directive,
            span: self.input.span(found),
        });
    }

    fn fail(
        &mut self,
        check: &Check,
        reason: Reason,
        searched: Range<usize>,
        found: Option<Range<usize>>,
    ) -> Reported {
        let uses = &check.pattern.uses;
        let texts: Vec<_> = uses
            .iter()
            .map(|used| text_of(used, &self.values, &mut self.searcher).ok())
            .collect();
        let values: Vec<Option<&[u8]>> = texts.iter().map(Option::as_deref).collect();
        let names = uses
            .iter()
            .map(|(Use::String(name) | Use::Number { written: name, .. })| name.as_bytes());
        let variables = Variable::list(names.zip(values.iter().copied()));
        self.report.failures.push(Failure {
            directive: check.directive.clone(),
            reason,
            searched: self.input.span(&searched),
            found: found.map(|found| self.input.span(&found)),
            variables,
            sketch: check.pattern.program.sketch(&values),
        });
        Reported
    }
}

fn text_of<'v>(
    used: &Use,
    values: &'v Values,
    budget: &mut Searcher,
) -> Result<Cow<'v, [u8]>, Reason> {
    match used {
        Use::String(name) => values
            .string(name)
            .map(Cow::Borrowed)
            .ok_or_else(|| Reason::Undefined(name.clone())),
        Use::Number {
            expression, format, ..
        } => Ok(Cow::Owned(
            format.write(&expression.evaluate(values, budget)?)?,
        )),
    }
}

/// Counts line breaks up to two. A lone CR is one, and so is a CR beside an LF.
fn line_breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(at) = memchr::memchr2(b'\n', b'\r', text).filter(|_| count < 2) {
        let paired = matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        text = &text[at + 1 + usize::from(paired)..];
        count += 1;
    }
    count
}
