//! A summary of where an instruction's operands come from, which rules out most rules at once.

use super::Site;
use super::reassociate::Group;
use crate::grammar::Op;
use crate::ir::Id;

/// A set of things that hold for one of the first two operands.
#[derive(Clone, Copy)]
pub(super) struct Cues(u8);

impl Cues {
    pub const ALWAYS: Cues = Cues(1);
    pub const CONSTANT: Cues = Cues(1 << 1);
    /// The two are one value.
    pub const SAME: Cues = Cues(1 << 2);
    pub const SELECT: Cues = Cues(1 << 3);
    pub const NEGATION: Cues = Cues(1 << 4);
    /// An associative operation, or the inverse of one.
    pub const NESTED: Cues = Cues(1 << 5);
    pub const CAST: Cues = Cues(1 << 6);

    pub fn of(site: &Site<'_>) -> Cues {
        let base = if site.a == site.b {
            Cues::ALWAYS.or(Cues::SAME)
        } else {
            Cues::ALWAYS
        };
        base.or(Cues::of_operand(site, site.a))
            .or(Cues::of_operand(site, site.b))
    }

    #[inline]
    fn of_operand(site: &Site<'_>, id: Id) -> Cues {
        match site.op_of(id) {
            Op::Select => Cues::SELECT,
            Op::SNegate | Op::FNegate => Cues::NEGATION,
            Op::Bitcast => Cues::CAST,
            op if Group::of(op).is_some() => Cues::NESTED,
            _ if site.is_constant(id) => Cues::CONSTANT,
            _ => Cues::ALWAYS,
        }
    }

    pub const fn or(self, other: Cues) -> Cues {
        Cues(self.0 | other.0)
    }

    pub fn meets(self, other: Cues) -> bool {
        self.0 & other.0 != 0
    }
}
