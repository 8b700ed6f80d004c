//! Which lanes took the path that every device would take.
//!
//! A lane *forks* where it branches on a comparison that precision could tip. If it forks only a few
//! times, its other paths can be run too. A lane is *shaky* if it has acted on any other doubt, or has
//! cooperated with a lane that is in doubt, and nothing that it does is judged.

use crate::interp::machine::{Lane, Mask};

/// A path for one lane.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::equiv) struct Fork {
    pub lane: Lane,
    /// A bit for each of its forks in turn, set to go the other way.
    pub turns: u32,
}

#[derive(Default)]
pub(in crate::equiv) struct Paths {
    pub shaky: Mask,
    /// Those of them that have branched on an undefined value.
    pub strayed: Mask,
    /// How often each lane has forked. Empty if none has.
    forks: Vec<u32>,
    plan: Fork,
    width: usize,
    /// The widest cooperation since a lane last came into doubt, or `usize::MAX` if none is.
    spread_over: usize,
}

impl Paths {
    /// The most forks whose paths are all run.
    pub const MAX_FORKS: u32 = 3;

    pub fn restart(&mut self, width: usize, plan: Fork) {
        self.forks.clear();
        (self.shaky, self.strayed) = (Mask::none(width), Mask::none(width));
        (self.plan, self.width, self.spread_over) = (plan, width, usize::MAX);
    }

    pub fn forks(&self, lane: Lane) -> u32 {
        self.forks.get(lane).copied().unwrap_or(0)
    }

    /// Whether the lane has not forked and is not shaky.
    pub fn is_sure(&self, lane: Lane) -> bool {
        !self.shaky.contains(lane) && self.forks(lane) == 0
    }

    /// Whether that holds of every lane.
    pub fn is_firm(&self) -> bool {
        self.spread_over == usize::MAX
    }

    pub fn shake(&mut self, lane: Lane) {
        self.shaky.insert(lane);
        self.spread_over = 0;
    }

    pub fn shake_all(&mut self) {
        if self.spread_over != self.width {
            (self.shaky, self.spread_over) = (Mask::from_fn(self.width, |_| true), self.width);
        }
    }

    pub(super) fn stray(&mut self, lane: Lane) {
        self.strayed.insert(lane);
        self.shake(lane);
    }

    /// Tells whether the lane is to go the other way.
    pub(super) fn fork(&mut self, lane: Lane) -> bool {
        self.forks.resize(self.width, 0);
        let earlier = self.forks[lane];
        (self.forks[lane], self.spread_over) = (earlier + 1, 0);
        if earlier >= Self::MAX_FORKS {
            self.shaky.insert(lane);
            return false;
        }
        lane == self.plan.lane && self.plan.turns >> earlier & 1 != 0
    }

    /// Each `span` lanes in a row have cooperated, so the doubt of one is that of all.
    pub(super) fn spread(&mut self, span: usize) {
        if span <= self.spread_over {
            return;
        }
        self.spread_over = span;
        for first in (0..self.width).step_by(span) {
            let group = first..self.width.min(first + span);
            if group.clone().any(|lane| !self.is_sure(lane)) {
                group.for_each(|lane| self.shaky.insert(lane));
            }
        }
    }
}
