//! Ends a search early, where no input could tell the modules apart.
//!
//! Many transforms only move values about. A run that tracks expressions shows that: if both modules
//! branch on the same expressions of the inputs, and give the same expressions as results, then they
//! agree on every input that takes that path. Once the paths add up to all that there are, more inputs
//! would find nothing.

use crate::equiv::input::Inputs;
use crate::equiv::trial::Pair;

/// A path with more branches than this is one of too many.
const MAX_BRANCHES: u32 = 6;

pub(super) struct Proof {
    paths: Vec<u64>,
    /// A path through `n` branches is one part in `2^n`, and this counts what is left in the smallest parts.
    missing: u32,
    is_possible: bool,
}

impl Proof {
    /// An invocation that is run alone must be all that there is to see.
    pub fn new(pair: &Pair, is_wanted: bool) -> Self {
        let has_atomics = pair.programs.iter().any(|program| program.uses.atomics);
        Self {
            paths: Vec::new(),
            missing: 1 << MAX_BRANCHES,
            is_possible: is_wanted
                && !pair.launch.cooperates
                && !has_atomics
                && !pair.must_be_defined,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.is_possible && self.missing == 0
    }

    /// Adds the path of the last trial, which found nothing.
    pub fn extend(&mut self, pair: &mut Pair, inputs: &mut Inputs<'_>, allowance: u64) {
        let is_alone = inputs.recipe.solo.is_some() || pair.launch.width(&inputs.recipe) == 1;
        if !self.is_possible || self.missing == 0 || !is_alone {
            return;
        }
        // Whether a neighbour is there for a derivative depends on its path too.
        let most = if pair.launch.has_quads {
            0
        } else {
            MAX_BRANCHES
        };
        match pair
            .common_path(inputs, allowance)
            .filter(|&(_, branches)| branches <= most)
        {
            Some((path, _)) if self.paths.contains(&path) => {}
            Some((path, branches)) => {
                self.paths.push(path);
                self.missing = self.missing.saturating_sub(1 << (MAX_BRANCHES - branches));
            }
            None => self.is_possible = false,
        }
    }
}
