//! Arithmetic for many invocations at once.
//!
//! Invocations that have taken the same path share one set of registers. A value on which they
//! agree is computed once. One on which they differ is a column, with a lane for each invocation,
//! and goes back to being one value as soon as all its lanes are equal. Where a branch or an
//! address needs a column, the invocations part for good. They go on sharing the columns, each
//! group using only its own lanes, so parting copies no column.

use smallvec::{SmallVec, smallvec};

use super::cell::{Cell, Status};
use super::machine::{Arithmetic, Purpose};
use super::program::Whole;
use super::rule::Rule;
use crate::eval::Outcome;

/// The index of an invocation among those that started together.
pub(super) type Lane = u16;

/// Registers scanned for each column that the scan is sure to leave free.
const CELLS_PER_SPARE_COLUMN: usize = 64;

#[derive(Default)]
pub(super) struct Lockstep {
    /// The invocations of the running group.
    lanes: Vec<Lane>,
    /// The lanes in a column.
    width: usize,
    /// The columns. The first holds the operands that all lanes share.
    values: Vec<u64>,
    /// The starts of columns that the running group does not use.
    free: Vec<usize>,
}

impl Lockstep {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            values: vec![0; width],
            ..Self::default()
        }
    }

    /// Makes `lanes` the running group, and gives back the one before.
    pub fn switch_to(&mut self, lanes: Vec<Lane>) -> Vec<Lane> {
        self.free.clear();
        std::mem::replace(&mut self.lanes, lanes)
    }

    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    #[inline]
    pub fn get(&self, cell: Cell, lane: Lane) -> u64 {
        match cell.status {
            Status::Varying => self.values[cell.bits as usize + usize::from(lane)],
            _ => cell.bits,
        }
    }

    /// Keeps running the invocations that agree with the first on `cell`. Gives their value, and the others.
    pub fn part(&mut self, cell: Cell) -> (u64, Vec<Lane>) {
        let mut lanes = std::mem::take(&mut self.lanes);
        let value = self.get(cell, lanes[0]);
        let mut others = Vec::with_capacity(lanes.len());
        lanes.retain(|&lane| {
            let agrees = self.get(cell, lane) == value;
            if !agrees {
                others.push(lane);
            }
            agrees
        });
        self.lanes = lanes;
        (value, others)
    }

    /// Keeps running the first invocation, and gives the others.
    pub fn part_first(&mut self) -> Vec<Lane> {
        self.lanes.split_off(1)
    }

    /// The cell that holds `value(lane)` in each lane.
    pub fn gather(&mut self, cells: &[Cell], value: impl Fn(Lane) -> u64) -> Cell {
        self.fill(cells, |_, lane| value(lane as Lane))
    }

    #[inline]
    fn fill(&mut self, cells: &[Cell], value: impl Fn(&[u64], usize) -> u64) -> Cell {
        self.reserve(cells, 1);
        let column = self.free[self.free.len() - 1];
        let (mut all, mut any) = (u64::MAX, 0);
        let values = self.values.as_mut_slice();
        for &lane in &self.lanes {
            let bits = value(values, lane.into());
            values[column + usize::from(lane)] = bits;
            all &= bits;
            any |= bits;
        }
        if all == any {
            return Cell::exact(all);
        }
        self.free.pop();
        Cell::new(column as u64, Status::Varying)
    }

    /// Makes sure of `count` free columns, by finding those that no register names.
    fn reserve(&mut self, cells: &[Cell], count: usize) {
        if self.free.len() >= count {
            return;
        }
        let mut used: SmallVec<[bool; 256]> = smallvec![false; self.values.len() / self.width];
        for cell in cells.iter().filter(|cell| cell.status == Status::Varying) {
            used[cell.bits as usize / self.width] = true;
        }
        let unused = (1..used.len()).rev().filter(|&column| !used[column]);
        self.free.clear();
        self.free.extend(unused.map(|column| column * self.width));
        while self.free.len() < count + cells.len() / CELLS_PER_SPARE_COLUMN {
            self.free.push(self.values.len());
            self.values.resize(self.values.len() + self.width, 0);
        }
    }

    #[inline(never)]
    fn each_lane<const N: usize>(
        &mut self,
        cells: &[Cell],
        args: [Cell; N],
        f: impl Fn([u64; N]) -> u64,
    ) -> Cell {
        if let [lane] = self.lanes[..] {
            return Cell::exact(f(args.map(|arg| self.get(arg, lane))));
        }
        // Each operand is at `start + (lane & mask)`, which spares the loop a test.
        let sources: [(usize, usize); N] = std::array::from_fn(|index| match args[index] {
            Cell {
                status: Status::Varying,
                bits,
                ..
            } => (bits as usize, usize::MAX),
            Cell { bits, .. } => {
                self.values[index] = bits;
                (index, 0)
            }
        });
        self.fill(cells, |values, lane| {
            f(sources.map(|(start, mask)| values[start + (lane & mask)]))
        })
    }
}

impl Arithmetic for Lockstep {
    #[inline]
    fn compute<const N: usize>(
        &mut self,
        cells: &[Cell],
        _: Rule,
        args: [Cell; N],
        f: impl Fn([u64; N]) -> Outcome,
    ) -> Cell {
        if args.iter().any(|arg| arg.status == Status::Varying) {
            return self.each_lane(cells, args, |bits| f(bits).bits);
        }
        Cell::exact(f(args.map(|arg| arg.bits)).bits)
    }

    fn compute_whole(&mut self, cells: &mut [Cell], whole: &Whole) {
        let args = whole.arg_cells(cells);
        let (mut scalars, mut out) = ([0; Whole::MAX_SCALARS], [0; Whole::MAX_SCALARS]);
        let (scalars, out) = (
            &mut scalars[..args.len()],
            &mut out[..whole.dst.len as usize],
        );
        let mut apply = |this: &Self, lane, out: &mut [u64]| {
            for (scalar, &arg) in scalars.iter_mut().zip(&args) {
                *scalar = this.get(arg, lane);
            }
            whole.apply(scalars, out);
        };
        if self.lanes.len() <= 1 || args.iter().all(|arg| arg.status != Status::Varying) {
            apply(self, self.lanes.first().copied().unwrap_or_default(), out);
            for (cell, &bits) in cells[whole.dst.range()].iter_mut().zip(&*out) {
                *cell = Cell::exact(bits);
            }
            return;
        }
        self.reserve(cells, out.len());
        let results = &mut cells[whole.dst.range()];
        for (cell, column) in results
            .iter_mut()
            .zip(self.free.drain(self.free.len() - out.len()..))
        {
            *cell = Cell::new(column as u64, Status::Varying);
        }
        for index in 0..self.lanes.len() {
            let lane = self.lanes[index];
            apply(self, lane, out);
            for (column, &bits) in results.iter().zip(&*out) {
                self.values[column.bits as usize + usize::from(lane)] = bits;
            }
        }
    }

    fn select(&mut self, cells: &[Cell], args: [Cell; 3]) -> Cell {
        match args {
            [test, ..] if test.status == Status::Varying => self.each_lane(
                cells,
                args,
                |[test, yes, no]| if test != 0 { yes } else { no },
            ),
            [test, yes, no] => {
                if test.bits != 0 {
                    yes
                } else {
                    no
                }
            }
        }
    }

    fn decide(&mut self, cell: Cell, _: Purpose) -> Option<u64> {
        (cell.status != Status::Varying).then_some(cell.bits)
    }
}
