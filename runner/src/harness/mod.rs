//! Runs a corpus, one test a file.
//!
//! A [`Tester`] takes a [`Config`] and gives results as data. `suite` is one user of it, which reads
//! flags and prints as libtest does.

mod config;
mod discover;
mod events;
mod github;
mod junit;
mod launcher;
mod options;
mod overdue;
mod results;
mod script;
mod shard;
mod suite;
mod summary;
mod tester;
#[cfg(test)]
mod tests;
mod watch;

pub use config::Config;
pub(crate) use discover::{TestFile, discover};
pub(crate) use launcher::Launcher;
pub(crate) use options::{Options, ParamArgs};
pub use results::{TestOutcome, TestResult};
pub(crate) use script::Script;
pub(crate) use suite::run;
pub(crate) use tester::Tester;
