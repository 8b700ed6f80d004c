//! The output of `cargo xtask grammar`, and the shorthand that it is written in.

#![allow(missing_docs, non_upper_case_globals, clippy::upper_case_acronyms)]

use std::fmt;
use std::ops::Range;

use super::requirements::needs;
use super::{
    Class, DebugOp, EnumInfo, EnumKind, Enumerant, Enumeration, ExtInstInfo, Glsl, Op, OpInfo,
    OperandKind, OperandSpec, Quantifier, Requirements,
};

macro_rules! constants {
    ($kind:ident: $($name:ident = $value:literal,)*) => {
        #[allow(dead_code, reason = "the grammar names more than the engine uses")]
        impl $kind {
            $(pub const $name: Self = Self($value);)*
        }
    };
}

macro_rules! value_kind {
    ($kind:ident: $($items:tt)*) => {
        #[doc = concat!("A `", stringify!($kind), "` operand.")]
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $kind(pub u32);

        constants! { $kind: $($items)* }

        impl $kind {
            /// What a module needs to use it; `None` if the grammar lacks it. Ask a mask bit by bit.
            pub fn requirements(self) -> Option<&'static Requirements> {
                let entry = EnumKind::$kind.info().by_value(self.0)?;
                Some(Requirements::row(entry.requirements))
            }
        }

        impl Enumeration for $kind {
            const KIND: EnumKind = EnumKind::$kind;

            #[inline]
            fn from_word(word: u32) -> Self {
                Self(word)
            }

            #[inline]
            fn word(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                EnumKind::$kind.info().write(self.0, f)
            }
        }

        impl fmt::Debug for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

macro_rules! mask_kind {
    ($kind:ident: $($items:tt)*) => {
        value_kind! { $kind: $($items)* }

        impl $kind {
            /// Whether every bit of `other` is set.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $kind {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

#[rustfmt::skip]
pub(super) mod names;
#[rustfmt::skip]
pub(super) mod tables;

type Names = &'static [&'static str];
type Specs = &'static [OperandSpec];

const TYPE: OperandSpec = OperandSpec::one(OperandKind::ResultType);
const RESULT: OperandSpec = OperandSpec::one(OperandKind::Result);
const ID: OperandSpec = OperandSpec::one(OperandKind::Id);
const INT: OperandSpec = OperandSpec::one(OperandKind::Integer);
const FLOAT: OperandSpec = OperandSpec::one(OperandKind::Float);
const STRING: OperandSpec = OperandSpec::one(OperandKind::String);
const NUMBER: OperandSpec = OperandSpec::one(OperandKind::Number);
const EXT_INST: OperandSpec = OperandSpec::one(OperandKind::ExtInstNumber);
const OPCODE: OperandSpec = OperandSpec::one(OperandKind::Opcode);
const NUMBER_ID: OperandSpec = OperandSpec::one(OperandKind::PairNumberId);
const ID_INT: OperandSpec = OperandSpec::one(OperandKind::PairIdInteger);
const ID_ID: OperandSpec = OperandSpec::one(OperandKind::PairIdId);

const fn of(kind: EnumKind) -> OperandSpec {
    OperandSpec::one(OperandKind::Enum(kind))
}

const fn opt(spec: OperandSpec) -> OperandSpec {
    OperandSpec {
        quantifier: Quantifier::Optional,
        ..spec
    }
}

const fn many(spec: OperandSpec) -> OperandSpec {
    OperandSpec {
        quantifier: Quantifier::Many,
        ..spec
    }
}

const fn op(
    opcode: u16,
    name: &'static str,
    aliases: Names,
    class: Class,
    operands: Specs,
    requirements: u16,
) -> OpInfo {
    let has_type = matches!(operands, [TYPE, ..]);
    let has_result = matches!(operands, [RESULT, ..] | [_, RESULT, ..]);
    OpInfo {
        op: Op(opcode),
        name,
        aliases,
        class,
        has_type,
        has_result,
        operands,
        requirements,
        only_ids: only_ids(operands),
    }
}

const fn only_ids(operands: Specs) -> Range<usize> {
    let mut required = 0;
    while required < operands.len() && matches!(operands[required].quantifier, Quantifier::One) {
        required += 1;
    }
    let mut ids = 0;
    while ids < operands.len() && operands[ids].kind.is_id() {
        if matches!(operands[ids].quantifier, Quantifier::Many) {
            return required..usize::MAX;
        }
        ids += 1;
    }
    required..ids + 1
}

const fn ext(number: u32, name: &'static str, operands: Specs, requirements: u16) -> ExtInstInfo {
    ExtInstInfo {
        number,
        name,
        operands,
        requirements,
    }
}

const fn enumeration(
    name: &'static str,
    is_mask: bool,
    enumerants: &'static [Enumerant],
) -> EnumInfo {
    EnumInfo {
        name,
        is_mask,
        enumerants,
    }
}

const fn e(
    value: u32,
    name: &'static str,
    aliases: Names,
    parameters: Specs,
    requirements: u16,
) -> Enumerant {
    Enumerant {
        value,
        name,
        aliases,
        parameters,
        requirements,
    }
}
