//! Exit statuses.

use std::process::ExitCode;

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Success = 0,
    /// A mismatch, an invalid module, a difference or a failed test.
    Negative = 1,
    /// Unusable input or usage. Every `Err` that a command returns ends this way.
    Unusable = 2,
    /// `equiv` could not decide.
    Inconclusive = 3,
}

impl Status {
    pub(crate) fn success_if(positive: bool) -> Self {
        if positive {
            Self::Success
        } else {
            Self::Negative
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
