//! What one run has reached, and how near its comparisons came to going the other way.

use rustc_hash::FxHashSet;

use crate::eval::Scalar;
use crate::grammar::Op;
use crate::interp::machine::{Column, Mask};
use crate::interp::precision::Function;
use crate::interp::program::{Operation, Pc, Program};

/// The ways that a comparison can come out, as bits.
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const TIE: u8 = 4;
/// The indices that are told apart.
const MAX_INDEX: u64 = 4096;

/// A comparison, as one run met it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Approach {
    pub pc: Pc,
    /// The ways that it has yet to come out.
    pub missing: u8,
    /// The operands where they were nearest, other than equal.
    pub operands: [f64; 2],
    pub is_float: bool,
    /// Whether it gives a Boolean, and not the lesser or the greater.
    pub is_test: bool,
}

impl Approach {
    pub fn distance(&self) -> f64 {
        (self.operands[0] - self.operands[1]).abs()
    }
}

pub(super) struct Trace {
    /// By instruction: for the start of a block, how often the run has entered it; for a comparison, one more than
    /// its index in `approaches`.
    marks: Vec<u32>,
    pub blocks: Vec<Pc>,
    pub approaches: Vec<Approach>,
    /// By instruction, the ways that a comparison has come out in all runs that counted.
    pub seen: Vec<u8>,
    indices: FxHashSet<(Pc, u16)>,
    pub has_new_index: bool,
}

impl Trace {
    pub fn new(program: &Program) -> Self {
        Self {
            marks: vec![0; program.code.len()],
            blocks: Vec::new(),
            approaches: Vec::new(),
            seen: vec![0; program.code.len()],
            indices: FxHashSet::default(),
            has_new_index: false,
        }
    }

    pub fn restart(&mut self) {
        let marked = self
            .blocks
            .drain(..)
            .chain(self.approaches.drain(..).map(|approach| approach.pc));
        marked.for_each(|pc| self.marks[pc as usize] = 0);
    }

    pub fn entries(&self, block: Pc) -> u32 {
        self.marks[block as usize]
    }

    #[inline]
    pub fn entered(&mut self, pc: Pc) {
        let count = &mut self.marks[pc as usize];
        if *count == 0 {
            self.blocks.push(pc);
        }
        *count = count.saturating_add(1);
    }

    /// Gives the work that it took.
    pub fn compared(
        &mut self,
        pc: Pc,
        how: &Operation,
        [a, b]: [&Column<u64>; 2],
        lanes: &Mask,
    ) -> u64 {
        let (rule, ty) = (&how.rule, how.rule.operand);
        let is_test = rule.result == Scalar::Bool;
        let is_equality = matches!(rule.function, Function::Core(Op::IEqual | Op::INotEqual));
        let all = FALSE
            | TRUE
            | if is_test && ty.is_int() && !is_equality {
                TIE
            } else {
                0
            };
        let missing = all & !self.seen[pc as usize];
        if missing == 0 {
            return 0;
        }
        if self.marks[pc as usize] == 0 {
            self.approaches.push(Approach {
                pc,
                missing,
                operands: [0.0, f64::INFINITY],
                is_float: ty.is_float(),
                is_test,
            });
            self.marks[pc as usize] = self.approaches.len() as u32;
        }
        let approach = &mut self.approaches[self.marks[pc as usize] as usize - 1];
        let is_signed = ty.is_float() || rule.is_signed() || is_equality;
        let count = if a.same().is_some() && b.same().is_some() {
            1
        } else {
            usize::MAX
        };
        let mut work = 0;
        for lane in lanes.iter().take(count) {
            let bits = [a.at(lane), b.at(lane), 0];
            let operands @ [x, y] = [bits[0], bits[1]].map(|bits| {
                if is_signed {
                    ty.decode(bits)
                } else {
                    bits as f64
                }
            });
            let holds = if is_test {
                how.apply(bits).bits != 0
            } else {
                x < y
            };
            approach.missing &= !(if holds { TRUE } else { FALSE } | if x == y { TIE } else { 0 });
            if x != y && (x - y).abs() < approach.distance() {
                approach.operands = operands;
            }
            work += 1;
        }
        work
    }

    pub fn indexed(&mut self, pc: Pc, index: &Column<u64>, lanes: &Mask) {
        let count = if index.same().is_some() {
            1
        } else {
            usize::MAX
        };
        for index in lanes
            .iter()
            .take(count)
            .map(|lane| index.at(lane))
            .filter(|&index| index < MAX_INDEX)
        {
            self.has_new_index |= self.indices.insert((pc, index as u16));
        }
    }
}
