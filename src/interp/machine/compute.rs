//! Arithmetic over the active lanes.

use smallvec::SmallVec;

use super::{Column, Lane, Run, Values};
use crate::eval::{Componentwise, Kernel, Operand, Scalar};
use crate::interp::precision::{self, Tracking};
use crate::interp::program::{Aggregate, Operation, Pc, Reg, Span};
use crate::interp::value::{Doubt, Value};
use crate::interp::world::World;

impl Run<'_> {
    #[inline]
    pub(super) fn compute(&mut self, pc: Pc, operation: &Operation, dst: Reg, args: [Reg; 3]) {
        if self.machine.tracking != Tracking::Nothing {
            return self.compute_with_doubts(pc, operation, dst, args);
        }
        let (bits, _) = self.compute_bits(operation, args);
        self.machine.registers.bits.set(dst, bits);
    }

    /// Also gives true if it is sure that every result is defined.
    #[inline]
    fn compute_bits(&mut self, operation: &Operation, args: [Reg; 3]) -> (Column<u64>, bool) {
        let registers = &mut self.machine.registers;
        let (bank, active) = (&mut registers.bits, &registers.active);
        args.iter().for_each(|&arg| bank.expose(arg, active));
        let operands = args.map(|arg| bank.top(arg));
        if active.count == 1 || operands.iter().all(|operand| operand.same().is_some()) {
            let outcome = operation.apply(operands.map(|operand| operand.at(active.span.start)));
            return (Column::Same(outcome.bits), outcome.defined);
        }
        let mut defined = true;
        let column = bank.make(|bank, out| {
            let operands = args.map(|arg| bank.top(arg));
            match operation.kernel {
                Kernel::Unary(Componentwise {
                    many: Some(many), ..
                })
                | Kernel::Binary(Componentwise {
                    many: Some(many), ..
                }) if active.is_dense() => {
                    let operand = |index: usize| match operands[index] {
                        Column::Same(bits) => Operand::Same(*bits),
                        Column::Each(bits) => Operand::Each(&bits[active.span.clone()]),
                    };
                    defined = many(&mut out[active.span.clone()], operand(0), operand(1));
                }
                _ => {
                    for lane in active.mask.iter() {
                        let outcome = operation.apply(operands.map(|operand| operand.at(lane)));
                        out[lane] = outcome.bits;
                        defined &= outcome.defined;
                    }
                }
            }
        });
        (column, defined)
    }

    fn compute_with_doubts(&mut self, pc: Pc, operation: &Operation, dst: Reg, args: [Reg; 3]) {
        let tracking = self.machine.tracking;
        let operands = args.map(|arg| self.machine.registers.read(arg));
        if operation.rule.compares() {
            let lanes = &self.machine.registers.active.mask;
            self.world
                .compared(pc, operation, [&operands[0], &operands[1]], lanes);
        }
        if operands.iter().all(Values::is_exact) && !operation.rule.adds_doubt(tracking) {
            let (bits, defined) = self.compute_bits(operation, args);
            if defined {
                let doubts = Column::Same(Doubt::None);
                return self.machine.registers.set(dst, Values { bits, doubts });
            }
        }
        let registers = &mut self.machine.registers;
        let results = registers.map(&operands, |values| {
            precision::apply(operation, values, tracking)
        });
        drop(operands);
        registers.set(dst, results);
    }

    pub(super) fn select(&mut self, dst: Reg, args: [Reg; 3], ty: Scalar) {
        let registers = &mut self.machine.registers;
        let operands = args.map(|arg| registers.read(arg));
        let results = match &operands {
            [test, yes, no]
                if let Some(Value {
                    bits,
                    doubt: Doubt::None,
                }) = test.same() =>
            {
                if bits != 0 {
                    yes.clone()
                } else {
                    no.clone()
                }
            }
            [test, yes, no]
                if operands.iter().all(Values::is_exact) && registers.active.is_dense() =>
            {
                let span = registers.active.span.clone();
                let bits = registers.bits.make(|_, out| {
                    for lane in span {
                        // A choice by mask, since a branch would be mispredicted.
                        let mask = (test.bits.at(lane) & 1).wrapping_neg();
                        out[lane] = yes.bits.at(lane) & mask | no.bits.at(lane) & !mask;
                    }
                });
                Values {
                    bits,
                    doubts: Column::Same(Doubt::None),
                }
            }
            _ => registers.map(&operands, |values| precision::select(values, ty)),
        };
        drop(operands);
        registers.set(dst, results);
    }

    pub(super) fn aggregate(&mut self, aggregate: &Aggregate) {
        let tracking = self.machine.tracking;
        self.machine.steps.total += aggregate.float_args as u64 * u64::from(aggregate.dst.len);
        let regs = aggregate.args.iter().flat_map(|span| span.regs());
        let Ok(()) = self.each_lane(regs, aggregate.dst, false, |_, _, operands, results| {
            precision::apply_aggregate(aggregate, operands, results, tracking);
            Ok::<_, std::convert::Infallible>(())
        });
    }

    /// Has `f` compute several results from several operands in each lane. Unless `is_personal`, it does
    /// so only once if the lanes agree on the operands.
    pub(super) fn each_lane<E>(
        &mut self,
        operands: impl Iterator<Item = Reg>,
        dst: Span,
        is_personal: bool,
        mut f: impl FnMut(&mut dyn World, Lane, &[Value], &mut [Value]) -> Result<(), E>,
    ) -> Result<(), E> {
        let registers = &mut self.machine.registers;
        let columns: SmallVec<[Values; 8]> = operands.map(|reg| registers.read(reg)).collect();
        let is_shared = !is_personal && columns.iter().all(|column| column.same().is_some());
        let count = if is_shared { 1 } else { registers.active.count };
        let len = dst.len as usize;
        let mut values: SmallVec<[Value; 8]> = SmallVec::new();
        let mut results: SmallVec<[Value; 8]> = smallvec::smallvec![Value::UNWRITTEN; count * len];
        for (index, lane) in registers.active.mask.iter().take(count).enumerate() {
            values.clear();
            values.extend(columns.iter().map(|column| column.at(lane)));
            f(
                self.world,
                lane,
                &values,
                &mut results[index * len..][..len],
            )?;
        }
        for (component, reg) in dst.regs().enumerate() {
            let mut own = results[component..].iter().step_by(len).copied();
            let column = match count {
                1 => results[component].into(),
                _ => registers.gather(|_, _| own.next().unwrap_or_default()),
            };
            registers.set(reg, column);
        }
        Ok(())
    }
}
