//! What SPIR-V's instructions and operands look like: static tables made from Khronos' grammar.
//!
//! Opcodes and enumerants are open numbers with named constants, so a value that the tables lack
//! can still be held, compared and reported.

mod expected;
mod extended;
mod generated;
mod op;
mod operand;

pub(crate) use expected::Expected;
pub use extended::{DebugOp, ExtInstInfo, ExtSet, Glsl};
pub use generated::names::*;
pub use generated::tables::EnumKind;
pub(crate) use op::SPEC_CONSTANT_OPS;
pub use op::{Op, OpInfo};
pub use operand::{EnumInfo, Enumerant, OperandKind, OperandSpec, Quantifier};

/// The registered name of the tool whose number is the high half of a header's generator word.
pub fn generator_name(tool: u16) -> Option<&'static str> {
    let mut generators = generated::tables::GENERATORS.iter();
    generators
        .find(|entry| entry.0 == tool)
        .map(|entry| entry.1)
}
