//! Passes that fold, simplify and share values.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
