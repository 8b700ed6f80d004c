//! Transform, verify, compare: the one judge of what passes do to a module.
//!
//! An [`Oracle`] verifies the input, runs the passes, verifies what each of them leaves and then the
//! words that were saved, and runs the module before and after. Its [`Judgement`] is data, which
//! `render` turns into a [`Failure`] for people. A [`Transform`] is the same without the comparison.
//! Code that has no inputs or outputs is judged again in a `probed` copy.

mod behaviour;
mod coverage;
mod engine;
mod failure;
mod fault;
pub(crate) mod flags;
mod judge;
pub(crate) mod limits;
mod probed;
mod probing;
pub(crate) mod relaxations;
mod render;
mod stages;
pub(crate) mod statement;
mod tool;
mod transform;
mod verification;
mod watchdog;

pub(crate) use behaviour::{Behaviour, Comparison, Difference};
pub use coverage::{Coverage, UncoveredBlock};
pub(crate) use coverage::{CoverageArgs, Reach};
pub(crate) use engine::{DEFAULT_TIMEOUT, Engine, EngineArgs};
pub use failure::Failure;
pub(crate) use failure::NextStep;
pub use fault::FaultKind;
pub(crate) use fault::{Fault, Mark};
pub(crate) use flags::{FlagError, Flags};
pub use judge::Execution;
pub(crate) use judge::{Judgement, Oracle};
pub(crate) use probing::Probing;
pub(crate) use tool::Tool;
pub(crate) use transform::{Output, Transform, verify_fully, verify_input};
