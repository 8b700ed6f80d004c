//! Core opcodes, found by number or by name through indexes built at compile time.

use std::fmt;
use std::ops::Range;

use super::generated::tables::OPS;
use super::{Class, OperandSpec};

/// An opcode. Any number can be held, even one that the grammar lacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(pub u16);

/// The grammar's entry for an opcode.
#[derive(Debug)]
pub(crate) struct OpInfo {
    /// The opcode.
    pub op: Op,
    /// Its name, with the `Op` prefix.
    pub name: &'static str,
    /// Its other names, from the extensions that introduced it.
    pub aliases: &'static [&'static str],
    /// The section of the specification that it belongs to.
    pub class: Class,
    /// Whether it has a result type.
    pub has_type: bool,
    /// Whether it has a result id.
    pub has_result: bool,
    /// All its operands, the result type and the result included.
    pub operands: &'static [OperandSpec],
    /// Its row in the table of [`Requirements`](super::Requirements).
    pub requirements: u16,
    /// The numbers of operands with which it is complete and has only ids.
    pub(crate) only_ids: Range<usize>,
}

impl Op {
    /// The grammar's entry, if it has one.
    #[inline]
    pub(crate) fn info(self) -> Option<&'static OpInfo> {
        OPS.get(usize::from(*BY_NUMBER.get(usize::from(self.0))?))
    }

    /// How many operands the grammar lists for it, the result type and the result included.
    #[doc(hidden)]
    pub fn listed_operands(self) -> Option<usize> {
        Some(self.info()?.operands.len())
    }

    /// The opcode with this name or alias, such as `OpIAdd`.
    pub(crate) fn from_name(name: impl AsRef<[u8]>) -> Option<Op> {
        OpInfo::from_name(name.as_ref()).map(|info| info.op)
    }

    /// The opcode with this name or alias, given without the `Op` prefix.
    pub(crate) fn from_bare_name(name: &[u8]) -> Option<Op> {
        Op::from_name([b"Op", name].concat())
    }

    /// Its name without the `Op` prefix.
    pub(crate) fn bare_name(self) -> Option<&'static str> {
        self.info()?.name.strip_prefix("Op")
    }

    /// The operands that follow this opcode in an `OpSpecConstantOp`, if it may appear there.
    pub(crate) fn spec_constant_operands(self) -> Option<&'static [OperandSpec]> {
        let info = self.info().filter(|_| SPEC_CONSTANT_OPS.contains(&self))?;
        info.operands.get(2..)
    }
}

impl OpInfo {
    /// Every opcode's entry, in increasing order.
    pub(crate) fn all() -> &'static [OpInfo] {
        OPS
    }

    /// Its name and its aliases.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    #[inline]
    pub(crate) fn from_name(name: &[u8]) -> Option<&'static OpInfo> {
        let mut slot = first_slot(name);
        loop {
            let info = OPS.get(usize::from(BY_NAME[slot]))?;
            if info.names().any(|known| known.as_bytes() == name) {
                return Some(info);
            }
            slot = (slot + 1) % NAME_SLOTS;
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info() {
            Some(info) => f.pad(info.name),
            None => write!(f, "opcode {}", self.0),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The operations that `OpSpecConstantOp` can hold. The specification lists them in prose only.
#[rustfmt::skip]
pub(crate) const SPEC_CONSTANT_OPS: &[Op] = &[
    Op::SConvert, Op::UConvert, Op::FConvert, Op::ConvertFToS, Op::ConvertSToF, Op::ConvertFToU,
    Op::ConvertUToF, Op::ConvertPtrToU, Op::ConvertUToPtr, Op::GenericCastToPtr,
    Op::PtrCastToGeneric, Op::Bitcast, Op::QuantizeToF16, Op::SNegate, Op::Not, Op::IAdd, Op::ISub,
    Op::IMul, Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod, Op::ShiftRightLogical,
    Op::ShiftRightArithmetic, Op::ShiftLeftLogical, Op::BitwiseOr, Op::BitwiseAnd, Op::BitwiseXor,
    Op::FNegate, Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::FMod, Op::VectorShuffle,
    Op::CompositeExtract, Op::CompositeInsert, Op::LogicalOr, Op::LogicalAnd, Op::LogicalNot,
    Op::LogicalEqual, Op::LogicalNotEqual, Op::Select, Op::IEqual, Op::INotEqual, Op::ULessThan,
    Op::SLessThan, Op::UGreaterThan, Op::SGreaterThan, Op::ULessThanEqual, Op::SLessThanEqual,
    Op::UGreaterThanEqual, Op::SGreaterThanEqual, Op::AccessChain, Op::InBoundsAccessChain,
    Op::PtrAccessChain, Op::InBoundsPtrAccessChain, Op::CooperativeMatrixLengthNV,
    Op::CooperativeMatrixLengthKHR,
];

/// An index past the end of `OPS`.
const ABSENT: u16 = u16::MAX;
const OPCODE_LIMIT: usize = OPS[OPS.len() - 1].op.0 as usize + 1;
const NAME_SLOTS: usize = 4096;

/// Each opcode's place in `OPS`.
static BY_NUMBER: [u16; OPCODE_LIMIT] = {
    let mut table = [ABSENT; OPCODE_LIMIT];
    let mut index = 0;
    while index < OPS.len() {
        table[OPS[index].op.0 as usize] = index as u16;
        index += 1;
    }
    table
};

/// An open-addressed hash table from names and aliases to places in `OPS`.
static BY_NAME: [u16; NAME_SLOTS] = {
    const fn insert(table: &mut [u16; NAME_SLOTS], name: &str, index: usize) {
        let mut slot = first_slot(name.as_bytes());
        while table[slot] != ABSENT {
            slot = (slot + 1) % NAME_SLOTS;
        }
        table[slot] = index as u16;
    }

    let mut table = [ABSENT; NAME_SLOTS];
    let mut index = 0;
    while index < OPS.len() {
        insert(&mut table, OPS[index].name, index);
        let mut aliases = OPS[index].aliases;
        while let [alias, rest @ ..] = aliases {
            insert(&mut table, alias, index);
            aliases = rest;
        }
        index += 1;
    }
    table
};

#[inline]
const fn first_slot(mut name: &[u8]) -> usize {
    let mut hash = 0usize;
    while let [byte, rest @ ..] = name {
        hash = hash.wrapping_mul(33).wrapping_add(*byte as usize);
        name = rest;
    }
    hash % NAME_SLOTS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_is_found_by_number_and_by_each_name() {
        for info in OpInfo::all() {
            assert_eq!(info.op.info().map(|found| found.name), Some(info.name));
            for name in info.names() {
                assert_eq!(Op::from_name(name), Some(info.op), "{name}");
            }
        }
        assert_eq!(Op::from_name("OpIAd"), None);
        assert_eq!(Op(9).to_string(), "opcode 9");
        assert_eq!(Op::IAdd.to_string(), "OpIAdd");
    }
}
