//! The world that a device gives a shader: the caller's buffers and the workgroups' variables.

use std::ops::Range;

use super::Shader;
use super::command::{Bindings, Descriptor};
use super::overlay::Overlay;
use crate::interp::error::Error;
use crate::interp::machine::Lane;
use crate::interp::place::{Address, Place};
use crate::interp::value::Value;
use crate::interp::world::{Access, Observer, Question, Region, Topic, World};

/// How a job reaches the buffers.
pub(super) enum Storage<'a> {
    Direct(&'a mut [Vec<u8>]),
    /// For a job that runs beside others.
    Shared(&'a [Vec<u8>], Overlay),
}

impl Storage<'_> {
    #[inline]
    pub fn contents(&self) -> &[Vec<u8>] {
        match self {
            Self::Direct(buffers) => buffers,
            Self::Shared(buffers, _) => buffers,
        }
    }

    /// Fills `bytes` from `start` on, unless the buffer ends too soon.
    #[inline]
    pub fn read(&self, buffer: usize, start: usize, bytes: &mut [u8]) {
        let rest = self.contents()[buffer].get(start..);
        if let Some(found) = rest.and_then(|rest| rest.get(..bytes.len())) {
            copy(bytes, found);
            if let Self::Shared(_, overlay) = self {
                overlay.patch(buffer, start, bytes);
            }
        }
    }

    /// Stores `bytes` from `start` on, unless the buffer ends too soon.
    #[inline]
    pub fn write(&mut self, buffer: usize, start: usize, bytes: &[u8]) {
        if start + bytes.len() <= self.contents()[buffer].len() {
            match self {
                Self::Direct(buffers) => copy(&mut buffers[buffer][start..], bytes),
                Self::Shared(_, overlay) => overlay.write(buffer, start, bytes),
            }
        }
    }
}

pub(super) struct Memory<'a> {
    places: &'a [Place],
    /// The descriptors at each place.
    bound: Vec<&'a [Descriptor]>,
    push_constants: Option<usize>,
    pub storage: Storage<'a>,
    /// The variables of each workgroup that runs, one after another.
    workgroups: Vec<u8>,
    workgroup_bytes: usize,
}

impl<'a> Memory<'a> {
    pub fn new(shader: &'a Shader, bindings: &'a Bindings, storage: Storage<'a>) -> Self {
        let array_at = |place: &Place| match *place {
            Place::Descriptor { set, binding } => bindings.descriptors.get(&(set, binding)),
            _ => None,
        };
        let array_at = |place| array_at(place).map_or(&[][..], Vec::as_slice);
        let places = shader.places.all();
        Self {
            places,
            bound: places.iter().map(array_at).collect(),
            push_constants: bindings.push_constants,
            storage,
            workgroups: Vec::new(),
            workgroup_bytes: shader.program.workgroup_bytes as usize,
        }
    }

    /// Gives each of `count` workgroups its variables, as zeros.
    pub fn start_workgroups(&mut self, count: usize) {
        self.workgroups.clear();
        self.workgroups.resize(count * self.workgroup_bytes, 0);
    }

    #[inline]
    fn workgroup_slot(&mut self, address: Address, len: usize) -> Option<&mut [u8]> {
        let own = self
            .workgroups
            .get_mut(address.element() as usize * self.workgroup_bytes..)?;
        own.get_mut(..self.workgroup_bytes)?
            .get_mut(address.offset() as usize..)?
            .get_mut(..len)
    }

    /// What `pick` finds in the descriptor at `address`, unless that dangles. It is to be `wanted`.
    #[inline]
    pub fn descriptor<T>(
        &self,
        address: Address,
        wanted: &str,
        pick: impl FnOnce(&'a Descriptor) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let Some(array) = self.bound.get(address.place()) else {
            return Ok(None);
        };
        let found = array.get(address.element() as usize).and_then(pick);
        found.map(Some).ok_or_else(|| self.unbound(address, wanted))
    }

    /// The buffer that `address` lies in and the bytes of it that are bound, unless it dangles.
    #[inline]
    fn window(
        &self,
        address: Address,
        region: Region,
    ) -> Result<Option<(usize, Range<usize>)>, Error> {
        let whole = |buffer: usize| (buffer, 0..self.storage.contents()[buffer].len());
        if region == Region::Physical {
            return Err(Error::unsupported("a buffer device address in a script"));
        } else if let Some(buffer) = self.push_constants
            && self.places.get(address.place()) == Some(&Place::PushConstant)
        {
            return Ok(Some(whole(buffer)));
        }
        self.descriptor(
            address,
            "a uniform or storage buffer",
            |descriptor| match *descriptor {
                Descriptor::Buffer {
                    buffer, ref bytes, ..
                } => Some((buffer, bytes.clone())),
                Descriptor::TexelBuffer { buffer, .. } if region == Region::Image => {
                    Some(whole(buffer))
                }
                Descriptor::StorageImage(view) if region == Region::Image => {
                    Some(whole(view.buffer))
                }
                _ => None,
            },
        )
    }

    /// The buffer and the offset of the scalar at `address`, if it is within bounds.
    #[inline]
    fn locate(&self, address: Address, access: &Access) -> Result<Option<(usize, usize)>, Error> {
        Ok(self
            .window(address, access.region)?
            .and_then(|(buffer, bytes)| {
                let start = bytes.start + address.offset() as usize;
                (start + access.ty.bytes() as usize <= bytes.end).then_some((buffer, start))
            }))
    }

    #[cold]
    fn unbound(&self, address: Address, wanted: &str) -> Error {
        let (element, len) = (
            address.element() as usize,
            self.bound[address.place()].len(),
        );
        Error::Unbound(match self.places[address.place()] {
            Place::Descriptor { set, binding } if element < len => {
                format!("set {set}, binding {binding} as {wanted}")
            }
            Place::Descriptor { set, binding } if len > 0 => {
                format!("element {element} of set {set}, binding {binding}")
            }
            Place::Descriptor { set, binding } => format!("set {set}, binding {binding}"),
            Place::PushConstant => "the push constants".to_owned(),
            _ => "a variable without a set and a binding".to_owned(),
        })
    }
}

/// `to.copy_from_slice(from)`, without a call for the usual size.
#[inline]
pub(super) fn copy(to: &mut [u8], from: &[u8]) {
    match <&[u8; 4]>::try_from(from) {
        Ok(word) => to[..4].copy_from_slice(word),
        Err(_) => to[..from.len()].copy_from_slice(from),
    }
}

impl Observer for Memory<'_> {}

impl World for Memory<'_> {
    fn load(&mut self, _: Lane, address: Address, access: &Access) -> Result<Value, Error> {
        let (len, mut bytes) = (access.ty.bytes() as usize, [0; 8]);
        if access.region == Region::Workgroup {
            if let Some(slot) = self.workgroup_slot(address, len) {
                copy(&mut bytes, slot);
            }
        } else if let Some((buffer, start)) = self.locate(address, access)? {
            self.storage.read(buffer, start, &mut bytes[..len]);
        }
        Ok(Value::exact(
            u64::from_le_bytes(bytes) & access.ty.scalar.mask(),
        ))
    }

    fn store(
        &mut self,
        _: Lane,
        address: Address,
        access: &Access,
        value: Value,
    ) -> Result<(), Error> {
        let len = access.ty.bytes() as usize;
        let bytes = &value.bits.to_le_bytes()[..len];
        if access.region == Region::Workgroup {
            if let Some(slot) = self.workgroup_slot(address, len) {
                copy(slot, bytes);
            }
        } else if let Some((buffer, start)) = self.locate(address, access)? {
            self.storage.write(buffer, start, bytes);
        }
        Ok(())
    }

    fn ask(
        &mut self,
        _: Lane,
        question: &Question,
        operands: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error> {
        match question.topic {
            Topic::Image(topic, shape) => {
                self.ask_image(question, (topic, shape), operands, results)
            }
            Topic::ArrayLength { offset, stride } => {
                if let Some((_, bytes)) = self.window(Address(operands[0].bits), Region::Buffer)? {
                    let bytes = bytes.len().saturating_sub(offset as usize);
                    results[0] = Value::exact((bytes / stride.max(1) as usize) as u32 as u64);
                }
                Ok(())
            }
            _ => Err(Error::Unsupported(format!("{} in a script", question.op))),
        }
    }
}
