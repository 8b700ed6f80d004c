//! Runs a group of invocations together, each instruction over all active lanes.
//!
//! Lanes part at a branch. Those that are not running wait, each at its own instruction, and the
//! machine always runs the ones that are furthest behind in the program. Since every construct is
//! laid out before its merge block, and a loop's body before its continue target, lanes join again
//! at the earliest point that `MaximallyReconvergesKHR` names. Quads, subgroups and workgroups are
//! therefore only runs of lanes, and a barrier has nothing to wait for.

mod access;
mod bank;
mod compute;
mod cooperate;
mod mask;
mod registers;

use std::rc::Rc;

pub(crate) use bank::Column;
pub(crate) use mask::{Lane, Mask};
pub(crate) use registers::Values;

use self::bank::Bank;
use self::mask::Active;
use self::registers::Registers;
use super::error::{Error, Limits};
use super::precision::Tracking;
use super::program::{IS_HELPER, Instr, Pc, Program, Reg, SUBGROUP_LANE};
use super::value::{Doubt, Value};
use super::world::{Purpose, World};

/// Copying this many registers counts as a step.
const REGISTERS_PER_STEP: u32 = 4;
/// The steps between two looks at the limits.
const CHECK_INTERVAL: u64 = 256;
/// The work of an instruction, before that of its lanes.
const STEP_WORK: u64 = 2;

/// The bytes that a register takes before it has a column.
pub(crate) const REGISTER_BYTES: u64 =
    (Bank::<u64>::REGISTER_BYTES + Bank::<Doubt>::REGISTER_BYTES) as u64;

/// A call that has not returned.
struct Frame {
    function: u32,
    return_to: Pc,
    /// The entries of [`Machine::waiting`] that belong to its callers.
    outer_waiting: usize,
    /// Whether it was made on the way out of a loop.
    leaves_loop: bool,
}

/// The steps that the lanes have taken.
#[derive(Default)]
struct Steps {
    /// By the group, whichever lanes were active.
    total: u64,
    /// The total when the active lanes last changed.
    counted: u64,
    /// Of those counted, the steps of all lanes, and the further ones of each.
    shared: u64,
    own: Vec<u64>,
}

/// The state of one group of invocations. It can be started again and again.
#[derive(Default)]
pub(crate) struct Machine {
    registers: Registers,
    tracking: Tracking,
    width: usize,
    started: Active,
    discarded: Mask,
    /// The lanes that are not running and where each goes on. Within a call, the earliest come last.
    waiting: Vec<(Pc, Rc<Mask>)>,
    frames: Vec<Frame>,
    /// Whether each function has a frame.
    is_running: Vec<bool>,
    leaves_loop: bool,
    steps: Steps,
    max_work: u64,
}

/// A machine at work.
struct Run<'a> {
    machine: &'a mut Machine,
    program: &'a Program,
    world: &'a mut dyn World,
    limits: Limits,
}

impl Machine {
    /// Readies `lanes`, of which there is at least one, out of `width`. Each four in a row are a quad, and
    /// so on for [`Program::subgroup_size`] and [`Program::workgroup_stride`].
    pub fn start(&mut self, program: &Program, width: usize, lanes: Mask, tracking: Tracking) {
        self.registers
            .reset(width, &program.initial, tracking != Tracking::Nothing);
        let count = lanes.count();
        self.started = Active::new(Rc::new(lanes), count);
        self.registers.active = self.started.clone();
        (self.tracking, self.width, self.leaves_loop) = (tracking, width, false);
        self.discarded = Mask::none(width);
        self.max_work = u64::MAX;
        self.waiting.clear();
        self.frames.clear();
        self.is_running.clear();
        self.is_running.resize(program.functions as usize, false);
        let mut own = std::mem::take(&mut self.steps.own);
        own.clear();
        own.resize(width, 0);
        self.steps = Steps {
            own,
            ..Steps::default()
        };
        if program.uses.subgroups || program.uses.derivatives {
            self.set(SUBGROUP_LANE, |lane| {
                Value::exact(lane as u64 % u64::from(program.subgroup_size))
            });
        }
    }

    /// Gives a register the same value in all lanes, before the run.
    pub fn set_same(&mut self, reg: Reg, value: Value) {
        self.registers.set(reg, value);
    }

    /// Gives a register its value in each lane, before the run.
    pub fn set(&mut self, reg: Reg, mut value: impl FnMut(Lane) -> Value) {
        let values = self.registers.gather(|_, lane| value(lane));
        self.registers.set(reg, values);
    }

    /// A register in the lanes that were started.
    pub fn read(&mut self, reg: Reg) -> Values {
        self.registers.read(reg)
    }

    /// The lanes that were started, less the helpers and those that were discarded.
    pub fn kept(&mut self) -> Mask {
        let alive = self.started.mask.without(&self.discarded);
        match self.registers.read(IS_HELPER).bits {
            Column::Same(0) => alive,
            Column::Same(_) => Mask::none(self.width),
            Column::Each(helpers) => alive.without(&alive.filter(&helpers)),
        }
    }

    /// The most steps that any lane has taken.
    pub fn steps(&self) -> u64 {
        self.steps.shared + self.steps.own.iter().max().unwrap_or(&0)
    }

    /// A measure of the time taken since the start, outside the world, in units of some ten nanoseconds.
    pub fn work(&self) -> u64 {
        self.steps.total * STEP_WORK + self.registers.work
    }

    /// Has the run that was started stop at this much work, as if the steps so far were its limit.
    pub fn limit_work(&mut self, work: u64) {
        self.max_work = work;
    }

    /// Runs all lanes to their end.
    pub fn run(
        &mut self,
        program: &Program,
        world: &mut dyn World,
        limits: Limits,
    ) -> Result<(), Error> {
        let outcome = Run {
            machine: self,
            program,
            world,
            limits,
        }
        .until_done();
        self.count_steps();
        self.registers.active = self.started.clone();
        outcome
    }

    fn count_steps(&mut self) {
        let (steps, active) = (&mut self.steps, &self.registers.active);
        let new = steps.total - std::mem::replace(&mut steps.counted, steps.total);

        if active.is_all {
            steps.shared += new;
        } else if new > 0 {
            active.mask.iter().for_each(|lane| steps.own[lane] += new);
        }
    }

    fn activate(&mut self, lanes: Rc<Mask>) {
        self.count_steps();
        self.registers.work += self.registers.active.count as u64 / 4;
        self.registers.active = Active::new(lanes, self.started.count);
    }

    /// The waiting lanes of the running call.
    fn waiting_here(&self) -> &[(Pc, Rc<Mask>)] {
        &self.waiting[self.frames.last().map_or(0, |frame| frame.outer_waiting)..]
    }

    fn park(&mut self, at: Pc, lanes: Rc<Mask>) {
        let here = self.waiting_here();
        let outer = self.waiting.len() - here.len();
        match here.binary_search_by(|(pc, _)| at.cmp(pc)) {
            Ok(index) => Rc::make_mut(&mut self.waiting[outer + index].1).add(&lanes),
            Err(index) => self.waiting.insert(outer + index, (at, lanes)),
        }
    }

    /// Activates the lanes that are furthest behind, and gives their instruction.
    fn resume(&mut self) -> Option<Pc> {
        while self.waiting_here().is_empty() {
            self.leave()?;
        }
        let (pc, lanes) = self.waiting.pop()?;
        self.activate(lanes);
        Some(pc)
    }

    /// Ends the running call, and gives the instruction after it.
    fn leave(&mut self) -> Option<Pc> {
        let frame = self.frames.pop()?;
        self.is_running[frame.function as usize] = false;
        self.leaves_loop = frame.leaves_loop;
        Some(frame.return_to)
    }

    /// Sends the active lanes to `target`.
    #[inline]
    fn jump(&mut self, target: Pc) -> Option<Pc> {
        if self
            .waiting_here()
            .last()
            .is_none_or(|&(next, _)| target < next)
        {
            return Some(target);
        }
        self.park(target, self.registers.active.mask.clone());
        self.resume()
    }
}

impl Run<'_> {
    fn until_done(&mut self) -> Result<(), Error> {
        let (program, mut pc) = (self.program, 0);
        let mut next_check = self.limits.steps.min(CHECK_INTERVAL);
        loop {
            if self.machine.steps.total >= next_check {
                next_check = self.check_limits()?;
            }
            self.machine.steps.total += 1;
            let (here, registers) = (pc, &mut self.machine.registers);
            let mut next = Some(pc + 1);
            match program.code[pc as usize] {
                Instr::Copy { dst, src } => {
                    (dst..)
                        .zip(src.regs())
                        .for_each(|(dst, src)| registers.copy(dst, src));
                    self.charge(src.len);
                }
                Instr::Assign { dst, src } => {
                    (dst..)
                        .zip(src.regs())
                        .for_each(|(dst, src)| registers.copy_active(dst, src));
                    self.charge(src.len);
                }
                Instr::Undefine(span) => {
                    span.regs()
                        .for_each(|reg| registers.set(reg, Value::UNWRITTEN));
                    self.charge(span.len);
                }
                Instr::Compute {
                    ref operation,
                    dst,
                    args,
                } => self.compute(here, operation, dst, args),
                Instr::Aggregate(index) => self.aggregate(&program.aggregates[index as usize]),
                Instr::Select { dst, args, ty } => self.select(dst, args, ty),
                Instr::Index {
                    dst,
                    base,
                    index,
                    ref step,
                } => self.index(here, dst, [base, index], step),
                Instr::Read {
                    dst,
                    pointer,
                    is_memory,
                } => self.read(here, dst, pointer, is_memory)?,
                Instr::Write {
                    pointer,
                    src,
                    is_memory,
                } => self.write(here, pointer, src, is_memory)?,
                Instr::Load {
                    dst,
                    pointer,
                    ref access,
                } => self.load(dst, pointer, access)?,
                Instr::Store {
                    pointer,
                    src,
                    ref access,
                } => self.store(pointer, src, access)?,
                Instr::Atomic(index) => self.atomic(&program.atomics[index as usize])?,
                Instr::Ask(index) => self.ask(&program.questions[index as usize])?,
                Instr::ExpectOneDescriptor(reg) => self.expect_one_descriptor(here, reg),
                Instr::Shuffle {
                    dst,
                    src,
                    from,
                    within_quad,
                } => self.shuffle(dst, src, from, within_quad),
                Instr::Scan(index) => self.scan(&program.scans[index as usize]),
                Instr::Barrier(ref barrier) => self.barrier(here, barrier),
                Instr::Enter { leaves_loop } => {
                    self.world.entered(here, &registers.active.mask);
                    let inherited = self
                        .machine
                        .frames
                        .last()
                        .is_some_and(|frame| frame.leaves_loop);
                    self.machine.leaves_loop = leaves_loop || inherited;
                }
                Instr::Jump(target) => next = self.machine.jump(target),
                Instr::Branch { condition, yes, no } => {
                    next = self.branch(here, condition, [yes, no])
                }
                Instr::Switch {
                    selector,
                    cases,
                    default,
                } => {
                    next = self.switch(here, selector, &program.switches[cases as usize], default);
                }
                Instr::Call { target, function } => {
                    self.call(function, here + 1)?;
                    next = Some(target);
                }
                Instr::Return => next = self.machine.leave(),
                Instr::Stop { discards } => {
                    if discards {
                        self.machine.discarded.add(&registers.active.mask);
                    }
                    next = self.machine.resume();
                }
                Instr::Fault(index) => return Err(program.faults[index as usize].clone()),
            }
            let Some(next) = next else {
                return Ok(());
            };
            pc = next;
        }
    }

    #[inline]
    fn charge(&mut self, registers: u32) {
        self.machine.steps.total += u64::from(registers / REGISTERS_PER_STEP);
    }

    /// Gives the total of steps at which to look again.
    #[cold]
    fn check_limits(&mut self) -> Result<u64, Error> {
        let Limits { steps, memory, .. } = self.limits;
        if self.machine.registers.exceed(memory) {
            return Err(Error::MemoryLimit(memory));
        }
        let total = self.machine.steps.total;
        if self.machine.work() > self.machine.max_work {
            self.machine.count_steps();
            return Err(Error::StepLimit(self.machine.steps().min(steps)));
        } else if total < steps {
            return Ok(steps.min(total + CHECK_INTERVAL));
        }
        self.machine.count_steps();
        match self.machine.steps() >= steps {
            true => Err(Error::StepLimit(steps)),
            false => Ok(total + CHECK_INTERVAL),
        }
    }

    fn call(&mut self, function: u32, return_to: Pc) -> Result<(), Error> {
        let machine = &mut *self.machine;
        if std::mem::replace(&mut machine.is_running[function as usize], true) {
            return Err(Error::Recursion);
        }
        machine.frames.push(Frame {
            function,
            return_to,
            outer_waiting: machine.waiting.len(),
            leaves_loop: machine.leaves_loop,
        });
        Ok(())
    }

    /// The bits of `reg` that the active lanes are to act on.
    #[inline]
    fn decide(&mut self, pc: Pc, reg: Reg, purpose: Purpose) -> Column<u64> {
        let (registers, world) = (&mut self.machine.registers, &mut *self.world);
        if registers.expose(reg) {
            return registers.bits.top(reg).clone();
        }
        let values = registers.read(reg);
        let decided = registers.gather(|_, lane| match values.at(lane) {
            value if value.doubt.is_certain() => Value::exact(value.bits),
            value => Value::exact(world.decide(pc, lane, value, purpose)),
        });
        decided.bits
    }

    fn branch(&mut self, pc: Pc, condition: Reg, [yes, no]: [Pc; 2]) -> Option<Pc> {
        let booleans = match self.decide(pc, condition, Purpose::Branch) {
            Column::Same(boolean) => return self.machine.jump(if boolean != 0 { yes } else { no }),
            Column::Each(booleans) => booleans,
        };
        let machine = &mut *self.machine;
        let active = &machine.registers.active.mask;
        let taken = active.filter(&booleans);
        let others = active.without(&taken);
        if taken.is_empty() || others.is_empty() {
            return machine.jump(if others.is_empty() { yes } else { no });
        }
        machine.park(yes, Rc::new(taken));
        machine.park(no, Rc::new(others));
        machine.resume()
    }

    fn switch(&mut self, pc: Pc, selector: Reg, cases: &[(u64, Pc)], default: Pc) -> Option<Pc> {
        let target = |value| {
            let found = cases.binary_search_by_key(&value, |&(value, _)| value);
            found.map_or(default, |index| cases[index].1)
        };
        let values = match self.decide(pc, selector, Purpose::Switch) {
            Column::Same(value) => return self.machine.jump(target(value)),
            Column::Each(values) => values,
        };
        let machine = &mut *self.machine;
        let mut groups: Vec<(Pc, Mask)> = Vec::new();
        for lane in machine.registers.active.mask.iter() {
            let target = target(values[lane]);
            let index = groups
                .iter()
                .position(|group| group.0 == target)
                .unwrap_or_else(|| {
                    groups.push((target, Mask::none(machine.width)));
                    groups.len() - 1
                });
            groups[index].1.insert(lane);
        }
        for (target, lanes) in groups {
            machine.park(target, Rc::new(lanes));
        }
        machine.resume()
    }
}
