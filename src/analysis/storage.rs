//! What a variable's storage class and decorations mean: who else can change it, and what it turns on.

use crate::grammar::{BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{Decorated, Id, Module};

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
    let block = module.block_type(variable);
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
                    .any(|&name| can_change(module, BuiltIn(name))) =>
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
fn can_change(module: &Module, built_in: BuiltIn) -> bool {
    match built_in {
        BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR | BuiltIn::HitTNV => true,
        _ => {
            names_subgroup(built_in)
                && (module.declares(Capability::RayTracingKHR)
                    || module.declares(Capability::RayTracingNV))
        }
    }
}

/// An invocation may go on in another subgroup once it has traced a ray or called a shader.
#[rustfmt::skip]
fn names_subgroup(built_in: BuiltIn) -> bool {
    matches!(built_in,
        BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId | BuiltIn::SubgroupEqMask | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask | BuiltIn::SubgroupLeMask | BuiltIn::SubgroupLtMask | BuiltIn::SMIDNV
        | BuiltIn::WarpIDNV)
}

/// Whether Vulkan requires a shader of the stage `model` to load `variable` as volatile.
pub(crate) fn must_be_volatile(module: &Module, model: ExecutionModel, variable: Id) -> bool {
    use ExecutionModel as Model;
    let Some(&[built_in]) = module.decoration(variable, Decoration::BuiltIn) else {
        return false;
    };
    match (model, BuiltIn(built_in)) {
        (Model::Fragment, BuiltIn::HelperInvocation) => module.version() >= (1, 6),
        (Model::IntersectionKHR, BuiltIn::RayTmaxKHR) => true,
        (
            Model::RayGenerationKHR
            | Model::ClosestHitKHR
            | Model::MissKHR
            | Model::CallableKHR
            | Model::IntersectionKHR,
            built_in,
        ) => names_subgroup(built_in),
        _ => false,
    }
}

/// Whether the input `variable`, used or not, makes a fragment shader run once for each sample.
pub(crate) fn shades_per_sample(module: &Module, variable: Id) -> bool {
    let block = module.block_type(variable);
    let mut decorations = [variable, block]
        .into_iter()
        .flat_map(|id| module.decorations(id));
    let forces = |found: Decorated<'_>| match (found.decoration, found.arguments) {
        (Decoration::BuiltIn, &[which]) => {
            matches!(BuiltIn(which), BuiltIn::SampleId | BuiltIn::SamplePosition)
        }
        (decoration, _) => decoration == Decoration::Sample,
    };
    module.storage_class(variable) == Some(StorageClass::Input)
        && (decorations.any(forces) || module.holds_marked(block, Decoration::Sample))
}
