//! Everything about SPIR-V that spvcheck needs.

pub mod binary;
pub mod grammar;
