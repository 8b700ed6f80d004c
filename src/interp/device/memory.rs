//! The world that a device gives a shader: the caller's buffers and the workgroups' variables.

use super::overlay::Overlay;
use super::{Binding, Shader};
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
    fn contents(&self) -> &[Vec<u8>] {
        match self {
            Self::Direct(buffers) => buffers,
            Self::Shared(buffers, _) => buffers,
        }
    }
}

pub(super) struct Memory<'a> {
    places: &'a [Place],
    /// The buffer bound to each place.
    bound: Vec<Option<usize>>,
    pub storage: Storage<'a>,
    /// The variables of each workgroup that runs, one after another.
    workgroups: Vec<u8>,
    workgroup_bytes: usize,
}

impl<'a> Memory<'a> {
    pub fn new(shader: &'a Shader, bindings: &[(Binding, usize)], storage: Storage<'a>) -> Self {
        let buffer_at = |place: &Place| {
            let wanted = match *place {
                Place::Descriptor { set, binding } => Binding::Descriptor { set, binding },
                Place::PushConstant => Binding::PushConstant,
                _ => return None,
            };
            let found = bindings.iter().rfind(|&&(binding, _)| binding == wanted);
            found
                .map(|&(_, buffer)| buffer)
                .filter(|&buffer| buffer < storage.contents().len())
        };
        let places = shader.places.all();
        Self {
            places,
            bound: places.iter().map(buffer_at).collect(),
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

    /// The buffer that `address` lies in, unless it dangles.
    #[inline]
    fn buffer(&self, address: Address, region: Region) -> Result<Option<usize>, Error> {
        match self.bound.get(address.place()) {
            _ if region == Region::Physical => {
                Err(Error::unsupported("a buffer device address in a script"))
            }
            Some(&Some(buffer)) if address.element() == 0 => Ok(Some(buffer)),
            None => Ok(None),
            Some(&buffer) => Err(self.unbound(address, buffer.is_some())),
        }
    }

    #[cold]
    fn unbound(&self, address: Address, has_first: bool) -> Error {
        Error::Unbound(match self.places[address.place()] {
            Place::Descriptor { set, binding } if has_first => {
                format!(
                    "element {} of set {set}, binding {binding}",
                    address.element()
                )
            }
            Place::Descriptor { set, binding } => format!("set {set}, binding {binding}"),
            Place::PushConstant => "the push constants".to_owned(),
            _ => "a variable without a set and a binding".to_owned(),
        })
    }
}

/// `to.copy_from_slice(from)`, without a call for the usual size.
#[inline]
fn copy(to: &mut [u8], from: &[u8]) {
    match <&[u8; 4]>::try_from(from) {
        Ok(word) => to[..4].copy_from_slice(word),
        Err(_) => to[..from.len()].copy_from_slice(from),
    }
}

impl Observer for Memory<'_> {}

impl World for Memory<'_> {
    fn load(&mut self, _: Lane, address: Address, access: &Access) -> Result<Value, Error> {
        let (start, len, mut bytes) = (
            address.offset() as usize,
            access.ty.bytes() as usize,
            [0; 8],
        );
        if access.region == Region::Workgroup {
            if let Some(slot) = self.workgroup_slot(address, len) {
                copy(&mut bytes, slot);
            }
        } else if let Some(buffer) = self.buffer(address, access.region)?
            && let Some(found) = self.storage.contents()[buffer].get(start..start + len)
        {
            copy(&mut bytes, found);
            if let Storage::Shared(_, overlay) = &self.storage {
                overlay.patch(buffer, start, &mut bytes[..len]);
            }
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
        let (start, len) = (address.offset() as usize, access.ty.bytes() as usize);
        let bytes = &value.bits.to_le_bytes()[..len];
        if access.region == Region::Workgroup {
            if let Some(slot) = self.workgroup_slot(address, len) {
                copy(slot, bytes);
            }
        } else if let Some(buffer) = self.buffer(address, access.region)?
            && start + len <= self.storage.contents()[buffer].len()
        {
            match &mut self.storage {
                Storage::Direct(buffers) => copy(&mut buffers[buffer][start..], bytes),
                Storage::Shared(_, overlay) => overlay.write(buffer, start, bytes),
            }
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
        let Topic::ArrayLength { offset, stride } = question.topic else {
            return Err(Error::Unsupported(format!("{} in a script", question.op)));
        };
        if let Some(buffer) = self.buffer(Address(operands[0].bits), Region::Buffer)? {
            let bytes = self.storage.contents()[buffer]
                .len()
                .saturating_sub(offset as usize);
            results[0] = Value::exact((bytes / stride.max(1) as usize) as u32 as u64);
        }
        Ok(())
    }
}
