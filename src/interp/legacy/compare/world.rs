//! The memory that a module runs against in a trial: the shared input, under the module's own writes.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::contents::Contents;
use super::inputs::Inputs;
use crate::interp::error::Error;
use crate::interp::legacy::cell::{Cell, Number};
use crate::interp::legacy::machine::Memory;
use crate::interp::legacy::place::{Address, ImagePart, Place, Places};
use crate::interp::legacy::program::{Lookup, LookupKind};

pub(super) struct World<'a, 'g> {
    pub places: &'a mut Places,
    pub inputs: &'a mut Inputs<'g>,
    /// What the application can see afterwards.
    pub written: Contents,
    pub workgroup: Contents,
    pub max_memory: u64,
}

impl World<'_, '_> {
    /// The input at an offset into `place`.
    pub fn input(&mut self, place: Place, offset: u32, ty: Number) -> Cell {
        let address = self.places.address(place).advance(offset.into());
        self.inputs.read(place, address, ty)
    }

    fn check_size(&self) -> Result<(), Error> {
        let entries = self.written.len()
            + self.workgroup.len()
            + self.inputs.given.len()
            + 2 * self.places.all().len();
        if entries as u64 * Contents::ENTRY_BYTES > self.max_memory {
            return Err(Error::MemoryLimit(self.max_memory));
        }
        Ok(())
    }
}

impl Memory for World<'_, '_> {
    fn load(&mut self, address: Address, ty: Number) -> Result<Cell, Error> {
        self.check_size()?;
        Ok(match self.places.get(address) {
            None => Cell::UNDEFINED,
            Some(Place::Workgroup { zeroed: true }) => {
                self.workgroup.load(address, ty, || Cell::exact(0))
            }
            Some(Place::Workgroup { zeroed: false }) => {
                self.workgroup.load(address, ty, || Cell::UNDEFINED)
            }
            Some(place) => self
                .written
                .load(address, ty, || self.inputs.read(place, address, ty)),
        })
    }

    fn store(&mut self, address: Address, ty: Number, value: Cell) -> Result<(), Error> {
        match self.places.get(address) {
            None => {
                return Err(Error::UndefinedBehaviour(
                    "it stores out of bounds, or at an undefined index",
                ));
            }
            Some(Place::Workgroup { .. }) => self.workgroup.store(address, ty, value),
            Some(_) => self.written.store(address, ty, value),
        }
        self.check_size()
    }

    /// The length is an input of its own. Indices are not held to it, as buffers have no end here.
    fn array_length(&mut self, start: Address, _: u32) -> Result<Cell, Error> {
        Ok(match start {
            Address::DANGLING => Cell::UNDEFINED,
            _ => self.input(Place::Length(start.block()), 0, Number::UINT),
        })
    }

    fn locate(
        &mut self,
        lookup: &Lookup,
        [image, sampler]: [Address; 2],
        integers: [i32; Lookup::SLOTS],
    ) -> Result<Address, Error> {
        let ([x, y, z, w, ..], level) = (integers, integers[Lookup::LEVEL]);
        let part = match lookup.kind {
            LookupKind::Texel => ImagePart::Texel {
                coordinates: [x, y, z, w],
                level,
                sample: integers[Lookup::SAMPLE],
            },
            LookupKind::Sample(op) => ImagePart::Sample {
                sampler,
                way: FxBuildHasher.hash_one((op, integers)),
            },
            LookupKind::Size => ImagePart::Size { level },
            LookupKind::Levels => ImagePart::Levels,
            LookupKind::Samples => ImagePart::Samples,
        };
        self.check_size()?;
        match self.places.address(Place::Image { image, part }) {
            Address::DANGLING => Err(Error::unsupported("touching over a million texels")),
            address => Ok(address),
        }
    }
}
