//! The states that a search has been in. Never entering one twice keeps it linear in the text.

use std::collections::HashSet;

use super::program::Fork;
use crate::limits::OutOfSteps;

/// With the search's own stack, these keep memory under half a gigabyte.
const MAX_WORDS: usize = 1 << 24;
const MAX_KEYED: usize = 1 << 21;

#[derive(Default)]
pub(super) struct Visited {
    forks: usize,
    /// The first position that `bits` covers.
    base: usize,
    /// One past the furthest position in `bits`.
    reach: usize,
    /// A bit for each position and fork, grown as far as the search goes.
    bits: Vec<u64>,
    /// Fork, position and captures, for the forks that a back-reference follows.
    keyed: HashSet<(usize, usize, u64)>,
}

impl Visited {
    pub(super) fn reset(&mut self, forks: usize, base: usize) {
        (self.forks, self.base, self.reach) = (forks, base, base);
        self.bits.clear();
        self.forget_keyed();
    }

    /// Moves on to a later start. What failed from an earlier one still fails, so it is kept
    /// for as long as it can be reached.
    pub(super) fn start_at(&mut self, start: usize) {
        if start >= self.reach {
            self.reset(self.forks, start);
        } else {
            self.forget_keyed();
        }
    }

    fn forget_keyed(&mut self) {
        if !self.keyed.is_empty() {
            // Clearing costs the table's capacity, so a large one is not kept.
            self.keyed.clear();
            self.keyed.shrink_to(64);
        }
    }

    /// Records a visit, and says whether it is the first.
    #[inline]
    pub(super) fn enter(
        &mut self,
        fork: Fork,
        at: usize,
        captures: u64,
    ) -> Result<bool, OutOfSteps> {
        if fork.needs_captures {
            if self.keyed.len() == MAX_KEYED {
                return Err(OutOfSteps);
            }
            return Ok(self.keyed.insert((fork.index, at, captures)));
        }
        let bit = (at - self.base)
            .saturating_mul(self.forks)
            .saturating_add(fork.index);
        let (word, mask) = (bit / 64, 1 << (bit % 64));
        if word >= self.bits.len() {
            if word >= MAX_WORDS {
                return Err(OutOfSteps);
            }
            self.bits.resize(word + 1, 0);
        }
        self.reach = self.reach.max(at + 1);
        let first = self.bits[word] & mask == 0;
        self.bits[word] |= mask;
        Ok(first)
    }

    /// How many words of memory the visits so far have touched.
    pub(super) fn words(&self) -> usize {
        self.bits.len()
    }
}
