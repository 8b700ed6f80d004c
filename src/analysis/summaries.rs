//! What each type holds at any depth, worked out from its parts in one pass over the declarations.

use std::ops::Index;

use super::{Features, TypeShape, member_layouts};
use crate::grammar::Op;
use crate::ir::{Id, IdMap, Inst, Module, Type};

/// The shape of a type, and what it holds at any depth. Pointers are not followed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TypeSummary {
    pub shape: TypeShape,
    /// How deep structs nest directly in it, itself included.
    pub struct_depth: u32,
    pub holds_runtime_array: bool,
    /// Whether it holds 8- or 16-bit numbers that the module may store but not compute with.
    pub is_storage_only: bool,
    /// A struct in it, or the type itself, that has a member with no `Offset`.
    pub lacks_offsets: Option<Id>,
}

/// The summary of each type, by its id. An id that was not learnt has the default.
#[derive(Debug, Default)]
pub(crate) struct TypeSummaries(IdMap<TypeSummary>);

impl Index<Id> for TypeSummaries {
    type Output = TypeSummary;

    #[inline]
    fn index(&self, ty: Id) -> &TypeSummary {
        &self.0[ty]
    }
}

impl TypeSummaries {
    /// Summarizes the type that `inst` declares from its parts, which must have been learnt.
    pub(crate) fn learn(&mut self, module: &Module, features: &Features, inst: Inst) {
        let ty = module.result(inst);
        let shape = TypeShape::of(module, ty);
        let mut summary = TypeSummary {
            shape,
            is_storage_only: features.is_storage_only(shape),
            holds_runtime_array: module.op(inst) == Op::TypeRuntimeArray,
            ..TypeSummary::default()
        };
        let mut hold = |part: Id| {
            let part = &self[part];
            summary.holds_runtime_array |= part.holds_runtime_array;
            summary.is_storage_only |= part.is_storage_only;
            summary.lacks_offsets = summary.lacks_offsets.or(part.lacks_offsets);
            part.struct_depth
        };
        match module.ty(ty) {
            Type::Matrix { column: part, .. }
            | Type::Array { element: part, .. }
            | Type::RuntimeArray { element: part } => _ = hold(part),
            Type::Struct { members } => {
                summary.struct_depth = 1 + members.iter().map(hold).max().unwrap_or(0);
                if member_layouts(module, ty)
                    .iter()
                    .any(|member| member.offset.is_none())
                {
                    summary.lacks_offsets = Some(ty);
                }
            }
            _ => {}
        }
        self.0[ty] = summary;
    }
}
