//! Descriptor sets and push constants.

use std::ops::Range;

use ash::vk;
use spvcheck_engine::interp::device::command::{
    AddressMode, Bindings, Border, Comparison, Descriptor, Filter, Sampler,
};
use spvcheck_engine::interp::device::format::Format;

use super::job::Job;
use super::memory::{LAYOUT, Use};
use super::{Result, failed_to};

const STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

impl Job<'_> {
    /// Records the binding of everything in `bindings`, and gives their layout.
    pub fn bind(
        &mut self,
        point: vk::PipelineBindPoint,
        bindings: &Bindings,
    ) -> Result<vk::PipelineLayout> {
        let (driver, device) = (self.driver, self.device);
        let last = bindings.descriptors.keys().last().map(|&(set, _)| set);
        let (mut layouts, mut sets) = (Vec::new(), Vec::new());
        if let Some(last) = last {
            let fits = last < driver.limits().max_bound_descriptor_sets;
            driver.require(fits, format!("descriptor set {last}"))?;
            for number in 0..=last {
                let (layout, set) = self.descriptor_set(bindings, number)?;
                layouts.push(layout);
                sets.push(set);
            }
        }
        let constants = bindings.push_constants.map(|buffer| &self.contents[buffer]);
        let mut constants = constants.cloned().unwrap_or_default();
        constants.resize(constants.len().next_multiple_of(4), 0);
        let len = constants.len();
        let fits = len <= driver.limits().max_push_constants_size as usize;
        driver.require(fits, format!("{len} bytes of push constants"))?;
        let range = vk::PushConstantRange::default().stage_flags(STAGES);
        let ranges = Vec::from_iter((len > 0).then(|| range.size(len as u32)));
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&layouts)
            .push_constant_ranges(&ranges);
        // SAFETY: the number of sets and the size of the constants are within the device's limits.
        let layout = unsafe { device.create_pipeline_layout(&info, None) };
        let layout = self.own(
            "make a pipeline layout",
            layout,
            ash::Device::destroy_pipeline_layout,
        )?;
        // SAFETY: the layout was made for just these sets and constants.
        unsafe {
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(self.commands, point, layout, 0, &sets, &[]);
            }
            if len > 0 {
                device.cmd_push_constants(self.commands, layout, STAGES, 0, &constants);
            }
        }
        Ok(layout)
    }

    fn descriptor_set(
        &mut self,
        bindings: &Bindings,
        number: u32,
    ) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
        let device = self.device;
        let arrays = bindings.descriptors.range((number, 0)..=(number, u32::MAX));
        let (mut slots, mut sizes) = (Vec::new(), Vec::new());
        for (&(_, binding), array) in arrays.clone() {
            let (ty, descriptor_count) = (kind(&array[0]), array.len() as u32);
            let slot = vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(ty)
                .descriptor_count(descriptor_count);
            slots.push(slot.stage_flags(STAGES));
            sizes.push(vk::DescriptorPoolSize {
                ty,
                descriptor_count,
            });
        }
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots);
        // SAFETY: the bindings have distinct numbers, being keys of a map.
        let layout = unsafe { device.create_descriptor_set_layout(&info, None) };
        let destroy = ash::Device::destroy_descriptor_set_layout;
        let layouts = [self.own("make a descriptor set layout", layout, destroy)?];
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(1)
            .pool_sizes(&sizes);
        // SAFETY: no size is zero, since no array is empty.
        let pool = unsafe { device.create_descriptor_pool(&info, None) };
        let pool = self.own(
            "make a descriptor pool",
            pool,
            ash::Device::destroy_descriptor_pool,
        )?;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&layouts);
        // SAFETY: the pool has room for just this set.
        let sets = unsafe { device.allocate_descriptor_sets(&info) };
        let set = sets.map_err(failed_to("make a descriptor set"))?[0];
        for (&(_, binding), array) in arrays {
            for (element, descriptor) in (0..).zip(array) {
                let place = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .dst_array_element(element);
                self.write(place, descriptor)?;
            }
        }
        Ok((layouts[0], set))
    }

    fn write(&mut self, place: vk::WriteDescriptorSet<'_>, descriptor: &Descriptor) -> Result<()> {
        let place = place.descriptor_type(kind(descriptor));
        let (buffers, texels);
        let mut images = [vk::DescriptorImageInfo::default().image_layout(LAYOUT)];
        let write = match *descriptor {
            Descriptor::Buffer {
                buffer,
                ref bytes,
                is_storage,
            } => {
                buffers = [self.buffer_range(buffer, bytes, is_storage)?];
                place.buffer_info(&buffers)
            }
            Descriptor::TexelBuffer {
                buffer,
                format,
                is_storage,
            } => {
                texels = [self.texel_buffer(buffer, format, is_storage)?];
                place.texel_buffer_view(&texels)
            }
            Descriptor::StorageImage(view) => {
                images[0].image_view = self.view(view, Use::Storage)?.0;
                place.image_info(&images)
            }
            Descriptor::SampledImage(view, sampler) => {
                images[0].image_view = self.view(view, Use::Sampled)?.0;
                if let Some(sampler) = sampler {
                    images[0].sampler = self.sampler(sampler)?;
                }
                place.image_info(&images)
            }
            Descriptor::Sampler(sampler) => {
                images[0].sampler = self.sampler(sampler)?;
                place.image_info(&images)
            }
        };
        // SAFETY: the set has an element of this kind at that place, and is not bound yet.
        unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn buffer_range(
        &mut self,
        buffer: usize,
        bytes: &Range<usize>,
        is_storage: bool,
    ) -> Result<vk::DescriptorBufferInfo> {
        let (driver, limits) = (self.driver, self.driver.limits());
        let (alignment, most) = match is_storage {
            true => (
                limits.min_storage_buffer_offset_alignment,
                limits.max_storage_buffer_range,
            ),
            false => (
                limits.min_uniform_buffer_offset_alignment,
                limits.max_uniform_buffer_range,
            ),
        };
        let (offset, range) = (bytes.start as u64, bytes.len() as u64);
        let what = format!("a buffer offset that is no multiple of {alignment}");
        driver.require(offset.is_multiple_of(alignment), what)?;
        let what = format!("a descriptor of {range} bytes");
        driver.require((1..=most.into()).contains(&range), what)?;
        Ok(vk::DescriptorBufferInfo {
            buffer: self.buffer(buffer, is_storage)?,
            offset,
            range,
        })
    }

    fn texel_buffer(
        &mut self,
        buffer: usize,
        format: Format,
        is_storage: bool,
    ) -> Result<vk::BufferView> {
        let feature = match is_storage {
            true => vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER,
            false => vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER,
        };
        let count = self.contents[buffer].len() / format.size;
        let fits = (1..=self.driver.limits().max_texel_buffer_elements as usize).contains(&count);
        self.driver
            .require(fits, format!("a buffer of {count} texels"))?;
        let info = vk::BufferViewCreateInfo::default()
            .format(self.buffer_format(format, feature, "such a texel buffer")?)
            .buffer(self.buffer(buffer, is_storage)?)
            .range(vk::WHOLE_SIZE);
        // SAFETY: the device supports the format and the number of texels.
        let view = unsafe { self.device.create_buffer_view(&info, None) };
        self.own("make a buffer view", view, ash::Device::destroy_buffer_view)
    }

    fn sampler(&mut self, sampler: Sampler) -> Result<vk::Sampler> {
        let filter = |filter| match filter {
            Filter::Nearest => vk::Filter::NEAREST,
            Filter::Linear => vk::Filter::LINEAR,
        };
        if (sampler.address_modes).contains(&AddressMode::MirrorClampToEdge) {
            self.driver.require_feature("samplerMirrorClampToEdge")?;
        }
        let [u, v, w] = sampler.address_modes.map(|mode| match mode {
            AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
            AddressMode::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
            AddressMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            AddressMode::ClampToBorder => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            AddressMode::MirrorClampToEdge => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
        });
        let border = match (sampler.border, sampler.integer_border) {
            (Border::TransparentBlack, false) => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
            (Border::TransparentBlack, true) => vk::BorderColor::INT_TRANSPARENT_BLACK,
            (Border::OpaqueBlack, false) => vk::BorderColor::FLOAT_OPAQUE_BLACK,
            (Border::OpaqueBlack, true) => vk::BorderColor::INT_OPAQUE_BLACK,
            (Border::OpaqueWhite, false) => vk::BorderColor::FLOAT_OPAQUE_WHITE,
            (Border::OpaqueWhite, true) => vk::BorderColor::INT_OPAQUE_WHITE,
        };
        let compare = match sampler.compare {
            None | Some(Comparison::Never) => vk::CompareOp::NEVER,
            Some(Comparison::Less) => vk::CompareOp::LESS,
            Some(Comparison::Equal) => vk::CompareOp::EQUAL,
            Some(Comparison::LessOrEqual) => vk::CompareOp::LESS_OR_EQUAL,
            Some(Comparison::Greater) => vk::CompareOp::GREATER,
            Some(Comparison::NotEqual) => vk::CompareOp::NOT_EQUAL,
            Some(Comparison::GreaterOrEqual) => vk::CompareOp::GREATER_OR_EQUAL,
            Some(Comparison::Always) => vk::CompareOp::ALWAYS,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter(sampler.magnify))
            .min_filter(filter(sampler.minify))
            .mipmap_mode(vk::SamplerMipmapMode::NEAREST)
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .border_color(border)
            .min_lod(sampler.min_lod)
            .max_lod(sampler.max_lod)
            .unnormalized_coordinates(sampler.unnormalized)
            .compare_enable(sampler.compare.is_some())
            .compare_op(compare);
        // SAFETY: `info` holds no pointers, and needs no feature but the one checked above.
        let sampler = unsafe { self.device.create_sampler(&info, None) };
        self.own("make a sampler", sampler, ash::Device::destroy_sampler)
    }
}

fn kind(descriptor: &Descriptor) -> vk::DescriptorType {
    use vk::DescriptorType as Kind;
    match *descriptor {
        Descriptor::Buffer { is_storage, .. } if is_storage => Kind::STORAGE_BUFFER,
        Descriptor::Buffer { .. } => Kind::UNIFORM_BUFFER,
        Descriptor::TexelBuffer { is_storage, .. } if is_storage => Kind::STORAGE_TEXEL_BUFFER,
        Descriptor::TexelBuffer { .. } => Kind::UNIFORM_TEXEL_BUFFER,
        Descriptor::StorageImage(_) => Kind::STORAGE_IMAGE,
        Descriptor::SampledImage(_, Some(_)) => Kind::COMBINED_IMAGE_SAMPLER,
        Descriptor::SampledImage(_, None) => Kind::SAMPLED_IMAGE,
        Descriptor::Sampler(_) => Kind::SAMPLER,
    }
}
