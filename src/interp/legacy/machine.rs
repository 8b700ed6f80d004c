//! Executes a program until it ends or must wait.

use super::cell::{Cell, Number, Status};
use super::error::Error;
use super::place::Address;
use super::program::{IS_HELPER, Instr, Lookup, Pc, Program, Reg, Span, Whole};
use super::rule::Rule;
use crate::eval::Outcome;

/// Copying this many registers counts as a step.
pub(super) const CELLS_PER_STEP: u64 = 4;

/// How cells are computed with. `cells` is always the whole of the running thread's registers.
pub(super) trait Arithmetic {
    fn compute<const N: usize>(
        &mut self,
        cells: &[Cell],
        rule: Rule,
        args: [Cell; N],
        f: impl Fn([u64; N]) -> Outcome,
    ) -> Cell;

    fn compute_whole(&mut self, cells: &mut [Cell], whole: &Whole);

    /// Chooses by a condition that is not exact.
    fn select(&mut self, cells: &[Cell], args: [Cell; 3]) -> Cell;

    /// The value to go by where one that is not exact is needed, or `None` if it varies.
    fn decide(&mut self, cell: Cell, purpose: Purpose) -> Option<u64>;

    /// Hears of each conditional branch and switch.
    fn branched(&mut self, _target: Pc) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Branch,
    /// A pointer, or an index into what it points to.
    Address,
}

/// What lies outside the registers. Any address may dangle.
pub(super) trait Memory {
    fn load(&mut self, address: Address, ty: Number) -> Result<Cell, Error>;

    fn store(&mut self, address: Address, ty: Number, value: Cell) -> Result<(), Error>;

    fn array_length(&mut self, start: Address, stride: u32) -> Result<Cell, Error>;

    fn locate(
        &mut self,
        lookup: &Lookup,
        handles: [Address; 2],
        integers: [i32; Lookup::SLOTS],
    ) -> Result<Address, Error>;
}

/// An invocation, or several that have so far taken the same path.
#[derive(Clone, Debug, Default)]
pub(super) struct Thread {
    pub cells: Vec<Cell>,
    pub pc: Pc,
    pub steps: u64,
}

impl Thread {
    pub fn restart(&mut self, program: &Program) {
        self.cells.clone_from(&program.initial);
        self.pc = 0;
        self.steps = 0;
    }

    pub fn get(&self, reg: Reg) -> Cell {
        self.cells[reg as usize]
    }

    pub fn set(&mut self, reg: Reg, cell: Cell) {
        self.cells[reg as usize] = cell;
    }
}

/// Why a thread stopped. Its program counter is past the instruction, except after `Diverged`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Finished,
    Discarded,
    Barrier,
    QuadRead(QuadRead),
    /// The thread's invocations must part, by the value of this register.
    Diverged(Reg),
    OutOfSteps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct QuadRead {
    pub dst: Reg,
    pub src: Reg,
    keep: u8,
    set: u8,
}

impl QuadRead {
    /// The invocation that `own` reads from. Each four in a row are a quad.
    pub fn partner(self, own: usize) -> usize {
        own & !3 | own & usize::from(self.keep) | usize::from(self.set)
    }
}

pub(super) struct Machine<'a, A, M> {
    pub program: &'a Program,
    pub arithmetic: A,
    pub memory: M,
}

impl<A: Arithmetic, M: Memory> Machine<'_, A, M> {
    /// Runs `thread` until it stops by itself or has taken `max_steps` in all.
    pub fn run(&mut self, thread: &mut Thread, max_steps: u64) -> Result<Exit, Error> {
        let (program, cells) = (self.program, thread.cells.as_mut_slice());
        let (mut pc, mut steps) = (thread.pc, thread.steps);

        macro_rules! cell {
            ($reg:expr) => {
                cells[$reg as usize]
            };
        }
        macro_rules! decide {
            ($reg:expr, $purpose:ident) => {
                match self.decide(cell!($reg), Purpose::$purpose) {
                    Some(bits) => bits,
                    None => {
                        pc -= 1;
                        break Ok(Exit::Diverged($reg));
                    }
                }
            };
        }
        macro_rules! attempt {
            ($result:expr) => {
                match $result {
                    Ok(value) => value,
                    Err(error) => break Err(error),
                }
            };
        }

        let exit = loop {
            if steps >= max_steps {
                break Ok(Exit::OutOfSteps);
            }
            let instr = &program.code[pc as usize];
            pc += 1;
            steps += 1;
            match *instr {
                Instr::Move { dst, src } => cell!(dst) = cell!(src),
                Instr::Copy { dst, src } => {
                    steps += cost(src);
                    cells.copy_within(src.range(), dst as usize);
                }
                Instr::Undefine(span) => {
                    steps += cost(span);
                    cells[span.range()].fill(Cell::UNDEFINED);
                }
                Instr::Unary {
                    f,
                    rule,
                    dst,
                    args: [a],
                } => {
                    cell!(dst) = self.arithmetic.compute(cells, rule, [cell!(a)], |[a]| f(a));
                }
                Instr::Binary {
                    f,
                    rule,
                    dst,
                    args: [a, b],
                } => {
                    let args = [cell!(a), cell!(b)];
                    cell!(dst) = self.arithmetic.compute(cells, rule, args, |[a, b]| f(a, b));
                }
                Instr::Ternary { f, rule, dst, args } => {
                    let args = args.map(|reg| cell!(reg));
                    cell!(dst) = self
                        .arithmetic
                        .compute(cells, rule, args, |[a, b, c]| f(a, b, c));
                }
                Instr::Whole(index) => {
                    let whole = &program.wholes[index as usize];
                    steps += whole.float_args as u64 * u64::from(whole.dst.len);
                    self.arithmetic.compute_whole(cells, whole);
                }
                Instr::Select { dst, args } => {
                    cell!(dst) = match args.map(|reg| cell!(reg)) {
                        [test, yes, no] if test.status == Status::Exact => {
                            if test.bits != 0 {
                                yes
                            } else {
                                no
                            }
                        }
                        args => self.arithmetic.select(cells, args),
                    };
                }
                Instr::Index {
                    dst,
                    base,
                    index,
                    ty,
                    count,
                    stride,
                } => {
                    let base = Address(decide!(base, Address));
                    let index = ty.signed(decide!(index, Address));
                    let in_bounds = count == 0 || (0..i64::from(count)).contains(&index);
                    let bytes = index.checked_mul(stride).filter(|_| in_bounds);
                    cell!(dst) =
                        Cell::exact(bytes.map_or(Address::DANGLING, |by| base.advance(by)).0);
                }
                Instr::Offset { dst, base, by } => {
                    cell!(dst) = Cell::exact(Address(decide!(base, Address)).advance(by).0);
                }
                Instr::Read { dst, pointer } => {
                    steps += cost(dst);
                    match pointee(decide!(pointer, Address), dst, cells) {
                        Some(src) => copy(cells, src, dst.start),
                        None => cells[dst.range()].fill(Cell::UNDEFINED),
                    }
                }
                Instr::Write { pointer, src } => {
                    steps += cost(src);
                    match pointee(decide!(pointer, Address), src, cells) {
                        Some(dst) => copy(cells, src, dst.start),
                        None => attempt!(self.memory.store(
                            Address::DANGLING,
                            Number::UINT,
                            Cell::UNDEFINED
                        )),
                    }
                }
                Instr::Load {
                    dst,
                    pointer,
                    offset,
                    ty,
                } => {
                    let address = Address(decide!(pointer, Address)).advance(offset.into());
                    cell!(dst) = attempt!(self.memory.load(address, ty));
                }
                Instr::Store {
                    pointer,
                    offset,
                    src,
                    ty,
                } => {
                    if decide!(IS_HELPER, Branch) == 0 {
                        let address = Address(decide!(pointer, Address)).advance(offset.into());
                        attempt!(self.memory.store(address, ty, cell!(src)));
                    }
                }
                Instr::ArrayLength {
                    dst,
                    pointer,
                    stride,
                } => {
                    let start = Address(decide!(pointer, Address));
                    cell!(dst) = attempt!(self.memory.array_length(start, stride));
                }
                Instr::Locate(index) => {
                    attempt!(self.locate(cells, &program.lookups[index as usize]))
                }
                Instr::QuadRead {
                    dst,
                    src,
                    keep,
                    set,
                } => {
                    break Ok(Exit::QuadRead(QuadRead {
                        dst,
                        src,
                        keep,
                        set,
                    }));
                }
                Instr::Barrier => break Ok(Exit::Barrier),
                Instr::Jump(target) => pc = target,
                Instr::Branch { condition, yes, no } => {
                    pc = if decide!(condition, Branch) != 0 {
                        yes
                    } else {
                        no
                    };
                    self.arithmetic.branched(pc);
                }
                Instr::Switch {
                    selector,
                    cases,
                    default,
                } => {
                    let (value, cases) =
                        (decide!(selector, Branch), &program.switches[cases as usize]);
                    let found = cases.binary_search_by_key(&value, |&(value, _)| value);
                    pc = found.map_or(default, |index| cases[index].1);
                    self.arithmetic.branched(pc);
                }
                Instr::Call { link, .. } if cell!(link).bits != 0 => break Err(Error::Recursion),
                Instr::Call { target, link } => {
                    cell!(link) = Cell::exact(std::mem::replace(&mut pc, target).into())
                }
                Instr::Return { link } => match std::mem::take(&mut cell!(link).bits) {
                    after_call if after_call < program.code.len() as u64 => pc = after_call as Pc,
                    _ => break Err(Error::UndefinedBehaviour("a store through a stray pointer")),
                },
                Instr::Finish => break Ok(Exit::Finished),
                Instr::Discard => break Ok(Exit::Discarded),
                Instr::Fault(index) => break Err(program.faults[index as usize].clone()),
            }
        };
        (thread.pc, thread.steps) = (pc, steps);
        exit
    }

    #[inline]
    fn decide(&mut self, cell: Cell, purpose: Purpose) -> Option<u64> {
        match cell.status {
            Status::Exact => Some(cell.bits),
            _ => self.arithmetic.decide(cell, purpose),
        }
    }

    fn locate(&mut self, cells: &mut [Cell], lookup: &Lookup) -> Result<(), Error> {
        let mut is_defined = true;
        let mut bits = |reg: Reg| {
            let cell = cells[reg as usize];
            is_defined &= cell.status != Status::Undefined;
            self.decide(cell, Purpose::Address).unwrap_or_default()
        };
        let handles = lookup.handles.map(|reg| Address(bits(reg)));
        let mut integers = [0i32; Lookup::SLOTS];
        for &(slot, reg, ty) in &lookup.integers {
            integers[slot] = integers[slot].wrapping_add(ty.signed(bits(reg)) as i32);
        }
        let address = self.memory.locate(lookup, handles, integers)?;
        let is_sound = is_defined && !handles.contains(&Address::DANGLING);
        cells[lookup.dst as usize] =
            Cell::exact(if is_sound { address } else { Address::DANGLING }.0);
        Ok(())
    }
}

fn cost(span: Span) -> u64 {
    u64::from(span.len) / CELLS_PER_STEP
}

/// The registers that `pointer` names, as many as `like` has, unless it dangles.
#[inline]
fn pointee(pointer: u64, like: Span, cells: &[Cell]) -> Option<Span> {
    let fits = pointer.checked_add(like.len.into())? <= cells.len() as u64;
    fits.then_some(Span {
        start: pointer as Reg,
        len: like.len,
    })
}

#[inline]
fn copy(cells: &mut [Cell], src: Span, dst: Reg) {
    if src.len == 1 {
        cells[dst as usize] = cells[src.start as usize];
    } else {
        cells.copy_within(src.range(), dst as usize);
    }
}
