//! Types: how many registers they take, and where their parts lie in memory.

use std::rc::Rc;

use super::interface::Qualifiers;
use super::{Lowering, Result};
use crate::eval::{Scalar, Shape};
use crate::grammar::{Decoration, Dim, Op, StorageClass};
use crate::interp::error::Error;
use crate::interp::legacy::cell::Number;
use crate::interp::legacy::place::Address;
use crate::ir::{Id, Ids, Type};

/// The deepest nesting of types. It bounds every recursion over one.
const MAX_DEPTH: u32 = 255;

pub(super) type Ty = Rc<Layout>;

#[derive(Debug)]
pub(super) struct Layout {
    pub form: Form,
    /// The registers that a value takes. The count saturates.
    pub cells: u64,
    /// The parts at every level, which is the work of visiting them. Empty ones make it exceed `cells`.
    pub nodes: u64,
    depth: u32,
    /// For a block or an array of them, how many descriptors it takes.
    pub blocks: u64,
}

#[derive(Debug)]
pub(super) enum Form {
    Void,
    Number(Number),
    /// An image, a sampler or both. It takes a register for each.
    Handle {
        dim: Dim,
        arrayed: bool,
    },
    Pointer {
        storage: StorageClass,
        pointee: Ty,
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
    Array { stride: Option<u32> },
}

#[derive(Debug)]
pub(super) struct Member {
    pub ty: Ty,
    /// The registers before it.
    pub cell: u64,
    offset: Option<u32>,
    matrix: MatrixLayout,
    pub qualifiers: Qualifiers,
}

/// What a struct member's decorations say about the matrices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MatrixLayout {
    stride: Option<u32>,
    row_major: bool,
    /// Whether this describes a column of such a matrix.
    is_column: bool,
}

/// Where a pointer leads, which decides the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Registers,
    /// Memory that decorations lay out.
    Buffer,
    /// Memory that only shaders see.
    Opaque,
}

impl Space {
    pub fn of(storage: StorageClass) -> Result<Self> {
        use StorageClass as Class;
        match storage {
            Class::Function | Class::Private | Class::Input | Class::Output => Ok(Self::Registers),
            Class::Uniform | Class::StorageBuffer | Class::PushConstant => Ok(Self::Buffer),
            Class::UniformConstant | Class::Workgroup | Class::Image => Ok(Self::Opaque),
            _ => Err(Error::Unsupported(format!("the {storage} storage class"))),
        }
    }

    /// The distance that `cells` scalars take where no decoration says.
    pub fn natural(self, cells: u64) -> u64 {
        match self {
            Self::Registers => cells,
            _ => cells.saturating_mul(Address::NATURAL_STRIDE),
        }
    }

    /// The distance between the elements of `sequence`, and the layout of matrices in one.
    pub fn stride(self, sequence: &Sequence, matrix: MatrixLayout) -> (u64, MatrixLayout) {
        let element = &sequence.element;
        let natural = self.natural(element.cells);
        if self != Self::Buffer {
            return (natural, matrix);
        }
        let scalar_bytes = element
            .shape()
            .map_or(0, |shape| Number::of(shape.scalar).bytes());
        let matrix_stride = matrix.stride.map_or(natural, u64::from);
        match sequence.kind {
            SequenceKind::Array {
                stride: Some(stride),
            } => (stride.into(), matrix),
            SequenceKind::Array { .. } if element.blocks > 0 => {
                (element.blocks.saturating_mul(Address::ELEMENT), matrix)
            }
            SequenceKind::Array { .. } => (natural, matrix),
            SequenceKind::Matrix if matrix.row_major => (
                scalar_bytes,
                MatrixLayout {
                    is_column: true,
                    ..matrix
                },
            ),
            SequenceKind::Matrix => (matrix_stride, MatrixLayout::default()),
            SequenceKind::Vector if matrix.is_column => (matrix_stride, MatrixLayout::default()),
            SequenceKind::Vector => (scalar_bytes, MatrixLayout::default()),
        }
    }

    /// The offset of `member`, and the layout of matrices in it.
    pub fn offset(self, member: &Member) -> (u64, MatrixLayout) {
        match (self, member.offset) {
            (Self::Buffer, Some(offset)) => (offset.into(), member.matrix),
            _ => (self.natural(member.cell), MatrixLayout::default()),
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
        match &ty.form {
            _ if ty.cells == 0 => {}
            Form::Sequence(sequence) => {
                let (stride, matrix) = self.stride(sequence, matrix);
                for index in 0..sequence.count {
                    let at = at.saturating_add(stride.saturating_mul(index.into()));
                    self.visit_leaves(&sequence.element, matrix, at, visit);
                }
            }
            Form::Struct(members) => {
                for member in members {
                    let (offset, matrix) = self.offset(member);
                    self.visit_leaves(&member.ty, matrix, at.saturating_add(offset), visit);
                }
            }
            leaf => visit(leaf, at),
        }
    }
}

impl Layout {
    fn new(form: Form) -> Self {
        let (mut cells, mut nodes, mut depth, mut blocks) = (0u64, 1u64, 0, 0);
        let mut add = |part: &Layout, count: u64| {
            cells = cells.saturating_add(part.cells.saturating_mul(count));
            nodes = nodes.saturating_add(part.nodes.saturating_mul(count));
            depth = depth.max(part.depth);
        };
        match &form {
            Form::Void => {}
            Form::Number(_) => cells = 1,
            Form::Handle { .. } => cells = 2,
            Form::Pointer { pointee, .. } => (cells, depth) = (1, pointee.depth),
            Form::Sequence(Sequence { element, count, .. }) => {
                add(element, (*count).into());
                blocks = element.blocks.saturating_mul((*count).into());
            }
            Form::Struct(members) => members.iter().for_each(|member| add(&member.ty, 1)),
        }
        Self {
            form,
            cells,
            nodes,
            depth: depth + 1,
            blocks,
        }
    }

    pub fn number(&self) -> Option<Number> {
        match self.form {
            Form::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The component type of a scalar, a vector or a matrix.
    pub fn component(&self) -> Option<Number> {
        match &self.form {
            Form::Sequence(Sequence {
                kind: SequenceKind::Vector | SequenceKind::Matrix,
                element,
                ..
            }) => element.component(),
            _ => self.number(),
        }
    }

    pub fn shape(&self) -> Option<Shape> {
        let Form::Sequence(Sequence {
            kind,
            element,
            count,
        }) = &self.form
        else {
            return Some(Shape::scalar(self.number()?.scalar));
        };
        let (part, count) = (element.shape()?, u8::try_from(*count).ok()?);
        match kind {
            SequenceKind::Vector if part.lanes() == 1 => Some(Shape::vector(part.scalar, count)),
            SequenceKind::Matrix if part.columns == 1 => {
                Some(Shape::matrix(part.scalar, part.rows, count))
            }
            _ => None,
        }
    }

    /// Part `index` of a composite, and the registers before it.
    pub fn part(&self, index: u32) -> Option<(u64, &Ty)> {
        match &self.form {
            Form::Sequence(Sequence { element, count, .. }) if index < *count => {
                Some((element.cells.saturating_mul(index.into()), element))
            }
            Form::Struct(members) => members
                .get(index as usize)
                .map(|member| (member.cell, &member.ty)),
            _ => None,
        }
    }
}

impl Lowering<'_> {
    pub(super) fn declare_type(&mut self, id: Id) -> Result {
        let mut layout = Layout::new(self.form(id)?);
        if layout.depth > MAX_DEPTH {
            return Err(Error::Unsupported(format!(
                "a type nested more than {MAX_DEPTH} deep"
            )));
        }
        let has = |decoration| self.module.has_decoration(id, decoration);
        if self.site.op == Op::TypeStruct
            && (has(Decoration::Block) || has(Decoration::BufferBlock))
        {
            layout.blocks = 1;
        }
        self.types[id] = Some(Rc::new(layout));
        Ok(())
    }

    fn form(&mut self, id: Id) -> Result<Form> {
        let module = self.module;
        let stride = || {
            module
                .decoration(id, Decoration::ArrayStride)?
                .first()
                .copied()
        };
        let number = |scalar: Option<Scalar>, signed| {
            let scalar = scalar.ok_or_else(|| Error::unsupported("a number of that width"))?;
            Ok(Form::Number(Number { scalar, signed }))
        };
        let (kind, element, count) = match module.ty(id) {
            Type::Void | Type::Function { .. } => return Ok(Form::Void),
            Type::Bool => return number(Some(Scalar::Bool), false),
            Type::Int { width, signed } => return number(Scalar::int(width), signed),
            Type::Float { width } => return number(Scalar::float(width), true),
            Type::Image { .. } | Type::Sampler => return Ok(self.handle(id)),
            Type::SampledImage { image } => return Ok(self.handle(image)),
            Type::Struct { members } => return self.members(id, members).map(Form::Struct),
            Type::Pointer { storage, pointee } => {
                Space::of(storage)?;
                return Ok(Form::Pointer {
                    storage,
                    pointee: self.ty(pointee)?,
                    stride: stride(),
                });
            }
            Type::Vector { component, count } => (SequenceKind::Vector, component, count),
            Type::Matrix { column, count } => (SequenceKind::Matrix, column, count),
            Type::RuntimeArray { element } => {
                (SequenceKind::Array { stride: stride() }, element, 0)
            }
            Type::Array { element, length } => {
                let length = self.value(length)?;
                let count = self
                    .known(&length)
                    .and_then(|bits| u32::try_from(bits).ok());
                let count = count
                    .filter(|&count| count > 0)
                    .ok_or_else(|| self.malformed())?;
                (SequenceKind::Array { stride: stride() }, element, count)
            }
            _ => return Err(self.unsupported()),
        };
        self.require(count > 0 || self.site.op == Op::TypeRuntimeArray)?;
        Ok(Form::Sequence(Sequence {
            kind,
            element: self.ty(element)?,
            count,
        }))
    }

    fn handle(&self, image: Id) -> Form {
        match self
            .module
            .def(image)
            .map(|inst| self.module.literals(inst, 1))
        {
            Some(&[dim, _depth, arrayed, ..]) => Form::Handle {
                dim: Dim(dim),
                arrayed: arrayed != 0,
            },
            _ => Form::Handle {
                dim: Dim::Dim1D,
                arrayed: false,
            },
        }
    }

    fn members(&self, id: Id, types: Ids<'_>) -> Result<Vec<Member>> {
        let (mut members, mut cell) = (Vec::with_capacity(types.len()), 0u64);
        for ty in types.iter() {
            let ty = self.ty(ty)?;
            let next = cell.saturating_add(ty.cells);
            members.push(Member {
                ty,
                cell,
                offset: None,
                matrix: MatrixLayout::default(),
                qualifiers: Qualifiers::default(),
            });
            cell = next;
        }
        for found in self.module.decorations(id) {
            let Some(member) = found
                .member
                .and_then(|index| members.get_mut(index as usize))
            else {
                continue;
            };
            match found.decoration {
                Decoration::Offset => member.offset = found.arguments.first().copied(),
                Decoration::MatrixStride => member.matrix.stride = found.arguments.first().copied(),
                Decoration::RowMajor => member.matrix.row_major = true,
                _ => member.qualifiers.add(found),
            }
        }
        Ok(members)
    }
}
