//! One word of an instruction: what it holds, and where it stands if it is an id.

use super::{Id, Inst};
use crate::binary::encode_string;

/// The operands of an instruction that has none, such as `OpReturn`.
pub const NO_OPERANDS: [Operand; 0] = [];

/// One word of an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A reference to a type, value, block or function.
    Id(Id),
    /// A number, an enumerant or four bytes of a string.
    Literal(u32),
}

impl Operand {
    /// The id, if this is one.
    pub fn id(self) -> Option<Id> {
        match self {
            Operand::Id(id) => Some(id),
            Operand::Literal(_) => None,
        }
    }

    /// The words of the literal string `text`, which ends at its first NUL if it has one.
    pub fn string(text: &str) -> Vec<Operand> {
        let mut words = Vec::new();
        let before_nul = text.split('\0').next().unwrap_or_default();
        encode_string(before_nul.as_bytes(), &mut words);
        words.into_iter().map(Operand::Literal).collect()
    }

    pub(super) fn word(self) -> u32 {
        match self {
            Operand::Id(Id(word)) | Operand::Literal(word) => word,
        }
    }
}

impl From<Id> for Operand {
    fn from(id: Id) -> Operand {
        Operand::Id(id)
    }
}

impl From<u32> for Operand {
    fn from(word: u32) -> Operand {
        Operand::Literal(word)
    }
}

/// One mention of an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// The instruction that mentions it.
    pub user: Inst,
    /// The index of the operand; `None` for the result type.
    pub operand: Option<usize>,
}

/// A pool word's place in the ring of its id's uses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub user: Inst,
    pub prev: u32,
    pub next: u32,
}

impl Link {
    pub const LITERAL: Link = Link {
        user: Inst::NONE,
        prev: 0,
        next: 0,
    };

    /// An id operand of `user` that is in no ring yet.
    pub fn id(user: Inst) -> Link {
        Link {
            user,
            prev: 0,
            next: 0,
        }
    }

    pub fn is_id(&self) -> bool {
        self.user != Inst::NONE
    }
}
