//! Types: how many registers they take, and where their parts lie in memory.

use std::rc::Rc;

use super::interface::Qualifiers;
use crate::grammar::StorageClass;
use crate::interp::place::Address;
use crate::interp::value::Number;
use crate::interp::world::ImageShape;
use crate::ir::Id;

pub(super) type Ty = Rc<Layout>;

#[derive(Debug)]
pub(super) struct Layout {
    pub form: Form,
    /// The registers that a value takes. This count and the others saturate.
    pub scalars: u64,
    /// The parts at every level, which is the work of visiting them. Empty ones make it exceed `scalars`.
    pub nodes: u64,
    pub depth: u32,
    /// Its size and alignment where no decoration gives a layout, which is then as tight as alignment allows.
    pub bytes: u64,
    pub alignment: u64,
    /// For a block, a handle or an array or struct of them, how many descriptors it takes.
    pub descriptors: u64,
}

#[derive(Debug)]
pub(super) enum Form {
    Void,
    Number(Number),
    /// An image, a sampler or both. It takes a register for each.
    Handle(ImageShape),
    /// Any other opaque thing, such as a ray query or an acceleration structure. The world says what its bits mean.
    Token,
    /// An untyped pointer has no pointee.
    Pointer {
        storage: StorageClass,
        pointee: Option<Id>,
        stride: Option<u32>,
    },
    Sequence(Sequence),
    Struct(Vec<Member>),
}

#[derive(Debug)]
pub(super) struct Sequence {
    pub kind: SequenceKind,
    pub element: Ty,
    /// Zero for a runtime array.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SequenceKind {
    Vector,
    Matrix,
    Array {
        stride: Option<u32>,
    },
    /// One invocation's share of a cooperative matrix.
    Share {
        rows: u32,
        columns: u32,
    },
}

#[derive(Debug)]
pub(super) struct Member {
    pub ty: Ty,
    /// The registers before it.
    pub scalar: u64,
    /// The bytes before it without decorations, and with them.
    pub natural_offset: u64,
    /// How many descriptors come before it in its struct.
    pub descriptor: u64,
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
    pub qualifiers: Qualifiers,
}

/// What a struct member's decorations say about the matrices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: bool,
    /// Whether this describes a column of such a matrix.
    pub is_column: bool,
}

/// Where a pointer leads, which decides the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Registers,
    /// Memory that decorations lay out.
    Explicit,
    /// Memory that only shaders see.
    Natural,
}

impl Space {
    /// The distance between the elements of `sequence`, and the layout of matrices in one.
    pub fn stride(self, sequence: &Sequence, matrix: MatrixLayout) -> (u64, MatrixLayout) {
        let (element, plain) = (&sequence.element, MatrixLayout::default());
        let component_bytes = || {
            element
                .component()
                .map_or(0, |number| number.bytes().into())
        };
        let matrix_stride = matrix.stride.map_or(element.bytes, u64::from);
        match (self, sequence.kind) {
            (Self::Registers, _) => (element.scalars, matrix),
            (Self::Natural, _) => (element.bytes, matrix),
            (
                _,
                SequenceKind::Array {
                    stride: Some(stride),
                },
            ) => (stride.into(), matrix),
            _ if element.descriptors > 0 => {
                (element.descriptors.saturating_mul(Address::ELEMENT), matrix)
            }
            (_, SequenceKind::Matrix) if matrix.row_major => (
                component_bytes(),
                MatrixLayout {
                    is_column: true,
                    ..matrix
                },
            ),
            (_, SequenceKind::Matrix) => (matrix_stride, plain),
            (_, SequenceKind::Vector) if matrix.is_column => (matrix_stride, plain),
            _ => (element.bytes, matrix),
        }
    }

    /// The offset of `member`, and the layout of matrices in it.
    pub fn offset(self, member: &Member) -> (u64, MatrixLayout) {
        match (self, member.offset) {
            (Self::Registers, _) => (member.scalar, MatrixLayout::default()),
            (Self::Explicit, Some(offset)) => (offset.into(), member.matrix),
            (Self::Explicit, None) if member.ty.descriptors > 0 => (
                member.descriptor.saturating_mul(Address::ELEMENT),
                MatrixLayout::default(),
            ),
            _ => (member.natural_offset, MatrixLayout::default()),
        }
    }

    /// Visits each part of `ty` that is no composite, in the order of registers, with its offset.
    pub fn visit_leaves(
        self,
        ty: &Layout,
        matrix: MatrixLayout,
        at: u64,
        visit: &mut impl FnMut(&Form, u64),
    ) {
        self.visit_marked_leaves(ty, (matrix, false), at, &mut |leaf, at, _| visit(leaf, at));
    }

    /// The same, and tells whether a member around the part is `Volatile`.
    pub fn visit_marked_leaves(
        self,
        ty: &Layout,
        (matrix, is_volatile): (MatrixLayout, bool),
        at: u64,
        visit: &mut impl FnMut(&Form, u64, bool),
    ) {
        match &ty.form {
            _ if ty.scalars == 0 => {}
            Form::Sequence(sequence) => {
                let (stride, matrix) = self.stride(sequence, matrix);
                for index in 0..sequence.count {
                    let at = at.saturating_add(stride.saturating_mul(index.into()));
                    self.visit_marked_leaves(&sequence.element, (matrix, is_volatile), at, visit);
                }
            }
            Form::Struct(members) => {
                for member in members {
                    let (offset, matrix) = self.offset(member);
                    let marks = (matrix, is_volatile || member.qualifiers.is_volatile);
                    self.visit_marked_leaves(&member.ty, marks, at.saturating_add(offset), visit);
                }
            }
            leaf => visit(leaf, at, is_volatile),
        }
    }

    /// The bytes from the start of a `ty` to past its last part.
    pub fn extent(self, ty: &Layout, matrix: MatrixLayout) -> u64 {
        match &ty.form {
            _ if self != Self::Explicit => ty.bytes,
            Form::Sequence(sequence) => {
                let (stride, matrix) = self.stride(sequence, matrix);
                let last = stride.saturating_mul(sequence.count.saturating_sub(1).into());
                last.saturating_add(self.extent(&sequence.element, matrix))
            }
            Form::Struct(members) if ty.scalars > 0 => {
                let end = |member: &Member| {
                    let (offset, matrix) = self.offset(member);
                    offset.saturating_add(self.extent(&member.ty, matrix))
                };
                members.iter().map(end).max().unwrap_or(0)
            }
            _ => ty.bytes,
        }
    }
}

impl Layout {
    pub fn new(form: Form) -> Self {
        let leaf = |scalars: u64, bytes: u64, descriptors: u64| {
            (scalars, 1, 0, bytes, bytes.max(1), descriptors)
        };
        let (scalars, nodes, depth, bytes, alignment, descriptors) = match &form {
            Form::Void => leaf(0, 0, 0),
            Form::Number(number) => leaf(1, u64::from(number.bytes()), 0),
            Form::Pointer { .. } => leaf(1, 8, 0),
            Form::Handle(_) => leaf(2, 8, 1),
            Form::Token => leaf(1, 8, 1),
            Form::Sequence(Sequence { element, count, .. }) => {
                let all = |each: u64| each.saturating_mul((*count).into());
                let nodes = all(element.nodes).saturating_add(1);
                (
                    all(element.scalars),
                    nodes,
                    element.depth,
                    all(element.bytes),
                    element.alignment,
                    all(element.descriptors),
                )
            }
            Form::Struct(members) => {
                let types = || members.iter().map(|member| &member.ty);
                let alignment = types().map(|ty| ty.alignment).max().unwrap_or(1);
                let last = |end: fn(&Member) -> u64| members.last().map_or(0, end);
                (
                    last(|last| last.scalar.saturating_add(last.ty.scalars)),
                    types().fold(1u64, |nodes, ty| nodes.saturating_add(ty.nodes)),
                    types().map(|ty| ty.depth).max().unwrap_or(0),
                    aligned(
                        last(|last| last.natural_offset.saturating_add(last.ty.bytes)),
                        alignment,
                    ),
                    alignment,
                    last(|last| last.descriptor.saturating_add(last.ty.descriptors)),
                )
            }
        };
        Self {
            form,
            scalars,
            nodes,
            depth: depth + 1,
            bytes,
            alignment,
            descriptors,
        }
    }

    pub fn number(&self) -> Option<Number> {
        match self.form {
            Form::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn sequence(&self) -> Option<&Sequence> {
        match &self.form {
            Form::Sequence(sequence) => Some(sequence),
            _ => None,
        }
    }

    /// The component type of a scalar, a vector or a matrix of any kind.
    pub fn component(&self) -> Option<Number> {
        match self.sequence() {
            Some(Sequence {
                kind: SequenceKind::Array { .. },
                ..
            }) => None,
            Some(sequence) => sequence.element.component(),
            None => self.number(),
        }
    }

    /// Part `index` of a composite, and the registers before it.
    pub fn part(&self, index: u32) -> Option<(u64, &Ty)> {
        match &self.form {
            Form::Sequence(Sequence { element, count, .. }) if index < *count => {
                Some((element.scalars.saturating_mul(index.into()), element))
            }
            Form::Struct(members) => members
                .get(index as usize)
                .map(|member| (member.scalar, &member.ty)),
            _ => None,
        }
    }
}

pub(super) fn aligned(offset: u64, alignment: u64) -> u64 {
    offset
        .checked_next_multiple_of(alignment)
        .unwrap_or(u64::MAX)
}
