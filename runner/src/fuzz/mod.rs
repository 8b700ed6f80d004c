//! `fuzz`: from passes to a folder of small failing tests.
//!
//! A `campaign` goes in rounds. Each run of a round takes a job from the `supply`, and a `trial`
//! judges it and names the pass at fault. Between rounds, each fault whose cause is not among the
//! `causes` is reduced and written by `filing`. Runs learn of each other only there, so the results
//! do not depend on the number of cores.

mod campaign;
mod causes;
mod config;
mod corpus;
mod filing;
mod report;
mod supply;
mod trial;

pub(crate) use campaign::Campaign;
pub use config::FuzzConfig;
pub use report::{Finding, FindingKind, FuzzReport};
