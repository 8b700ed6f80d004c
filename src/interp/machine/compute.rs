//! Arithmetic over the active lanes.

use smallvec::SmallVec;

use super::registers::Registers;
use super::{Column, Lane, Run, Values};
use crate::eval::{Componentwise, Kernel, Operand, Scalar};
use crate::interp::precision::{self, Tracking};
use crate::interp::program::{Aggregate, Operation, Pc, Reg, Span};
use crate::interp::value::Value;
use crate::interp::world::World;

/// The further work of a float's range, in each lane.
const RANGE_WORK: u64 = 3;
/// The lanes that a loop of a cheap kernel does in a unit of work.
const LANES_PER_WORK: u64 = 16;

/// The result for operands that have been exposed. Also gives true if it is sure that all of it is defined.
#[inline]
fn compute_bits(
    registers: &mut Registers,
    operation: &Operation,
    args @ [a, b, _]: [Reg; 3],
) -> (Column<u64>, bool) {
    let (bank, active, mut defined) = (&mut registers.bits, &registers.active, true);
    let column = match operation.kernel {
        Kernel::Unary(Componentwise {
            many: Some(many), ..
        })
        | Kernel::Binary(Componentwise {
            many: Some(many), ..
        }) if !(bank.is_same(a) && bank.is_same(b)) && active.count > 1 && active.is_dense() => {
            registers.work += active.span.len() as u64 / LANES_PER_WORK;
            bank.make(|bank, out| {
                let operand = |reg| match bank.top(reg) {
                    Column::Same(bits) => Operand::Same(*bits),
                    Column::Each(bits) => Operand::Each(&bits[active.span.clone()]),
                };
                defined = many(&mut out[active.span.clone()], operand(a), operand(b));
            })
        }
        _ => registers.map_bits(args, |bits| {
            let outcome = operation.apply(bits);
            defined &= outcome.defined;
            outcome.bits
        }),
    };
    (column, defined)
}

#[inline(never)]
fn compute_with_doubts(
    registers: &mut Registers,
    operation: &Operation,
    dst: Reg,
    args: [Reg; 3],
    tracking: Tracking,
) {
    let results = registers.map(args, |values| precision::apply(operation, values, tracking));
    if tracking == Tracking::Ranges {
        registers.work += RANGE_WORK
            * if results.same().is_some() {
                1
            } else {
                registers.active.count as u64
            };
    }
    registers.set(dst, results);
}

impl Run<'_> {
    #[inline]
    pub(super) fn compute(
        &mut self,
        pc: Pc,
        operation: &Operation,
        dst: Reg,
        args @ [a, b, c]: [Reg; 3],
    ) {
        let (registers, tracking) = (&mut self.machine.registers, self.machine.tracking);
        let are_exact = registers.expose(a) & registers.expose(b) & registers.expose(c);
        if tracking != Tracking::Nothing {
            if operation.rule.compares() {
                self.world.compared(
                    pc,
                    operation,
                    [registers.bits.top(a), registers.bits.top(b)],
                    &registers.active.mask,
                );
            }
            if !are_exact || operation.rule.adds_doubt(tracking) {
                return compute_with_doubts(registers, operation, dst, args, tracking);
            }
        }
        match compute_bits(registers, operation, args) {
            (_, false) if tracking != Tracking::Nothing => {
                compute_with_doubts(registers, operation, dst, args, tracking)
            }
            (bits, _) => registers.set_exact(dst, bits),
        }
    }

    pub(super) fn select(&mut self, dst: Reg, args @ [test, yes, no]: [Reg; 3], ty: Scalar) {
        let registers = &mut self.machine.registers;
        let is_certain = registers.expose(test);
        if let Some(boolean) = registers.bits.top(test).same().filter(|_| is_certain) {
            registers.copy(dst, if boolean != 0 { yes } else { no });
        } else if is_certain & registers.expose(yes) & registers.expose(no) {
            // A choice by mask, since a branch would be mispredicted.
            let bits = registers.map_bits(args, |[test, yes, no]| {
                no ^ (yes ^ no) & (test & 1).wrapping_neg()
            });
            registers.set_exact(dst, bits);
        } else {
            let results = registers.map(args, |values| precision::select(values, ty));
            registers.set(dst, results);
        }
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
