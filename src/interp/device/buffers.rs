//! The memory that a device gives a shader: the caller's buffers and the workgroup's variables.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, Shader};
use crate::interp::cell::{Cell, Number};
use crate::interp::error::Error;
use crate::interp::machine::Memory;
use crate::interp::place::{Address, Place};
use crate::interp::program::Lookup;

/// How a job reaches the buffers.
pub(super) enum Access<'a> {
    Direct(&'a mut [Vec<u8>]),
    /// For a shader that stores nothing.
    ReadOnly(&'a [Vec<u8>]),
    /// For a job that runs beside others: its stores wait in the journal.
    Deferred(&'a [Vec<u8>], Journal),
}

/// The bytes that a job has read and written, each named by its buffer and offset.
#[derive(Default)]
pub(super) struct Journal {
    read: FxHashSet<(usize, usize)>,
    written: FxHashMap<(usize, usize), u8>,
}

impl Journal {
    /// Makes the stores, unless the job read a byte that has changed since `before`. Then it must run again.
    pub fn commit(&self, before: &[Vec<u8>], now: &mut [Vec<u8>]) -> bool {
        let is_current = self
            .read
            .iter()
            .all(|&(buffer, at)| before[buffer][at] == now[buffer][at]);
        if is_current {
            for (&(buffer, at), &byte) in &self.written {
                now[buffer][at] = byte;
            }
        }
        is_current
    }
}

pub(super) struct Buffers<'a> {
    places: &'a [Place],
    /// The buffer bound to each place.
    bound: Vec<Option<usize>>,
    pub access: Access<'a>,
    pub workgroup: Vec<u8>,
    /// The loads and stores of buffers so far.
    pub accesses: u64,
}

/// What an address leads to.
enum Target {
    Buffer(usize),
    Workgroup,
    Nothing,
}

impl<'a> Buffers<'a> {
    pub fn new(shader: &'a Shader, bindings: &[(Binding, usize)], access: Access<'a>) -> Self {
        let buffer_at = |place: &Place| {
            let wanted = match *place {
                Place::Descriptor { set, binding } => Binding::Descriptor { set, binding },
                Place::PushConstant => Binding::PushConstant,
                _ => return None,
            };
            let found = bindings.iter().rfind(|&&(binding, _)| binding == wanted);
            found
                .map(|&(_, buffer)| buffer)
                .filter(|&buffer| buffer < access.contents().len())
        };
        let places = shader.places.all();
        Self {
            places,
            bound: places.iter().map(buffer_at).collect(),
            access,
            accesses: 0,
            workgroup: vec![0; shader.program.workgroup_bytes as usize],
        }
    }

    #[inline]
    fn target(&mut self, address: Address) -> Result<Target, Error> {
        match self.bound.get(address.place()) {
            Some(&Some(buffer)) if address.element() == 0 => {
                self.accesses += 1;
                Ok(Target::Buffer(buffer))
            }
            None => Ok(Target::Nothing),
            _ => self.other_target(address),
        }
    }

    fn other_target(&self, address: Address) -> Result<Target, Error> {
        Err(Error::Unbound(
            match (self.places[address.place()], self.bound[address.place()]) {
                (Place::Workgroup { .. }, _) => return Ok(Target::Workgroup),
                (Place::Descriptor { set, binding }, None) => {
                    format!("set {set}, binding {binding}")
                }
                (Place::Descriptor { set, binding }, _) => {
                    format!(
                        "element {} of set {set}, binding {binding}",
                        address.element()
                    )
                }
                (Place::PushConstant, _) => "the push constants".to_owned(),
                _ => "a variable without a set and a binding".to_owned(),
            },
        ))
    }
}

impl Access<'_> {
    fn contents(&self) -> &[Vec<u8>] {
        match self {
            Self::Direct(buffers) => buffers,
            Self::ReadOnly(buffers) | Self::Deferred(buffers, _) => buffers,
        }
    }
}

fn byte_range(address: Address, ty: Number) -> Range<usize> {
    let start = address.offset() as usize;
    start..start.saturating_add(ty.bytes() as usize)
}

impl Memory for Buffers<'_> {
    fn load(&mut self, address: Address, ty: Number) -> Result<Cell, Error> {
        let (target, range) = (self.target(address)?, byte_range(address, ty));
        let found = match target {
            Target::Buffer(buffer) => self.access.contents()[buffer].get(range.clone()),
            Target::Workgroup => self.workgroup.get(range.clone()),
            Target::Nothing => None,
        };
        let Some(found) = found else {
            return Ok(Cell::UNDEFINED);
        };
        let mut bits = found
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        if let (Target::Buffer(buffer), Access::Deferred(_, journal)) = (target, &mut self.access) {
            let mut bytes = bits.to_le_bytes();
            for (byte, at) in bytes.iter_mut().zip(range) {
                match journal.written.get(&(buffer, at)) {
                    Some(&written) => *byte = written,
                    None => _ = journal.read.insert((buffer, at)),
                }
            }
            bits = u64::from_le_bytes(bytes);
        }
        Ok(Cell::exact(bits & ty.scalar.mask()))
    }

    fn store(&mut self, address: Address, ty: Number, value: Cell) -> Result<(), Error> {
        let (range, bytes) = (byte_range(address, ty), value.bits.to_le_bytes());
        let slot = match (self.target(address)?, &mut self.access) {
            (Target::Workgroup, _) => self.workgroup.get_mut(range),
            (Target::Buffer(buffer), Access::Direct(buffers)) => buffers[buffer].get_mut(range),
            (Target::Buffer(buffer), Access::Deferred(buffers, journal)) => {
                if range.end <= buffers[buffer].len() {
                    journal
                        .written
                        .extend(range.map(|at| (buffer, at)).zip(bytes));
                }
                None
            }
            (Target::Nothing, _) | (_, Access::ReadOnly(_)) => None,
        };
        if let Some(slot) = slot {
            slot.copy_from_slice(&bytes[..slot.len()]);
        }
        Ok(())
    }

    fn array_length(&mut self, start: Address, stride: u32) -> Result<Cell, Error> {
        let Target::Buffer(buffer) = self.target(start)? else {
            return Ok(Cell::UNDEFINED);
        };
        let bytes = self.access.contents()[buffer]
            .len()
            .saturating_sub(start.offset() as usize);
        Ok(Cell::exact((bytes / stride.max(1) as usize) as u32 as u64))
    }

    fn locate(
        &mut self,
        _: &Lookup,
        _: [Address; 2],
        _: [i32; Lookup::SLOTS],
    ) -> Result<Address, Error> {
        Err(Error::unsupported("an image in a draw or a dispatch"))
    }
}
