//! The operations whose operands may be regrouped.

use crate::grammar::Op;

/// An associative and commutative operation, and the one that undoes it.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub op: Op,
    pub inverse: Option<Op>,
}

impl Group {
    pub fn of(op: Op) -> Option<Group> {
        let (op, inverse) = match op {
            Op::IAdd | Op::ISub => (Op::IAdd, Some(Op::ISub)),
            Op::FAdd | Op::FSub => (Op::FAdd, Some(Op::FSub)),
            Op::FMul | Op::FDiv => (Op::FMul, Some(Op::FDiv)),
            Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => (op, None),
            _ => return None,
        };
        Some(Group { op, inverse })
    }
}
