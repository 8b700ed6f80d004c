//! Transform, verify, compare.

pub(crate) mod behaviour;
pub(crate) mod flags;
pub(crate) mod limits;
mod tool;
mod transform;
pub(crate) mod verification;

pub(crate) use flags::{FlagError, Flags};
pub(crate) use tool::Tool;
pub(crate) use transform::{Engine, EngineArgs, Fault, FaultKind, Output, Transform, run_step};
