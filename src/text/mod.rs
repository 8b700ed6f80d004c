//! SPIR-V as text. Words go in and words come out, with no IR between, so malformed modules work too.
//!
//! ```
//! use spvcheck_engine::text::{Disassembler, IdStyle, assemble};
//!
//! let assembly = assemble("%word = OpTypeInt 32 0")?;
//! let plain = Disassembler::new().header(false).indent(false);
//! assert_eq!(plain.to_string(&assembly.words)?, "%uint = OpTypeInt 32 0\n");
//! let as_written = plain.ids(IdStyle::Named(&assembly.names));
//! assert_eq!(as_written.to_string(&assembly.words)?, "%word = OpTypeInt 32 0\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assemble;
mod disassemble;
pub mod dump;
mod error;
mod friendly;
pub(crate) mod literal;
mod naming;
mod suggest;
mod target_env;
#[cfg(test)]
mod tests;

pub use crate::binary::names::IdNames;
pub use assemble::{Assembler, Assembly, Origin, assemble};
pub use disassemble::{Disassembler, IdStyle, disassemble};
pub use error::{TextError, TextErrorKind};
#[doc(hidden)]
pub use suggest::{begins_opcode, is_part_of_name, nearest_opcode};
pub use target_env::{TargetEnv, UnknownTargetEnv};
