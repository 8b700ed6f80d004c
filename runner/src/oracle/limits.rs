//! The flags that bound execution.

use spvcheck_engine::interp::{Error, Limits};

use crate::os::files;

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub(crate) struct LimitArgs {
    /// Stop an invocation after this many steps [default: 20000000 for a script, 1000000 for `equiv`, 100000 for a test's comparison]
    #[arg(long, value_name = "N")]
    pub(crate) max_steps: Option<u64>,

    /// The memory that a shader or a script's buffers may take; K, M and G suffixes are allowed [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = files::parse_size)]
    pub(crate) max_memory: Option<u64>,

    /// The invocations that a dispatch may have [default: 16777216]
    #[arg(long, value_name = "N")]
    pub(crate) max_invocations: Option<u64>,
}

impl LimitArgs {
    /// `limits`, but for the flags that were given.
    pub(crate) fn over(self, mut limits: Limits) -> Limits {
        limits.steps = self.max_steps.unwrap_or(limits.steps);
        limits.memory = self.max_memory.unwrap_or(limits.memory);
        limits.invocations = self.max_invocations.unwrap_or(limits.invocations);
        limits
    }
}

/// How to raise the limit that `error` is about, if it is about one.
pub(crate) fn advice(error: &Error) -> Option<&'static str> {
    match error {
        Error::StepLimit(_) => Some("--max-steps raises the limit"),
        Error::MemoryLimit(_) => Some("--max-memory raises the limit"),
        Error::InvocationLimit(_) => Some("--max-invocations raises the limit"),
        _ => None,
    }
}
