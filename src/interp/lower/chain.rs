//! Pointers, and the instructions that make one from another.

use smallvec::{SmallVec, smallvec};

use super::constant::DESCRIPTOR_BYTES;
use super::emit::Term;
use super::layout::{Form, MatrixLayout, Sequence, Space, Ty};
use super::{Lowered, Lowering, Result};
use crate::analysis::chain_steps;
use crate::eval::Scalar;
use crate::grammar::{Decoration, Op, StorageClass};
use crate::interp::error::Error;
use crate::interp::place::{Address, Place};
use crate::interp::program::{Instr, PointerKind, Reg, Span, Step};
use crate::interp::value::Number;
use crate::interp::world::{Argument, Atomicity, Region, Role, Topic};
use crate::ir::{Id, ops};

/// The most bytes that an index may reach into a runtime array.
const MAX_REACH: u64 = 1 << 31;
/// How many `OpPtrAccessChain`s in a row are followed back to their array.
const MOST_MOVES: usize = 8;

/// What is known of a pointer or a handle from the way that it was made.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Provenance {
    /// How the matrices behind it are laid out.
    pub matrix: MatrixLayout,
    /// See [`Access::field`](crate::interp::world::Access::field).
    pub field: u32,
    pub is_volatile: Option<bool>,
    pub is_relaxed: bool,
    pub is_flat: bool,
    /// Whether an index may have chosen its descriptor.
    pub is_chosen: bool,
}

/// A pointer that is about to be followed.
#[derive(Clone)]
pub(super) struct Pointer {
    pub reg: Reg,
    /// What `reg` holds, if that is constant.
    pub known: Option<Address>,
    pub space: Space,
    /// `None` for registers.
    pub region: Option<Region>,
    /// `None` if it is untyped.
    pub pointee: Option<Ty>,
    /// The distance between the things that it can step over, if its type says.
    stride: Option<u32>,
    pub provenance: Provenance,
    /// Whether its descriptor may differ between invocations only because it is decorated `NonUniform`.
    pub is_non_uniform: bool,
    pub atomicity: Option<Atomicity>,
}

impl Pointer {
    pub fn kind(&self) -> PointerKind {
        match self.region {
            None => PointerKind::Register,
            Some(Region::Physical) => PointerKind::Physical,
            Some(_) => PointerKind::Logical,
        }
    }
}

/// An index that is not constant, and what it must be below.
struct Pending {
    index: Term,
    stride: u64,
    bound: Bound,
}

enum Bound {
    None,
    Count(u64),
    /// The length of the runtime array at this offset in the block.
    Length(u32),
}

impl Lowering<'_> {
    /// Where the variables of a storage class lie.
    #[rustfmt::skip]
    pub(super) fn space(&self, storage: StorageClass) -> Result<(Space, Option<Region>)> {
        use StorageClass as Class;
        Ok(match storage {
            Class::Output if self.program.has_workgroups() => (Space::Natural, Some(Region::Workgroup)),
            Class::Function | Class::Private | Class::Input | Class::Output | Class::RayPayloadKHR
            | Class::IncomingRayPayloadKHR | Class::CallableDataKHR | Class::IncomingCallableDataKHR
            | Class::HitAttributeKHR | Class::HitObjectAttributeNV | Class::HitObjectAttributeEXT => (Space::Registers, None),
            Class::Uniform | Class::StorageBuffer | Class::PushConstant | Class::UniformConstant
            | Class::ShaderRecordBufferKHR | Class::AtomicCounter | Class::TileAttachmentQCOM => (Space::Explicit, Some(Region::Buffer)),
            Class::PhysicalStorageBuffer => (Space::Explicit, Some(Region::Physical)),
            Class::Workgroup if self.modes.has_workgroup_blocks => (Space::Explicit, Some(Region::Workgroup)),
            Class::Workgroup | Class::TaskPayloadWorkgroupEXT => (Space::Natural, Some(Region::Workgroup)),
            Class::Image => (Space::Natural, Some(Region::Image)),
            _ => return Err(Error::Unsupported(format!("the {storage} storage class"))),
        })
    }

    pub(super) fn provenance(&self, value: &Lowered) -> Provenance {
        value.provenance.unwrap_or(Provenance {
            is_volatile: (!self.marks.volatile).then_some(false),
            is_chosen: self.has_descriptor_arrays,
            ..Provenance::default()
        })
    }

    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        let value = self.value(id)?;
        let Form::Pointer {
            storage,
            pointee,
            stride,
        } = value.ty.form
        else {
            return Err(self.malformed());
        };
        let ((space, region), mut provenance) = (self.space(storage)?, self.provenance(&value));
        if self.marks.volatile && self.module.has_decoration(id, Decoration::Volatile) {
            provenance.is_volatile = Some(true);
        }
        provenance.is_relaxed |= self.is_relaxed(id);
        Ok(Pointer {
            reg: value.span.start,
            known: self.known(&value).map(Address),
            space,
            region,
            pointee: pointee.map(|id| self.ty(id)).transpose()?,
            stride,
            provenance,
            is_non_uniform: provenance.is_chosen
                && self.module.has_decoration(id, Decoration::NonUniform),
            atomicity: None,
        })
    }

    /// The pointer in `base`, moved by `index` strides.
    pub(super) fn step(
        &mut self,
        base: Reg,
        (index, ty): Term,
        stride: u64,
        bound: Option<Reg>,
        pointer: PointerKind,
    ) -> Reg {
        let (dst, stride) = (self.temporary(), stride.try_into().unwrap_or(i64::MAX));
        self.emit(Instr::Index {
            dst,
            base,
            index,
            step: Step {
                ty,
                stride,
                bound,
                pointer,
            },
        });
        dst
    }

    /// Moves `pointer` by a constant distance.
    pub(super) fn advance(&mut self, pointer: &mut Pointer, by: u64) {
        match pointer.known {
            _ if by == 0 => {}
            Some(address) if pointer.kind() != PointerKind::Physical => {
                let moved = address.advance(by.try_into().unwrap_or(i64::MAX));
                (pointer.reg, pointer.known) = (self.literal(moved.0), Some(moved));
            }
            _ => {
                let one = self.word(1);
                (pointer.reg, pointer.known) =
                    (self.step(pointer.reg, one, by, None, pointer.kind()), None);
            }
        }
    }

    /// Any access chain. The constant steps are taken together and first, which for a variable costs nothing.
    pub(super) fn access_chain(&mut self) -> Result {
        let ops::AnyAccessChain {
            base,
            indices,
            element,
            base_type,
        } = self.view()?;
        let mut pointer = self.pointer(base)?;
        let mut ty = match base_type {
            Some(id) => self.ty(id)?,
            None => self.expect(pointer.pointee.clone())?,
        };
        let (mut offset, mut pending) = (0u64, SmallVec::<[Pending; 2]>::new());
        if let Some(element) = element {
            let (stride, element) = (self.pointer_stride(&pointer, &ty), self.value(element)?);
            if self.known(&element) != Some(0) {
                pending.push(Pending {
                    index: self.terms_of(&element)?.at(0),
                    stride: stride?,
                    bound: Bound::None,
                });
                pending.extend(self.within_array(base, pending[0].index)?);
            }
        }
        for index in indices.iter() {
            let (index, facts) = (self.value(index)?, &mut pointer.provenance);
            let term = self.terms_of(&index)?.at(0);
            let known = self
                .known(&index)
                .and_then(|bits| u64::try_from(term.1.signed(bits)).ok());
            let (by, part) = match &ty.form {
                Form::Struct(members) => {
                    let member = self.expect(
                        known.and_then(|index| members.get(usize::try_from(index).ok()?)),
                    )?;
                    let by;
                    (by, facts.matrix) = pointer.space.offset(member);
                    member.qualifiers.pass_on(facts);
                    (by, member.ty.clone())
                }
                Form::Sequence(sequence) => {
                    let stride;
                    (stride, facts.matrix) = pointer.space.stride(sequence, facts.matrix);
                    let by = match (self.bound(&pointer, sequence, stride), known) {
                        (Bound::None, Some(index)) => index.saturating_mul(stride),
                        (Bound::Count(count), Some(index)) if index < count => {
                            index.saturating_mul(stride)
                        }
                        (bound, _) => {
                            pointer.provenance.is_chosen |= stride >= Address::ELEMENT;
                            pending.push(Pending {
                                index: term,
                                stride,
                                bound,
                            });
                            0
                        }
                    };
                    (by, sequence.element.clone())
                }
                _ => return Err(self.malformed()),
            };
            pointer.provenance.field = pointer.provenance.field.wrapping_add(by as u32);
            (offset, ty) = (offset.saturating_add(by), part);
        }
        self.advance(&mut pointer, offset);
        for Pending {
            index,
            stride,
            bound,
        } in pending
        {
            let bound = match bound {
                Bound::None => None,
                Bound::Count(count) => Some(self.literal(count)),
                Bound::Length(offset) => Some(self.length_at(pointer.reg, offset, stride)?),
            };
            (pointer.reg, pointer.known) = (
                self.step(pointer.reg, index, stride, bound, pointer.kind()),
                None,
            );
        }
        self.define_pointer(&pointer, &ty)
    }

    /// A step of no length, which fails if moving `base` by `element` leaves the array that it is seen
    /// to lead into. That is undefined, though a device would read whatever follows the array.
    fn within_array(&mut self, mut base: Id, element: Term) -> Result<Option<Pending>> {
        let mut moves = SmallVec::<[Id; 2]>::new();
        while let Some(chain) = self.module.def(base).filter(|_| moves.len() < MOST_MOVES) {
            let Some(view) = self.module.get::<ops::AnyAccessChain>(chain) else {
                break;
            };
            if let (Some(element), true) = (view.element, view.indices.is_empty()) {
                moves.push(element);
                base = view.base;
                continue;
            }
            let Some(last) = chain_steps(self.module, chain).pop() else {
                break;
            };
            let (Op::TypeArray, Some(count), Some(_)) = (
                self.module.op_of(last.composite),
                self.module.member_count(last.composite),
                self.request.observation,
            ) else {
                break;
            };
            let mut index = self.convert(Op::SConvert, element, Scalar::I64)?;
            for id in moves.into_iter().chain([last.index]) {
                let value = self.value(id)?;
                let term = self.terms_of(&value)?.at(0);
                let term = self.convert(Op::SConvert, term, Scalar::I64)?;
                index = self.compute(Op::IAdd, &[index, term])?;
            }
            return Ok(Some(Pending {
                index,
                stride: 0,
                bound: Bound::Count(count),
            }));
        }
        Ok(None)
    }

    fn define_pointer(&mut self, pointer: &Pointer, target: &Ty) -> Result {
        let ty = self.result_type()?;
        let Form::Pointer {
            storage, pointee, ..
        } = ty.form
        else {
            return Err(self.malformed());
        };
        let scalars = pointee.map_or(Ok(target.scalars), |id| self.ty(id).map(|ty| ty.scalars))?;
        self.require(scalars == target.scalars && self.space(storage)?.1 == pointer.region)?;
        self.define(Lowered {
            span: Span::one(pointer.reg),
            ty,
            is_constant: pointer.known.is_some(),
            provenance: Some(pointer.provenance),
        });
        Ok(())
    }

    /// What an index into `sequence` must be below. A device goes by a buffer's size alone.
    fn bound(&self, pointer: &Pointer, sequence: &Sequence, stride: u64) -> Bound {
        let is_buffer = matches!(pointer.region, Some(Region::Buffer | Region::Physical));
        match (sequence.count, self.request.observation) {
            (0, _) if stride >= Address::ELEMENT => Bound::Count(Address::ELEMENTS.into()),
            (_, None) if is_buffer => Bound::None,
            (0, Some(observation))
                if observation.has_lengths
                    && pointer.region == Some(Region::Buffer)
                    && sequence.element.descriptors == 0 =>
            {
                Bound::Length(pointer.provenance.field)
            }
            (0, _) => Bound::Count(MAX_REACH / stride.max(1)),
            (count, _) => Bound::Count(count.into()),
        }
    }

    fn length_at(&mut self, pointer: Reg, offset: u32, stride: u64) -> Result<Reg> {
        let topic = Topic::ArrayLength {
            offset,
            stride: stride.try_into().unwrap_or(u32::MAX),
        };
        let block = Argument {
            role: Role::Position(0),
            reg: pointer,
            ty: Number::ADDRESS,
        };
        Ok(self
            .ask(topic, smallvec![block], smallvec![Number::UINT])?
            .start)
    }

    pub(super) fn array_length(&mut self) -> Result {
        let (pointer, block, member) = match self.view() {
            Ok(ops::UntypedArrayLengthKHR {
                structure,
                pointer,
                array_member,
            }) => (
                self.pointer(pointer)?,
                Some(self.ty(structure)?),
                array_member,
            ),
            Err(_) => {
                let ops::ArrayLength {
                    structure,
                    array_member,
                } = self.view()?;
                let pointer = self.pointer(structure)?;
                (pointer.clone(), pointer.pointee, array_member)
            }
        };
        let member = match block.as_ref().map(|block| &block.form) {
            Some(Form::Struct(members)) if pointer.region == Some(Region::Buffer) => {
                members.get(member as usize)
            }
            _ => None,
        };
        let (member, array) =
            self.expect(member.and_then(|member| Some((member, member.ty.sequence()?))))?;
        let offset = pointer
            .provenance
            .field
            .wrapping_add(pointer.space.offset(member).0 as u32);
        let length = self.length_at(
            pointer.reg,
            offset,
            pointer.space.stride(array, MatrixLayout::default()).0,
        )?;
        let ty = self.expect(self.result_type()?.number())?.scalar;
        let length = self.convert(Op::UConvert, (length, Scalar::I32), ty)?;
        self.define_terms(&[length])
    }

    /// The distance between the things of type `ty` that `pointer` can step over.
    pub(super) fn pointer_stride(&self, pointer: &Pointer, ty: &Ty) -> Result<u64> {
        match (pointer.space, pointer.stride) {
            (Space::Explicit, Some(stride)) => Ok(stride.into()),
            (Space::Natural, _) => Ok(ty.bytes),
            _ => Err(Error::Unsupported(format!(
                "{} without a stride",
                self.site.op
            ))),
        }
    }

    pub(super) fn compare_pointers(&mut self) -> Result {
        let ops::Binary { left, right } = self.view()?;
        let (left, right) = (self.pointer(left)?, self.pointer(right)?);
        let [first, second] = [left.reg, right.reg].map(|reg| (reg, Scalar::I64));
        let result = match self.site.op {
            Op::PtrEqual => self.test(Op::IEqual, first, second)?,
            Op::PtrNotEqual => self.test(Op::INotEqual, first, second)?,
            _ => {
                let stride = left
                    .pointee
                    .as_ref()
                    .map_or(Ok(1), |ty| self.pointer_stride(&left, ty))?;
                let bytes = self.compute(Op::ISub, &[first, second])?;
                let elements = self.compute_with(Op::SDiv, bytes, stride)?;
                let ty = self.expect(self.result_type()?.number())?.scalar;
                self.convert(Op::SConvert, elements, ty)?
            }
        };
        self.define_terms(&[result])
    }

    /// The buffer that a descriptor in a heap describes. Each position in the heap has a buffer of its own.
    pub(super) fn heap_buffer(&mut self) -> Result {
        let ops::BufferPointerEXT { buffer } = self.view()?;
        let descriptor = (self.pointer(buffer)?.reg, Scalar::I64);
        let offset = self.convert(Op::UConvert, descriptor, Scalar::I32)?;
        let position = self.compute_with(Op::UDiv, offset, DESCRIPTOR_BYTES.into())?;
        let buffers = self.places.address(Place::HeapBuffers);
        let (base, bound) = (
            self.literal(buffers.0),
            self.literal(Address::ELEMENTS.into()),
        );
        let span = Span::one(self.step(
            base,
            position,
            Address::ELEMENT,
            Some(bound),
            PointerKind::Logical,
        ));
        let provenance = Some(Provenance {
            is_volatile: Some(false),
            ..Provenance::default()
        });
        self.alias(Lowered {
            provenance,
            ..Lowered::new(span, self.result_type()?)
        })
    }
}
