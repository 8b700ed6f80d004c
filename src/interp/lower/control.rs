//! Functions, blocks, branches and phis.
//!
//! Each phi has a second set of registers. Every predecessor fills it before it branches, and the
//! phi copies from it, so phis that read each other need no ordering and no edge is split.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::layout::Form;
use super::order::BlockOrder;
use super::{Lowered, Lowering, Result, Site};
use crate::eval::Scalar;
use crate::grammar::{Class, Op};
use crate::interp::error::Error;
use crate::interp::program::{IS_HELPER, Instr, Pc, Span};
use crate::interp::world::{Argument, Role, Topic};
use crate::ir::{Id, IdMap, Inst, ops};

/// A function's place in the registers.
#[derive(Clone, Default)]
struct Signature {
    function: Id,
    number: u32,
    parameters: Vec<Span>,
    result: Span,
    /// The label of its last instruction.
    exit: u32,
}

#[derive(Default)]
pub(super) struct Functions {
    signatures: FxHashMap<Id, Signature>,
    /// Those that are called and not yet lowered.
    pending: Vec<Signature>,
    current: Signature,
    /// Until the end, a target in the code is an index into `labels`.
    label_of: IdMap<Option<u32>>,
    labels: Vec<Option<Pc>>,
    /// The registers that each phi copies from.
    incoming: FxHashMap<Id, Span>,
    /// By block, what it must put in those registers.
    outgoing: FxHashMap<Id, Vec<(Span, Id)>>,
}

impl Functions {
    fn label(&mut self, id: Id) -> u32 {
        *self.label_of[id].get_or_insert_with(|| {
            self.labels.push(None);
            self.labels.len() as u32 - 1
        })
    }
}

impl Lowering<'_> {
    /// Lowers the entry point's function and all that it calls.
    pub(super) fn code(&mut self) -> Result {
        let main = self.signature(self.request.entry_point.function)?;
        self.emit_call(&main);
        self.emit(Instr::Stop { discards: false });
        while let Some(signature) = self.functions.pending.pop() {
            self.functions.current = signature;
            self.function();
        }
        self.resolve_labels();
        Ok(())
    }

    fn signature(&mut self, function: Id) -> Result<Signature> {
        if let Some(signature) = self.functions.signatures.get(&function) {
            return Ok(signature.clone());
        }
        self.require(self.module.op_of(function) == Op::Function)?;
        let mut parameters = Vec::new();
        for parameter in self.module.parameters(function) {
            let ty = self.ty(self.module.type_of(parameter))?;
            let span = self.allocate(ty.scalars)?;
            self.values[parameter] = Some(Lowered::new(span, ty));
            parameters.push(span);
        }
        let result = self.allocate(self.ty(self.module.type_of(function))?.scalars)?;
        let signature = Signature {
            function,
            number: self.program.functions,
            parameters,
            result,
            exit: self.functions.labels.len() as u32,
        };
        self.functions.labels.push(None);
        self.program.functions += 1;
        self.functions
            .signatures
            .insert(function, signature.clone());
        self.functions.pending.push(signature.clone());
        Ok(signature)
    }

    fn place_label(&mut self, id: Id) {
        let label = self.functions.label(id);
        self.functions.labels[label as usize] = Some(self.here());
    }

    fn function(&mut self) {
        let (module, Signature { function, exit, .. }) =
            (self.module, self.functions.current.clone());
        self.place_label(function);
        if module.entry_block(function).is_none() {
            self.program.uses.unknown = true;
            return self.emit_fault(Error::unsupported("a call to an imported function"));
        }
        let order = BlockOrder::new(module, function);
        for phi in order.blocks().iter().flat_map(|&block| module.phis(block)) {
            self.plan_phi(phi);
        }
        let leaving = match self.is_observed() && !self.modes.reconverges {
            true => order.leaving_blocks(module),
            false => Vec::new(),
        };
        for (position, &block) in order.blocks().iter().enumerate() {
            self.place_label(block);
            if let Some(label) = module.def(block).filter(|_| self.is_observed()) {
                self.site = Site::of(module, label);
                self.emit(Instr::Enter {
                    leaves_loop: leaving.get(position) == Some(&true),
                });
            }
            if let Err(error) = self.block(&order, position) {
                self.program.uses.unknown |= !matches!(error, Error::UndefinedBehaviour(_));
                self.emit_fault(error);
            }
        }
        self.functions.labels[exit as usize] = Some(self.here());
        self.emit(Instr::Return);
    }

    /// A phi that cannot be planned fails when it is lowered.
    fn plan_phi(&mut self, phi: Inst) {
        let ty = self.ty(self.module.result_type(phi));
        if let (Ok(span), Some(ops::Phi { inputs })) = (
            ty.and_then(|ty| self.allocate(ty.scalars)),
            self.module.get(phi),
        ) {
            self.functions
                .incoming
                .insert(self.module.result(phi), span);
            for (value, parent) in inputs.pairs() {
                self.functions
                    .outgoing
                    .entry(parent)
                    .or_default()
                    .push((span, value));
            }
        }
    }

    fn block(&mut self, order: &BlockOrder, position: usize) -> Result {
        let (module, block) = (self.module, order.blocks()[position]);
        let terminator = module.terminator(block);
        for inst in module.block(block) {
            let result = module.result(inst);
            self.site = Site {
                is_relaxed: self.is_relaxed(result),
                ..Site::of(module, inst)
            };
            match self.site.op {
                Op::Phi => self.phi()?,
                Op::FunctionCall => self.call()?,
                Op::DemoteToHelperInvocation => {
                    self.program.uses.discards = true;
                    let yes = Span::one(self.literal(1));
                    self.emit_assign(Span::one(IS_HELPER), yes)?;
                }
                Op::IsHelperInvocationEXT => self.define_terms(&[(IS_HELPER, Scalar::Bool)])?,
                _ if inst == terminator => return self.terminator(order, position),
                _ => self.instruction()?,
            }
            if self.site.is_relaxed
                && let Some(value) = self.values[result].clone()
            {
                self.values[result] = Some(self.relaxed(&value, self.is_arithmetic())?);
            }
            if self.request.observation.is_some_and(|it| it.traces) {
                self.trace(result)?;
            }
            if result
                .some()
                .is_some_and(|result| order.outlives_loop(module, result, position))
            {
                self.keep(result)?;
            }
        }
        Err(Error::Malformed("a block without a terminator".to_owned()))
    }

    /// Tells the world the value of `id`, if it is made of numbers.
    fn trace(&mut self, id: Id) -> Result {
        let Some(value) = self.values[id].clone() else {
            return Ok(());
        };
        if !matches!(
            value.ty.form,
            Form::Number(_) | Form::Sequence(_) | Form::Struct(_)
        ) {
            return Ok(());
        }
        let scalars = value.span.regs().zip(self.scalar_types(&value.ty)?);
        let operands = (0..).zip(scalars).map(|(position, (reg, ty))| Argument {
            role: Role::Position(position),
            reg,
            ty,
        });
        self.ask(Topic::Trace, operands.collect(), SmallVec::new())?;
        Ok(())
    }

    fn is_arithmetic(&self) -> bool {
        let class = self.site.op.info().map(|info| info.class);
        self.site.op == Op::ExtInst || matches!(class, Some(Class::Arithmetic | Class::Bit))
    }

    /// Moves `id` to registers that other lanes will not spoil.
    fn keep(&mut self, id: Id) -> Result {
        if let Some(value) = self.values[id].clone().filter(|value| !value.is_constant) {
            let span = self.allocate(value.span.len.into())?;
            self.emit_assign(span, value.span)?;
            self.values[id] = Some(Lowered { span, ..value });
        }
        Ok(())
    }

    fn phi(&mut self) -> Result {
        let result = self.new_result()?.span;
        let incoming = self
            .functions
            .incoming
            .get(&self.module.result(self.site.inst));
        self.emit_copy(result, self.expect(incoming.copied())?)
    }

    /// The registers of `value` as it is passed to `target`, a parameter or a function that may be relaxed.
    fn passed(&mut self, value: Id, target: Id) -> Result<Span> {
        let mut value = self.value(value)?;
        if self.is_relaxed(target) {
            value = self.relaxed(&value, false)?;
        }
        self.movable(&value)
    }

    fn call(&mut self) -> Result {
        let ops::FunctionCall {
            function,
            arguments,
        } = self.view()?;
        let callee = self.signature(function)?;
        self.require(callee.parameters.len() == arguments.len())?;
        for ((argument, parameter), &span) in arguments
            .iter()
            .zip(self.module.parameters(function))
            .zip(&callee.parameters)
        {
            let argument = self.passed(argument, parameter)?;
            self.emit_copy(span, argument)?;
        }
        self.emit_call(&callee);
        let result = self.new_result()?.span;
        self.emit_copy(result, callee.result)
    }

    fn emit_call(&mut self, callee: &Signature) {
        let target = self.functions.label(callee.function);
        self.emit(Instr::Call {
            target,
            function: callee.number,
        });
    }

    fn terminator(&mut self, order: &BlockOrder, position: usize) -> Result {
        for (span, value) in self
            .functions
            .outgoing
            .remove(&order.blocks()[position])
            .unwrap_or_default()
        {
            let value = self.value(value)?;
            self.emit_assign(span, self.movable(&value)?)?;
        }
        let Signature {
            function,
            result,
            exit,
            ..
        } = self.functions.current;
        let instr = match self.site.op {
            Op::Branch => match self.view()? {
                ops::Branch { target_label } if order.falls_through(position, target_label) => {
                    return Ok(());
                }
                ops::Branch { target_label } => Instr::Jump(self.functions.label(target_label)),
            },
            Op::BranchConditional => {
                let ops::BranchConditional {
                    condition,
                    true_label,
                    false_label,
                    ..
                } = self.view()?;
                let [yes, no] =
                    [true_label, false_label].map(|target| self.functions.label(target));
                let value = self.value(condition)?;
                match self.known(&value) {
                    Some(bits) => Instr::Jump(if bits != 0 { yes } else { no }),
                    None if yes == no => Instr::Jump(yes),
                    None => Instr::Branch {
                        condition: self.term(condition)?.0,
                        yes,
                        no,
                    },
                }
            }
            Op::Switch => self.switch()?,
            Op::Return => Instr::Jump(exit),
            Op::ReturnValue => {
                let ops::ReturnValue { value } = self.view()?;
                let value = self.passed(value, function)?;
                self.emit_assign(result, value)?;
                Instr::Jump(exit)
            }
            Op::Kill | Op::TerminateInvocation => {
                self.program.uses.discards = true;
                Instr::Stop { discards: true }
            }
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT => {
                self.outside(Topic::Effect)?;
                Instr::Stop { discards: false }
            }
            Op::Unreachable => {
                return Err(Error::UndefinedBehaviour("it reaches an OpUnreachable"));
            }
            _ => return Err(self.unsupported()),
        };
        self.emit(instr);
        Ok(())
    }

    fn switch(&mut self) -> Result<Instr> {
        let ops::Switch {
            selector, default, ..
        } = self.view()?;
        let (value, default) = (self.value(selector)?, self.functions.label(default));
        let cases = self.module.switch_cases(self.site.inst);
        let mut cases: Vec<_> = cases
            .map(|(value, target)| (value, self.functions.label(target)))
            .collect();
        if let Some(bits) = self.known(&value).or(cases.is_empty().then_some(0)) {
            return Ok(Instr::Jump(
                cases
                    .iter()
                    .find(|case| case.0 == bits)
                    .map_or(default, |case| case.1),
            ));
        }
        let selector = self.term(selector)?.0;
        cases.sort_by_key(|&(value, _)| value);
        self.program.switches.push(cases);
        Ok(Instr::Switch {
            selector,
            cases: self.program.switches.len() as u32 - 1,
            default,
        })
    }

    fn resolve_labels(&mut self) {
        let nowhere = self.here();
        self.emit_fault(Error::Malformed("a branch".to_owned()));
        let resolve =
            |target: &mut Pc| *target = self.functions.labels[*target as usize].unwrap_or(nowhere);
        for instr in &mut self.program.code {
            match instr {
                Instr::Jump(target)
                | Instr::Call { target, .. }
                | Instr::Switch {
                    default: target, ..
                } => resolve(target),
                Instr::Branch { yes, no, .. } => [yes, no].into_iter().for_each(resolve),
                _ => {}
            }
        }
        self.program
            .switches
            .iter_mut()
            .flatten()
            .for_each(|(_, target)| resolve(target));
    }
}
