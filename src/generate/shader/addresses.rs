//! Memory that is reached through buffer device addresses.

use super::types::Scalar::Int;
use super::{Generator, Id, Place};
use crate::generate::features::Feature;

const STORAGE: &str = "PhysicalStorageBuffer";

/// A block that holds two addresses, which may be the same.
#[derive(Clone, Copy)]
pub struct Addresses {
    table: Place,
    /// The type that each leads to.
    record: Id,
}

impl Generator {
    pub(super) fn declare_addresses(&mut self) {
        if !self.has(Feature::Addresses) {
            return;
        }
        let int = self.scalar(Int);
        let row = self.array(int, 2, true);
        let record = self.structure(vec![int, row], true);
        self.decorate(record, "Block");
        let address = self.pointer_type(STORAGE, record);
        let block = self.global(&format!("OpTypeStruct {address} {address}"));
        self.decorate(block, "Block");
        self.decorate_member(block, 0, "Offset 0");
        self.decorate_member(block, 1, "Offset 8");
        let table = self.bind("Uniform", block, 12);
        self.addresses = Some(Addresses { table, record });
    }

    /// A few accesses in a row, so that a pass may forward one across another.
    pub(super) fn use_address(&mut self) {
        let Some(Addresses { table, record }) = self.addresses else {
            return;
        };
        let (int, address) = (self.scalar(Int), self.pointer_type(STORAGE, record));
        let places = [0, 1].map(|member| {
            let member = self.integer(Int, member);
            let holder = self.chain(table, address, &[member]);
            let record = Place {
                pointer: self.temporary("Load", address, holder.pointer),
                ty: record,
                storage: STORAGE,
                ..Place::default()
            };
            self.narrow(record, int, true).pointer
        });
        for _ in 0..self.rng.u32(1..=4) {
            let pointer = self.pick(&places);
            // Fragments would race for it.
            if !self.is_fragment && self.rng.bool() {
                let value = self.expression(int, 1);
                self.emit(format!("OpStore {pointer} {value} Aligned 4"));
            } else {
                let value = self.compute("Load", int, format!("{pointer} Aligned 4"));
                self.report_value(value, int);
            }
        }
    }
}
