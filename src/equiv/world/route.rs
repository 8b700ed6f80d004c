//! The way through a program of a run that tracks expressions, which is told where to go.

use crate::interp::machine::{Lane, Mask, Values};
use crate::interp::value::{Doubt, Value, mix};

/// At most the lanes of one quad take a route.
const LANES: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::equiv) struct Route {
    /// A bit for each branch on an expression in turn, set if it is to be taken.
    turns: u32,
    /// How many of those each lane has met.
    met: [u32; LANES],
    /// A hash of their expressions.
    pub conditions: u64,
    /// A hash of what the lanes have handed each other.
    pub exchanges: u64,
}

impl Route {
    const MAX_BRANCHES: u32 = 6;

    pub fn new(turns: u32) -> Self {
        Self {
            turns,
            ..Self::default()
        }
    }

    /// How many branches it has, unless those are too many.
    pub fn branches(&self) -> Option<u32> {
        let most = self.met.into_iter().max();
        most.filter(|&most| most <= Self::MAX_BRANCHES)
    }

    /// The way to go at a branch on the expression with this `hash`, if the route is not too long to say.
    pub(super) fn turn(&mut self, lane: Lane, hash: u64) -> Option<u64> {
        let earlier = self.met[lane % LANES];
        self.met[lane % LANES] += 1;
        self.conditions = mix((self.conditions, hash));
        (earlier < Self::MAX_BRANCHES).then(|| u64::from(self.turns >> earlier & 1))
    }

    pub(super) fn exchange(&mut self, values: &Values, lanes: &Mask) {
        for Value { bits, doubt } in lanes.iter().map(|lane| values.at(lane)) {
            self.exchanges = match doubt {
                Doubt::Expression(hash) => mix((self.exchanges, 0, hash)),
                Doubt::None => mix((self.exchanges, 1, bits)),
                // What this goes into is no expression either, and so proves nothing.
                _ => mix((self.exchanges, 2, std::mem::discriminant(&doubt))),
            };
        }
    }
}
