//! Differences across a quad, and interpolation away from the pixel's centre.

use smallvec::smallvec;

use super::emit::Term;
use super::{Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};
use crate::interp::error::Error;
use crate::interp::program::{Instr, SUBGROUP_LANE, Span};
use crate::interp::value::Number;
use crate::interp::world::{Argument, Role, Topic};
use crate::ir::ops;

/// The bit of an invocation's index in its quad that tells the right column, and the bottom row.
const X: u64 = 1;
const Y: u64 = 2;

/// The two lanes whose difference is taken.
#[derive(Clone, Copy)]
pub(super) struct Direction([Term; 2]);

impl Lowering<'_> {
    /// Across and down. A fine difference is taken in the invocation's own row or column, and a coarse one in the first.
    pub(super) fn directions(&mut self, is_coarse: bool) -> Result<[Direction; 2]> {
        if !self.modes.has_quads {
            return Err(Error::unsupported("a derivative in a stage without quads"));
        }
        self.program.uses.derivatives = true;
        let mut along = |axis: u64| {
            let first = self.compute_with(
                Op::BitwiseAnd,
                (SUBGROUP_LANE, Scalar::I32),
                !if is_coarse { X | Y } else { axis },
            )?;
            Ok(Direction([
                self.compute_with(Op::BitwiseOr, first, axis)?,
                first,
            ]))
        };
        Ok([along(X)?, along(Y)?])
    }

    pub(super) fn difference(
        &mut self,
        (src, ty): Term,
        Direction(ends): Direction,
    ) -> Result<Term> {
        let ends = ends.map(|(from, _)| {
            let dst = self.temporary();
            self.emit(Instr::Shuffle {
                dst,
                src: Span::one(src),
                from,
                within_quad: true,
            });
            (dst, ty)
        });
        self.compute(Op::FSub, &ends)
    }

    pub(super) fn derivative(&mut self) -> Result {
        let (ops::Unary { operand }, op) = (self.view()?, self.site.op);
        let value = self.terms(operand)?;
        let [across, down] = self.directions(matches!(
            op,
            Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse
        ))?;
        let each = |src| match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => self.difference(src, across),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => self.difference(src, down),
            _ => {
                let (across, down) = (self.difference(src, across)?, self.difference(src, down)?);
                let sizes = [
                    self.compute(Glsl::FAbs, &[across])?,
                    self.compute(Glsl::FAbs, &[down])?,
                ];
                self.compute(Op::FAdd, &sizes)
            }
        };
        let results = value.iter().map(each).collect::<Result<Vec<_>>>()?;
        self.define_terms(&results)
    }

    /// A script has one sample, at the pixel's centre, and an offset follows the input's gradient from there. In
    /// a comparison, the world says how far each other position moves the value.
    pub(super) fn interpolate(&mut self, op: Glsl) -> Result {
        let (interpolant, position) = match op {
            Glsl::InterpolateAtSample => self
                .view()
                .map(|it: ops::glsl::InterpolateAtSample| (it.interpolant, Some(it.sample)))?,
            Glsl::InterpolateAtOffset => self
                .view()
                .map(|it: ops::glsl::InterpolateAtOffset| (it.interpolant, Some(it.offset)))?,
            _ => self
                .view()
                .map(|it: ops::glsl::InterpolateAtCentroid| (it.interpolant, None))?,
        };
        let pointer = self.pointer(interpolant)?;
        let loaded = self.load(&pointer, self.result_type()?)?;
        let (value, position) = (
            self.terms_of(&loaded)?,
            position.map(|id| self.terms(id)).transpose()?,
        );
        let is_flat = pointer.provenance.is_flat;
        let each = |value: Term| match position {
            _ if self.is_observed() && !is_flat => {
                let way = self.word(op.0);
                let operands = [way, value]
                    .into_iter()
                    .chain(position.iter().flat_map(|terms| terms.iter()));
                let argument = |(at, (reg, ty))| Argument {
                    role: Role::Position(at),
                    reg,
                    ty: Number::of(ty),
                };
                let change = self.ask(
                    Topic::Function,
                    (0..).zip(operands).map(argument).collect(),
                    smallvec![Number::of(value.1)],
                )?;
                self.compute(Op::FAdd, &[value, (change.start, value.1)])
            }
            Some(offset) if op == Glsl::InterpolateAtOffset && !is_flat => {
                let [across, down] = self.directions(false)?;
                let gradient = [
                    self.difference(value, across)?,
                    self.difference(value, down)?,
                ];
                let offset = [
                    self.convert(Op::FConvert, offset.at(0), value.1)?,
                    self.convert(Op::FConvert, offset.at(1), value.1)?,
                ];
                let change = self.dot(gradient.into_iter(), offset.into_iter())?;
                self.compute(Op::FAdd, &[value, change])
            }
            _ => Ok(value),
        };
        let results = value.iter().map(each).collect::<Result<Vec<_>>>()?;
        self.define_terms(&results)
    }
}
