//! Keeps an access chain valid when one of its indices becomes a negative constant.
//!
//! Such an index is legal as long as it is computed, and harmless on a path that never runs, but
//! `spirv-val` refuses it as a signed constant. Indices are read as signed whatever their type, so
//! the unsigned constant with the same bits means the same.

use super::Editor;
use crate::grammar::Op;
use crate::ir::{Id, Inst, Type, ops};

impl Editor<'_> {
    /// The id with which `user` can mention the value `id`.
    #[inline]
    pub(super) fn operand_for(&mut self, user: Inst, id: Id) -> Id {
        if is_chain(self.op(user))
            && let Some((width, bits)) = self.negative_constant(id)
        {
            let unsigned = self.int_type(width, false);
            return self.constant(unsigned, bits);
        }
        id
    }

    /// Respells the indices of a new instruction.
    #[inline]
    pub(super) fn respell_indices(&mut self, inst: Inst) {
        if is_chain(self.op(inst)) {
            for index in self.positions(inst, ops::AnyAccessChain::indices) {
                let id = self.id(inst, index);
                if self.negative_constant(id).is_some() {
                    self.set_id(inst, index, id);
                }
            }
        }
    }

    /// Respells the indices that `id` gives, now that it is an ordinary constant.
    pub(super) fn respell_uses(&mut self, id: Id) {
        if self.negative_constant(id).is_some() {
            for user in self.users(id).collect::<Vec<_>>() {
                self.respell_indices(user);
            }
        }
    }

    fn negative_constant(&self, id: Id) -> Option<(u32, u64)> {
        let bits = self.constant_bits(id)?;
        let Type::Int {
            width: width @ 1..=64,
            signed: true,
        } = self.ty(self.type_of(id))
        else {
            return None;
        };
        (bits >> (width - 1) != 0).then_some((width, bits))
    }
}

fn is_chain(op: Op) -> bool {
    matches!(
        op,
        Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
    )
}
