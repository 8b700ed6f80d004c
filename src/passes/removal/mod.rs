//! Passes that remove what nothing needs.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
