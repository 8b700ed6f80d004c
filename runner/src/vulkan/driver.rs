//! Loads the driver and opens a device.

use ash::vk;

use super::features::Features;
use super::{Error, Result, failed_to};

/// The first device that can draw and compute under Vulkan 1.3, with all its features enabled.
pub(crate) struct Driver {
    pub(super) device: ash::Device,
    pub(super) queue: vk::Queue,
    pub(super) queue_family: u32,
    pub(super) adapter: Adapter,
    pub(super) features: Features,
}

/// A physical device, and what keeps it alive.
pub(super) struct Adapter {
    pub instance: ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    _library: ash::Entry,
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

impl Adapter {
    /// Also gives the queue family to use.
    fn find() -> Result<(Self, u32)> {
        // SAFETY: this runs the initializers of the system's Vulkan loader, which the user asked for.
        let library = unsafe { ash::Entry::load() };
        let library = library.map_err(|error| Error::NoDriver(error.to_string()))?;
        let no_driver = |result| Error::NoDriver(format!("the loader answers {result:?}"));
        let application = vk::ApplicationInfo::default()
            .application_name(c"spvcheck")
            .api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` is complete, and the adapter keeps the library loaded.
        let instance = unsafe { library.create_instance(&info, None) }.map_err(no_driver)?;
        let mut adapter = Self {
            instance,
            handle: vk::PhysicalDevice::null(),
            properties: vk::PhysicalDeviceProperties::default(),
            _library: library,
        };
        let instance = &adapter.instance;
        // SAFETY: the instance is alive.
        for handle in unsafe { instance.enumerate_physical_devices() }.map_err(no_driver)? {
            // SAFETY: the handle comes from this instance.
            let (properties, families) = unsafe {
                (
                    instance.get_physical_device_properties(handle),
                    instance.get_physical_device_queue_family_properties(handle),
                )
            };
            let work = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = (families.iter()).position(|family| family.queue_flags.contains(work));
            if let Some(family) = family
                && properties.api_version >= vk::API_VERSION_1_3
            {
                (adapter.handle, adapter.properties) = (handle, properties);
                return Ok((adapter, family as u32));
            }
        }
        Err(Error::NoDriver(
            "no device draws and computes under version 1.3".to_owned(),
        ))
    }

    pub fn lacks(&self, what: impl std::fmt::Display) -> Error {
        let name = self.properties.device_name_as_c_str().unwrap_or_default();
        Error::Lacks {
            device: name.to_string_lossy().into_owned(),
            what: what.to_string(),
        }
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        // SAFETY: a driver destroys its device before its adapter, and the library goes after this.
        unsafe { self.instance.destroy_instance(None) };
    }
}
