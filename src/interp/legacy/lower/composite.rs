//! Building composites and taking them apart. A part that is only read shares the whole's registers.

use super::layout::{MatrixLayout, Ty};
use super::{Lowering, Result, Value};
use crate::grammar::Op;
use crate::interp::error::Error;
use crate::interp::legacy::program::{Instr, Reg, Span};

/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Lowering<'_> {
    pub(super) fn composite(&mut self) -> Result {
        match self.site.op {
            Op::CopyObject | Op::CopyLogical => self.copy_object(),
            Op::CompositeConstruct => self.construct(),
            Op::CompositeConstructReplicateEXT => self.replicate(),
            Op::CompositeExtract => {
                let whole = self.operand(0)?;
                let span = self.part(whole.span, &whole.ty, self.literals(1))?;
                self.alias(Value { span, ..whole })
            }
            Op::CompositeInsert => {
                let (object, whole, result) =
                    (self.operand(0)?, self.operand(1)?, self.new_result()?);
                self.emit_copy(result.span, whole.span)?;
                let part = self.part(result.span, &result.ty, self.literals(2))?;
                self.emit_transfer(part, &object)
            }
            Op::VectorShuffle => self.shuffle(),
            Op::VectorExtractDynamic => {
                let (vector, dst) = (self.operand(0)?, self.scalar_result()?.0);
                let pointer = self.component_pointer(vector.span, 1)?;
                self.emit(Instr::Read {
                    dst: Span::one(dst),
                    pointer,
                });
                Ok(())
            }
            Op::VectorInsertDynamic => self.insert_dynamic(),
            Op::Transpose => self.transpose(),
            _ => Err(self.unsupported()),
        }
    }

    pub(super) fn copy_object(&mut self) -> Result {
        let value = self.operand(0)?;
        self.alias(value)
    }

    /// Makes the result another name for the registers of `value`.
    pub(super) fn alias(&mut self, value: Value) -> Result {
        let ty = self.result_type()?;
        self.require(ty.cells == value.span.len.into())?;
        self.define(Value { ty, ..value });
        Ok(())
    }

    fn part(&self, whole: Span, mut ty: &Ty, indices: &[u32]) -> Result<Span> {
        let mut start = whole.start;
        for &index in indices {
            let (before, part) = ty.part(index).ok_or_else(|| self.malformed())?;
            start += before as Reg;
            ty = part;
        }
        Ok(Span {
            start,
            len: ty.cells as u32,
        })
    }

    pub(super) fn construct(&mut self) -> Result {
        let mut rest = self.new_result()?.span;
        for index in 0..self.operand_count() {
            let part = self.operand(index)?;
            let len = part.span.len.min(rest.len);
            self.emit_transfer(
                Span {
                    start: rest.start,
                    len,
                },
                &part,
            )?;
            rest = Span {
                start: rest.start + len,
                len: rest.len - len,
            };
        }
        self.require(rest.len == 0)
    }

    pub(super) fn replicate(&mut self) -> Result {
        let (part, whole) = (self.operand(0)?, self.new_result()?.span);
        let len = part.span.len;
        self.require(whole.len.is_multiple_of(len))?;
        self.reserve(whole.len.into())?;
        let mut starts = whole.regs().step_by(len.max(1) as usize);
        starts.try_for_each(|start| self.emit_transfer(Span { start, len }, &part))
    }

    fn shuffle(&mut self) -> Result {
        let (first, second, result) = (
            self.operand(0)?.span,
            self.operand(1)?.span,
            self.new_result()?.span,
        );
        let components = self.literals(2);
        self.require(components.len() == result.len as usize)?;
        // The result's registers start out undefined.
        for (dst, &component) in result
            .regs()
            .zip(components)
            .filter(|&(_, &component)| component != UNDEFINED_COMPONENT)
        {
            let src = first.regs().chain(second.regs()).nth(component as usize);
            self.emit(Instr::Move {
                dst,
                src: src.ok_or_else(|| self.malformed())?,
            });
        }
        Ok(())
    }

    /// A pointer to the component of `vector` that operand `index` chooses.
    fn component_pointer(&mut self, vector: Span, index: usize) -> Result<Reg> {
        let (index, ty) = self.scalar_operand(index)?;
        self.require(vector.len > 0)?;
        let (base, dst) = (self.literal(vector.start.into()), self.temporary());
        self.emit(Instr::Index {
            dst,
            base,
            index,
            ty,
            count: vector.len,
            stride: 1,
        });
        Ok(dst)
    }

    fn insert_dynamic(&mut self) -> Result {
        let (vector, (component, _), result) = (
            self.operand(0)?,
            self.scalar_operand(1)?,
            self.new_result()?,
        );
        self.emit_copy(result.span, vector.span)?;
        let pointer = self.component_pointer(result.span, 2)?;
        self.emit(Instr::Write {
            pointer,
            src: Span::one(component),
        });
        Ok(())
    }

    fn transpose(&mut self) -> Result {
        let (matrix, result) = (self.operand(0)?, self.new_result()?.span);
        let rows = self.shape(&matrix.ty)?.rows.into();
        self.require(result.len == matrix.span.len)?;
        let by_row = (0..rows).flat_map(|row| matrix.span.regs().skip(row).step_by(rows));
        result
            .regs()
            .zip(by_row)
            .for_each(|(dst, src)| self.emit(Instr::Move { dst, src }));
        Ok(())
    }

    pub(super) fn select(&mut self) -> Result {
        let (condition, yes, no) = (self.operand(0)?.span, self.operand(1)?, self.operand(2)?);
        let result = self.new_result()?.span;
        self.require(
            [1, result.len].contains(&condition.len)
                && [yes.span.len, no.span.len] == [result.len; 2],
        )?;
        self.reserve(result.len.into())?;
        if [yes.matrix, no.matrix] != [MatrixLayout::default(); 2] {
            return Err(Error::unsupported(
                "a variable pointer into a buffer's matrix",
            ));
        }
        for (lane, dst) in (0..).zip(result.regs()) {
            let args = [
                condition.start + lane % condition.len,
                yes.span.start + lane,
                no.span.start + lane,
            ];
            self.emit(Instr::Select { dst, args });
        }
        Ok(())
    }
}
