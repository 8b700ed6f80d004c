//! Runs a program over a text, within a budget of steps.

use std::ops::{ControlFlow, Range};

use memchr::{memmem, memrchr};

use super::program::{Fork, SearchStep};
use super::visited::Visited;
use super::{Look, Program, is_word};
use crate::limits::{BYTES_PER_STEP, Budget, OutOfSteps, SETUP_STEPS};

/// The cost of a visit that goes through a hash table.
const HASH_STEPS: usize = 12;
const MAX_STACK: usize = 1 << 23;
const UNSET: usize = usize::MAX;

/// What to do when the present path fails.
enum Frame {
    /// Go on from `pc` at each position from `last` down to `first`.
    Retry {
        pc: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        value: usize,
        captures: u64,
    },
}

/// What one search runs, and on what.
#[derive(Clone, Copy)]
struct Task<'a> {
    program: &'a Program,
    values: &'a [&'a [u8]],
    text: &'a [u8],
    /// Where the match being tried begins.
    start: usize,
}

/// The budget and the scratch memory that all searches in one input share.
#[derive(Default)]
pub(crate) struct Searcher {
    budget: Budget,
    stack: Vec<Frame>,
    visited: Visited,
    slots: Vec<usize>,
    /// The slots of the best match so far.
    best: Vec<usize>,
    /// Names the present values of the slots that back-references read.
    captures: u64,
    last_captures: u64,
}

impl Searcher {
    pub(crate) fn new(max_steps: u64, input_length: usize) -> Self {
        Self {
            budget: Budget::new(max_steps, input_length),
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), OutOfSteps> {
        self.budget.spend(steps)
    }

    /// Finds the leftmost match in `text`, whose two ends count as the ends of a line.
    pub(crate) fn find(
        &mut self,
        program: &Program,
        values: &[&[u8]],
        text: &[u8],
    ) -> Result<Option<Range<usize>>, OutOfSteps> {
        let value_bytes: usize = values.iter().map(|value| value.len()).sum();
        self.spend(
            SETUP_STEPS + program.terms.len() + program.slots + value_bytes / BYTES_PER_STEP,
        )?;
        let required = program.required_text(values);
        if required.len() > text.len() {
            return Ok(None);
        }
        self.spend(required.len())?;
        let single_line = program.single_line && !values.iter().any(|value| value.contains(&b'\n'));
        self.visited.reset(program.forks, 0);
        self.slots.clear();
        self.slots.resize(program.slots, UNSET);

        let mut from = 0;
        while let Some(starts) = self.candidates(text, from, required, single_line)? {
            from = starts.end;
            for start in starts {
                let task = Task {
                    program,
                    values,
                    text,
                    start,
                };
                if let Some(end) = self.match_at(task)? {
                    if program.ambiguous {
                        self.give_each_term_its_longest(task, end)?;
                    }
                    return Ok(Some(start..end));
                }
            }
        }
        Ok(None)
    }

    /// What `group` captured in the last match.
    pub(crate) fn group(&self, group: usize) -> Option<Range<usize>> {
        span_of(&self.best, group)
    }

    /// The next positions where a match may start: those before the next `required` text.
    fn candidates(
        &mut self,
        text: &[u8],
        from: usize,
        required: &[u8],
        single_line: bool,
    ) -> Result<Option<Range<usize>>, OutOfSteps> {
        let Some(rest) = text.get(from..) else {
            return Ok(None);
        };
        if required.is_empty() {
            return Ok(Some(from..text.len() + 1));
        }
        let hit = memmem::find(rest, required);
        self.spend(SETUP_STEPS + required.len() + hit.unwrap_or(rest.len()) / BYTES_PER_STEP)?;
        Ok(hit.map(|hit| {
            let newline = if single_line {
                memrchr(b'\n', &rest[..hit])
            } else {
                None
            };
            from + newline.map_or(0, |at| at + 1)..from + hit + 1
        }))
    }

    /// Where the longest match from `task.start` ends.
    fn match_at(&mut self, task: Task<'_>) -> Result<Option<usize>, OutOfSteps> {
        self.visited.start_at(task.start);
        let mut best_end = None;
        self.explore(
            task,
            0..task.program.insts.len(),
            task.start,
            |searcher, end| {
                if best_end < Some(end) {
                    best_end = Some(end);
                    searcher.best.clone_from(&searcher.slots);
                }
                end == task.text.len()
            },
        )?;
        Ok(best_end)
    }

    /// Redoes the captures of a match by POSIX's rule: from left to right, each term takes the
    /// longest text that lets the others end at `end`.
    fn give_each_term_its_longest(&mut self, task: Task<'_>, end: usize) -> Result<(), OutOfSteps> {
        let Task {
            program, mut start, ..
        } = task;
        let mut ends = Vec::new();
        for (first, next) in program.term_ranges() {
            if let SearchStep::Save(slot) = program.insts[first] {
                self.best[slot] = start;
                continue;
            }
            ends.clear();
            self.visited.reset(program.forks, start);
            self.explore(task, first..next, start, |_, at| {
                ends.extend((at <= end).then_some(at));
                false
            })?;
            ends.sort_unstable();
            ends.dedup();
            // The match exists, so when all longer ends fail the shortest needs no test.
            while let [_, .., longest] = ends[..] {
                if self.explore(task, next..program.insts.len(), longest, |_, at| at == end)? {
                    break;
                }
                ends.pop();
            }
            start = ends.last().copied().unwrap_or(start);
        }
        Ok(())
    }

    /// Follows every path through `code` from position `at`, best first, calling `arrive` with
    /// where each ends. Stops, and says so, when `arrive` returns true.
    fn explore(
        &mut self,
        task: Task<'_>,
        code: Range<usize>,
        at: usize,
        mut arrive: impl FnMut(&mut Self, usize) -> bool,
    ) -> Result<bool, OutOfSteps> {
        self.stack.clear();
        let words = self.visited.words();
        let mut state = Some((code.start, at));
        while let Some((pc, at)) = state {
            self.spend(1)?;
            if pc == code.end {
                self.spend(self.slots.len() / BYTES_PER_STEP)?;
                if arrive(self, at) {
                    break;
                }
            } else if let ControlFlow::Continue(next) = self.step(task, pc, at)? {
                state = Some(next);
                continue;
            }
            state = self.backtrack();
        }
        self.spend(self.visited.words() - words)?;
        Ok(state.is_some())
    }

    /// Runs one instruction, giving the next and its position unless the path fails.
    #[inline]
    fn step(
        &mut self,
        task: Task<'_>,
        pc: usize,
        at: usize,
    ) -> Result<ControlFlow<(), (usize, usize)>, OutOfSteps> {
        let rest = &task.text[at..];
        let length = match task.program.insts[pc] {
            SearchStep::Text { ref bytes, fold } => self.compare(rest, bytes, fold)?,
            SearchStep::Value { index, fold } => self.compare(rest, task.values[index], fold)?,
            SearchStep::Set(ref set) => rest
                .first()
                .is_some_and(|&byte| set.contains(byte))
                .then_some(1),
            SearchStep::Look(look) => self.holds(look, task, at)?.then_some(0),
            SearchStep::BackReference(group) => match span_of(&self.slots, group) {
                Some(span) => self.compare(rest, &task.text[span], false)?,
                None => None,
            },
            SearchStep::Save(slot) => {
                self.save(slot, at, task.program.is_referenced(slot / 2))?;
                Some(0)
            }
            SearchStep::Jump(target) => return Ok(ControlFlow::Continue((target, at))),
            SearchStep::Split {
                first,
                second,
                fork,
            } => {
                if !self.enter(fork, at)? {
                    return Ok(ControlFlow::Break(()));
                }
                self.push(Frame::Retry {
                    pc: second,
                    first: at,
                    last: at,
                })?;
                return Ok(ControlFlow::Continue((first, at)));
            }
            SearchStep::Star { ref set, fork } => {
                let mut reached = None;
                for length in 0..=rest.len() {
                    if !self.enter(fork, at + length)? {
                        break;
                    }
                    reached = Some(length);
                    if !rest.get(length).is_some_and(|&byte| set.contains(byte)) {
                        break;
                    }
                }
                if let Some(length @ 1..) = reached {
                    self.push(Frame::Retry {
                        pc: pc + 1,
                        first: at,
                        last: at + length - 1,
                    })?;
                }
                reached
            }
        };
        Ok(length.map_or(ControlFlow::Break(()), |length| {
            ControlFlow::Continue((pc + 1, at + length))
        }))
    }

    fn backtrack(&mut self) -> Option<(usize, usize)> {
        loop {
            match self.stack.pop()? {
                Frame::Restore {
                    slot,
                    value,
                    captures,
                } => (self.slots[slot], self.captures) = (value, captures),
                Frame::Retry { pc, first, last } => {
                    if first < last {
                        self.stack.push(Frame::Retry {
                            pc,
                            first,
                            last: last - 1,
                        });
                    }
                    return Some((pc, last));
                }
            }
        }
    }

    fn push(&mut self, frame: Frame) -> Result<(), OutOfSteps> {
        if self.stack.len() == MAX_STACK {
            return Err(OutOfSteps);
        }
        self.stack.push(frame);
        Ok(())
    }

    #[inline]
    fn enter(&mut self, fork: Fork, at: usize) -> Result<bool, OutOfSteps> {
        self.spend(if fork.needs_captures { HASH_STEPS } else { 1 })?;
        self.visited.enter(fork, at, self.captures)
    }

    fn save(&mut self, slot: usize, at: usize, referenced: bool) -> Result<(), OutOfSteps> {
        let value = std::mem::replace(&mut self.slots[slot], at);
        // An empty loop saves the same position again, and must then be seen to make no progress.
        if value != at {
            self.push(Frame::Restore {
                slot,
                value,
                captures: self.captures,
            })?;
            if referenced {
                self.last_captures += 1;
                self.captures = self.last_captures;
            }
        }
        Ok(())
    }

    /// The length of `wanted`, if `rest` begins with it.
    #[inline]
    fn compare(
        &mut self,
        rest: &[u8],
        wanted: &[u8],
        fold: bool,
    ) -> Result<Option<usize>, OutOfSteps> {
        let Some(head) = rest.get(..wanted.len()) else {
            return Ok(None);
        };
        if !fold && head.first() != wanted.first() {
            return Ok(None);
        }
        self.spend(wanted.len() / BYTES_PER_STEP)?;
        let equal = if fold {
            head.eq_ignore_ascii_case(wanted)
        } else {
            head == wanted
        };
        Ok(equal.then_some(wanted.len()))
    }

    fn holds(&mut self, look: Look, task: Task<'_>, at: usize) -> Result<bool, OutOfSteps> {
        let (before, after) = (task.text[..at].last().copied(), task.text.get(at).copied());
        let (after_word, before_word) = (before.is_some_and(is_word), after.is_some_and(is_word));
        Ok(match look {
            Look::LineStart => matches!(before, None | Some(b'\n')),
            Look::LineEnd => matches!(after, None | Some(b'\n')),
            Look::WordStart => !after_word && before_word,
            Look::WordEnd => after_word && !before_word,
            Look::OutsideId if after_word && before_word => {
                let matched = &task.text[task.start..at];
                let sigil = matched.iter().rposition(|&byte| !is_word(byte));
                self.spend(matched.len() - sigil.unwrap_or(0))?;
                sigil.is_none_or(|sigil| matched[sigil] != b'%')
            }
            Look::OutsideId => true,
        })
    }
}

fn span_of(slots: &[usize], group: usize) -> Option<Range<usize>> {
    let (start, end) = (*slots.get(2 * group)?, *slots.get(2 * group + 1)?);
    (start <= end && end != UNSET).then_some(start..end)
}
