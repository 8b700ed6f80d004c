//! What decorations say about where the parts of a type lie in memory.

use crate::grammar::{Decoration, Op};
use crate::ir::{Id, Module, ops};

/// A number of bytes, as a decoration gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bytes {
    /// The number itself.
    Literal(u32),
    /// A constant, which may depend on the device or on specialization.
    Constant(Id),
}

/// The explicit layout of one member of a struct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberLayout {
    /// Where it starts.
    pub offset: Option<Bytes>,
    /// The distance between the columns of the matrices in it, or between their rows.
    pub matrix_stride: Option<u32>,
    /// Whether those matrices are stored row by row.
    pub is_row_major: bool,
}

/// The layout of each member of the struct type `ty`. Any other type has no members.
pub fn member_layouts(module: &Module, ty: Id) -> Vec<MemberLayout> {
    let count = module
        .get_def(ty)
        .map_or(0, |ops::TypeStruct { member_types }| member_types.len());
    let mut members = vec![MemberLayout::default(); count];
    for found in module.decorations(ty) {
        let Some(member) = found
            .member
            .and_then(|index| members.get_mut(index as usize))
        else {
            continue;
        };
        match found.decoration {
            Decoration::Offset | Decoration::OffsetIdEXT => member.offset = bytes(module, found),
            Decoration::MatrixStride => member.matrix_stride = found.arguments.first().copied(),
            Decoration::RowMajor => member.is_row_major = true,
            _ => {}
        }
    }
    members
}

/// The distance between the elements of the array type `ty`, or between the things that the pointer
/// type `ty` steps over.
pub fn array_stride(module: &Module, ty: Id) -> Option<Bytes> {
    let is_stride = |decoration| {
        matches!(
            decoration,
            Decoration::ArrayStride | Decoration::ArrayStrideIdEXT
        )
    };
    let found = module
        .decorations(ty)
        .find(|found| found.member.is_none() && is_stride(found.decoration))?;
    bytes(module, found)
}

/// Whether the array or struct `ty` itself, its parts aside, has an explicit layout.
pub(crate) fn has_explicit_layout(module: &Module, ty: Id) -> bool {
    match module.op_of(ty) {
        Op::TypeStruct => {
            module.decoration(ty, Decoration::Block).is_some()
                || member_layouts(module, ty)
                    .iter()
                    .any(|member| member.offset.is_some())
        }
        Op::TypeArray | Op::TypeRuntimeArray => array_stride(module, ty).is_some(),
        _ => false,
    }
}

/// Whether `decoration` only says where things lie in memory, and needs no constant to say so.
pub(crate) fn is_literal_layout(decoration: Decoration) -> bool {
    matches!(
        decoration,
        Decoration::RowMajor
            | Decoration::ColMajor
            | Decoration::ArrayStride
            | Decoration::MatrixStride
            | Decoration::CPacked
            | Decoration::Offset
            | Decoration::Alignment
            | Decoration::MaxByteOffset
    )
}

fn bytes(module: &Module, found: crate::ir::Decorated<'_>) -> Option<Bytes> {
    match found.decoration {
        Decoration::OffsetIdEXT | Decoration::ArrayStrideIdEXT => {
            let ops::AnyDecorate { arguments, .. } = module.get(found.inst)?;
            arguments.ids().get(0).map(Bytes::Constant)
        }
        _ => found.arguments.first().copied().map(Bytes::Literal),
    }
}
