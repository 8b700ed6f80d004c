//! Atomics, shared memory and barriers.

use super::types::Scalar::{Bool, Int, Uint};
use super::{Generator, Item, Place, list};
use crate::generate::features::Feature;

const GROUP_SIZE: u32 = 4;
const DEVICE_SCOPE: i64 = 1;
const WORKGROUP_SCOPE: i64 = 2;
/// Acquire and release, of buffers and of shared memory.
const FENCE: i64 = 0x8 | 0x40 | 0x100;
/// With any one of these, the order of the invocations does not matter.
const COMMUTING: &str = "AtomicIAdd AtomicISub AtomicSMin AtomicUMax AtomicAnd AtomicOr AtomicXor";

impl Generator {
    pub(super) fn invocations(&self) -> u32 {
        match self.has(Feature::Workgroups) {
            true => GROUP_SIZE,
            false => 1,
        }
    }

    /// An atomic operation on a buffer, by the one invocation that is left.
    pub(super) fn atomic(&mut self) {
        let int = self.scalar(Int);
        let is_buffer = |place: &Place| matches!(place.storage, "Uniform" | "StorageBuffer");
        let buffers = self.places().filter(is_buffer);
        let buffers = buffers.filter(|it| it.is_writable && self.holds(it.ty, int));
        let buffers: Vec<Place> = buffers.collect();
        let Some(buffer) = self.rng.choice(buffers) else {
            return;
        };
        let pointer = self.narrow(buffer, int, true).pointer;
        let [scope, relaxed] = [DEVICE_SCOPE, 0].map(|it| self.integer(Uint, it));
        let (head, value) = (list([pointer, scope, relaxed]), self.expression(int, 1));
        let (op, rest) = match self.rng.u32(0..8) {
            0 => return self.emit(format!("OpAtomicStore{head} {value}")),
            1 | 2 => (self.pick_word("AtomicLoad AtomicIIncrement"), String::new()),
            3 => ("AtomicExchange", list([value])),
            4 => (
                "AtomicCompareExchange",
                list([relaxed, value, self.operand(int)]),
            ),
            _ => (self.pick_word(COMMUTING), list([value])),
        };
        let old = self.compute(op, int, head + &rest);
        if self.rng.bool() {
            self.report_value(old, int);
        }
    }

    fn barrier(&mut self) {
        let [scope, fence] = [WORKGROUP_SCOPE, FENCE].map(|it| self.integer(Uint, it));
        self.emit(format!("OpControlBarrier {scope} {scope} {fence}"));
    }

    /// At the start of the entry point, the invocations trade values through shared memory. Then all
    /// but the first return, so that nothing races for the outputs.
    pub(super) fn work_together(&mut self) {
        if !self.has(Feature::Workgroups) {
            return;
        }
        let (int, uint, bool) = (self.scalar(Int), self.scalar(Uint), self.scalar(Bool));
        let index = self.variable("Input", uint, None);
        self.decorate(index.pointer, "BuiltIn LocalInvocationIndex");
        let (own, row) = (self.load(index), self.array(int, GROUP_SIZE, false));
        let shared = self.variable("Workgroup", row, None);
        let slot = self.chain(shared, int, &[own]);
        let value = self.expression(int, 2);
        let value = self.temporary("IAdd", int, list([value, own]));
        self.store(slot, value);
        self.barrier();
        for _ in 0..self.rng.u32(1..=3) {
            let other = self.index_into(row);
            let other = self.chain(shared, int, &[other]);
            let seen = self.load(other);
            let value = self.expression(int, 1);
            let value = self.temporary("BitwiseXor", int, list([value, seen]));
            self.barrier();
            if self.rng.bool() {
                self.store(slot, value);
            } else {
                let [scope, relaxed] = [WORKGROUP_SCOPE, 0].map(|it| self.integer(Uint, it));
                let op = self.pick_word(COMMUTING);
                self.temporary(op, int, list([other.pointer, scope, relaxed, value]));
            }
            self.barrier();
        }
        let zero = self.integer(Uint, 0);
        let is_first = self.temporary("IEqual", bool, list([own, zero]));
        let (others, first) = (self.fresh(), self.fresh());
        self.emit(format!("OpSelectionMerge {first} None"));
        self.terminate(format!("OpBranchConditional {is_first} {first} {others}"));
        self.open(others);
        self.terminate("OpReturn".to_owned());
        self.open(first);
        self.body.scope.push(Item::Place(shared));
        self.report_element(shared);
    }
}
