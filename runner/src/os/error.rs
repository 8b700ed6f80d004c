//! What the system would not do.

use std::io;
use std::path::Path;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot {action} {what}: {reason}")]
    Io {
        action: &'static str,
        what: String,
        reason: String,
    },
    #[error("{name} is larger than the limit of {limit} bytes")]
    TooLarge { name: String, limit: u64 },
}

impl Error {
    /// "cannot `action` `path`: `error`".
    pub(crate) fn io(action: &'static str, path: impl AsRef<Path>, error: &io::Error) -> Self {
        let reason = error.to_string();
        let reason = reason.split(" (os error").next().unwrap_or_default();
        Self::Io {
            action,
            what: path.as_ref().display().to_string(),
            reason: reason.to_owned(),
        }
    }
}
