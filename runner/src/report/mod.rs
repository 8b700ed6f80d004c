//! What the user reads: sources, diagnostics, diffs, the terminal and the exit status.

pub(crate) mod diagnostic;
pub(crate) mod diff;
pub(crate) mod mismatch;
pub(crate) mod module_diff;
pub(crate) mod source;
pub(crate) mod status;
pub(crate) mod terminal;
