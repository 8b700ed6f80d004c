//! Everything about SPIR-V that spvcheck needs.

pub mod binary;
mod eval;
pub mod grammar;
