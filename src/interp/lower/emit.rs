//! Adding registers and instructions to the program.

use smallvec::SmallVec;

use super::layout::{Form, Layout, MatrixLayout, Space};
use super::{Lowered, Lowering, Result};
use crate::eval::{self, Kernel, Scalar, Shape};
use crate::grammar::Op;
use crate::interp::error::Error;
use crate::interp::machine::REGISTER_BYTES;
use crate::interp::precision::{self, Function, Rule, Tracking};
use crate::interp::program::{Instr, Operation, Pc, Reg, Span, ZERO};
use crate::interp::value::{Number, Value};
use crate::interp::world::{Argument, Question, Topic};

/// One scalar: its register and its type.
pub(super) type Term = (Reg, Scalar);

impl Lowering<'_> {
    /// Checks that the program may grow by `count` registers or instructions.
    pub(super) fn reserve(&self, count: u64) -> Result {
        let total =
            count.saturating_add((self.program.initial.len() + self.program.code.len()) as u64);
        let limit = self.request.limits.memory;
        if total > (limit / REGISTER_BYTES).min(i32::MAX as u64) {
            return Err(Error::MemoryLimit(limit));
        }
        Ok(())
    }

    /// Fresh registers, undefined at first.
    pub(super) fn allocate(&mut self, len: u64) -> Result<Span> {
        self.reserve(len)?;
        let span = Span {
            start: self.program.initial.len() as Reg,
            len: len as u32,
        };
        self.program
            .initial
            .resize(span.range().end, Value::UNWRITTEN);
        Ok(span)
    }

    pub(super) fn temporary(&mut self) -> Reg {
        self.program.initial.push(Value::UNWRITTEN);
        self.program.initial.len() as Reg - 1
    }

    /// A register that always holds `bits`.
    pub(super) fn literal(&mut self, bits: u64) -> Reg {
        *self.literals.entry(bits).or_insert_with(|| {
            self.program.initial.push(Value::exact(bits));
            self.program.initial.len() as Reg - 1
        })
    }

    pub(super) fn word(&mut self, value: u32) -> Term {
        (self.literal(value.into()), Scalar::I32)
    }

    pub(super) fn number(&mut self, value: f64, ty: Scalar) -> Term {
        (self.literal(ty.encode(value)), ty)
    }

    pub(super) fn here(&self) -> Pc {
        self.program.code.len() as Pc
    }

    pub(super) fn emit(&mut self, instr: Instr) {
        if self.is_folding {
            return self.fold(instr);
        }
        self.program.code.push(instr);
        self.program.origins.push(self.site.inst);
    }

    /// Carries out an instruction of a constant. One that needs more than registers leaves its result undefined.
    fn fold(&mut self, instr: Instr) {
        let initial = &mut self.program.initial;
        match instr {
            Instr::Copy { dst, src } => initial.copy_within(src.range(), dst as usize),
            Instr::Compute {
                operation,
                dst,
                args,
            } => {
                let operands = args.map(|arg| initial[arg as usize]);
                initial[dst as usize] =
                    precision::apply(&operation, operands, Tracking::Definedness);
            }
            Instr::Select { dst, args, ty } => {
                initial[dst as usize] = precision::select(args.map(|arg| initial[arg as usize]), ty)
            }
            Instr::Aggregate(index) => {
                let aggregate = &self.program.aggregates[index as usize];
                let regs = aggregate.args.iter().flat_map(|span| span.range());
                let operands: Vec<Value> = regs.map(|reg| initial[reg]).collect();
                precision::apply_aggregate(
                    aggregate,
                    &operands,
                    &mut initial[aggregate.dst.range()],
                    Tracking::Definedness,
                );
            }
            _ => {}
        }
    }

    pub(super) fn emit_fault(&mut self, error: Error) {
        if self.program.faults.last() != Some(&error) {
            self.program.faults.push(error);
        }
        self.emit(Instr::Fault(self.program.faults.len() as u32 - 1));
    }

    pub(super) fn emit_copy(&mut self, dst: Span, src: Span) -> Result {
        self.require(dst.len == src.len)?;
        if src.len > 0 {
            self.emit(Instr::Copy {
                dst: dst.start,
                src,
            });
        }
        Ok(())
    }

    /// A copy that keeps what `dst` holds in the lanes that are not active.
    pub(super) fn emit_assign(&mut self, dst: Span, src: Span) -> Result {
        self.require(dst.len == src.len)?;
        if src.len > 0 {
            self.emit(Instr::Assign {
                dst: dst.start,
                src,
            });
        }
        Ok(())
    }

    /// The registers of a value that goes where its provenance, which is only known while lowering, cannot follow.
    pub(super) fn movable(&self, value: &Lowered) -> Result<Span> {
        match value
            .provenance
            .is_some_and(|known| known.matrix != MatrixLayout::default())
        {
            true => Err(Error::unsupported(
                "a variable pointer into a buffer's matrix",
            )),
            false => Ok(value.span),
        }
    }

    /// Makes these scalars the instruction's result.
    pub(super) fn define_terms(&mut self, terms: &[Term]) -> Result {
        let result = self.new_result()?.span;
        self.require(terms.len() == result.len as usize)?;
        for (dst, &(src, _)) in result.regs().zip(terms) {
            self.emit(Instr::Copy {
                dst,
                src: Span::one(src),
            });
        }
        Ok(())
    }

    /// The kernel of `function`, and what the current instruction promises of it.
    pub(super) fn resolve(
        &mut self,
        function: Function,
        result: Shape,
        operands: &[Shape],
    ) -> Result<(Kernel, Rule)> {
        self.reserve(1)?;
        let kernel = match function {
            Function::Core(op) => eval::core(op, result, operands),
            Function::Glsl(op) => eval::glsl(op, result, operands),
            Function::Square => eval::core(Op::FMul, result, operands),
            Function::Relax { .. } => eval::core(Op::Bitcast, result, operands),
        };
        let kernel = kernel
            .ok_or_else(|| Error::Unsupported(format!("{} on such operands", self.site.op)))?;
        let (operand, result) = (operands[0].scalar, result.scalar);
        let controls = self.controls([operand, result].into_iter().find(|ty| ty.is_float()));
        Ok((
            kernel,
            Rule {
                function,
                operand,
                result,
                controls,
            },
        ))
    }

    pub(super) fn operation(
        &mut self,
        function: impl Into<Function>,
        result: Scalar,
        operands: &[Scalar],
    ) -> Result<Operation> {
        let shapes: SmallVec<[Shape; 4]> = operands.iter().map(|&ty| Shape::scalar(ty)).collect();
        match self.resolve(function.into(), Shape::scalar(result), &shapes)? {
            (Kernel::Aggregate(_), _) => Err(self.malformed()),
            (kernel, rule) => Ok(Operation { kernel, rule }),
        }
    }

    pub(super) fn emit_operation(
        &mut self,
        function: impl Into<Function>,
        (dst, result): Term,
        args: &[Term],
    ) -> Result {
        let function = match (function.into(), args) {
            (Function::Core(Op::FMul), [a, b]) if a == b => Function::Square,
            (function, _) => function,
        };
        let types: SmallVec<[Scalar; 4]> = args.iter().map(|arg| arg.1).collect();
        let operation = self.operation(function, result, &types)?;
        let args = [0, 1, 2].map(|index| args.get(index).map_or(ZERO, |arg| arg.0));
        self.emit(Instr::Compute {
            operation,
            dst,
            args,
        });
        Ok(())
    }

    /// Computes a scalar of type `result` in a fresh register.
    pub(super) fn compute_as(
        &mut self,
        function: impl Into<Function>,
        result: Scalar,
        args: &[Term],
    ) -> Result<Term> {
        let result = (self.temporary(), result);
        self.emit_operation(function, result, args).map(|()| result)
    }

    /// Computes a scalar of the first operand's type.
    pub(super) fn compute(&mut self, function: impl Into<Function>, args: &[Term]) -> Result<Term> {
        self.compute_as(function, args[0].1, args)
    }

    /// The same, with a constant as the second operand.
    pub(super) fn compute_with(&mut self, op: Op, left: Term, right: u64) -> Result<Term> {
        let right = (self.literal(right & left.1.mask()), left.1);
        self.compute(op, &[left, right])
    }

    pub(super) fn test(&mut self, op: Op, left: Term, right: Term) -> Result<Term> {
        self.compute_as(op, Scalar::Bool, &[left, right])
    }

    /// `term` as a `to`, by `op` unless it is one.
    pub(super) fn convert(&mut self, op: Op, term: Term, to: Scalar) -> Result<Term> {
        if term.1 == to {
            Ok(term)
        } else {
            self.compute_as(op, to, &[term])
        }
    }

    pub(super) fn choose(&mut self, test: Term, yes: Term, no: Term) -> Term {
        let (dst, ty) = (self.temporary(), yes.1);
        self.emit(Instr::Select {
            dst,
            args: [test.0, yes.0, no.0],
            ty,
        });
        (dst, ty)
    }

    /// The type of each register of a `ty`.
    pub(super) fn scalar_types(&self, ty: &Layout) -> Result<SmallVec<[Number; 4]>> {
        self.reserve(ty.nodes)?;
        let mut types = SmallVec::new();
        Space::Registers.visit_leaves(ty, MatrixLayout::default(), 0, &mut |leaf, _| match *leaf {
            Form::Number(number) => types.push(number),
            Form::Handle(_) => types.extend([Number::ADDRESS; 2]),
            _ => types.push(Number::ADDRESS),
        });
        Ok(types)
    }

    /// A copy of `value` that a device may keep in 16 bits. See [`Function::Relax`].
    pub(super) fn relaxed(&mut self, value: &Lowered, narrows: bool) -> Result<Lowered> {
        let types = self.scalar_types(&value.ty)?;
        let is_affected = |ty: &Number| ty.scalar.width() == u32::BITS;
        if !types.iter().any(is_affected) {
            return Ok(value.clone());
        }
        self.program.uses.relaxed |= narrows;
        let span = self.allocate(value.span.len.into())?;
        for ((dst, src), ty) in span.regs().zip(value.span.regs()).zip(types) {
            let function = Function::Relax {
                signed: ty.signed,
                narrows,
            };
            match is_affected(&ty) {
                true => self.emit_operation(function, (dst, ty.scalar), &[(src, ty.scalar)])?,
                false => self.emit_copy(Span::one(dst), Span::one(src))?,
            }
        }
        Ok(Lowered::new(span, value.ty.clone()))
    }

    /// Asks the world, which answers in fresh registers of these types.
    pub(super) fn ask(
        &mut self,
        topic: Topic,
        operands: SmallVec<[Argument; 8]>,
        result_types: SmallVec<[Number; 4]>,
    ) -> Result<Span> {
        self.reserve(operands.len() as u64)?;
        let (results, pc) = (self.allocate(result_types.len() as u64)?, self.here());
        self.emit(Instr::Ask(self.program.questions.len() as u32));
        self.program.questions.push(Question {
            op: self.site.op,
            topic,
            operands,
            results,
            result_types,
            pc,
        });
        Ok(results)
    }
}
