//! What a device can do, by name.
//!
//! `ash` prints a structure of features with the names of its fields, and flags with the names of
//! their bits. Apart from case and underscores these are Amber's names, so no table repeats them.

use std::collections::HashSet;
use std::ffi::{CStr, CString};
use std::fmt::Debug;

use ash::vk;

use super::adapter::Adapter;
use super::{Result, failed_to};

pub(super) struct Features {
    names: HashSet<String>,
    pub subgroups: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
}

/// What to create a device with.
#[derive(Default)]
pub(super) struct Enabled {
    pub core: vk::PhysicalDeviceFeatures,
    pub chain: Vec<Box<dyn vk::ExtendsDeviceCreateInfo>>,
    pub extensions: Vec<CString>,
}

type Query = fn(&mut Features, &mut Enabled, &Adapter);

/// The extensions that are enabled wherever they exist, with all their features.
#[rustfmt::skip]
const EXTENSIONS: &[(&CStr, Query)] = &[
    (vk::EXT_INDEX_TYPE_UINT8_NAME, Features::enable::<vk::PhysicalDeviceIndexTypeUint8FeaturesKHR>),
    (vk::EXT_SHADER_ATOMIC_FLOAT_NAME, Features::enable::<vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT>),
    (vk::KHR_SHADER_CLOCK_NAME, Features::enable::<vk::PhysicalDeviceShaderClockFeaturesKHR>),
    (vk::KHR_SHADER_FLOAT_CONTROLS2_NAME, Features::enable::<vk::PhysicalDeviceShaderFloatControls2FeaturesKHR>),
    (vk::KHR_SHADER_MAXIMAL_RECONVERGENCE_NAME, Features::enable::<vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR>),
    (vk::KHR_SHADER_QUAD_CONTROL_NAME, Features::enable::<vk::PhysicalDeviceShaderQuadControlFeaturesKHR>),
    (vk::KHR_SHADER_SUBGROUP_ROTATE_NAME, Features::enable::<vk::PhysicalDeviceShaderSubgroupRotateFeaturesKHR>),
    (vk::KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_NAME, Features::enable::<vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR>),
    (vk::KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_NAME, Features::enable::<vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR>),
];

impl Features {
    /// Every feature is enabled, but for robust buffer access, which changes what shaders do and
    /// so must be among `needs`.
    pub fn of(adapter: &Adapter, needs: &[&str]) -> Result<(Self, Enabled)> {
        let Adapter {
            instance, handle, ..
        } = adapter;
        let mut features = Self {
            names: HashSet::new(),
            subgroups: properties(adapter),
        };
        let subgroups: vk::PhysicalDeviceSubgroupProperties = properties(adapter);
        let floats: vk::PhysicalDeviceFloatControlsProperties = properties(adapter);
        let flags = format!(
            "{:?} | {:?}",
            subgroups.supported_operations, subgroups.supported_stages
        );
        features.names.extend(flags.split(" | ").map(key));
        features.add_true_fields(&floats);

        let mut enabled = Enabled {
            // SAFETY: the handle comes from this instance.
            core: unsafe { instance.get_physical_device_features(*handle) },
            ..Enabled::default()
        };
        enabled.core.robust_buffer_access &= u32::from(needs.contains(&"robustBufferAccess"));
        features.add_true_fields(&enabled.core);
        features.enable::<vk::PhysicalDeviceVulkan11Features>(&mut enabled, adapter);
        features.enable::<vk::PhysicalDeviceVulkan12Features>(&mut enabled, adapter);
        features.enable::<vk::PhysicalDeviceVulkan13Features>(&mut enabled, adapter);

        // SAFETY: the handle comes from this instance.
        let extensions = unsafe { instance.enumerate_device_extension_properties(*handle) };
        for extension in extensions.map_err(failed_to("list its extensions"))? {
            let name = extension.extension_name_as_c_str().unwrap_or_default();
            let known = EXTENSIONS.iter().find(|(known, _)| *known == name);
            if let Some((_, enable)) = known {
                enable(&mut features, &mut enabled, adapter);
            }
            let text = name.to_string_lossy();
            if known.is_some() || needs.contains(&&*text) {
                features.names.insert(key(&text));
                enabled.extensions.push(name.to_owned());
            }
        }
        Ok((features, enabled))
    }

    /// `name` is such as `shaderInt16`, `SubgroupSupportedOperations.ballot` or an extension's.
    pub fn has(&self, name: &str) -> bool {
        let field = name.rsplit('.').next().unwrap_or(name);
        self.names.contains(&key(field))
    }

    fn enable<T>(&mut self, enabled: &mut Enabled, adapter: &Adapter)
    where
        T: vk::ExtendsPhysicalDeviceFeatures2 + vk::ExtendsDeviceCreateInfo,
        T: Debug + Default + 'static,
    {
        let mut features = T::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut features);
        // SAFETY: the device has Vulkan 1.3, or the extension that `T` belongs to.
        unsafe { (adapter.instance).get_physical_device_features2(adapter.handle, &mut all) };
        self.add_true_fields(&features);
        enabled.chain.push(Box::new(features));
    }

    fn add_true_fields(&mut self, structure: &impl Debug) {
        let text = format!("{structure:#?}");
        let fields = text.lines().filter_map(|line| line.strip_suffix(": 1,"));
        self.names.extend(fields.map(key));
    }
}

fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(adapter: &Adapter) -> T {
    let mut properties = T::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
    // SAFETY: each `T` that is asked for is part of Vulkan 1.3, which the device has.
    unsafe { (adapter.instance).get_physical_device_properties2(adapter.handle, &mut all) };
    properties
}

fn key(name: &str) -> String {
    name.trim().replace('_', "").to_lowercase()
}
