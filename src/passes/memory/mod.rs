//! Passes that turn variables into values, or shorten the way to them.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
