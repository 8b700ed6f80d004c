//! Passes over calls and returns.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
