//! Global variables, and the places that their decorations name.

use super::chain::Provenance;
use super::layout::{Form, Layout, MatrixLayout, Sequence, SequenceKind, Space, Ty, aligned};
use super::{Lowered, Lowering, Result};
use crate::grammar::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use crate::interp::error::Error;
use crate::interp::place::{Address, Place};
use crate::interp::program::{Home, IS_HELPER, Interpolation, Port, Reg, Span};
use crate::interp::value::Number;
use crate::ir::{Decorated, Id, Inst, ops};

/// The components in a location.
const LOCATION_COMPONENTS: u32 = 4;
/// A port, its place and its input value take about as much room as this many registers.
const REGISTERS_PER_PORT: u64 = 4;

/// The decorations of a variable or a member that matter to a run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Qualifiers {
    set: Option<u32>,
    binding: Option<u32>,
    location: Option<u32>,
    component: Option<u32>,
    index: Option<u32>,
    offset: Option<u32>,
    built_in: Option<BuiltIn>,
    interpolation: Option<Interpolation>,
    /// Whether it has one value for all vertices, though the stage's other variables have one for each.
    is_per_patch: bool,
    is_per_vertex: bool,
    pub is_volatile: bool,
    is_relaxed: bool,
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
            Decoration::Offset => self.offset = argument,
            Decoration::BuiltIn => self.built_in = argument.map(BuiltIn),
            Decoration::Flat => self.interpolation = Some(Interpolation::Flat),
            Decoration::NoPerspective => self.interpolation = Some(Interpolation::Linear),
            Decoration::Patch | Decoration::PerTaskNV => self.is_per_patch = true,
            Decoration::PerVertexKHR => self.is_per_vertex = true,
            Decoration::Volatile => self.is_volatile = true,
            Decoration::RelaxedPrecision => self.is_relaxed = true,
            _ => {}
        }
    }

    /// Adds what holds for every pointer into the variable or the member.
    pub fn pass_on(&self, provenance: &mut Provenance) {
        provenance.is_volatile = if self.is_volatile {
            Some(true)
        } else {
            provenance.is_volatile
        };
        provenance.is_relaxed |= self.is_relaxed;
        provenance.is_flat |= self.interpolation == Some(Interpolation::Flat);
    }
}

/// Where the next scalar of an input or output goes.
#[derive(Clone, Copy)]
struct Cursor {
    output: bool,
    place: Place,
    /// The vertex or the primitive.
    element: u32,
    /// The component at which each location starts.
    first_component: u32,
    component: u32,
    interpolation: Interpolation,
    /// Where the variable is.
    space: Space,
    start: Address,
}

impl Cursor {
    fn qualify(&mut self, qualifiers: &Qualifiers) {
        let output = self.output;
        if let Some(built_in) = qualifiers.built_in {
            (self.place, self.component) = (Place::BuiltIn { output, built_in }, 0);
        } else if let Some(location) = qualifiers
            .location
            .filter(|_| !matches!(self.place, Place::Only(_)))
        {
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
    /// Lowers the variables that are seen outside even if no instruction names them, or before one does.
    pub(super) fn standing_outputs(&mut self) -> Result {
        for id in self.module.interface(self.request.entry_point.inst) {
            let stands = match self.module.get_def(id) {
                Some(ops::AnyVariable {
                    storage_class: StorageClass::Output,
                    initializer,
                    ..
                }) => initializer.is_some() || self.program.model == ExecutionModel::Geometry,
                _ => false,
            };
            if stands {
                self.value(id)?;
            }
        }
        Ok(())
    }

    #[rustfmt::skip]
    pub(super) fn global_variable(&mut self, inst: Inst) -> Result<Lowered> {
        use StorageClass as Class;
        let (id, ty) = (self.module.result(inst), self.ty(self.module.result_type(inst))?);
        let variable @ ops::AnyVariable { storage_class: storage, initializer, .. } = self.expect(self.module.get(inst))?;
        let (data, (space, _)) = (self.data_type(variable, &ty)?, self.space(storage)?);
        let mut qualifiers = Qualifiers::default();
        self.module.decorations(id).for_each(|found| qualifiers.add(found));
        let address = match (storage, &data) {
            (Class::Input, Some(data)) if qualifiers.built_in == Some(BuiltIn::HelperInvocation) && data.scalars == 1 => {
                Address(IS_HELPER.into())
            }
            (Class::Workgroup, Some(data)) => self.workgroup_variable(data, space, initializer)?,
            (_, Some(data)) if space == Space::Registers || storage == Class::Output => {
                let start = match space {
                    Space::Registers => Address(self.initialized_registers(data, initializer)?.start.into()),
                    _ => self.workgroup_variable(data, space, initializer)?,
                };
                self.ports(id, storage, &qualifiers, data, (space, start))?;
                start
            }
            _ if space == Space::Registers || storage == Class::Workgroup => return Err(self.malformed()),
            _ => self.resource(id, storage, &qualifiers),
        };
        let mut provenance = Provenance { is_volatile: Some(false), ..Provenance::default() };
        qualifiers.pass_on(&mut provenance);
        Ok(Lowered { provenance: Some(provenance), ..Lowered::constant(Span::one(self.literal(address.0)), ty) })
    }

    fn resource(&mut self, id: Id, storage: StorageClass, qualifiers: &Qualifiers) -> Address {
        let place = match (storage, qualifiers) {
            (StorageClass::PushConstant, _) => Place::PushConstant,
            (StorageClass::ShaderRecordBufferKHR | StorageClass::TaskPayloadWorkgroupEXT, _) => {
                Place::Only(storage)
            }
            (
                _,
                &Qualifiers {
                    built_in: Some(built_in),
                    ..
                },
            ) => Place::BuiltIn {
                output: false,
                built_in,
            },
            (
                _,
                &Qualifiers {
                    binding: Some(binding),
                    set,
                    ..
                },
            ) => Place::Descriptor {
                set: set.unwrap_or(0),
                binding,
            },
            (
                _,
                &Qualifiers {
                    location: Some(location),
                    ..
                },
            ) => Place::Uniform { location },
            _ => self.undecorated(id),
        };
        let elements = self.request.observation.and_then(|it| it.elements);
        // An atomic counter shares its binding with others.
        self.places
            .address(place)
            .skip_elements(elements.and_then(|all| all.get(&id)).map_or(0, |&it| it))
            .advance(qualifiers.offset.unwrap_or(0).into())
    }

    fn undecorated(&self, id: Id) -> Place {
        let number = self
            .request
            .observation
            .and_then(|observation| observation.undecorated.get(&id));
        Place::Undecorated(number.copied().unwrap_or(u32::MAX))
    }

    fn initialized_registers(&mut self, ty: &Ty, initializer: Option<Id>) -> Result<Span> {
        let span = self.allocate(ty.scalars)?;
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

    fn workgroup_variable(
        &mut self,
        ty: &Ty,
        space: Space,
        initializer: Option<Id>,
    ) -> Result<Address> {
        if initializer.is_some_and(|id| self.module.op_of(id) != Op::ConstantNull) {
            return Err(Error::unsupported(
                "a shared variable that starts other than as zero",
            ));
        }
        self.reserve(if space == Space::Explicit {
            ty.nodes
        } else {
            0
        })?;
        let (zeroed, limit) = (initializer.is_some(), self.request.limits.memory);
        let (place, start) = match space {
            Space::Explicit => (Place::WorkgroupBlocks { zeroed }, 0),
            _ => (
                Place::Workgroup { zeroed },
                aligned(self.program.workgroup_bytes.into(), 8),
            ),
        };
        let end = space
            .extent(ty, MatrixLayout::default())
            .saturating_add(start);
        let end = u32::try_from(end)
            .ok()
            .filter(|&end| u64::from(end) <= limit);
        self.program.workgroup_bytes = end
            .ok_or(Error::MemoryLimit(limit))?
            .max(self.program.workgroup_bytes);
        Ok(self.places.address(place).advance(start as i64))
    }

    /// Whether the outermost array of such an input or output has an element for each vertex or primitive.
    #[rustfmt::skip]
    fn is_arrayed(&self, output: bool, qualifiers: &Qualifiers) -> bool {
        use ExecutionModel as Model;
        let of_vertices = !qualifiers.is_per_patch && qualifiers.built_in.is_none_or(|built_in| {
            matches!(built_in, BuiltIn::Position | BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
        });
        match self.program.model {
            Model::TessellationControl => of_vertices,
            Model::TessellationEvaluation | Model::Geometry => of_vertices && !output,
            Model::MeshEXT | Model::MeshNV => output,
            _ => qualifiers.is_per_vertex,
        }
    }

    fn ports(
        &mut self,
        id: Id,
        storage: StorageClass,
        qualifiers: &Qualifiers,
        ty: &Ty,
        (space, start): (Space, Address),
    ) -> Result {
        use StorageClass as Class;
        let (place, directions): (_, &[bool]) = match storage {
            Class::Input => (self.undecorated(id), &[false]),
            Class::Output => (self.undecorated(id), &[true]),
            Class::IncomingRayPayloadKHR | Class::IncomingCallableDataKHR => {
                (Place::Only(storage), &[false, true])
            }
            Class::HitAttributeKHR if self.program.model != ExecutionModel::IntersectionKHR => {
                (Place::Only(storage), &[false])
            }
            _ => return Ok(()),
        };
        let ports = (self.program.inputs.len() + self.program.outputs.len()) as u64;
        self.reserve(
            ports
                .saturating_add(ty.nodes)
                .saturating_mul(REGISTERS_PER_PORT),
        )?;
        for &output in directions {
            let mut cursor = Cursor {
                output,
                place,
                element: 0,
                first_component: 0,
                component: 0,
                interpolation: Interpolation::Perspective,
                space,
                start,
            };
            cursor.qualify(qualifiers);
            match ty.sequence() {
                Some(
                    array @ Sequence {
                        kind: SequenceKind::Array { .. },
                        ..
                    },
                ) if self.is_arrayed(output, qualifiers) => {
                    let (stride, _) = space.stride(array, MatrixLayout::default());
                    for element in 0..array.count {
                        self.add_ports(
                            &array.element,
                            stride * u64::from(element),
                            &mut Cursor { element, ..cursor },
                        )?;
                    }
                }
                _ => self.add_ports(ty, 0, &mut cursor)?,
            }
        }
        Ok(())
    }

    /// Adds the ports of a `ty` at the offset `at` in the variable.
    fn add_ports(&mut self, ty: &Layout, at: u64, cursor: &mut Cursor) -> Result {
        match &ty.form {
            _ if ty.scalars == 0 => {}
            &Form::Number(number) => {
                self.add_port(number, at, cursor);
                cursor.end_vector();
            }
            Form::Pointer {
                storage: StorageClass::PhysicalStorageBuffer,
                ..
            } => {
                self.add_port(Number::ADDRESS, at, cursor);
                cursor.end_vector();
            }
            Form::Sequence(sequence) => {
                let (stride, _) = cursor.space.stride(sequence, MatrixLayout::default());
                let mut offsets = (0..u64::from(sequence.count)).map(|index| at + index * stride);
                match sequence
                    .element
                    .number()
                    .filter(|_| sequence.kind == SequenceKind::Vector)
                {
                    Some(number) => {
                        offsets.for_each(|at| self.add_port(number, at, cursor));
                        cursor.end_vector();
                    }
                    None => {
                        offsets.try_for_each(|at| self.add_ports(&sequence.element, at, cursor))?
                    }
                }
            }
            Form::Struct(members) => {
                let interpolation = cursor.interpolation;
                for member in members {
                    cursor.qualify(&member.qualifiers);
                    self.add_ports(&member.ty, at + cursor.space.offset(member).0, cursor)?;
                    cursor.interpolation = interpolation;
                }
            }
            _ => {
                return Err(Error::unsupported(
                    "an image or a logical pointer as an input or output",
                ));
            }
        }
        Ok(())
    }

    fn add_port(&mut self, ty: Number, at: u64, cursor: &mut Cursor) {
        let offset = i64::from(cursor.component) * i64::from(Port::COMPONENT_BYTES);
        let home = cursor.start.advance(at as i64);
        let port = Port {
            place: cursor.place,
            address: self
                .places
                .address(cursor.place)
                .skip_elements(cursor.element)
                .advance(offset),
            home: match cursor.space {
                Space::Registers => Home::Register(home.0 as Reg),
                _ => Home::Memory(home),
            },
            ty,
            interpolation: if ty.scalar.is_float() {
                cursor.interpolation
            } else {
                Interpolation::Flat
            },
        };
        self.program.uses.subgroups |=
            matches!(port.place, Place::BuiltIn { built_in, .. } if describes_subgroups(built_in));
        let ports = if cursor.output {
            &mut self.program.outputs
        } else {
            &mut self.program.inputs
        };
        ports.push(port);
        cursor.component += ty.scalar.width().div_ceil(u32::BITS);
    }
}

#[rustfmt::skip]
fn describes_subgroups(built_in: BuiltIn) -> bool {
    matches!(built_in,
        BuiltIn::NumSubgroups | BuiltIn::SubgroupId | BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId
        | BuiltIn::SubgroupEqMask | BuiltIn::SubgroupLtMask | BuiltIn::SubgroupLeMask | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupGeMask)
}
