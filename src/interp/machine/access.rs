//! Pointers, and what is read and written through them.

use std::rc::Rc;

use super::{Column, Lane, Mask, Run, Values};
use crate::interp::error::Error;
use crate::interp::place::Address;
use crate::interp::precision::{self, Tracking};
use crate::interp::program::{
    Atomic, IS_HELPER, Pc, PointerKind, Program, Reg, Span, Step, Update, ZERO,
};
use crate::interp::value::{Cause, Doubt, Value};
use crate::interp::world::{Access, Hazard, ImageTopic, Purpose, Question, Region, Topic};

const OUT_OF_BOUNDS: Value = Value::undefined(Cause::OutOfBounds);

/// Turns each lane's pointer into the address of a scalar.
struct Addresses {
    pointers: Column<u64>,
    offset: u32,
    is_physical: bool,
    /// The lanes of a workgroup, if there are several and each has memory of its own.
    workgroup_stride: Option<u32>,
}

impl Addresses {
    #[inline]
    fn at(&self, lane: Lane) -> Address {
        let pointer = Address(self.pointers.at(lane));
        match self.workgroup_stride {
            _ if self.is_physical && pointer != Address::DANGLING => {
                Address(pointer.0.wrapping_add(self.offset.into()))
            }
            None => pointer.advance(self.offset.into()),
            Some(_) if pointer == Address::DANGLING => pointer,
            // The workgroup's variables are far smaller than an element, so the sum stays in the place.
            Some(stride) => Address(
                pointer.0
                    + u64::from(self.offset)
                    + u64::from(lane as u32 / stride) * Address::ELEMENT,
            ),
        }
    }

    fn are_same(&self) -> bool {
        self.workgroup_stride.is_none() && self.pointers.same().is_some()
    }
}

/// The registers that `pointer` names, as many as `like` has, unless it dangles.
#[inline]
fn pointee(program: &Program, pointer: u64, like: Span) -> Option<Reg> {
    let fits = pointer.checked_add(like.len.into())? <= program.initial.len() as u64;
    (fits && pointer > ZERO.into() || pointer == IS_HELPER.into() && like.len == 1)
        .then_some(pointer as Reg)
}

impl Run<'_> {
    /// A pointer is in doubt only if its index is, which matters once something is accessed through it.
    pub(super) fn index(&mut self, pc: Pc, dst: Reg, [base, index]: [Reg; 2], step: &Step) {
        let (registers, args) = (
            &mut self.machine.registers,
            [base, index, step.bound.unwrap_or(ZERO)],
        );
        let are_exact =
            registers.expose(args[0]) & registers.expose(args[1]) & registers.expose(args[2]);
        if self.machine.tracking != Tracking::Nothing && step.pointer == PointerKind::Register {
            self.world
                .indexed(pc, registers.bits.top(index), &registers.active.mask);
        }
        if are_exact {
            let pointers =
                registers.map_bits(args, |[base, index, bound]| step.take(base, index, bound));
            return registers.set_exact(dst, pointers);
        }
        let pointers = registers.map(args, |values @ [base, index, bound]| Value {
            bits: step.take(base.bits, index.bits, bound.bits),
            doubt: Doubt::of_choice(&values),
        });
        registers.set(dst, pointers);
    }

    /// The registers that `pointer` names, if all active lanes are sure to agree on them.
    #[inline]
    fn shared_pointee(&mut self, pointer: Reg, like: Span) -> Option<Reg> {
        self.charge(like.len);
        let registers = &mut self.machine.registers;
        let is_exact = registers.expose(pointer);
        let bits = match registers.bits.top(pointer) {
            Column::Same(bits) => Some(*bits),
            Column::Each(all) => Some(all[registers.active.span.start])
                .filter(|&first| registers.active.mask.iter().all(|lane| all[lane] == first)),
        };
        pointee(self.program, bits.filter(|_| is_exact)?, like)
    }

    /// Tells of the first active lane whose pointer to registers dangles.
    fn report_dangling(&mut self, pc: Pc, pointers: &Column<u64>, like: Span, hazard: Hazard) {
        if self.machine.tracking != Tracking::Nothing {
            let mut lanes = self.machine.registers.active.mask.iter();
            if let Some(lane) =
                lanes.find(|&lane| pointee(self.program, pointers.at(lane), like).is_none())
            {
                self.world.hazard(pc, lane, hazard);
            }
        }
    }

    /// The pointers of a `Read` or a `Write`. If they name part of a value, and not of a variable, nothing is at
    /// stake but the result, so their doubts stay with them.
    fn register_pointers(
        &mut self,
        pc: Pc,
        pointer: Reg,
        span: Span,
        hazard: Option<Hazard>,
    ) -> Result<Values, Error> {
        let pointers = match hazard {
            Some(hazard) => {
                let bits = self.decide(pc, pointer, Purpose::Address);
                self.report_dangling(pc, &bits, span, hazard);
                Values {
                    bits,
                    doubts: Column::Same(Doubt::None),
                }
            }
            None => self.machine.registers.read(pointer),
        };
        let bytes = u64::from(span.len) * (self.machine.width * size_of::<Value>()) as u64;
        match pointers.same().is_none() && bytes > self.limits.memory {
            true => Err(Error::MemoryLimit(self.limits.memory)),
            false => Ok(pointers),
        }
    }

    pub(super) fn read(
        &mut self,
        pc: Pc,
        dst: Span,
        pointer: Reg,
        is_memory: bool,
    ) -> Result<(), Error> {
        if let Some(src) = self.shared_pointee(pointer, dst) {
            dst.regs()
                .zip(src..)
                .for_each(|(dst, src)| self.machine.registers.copy(dst, src));
            return Ok(());
        }
        let pointers = self.register_pointers(
            pc,
            pointer,
            dst,
            is_memory.then_some(Hazard::LoadOutOfBounds),
        )?;
        let (program, registers) = (self.program, &mut self.machine.registers);

        for (offset, reg) in (0..).zip(dst.regs()) {
            let values = registers.gather(|registers, lane| {
                let pointer = pointers.at(lane);
                let value = pointee(program, pointer.bits, dst)
                    .map_or(OUT_OF_BOUNDS, |src| registers.get(src + offset, lane));
                if pointer.doubt.is_certain() {
                    value
                } else {
                    value.with(pointer.doubt)
                }
            });
            registers.set(reg, values);
        }
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        pc: Pc,
        pointer: Reg,
        src: Span,
        is_memory: bool,
    ) -> Result<(), Error> {
        if let Some(dst) = self.shared_pointee(pointer, src) {
            (dst..)
                .zip(src.regs())
                .for_each(|(dst, src)| self.machine.registers.copy_active(dst, src));
            return Ok(());
        }
        let pointers = self
            .register_pointers(
                pc,
                pointer,
                src,
                is_memory.then_some(Hazard::StoreOutOfBounds),
            )?
            .bits;
        let (program, registers) = (self.program, &mut self.machine.registers);

        let lanes = registers.active.mask.clone();
        registers.work += 4 * (registers.active.count * src.len as usize) as u64;
        for (offset, reg) in (0..).zip(src.regs()) {
            let values = registers.read(reg);
            for lane in lanes.iter() {
                if let Some(dst) = pointee(program, pointers.at(lane), src) {
                    registers.put(dst + offset, lane, values.at(lane));
                }
            }
        }
        Ok(())
    }

    fn addresses(&mut self, pointer: Reg, access: &Access) -> Addresses {
        let (stride, span) = (self.program.workgroup_stride(), &self.machine.started.span);
        let has_several = access.region == Region::Workgroup && span.end > stride as usize;
        Addresses {
            workgroup_stride: has_several.then_some(stride),
            pointers: self.decide(access.pc, pointer, Purpose::Address),
            offset: access.offset,
            is_physical: access.region == Region::Physical,
        }
    }

    /// The active lanes that are not helpers.
    fn writers(&mut self) -> Rc<Mask> {
        let helpers = self.machine.registers.read(IS_HELPER).bits;
        let active = &self.machine.registers.active.mask;
        match helpers {
            Column::Same(0) => active.clone(),
            Column::Same(_) => Rc::new(Mask::none(self.machine.width)),
            Column::Each(helpers) => Rc::new(active.without(&active.filter(&helpers))),
        }
    }

    pub(super) fn load(&mut self, dst: Reg, pointer: Reg, access: &Access) -> Result<(), Error> {
        let addresses = self.addresses(pointer, access);
        let (registers, world) = (&mut self.machine.registers, &mut *self.world);
        let mut load = |lane| world.load(lane, addresses.at(lane), access);
        let is_plain = access.atomicity.is_none() && access.is_volatile == Some(false);
        let values =
            if addresses.are_same() && (is_plain || self.machine.tracking == Tracking::Nothing) {
                // If any of the lanes races with a writer, so does the first or the last.
                let (first, last) = (registers.active.span.start, registers.active.span.end - 1);
                match load(first)? {
                    value if first == last || !value.doubt.is_certain() => value.into(),
                    _ => load(last)?.into(),
                }
            } else {
                registers.try_gather(|_, lane| load(lane))?
            };
        registers.set(dst, values);
        Ok(())
    }

    pub(super) fn store(&mut self, pointer: Reg, src: Reg, access: &Access) -> Result<(), Error> {
        let (addresses, values) = (
            self.addresses(pointer, access),
            self.machine.registers.read(src),
        );
        (self.writers().iter()).try_for_each(|lane| {
            self.world
                .store(lane, addresses.at(lane), access, values.at(lane))
        })
    }

    pub(super) fn atomic(&mut self, atomic: &Atomic) -> Result<(), Error> {
        let access = &atomic.access;
        let (addresses, writers) = (self.addresses(atomic.pointer, access), self.writers());
        let (registers, world, tracking) = (
            &mut self.machine.registers,
            &mut *self.world,
            self.machine.tracking,
        );
        let old = registers.try_gather(|registers, lane| {
            if !writers.contains(lane) {
                return Ok(Value::UNWRITTEN);
            }
            let (address, value) = (addresses.at(lane), registers.get(atomic.value, lane));
            let old = world.load(lane, address, access)?;
            let new = match atomic.update {
                Update::Combine(operation) => {
                    precision::apply(&operation, [old, value, Value::exact(0)], tracking)
                }
                Update::Exchange => value,
                Update::ExchangeIf(expected) => match [old, registers.get(expected, lane)] {
                    both if both.iter().any(|value| !value.doubt.is_certain()) => {
                        let chosen = if both[0].bits == both[1].bits {
                            value
                        } else {
                            old
                        };
                        chosen.with(Doubt::of_choice(&both))
                    }
                    [old, expected] if old.bits == expected.bits => value,
                    _ => return Ok(old),
                },
            };
            world.store(lane, address, access, new).map(|()| old)
        })?;
        registers.set(atomic.dst, old);
        Ok(())
    }

    pub(super) fn ask(&mut self, question: &Question) -> Result<(), Error> {
        self.charge(question.operands.len() as u32 + question.results.len);
        let writers =
            matches!(question.topic, Topic::Image(ImageTopic::Write, _)).then(|| self.writers());
        let regs = question.operands.iter().map(|operand| operand.reg);
        self.each_lane(
            regs,
            question.results,
            question.is_effect(),
            |world, lane, operands, results| match &writers {
                Some(writers) if !writers.contains(lane) => Ok(()),
                _ => world.ask(lane, question, operands, results),
            },
        )
    }
}
