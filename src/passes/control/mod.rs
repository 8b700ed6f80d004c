//! Passes over branches, blocks and loops.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
