//! Atomics and barriers.

use super::{Lowering, Result};
use crate::grammar::{ExecutionModel, Glsl, MemorySemantics, Op, Scope};
use crate::interp::error::Error;
use crate::interp::precision::Function;
use crate::interp::program::{Atomic, Instr, Update};
use crate::interp::world::{Atomicity, Barrier, Ordering, Reach, Region};
use crate::ir::{Id, ops};

impl Lowering<'_> {
    pub(super) fn reach(&mut self, scope: Id) -> Result<Reach> {
        Ok(match Scope(self.known_word(scope)?) {
            Scope::Invocation | Scope::ShaderCallKHR => Reach::Invocation,
            Scope::Subgroup => Reach::Subgroup,
            Scope::Workgroup => Reach::Workgroup,
            _ => Reach::Device,
        })
    }

    fn ordering(&mut self, semantics: Id) -> Result<Ordering> {
        use MemorySemantics as Bits;
        let bits = Bits(self.known_word(semantics)?);
        let both = Bits::AcquireRelease | Bits::SequentiallyConsistent;
        Ok(Ordering {
            acquires: bits.intersects(Bits::Acquire | both),
            releases: bits.intersects(Bits::Release | both),
            buffers: bits.intersects(Bits::UniformMemory | Bits::AtomicCounterMemory),
            workgroup: bits.intersects(Bits::WorkgroupMemory | Bits::OutputMemory),
            images: bits.intersects(Bits::ImageMemory),
        })
    }

    pub(super) fn barrier(&mut self) -> Result {
        let ops::Barrier {
            execution,
            memory,
            semantics,
        } = self.view()?;
        let mut barrier = Barrier {
            execution: execution.map_or(Ok(Reach::Invocation), |scope| self.reach(scope))?,
            memory: self.reach(memory)?,
            ordering: self.ordering(semantics)?,
        };
        // There a control barrier makes the outputs visible, whatever its operands.
        if self.program.model == ExecutionModel::TessellationControl && execution.is_some() {
            let ordering = Ordering {
                acquires: true,
                releases: true,
                workgroup: true,
                ..barrier.ordering
            };
            barrier = Barrier {
                memory: barrier.memory.max(Reach::Workgroup),
                ordering,
                ..barrier
            };
        }
        self.program.uses.barriers |= barrier.execution >= Reach::Workgroup;
        self.program.uses.subgroups |= barrier.execution == Reach::Subgroup;
        if self.is_observed() {
            self.emit(Instr::Barrier(barrier));
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self) -> Result {
        let op = self.site.op;
        let ops::Atomic {
            pointer,
            memory,
            semantics,
            value,
            comparator,
            ..
        } = self.view().map_err(|_| self.unsupported())?;
        let (mut pointer, function) = (self.pointer(pointer)?, combination(op));
        if pointer.region.is_none() {
            return Err(Error::unsupported(
                "an atomic on an invocation's own variable",
            ));
        }
        let is_read = self.module.is_used(self.module.result(self.site.inst));
        pointer.atomicity = Some(Atomicity {
            reach: self.reach(memory)?,
            ordering: self.ordering(semantics)?,
            commutes_as: function.filter(|_| !is_read).map(|(_, family)| family),
        });
        if MemorySemantics(self.known_word(semantics)?).contains(MemorySemantics::Volatile) {
            pointer.provenance.is_volatile = Some(true);
        }
        self.program.uses.atomics |= pointer.region != Some(Region::Workgroup);
        let value = value.map(|id| self.value(id)).transpose()?;
        match (op, &value) {
            (Op::AtomicStore, Some(value)) => return self.store(&pointer, value),
            (Op::AtomicLoad, _) => {
                return self
                    .load(&pointer, self.result_type()?)
                    .and_then(|value| self.alias(value));
            }
            _ => {}
        }
        self.program.uses.stores |= pointer.region != Some(Region::Workgroup);
        self.expect_one_descriptor(&pointer);
        let (ty, result) = (
            self.expect(self.result_type()?.component())?,
            self.result_terms()?,
        );
        let values = match &value {
            Some(value) => self.terms_of(value)?,
            None => (self.literal(1), ty.scalar).into(),
        };
        let update = match (function, comparator) {
            (Some((function, _)), _) => {
                Update::Combine(self.without_precision(ty.scalar, |this| {
                    this.operation(function, ty.scalar, &[ty.scalar; 2])
                })?)
            }
            (_, Some(comparator)) => Update::ExchangeIf(self.term(comparator)?.0),
            _ if op == Op::AtomicExchange => Update::Exchange,
            _ => return Err(self.unsupported()),
        };
        for at in 0..result.len {
            let access = self.access(&pointer, ty, at * ty.bytes())?;
            self.emit(Instr::Atomic(self.program.atomics.len() as u32));
            let (dst, value) = (result.at(at).0, values.at(at).0);
            self.program.atomics.push(Atomic {
                dst,
                pointer: pointer.reg,
                access,
                value,
                update,
            });
        }
        Ok(())
    }
}

/// How an atomic combines its value with the old one, and the family within which the order does not matter.
fn combination(op: Op) -> Option<(Function, Op)> {
    Some(match op {
        Op::AtomicIIncrement | Op::AtomicIAdd => (Op::IAdd.into(), Op::AtomicIAdd),
        Op::AtomicIDecrement | Op::AtomicISub => (Op::ISub.into(), Op::AtomicIAdd),
        Op::AtomicAnd => (Op::BitwiseAnd.into(), op),
        Op::AtomicOr => (Op::BitwiseOr.into(), op),
        Op::AtomicXor => (Op::BitwiseXor.into(), op),
        Op::AtomicSMin => (Glsl::SMin.into(), op),
        Op::AtomicUMin => (Glsl::UMin.into(), op),
        Op::AtomicSMax => (Glsl::SMax.into(), op),
        Op::AtomicUMax => (Glsl::UMax.into(), op),
        Op::AtomicFAddEXT => (Op::FAdd.into(), op),
        Op::AtomicFMinEXT => (Glsl::NMin.into(), op),
        Op::AtomicFMaxEXT => (Glsl::NMax.into(), op),
        _ => return None,
    })
}
