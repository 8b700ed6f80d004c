//! Cooperative matrices. The elements, row by row, are dealt out to the lanes of the subgroup in turn,
//! so an invocation's share is a vector, and arithmetic on each element needs nothing from here.

use super::chain::Pointer;
use super::emit::Term;
use super::layout::{Layout, MatrixLayout, Sequence, SequenceKind, Ty};
use super::{Lowered, Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{CooperativeMatrixLayout, CooperativeMatrixOperands, Op};
use crate::interp::error::Error;
use crate::interp::program::{Instr, SUBGROUP_LANE, Span};
use crate::ir::{Id, ops};

#[derive(Clone)]
struct Matrix {
    rows: u32,
    columns: u32,
    /// The elements in a share.
    len: u32,
    element: Ty,
}

impl Lowering<'_> {
    fn matrix(&self, ty: &Layout) -> Result<Matrix> {
        match ty.sequence() {
            Some(&Sequence {
                kind: SequenceKind::Share { rows, columns },
                ref element,
                count,
            }) => Ok(Matrix {
                rows,
                columns,
                len: count,
                element: element.clone(),
            }),
            _ => Err(self.malformed()),
        }
    }

    pub(super) fn cooperative_matrix(&mut self) -> Result {
        match self.site.op {
            Op::CooperativeMatrixLengthKHR => {
                let ops::CooperativeMatrixLengthKHR { ty } = self.view()?;
                let len = self.word(self.matrix(&*self.ty(ty)?)?.len);
                self.define_terms(&[len])
            }
            Op::CooperativeMatrixLoadKHR => {
                let ops::CooperativeMatrixLoadKHR {
                    pointer,
                    memory_layout,
                    stride,
                    memory_access,
                } = self.view()?;
                let (matrix, pointer) = (
                    self.matrix(&*self.result_type()?)?,
                    self.accessed(pointer, memory_access)?,
                );
                let mut elements = Vec::new();
                for pointer in self.element_pointers(&matrix, &pointer, memory_layout, stride)? {
                    let element = self.load(&pointer, matrix.element.clone())?;
                    elements.push(self.terms_of(&element)?.at(0));
                }
                self.define_terms(&elements)
            }
            Op::CooperativeMatrixStoreKHR => {
                let ops::CooperativeMatrixStoreKHR {
                    pointer,
                    object,
                    memory_layout,
                    stride,
                    memory_access,
                } = self.view()?;
                let (value, pointer) =
                    (self.value(object)?, self.accessed(pointer, memory_access)?);
                let matrix = self.matrix(&value.ty)?;
                let mut elements = self
                    .element_pointers(&matrix, &pointer, memory_layout, stride)?
                    .into_iter()
                    .zip(value.span.regs());
                elements.try_for_each(|(pointer, reg)| {
                    self.store(
                        &pointer,
                        &Lowered::new(Span::one(reg), matrix.element.clone()),
                    )
                })
            }
            _ => self.multiply_add(),
        }
    }

    /// The row and the column of the element at `index` in the lane's share. If the lanes outnumber the
    /// elements, some have the same.
    fn element_position(&mut self, matrix: &Matrix, index: u32) -> Result<[Term; 2]> {
        let dealt = self.compute_with(
            Op::IAdd,
            (SUBGROUP_LANE, Scalar::I32),
            u64::from(index) * u64::from(self.program.subgroup_size),
        )?;
        let element = self.compute_with(Op::UMod, dealt, (matrix.rows * matrix.columns).into())?;
        let columns = matrix.columns.into();
        Ok([
            self.compute_with(Op::UDiv, element, columns)?,
            self.compute_with(Op::UMod, element, columns)?,
        ])
    }

    fn element_pointers(
        &mut self,
        matrix: &Matrix,
        start: &Pointer,
        layout: Id,
        stride: Option<Id>,
    ) -> Result<Vec<Pointer>> {
        let is_by_row = match CooperativeMatrixLayout(self.known_word(layout)?) {
            CooperativeMatrixLayout::RowMajorKHR => true,
            CooperativeMatrixLayout::ColumnMajorKHR => false,
            other => {
                return Err(Error::Unsupported(format!(
                    "the cooperative matrix layout {other}"
                )));
            }
        };
        self.require(start.region.is_some())?;
        let stride = self.expect(stride).and_then(|id| self.term(id))?;
        let stride = self.convert(Op::UConvert, stride, Scalar::I32)?;
        // The stride counts what the pointer points to, which need not be an element.
        let unit = start.pointee.as_ref().unwrap_or(&matrix.element);
        let unit = unit
            .sequence()
            .filter(|own| matches!(own.kind, SequenceKind::Array { .. }))
            .map_or(unit, |array| &array.element);
        let (unit, kind) = (
            start.space.extent(unit, MatrixLayout::default()),
            start.kind(),
        );
        let each = |index| {
            let [row, column] = self.element_position(matrix, index)?;
            let [line, along] = if is_by_row {
                [row, column]
            } else {
                [column, row]
            };
            let units = self.compute(Op::IMul, &[line, stride])?;
            let line = self.step(start.reg, units, unit, None, kind);
            let mut pointer = start.clone();
            (pointer.reg, pointer.known, pointer.pointee) = (
                self.step(line, along, matrix.element.bytes, None, kind),
                None,
                None,
            );
            Ok(pointer)
        };
        (0..matrix.len).map(each).collect()
    }

    /// `operand`, with its elements converted to `ty`.
    fn converted(&mut self, operand: Id, ty: Scalar, is_signed: bool) -> Result<(Matrix, Span)> {
        let value = self.value(operand)?;
        let (matrix, terms, span) = (
            self.matrix(&value.ty)?,
            self.terms_of(&value)?,
            self.allocate(value.span.len.into())?,
        );
        let op = match (terms.ty.is_float(), is_signed) {
            (true, _) => Op::FConvert,
            (false, true) => Op::SConvert,
            (false, false) => Op::UConvert,
        };
        span.regs()
            .zip(terms.iter())
            .try_for_each(|(dst, term)| self.emit_operation(op, (dst, ty), &[term]))?;
        Ok((matrix, span))
    }

    fn multiply_add(&mut self) -> Result {
        use CooperativeMatrixOperands as Flags;
        let ops::CooperativeMatrixMulAddKHR {
            a,
            b,
            c,
            cooperative_matrix_operands,
        } = self.view()?;
        let has = |flag| cooperative_matrix_operands.is_some_and(|flags| flags.contains(flag));
        if has(Flags::SaturatingAccumulationKHR) {
            return Err(Error::unsupported(
                "a saturating product of cooperative matrices",
            ));
        }
        let result = self.matrix(&*self.result_type()?)?;
        let ty = self.expect(result.element.number())?.scalar;
        let (left, a) = self.converted(a, ty, has(Flags::MatrixASignedComponentsKHR))?;
        let (right, b) = self.converted(b, ty, has(Flags::MatrixBSignedComponentsKHR))?;
        let (_, c) = self.converted(c, ty, has(Flags::MatrixCSignedComponentsKHR))?;
        self.require(
            [left.rows, left.columns, right.columns, c.len]
                == [result.rows, right.rows, result.columns, result.len],
        )?;
        let [multiply, add] = if ty.is_float() {
            [Op::FMul, Op::FAdd]
        } else {
            [Op::IMul, Op::IAdd]
        };
        let mut sums = Vec::new();
        for (index, addend) in (0..).zip(c.regs()) {
            let ([row, column], mut sum) = (self.element_position(&result, index)?, (addend, ty));
            let row_start = self.compute_with(Op::IMul, row, left.columns.into())?;
            for k in 0..u64::from(left.columns) {
                let factors = [
                    self.element(a, ty, row_start, k)?,
                    self.element(b, ty, column, k * u64::from(right.columns))?,
                ];
                sum = self.without_precision(ty, |this| {
                    let product = this.compute(multiply, &factors)?;
                    this.compute(add, &[sum, product])
                })?;
            }
            sums.push(sum);
        }
        self.define_terms(&sums)
    }

    /// Element `start + offset` of the matrix whose shares are in `src`.
    fn element(&mut self, src: Span, ty: Scalar, start: Term, offset: u64) -> Result<Term> {
        let (from, dst) = (
            self.compute_with(Op::IAdd, start, offset)?.0,
            self.temporary(),
        );
        self.emit(Instr::Shuffle {
            dst,
            src,
            from,
            within_quad: false,
        });
        Ok((dst, ty))
    }
}
