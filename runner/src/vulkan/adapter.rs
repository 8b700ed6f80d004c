//! Loads the driver and finds a device.

use ash::vk;

use super::{Error, Result};

/// A physical device, and what keeps it alive.
pub(super) struct Adapter {
    pub instance: ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    _library: ash::Entry,
}

impl Adapter {
    /// Also gives the queue family to use.
    pub fn find() -> Result<(Self, u32)> {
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
