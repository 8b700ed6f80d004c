//! The comparison's own interpreter.
#![allow(dead_code)]

mod cell;
mod compare;
mod lockstep;
mod lower;
mod machine;
mod place;
mod program;
mod rule;
mod schedule;

use super::{Stage, error};
pub use compare::{Difference, Options, Reason, Side, Verdict, compare};
