//! A test runner for SPIR-V transforms.
//!
//! A test is one `.spvasm` file: a module, the passes to run, and `; CHECK:` lines. The runner
//! matches the checks, verifies the output of every pass, and runs the shader before and after.
//!
//! To test passes of your own, give a test target `harness = false` and this `main`:
//!
//! ```no_run
//! # use spvcheck::engine::passes::Pass;
//! # const MY_PASS: Pass = Pass::new("my-pass", "does nothing", &[], |_| Ok(()));
//! fn main() -> std::process::ExitCode {
//!     spvcheck::Runner::new().pass(MY_PASS).test("corpus")
//! }
//! ```
//!
//! [`Runner::run`] gives the results as data instead, and [`Runner::fuzz`] looks for failing tests.
//! [`engine::passes`] shows how to write a pass, and [`with_rspirv`] runs one that is written on
//! `rspirv`'s module.

mod amber;
mod audit;
mod bless;
mod case;
mod cli;
mod conditions;
mod folder_config;
mod fuzz;
mod harness;
mod input;
mod library;
mod lit;
mod oracle;
mod os;
mod report;
mod triage;
#[cfg(feature = "vulkan")]
mod vulkan;

pub use amber::Device;
pub use fuzz::{Finding, FindingKind, FuzzConfig, FuzzReport};
pub use harness::{Config, TestOutcome, TestResult};
pub use library::{Runner, with_rspirv};
pub use oracle::{Coverage, Execution, Failure, FaultKind, UncoveredBlock};
pub use spvcheck_engine as engine;
