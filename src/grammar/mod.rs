//! SPIR-V's opcodes and enumerants, from Khronos' grammar.
//!
//! They are open numbers with named constants, so a value that the grammar lacks
//! can still be held, compared and reported. Each can give its [`Requirements`]: the capabilities,
//! extensions and version that it needs.

mod expected;
mod extended;
mod generated;
mod op;
mod operand;
mod requirements;

pub(crate) use expected::Expected;
pub use extended::Glsl;
pub(crate) use extended::{DebugOp, ExtInstInfo, ExtSet};
pub use generated::names::*;
pub(crate) use generated::tables::EnumKind;
pub use op::Op;
pub(crate) use op::{OpInfo, SPEC_CONSTANT_OPS};
pub(crate) use operand::{EnumInfo, Enumerant, Enumeration, OperandKind, OperandSpec, Quantifier};
pub use requirements::Requirements;

/// Every name that an operand can be spelled with: enumerants and extended instructions.
pub(crate) fn operand_names() -> impl Iterator<Item = &'static str> {
    let enumerants = generated::tables::ENUMS.iter().flat_map(|it| it.enumerants);
    let extended = ExtSet::ALL.iter().flat_map(|set| set.instructions());
    (enumerants.flat_map(Enumerant::names)).chain(extended.map(|info| info.name))
}

/// The registered name of the tool whose number is the high half of a header's generator word.
pub(crate) fn generator_name(tool: u16) -> Option<&'static str> {
    let mut generators = generated::tables::GENERATORS.iter();
    generators
        .find(|entry| entry.0 == tool)
        .map(|entry| entry.1)
}
