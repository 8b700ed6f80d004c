//! Finding or declaring constants and other globals that have no identity.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::{At, Editor, NO_OPERANDS, Operand};
use crate::grammar::{DebugOp, Op};
use crate::ir::{Id, Inst, Module, Section, Type, ops};

fn content_hash(op: Op, ty: Id, words: &[u32]) -> u64 {
    FxBuildHasher.hash_one((op, ty, words))
}

impl Module {
    fn table_entry(&self, inst: Inst) -> Option<(u64, Inst)> {
        // Each `DebugInlinedAt` stands for a call of its own, however many look alike.
        let is_shared = self.data(inst).parent == Section::Globals.node()
            && self.op(inst) != Op::Variable
            && self.debug_op(inst) != Some(DebugOp::DebugInlinedAt);
        is_shared.then(|| {
            (
                content_hash(self.op(inst), self.result_type(inst), self.words(inst)),
                inst,
            )
        })
    }

    /// Whether `inst` can stand for any other declaration with the same words.
    fn is_plain(&self, inst: Inst) -> bool {
        let op = self.op(inst);
        let may_repeat = matches!(
            op,
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer
        );
        op.is_type() && !may_repeat || !self.is_decorated(self.result(inst))
    }
}

impl Editor<'_> {
    /// Enters a new or changed global in the table of declarations, if that was built.
    pub(super) fn remember(&mut self, inst: Inst) {
        if self.module.interned.is_some()
            && let Some(entry) = self.table_entry(inst)
            && let Some(table) = &mut self.module.interned
        {
            table.insert_unique(entry.0, entry, |&(hash, _)| hash);
        }
    }

    /// The first undecorated global with this content, or a new one at the end of the globals.
    pub fn declare(
        &mut self,
        op: Op,
        ty: Id,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Id {
        if self.module.interned.is_none() {
            let entries: Vec<_> = self
                .section(Section::Globals)
                .filter_map(|inst| self.table_entry(inst))
                .collect();
            let table = self
                .module
                .interned
                .insert(HashTable::with_capacity(2 * entries.len()));
            for entry in entries {
                table.insert_unique(entry.0, entry, |&(hash, _)| hash);
            }
        }
        let operands: SmallVec<[Operand; 8]> = operands.into_iter().map(Into::into).collect();
        let words: SmallVec<[u32; 8]> = operands.iter().map(|operand| operand.word()).collect();
        let hash = content_hash(op, ty, &words);
        let candidates = self
            .module
            .interned
            .iter()
            .flat_map(|table| table.iter_hash(hash));
        let equals = candidates.map(|&(_, inst)| inst).filter(|&inst| {
            (self.op(inst), self.result_type(inst), self.words(inst)) == (op, ty, &words[..])
                && self.is_live(inst)
                && self.is_plain(inst)
        });
        match equals.min() {
            Some(inst) => self.result(inst),
            None => self.add_value(At::EndOf(Section::Globals), op, ty, operands),
        }
    }

    /// The constant of the scalar type `ty` that has the low bits of `bits`.
    pub fn constant(&mut self, ty: Id, bits: u64) -> Id {
        let (op, operands) = self.spell_scalar(ty, bits);
        self.declare(op, ty, operands)
    }

    /// The opcode and operands with which [`constant`](Self::constant) declares its result.
    pub(crate) fn spell_scalar(&self, ty: Id, bits: u64) -> (Op, SmallVec<[Operand; 4]>) {
        let (width, signed) = match self.ty(ty) {
            Type::Bool => {
                let op = if bits & 1 == 0 {
                    Op::ConstantFalse
                } else {
                    Op::ConstantTrue
                };
                return (op, smallvec![]);
            }
            Type::Int { width, signed } => (width, signed),
            _ => (self.scalar_width(ty).unwrap_or(32), false),
        };
        let (low, high) = (bits as u32, (bits >> 32) as u32);
        if width > 32 {
            return (Op::Constant, smallvec![low.into(), high.into()]);
        }
        // The rest of the word repeats the sign of a signed integer, and is zero otherwise.
        let spare = 32 - width.max(1);
        let word = if signed {
            ((low << spare) as i32 >> spare) as u32
        } else {
            low << spare >> spare
        };
        (Op::Constant, smallvec![word.into()])
    }

    /// An unsigned 32-bit constant.
    pub fn uint_constant(&mut self, value: u32) -> Id {
        let ty = self.int_type(32, false);
        self.constant(ty, value.into())
    }

    /// A 32-bit float constant.
    pub fn float_constant(&mut self, value: f32) -> Id {
        let ty = self.float_type(32);
        self.constant(ty, value.to_bits().into())
    }

    /// The constant of the composite type `ty` that has the constants `parts`.
    pub fn composite_constant(&mut self, ty: Id, parts: impl IntoIterator<Item = Id>) -> Id {
        self.declare(Op::ConstantComposite, ty, parts)
    }

    /// `true` or `false`.
    pub fn bool_constant(&mut self, value: bool) -> Id {
        let ty = self.bool_type();
        self.constant(ty, value.into())
    }

    /// The `OpConstantNull` of `ty`.
    pub fn null(&mut self, ty: Id) -> Id {
        self.declare(Op::ConstantNull, ty, NO_OPERANDS)
    }

    /// A global `OpUndef` of `ty`.
    pub fn undef(&mut self, ty: Id) -> Id {
        self.declare(Op::Undef, ty, NO_OPERANDS)
    }

    /// A global debug record, from the same set as the debug instruction `like`.
    pub(crate) fn debug_info(
        &mut self,
        like: Inst,
        op: DebugOp,
        arguments: impl IntoIterator<Item = Operand>,
    ) -> Id {
        let set = self.get(like).map(|found: ops::AnyExtInst| found.set);
        let head = [Operand::Id(set.unwrap_or(Id::NONE)), Operand::Literal(op.0)];
        self.declare(
            Op::ExtInst,
            self.result_type(like),
            head.into_iter().chain(arguments),
        )
    }
}
