//! A test runner for SPIR-V transforms.

// Until every command has landed.
#![allow(dead_code)]

mod cli;
mod diagnostic;
mod diff;
mod files;
#[allow(unused_imports)] // Until the harness has landed.
mod lit;
mod module_diff;
mod process;
mod source;
mod terminal;

pub use cli::main;
