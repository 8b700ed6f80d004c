//! Everything about SPIR-V that spvcheck needs.

mod analysis;
pub mod binary;
pub mod compare;
mod eval;
pub mod grammar;
pub mod interop;
pub mod interp;
pub mod ir;
pub mod passes;
pub mod text;
pub mod verify;
