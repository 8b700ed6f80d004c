//! Sparse memory that remembers what is known about each value in it.

use std::collections::BTreeMap;

use crate::eval::Scalar;
use crate::interp::legacy::cell::{Cell, Number, Status};
use crate::interp::legacy::place::Address;

const WIDEST: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Stored {
    pub ty: Number,
    pub cell: Cell,
}

/// Scalars by address. No two overlap.
#[derive(Clone, Debug, Default)]
pub(super) struct Contents(BTreeMap<Address, Stored>);

impl Contents {
    /// About what an entry costs.
    pub const ENTRY_BYTES: u64 = 64;

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Address, Stored)> {
        self.0.iter().map(|(&address, &stored)| (address, stored))
    }

    pub fn remove(&mut self, address: Address) {
        self.0.remove(&address);
    }

    /// The scalar at `address`, if one of that width was put there.
    pub fn get(&self, address: Address, ty: Number) -> Option<Cell> {
        match *self.0.get(&address)? {
            stored if stored.ty.scalar == ty.scalar => Some(stored.cell),
            Stored { ty: own, cell } => (own.scalar.width() == ty.scalar.width())
                .then(|| Cell::new(cell.bits, cell.status_of_bits())),
        }
    }

    /// The scalar at `address`, with the bytes that nothing covers taken from `beneath`.
    pub fn load(&self, address: Address, ty: Number, beneath: impl FnOnce() -> Cell) -> Cell {
        if let Some(cell) = self.get(address, ty) {
            return cell;
        }
        let beneath = beneath();
        let (mut bytes, mut status, mut covered) = (beneath.bits.to_le_bytes(), Status::Exact, 0);
        for (at, byte) in self.overlapping(address, ty).flat_map(bytes_of) {
            if let Some(index) =
                at.0.checked_sub(address.0)
                    .filter(|&index| index < ty.bytes())
            {
                bytes[index as usize] = byte.cell.bits as u8;
                status = status.max(byte.cell.status);
                covered += 1;
            }
        }
        match covered {
            0 => return beneath,
            _ if covered < ty.bytes() => status = status.max(beneath.status_of_bits()),
            _ => {}
        }
        Cell::new(u64::from_le_bytes(bytes) & ty.scalar.mask(), status)
    }

    pub fn store(&mut self, address: Address, ty: Number, cell: Cell) {
        let replaced = self.0.insert(address, Stored { ty, cell });
        if replaced.is_some_and(|old| old.ty.bytes() == ty.bytes()) {
            return;
        }
        // What is only partly overwritten lives on as single bytes.
        let others = self
            .overlapping(address, ty)
            .filter(|&(at, _)| at != address);
        let others: Vec<_> = others.chain(replaced.map(|old| (address, old))).collect();
        for (at, old) in others {
            if at != address {
                self.0.remove(&at);
            }
            let is_outside =
                |at: Address| !(address.0..address.0.saturating_add(ty.bytes())).contains(&at.0);
            self.0
                .extend(bytes_of((at, old)).filter(|&(at, _)| is_outside(at)));
        }
    }

    fn overlapping(&self, address: Address, ty: Number) -> impl Iterator<Item = (Address, Stored)> {
        let near = Address(address.0.saturating_sub(WIDEST - 1))
            ..Address(address.0.saturating_add(ty.bytes()));
        let near = self.0.range(near).map(|(&at, &stored)| (at, stored));
        near.filter(move |(at, stored)| at.0.saturating_add(stored.ty.bytes()) > address.0)
    }
}

fn bytes_of((address, stored): (Address, Stored)) -> impl Iterator<Item = (Address, Stored)> {
    (0..stored.ty.bytes()).map(move |index| {
        let cell = Cell::new(
            stored.cell.bits >> (8 * index) & 0xff,
            stored.cell.status_of_bits(),
        );
        (
            Address(address.0.saturating_add(index)),
            Stored {
                ty: Number::of(Scalar::I8),
                cell,
            },
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_stores_of_different_widths_act_on_bytes() {
        let [byte, half, word, long] =
            [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].map(Number::of);
        let mut contents = Contents::default();
        contents.store(Address(8), long, Cell::exact(0x8877_6655_4433_2211));
        contents.store(Address(10), half, Cell::exact(0xbbaa));
        contents.store(Address(15), byte, Cell::UNDEFINED);
        let load = |address, ty| contents.load(Address(address), ty, || Cell::exact(0xffff_ffff));
        assert_eq!(load(8, word), Cell::exact(0xbbaa_2211));
        assert_eq!(load(12, half), Cell::exact(0x6655));
        assert_eq!(load(6, word), Cell::exact(0x2211_ffff));
        assert_eq!(load(12, word).status, Status::Undefined);
    }
}
