//! Operations that are spelled out in scalar ones: products, reductions and derivatives.

use super::arithmetic::Term;
use super::{Lowering, Result};
use crate::grammar::{Glsl, Op};
use crate::interp::Stage;
use crate::interp::error::Error;
use crate::interp::legacy::program::Instr;

/// The bit of an invocation's index in its quad that tells the right column, and the bottom row.
const X: u8 = 1;
const Y: u8 = 2;

impl Lowering<'_> {
    /// Any product of vectors and matrices. Sums run from the first term to the last.
    pub(super) fn product(&mut self) -> Result {
        let (left, right, result) = (
            self.numeric_operand(0)?,
            self.numeric_operand(1)?,
            self.numeric_result()?,
        );
        let rows = match self.site.op {
            Op::Dot | Op::VectorTimesMatrix => 1,
            _ => left.shape.rows.into(),
        };
        let inner = left.len() / rows;
        self.require(right.len() * rows == result.len() * inner)?;
        for (index, dst) in (0..).zip(result.lanes()) {
            let (column, row) = (index / rows, index % rows);
            let factors =
                (0..inner).map(|k| [left.lane(k * rows + row), right.lane(column * inner + k)]);
            self.emit_sum_of_products(dst, factors)?;
        }
        Ok(())
    }

    pub(super) fn emit_sum_of_products(
        &mut self,
        dst: Term,
        factors: impl IntoIterator<Item = [Term; 2]>,
    ) -> Result {
        let product = (self.temporary(), dst.1);
        for (index, factors) in factors.into_iter().enumerate() {
            if index == 0 {
                self.emit_operation(Op::FMul, dst, &factors)?;
            } else {
                self.emit_operation(Op::FMul, product, &factors)?;
                self.emit_operation(Op::FAdd, dst, &[dst, product])?;
            }
        }
        Ok(())
    }

    pub(super) fn reduce(&mut self, op: Op) -> Result {
        let (vector, dst) = (self.numeric_operand(0)?, self.scalar_result()?);
        self.emit(Instr::Move {
            dst: dst.0,
            src: vector.start,
        });
        vector
            .lanes()
            .skip(1)
            .try_for_each(|lane| self.emit_operation(op, dst, &[dst, lane]))
    }

    pub(super) fn derivative(&mut self) -> Result {
        let (value, result) = (self.numeric_operand(0)?, self.numeric_result()?);
        let op = self.site.op;
        let coarse = matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        for (dst, src) in result.lanes().zip(value.lanes()) {
            match op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => {
                    self.emit_difference(dst, src, X, coarse)?
                }
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => {
                    self.emit_difference(dst, src, Y, coarse)?
                }
                _ => {
                    let [across, down] = self.gradient(src, coarse)?;
                    let across = self.operation(Glsl::FAbs, dst.1, &[across])?;
                    let down = self.operation(Glsl::FAbs, dst.1, &[down])?;
                    self.emit_operation(Op::FAdd, dst, &[across, down])?;
                }
            }
        }
        Ok(())
    }

    fn gradient(&mut self, src: Term, coarse: bool) -> Result<[Term; 2]> {
        let [across, down] = [(); 2].map(|()| (self.temporary(), src.1));
        self.emit_difference(across, src, X, coarse)?;
        self.emit_difference(down, src, Y, coarse)?;
        Ok([across, down])
    }

    /// A fine difference is taken in the invocation's own row or column, and a coarse one in the first.
    fn emit_difference(
        &mut self,
        dst: Term,
        (src, scalar): Term,
        axis: u8,
        coarse: bool,
    ) -> Result {
        if self.program.stage != Stage::Fragment {
            return Err(Error::unsupported("a derivative outside a fragment shader"));
        }
        self.program.uses.derivatives = true;
        let keep = if coarse { 0 } else { (X | Y) & !axis };
        let ends = [axis, 0].map(|set| {
            let dst = self.temporary();
            self.emit(Instr::QuadRead {
                dst,
                src,
                keep,
                set,
            });
            (dst, scalar)
        });
        self.emit_operation(Op::FSub, dst, &ends)
    }

    /// There is one sample, at the pixel's centre. An offset follows the input's gradient from there.
    pub(super) fn interpolate(&mut self, op: Glsl) -> Result {
        let (pointer, result) = (self.pointer(0)?, self.numeric_result()?);
        self.emit_load(result.span(), &pointer)?;
        if op == Glsl::InterpolateAtOffset {
            let offset = self.numeric_operand(1)?;
            for value in result.lanes() {
                let (gradient, change) =
                    (self.gradient(value, false)?, (self.temporary(), value.1));
                let across = self.operation(Op::FConvert, value.1, &[offset.lane(0)])?;
                let down = self.operation(Op::FConvert, value.1, &[offset.lane(1)])?;
                self.emit_sum_of_products(change, [[gradient[0], across], [gradient[1], down]])?;
                self.emit_operation(Op::FAdd, value, &[value, change])?;
            }
        }
        Ok(())
    }
}
