//! What the lanes of a quad, a subgroup or a workgroup do together.

use smallvec::SmallVec;

use super::{Lane, Run};
use crate::interp::place::Address;
use crate::interp::precision::{self, Tracking};
use crate::interp::program::{Pc, Reg, Scan, ScanExtent, Span};
use crate::interp::value::{Cause, Doubt, Value};
use crate::interp::world::{Barrier, Hazard, Reach};

const QUAD: u32 = 4;

impl Run<'_> {
    fn cooperate(&mut self, span: u32) {
        if self.machine.tracking == Tracking::Nothing {
            return;
        }
        let lanes = &self.machine.registers.active.mask;
        if self.machine.leaves_loop && span > QUAD && self.first_absent(span).is_some() {
            self.world.guessed_convergence(lanes);
        }
        self.world.cooperated(lanes, span);
    }

    /// A lane that is not active, though another among its `span` in a row is.
    fn first_absent(&self, span: u32) -> Option<Lane> {
        let (active, span) = (&self.machine.registers.active, span as usize);
        if active.is_all {
            return None;
        }
        let mut is_present: SmallVec<[bool; 64]> =
            smallvec::smallvec![false; self.machine.width.div_ceil(span)];
        active
            .mask
            .iter()
            .for_each(|lane| is_present[lane / span] = true);
        let absent = self.machine.started.mask.without(&active.mask);
        absent.iter().find(|lane| is_present[lane / span])
    }

    pub(super) fn shuffle(&mut self, dst: Reg, src: Span, from: Reg, within_quad: bool) {
        let size = self.program.subgroup_size;
        self.cooperate(if within_quad { QUAD } else { size });
        let registers = &mut self.machine.registers;
        let from = registers.read(from);
        // The size is a power of two.
        let (lane_bits, shift) = (size as usize - 1, size.trailing_zeros());
        let values = registers.gather(|registers, lane| {
            let from = from.at(lane);
            let (source, reg) = (
                lane & !lane_bits | from.bits as usize & lane_bits,
                from.bits >> shift,
            );
            let value = match reg < src.len.into() && registers.active.mask.contains(source) {
                true => registers.get(src.start + reg as Reg, source),
                false => Value::undefined(Cause::Divergence),
            };
            match from.doubt.is_certain() {
                true => value,
                false => value.with(Doubt::of_choice(&[from])),
            }
        });
        self.world.exchanged(&values, &registers.active.mask);
        registers.set(dst, values);
    }

    pub(super) fn scan(&mut self, scan: &Scan) {
        let size = self.program.subgroup_size as usize;
        self.cooperate(size as u32);
        let (registers, tracking) = (&mut self.machine.registers, self.machine.tracking);
        let (values, partitions) = (registers.read(scan.src), registers.read(scan.partition));
        let lanes: SmallVec<[Lane; 64]> = registers.active.mask.iter().collect();
        let mut results: SmallVec<[Value; 64]> = SmallVec::with_capacity(lanes.len());
        for subgroup in lanes.chunk_by(|a, b| a / size == b / size) {
            let first = results.len();
            let mut totals: SmallVec<[(u64, Value); 4]> = SmallVec::new();
            for &lane in subgroup {
                let (key, own) = (partitions.bits.at(lane), values.at(lane));
                let (before, after) = match totals.iter_mut().find(|total| total.0 == key) {
                    Some((_, total)) => {
                        let after = precision::apply(
                            &scan.operation,
                            [*total, own, Value::exact(0)],
                            tracking,
                        );
                        (Some(std::mem::replace(total, after)), after)
                    }
                    None => {
                        totals.push((key, own));
                        (None, own)
                    }
                };
                results.push(match scan.extent {
                    ScanExtent::Exclusive(identity) => before.unwrap_or(Value::exact(identity)),
                    _ => after,
                });
            }
            let is_unsure = subgroup
                .iter()
                .any(|&lane| !partitions.doubts.at(lane).is_certain());
            for (result, &lane) in results[first..].iter_mut().zip(subgroup) {
                if scan.extent == ScanExtent::All {
                    let total = totals
                        .iter()
                        .find(|total| total.0 == partitions.bits.at(lane));
                    *result = total.map_or(*result, |total| total.1);
                }
                if is_unsure {
                    result.doubt = Doubt::Unsure;
                }
            }
        }
        let mut results = results.into_iter();
        let column = registers.gather(|_, _| results.next().unwrap_or_default());
        registers.set(scan.dst, column);
    }

    pub(super) fn barrier(&mut self, pc: Pc, barrier: &Barrier) {
        if self.machine.tracking == Tracking::Nothing {
            return;
        }
        match barrier.execution {
            Reach::Invocation => {}
            Reach::Subgroup => self.cooperate(self.program.subgroup_size),
            Reach::Workgroup | Reach::Device => {
                let stride = self.program.workgroup_stride();
                self.world
                    .cooperated(&self.machine.registers.active.mask, stride);
                if let Some(lane) = self.first_absent(stride) {
                    self.world.hazard(pc, lane, Hazard::DivergentBarrier);
                }
            }
        }
        self.world
            .synchronized(barrier, &self.machine.registers.active.mask);
    }

    pub(super) fn expect_one_descriptor(&mut self, pc: Pc, reg: Reg) {
        let registers = &mut self.machine.registers;
        let pointers = registers.read(reg);
        if pointers.bits.same().is_some() {
            return;
        }
        // Neighbours in a row are enough: if any two lanes differ, so do two of those.
        let (size, stride) = (
            self.program.subgroup_size as usize,
            self.program.workgroup_stride() as usize,
        );
        let subgroup = |lane: Lane| match self.program.has_workgroups() {
            true => (lane / stride, lane % stride / size),
            false => (0, lane / size),
        };
        let is_sound = |&lane: &Lane| {
            pointers.doubts.at(lane).is_certain() && pointers.bits.at(lane) != Address::DANGLING.0
        };
        let lanes = registers.active.mask.iter().filter(is_sound);
        let diverges = |&(a, b): &(Lane, Lane)| {
            let [first, second] = [a, b].map(|lane| Address(pointers.bits.at(lane)));
            subgroup(a) == subgroup(b)
                && first.place() == second.place()
                && first.element() != second.element()
        };
        if let Some((_, lane)) = lanes.clone().zip(lanes.skip(1)).find(diverges) {
            self.world.hazard(pc, lane, Hazard::DivergentDescriptor);
        }
    }
}
