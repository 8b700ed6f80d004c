//! The search behind FileCheck's dialect.
//!
//! FileCheck needs leftmost-longest matches and back-references, which the `regex` crate does not
//! have. A pattern becomes a few instructions, with its literal text and its variables compared
//! directly, and runs on a backtracker that visits no state twice.

mod node;
mod parse;
mod program;
mod search;
mod visited;

pub(crate) use node::{ByteSet, Look, Node, is_word};
pub(crate) use parse::parse;
pub(crate) use program::Program;
pub(crate) use search::Searcher;
