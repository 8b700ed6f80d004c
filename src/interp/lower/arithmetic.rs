//! Core and GLSL.std.450 arithmetic. What works component by component becomes an instruction for each.

use smallvec::SmallVec;

use super::emit::Term;
use super::layout::{Form, SequenceKind};
use super::{Lowered, Lowering, Result};
use crate::eval::{Scalar, Shape};
use crate::grammar::{Glsl, Op, StorageClass};
use crate::interp::error::Error;
use crate::interp::precision::Function;
use crate::interp::program::{Aggregate, Instr, Reg, Span};
use crate::ir::{Id, ops};

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub start: Reg,
    pub len: u32,
    pub rows: u32,
    pub ty: Scalar,
}

impl Terms {
    pub fn span(self) -> Span {
        Span {
            start: self.start,
            len: self.len,
        }
    }

    /// A scalar stands for every component.
    pub fn at(self, component: u32) -> Term {
        (self.start + component % self.len, self.ty)
    }

    pub fn iter(self) -> impl Iterator<Item = Term> + Clone {
        (0..self.len).map(move |component| self.at(component))
    }

    /// Part `index` of `parts` equal ones.
    fn slice(self, index: u32, parts: u32) -> Self {
        let len = self.len / parts;
        Self {
            start: self.start + index * len,
            len,
            rows: len,
            ..self
        }
    }

    fn shape(self) -> Shape {
        Shape::matrix(self.ty, self.rows as u8, (self.len / self.rows) as u8)
    }
}

impl From<Term> for Terms {
    fn from((start, ty): Term) -> Self {
        Self {
            start,
            len: 1,
            rows: 1,
            ty,
        }
    }
}

type Operands = SmallVec<[Terms; 4]>;

impl Lowering<'_> {
    #[rustfmt::skip]
    pub(super) fn arithmetic(&mut self) -> Result {
        let op = self.site.op;
        let args = match self.view() {
            Ok(ops::IntegerDot { vector_1, vector_2, accumulator, .. }) => {
                let args = self.operands([vector_1, vector_2].into_iter().chain(accumulator))?;
                return self.aggregate(op.into(), &args);
            }
            _ => self.operands(self.module.operation_operands(self.site.inst).ids().iter())?,
        };
        match (op, &args[..]) {
            (Op::VectorTimesScalar | Op::MatrixTimesScalar, [all, _]) => {
                self.componentwise(if all.ty.is_float() { Op::FMul } else { Op::IMul }.into(), &args)
            }
            (Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct, &[left, right]) => {
                self.product(left, right)
            }
            (Op::Any | Op::All, &[vector]) => {
                let op = if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd };
                let result = self.reduce(op, vector.iter())?;
                self.define_terms(&[result])
            }
            (Op::FmaKHR, _) => self.formula(Glsl::Fma, &args),
            (Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended, _) => self.pair_in_struct(op.into(), &args),
            (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, _) => self.each_aggregate(op.into(), &args),
            (Op::Bitcast, &[from]) => self.bitcast(from),
            (Op::ConvertPtrToU | Op::ConvertUToPtr, _) => self.componentwise(Op::UConvert.into(), &args),
            _ => self.componentwise(op.into(), &args),
        }
    }

    #[rustfmt::skip]
    pub(super) fn extended(&mut self) -> Result {
        let op = self.module.glsl(self.site.inst);
        let op = op.ok_or_else(|| Error::unsupported("an extended instruction outside GLSL.std.450"))?;
        let ops::ExtInst { arguments, .. } = self.view()?;
        match op {
            Glsl::Modf => return self.view().and_then(|ops::glsl::Modf { x, i }| self.pair_through_pointer(op, x, i)),
            Glsl::Frexp => return self.view().and_then(|ops::glsl::Frexp { x, exp }| self.pair_through_pointer(op, x, exp)),
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => return self.interpolate(op),
            _ => {}
        }
        let args = self.operands(arguments.iter())?;
        match op {
            Glsl::ModfStruct | Glsl::FrexpStruct => self.pair_in_struct(op.into(), &args),
            Glsl::Ldexp => self.each_aggregate(op.into(), &args),
            Glsl::Determinant | Glsl::MatrixInverse | Glsl::Refract | Glsl::PackHalf2x16 => self.aggregate(op.into(), &args),
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.bitcast(args[0]),
            Glsl::Fma | Glsl::FMix | Glsl::SmoothStep => self.formula(op, &args),
            // Packing, unpacking, and geometry.
            _ if (Glsl::PackSnorm4x8.0..=Glsl::Refract.0).contains(&op.0) => self.formula(op, &args),
            _ => self.componentwise(op.into(), &args),
        }
    }

    pub(super) fn terms_of(&self, value: &Lowered) -> Result<Terms> {
        let Span { start, len } = value.span;
        let ty = match value.ty.form {
            Form::Pointer {
                storage: StorageClass::PhysicalStorageBuffer,
                ..
            } => Scalar::I64,
            Form::Pointer { .. } => {
                return Err(Error::Unsupported(format!("{} on a pointer", self.site.op)));
            }
            _ => self.expect(value.ty.component())?.scalar,
        };
        let matrix = value
            .ty
            .sequence()
            .filter(|own| own.kind == SequenceKind::Matrix);
        let rows = matrix.map_or(len, |matrix| len / matrix.count);
        Ok(Terms {
            start,
            len,
            rows,
            ty,
        })
    }

    pub(super) fn terms(&mut self, id: Id) -> Result<Terms> {
        let value = self.value(id)?;
        self.terms_of(&value)
    }

    pub(super) fn term(&mut self, id: Id) -> Result<Term> {
        let terms = self.terms(id)?;
        self.require(terms.len == 1).map(|()| terms.at(0))
    }

    pub(super) fn result_terms(&mut self) -> Result<Terms> {
        let value = self.new_result()?;
        self.terms_of(&value)
    }

    /// The operands of arithmetic, which may be cut to the precision of its result.
    fn operands(&mut self, ids: impl Iterator<Item = Id>) -> Result<Operands> {
        let mut operands = Operands::new();
        for id in ids {
            let mut value = self.value(id)?;
            if self.site.is_relaxed {
                value = self.relaxed(&value, true)?;
            }
            operands.push(self.terms_of(&value)?);
        }
        if !(1..=4).contains(&operands.len()) {
            return Err(self.unsupported());
        }
        Ok(operands)
    }

    /// The result, once it is checked that each operand has as many components or is a scalar.
    pub(super) fn result_like(&mut self, args: &[Terms]) -> Result<Terms> {
        let result = self.result_terms()?;
        self.require(args.iter().all(|arg| [1, result.len].contains(&arg.len)))
            .map(|()| result)
    }

    fn componentwise(&mut self, function: Function, args: &[Terms]) -> Result {
        let result = self.result_like(args)?;
        (0..result.len).try_for_each(|at| {
            let args: SmallVec<[Term; 4]> = args.iter().map(|arg| arg.at(at)).collect();
            self.emit_operation(function, result.at(at), &args)
        })
    }

    /// Combines the terms from the first to the last.
    pub(super) fn reduce(&mut self, op: Op, terms: impl IntoIterator<Item = Term>) -> Result<Term> {
        let mut terms = terms.into_iter();
        let first = self.expect(terms.next())?;
        terms.try_fold(first, |total, term| self.compute(op, &[total, term]))
    }

    /// Casts each group of components apart, so that an undefined one spoils no more than it must.
    fn bitcast(&mut self, from: Terms) -> Result {
        let to = self.result_terms()?;
        let bits = |terms: Terms| u64::from(terms.len) * u64::from(terms.ty.width());
        self.require(bits(from) == bits(to))?;
        let groups = from.len.min(to.len);
        (0..groups).try_for_each(|group| match from.len == to.len {
            // Only a doubt would change.
            true if !self.is_observed() => {
                self.emit_copy(Span::one(to.at(group).0), Span::one(from.at(group).0))
            }
            true => self.emit_operation(Op::Bitcast, to.at(group), &[from.at(group)]),
            false => self.emit_aggregate(
                Op::Bitcast.into(),
                to.slice(group, groups),
                None,
                &[from.slice(group, groups)],
            ),
        })
    }

    fn aggregate(&mut self, function: Function, args: &[Terms]) -> Result {
        let result = self.result_terms()?;
        self.emit_aggregate(function, result, None, args)
    }

    fn each_aggregate(&mut self, function: Function, args: &[Terms]) -> Result {
        let result = self.result_like(args)?;
        (0..result.len).try_for_each(|at| {
            let args: Operands = args.iter().map(|arg| arg.at(at).into()).collect();
            self.emit_aggregate(function, result.at(at).into(), None, &args)
        })
    }

    fn pair_in_struct(&mut self, function: Function, args: &[Terms]) -> Result {
        let result = self.new_result()?;
        let member = |index| {
            let (before, ty) = self.expect(result.ty.part(index))?;
            let span = Span {
                start: result.span.start + before as Reg,
                len: ty.scalars as u32,
            };
            self.terms_of(&Lowered::new(span, ty.clone()))
        };
        self.pair(function, [member(0)?, member(1)?], args)
    }

    fn pair_through_pointer(&mut self, op: Glsl, operand: Id, pointer: Id) -> Result {
        let (arg, pointer, first) = (
            self.terms(operand)?,
            self.pointer(pointer)?,
            self.result_terms()?,
        );
        let ty = self.expect(pointer.pointee.clone())?;
        let second = Lowered::new(self.allocate(ty.scalars)?, ty);
        self.pair(op.into(), [first, self.terms_of(&second)?], &[arg])?;
        self.store(&pointer, &second)
    }

    /// An operation with two results in each component.
    fn pair(&mut self, function: Function, [first, second]: [Terms; 2], args: &[Terms]) -> Result {
        for at in 0..first.len {
            let args: Operands = args.iter().map(|arg| arg.at(at).into()).collect();
            let both = self.allocate(2)?.start;
            self.emit_aggregate(function, (both, first.ty).into(), Some(second.ty), &args)?;
            self.emit_copy(Span::one(first.at(at).0), Span::one(both))?;
            match first.ty.is_float() && second.ty.is_int() {
                true => {
                    self.emit_operation(Op::SConvert, second.at(at), &[(both + 1, Scalar::I32)])?
                }
                false => self.emit_copy(Span::one(second.at(at).0), Span::one(both + 1))?,
            }
        }
        Ok(())
    }

    /// `second` is the type of a further result, in the register after the first.
    fn emit_aggregate(
        &mut self,
        function: Function,
        result: Terms,
        second: Option<Scalar>,
        args: &[Terms],
    ) -> Result {
        let scalars = args.iter().map(|arg| arg.len as usize).sum::<usize>();
        if scalars.max(result.len as usize) > Aggregate::MAX_SCALARS {
            return Err(Error::Unsupported(format!(
                "{} on so many components",
                self.site.op
            )));
        }
        let shapes: SmallVec<[Shape; 4]> = args.iter().map(|arg| arg.shape()).collect();
        let (kernel, rule) = self.resolve(function, result.shape(), &shapes)?;
        let floats = args
            .iter()
            .take_while(|arg| arg.ty == rule.operand && rule.operand.is_float());
        self.program.aggregates.push(Aggregate {
            kernel,
            rule,
            args: args.iter().map(|arg| arg.span()).collect(),
            dst: Span {
                start: result.start,
                len: result.len + u32::from(second.is_some()),
            },
            float_args: floats.map(|arg| arg.len as usize).sum(),
            float_results: match rule.result.is_float() {
                true => result.len as usize + usize::from(second.is_some_and(Scalar::is_float)),
                false => 0,
            },
        });
        self.emit(Instr::Aggregate(self.program.aggregates.len() as u32 - 1));
        Ok(())
    }
}
