//! Operands of several words: strings, and the arguments that follow an enumerant or a mask.

use std::fmt;

use super::read::{Cursor, Read};
use crate::binary::{decode_string, string_bytes, string_words};
use crate::grammar::{EnumKind, Enumeration, ImageOperands, MemoryAccess};
use crate::ir::{Id, Ids, Inst, Module, Operand};

/// A literal string. It displays with any bytes that are not UTF-8 replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text<'a>(&'a [u32]);

impl Text<'_> {
    /// Its bytes, without the zero that ends it.
    pub fn to_bytes(self) -> Vec<u8> {
        decode_string(self.0)
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        string_bytes(self.0).eq(other.bytes())
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.to_bytes()))
    }
}

impl<'a> Read<'a> for Text<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Self {
        let words = string_words(cursor.rest());
        // A string has at least one word.
        u32::read(cursor);
        cursor.at += words.len().saturating_sub(1);
        Text(words)
    }
}

/// The last operands of an instruction, where an earlier one says which are ids and which literals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arguments<'a>(&'a [u32]);

impl<'a> Arguments<'a> {
    /// All of them, as literals.
    pub fn literals(self) -> &'a [u32] {
        self.0
    }

    /// All of them, as ids.
    pub fn ids(self) -> Ids<'a> {
        Ids(self.0)
    }

    /// The string that they begin with.
    pub fn text(self) -> Text<'a> {
        Text(string_words(self.0))
    }

    /// Each id with the literal after it, as `OpGroupMemberDecorate` lists structs and members.
    pub fn id_literal_pairs(self) -> impl Iterator<Item = (Id, u32)> + Clone + 'a {
        self.0.chunks_exact(2).map(|pair| (Id(pair[0]), pair[1]))
    }
}

impl<'a> Read<'a> for Arguments<'a> {
    #[inline]
    fn read(cursor: &mut Cursor<'a>) -> Self {
        Arguments(Read::read(cursor))
    }
}

/// Image operands or memory operands: a mask, and the arguments that its bits call for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Masked<'a, M> {
    /// The mask; empty if the instruction has none.
    pub mask: M,
    /// Where the first argument is among the instruction's operands; 0 if there is no mask.
    start: usize,
    arguments: &'a [u32],
}

/// How many arguments the bits of `mask` call for.
fn argument_count(kind: EnumKind, mask: u32) -> usize {
    let bits = kind.info().parts(mask);
    bits.filter_map(|bit| kind.info().by_value(bit))
        .map(|bit| bit.parameters.len())
        .sum()
}

impl<'a, M: Enumeration> Read<'a> for Masked<'a, M> {
    #[inline]
    fn read(cursor: &mut Cursor<'a>) -> Self {
        let Some(mask) = Option::<M>::read(cursor) else {
            return Masked::default();
        };
        let (start, rest) = (cursor.at, cursor.rest());
        cursor.at += argument_count(M::KIND, mask.word());
        Masked {
            mask,
            start,
            arguments: rest.get(..cursor.at - start).unwrap_or(rest),
        }
    }
}

impl<M: Enumeration> Default for Masked<'_, M> {
    fn default() -> Self {
        Masked {
            mask: M::from_word(0),
            start: 0,
            arguments: &[],
        }
    }
}

#[expect(private_bounds, reason = "the views hold only the two masks below")]
impl<'a, M: Enumeration> Masked<'a, M> {
    /// Whether the instruction has the mask, even an empty one.
    pub fn is_present(self) -> bool {
        self.start != 0
    }

    /// The arguments of `bit`; none if it is not set.
    pub fn arguments(self, bit: M) -> Arguments<'a> {
        let count = argument_count(M::KIND, self.mask.word() & bit.word());
        let words = self.arguments.get(self.skipped(bit)..).unwrap_or_default();
        Arguments(words.get(..count).unwrap_or(words))
    }

    /// The index among the instruction's operands of the first argument of `bit`, if it has one.
    pub fn position(self, bit: M) -> Option<usize> {
        self.id(bit).map(|_| self.start + self.skipped(bit))
    }

    /// How many arguments come before those of `bit`.
    fn skipped(self, bit: M) -> usize {
        argument_count(M::KIND, self.mask.word() & bit.word().wrapping_sub(1))
    }

    fn id(self, bit: M) -> Option<Id> {
        if self.mask.word() & bit.word() == 0 {
            return None;
        }
        self.arguments(bit).ids().get(0)
    }
}

macro_rules! id_arguments {
    ($mask:ident: $($name:ident = $bit:ident),*) => {
        impl Masked<'_, $mask> {$(
            #[doc = concat!("The argument of `", stringify!($bit), "`.")]
            pub fn $name(self) -> Option<Id> {
                self.id($mask::$bit)
            }
        )*}
    };
}

id_arguments! { ImageOperands:
    bias = Bias, lod = Lod, const_offset = ConstOffset, offset = Offset,
    const_offsets = ConstOffsets, offsets = Offsets, sample = Sample, min_lod = MinLod,
    available_scope = MakeTexelAvailable, visible_scope = MakeTexelVisible
}

id_arguments! { MemoryAccess:
    available_scope = MakePointerAvailable, visible_scope = MakePointerVisible
}

impl Masked<'_, ImageOperands> {
    /// The arguments of `Grad`: the derivatives in x and in y.
    pub fn grad(self) -> Option<(Id, Id)> {
        self.arguments(ImageOperands::Grad).ids().pairs().next()
    }
}

impl Masked<'_, MemoryAccess> {
    /// The argument of `Aligned`.
    pub fn alignment(self) -> Option<u32> {
        let arguments = self.arguments(MemoryAccess::Aligned);
        arguments.literals().first().copied()
    }
}

impl Module {
    /// The mask and the arguments of `masked`, which `inst` has, with the bits `plain` set too, and
    /// each bit of `with_id` given its one argument.
    pub(crate) fn masked_with<M: Enumeration>(
        &self,
        inst: Inst,
        masked: Masked<'_, M>,
        plain: M,
        with_id: &[(M, Id)],
    ) -> Vec<Operand> {
        let old = self.operands(inst).skip(masked.start);
        let mut arguments: Vec<Operand> = old.take(masked.arguments.len()).collect();
        let mut mask = masked.mask.word() | plain.word();
        for &(bit, id) in with_id {
            if mask & bit.word() == 0 {
                let before = argument_count(M::KIND, mask & (bit.word() - 1));
                arguments.insert(before.min(arguments.len()), id.into());
                mask |= bit.word();
            }
        }
        arguments.insert(0, mask.into());
        arguments
    }
}
