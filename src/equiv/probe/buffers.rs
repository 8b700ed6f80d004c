//! The two storage buffers of a probed module, and the code that reads and writes their slots.
//!
//! Each scalar or vector has a member of its own, 16 bytes after the last. Booleans and narrow
//! numbers are kept as 32-bit ones, so that the module needs no new capability.

use super::leaves::{Leaves, SLOT_SIZE, is_leaf, part_counts};
use crate::analysis::{Components, ScalarKind, TypeShape};
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{At, Editor, Id, Module, Operand, Section, ops};

/// The most slots in a buffer. What does not fit is left as it is.
const MAX_SLOTS: usize = 4096;
/// The version whose core has the `StorageBuffer` class.
const FIRST_WITH_STORAGE_BUFFERS: (u8, u8) = (1, 3);

pub(super) struct Buffers {
    leaves: Leaves,
    /// A descriptor set that the module does not use.
    set: u32,
    inputs: Buffer,
    results: Buffer,
}

struct Buffer {
    name: &'static str,
    storage: StorageClass,
    /// It is defined last, when its members are known.
    variable: Option<Id>,
    members: Vec<Id>,
}

impl Buffers {
    pub fn new(module: &Module, leaves: Leaves) -> Option<Buffers> {
        let annotations = module.section(Section::Annotations);
        let sets = annotations
            .filter_map(|inst| module.get::<ops::Decorate>(inst))
            .filter(|found| found.decoration == Decoration::DescriptorSet)
            .filter_map(|found| found.arguments.literals().first());
        let buffer = |name| Buffer {
            name,
            storage: match module.version() < FIRST_WITH_STORAGE_BUFFERS {
                true => StorageClass::Uniform,
                false => StorageClass::StorageBuffer,
            },
            variable: None,
            members: Vec::new(),
        };
        Some(Buffers {
            leaves,
            set: sets.max().map_or(Some(0), |last| last.checked_add(1))?,
            inputs: buffer("input"),
            results: buffer("result"),
        })
    }

    /// A value of `ty` that is read from new slots, if there is room. The type must be whole.
    pub fn invent(&mut self, edit: &mut Editor<'_>, at: At, ty: Id) -> Option<Id> {
        let needed = self.leaves.of(edit, ty).leaves.len();
        (self.inputs.members.len() + needed <= MAX_SLOTS).then(|| self.inputs.read(edit, at, ty))
    }

    /// Copies each leaf of `value` to a new slot, while there is room.
    pub fn observe(&mut self, edit: &mut Editor<'_>, at: At, value: Id) {
        let room = MAX_SLOTS - self.results.members.len();
        for (path, ty) in self
            .leaves
            .of(edit, edit.type_of(value))
            .leaves
            .iter()
            .take(room)
        {
            let indices = path.iter().copied().map(Operand::Literal);
            let leaf = match path.is_empty() {
                true => value,
                false => edit.add_value(
                    at,
                    Op::CompositeExtract,
                    *ty,
                    [value.into()].into_iter().chain(indices),
                ),
            };
            self.results.write(edit, at, leaf);
        }
    }

    /// Defines the buffers that have slots, and returns their variables.
    pub fn declare(self, edit: &mut Editor<'_>) -> Vec<Id> {
        let both = [self.inputs, self.results].into_iter().zip(0..);
        both.filter_map(|(buffer, binding)| buffer.declare(edit, self.set, binding))
            .collect()
    }
}

impl Buffer {
    /// The pointer to a new slot. Its name gives the offset, by which a difference is reported.
    fn add_slot(&mut self, edit: &mut Editor<'_>, at: At, ty: Id) -> Id {
        let variable = *self.variable.get_or_insert_with(|| edit.fresh_id());
        let member = self.members.len() as u32;
        self.members.push(ty);
        let (pointer, index) = (
            edit.pointer_type(self.storage, ty),
            edit.uint_constant(member),
        );
        let slot = edit.add_value(at, Op::AccessChain, pointer, [variable, index]);
        edit.set_name(slot, &format!("{}_at_{}", self.name, member * SLOT_SIZE));
        slot
    }

    /// It recurses no deeper than a whole type has parts.
    fn read(&mut self, edit: &mut Editor<'_>, at: At, ty: Id) -> Id {
        if !is_leaf(edit, ty) {
            let (count, distinct) = part_counts(edit, ty).unwrap_or_default();
            let parts: Vec<Id> = (0..distinct)
                .map(|index| {
                    let part = edit.member_type(ty, index).unwrap_or(Id::NONE);
                    self.read(edit, at, part)
                })
                .collect();
            let all = parts.into_iter().cycle().take(count as usize);
            return edit.add_value(at, Op::CompositeConstruct, ty, all);
        }
        let kept = kept_as(edit, ty);
        let slot = self.add_slot(edit, at, kept);
        let value = edit.add_value(at, Op::Load, kept, [slot]);
        if TypeShape::of(edit, ty).kind != ScalarKind::Bool {
            return convert(edit, at, value, ty);
        }
        // The lowest bit makes both values common, which comparing with zero would not.
        let (zero, one) = (splat(edit, kept, 0), splat(edit, kept, 1));
        let bit = edit.add_value(at, Op::BitwiseAnd, kept, [value, one]);
        edit.add_value(at, Op::INotEqual, ty, [bit, zero])
    }

    fn write(&mut self, edit: &mut Editor<'_>, at: At, leaf: Id) {
        let kept = kept_as(edit, edit.type_of(leaf));
        let value = if TypeShape::of_value(edit, leaf).kind == ScalarKind::Bool {
            let (zero, one) = (splat(edit, kept, 0), splat(edit, kept, 1));
            edit.add_value(at, Op::Select, kept, [leaf, one, zero])
        } else {
            convert(edit, at, leaf, kept)
        };
        let slot = self.add_slot(edit, at, kept);
        edit.add(at, Op::Store, [slot, value]);
    }

    fn declare(self, edit: &mut Editor<'_>, set: u32, binding: u32) -> Option<Id> {
        let variable = self.variable?;
        let members = 0..self.members.len() as u32;
        let block = edit.add_struct(self.members);
        let kind = match self.storage {
            StorageClass::Uniform => Decoration::BufferBlock,
            _ => Decoration::Block,
        };
        edit.decorate(block, kind, &[]);
        for member in members {
            edit.decorate_member(block, member, Decoration::Offset, &[member * SLOT_SIZE]);
        }
        let pointer = edit.pointer_type(self.storage, block);
        edit.insert(
            At::EndOf(Section::Globals),
            Op::Variable,
            pointer,
            variable,
            [self.storage.0],
        );
        edit.decorate(variable, Decoration::DescriptorSet, &[set]);
        edit.decorate(variable, Decoration::Binding, &[binding]);
        edit.set_name(variable, &format!("probe_{}s", self.name));
        Some(variable)
    }
}

/// The type of the slot for a leaf of type `ty`.
fn kept_as(edit: &mut Editor<'_>, ty: Id) -> Id {
    let shape = TypeShape::of(edit, ty);
    let scalar = match shape.kind {
        _ if shape.width >= 32 => return ty,
        ScalarKind::Float => edit.float_type(32),
        _ => edit.int_type(32, shape.signed),
    };
    match shape.components {
        Components::Vector(count) => edit.vector_type(scalar, count),
        _ => scalar,
    }
}

/// `value` in `ty`, which differs from its type in width at most.
fn convert(edit: &mut Editor<'_>, at: At, value: Id, ty: Id) -> Id {
    let shape = TypeShape::of(edit, ty);
    let op = match shape.kind {
        _ if edit.type_of(value) == ty => return value,
        ScalarKind::Float => Op::FConvert,
        _ if shape.signed => Op::SConvert,
        _ => Op::UConvert,
    };
    edit.add_value(at, op, ty, [value])
}

/// The constant of the scalar or vector type `ty` whose components are all `bits`.
fn splat(edit: &mut Editor<'_>, ty: Id, bits: u64) -> Id {
    let shape = TypeShape::of(edit, ty);
    let scalar = edit.constant(shape.component, bits);
    match shape.components {
        Components::Vector(count) => edit.composite_constant(ty, (0..count).map(|_| scalar)),
        _ => scalar,
    }
}
