//! Building composites and taking them apart. A part that is only read shares the whole's registers.

use super::emit::Term;
use super::layout::{Layout, SequenceKind};
use super::{Lowered, Lowering, Result};
use crate::grammar::Op;
use crate::interp::program::{Instr, PointerKind, Reg, Span};
use crate::ir::{Id, Ids, ops};

/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Lowering<'_> {
    pub(super) fn composite(&mut self) -> Result {
        match self.site.op {
            Op::CopyObject => self
                .view()
                .and_then(|ops::CopyObject { operand }| self.copy_of(operand)),
            Op::CopyLogical => self
                .view()
                .and_then(|ops::CopyLogical { operand }| self.copy_of(operand)),
            Op::CompositeConstruct => self
                .view()
                .and_then(|ops::CompositeConstruct { constituents }| self.construct(constituents)),
            Op::CompositeConstructReplicateEXT => self
                .view()
                .and_then(|ops::AnyReplicate { value }| self.replicate(value)),
            Op::CompositeExtract => {
                let ops::CompositeExtract { composite, indices } = self.view()?;
                let whole = self.value(composite)?;
                let span = self.part(whole.span, &whole.ty, indices)?;
                self.alias(Lowered { span, ..whole })
            }
            Op::CompositeInsert => {
                let ops::CompositeInsert {
                    object,
                    composite,
                    indices,
                } = self.view()?;
                let (object, whole, result) = (
                    self.value(object)?,
                    self.value(composite)?,
                    self.new_result()?,
                );
                self.emit_copy(result.span, whole.span)?;
                self.emit_copy(
                    self.part(result.span, &result.ty, indices)?,
                    self.movable(&object)?,
                )
            }
            Op::VectorShuffle => self.vector_shuffle(),
            Op::VectorExtractDynamic => {
                let ops::VectorExtractDynamic { vector, index } = self.view()?;
                let (vector, index) = (self.terms(vector)?, self.term(index)?);
                let component = self.component(vector.span(), index)?;
                self.define_terms(&[(component, vector.ty)])
            }
            Op::VectorInsertDynamic => self.insert_dynamic(),
            Op::Transpose => {
                let ops::Transpose { matrix } = self.view()?;
                let matrix = self.terms(matrix)?;
                let by_row = (0..matrix.rows).flat_map(|row| {
                    matrix
                        .iter()
                        .skip(row as usize)
                        .step_by(matrix.rows as usize)
                });
                self.define_terms(&by_row.collect::<Vec<_>>())
            }
            _ => Err(self.unsupported()),
        }
    }

    fn part(&self, whole: Span, mut ty: &Layout, indices: &[u32]) -> Result<Span> {
        let mut start = whole.start;
        for &index in indices {
            let (before, part) = self.expect(ty.part(index))?;
            start += before as Reg;
            ty = part;
        }
        Ok(Span {
            start,
            len: ty.scalars as u32,
        })
    }

    pub(super) fn construct(&mut self, parts: Ids<'_>) -> Result {
        let is_cooperative = |ty: &Layout| {
            ty.sequence()
                .is_some_and(|own| matches!(own.kind, SequenceKind::Share { .. }))
        };
        if let Some(part) = parts.get(0)
            && is_cooperative(&*self.result_type()?)
        {
            return self.replicate(part);
        }
        let mut rest = self.new_result()?.span;
        for part in parts.iter() {
            let part = self.value(part)?;
            let len = part.span.len.min(rest.len);
            self.emit_copy(Span { len, ..rest }, self.movable(&part)?)?;
            rest = Span {
                start: rest.start + len,
                len: rest.len - len,
            };
        }
        self.require(rest.len == 0)
    }

    pub(super) fn replicate(&mut self, part: Id) -> Result {
        let (part, whole) = (self.value(part)?, self.new_result()?.span);
        let (part, len) = (self.movable(&part)?, part.span.len);
        self.require(whole.len.is_multiple_of(len))?;
        self.reserve(whole.len.into())?;
        let mut starts = whole.regs().step_by(len.max(1) as usize);
        starts.try_for_each(|start| self.emit_copy(Span { start, len }, part))
    }

    fn vector_shuffle(&mut self) -> Result {
        let ops::VectorShuffle {
            vector_1,
            vector_2,
            components,
        } = self.view()?;
        let (first, second, result) = (
            self.value(vector_1)?.span,
            self.value(vector_2)?.span,
            self.new_result()?.span,
        );
        self.require(components.len() == result.len as usize)?;
        // The result's registers start out undefined.
        for (dst, &component) in result
            .regs()
            .zip(components)
            .filter(|&(_, &component)| component != UNDEFINED_COMPONENT)
        {
            let src = self.expect(first.regs().chain(second.regs()).nth(component as usize))?;
            self.emit_copy(Span::one(dst), Span::one(src))?;
        }
        Ok(())
    }

    /// A pointer to the component of `vector` that `index` chooses.
    fn component_pointer(&mut self, vector: Span, index: Term) -> Reg {
        let (base, bound) = (
            self.literal(vector.start.into()),
            self.literal(vector.len.into()),
        );
        self.step(base, index, 1, Some(bound), PointerKind::Register)
    }

    /// The component of `vector` that `index` chooses.
    pub(super) fn component(&mut self, vector: Span, index: Term) -> Result<Reg> {
        let (pointer, dst) = (self.component_pointer(vector, index), self.allocate(1)?);
        self.emit(Instr::Read {
            dst,
            pointer,
            is_memory: false,
        });
        Ok(dst.start)
    }

    fn insert_dynamic(&mut self) -> Result {
        let ops::VectorInsertDynamic {
            vector,
            component,
            index,
        } = self.view()?;
        let (vector, component, index) = (
            self.terms(vector)?,
            self.term(component)?,
            self.term(index)?,
        );
        let len = (self.literal(vector.len.into()), index.1);
        let (is_inside, undefined) = (
            self.test(Op::ULessThan, index, len)?,
            (self.temporary(), vector.ty),
        );
        let mut results = Vec::new();
        for (position, old) in (0..).zip(vector.iter()) {
            let position = (self.literal(position), index.1);
            let is_chosen = self.test(Op::IEqual, index, position)?;
            let new = self.choose(is_chosen, component, old);
            results.push(self.choose(is_inside, new, undefined));
        }
        self.define_terms(&results)
    }

    pub(super) fn select(&mut self) -> Result {
        let ops::Select {
            condition,
            if_true,
            if_false,
        } = self.view()?;
        let (condition, yes, no) = (
            self.value(condition)?.span,
            self.value(if_true)?,
            self.value(if_false)?,
        );
        let (yes, no, result) = (self.movable(&yes)?, self.movable(&no)?, self.new_result()?);
        let len = result.span.len;
        self.require([1, len].contains(&condition.len) && [yes.len, no.len] == [len; 2])?;
        for ((at, dst), ty) in (0..)
            .zip(result.span.regs())
            .zip(self.scalar_types(&result.ty)?)
        {
            let args = [
                condition.start + at % condition.len,
                yes.start + at,
                no.start + at,
            ];
            self.emit(Instr::Select {
                dst,
                args,
                ty: ty.scalar,
            });
        }
        Ok(())
    }
}
