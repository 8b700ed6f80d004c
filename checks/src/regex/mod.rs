//! The regex engine of both dialects.
//!
//! FileCheck needs leftmost-longest matches and back-references, which the `regex` crate does not
//! have, and a test suite needs thousands of patterns that each run once, so compiling must cost
//! next to nothing. A pattern becomes a few instructions, with its literal text and its variables
//! compared directly, and runs on a backtracker that visits no state twice.

mod allowance;
mod node;
pub(crate) mod posix;
mod program;
pub(crate) mod re2;
mod search;
mod visited;

pub(crate) use allowance::{Allowance, limit_pattern_parts, limit_pattern_text};
pub(crate) use node::{ByteSet, Look, Node, is_word};
pub(crate) use program::{Preference, Program};
pub(crate) use search::{OutOfSteps, Searcher};
