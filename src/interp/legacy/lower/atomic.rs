//! Atomics. Invocations take turns only at barriers and derivatives, so a load and a store will do.

use super::arithmetic::{Operation, Term};
use super::{Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};
use crate::interp::legacy::program::{Instr, Span};

/// The operand that follows the pointer, the scope and the semantics.
const VALUE: usize = 3;

impl Lowering<'_> {
    pub(super) fn atomic(&mut self) -> Result {
        let pointer = self.pointer(0)?;
        if self.site.op == Op::AtomicStore {
            let value = self.operand(VALUE)?;
            return self.emit_store(&pointer, value.span);
        }
        let old = self.numeric_result()?;
        self.emit_load(old.span(), &pointer)?;
        if self.site.op == Op::AtomicLoad {
            return Ok(());
        }
        let new = self.allocate(old.len().into())?;
        for (lane, dst) in (0..).zip(new.regs()) {
            let src = self.updated(old.lane(lane), lane)?.0;
            self.emit_copy(Span::one(dst), Span::one(src))?;
        }
        self.emit_store(&pointer, new)
    }

    /// What the instruction stores in a lane that held `old`.
    fn updated(&mut self, old: Term, lane: u32) -> Result<Term> {
        let op: Operation = match self.site.op {
            Op::AtomicExchange => return Ok(self.numeric_operand(VALUE)?.lane(lane)),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                return self.exchanged_if_equal(old);
            }
            Op::AtomicIIncrement | Op::AtomicIAdd => Op::IAdd.into(),
            Op::AtomicIDecrement | Op::AtomicISub => Op::ISub.into(),
            Op::AtomicAnd => Op::BitwiseAnd.into(),
            Op::AtomicOr => Op::BitwiseOr.into(),
            Op::AtomicXor => Op::BitwiseXor.into(),
            Op::AtomicSMin => Glsl::SMin.into(),
            Op::AtomicUMin => Glsl::UMin.into(),
            Op::AtomicSMax => Glsl::SMax.into(),
            Op::AtomicUMax => Glsl::UMax.into(),
            Op::AtomicFAddEXT => Op::FAdd.into(),
            Op::AtomicFMinEXT => Glsl::NMin.into(),
            Op::AtomicFMaxEXT => Glsl::NMax.into(),
            _ => return Err(self.unsupported()),
        };
        let value = match self.site.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => (self.literal(1), old.1),
            _ => self.numeric_operand(VALUE)?.lane(lane),
        };
        self.operation(op, old.1, &[old, value])
    }

    fn exchanged_if_equal(&mut self, old: Term) -> Result<Term> {
        // There are two semantics operands.
        let (value, comparator) = (
            self.scalar_operand(VALUE + 1)?,
            self.scalar_operand(VALUE + 2)?,
        );
        let is_equal = self.operation(Op::IEqual, Scalar::Bool, &[old, comparator])?;
        let dst = self.temporary();
        self.emit(Instr::Select {
            dst,
            args: [is_equal.0, value.0, old.0],
        });
        Ok((dst, old.1))
    }
}
