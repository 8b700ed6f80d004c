//! How a `RUN:` line can end badly.

use std::io;

/// Why a line did not succeed.
pub(super) enum Stop {
    /// A command ended badly. What follows `||` or `;` still runs.
    Failed(String),
    /// A command could not start, which `not` does not turn into success.
    Refused(String),
    /// Time ran out or the system failed us, so there is no verdict.
    Abandoned(String),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Abandoned(format!("cannot run the line: {error}"))
    }
}
