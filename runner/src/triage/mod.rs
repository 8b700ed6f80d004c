//! From a fault to its cause: `bisect`, `trace` and `reduce`.
//!
//! All three work on [`Job`]s. A job is one module with its passes, whichever kind of file it came from.

pub(crate) mod bisect;
mod commit_test;
mod git;
mod job;
mod probe;
pub(crate) mod reduce;
mod split;
pub(crate) mod trace;

pub(crate) use commit_test::CommitTest;
pub(crate) use job::{Job, Subject, SubjectArgs, SubjectFile};
pub(crate) use probe::{Probe, stop_if_interrupted};
pub(crate) use split::single_passes;
