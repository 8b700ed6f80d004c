//! An open device.

use ash::vk;

use super::adapter::Adapter;
use super::features::Features;
use super::{Result, failed_to};

/// The first device that can draw and compute under Vulkan 1.3, with all its features enabled.
pub(crate) struct Driver {
    pub(super) device: ash::Device,
    pub(super) queue: vk::Queue,
    pub(super) queue_family: u32,
    pub(super) adapter: Adapter,
    pub(super) features: Features,
}

impl Driver {
    /// `needs` are the names of features, properties and extensions, as Amber spells them.
    pub(crate) fn open(needs: &[&str]) -> Result<Self> {
        let (adapter, queue_family) = Adapter::find()?;
        let (features, mut enabled) = Features::of(&adapter, needs)?;
        if let Some(missing) = needs.iter().find(|need| !features.has(need)) {
            return Err(adapter.lacks(missing));
        }
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let extensions = Vec::from_iter(enabled.extensions.iter().map(|name| name.as_ptr()));
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&enabled.core);
        let info = (enabled.chain.iter_mut()).fold(info, |info, next| info.push_next(&mut **next));
        // SAFETY: `info` asks only for what this physical device has reported.
        let device = unsafe { (adapter.instance).create_device(adapter.handle, &info, None) };
        let device = device.map_err(failed_to("open the device"))?;
        // SAFETY: the device was made with one queue of this family.
        let queue = unsafe { device.get_device_queue(queue_family, 0) };
        Ok(Self {
            device,
            queue,
            queue_family,
            adapter,
            features,
        })
    }

    pub(super) fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.adapter.properties.limits
    }

    /// Refuses `what` unless the device has it.
    pub(super) fn require(&self, has: bool, what: impl std::fmt::Display) -> Result<()> {
        has.then_some(()).ok_or_else(|| self.adapter.lacks(what))
    }

    pub(super) fn require_feature(&self, name: &str) -> Result<()> {
        self.require(self.features.has(name), name)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // SAFETY: jobs borrow the driver, so each has waited for its work and destroyed its objects.
        unsafe { self.device.destroy_device(None) };
    }
}
