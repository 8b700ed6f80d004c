//! A summary of where an instruction's operands come from, which rules out most rules at once.

use super::Site;
use super::group::Group;
use crate::grammar::Op;
use crate::ir::Id;

/// A set of things that hold for one of the first two operands.
#[derive(Clone, Copy)]
pub(super) struct OperandHints(u8);

impl OperandHints {
    pub const ALWAYS: OperandHints = OperandHints(1);
    pub const CONSTANT: OperandHints = OperandHints(1 << 1);
    /// The two are one value.
    pub const SAME: OperandHints = OperandHints(1 << 2);
    pub const SELECT: OperandHints = OperandHints(1 << 3);
    pub const NEGATION: OperandHints = OperandHints(1 << 4);
    /// An associative operation, or the inverse of one.
    pub const NESTED: OperandHints = OperandHints(1 << 5);
    pub const CAST: OperandHints = OperandHints(1 << 6);

    pub fn of(site: &Site<'_>) -> OperandHints {
        let base = if site.a == site.b {
            OperandHints::ALWAYS.or(OperandHints::SAME)
        } else {
            OperandHints::ALWAYS
        };
        base.or(OperandHints::of_operand(site, site.a))
            .or(OperandHints::of_operand(site, site.b))
    }

    #[inline]
    fn of_operand(site: &Site<'_>, id: Id) -> OperandHints {
        match site.op_of(id) {
            Op::Select => OperandHints::SELECT,
            Op::SNegate | Op::FNegate => OperandHints::NEGATION,
            Op::Bitcast => OperandHints::CAST,
            op if Group::of(op).is_some() => OperandHints::NESTED,
            _ if site.is_constant(id) => OperandHints::CONSTANT,
            _ => OperandHints::ALWAYS,
        }
    }

    pub const fn or(self, other: OperandHints) -> OperandHints {
        OperandHints(self.0 | other.0)
    }

    pub fn meets(self, other: OperandHints) -> bool {
        self.0 & other.0 != 0
    }
}
