//! A test file with `PASSES` lines: its directives, its variants, and what each must give.
//!
//! [`Case::input`] and [`Case::oracle`] prepare a variant, the oracle judges it, and [`Expectations`]
//! says whether that is what the file states. [`run`] does all of this; other commands use the parts.

mod checks;
mod comments;
mod directives;
mod execute;
mod expectations;
mod file;
#[cfg(test)]
mod fuzz_tests;
mod golden;
mod impossible;
mod near_miss;
mod patterns;
mod run;
mod script;

pub(crate) use directives::{CHECK, Directive, Keyword};
pub(crate) use execute::Execute;
pub(crate) use expectations::{Expectations, transform_failure};
pub(crate) use file::{Case, TestKind, TestLimits, Variant};
pub(crate) use run::run;
pub(crate) use script::ScriptChecks;
