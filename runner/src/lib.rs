//! A test runner for SPIR-V transforms.

// Until every command has landed.
#![allow(dead_code)]

mod audit;
mod batch;
mod bless;
mod case;
mod cli;
mod diagnostic;
mod diff;
mod execution;
mod files;
mod harness;
mod input;
mod library;
mod lit;
mod mismatch;
mod module_diff;
mod panic;
mod process;
mod source;
mod terminal;
mod transform;
mod verification;

pub use library::{Runner, with_rspirv};
pub use spvcheck_engine as engine;
