//! Copies the caller's buffers to the device, as buffers or as images, and back.

use ash::vk;
use spvcheck_engine::interp::device::command::{Image, View};
use spvcheck_engine::interp::device::format::Format;

use super::job::{Job, Mirror};
use super::{Result, failed_to};

/// The one layout that allows every use.
pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A way to use an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Sampled,
    Storage,
    Colour,
}

impl Use {
    fn flags(self) -> (vk::FormatFeatureFlags, vk::ImageUsageFlags, &'static str) {
        use vk::{FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
        match self {
            Self::Sampled => (Feature::SAMPLED_IMAGE, Usage::SAMPLED, "a sampled image"),
            Self::Storage => (Feature::STORAGE_IMAGE, Usage::STORAGE, "a storage image"),
            Self::Colour => (
                Feature::COLOR_ATTACHMENT,
                Usage::COLOR_ATTACHMENT,
                "a colour target",
            ),
        }
    }
}

impl Job<'_> {
    /// Vulkan's number for a format, and what the device can do with it.
    fn format(&self, format: Format) -> (vk::Format, vk::FormatProperties) {
        let (name, adapter) = (format.to_string(), &self.driver.adapter);
        let mut all = (0..=vk::Format::D32_SFLOAT.as_raw()).map(vk::Format::from_raw);
        let number = all.find(|number| format!("{number:?}") == name);
        let number = number.unwrap_or_default();
        // SAFETY: the handle comes from this instance, and the format is one of Vulkan 1.0.
        let properties = unsafe {
            (adapter.instance).get_physical_device_format_properties(adapter.handle, number)
        };
        (number, properties)
    }

    /// Vulkan's number for a format that a buffer must support as `what`.
    pub fn buffer_format(
        &self,
        format: Format,
        feature: vk::FormatFeatureFlags,
        what: &str,
    ) -> Result<vk::Format> {
        let (number, properties) = self.format(format);
        let has = properties.buffer_features.contains(feature);
        self.driver.require(has, format!("{format} for {what}"))?;
        Ok(number)
    }

    fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let adapter = &self.driver.adapter;
        // SAFETY: the handle comes from this instance.
        let memory =
            unsafe { (adapter.instance).get_physical_device_memory_properties(adapter.handle) };
        let found = (0..)
            .zip(memory.memory_types_as_slice())
            .find(|(index, kind)| {
                needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(flags)
            });
        let (index, _) = found.ok_or_else(|| adapter.lacks(format!("{flags:?} memory")))?;
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index);
        // SAFETY: the type is one of the device's, and the size is not zero.
        let memory = unsafe { self.device.allocate_memory(&info, None) };
        self.own("allocate memory", memory, ash::Device::free_memory)
    }

    /// The device's copy of a buffer.
    pub fn buffer(&mut self, index: usize, is_written: bool) -> Result<vk::Buffer> {
        let mut mirror = self.mirror(index)?;
        mirror.is_buffer_written |= is_written;
        self.mirrors.insert(index, mirror);
        Ok(mirror.buffer)
    }

    fn mirror(&mut self, index: usize) -> Result<Mirror> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};
        if let Some(&mirror) = self.mirrors.get(&index) {
            return Ok(mirror);
        }
        let (device, len) = (self.device, self.contents[index].len());
        let info = vk::BufferCreateInfo::default()
            .size(len.max(1) as u64)
            .usage(
                (Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
                    | (Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER)
                    | (Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER)
                    | (Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER),
            );
        // SAFETY: the size is not zero, and Vulkan 1.0 has these uses.
        let buffer = unsafe { device.create_buffer(&info, None) };
        let buffer = self.own("make a buffer", buffer, ash::Device::destroy_buffer)?;
        // SAFETY: the buffer is this device's.
        let needs = unsafe { device.get_buffer_memory_requirements(buffer) };
        let memory = self.allocate(needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
        // SAFETY: the memory is new, visible to the host, and what the buffer asked for.
        let mapped = unsafe {
            (device.bind_buffer_memory(buffer, memory, 0))
                .and_then(|()| device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()))
        };
        let mapped = mapped.map_err(failed_to("map memory"))?.cast::<u8>();
        // SAFETY: the mapping has at least `len` bytes, and nothing else uses it yet.
        unsafe { mapped.copy_from_nonoverlapping(self.contents[index].as_ptr(), len) };
        Ok(Mirror {
            buffer,
            mapped,
            image: None,
            is_buffer_written: false,
            is_image_written: false,
        })
    }

    /// A view of the device's copy of an image. Only a sampled one has several levels.
    pub fn view(&mut self, view: View, purpose: Use) -> Result<(vk::ImageView, vk::Format)> {
        let View { image, level, .. } = view;
        let (format, properties) = self.format(image.format);
        let supports =
            |purpose: Use| (properties.optimal_tiling_features).contains(purpose.flags().0);
        let what = format!("{} for {}", image.format, purpose.flags().2);
        self.driver.require(supports(purpose), what)?;
        let mut mirror = self.mirror(view.buffer)?;
        let handle = match mirror.image {
            Some((handle, _)) => handle,
            None => {
                // A colour target has no other use in its command.
                let purposes = match purpose {
                    Use::Colour => &[Use::Colour][..],
                    _ => &[Use::Sampled, Use::Storage],
                };
                let transfer =
                    vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
                let usage = (purposes.iter().filter(|&&purpose| supports(purpose)))
                    .fold(transfer, |usage, purpose| usage | purpose.flags().1);
                self.upload_image(mirror.buffer, image, format, usage)?
            }
        };
        mirror.image = Some((handle, image));
        mirror.is_image_written |= purpose != Use::Sampled;
        self.mirrors.insert(view.buffer, mirror);
        let levels = match purpose {
            Use::Sampled => image.levels - level,
            _ => 1,
        };
        let info = vk::ImageViewCreateInfo::default()
            .image(handle)
            .view_type(vk::ImageViewType::from_raw(image.dimensions as i32 - 1))
            .format(format)
            .subresource_range(
                subresources(image)
                    .base_mip_level(level)
                    .level_count(levels),
            );
        // SAFETY: the view has the image's own type and format, and some of its levels.
        let view = unsafe { self.device.create_image_view(&info, None) };
        let view = self.own("make an image view", view, ash::Device::destroy_image_view)?;
        Ok((view, format))
    }

    fn upload_image(
        &mut self,
        source: vk::Buffer,
        image: Image,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<vk::Image> {
        let (device, adapter) = (self.device, &self.driver.adapter);
        let kind = vk::ImageType::from_raw(image.dimensions as i32 - 1);
        let (tiling, flags) = (vk::ImageTiling::OPTIMAL, vk::ImageCreateFlags::empty());
        // SAFETY: the handle comes from this instance.
        let limits = unsafe {
            (adapter.instance).get_physical_device_image_format_properties(
                adapter.handle,
                format,
                kind,
                tiling,
                usage,
                flags,
            )
        };
        let [width, height, depth] = image.size;
        let fits = limits.is_ok_and(|limits| {
            let most = limits.max_extent;
            width <= most.width && height <= most.height && depth <= most.depth
        });
        let what = format!("a {width}x{height}x{depth} image of {}", image.format);
        self.driver.require(fits, what)?;
        let info = vk::ImageCreateInfo::default()
            .image_type(kind)
            .format(format)
            .extent(extent(image.size))
            .mip_levels(image.levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(tiling)
            .usage(usage);
        // SAFETY: the device has just said that it supports such an image.
        let handle = unsafe { device.create_image(&info, None) };
        let handle = self.own("make an image", handle, ash::Device::destroy_image)?;
        // SAFETY: the image is this device's.
        let needs = unsafe { device.get_image_memory_requirements(handle) };
        let memory = self.allocate(needs, vk::MemoryPropertyFlags::empty())?;
        // SAFETY: the memory is new, and what the image asked for.
        unsafe { device.bind_image_memory(handle, memory, 0) }.map_err(failed_to("bind memory"))?;
        self.barrier(&[vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(LAYOUT)
            .image(handle)
            .subresource_range(subresources(image))]);
        // SAFETY: an image's buffer holds all its levels, which the regions name.
        unsafe {
            device.cmd_copy_buffer_to_image(self.commands, source, handle, LAYOUT, &regions(image));
        }
        self.barrier(&[]);
        Ok(handle)
    }

    /// Runs what was recorded, and gives the caller what it may have written.
    pub fn finish(mut self) -> Result<()> {
        self.barrier(&[]);
        for mirror in self.mirrors.values() {
            if let Some((handle, image)) = mirror.image.filter(|_| mirror.is_image_written) {
                let (commands, buffer) = (self.commands, mirror.buffer);
                // SAFETY: these are the regions that the image was filled from.
                unsafe {
                    (self.device).cmd_copy_image_to_buffer(
                        commands,
                        handle,
                        LAYOUT,
                        buffer,
                        &regions(image),
                    );
                }
            }
        }
        self.barrier(&[]);
        self.submit()?;
        for (&index, mirror) in &self.mirrors {
            if mirror.is_buffer_written || mirror.is_image_written {
                let bytes = &mut self.contents[index];
                // SAFETY: the mapping was filled from these bytes, and the device is done with it.
                unsafe { (mirror.mapped).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
            }
        }
        Ok(())
    }
}

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D {
        width,
        height,
        depth,
    }
}

fn subresources(image: Image) -> vk::ImageSubresourceRange {
    let aspect = match image.format.is_depth() {
        true => vk::ImageAspectFlags::DEPTH,
        false => vk::ImageAspectFlags::COLOR,
    };
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect)
        .level_count(image.levels)
        .layer_count(1)
}

/// Where each level lies in the image's buffer.
fn regions(image: Image) -> Vec<vk::BufferImageCopy> {
    let region = |level| {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(subresources(image).aspect_mask)
            .mip_level(level)
            .layer_count(1);
        vk::BufferImageCopy::default()
            .buffer_offset(image.bytes_of(level).start as u64)
            .image_subresource(layers)
            .image_extent(extent(image.size_of(level)))
    };
    (0..image.levels).map(region).collect()
}
