//! Global variables, and the places that their decorations name.

use super::layout::{Form, Layout, Sequence, SequenceKind, Space, Ty};
use super::{Lowering, Result, Value};
use crate::grammar::{BuiltIn, Decoration, StorageClass};
use crate::interp::error::Error;
use crate::interp::legacy::cell::Number;
use crate::interp::legacy::place::{Address, Place};
use crate::interp::legacy::program::{IS_HELPER, Interpolation, Port, Reg, Span};
use crate::ir::{Decorated, Id, Inst};

/// The components in a location.
const LOCATION_COMPONENTS: u32 = 4;
/// A port, its place and its input value take about as much room as this many instructions.
const INSTRUCTIONS_PER_PORT: u64 = 16;

/// The decorations that say where a variable or a member is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Qualifiers {
    set: Option<u32>,
    binding: Option<u32>,
    location: Option<u32>,
    component: Option<u32>,
    index: Option<u32>,
    built_in: Option<BuiltIn>,
    interpolation: Option<Interpolation>,
}

impl Qualifiers {
    pub fn add(&mut self, found: Decorated<'_>) {
        let argument = found.arguments.first().copied();
        match found.decoration {
            Decoration::DescriptorSet => self.set = argument,
            Decoration::Binding => self.binding = argument,
            Decoration::Location => self.location = argument,
            Decoration::Component => self.component = argument,
            Decoration::Index => self.index = argument,
            Decoration::BuiltIn => self.built_in = argument.map(BuiltIn),
            Decoration::Flat => self.interpolation = Some(Interpolation::Flat),
            Decoration::NoPerspective => self.interpolation = Some(Interpolation::Linear),
            _ => {}
        }
    }
}

/// Where the next scalar of an input or output goes.
#[derive(Clone, Copy)]
struct Cursor {
    output: bool,
    place: Place,
    /// The component at which each location starts.
    first_component: u32,
    component: u32,
    interpolation: Interpolation,
    reg: Reg,
}

impl Cursor {
    fn qualify(&mut self, qualifiers: &Qualifiers) {
        let output = self.output;
        if let Some(built_in) = qualifiers.built_in {
            (self.place, self.component) = (Place::BuiltIn { output, built_in }, 0);
        } else if let Some(location) = qualifiers.location {
            self.place = Place::Location {
                output,
                location,
                index: qualifiers.index.unwrap_or(0),
            };
        }
        if let Place::Location { .. } = self.place {
            self.first_component = qualifiers.component.unwrap_or(0) % LOCATION_COMPONENTS;
            self.component = self.first_component;
        }
        self.interpolation = qualifiers.interpolation.unwrap_or(self.interpolation);
    }

    /// Moves on after a scalar or a vector, which has its locations to itself.
    fn end_vector(&mut self) {
        if let Place::Location { location, .. } = &mut self.place {
            *location = location.wrapping_add(self.component.div_ceil(LOCATION_COMPONENTS));
            self.component = self.first_component;
        }
    }
}

impl Lowering<'_> {
    /// An output with an initializer is written even if no instruction names it.
    pub(super) fn initialized_outputs(&mut self) -> Result {
        for id in self.module.interface(self.request.entry_point.inst) {
            let has_initializer = self
                .module
                .def(id)
                .is_some_and(|inst| self.module.operand_count(inst) > 1);
            if has_initializer && self.module.storage_class(id) == Some(StorageClass::Output) {
                self.value(id)?;
            }
        }
        Ok(())
    }

    pub(super) fn global_variable(&mut self, inst: Inst) -> Result<Value> {
        let (id, ty) = (
            self.module.result(inst),
            self.ty(self.module.result_type(inst))?,
        );
        let Form::Pointer {
            storage,
            ref pointee,
            ..
        } = ty.form
        else {
            return Err(Error::Malformed("an OpVariable".to_owned()));
        };
        let mut qualifiers = Qualifiers::default();
        self.module
            .decorations(id)
            .for_each(|found| qualifiers.add(found));
        let initializer = self.module.id(inst, 1).some();
        let address = match storage {
            StorageClass::Input
                if qualifiers.built_in == Some(BuiltIn::HelperInvocation) && pointee.cells == 1 =>
            {
                IS_HELPER.into()
            }
            _ if Space::of(storage)? == Space::Registers => {
                let span = self.initialized_registers(pointee, initializer)?;
                if let StorageClass::Input | StorageClass::Output = storage {
                    self.ports(
                        id,
                        storage == StorageClass::Output,
                        &qualifiers,
                        pointee,
                        span,
                    )?;
                }
                span.start.into()
            }
            StorageClass::Workgroup => self.workgroup_variable(pointee, initializer.is_some())?.0,
            _ => {
                let place = match (storage, qualifiers.binding, qualifiers.location) {
                    (StorageClass::PushConstant, ..) => Place::PushConstant,
                    (_, Some(binding), _) => Place::Descriptor {
                        set: qualifiers.set.unwrap_or(0),
                        binding,
                    },
                    (_, _, Some(location)) => Place::Uniform { location },
                    _ => self.undecorated(id),
                };
                self.places.address(place).0
            }
        };
        Ok(Value::constant(Span::one(self.literal(address)), ty))
    }

    fn undecorated(&self, id: Id) -> Place {
        Place::Undecorated(
            self.request
                .undecorated
                .get(&id)
                .copied()
                .unwrap_or(u32::MAX),
        )
    }

    fn initialized_registers(&mut self, ty: &Ty, initializer: Option<Id>) -> Result<Span> {
        let span = self.allocate(ty.cells)?;
        if let Some(id) = initializer {
            let value = self.values[id]
                .as_ref()
                .filter(|value| value.span.len == span.len);
            let source = value.ok_or_else(|| self.missing(id))?.span;
            self.program
                .initial
                .copy_within(source.range(), span.start as usize);
        }
        Ok(span)
    }

    fn workgroup_variable(&mut self, ty: &Ty, zeroed: bool) -> Result<Address> {
        if ty.blocks > 0 {
            return Err(Error::unsupported(
                "workgroup memory with an explicit layout",
            ));
        }
        let (start, limit) = (self.program.workgroup_bytes, self.request.limits.memory);
        let end = Space::Opaque.natural(ty.cells).saturating_add(start.into());
        let end = u32::try_from(end)
            .ok()
            .filter(|&end| u64::from(end) <= limit);
        self.program.workgroup_bytes = end.ok_or(Error::MemoryLimit(limit))?;
        Ok(self
            .places
            .address(Place::Workgroup { zeroed })
            .advance(start.into()))
    }

    fn ports(
        &mut self,
        id: Id,
        output: bool,
        qualifiers: &Qualifiers,
        ty: &Ty,
        span: Span,
    ) -> Result {
        let ports = (self.program.inputs.len() + self.program.outputs.len()) as u64;
        self.reserve(
            ports
                .saturating_add(ty.nodes)
                .saturating_mul(INSTRUCTIONS_PER_PORT),
        )?;
        let mut cursor = Cursor {
            output,
            place: self.undecorated(id),
            first_component: 0,
            component: 0,
            interpolation: Interpolation::Perspective,
            reg: span.start,
        };
        cursor.qualify(qualifiers);
        self.add_ports(ty, &mut cursor)
    }

    fn add_ports(&mut self, ty: &Layout, cursor: &mut Cursor) -> Result {
        match &ty.form {
            _ if ty.cells == 0 => {}
            Form::Number(_)
            | Form::Sequence(Sequence {
                kind: SequenceKind::Vector,
                ..
            }) => {
                let number = ty.component().ok_or_else(|| self.malformed())?;
                (0..ty.cells).for_each(|_| self.add_port(number, cursor));
                cursor.end_vector();
            }
            Form::Sequence(sequence) => {
                (0..sequence.count).try_for_each(|_| self.add_ports(&sequence.element, cursor))?
            }
            Form::Struct(members) => {
                let interpolation = cursor.interpolation;
                for member in members {
                    cursor.qualify(&member.qualifiers);
                    self.add_ports(&member.ty, cursor)?;
                    cursor.interpolation = interpolation;
                }
            }
            _ => {
                return Err(Error::unsupported(
                    "an image or a pointer as an input or output",
                ));
            }
        }
        Ok(())
    }

    fn add_port(&mut self, ty: Number, cursor: &mut Cursor) {
        let offset = i64::from(cursor.component) * i64::from(Port::COMPONENT_BYTES);
        let port = Port {
            place: cursor.place,
            address: self.places.address(cursor.place).advance(offset),
            reg: cursor.reg,
            ty,
            interpolation: if ty.scalar.is_float() {
                cursor.interpolation
            } else {
                Interpolation::Flat
            },
        };
        let ports = if cursor.output {
            &mut self.program.outputs
        } else {
            &mut self.program.inputs
        };
        ports.push(port);
        cursor.reg += 1;
        cursor.component += ty.scalar.width().div_ceil(u32::BITS);
    }
}
