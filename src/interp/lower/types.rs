//! Reading type declarations, with the sizes that specialization gives them.

use std::rc::Rc;

use super::interface::Qualifiers;
use super::layout::{Form, Layout, MatrixLayout, Member, Sequence, SequenceKind, aligned};
use super::{Lowering, Result};
use crate::analysis::{self, Bytes};
use crate::eval::Scalar;
use crate::grammar::{Decoration, Dim, Op, Scope};
use crate::interp::error::Error;
use crate::interp::value::Number;
use crate::interp::world::ImageShape;
use crate::ir::{Id, Ids, Type, ops};

/// The deepest nesting of types. It bounds every recursion over one.
const MAX_DEPTH: u32 = 255;

impl Lowering<'_> {
    pub(super) fn declare_type(&mut self, id: Id) -> Result {
        let mut layout = Layout::new(self.form(id)?);
        if layout.depth > MAX_DEPTH {
            return Err(Error::Unsupported(format!(
                "a type nested more than {MAX_DEPTH} deep"
            )));
        }
        let has = |decoration| self.module.has_decoration(id, decoration);
        if matches!(layout.form, Form::Struct(_))
            && (has(Decoration::Block) || has(Decoration::BufferBlock))
        {
            layout.descriptors = 1;
        }
        self.has_descriptor_arrays |= layout
            .sequence()
            .is_some_and(|array| array.element.descriptors > 0);
        self.types[id] = Some(Rc::new(layout));
        Ok(())
    }

    fn form(&mut self, id: Id) -> Result<Form> {
        let module = self.module;
        let number = |scalar: Option<Scalar>, signed| {
            let scalar = scalar.ok_or_else(|| Error::unsupported("a number of that width"))?;
            Ok(Form::Number(Number { scalar, signed }))
        };
        match module.ty(id) {
            Type::Void | Type::Function { .. } => Ok(Form::Void),
            Type::Bool => number(Some(Scalar::Bool), false),
            Type::Int { width, signed } => number(Scalar::int(width), signed),
            Type::Float { width } => number(Scalar::float(width), true),
            Type::Image { .. } | Type::Sampler => Ok(self.handle(id)),
            Type::SampledImage { image } => Ok(self.handle(image)),
            Type::Struct { members } => self.members(id, members).map(Form::Struct),
            Type::Pointer { storage, pointee } => Ok(Form::Pointer {
                storage,
                pointee: Some(pointee),
                stride: self.stride(id)?,
            }),
            Type::Vector { component, count } => {
                self.sequence(SequenceKind::Vector, component, count)
            }
            Type::Matrix { column, count } => self.sequence(SequenceKind::Matrix, column, count),
            Type::RuntimeArray { element } => Ok(Form::Sequence(Sequence {
                kind: SequenceKind::Array {
                    stride: self.stride(id)?,
                },
                element: self.ty(element)?,
                count: 0,
            })),
            Type::Array { element, length } => {
                let (stride, count) = (self.stride(id)?, self.length(length)?);
                self.sequence(SequenceKind::Array { stride }, element, count)
            }
            _ => self.extension_form(id),
        }
    }

    #[rustfmt::skip]
    fn extension_form(&mut self, id: Id) -> Result<Form> {
        let module = self.module;
        if let Some(ops::TypeUntypedPointerKHR { storage_class }) = module.get_def(id) {
            return Ok(Form::Pointer { storage: storage_class, pointee: None, stride: self.stride(id)? });
        } else if let Some(ops::TypeVectorIdEXT { component_type, component_count }) = module.get_def(id) {
            let count = self.length(component_count)?;
            return self.sequence(SequenceKind::Vector, component_type, count);
        } else if let Some(ops::TypeCooperativeMatrixKHR { component_type, scope, rows, columns, .. }) = module.get_def(id) {
            if Scope(self.known_word(scope)?) != Scope::Subgroup {
                return Err(Error::unsupported("a cooperative matrix outside a subgroup"));
            }
            let (rows, columns) = (self.length(rows)?, self.length(columns)?);
            let count = self.expect(rows.checked_mul(columns))?.div_ceil(self.program.subgroup_size);
            self.program.uses.subgroups = true;
            return self.sequence(SequenceKind::Share { rows, columns }, component_type, count);
        }
        match module.op_of(id) {
            Op::TypeAccelerationStructureKHR | Op::TypeRayQueryKHR | Op::TypeHitObjectNV | Op::TypeHitObjectEXT
            | Op::TypeBufferEXT => Ok(Form::Token),
            Op::TypeFloat => Err(Error::unsupported("a float in another encoding than IEEE 754's")),
            op => Err(Error::unsupported(op)),
        }
    }

    /// A count that specialization may have chosen. Indices are signed, so it is too.
    fn length(&mut self, id: Id) -> Result<u32> {
        let value = self.value(id)?;
        let count = self
            .known(&value)
            .zip(value.ty.number())
            .map(|(bits, ty)| match ty.signed {
                true => ty.scalar.signed(bits),
                false => bits as i64,
            });
        let count = count
            .and_then(|count| u32::try_from(count).ok())
            .filter(|&count| count > 0);
        count.ok_or_else(|| Error::Malformed("the length of an array".to_owned()))
    }

    fn sequence(&self, kind: SequenceKind, element: Id, count: u32) -> Result<Form> {
        let element = self.ty(element)?;
        self.require(
            count > 0
                && (element.component().is_some() || matches!(kind, SequenceKind::Array { .. })),
        )?;
        Ok(Form::Sequence(Sequence {
            kind,
            element,
            count,
        }))
    }

    fn bytes(&mut self, bytes: Option<Bytes>) -> Result<Option<u32>> {
        let resolve = |bytes| match bytes {
            Bytes::Literal(bytes) => Ok(bytes),
            Bytes::Constant(id) => self.known_word(id),
        };
        bytes.map(resolve).transpose()
    }

    fn stride(&mut self, id: Id) -> Result<Option<u32>> {
        self.bytes(analysis::array_stride(self.module, id))
    }

    fn handle(&self, image: Id) -> Form {
        let declared: Option<ops::TypeImage> = self.module.get_def(image);
        Form::Handle(ImageShape {
            dim: declared.as_ref().map_or(Dim::Dim1D, |image| image.dim),
            arrayed: declared.is_some_and(|image| image.arrayed != 0),
        })
    }

    fn members(&mut self, id: Id, types: Ids<'_>) -> Result<Vec<Member>> {
        let (mut members, mut scalar, mut end) = (Vec::with_capacity(types.len()), 0u64, 0);
        for (ty, layout) in types.iter().zip(analysis::member_layouts(self.module, id)) {
            let ty = self.ty(ty)?;
            let natural_offset = aligned(end, ty.alignment);
            end = natural_offset.saturating_add(ty.bytes);
            let next = scalar.saturating_add(ty.scalars);
            let after = |last: &Member| last.descriptor.saturating_add(last.ty.descriptors);
            members.push(Member {
                descriptor: members.last().map_or(0, after),
                ty,
                scalar: std::mem::replace(&mut scalar, next),
                natural_offset,
                offset: self.bytes(layout.offset)?,
                matrix: MatrixLayout {
                    stride: layout.matrix_stride,
                    row_major: layout.is_row_major,
                    is_column: false,
                },
                qualifiers: Qualifiers::default(),
            });
        }
        for found in self.module.decorations(id) {
            if let Some(member) = found
                .member
                .and_then(|index| members.get_mut(index as usize))
            {
                member.qualifiers.add(found);
            }
        }
        Ok(members)
    }
}
