//! Core and GLSL.std.450 arithmetic. What works lane by lane becomes an instruction for each lane.

use smallvec::SmallVec;

use super::{Lowering, Result, Value};
use crate::eval::{self, Kernel, Scalar, Shape};
use crate::grammar::{Glsl, Op};
use crate::interp::error::Error;
use crate::interp::legacy::program::{Instr, Reg, Span, Whole};
use crate::interp::legacy::rule::{Controls, Kind, Rule};

/// One scalar: its register and its type.
pub(super) type Term = (Reg, Scalar);

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub start: Reg,
    pub shape: Shape,
}

impl Terms {
    pub fn len(self) -> u32 {
        self.shape.lanes() as u32
    }

    pub fn span(self) -> Span {
        Span {
            start: self.start,
            len: self.len(),
        }
    }

    /// A scalar has the same value in every lane.
    pub fn lane(self, lane: u32) -> Term {
        (self.start + lane % self.len(), self.shape.scalar)
    }

    pub fn lanes(self) -> impl Iterator<Item = Term> {
        (0..self.len()).map(move |lane| self.lane(lane))
    }

    /// Part `index` of `parts` equal ones.
    fn slice(self, index: u32, parts: u32) -> Self {
        let len = self.len() / parts;
        Self {
            start: self.start + index * len,
            shape: Shape::vector(self.shape.scalar, len as u8),
        }
    }
}

impl From<Term> for Terms {
    fn from((start, scalar): Term) -> Self {
        Self {
            start,
            shape: Shape::scalar(scalar),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Core(Op),
    Glsl(Glsl),
}

impl From<Op> for Operation {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<Glsl> for Operation {
    fn from(op: Glsl) -> Self {
        Self::Glsl(op)
    }
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self) -> Result {
        let op = self.site.op;
        match op {
            Op::VectorTimesScalar | Op::MatrixTimesScalar => self.lanewise(Op::FMul.into()),
            Op::Dot
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::OuterProduct => self.product(),
            Op::Any => self.reduce(Op::LogicalOr),
            Op::All => self.reduce(Op::LogicalAnd),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.pair_in_struct(op.into())
            }
            Op::SDot | Op::UDot | Op::SUDot => self.whole(op.into(), 2),
            Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => self.whole(op.into(), 3),
            Op::Bitcast => self.bitcast(),
            _ => self.lanewise(op.into()),
        }
    }

    #[rustfmt::skip]
    pub(super) fn extended(&mut self) -> Result {
        let op = self.module.glsl(self.site.inst);
        let op = op.ok_or_else(|| Error::unsupported("an extended instruction outside GLSL.std.450"))?;
        match op {
            Glsl::ModfStruct | Glsl::FrexpStruct => self.pair_in_struct(op.into()),
            Glsl::Modf | Glsl::Frexp => self.pair_through_pointer(op.into()),
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => self.interpolate(op),
            Glsl::Determinant | Glsl::MatrixInverse => self.whole(op.into(), 1),
            // Packing, unpacking, and geometry.
            _ if (Glsl::PackSnorm4x8.0..=Glsl::Refract.0).contains(&op.0) => self.whole(op.into(), self.operand_count()),
            _ => self.lanewise(op.into()),
        }
    }

    pub(super) fn terms(&self, value: &Value) -> Result<Terms> {
        Ok(Terms {
            start: value.span.start,
            shape: self.shape(&value.ty)?,
        })
    }

    pub(super) fn numeric_operand(&mut self, index: usize) -> Result<Terms> {
        let value = self.operand(index)?;
        self.terms(&value)
    }

    pub(super) fn numeric_result(&mut self) -> Result<Terms> {
        let value = self.new_result()?;
        self.terms(&value)
    }

    pub(super) fn scalar_operand(&mut self, index: usize) -> Result<Term> {
        let terms = self.numeric_operand(index)?;
        self.require(terms.len() == 1).map(|()| terms.lane(0))
    }

    pub(super) fn scalar_result(&mut self) -> Result<Term> {
        let terms = self.numeric_result()?;
        self.require(terms.len() == 1).map(|()| terms.lane(0))
    }

    fn numeric_operands(&mut self, count: usize) -> Result<SmallVec<[Terms; 4]>> {
        if !(1..=4).contains(&count) {
            return Err(self.unsupported());
        }
        (0..count)
            .map(|index| self.numeric_operand(index))
            .collect()
    }

    fn lanewise(&mut self, op: Operation) -> Result {
        let (args, result) = (
            self.numeric_operands(self.operand_count())?,
            self.numeric_result()?,
        );
        self.require(
            args.iter()
                .all(|arg| [1, result.len()].contains(&arg.len())),
        )?;
        for lane in 0..result.len() {
            let args: SmallVec<[Terms; 4]> = args.iter().map(|arg| arg.lane(lane).into()).collect();
            self.emit_kernel(op, result.lane(lane).into(), None, &args)?;
        }
        Ok(())
    }

    fn whole(&mut self, op: Operation, count: usize) -> Result {
        let (args, result) = (self.numeric_operands(count)?, self.numeric_result()?);
        self.emit_kernel(op, result, None, &args)
    }

    /// Casts each group of lanes apart, so that an undefined lane spoils no more than it must.
    fn bitcast(&mut self) -> Result {
        let (from, to) = (self.numeric_operand(0)?, self.numeric_result()?);
        self.require(from.len() * from.shape.scalar.width() == to.len() * to.shape.scalar.width())?;
        self.require(from.shape.columns == 1 && to.shape.columns == 1)?;
        let groups = from.len().min(to.len());
        (0..groups).try_for_each(|group| {
            self.emit_kernel(
                Op::Bitcast.into(),
                to.slice(group, groups),
                None,
                &[from.slice(group, groups)],
            )
        })
    }

    fn pair_in_struct(&mut self, op: Operation) -> Result {
        let (args, result) = (
            self.numeric_operands(self.operand_count())?,
            self.new_result()?,
        );
        let member = |index| {
            let (before, ty) = result.ty.part(index).ok_or_else(|| self.malformed())?;
            Ok(Terms {
                start: result.span.start + before as Reg,
                shape: self.shape(ty)?,
            })
        };
        self.pair(op, [member(0)?, member(1)?], &args)
    }

    fn pair_through_pointer(&mut self, op: Operation) -> Result {
        let (arg, pointer, first) = (
            self.numeric_operand(0)?,
            self.pointer(1)?,
            self.numeric_result()?,
        );
        let shape = self.shape(&pointer.pointee)?;
        let second = Terms {
            start: self.allocate(pointer.pointee.cells)?.start,
            shape,
        };
        self.pair(op, [first, second], &[arg])?;
        self.emit_store(&pointer, second.span())
    }

    /// An operation with two results in each lane.
    fn pair(&mut self, op: Operation, [first, second]: [Terms; 2], args: &[Terms]) -> Result {
        for lane in 0..first.len() {
            let args: SmallVec<[Terms; 4]> = args.iter().map(|arg| arg.lane(lane).into()).collect();
            let (both, (dst, scalar)) = (self.allocate(2)?.start, second.lane(lane));
            self.emit_kernel(op, (both, first.shape.scalar).into(), Some(scalar), &args)?;
            self.emit(Instr::Move {
                dst: first.lane(lane).0,
                src: both,
            });
            if first.shape.scalar.is_float() && scalar.is_int() {
                self.emit_operation(Op::SConvert, (dst, scalar), &[(both + 1, Scalar::I32)])?;
            } else {
                self.emit(Instr::Move { dst, src: both + 1 });
            }
        }
        Ok(())
    }

    /// Computes a scalar in a fresh register.
    pub(super) fn operation(
        &mut self,
        op: impl Into<Operation>,
        result: Scalar,
        args: &[Term],
    ) -> Result<Term> {
        let result = (self.temporary(), result);
        self.emit_operation(op, result, args).map(|()| result)
    }

    pub(super) fn emit_operation(
        &mut self,
        op: impl Into<Operation>,
        result: Term,
        args: &[Term],
    ) -> Result {
        let args: SmallVec<[Terms; 4]> = args.iter().map(|&arg| arg.into()).collect();
        self.emit_kernel(op.into(), result.into(), None, &args)
    }

    /// `second` is the type of a further result, in the register after the first.
    fn emit_kernel(
        &mut self,
        op: Operation,
        result: Terms,
        second: Option<Scalar>,
        args: &[Terms],
    ) -> Result {
        self.reserve(1)?;
        let shapes: SmallVec<[Shape; 4]> = args.iter().map(|arg| arg.shape).collect();
        let operand = shapes.first().ok_or_else(|| self.malformed())?.scalar;
        let (kernel, kind) = match op {
            Operation::Core(op) => (
                eval::core(op, result.shape, &shapes),
                Kind::of_core(op, operand),
            ),
            Operation::Glsl(op) => (
                eval::glsl(op, result.shape, &shapes),
                Kind::of_glsl(op, operand),
            ),
        };
        let kernel = kernel
            .ok_or_else(|| Error::Unsupported(format!("{} on such operands", self.site.op)))?;
        let float = [operand, result.shape.scalar]
            .into_iter()
            .find(|scalar| scalar.is_float());
        let controls = float.map_or(Controls::default(), |float| self.controls(float));
        let (rule, dst) = (
            Rule {
                kind,
                operand,
                result: result.shape.scalar,
                controls,
            },
            result.start,
        );
        let instr = match (kernel, args) {
            (Kernel::Unary(crate::eval::Componentwise { one: f, .. }), [a]) => Instr::Unary {
                f,
                rule,
                dst,
                args: [a.start],
            },
            (Kernel::Binary(crate::eval::Componentwise { one: f, .. }), [a, b]) => Instr::Binary {
                f,
                rule,
                dst,
                args: [a.start, b.start],
            },
            (Kernel::Ternary(f), [a, b, c]) => Instr::Ternary {
                f,
                rule,
                dst,
                args: [a.start, b.start, c.start],
            },
            _ => self.whole_instruction(kernel, rule, result, second, args)?,
        };
        self.emit(instr);
        Ok(())
    }

    fn whole_instruction(
        &mut self,
        kernel: Kernel,
        rule: Rule,
        result: Terms,
        second: Option<Scalar>,
        args: &[Terms],
    ) -> Result<Instr> {
        let scalars = args.iter().map(|arg| arg.shape.lanes()).sum::<usize>();
        if scalars.max(result.shape.lanes()) > Whole::MAX_SCALARS {
            return Err(Error::Unsupported(format!(
                "{} on so many components",
                self.site.op
            )));
        }
        let floats = args
            .iter()
            .take_while(|arg| arg.shape.scalar == rule.operand && rule.operand.is_float());
        self.program.wholes.push(Whole {
            kernel,
            rule,
            args: args.iter().map(|arg| arg.span()).collect(),
            dst: Span {
                start: result.start,
                len: result.len() + u32::from(second.is_some()),
            },
            float_args: floats.map(|arg| arg.shape.lanes()).sum(),
            float_results: match rule.result.is_float() {
                true => result.shape.lanes() + usize::from(second.is_some_and(Scalar::is_float)),
                false => 0,
            },
        });
        Ok(Instr::Whole(self.program.wholes.len() as u32 - 1))
    }
}
