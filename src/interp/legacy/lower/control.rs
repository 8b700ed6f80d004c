//! Functions, blocks, branches and phis.
//!
//! Each phi has a second set of registers. Every predecessor fills it before it branches, and the
//! phi copies from it, so phis that read each other need no ordering and no edge is split.

use rustc_hash::FxHashMap;

use super::{Lowering, Result, Site, Value};
use crate::grammar::Op;
use crate::interp::Stage;
use crate::interp::error::Error;
use crate::interp::legacy::cell::Cell;
use crate::interp::legacy::program::{IS_HELPER, Instr, Pc, Reg, Span};
use crate::ir::{Id, IdMap, Inst};

/// A function's place in the registers.
#[derive(Clone)]
struct Frame {
    link: Reg,
    parameters: Vec<Span>,
    result: Span,
}

#[derive(Default)]
pub(super) struct Functions {
    frames: FxHashMap<Id, Frame>,
    /// Those that are called and not yet lowered.
    pending: Vec<Id>,
    /// The link and the result of the one being lowered.
    current: (Reg, Span),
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
        let main = self.request.entry_point.function;
        let (link, target) = (self.frame(main)?.link, self.functions.label(main));
        self.emit(Instr::Call { target, link });
        self.emit(Instr::Finish);
        while let Some(function) = self.functions.pending.pop() {
            self.function(function);
        }
        self.resolve_labels();
        Ok(())
    }

    fn frame(&mut self, function: Id) -> Result<Frame> {
        if let Some(frame) = self.functions.frames.get(&function) {
            return Ok(frame.clone());
        }
        self.require(self.module.op_of(function) == Op::Function)?;
        let mut parameters = Vec::new();
        for parameter in self.module.parameters(function) {
            let ty = self.ty(self.module.type_of(parameter))?;
            let span = self.allocate(ty.cells)?;
            self.values[parameter] = Some(Value::new(span, ty));
            parameters.push(span);
        }
        let result = self.allocate(self.ty(self.module.type_of(function))?.cells)?;
        let frame = Frame {
            link: self.register(Cell::exact(0)),
            parameters,
            result,
        };
        self.functions.frames.insert(function, frame.clone());
        self.functions.pending.push(function);
        Ok(frame)
    }

    fn place_label(&mut self, id: Id) {
        let label = self.functions.label(id);
        self.functions.labels[label as usize] = Some(self.program.code.len() as Pc);
    }

    fn function(&mut self, function: Id) {
        let module = self.module;
        self.place_label(function);
        if module.entry_block(function).is_none() {
            self.program.uses.unknown = true;
            return self.emit_fault(Error::unsupported("a call to an imported function"));
        }
        let frame = &self.functions.frames[&function];
        self.functions.current = (frame.link, frame.result);
        for phi in module.blocks(function).flat_map(|block| module.phis(block)) {
            self.plan_phi(phi);
        }
        for block in module.blocks(function) {
            self.place_label(block);
            if let Err(error) = self.block(block) {
                self.program.uses.unknown |= !matches!(error, Error::UndefinedBehaviour(_));
                self.emit_fault(error);
            }
        }
    }

    /// A phi that cannot be planned fails when it is lowered.
    fn plan_phi(&mut self, phi: Inst) {
        let ty = self.ty(self.module.result_type(phi));
        if let Ok(span) = ty.and_then(|ty| self.allocate(ty.cells)) {
            self.functions
                .incoming
                .insert(self.module.result(phi), span);
            for (value, parent) in self.module.ids(phi, 0).pairs() {
                self.functions
                    .outgoing
                    .entry(parent)
                    .or_default()
                    .push((span, value));
            }
        }
    }

    fn block(&mut self, block: Id) -> Result {
        for inst in self.module.block(block) {
            self.site = Site::of(self.module, inst);
            match self.site.op {
                Op::Phi => self.phi()?,
                Op::FunctionCall => self.call()?,
                Op::ControlBarrier if self.program.stage == Stage::Compute => {
                    self.program.uses.barriers = true;
                    self.emit(Instr::Barrier);
                }
                Op::DemoteToHelperInvocation => {
                    self.program.uses.discards = true;
                    let src = self.literal(1);
                    self.emit(Instr::Move {
                        dst: IS_HELPER,
                        src,
                    });
                }
                Op::IsHelperInvocationEXT => {
                    let dst = self.scalar_result()?.0;
                    self.emit(Instr::Move {
                        dst,
                        src: IS_HELPER,
                    });
                }
                _ if inst == self.module.terminator(block) => return self.terminator(block),
                _ => self.instruction()?,
            }
        }
        Err(Error::Malformed("a block without a terminator".to_owned()))
    }

    fn phi(&mut self) -> Result {
        let result = self.new_result()?.span;
        let incoming = self
            .functions
            .incoming
            .get(&self.module.result(self.site.inst));
        self.emit_copy(result, *incoming.ok_or_else(|| self.malformed())?)
    }

    fn call(&mut self) -> Result {
        let callee = self.module.id(self.site.inst, 0);
        let frame = self.frame(callee)?;
        self.require(frame.parameters.len() + 1 == self.operand_count())?;
        for (index, &parameter) in (1..).zip(&frame.parameters) {
            let argument = self.operand(index)?;
            self.emit_transfer(parameter, &argument)?;
        }
        let target = self.functions.label(callee);
        self.emit(Instr::Call {
            target,
            link: frame.link,
        });
        let result = self.new_result()?.span;
        self.emit_copy(result, frame.result)
    }

    fn terminator(&mut self, block: Id) -> Result {
        for (span, value) in self.functions.outgoing.remove(&block).unwrap_or_default() {
            let value = self.value(value)?;
            self.emit_transfer(span, &value)?;
        }
        let (link, result) = self.functions.current;
        let instr = match self.site.op {
            Op::Branch => return self.jump(block, 0),
            Op::BranchConditional => {
                let condition = self.operand(0)?;
                if let Some(bits) = self.known(&condition) {
                    return self.jump(block, if bits != 0 { 1 } else { 2 });
                }
                Instr::Branch {
                    condition: self.scalar_operand(0)?.0,
                    yes: self.target(1),
                    no: self.target(2),
                }
            }
            Op::Switch => self.switch()?,
            Op::Return => Instr::Return { link },
            Op::ReturnValue => {
                let value = self.operand(0)?;
                self.emit_transfer(result, &value)?;
                Instr::Return { link }
            }
            Op::Kill | Op::TerminateInvocation => {
                self.program.uses.discards = true;
                Instr::Discard
            }
            Op::Unreachable => {
                return Err(Error::UndefinedBehaviour("it reaches an OpUnreachable"));
            }
            _ => return Err(self.unsupported()),
        };
        self.emit(instr);
        Ok(())
    }

    fn target(&mut self, operand: usize) -> Pc {
        self.functions
            .label(self.module.id(self.site.inst, operand))
    }

    /// Goes from `block` to the label at `operand`, which takes nothing if that comes next.
    fn jump(&mut self, block: Id, operand: usize) -> Result {
        let next = self
            .module
            .def(block)
            .and_then(|label| self.module.next(label));
        let next = next.filter(|&label| self.module.op(label) == Op::Label);
        if next.is_none_or(|label| {
            self.module.result(label) != self.module.id(self.site.inst, operand)
        }) {
            let target = self.target(operand);
            self.emit(Instr::Jump(target));
        }
        Ok(())
    }

    fn switch(&mut self) -> Result<Instr> {
        let (selector, default) = (self.scalar_operand(0)?.0, self.target(1));
        let cases = self.module.switch_cases(self.site.inst);
        let mut cases: Vec<_> = cases
            .map(|(value, target)| (value, self.functions.label(target)))
            .collect();
        let selector_value = self.operand(0)?;
        if let Some(bits) = self.known(&selector_value) {
            return Ok(Instr::Jump(
                cases
                    .iter()
                    .find(|case| case.0 == bits)
                    .map_or(default, |case| case.1),
            ));
        }
        cases.sort_by_key(|&(value, _)| value);
        self.program.switches.push(cases);
        Ok(Instr::Switch {
            selector,
            cases: self.program.switches.len() as u32 - 1,
            default,
        })
    }

    fn resolve_labels(&mut self) {
        let nowhere = self.program.code.len() as Pc;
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
