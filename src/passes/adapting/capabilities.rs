//! Removing the capabilities and extensions that nothing in a module needs.
//!
//! The grammar says which capabilities enable each opcode and enumerant, but many capabilities also
//! allow things that it does not list. So only those in [`TRIMMABLE`] can go, whose other uses are all
//! known here. One stays if anything names it, or if it alone implies another that something needs.

use rustc_hash::FxHashSet;

use super::capability_needs::Needs;
use crate::analysis::Features;
use crate::grammar::{Capability, Requirements};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "trim-capabilities",
    "removes the capabilities and extensions that nothing needs",
    &[REMOVE_CAPABILITY, REMOVE_EXTENSION],
    trim,
);

const REMOVE_CAPABILITY: Rewrite = Rewrite::new(
    "remove-capability",
    "removes a capability that nothing needs",
);
const REMOVE_EXTENSION: Rewrite = Rewrite::new(
    "remove-extension",
    "removes an extension that nothing needs",
);

#[rustfmt::skip]
const TRIMMABLE: &[Capability] = {
    use Capability as C;
    &[
        C::Int8, C::Int16, C::Int64, C::Float16, C::Float64,
        C::StorageBuffer8BitAccess, C::UniformAndStorageBuffer8BitAccess, C::StoragePushConstant8,
        C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess, C::StoragePushConstant16, C::StorageInputOutput16,
        C::Groups, C::GroupNonUniform, C::GroupNonUniformVote, C::GroupNonUniformArithmetic, C::GroupNonUniformBallot,
        C::GroupNonUniformShuffle, C::GroupNonUniformShuffleRelative, C::GroupNonUniformClustered, C::GroupNonUniformQuad,
        C::GroupNonUniformPartitionedEXT, C::QuadControlKHR,
        C::ImageMSArray, C::ImageQuery, C::MinLod, C::SparseResidency,
        C::StorageImageReadWithoutFormat, C::StorageImageWriteWithoutFormat,
        C::Geometry, C::Tessellation, C::DrawParameters, C::DerivativeControl, C::InterpolationFunction,
        C::DemoteToHelperInvocation, C::ComputeDerivativeGroupQuadsKHR, C::ComputeDerivativeGroupLinearKHR,
        C::FragmentShaderPixelInterlockEXT, C::FragmentShaderSampleInterlockEXT, C::FragmentShaderShadingRateInterlockEXT,
        C::RayQueryKHR, C::RayTracingKHR, C::ShaderClockKHR, C::PhysicalStorageBufferAddresses,
        C::VulkanMemoryModelDeviceScope,
    ]
};

fn trim(cx: &mut Context<'_>) -> PassResult {
    let Some(needs) = Needs::of(cx) else {
        return Ok(());
    };
    for &capability in TRIMMABLE {
        if let Some(&place) = cx.capability_declarations(capability).first()
            && needs.can_spare(&cx.features(), capability)
        {
            cx.rewrite(REMOVE_CAPABILITY, place, |edit| {
                edit.remove_capability(capability)
            })?;
        }
    }
    let kept = extensions_of_capabilities(&cx.features());
    let known = TRIMMABLE.iter().filter_map(|it| it.requirements());
    for name in known.flat_map(|it| it.extensions()) {
        if !needs.has_extension(name)
            && !kept.contains(name)
            && let Some(&place) = cx.extension_declarations(name).first()
        {
            cx.rewrite(REMOVE_EXTENSION, place, |edit| edit.remove_extension(name))?;
        }
    }
    Ok(())
}

/// The extensions that provide a capability of the module.
fn extensions_of_capabilities(features: &Features) -> FxHashSet<&'static str> {
    let provided = features.capabilities().iter().filter_map(|&capability| {
        // `Groups` is in every version, but only an extension lets a shader use it.
        let is_core = |it: &&Requirements| {
            it.is_in_version(features.version()) && capability != Capability::Groups
        };
        capability.requirements().filter(|it| !is_core(it))
    });
    provided.flat_map(|it| it.extensions()).collect()
}
