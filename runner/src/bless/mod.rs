//! Writes or refreshes what a test expects: its checks, its golden files or its stated results.
//!
//! Nothing is written until the passes' output has been verified, has been run against the input,
//! and has met the new expectations.

mod change;
mod checks;
mod claims;
mod edit;
mod execute;
mod generate;
mod golden;
mod listing;
mod plan;
mod select;
mod transformed;

pub(crate) use change::Change;
pub(crate) use checks::Mode;
pub(crate) use claims::Claims;
pub(crate) use golden::test_body;
pub(crate) use plan::Plan;
