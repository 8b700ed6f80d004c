//! Who else can change a variable, by its storage class and decorations.

use crate::grammar::{BuiltIn, Decoration, Op, StorageClass};
use crate::ir::{Id, Module, Type};

/// How a variable relates to other memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// It never changes while the shader runs.
    ReadOnly,
    /// No other variable overlaps it.
    Separate,
    /// Another variable may be bound to the same memory.
    Overlapping,
    /// It may change between any two instructions, or is no variable at all.
    Unpredictable,
}

pub(crate) fn sharing(module: &Module, variable: Id) -> Sharing {
    let Some(storage) = module
        .storage_class(variable)
        .filter(|_| module.op_of(variable) == Op::Variable)
    else {
        return Sharing::Unpredictable;
    };
    let block = block_type(module, variable);
    let mut sharing = match storage {
        StorageClass::Uniform if module.has_decoration(block, Decoration::BufferBlock) => {
            Sharing::Overlapping
        }
        StorageClass::Uniform
        | StorageClass::UniformConstant
        | StorageClass::PushConstant
        | StorageClass::Input
        | StorageClass::ShaderRecordBufferKHR => Sharing::ReadOnly,
        StorageClass::Workgroup if module.has_decoration(block, Decoration::Block) => {
            Sharing::Overlapping
        }
        StorageClass::Function
        | StorageClass::Private
        | StorageClass::Output
        | StorageClass::Workgroup
        | StorageClass::TaskPayloadWorkgroupEXT => Sharing::Separate,
        _ => Sharing::Overlapping,
    };
    for found in [variable, block]
        .into_iter()
        .flat_map(|id| module.decorations(id))
    {
        match found.decoration {
            Decoration::Volatile | Decoration::Coherent => return Sharing::Unpredictable,
            Decoration::BuiltIn
                if found
                    .arguments
                    .iter()
                    .any(|&name| can_change(BuiltIn(name))) =>
            {
                return Sharing::Unpredictable;
            }
            Decoration::Aliased => sharing = Sharing::Overlapping,
            _ => {}
        }
    }
    sharing
}

/// Whether this input can change, which older modules need not say with `Volatile`.
fn can_change(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR)
}

/// The type of `variable`, or of each element if it is an array of descriptors or vertices.
pub(crate) fn block_type(module: &Module, variable: Id) -> Id {
    const MAX_DIMENSIONS: usize = 64;
    let elements = std::iter::successors(module.pointee(variable), |&ty| match module.ty(ty) {
        Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
        _ => None,
    });
    elements.take(MAX_DIMENSIONS).last().unwrap_or(Id::NONE)
}
