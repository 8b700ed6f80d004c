//! The kinds of operands, and the enumerations that they draw on.

use std::fmt;

use super::EnumKind;
use super::generated::tables::ENUMS;

/// What an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OperandKind {
    /// The id of the result's type.
    ResultType,
    /// The id that the instruction defines.
    Result,
    /// Any other id.
    Id,
    /// A literal 32-bit unsigned integer.
    Integer,
    /// A literal 32-bit float.
    Float,
    /// A literal string, ended by a zero byte.
    String,
    /// A literal whose format and width come from a type: a constant's value or a switch case.
    Number,
    /// The number of an instruction in an extended set.
    ExtInstNumber,
    /// The operation of an `OpSpecConstantOp`.
    Opcode,
    /// An enumerant or a mask. Its parameters follow as operands of their own.
    Enum(EnumKind),
    /// In the grammar only: a [`Number`](Self::Number), then an id.
    PairNumberId,
    /// In the grammar only: an id, then an integer.
    PairIdInteger,
    /// In the grammar only: two ids.
    PairIdId,
}

impl OperandKind {
    /// Whether this is an id, the result type and the result included.
    #[inline]
    pub(crate) const fn is_id(self) -> bool {
        matches!(self, Self::ResultType | Self::Result | Self::Id)
    }
}

/// How many times an operand may appear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times.
    Many,
}

/// One entry in the grammar's operand list for an instruction or an enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OperandSpec {
    /// What it holds.
    pub kind: OperandKind,
    /// How many times it may appear.
    pub quantifier: Quantifier,
}

impl OperandSpec {
    pub(crate) const fn one(kind: OperandKind) -> Self {
        Self {
            kind,
            quantifier: Quantifier::One,
        }
    }
}

/// The type of an operand that holds an enumerant or a mask, such as `StorageClass`.
pub(crate) trait Enumeration: Copy {
    const KIND: EnumKind;

    fn from_word(word: u32) -> Self;

    fn word(self) -> u32;
}

/// The grammar's entry for an enumeration or a mask.
#[derive(Debug)]
pub(crate) struct EnumInfo {
    /// Its name, such as `StorageClass`.
    pub name: &'static str,
    /// Whether its values are bits that combine.
    pub is_mask: bool,
    /// Its values, in increasing order.
    pub enumerants: &'static [Enumerant],
}

/// One value of an enumeration, or one bit of a mask.
#[derive(Debug)]
pub(crate) struct Enumerant {
    /// The word that encodes it.
    pub value: u32,
    /// Its name.
    pub name: &'static str,
    /// Its other names, from the extensions that introduced it.
    pub aliases: &'static [&'static str],
    /// The operands that follow it.
    pub parameters: &'static [OperandSpec],
    /// Its row in the table of [`Requirements`](super::Requirements).
    pub requirements: u16,
}

impl Enumerant {
    /// Its name and its aliases.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

impl EnumKind {
    /// The grammar's entry.
    #[inline]
    pub(crate) fn info(self) -> &'static EnumInfo {
        &ENUMS[self as usize]
    }
}

impl EnumInfo {
    /// The enumerant with this value.
    pub(crate) fn by_value(&self, value: u32) -> Option<&'static Enumerant> {
        let index = self
            .enumerants
            .binary_search_by_key(&value, |entry| entry.value);
        self.enumerants.get(index.ok()?)
    }

    /// The enumerant with this name or alias.
    pub(crate) fn by_name(&self, name: &[u8]) -> Option<&'static Enumerant> {
        let mut enumerants = self.enumerants.iter();
        enumerants.find(|entry| entry.names().any(|known| known.as_bytes() == name))
    }

    /// The values that `word` stands for: each set bit of a mask, lowest first, or else itself.
    pub(crate) fn parts(&self, word: u32) -> impl Iterator<Item = u32> {
        let is_mask = self.is_mask;
        let mut rest = Some(word);
        std::iter::from_fn(move || {
            let bits = rest?;
            let part = if is_mask {
                bits & bits.wrapping_neg()
            } else {
                bits
            };
            rest = Some(bits ^ part).filter(|&bits| bits != 0);
            Some(part)
        })
    }

    /// Writes `word` as assembly spells it, with a number for what the grammar lacks.
    pub(super) fn write(&self, word: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.parts(word).enumerate() {
            let separator = if index == 0 { "" } else { "|" };
            match self.by_value(part) {
                Some(entry) => write!(f, "{separator}{}", entry.name)?,
                None => write!(f, "{separator}{part}")?,
            }
        }
        Ok(())
    }
}
