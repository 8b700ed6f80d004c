//! Walks the input line by line, trying the pending directives on the rest of each line.

use std::collections::HashMap;
use std::ops::Range;

use super::Check;
use super::search::Searcher;
use crate::limits::{Budget, OutOfSteps};
use crate::{Failure, Kind, Match, Reason, Report, Variable};

pub(super) fn run(checks: &[Check], input: &[u8], max_steps: u64) -> Report {
    let mut matcher = Matcher {
        checks,
        input,
        searcher: Searcher::new(Budget::new(max_steps, input.len())),
        variables: HashMap::new(),
        resolved: vec![false; checks.len()],
        first_pending: 0,
        rest: 0..0,
        line: 1,
        deferred: 0,
        matched_line: 0,
        matched_end: 0,
        matches: Vec::new(),
    };
    let failure = matcher.walk().err().map(|stop| matcher.explain(stop));
    Report {
        failures: failure.into_iter().collect(),
        matches: matcher.matches,
    }
}

/// Which directive failed, why, and at what text.
struct Stop(usize, Reason, Option<Range<usize>>);

struct Matcher<'a> {
    checks: &'a [Check],
    input: &'a [u8],
    searcher: Searcher,
    variables: HashMap<&'a [u8], &'a [u8]>,
    resolved: Vec<bool>,
    first_pending: usize,
    /// What is left of the present line, with its newline.
    rest: Range<usize>,
    line: usize,
    /// The end of this line's `-DAG` matches, which the next other directive starts from.
    deferred: usize,
    matched_line: usize,
    matched_end: usize,
    matches: Vec<Match>,
}

impl<'a> Matcher<'a> {
    fn walk(&mut self) -> Result<(), Stop> {
        self.advance_to(0);
        while !self.rest.is_empty() && self.first_pending < self.checks.len() {
            while self.try_pending()? {}
            self.advance_to(self.rest.end);
            self.line += 1;
        }
        let missing = |&index: &usize| {
            !self.resolved[index] && self.checks[index].directive.kind != Kind::Not
        };
        match (0..self.checks.len()).find(missing) {
            Some(index) => Err(Stop(index, Reason::NotFound, None)),
            None => Ok(()),
        }
    }

    /// As in Effcee, a match that takes the newline joins the next line to its own.
    fn advance_to(&mut self, at: usize) {
        self.rest.start = self.rest.start.max(at);
        if self.rest.is_empty() {
            let tail = &self.input[self.rest.start..];
            self.rest.end += memchr::memchr(b'\n', tail).map_or(tail.len(), |newline| newline + 1);
        }
    }

    /// Tries the pending directives in order, up to one that must wait. Says whether any matched.
    fn try_pending(&mut self) -> Result<bool, Stop> {
        let (mut waiting_dag, mut waiting_not) = (None, None);
        let mut progress = false;
        for index in self.first_pending..self.checks.len() {
            let out_of_steps = |OutOfSteps| Stop(index, Reason::TooMuchWork, None);
            self.searcher.budget.spend(1).map_err(out_of_steps)?;
            if self.resolved[index] {
                continue;
            }
            let kind = self.checks[index].directive.kind;
            if kind != Kind::Dag {
                self.advance_to(self.deferred);
            }
            match self.search(index).map_err(out_of_steps)? {
                Some(found) => {
                    self.accept(index, found, waiting_dag)?;
                    // A `-NOT` ends at the next match, unless a `-DAG` before it is still waiting.
                    let passed = waiting_not.unwrap_or(index)..waiting_dag.unwrap_or(index);
                    self.resolved.get_mut(passed).unwrap_or_default().fill(true);
                    waiting_not = waiting_not.filter(|&not| !self.resolved[not]);
                    progress = true;
                }
                None if kind == Kind::Dag => waiting_dag = waiting_dag.or(Some(index)),
                None if kind == Kind::Not && waiting_dag.is_none() => {
                    waiting_not = waiting_not.or(Some(index))
                }
                None => break,
            }
        }
        while self.resolved.get(self.first_pending) == Some(&true) {
            self.first_pending += 1;
        }
        Ok(progress)
    }

    fn accept(
        &mut self,
        index: usize,
        found: Range<usize>,
        waiting_dag: Option<usize>,
    ) -> Result<(), Stop> {
        let kind = self.checks[index].directive.kind;
        let misplaced = match (kind, self.line - self.matched_line) {
            (Kind::Not, _) => Some(Reason::Excluded),
            (Kind::Same, 1..) => Some(Reason::NotOnSameLine),
            (Kind::Next, 0) => Some(Reason::OnSameLine),
            (Kind::Next, 2..) => Some(Reason::NotOnNextLine),
            _ => None,
        };
        if let Some(reason) = misplaced {
            return Err(Stop(index, reason, Some(found)));
        }
        if kind == Kind::Dag {
            self.deferred = self.deferred.max(found.end);
        } else if let Some(dag) = waiting_dag {
            return Err(Stop(dag, Reason::Overtaken, None));
        } else {
            self.advance_to(found.end);
        }
        self.resolved[index] = true;
        (self.matched_line, self.matched_end) = (self.line, found.end);
        self.matches.push(Match {
            directive: index,
            span: found,
        });
        Ok(())
    }

    fn values(&self, check: &'a Check) -> impl Iterator<Item = Option<&'a [u8]>> {
        check
            .pattern
            .uses
            .iter()
            .map(|name| self.variables.get(name.as_slice()).copied())
    }

    /// Looks for a directive's pattern in the rest of the line, and binds what it defines.
    fn search(&mut self, index: usize) -> Result<Option<Range<usize>>, OutOfSteps> {
        let check = &self.checks[index];
        let Some(values) = self.values(check).collect::<Option<Vec<_>>>() else {
            self.searcher.budget.spend(check.pattern.uses.len())?;
            return Ok(None);
        };
        let text = &self.input[self.rest.clone()];
        let Some(found) = self.searcher.find(&check.pattern, &values, text)? else {
            return Ok(None);
        };
        // A definition in an alternative that was not taken makes its variable empty.
        let defines = &check.pattern.defines;
        self.searcher.budget.spend(defines.len())?;
        self.variables
            .extend(defines.iter().map(|name| (&name[..], &text[..0])));
        for (definition, span) in found.captures {
            self.variables.insert(&defines[definition], &text[span]);
        }
        Ok(Some(
            self.rest.start + found.span.start..self.rest.start + found.span.end,
        ))
    }

    fn explain(&self, Stop(index, reason, found): Stop) -> Failure {
        let check = &self.checks[index];
        let values: Vec<_> = self.values(check).collect();
        let names = check.pattern.uses.iter().map(Vec::as_slice);
        let variables = Variable::list(names.zip(values.iter().copied()));
        let undefined = variables.iter().find(|variable| variable.value.is_none());
        // A `-DAG` is sought from the start of its group, whatever the others there have matched.
        let anchored = |found: &&Match| self.checks[found.directive].directive.kind != Kind::Dag;
        let start = match check.directive.kind {
            Kind::Dag => self
                .matches
                .iter()
                .rfind(anchored)
                .map_or(0, |found| found.span.end),
            _ => self.matched_end,
        };
        Failure {
            directive: check.directive.clone(),
            reason: match undefined {
                Some(variable) if reason != Reason::TooMuchWork => {
                    Reason::Undefined(variable.name.clone())
                }
                _ => reason,
            },
            searched: start..self.rest.end,
            found,
            sketch: check.pattern.sketch(&values),
            variables,
        }
    }
}
