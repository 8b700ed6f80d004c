//! Files, child processes and panics.

mod error;
pub(crate) mod files;
pub(crate) mod panic;
pub(crate) mod process;
pub(crate) mod program;

pub(crate) use error::Error;
