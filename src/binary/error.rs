//! Why words could not be read.

use crate::grammar::Op;

/// A fault in a binary module, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message(by_number))]
#[non_exhaustive]
pub struct BinaryError {
    /// The index of the first word of the instruction at fault.
    pub offset: usize,
    /// What is wrong.
    pub kind: BinaryErrorKind,
}

/// What is wrong with a binary module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BinaryErrorKind {
    #[error("the module ends inside its five-word header")]
    IncompleteHeader,
    #[error("{0:#010x} is not SPIR-V's magic number")]
    BadMagic(u32),
    #[error("the module's size is not a multiple of four bytes")]
    PartialWord,
    #[error("{0} has a word count of zero")]
    ZeroWordCount(Op),
    #[error("{op} has {stated} words, but the module has only {left} left")]
    Truncated { op: Op, stated: usize, left: usize },
    #[error("opcode {0} is not in the SPIR-V grammar")]
    UnknownOpcode(u16),
    #[error("{0} lacks an operand")]
    MissingOperand(Op),
    #[error("{op} has {stated} words, but its operands end after {used}")]
    ExtraWords { op: Op, stated: usize, used: usize },
    #[error("{0} has an id of zero")]
    ZeroId(Op),
    #[error("{0} has a string with no terminator")]
    UnterminatedString(Op),
    #[error("{value} is not a known {kind}")]
    UnknownEnumerant { kind: &'static str, value: u32 },
    #[error("{0:?} is not a known extended instruction set")]
    UnknownExtSet(String),
    #[error("{}", self.message(by_number))]
    NotAnExtSet(u32),
    #[error("the extended set has no instruction {0}")]
    UnknownExtInst(u32),
    #[error("{0} is not an operation that OpSpecConstantOp can hold")]
    BadSpecConstantOp(u32),
    #[error("{}", self.message(by_number))]
    NotANumberType(u32),
    #[error("{}", self.message(by_number))]
    BadSelector(u32),
    #[error("the module's text is longer than the limit of {0} bytes")]
    TextTooLong(usize),
}

impl BinaryError {
    /// What is wrong, and where. `spell` writes an id, `%` included, given its number.
    pub fn message(&self, spell: impl FnMut(u32) -> String) -> String {
        format!("at word {}: {}", self.offset, self.kind.message(spell))
    }

    /// Whether the instruction is whole, but one that the grammar lacks.
    pub(crate) fn is_unknown_instruction(&self) -> bool {
        matches!(
            self.kind,
            BinaryErrorKind::UnknownOpcode(_) | BinaryErrorKind::UnknownExtInst(_)
        )
    }
}

/// Spells an id as its number, as the `Display` of an error does.
pub(crate) fn by_number(number: u32) -> String {
    format!("%{number}")
}

impl BinaryErrorKind {
    /// What is wrong. `spell` writes an id, `%` included, given its number.
    pub fn message(&self, mut spell: impl FnMut(u32) -> String) -> String {
        match *self {
            Self::NotAnExtSet(set) => {
                format!("{} is not the result of an OpExtInstImport", spell(set))
            }
            Self::NotANumberType(ty) => format!(
                "the type of a constant, {}, is not a scalar integer or float type",
                spell(ty)
            ),
            Self::BadSelector(selector) => format!(
                "the selector of an OpSwitch, {}, is not a scalar integer value",
                spell(selector)
            ),
            _ => self.to_string(),
        }
    }

    pub(crate) fn at(self, offset: usize) -> BinaryError {
        BinaryError { offset, kind: self }
    }
}
