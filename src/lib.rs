//! SPIR-V in pure Rust: an assembler, a disassembler, a verifier, an optimizer and an interpreter.
//! The `spvcheck` crate builds its test runner and its command on this one.
//!
//! ```
//! use spvcheck_engine::ir::Module;
//! use spvcheck_engine::passes::{Fuel, Pipeline, Registry};
//! use spvcheck_engine::{text, verify};
//!
//! let assembly = text::assemble(
//!     "OpCapability Shader
//!      OpCapability Linkage
//!      OpMemoryModel Logical GLSL450
//!      %int = OpTypeInt 32 1
//!      %unused = OpConstant %int 7",
//! )?;
//! let mut module = Module::from_words(&assembly.words)?;
//! assert!(verify::verify(&module).is_empty());
//!
//! let pipeline = Pipeline::parse(&Registry::builtin(), ["--eliminate-dead-const"])?;
//! pipeline.run(&mut module, Fuel::UNLIMITED)?;
//! assert!(!text::disassemble(&module.to_words())?.contains("OpConstant"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | optimize words in one call, as in a `build.rs` | [`optimize`] |
//! | read or write a module | [`text`], [`binary`], or [`interop`] for `rspirv` |
//! | look into one | [`ir`], with the opcodes and enumerants of [`grammar`] |
//! | write or run a pass | [`passes`], with the control flow, loops and effects of [`analysis`] |
//! | make shaders to try it on | [`generate`] |
//! | judge its output | [`verify`]; [`compare`] for the text, ids aside; [`interp`] for the behaviour |
//!
//! | Feature, on by default | Gives | Depends on |
//! |---|---|---|
//! | `interpreter` | [`interp`] | `rayon` |
//! | `generator` | [`generate`] | `fastrand` |
//! | `rspirv` | [`interop`] | `rspirv` |
//!
//! Nothing here prints: errors are data.
//!
//! Items that are hidden from this documentation serve the `spvcheck` crate. Do not rely on them:
//! they may change in any release.

#![cfg_attr(
    not(feature = "interpreter"),
    allow(
        dead_code,
        unused_imports,
        reason = "some of `eval` and `analysis` serves it alone"
    )
)]
#![cfg_attr(
    not(all(feature = "generator", feature = "interpreter", feature = "rspirv")),
    allow(
        rustdoc::broken_intra_doc_links,
        reason = "the manual describes every feature"
    )
)]

pub mod analysis;
pub mod binary;
pub mod compare;
#[cfg(feature = "interpreter")]
pub mod equiv;
mod eval;
#[cfg(feature = "generator")]
pub mod generate;
pub mod grammar;
#[cfg(feature = "rspirv")]
pub mod interop;
#[cfg(feature = "interpreter")]
pub mod interp;
pub mod ir;
mod optimize;
pub mod passes;
mod show;
pub mod text;
pub mod verify;

pub use optimize::{OptimizeError, OptimizeOptions, optimize};
