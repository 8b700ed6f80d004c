//! Whether one module refines another.

#[allow(dead_code, reason = "the comparison is about to use it")]
mod interface;
mod probe;

pub use probe::{probe, probe_constants};
