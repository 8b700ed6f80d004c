//! A shader as one stage of a pipeline, and the features that its module needs.

use std::ffi::CString;

use ash::vk;
use spvcheck_engine::binary::Header;
use spvcheck_engine::grammar::{Capability, Op};
use spvcheck_engine::interp::device::command::{Entry, Specialization, SubgroupSize};

use super::Result;
use super::job::Job;

/// An entry point of a module that has been verified.
#[derive(Clone, Copy)]
pub(crate) struct Shader<'a> {
    pub words: &'a [u32],
    pub entry: &'a Entry,
}

/// What the description of a stage points to.
pub(super) struct Stage {
    plain: vk::PipelineShaderStageCreateInfo<'static>,
    name: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
    subgroup_size: Option<u32>,
}

impl Job<'_> {
    pub fn stage(&mut self, shader: Shader<'_>, stage: vk::ShaderStageFlags) -> Result<Stage> {
        use vk::PipelineShaderStageCreateFlags as Flags;
        let (driver, Shader { words, entry }) = (self.driver, shader);
        needed_features(words).try_for_each(|name| driver.require_feature(name))?;
        let mut flags = Flags::empty();
        if entry.subgroups.full {
            driver.require_feature("computeFullSubgroups")?;
            flags |= Flags::REQUIRE_FULL_SUBGROUPS;
        }
        if entry.subgroups.varying {
            flags |= Flags::ALLOW_VARYING_SUBGROUP_SIZE;
        }
        let control = driver.features.subgroups;
        let sizes = control.min_subgroup_size..=control.max_subgroup_size;
        let subgroup_size = entry.subgroups.size.map(|size| match size {
            SubgroupSize::Least => *sizes.start(),
            SubgroupSize::Exactly(size) => size,
            SubgroupSize::Greatest => *sizes.end(),
        });
        if let Some(size) = subgroup_size {
            let has =
                sizes.contains(&size) && control.required_subgroup_size_stages.contains(stage);
            driver.require(has, format!("subgroups of {size} in this stage"))?;
        }
        let (mut constants, mut values) = (Vec::new(), Vec::new());
        for &Specialization { id, bits, size } in &entry.specialization {
            constants.push(vk::SpecializationMapEntry {
                constant_id: id,
                offset: values.len() as u32,
                size,
            });
            values.extend(&bits.to_le_bytes()[..size]);
        }
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the module has been verified, and the device has the features that it needs.
        let module = unsafe { self.device.create_shader_module(&info, None) };
        let module = self.own("take a shader", module, ash::Device::destroy_shader_module)?;
        Ok(Stage {
            plain: (vk::PipelineShaderStageCreateInfo::default().flags(flags))
                .stage(stage)
                .module(module),
            name: CString::new(entry.name.as_str()).unwrap_or_default(),
            constants,
            values,
            subgroup_size,
        })
    }
}

impl Stage {
    /// Lends its description, which points into this call's frame.
    pub fn describe<T>(&self, user: impl FnOnce(vk::PipelineShaderStageCreateInfo<'_>) -> T) -> T {
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&self.constants)
            .data(&self.values);
        let info = self
            .plain
            .name(&self.name)
            .specialization_info(&specialization);
        let size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        match self.subgroup_size {
            Some(wanted) => user(info.push_next(&mut size.required_subgroup_size(wanted))),
            None => user(info),
        }
    }
}

/// The optional features behind a module's capabilities, which it declares first.
fn needed_features(words: &[u32]) -> impl Iterator<Item = &'static str> {
    let (pairs, _) = words.get(Header::WORDS..).unwrap_or_default().as_chunks();
    let is_capability = |&&[first, _]: &&[u32; 2]| first as u16 == Op::Capability.0;
    let declared = pairs.iter().take_while(is_capability);
    declared.filter_map(|&[_, number]| feature_of(Capability(number)))
}

fn feature_of(capability: Capability) -> Option<&'static str> {
    Some(match capability {
        Capability::Float16 => "shaderFloat16",
        Capability::Float64 => "shaderFloat64",
        Capability::Int8 => "shaderInt8",
        Capability::Int16 => "shaderInt16",
        Capability::Int64 => "shaderInt64",
        Capability::Int64Atomics => "shaderBufferInt64Atomics",
        Capability::AtomicFloat32AddEXT => "shaderBufferFloat32AtomicAdd",
        Capability::StorageBuffer8BitAccess => "storageBuffer8BitAccess",
        Capability::UniformAndStorageBuffer8BitAccess => "uniformAndStorageBuffer8BitAccess",
        Capability::StoragePushConstant8 => "storagePushConstant8",
        Capability::StorageBuffer16BitAccess => "storageBuffer16BitAccess",
        Capability::UniformAndStorageBuffer16BitAccess => "uniformAndStorageBuffer16BitAccess",
        Capability::StoragePushConstant16 => "storagePushConstant16",
        Capability::StorageInputOutput16 => "storageInputOutput16",
        Capability::VariablePointers => "variablePointers",
        Capability::VariablePointersStorageBuffer => "variablePointersStorageBuffer",
        Capability::PhysicalStorageBufferAddresses => "bufferDeviceAddress",
        Capability::RuntimeDescriptorArray => "runtimeDescriptorArray",
        Capability::VulkanMemoryModel => "vulkanMemoryModel",
        Capability::WorkgroupMemoryExplicitLayoutKHR => "workgroupMemoryExplicitLayout",
        Capability::ClipDistance => "shaderClipDistance",
        Capability::CullDistance => "shaderCullDistance",
        Capability::Geometry => "geometryShader",
        Capability::ImageGatherExtended => "shaderImageGatherExtended",
        Capability::MinLod => "shaderResourceMinLod",
        Capability::ShaderClockKHR => "shaderSubgroupClock",
        Capability::GroupNonUniformVote => "SubgroupSupportedOperations.vote",
        Capability::GroupNonUniformArithmetic => "SubgroupSupportedOperations.arithmetic",
        Capability::GroupNonUniformBallot => "SubgroupSupportedOperations.ballot",
        Capability::GroupNonUniformShuffle => "SubgroupSupportedOperations.shuffle",
        Capability::GroupNonUniformShuffleRelative => "SubgroupSupportedOperations.shuffleRelative",
        Capability::GroupNonUniformClustered => "SubgroupSupportedOperations.clustered",
        Capability::GroupNonUniformQuad => "SubgroupSupportedOperations.quad",
        Capability::GroupNonUniformRotateKHR => "shaderSubgroupRotate",
        Capability::QuadControlKHR => "shaderQuadControl",
        _ => return None,
    })
}
