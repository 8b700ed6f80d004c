//! Draws.

use ash::vk;
use spvcheck_engine::interp::device::command::{Bindings, Draw, Indices, Topology};

use super::job::Job;
use super::memory::{LAYOUT, Use};
use super::{Driver, Result, Shader};

const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

/// The vertex data of a draw. Each attribute has a binding of its own.
#[derive(Default)]
struct VertexInput {
    bindings: Vec<vk::VertexInputBindingDescription>,
    attributes: Vec<vk::VertexInputAttributeDescription>,
}

impl Driver {
    pub(crate) fn draw(
        &self,
        buffers: &mut [Vec<u8>],
        bindings: &Bindings,
        shaders: [Shader<'_>; 2],
        draw: &Draw,
    ) -> Result<()> {
        let (limits, [width, height]) = (self.limits(), draw.size);
        let fits = width <= limits.max_framebuffer_width && height <= limits.max_framebuffer_height;
        self.require(fits, format!("a framebuffer of {width}x{height}"))?;
        let mut job = Job::start(self, buffers)?;
        let layout = job.bind(POINT, bindings)?;
        let (mut targets, mut formats) = (Vec::new(), Vec::new());
        for (&location, &view) in &draw.targets {
            let fits = location < limits.max_color_attachments;
            self.require(fits, format!("a colour target at location {location}"))?;
            let (view, format) = job.view(view, Use::Colour)?;
            targets.resize(location as usize, vk::RenderingAttachmentInfo::default());
            formats.resize(location as usize, vk::Format::UNDEFINED);
            let target = vk::RenderingAttachmentInfo::default()
                .load_op(vk::AttachmentLoadOp::LOAD)
                .store_op(vk::AttachmentStoreOp::STORE);
            targets.push(target.image_view(view).image_layout(LAYOUT));
            formats.push(format);
        }
        let input = job.bind_vertices(draw)?;
        if let Some(indices) = draw.indices {
            job.bind_indices(indices)?;
        }
        let pipeline = job.graphics_pipeline(shaders, layout, &input, &formats, draw)?;
        let rendering = vk::RenderingInfo::default()
            .render_area(vk::Extent2D { width, height }.into())
            .layer_count(1)
            .color_attachments(&targets);
        let (device, commands) = (&self.device, job.commands);
        let (first, count) = (draw.vertices.start, draw.vertices.len() as u32);
        let (first_instance, instances) = (draw.instances.start, draw.instances.len() as u32);
        // SAFETY: the pipeline was made for these targets, which have the size of the area, and for
        // what is bound. A vertex beyond its buffer can harm only the child process.
        unsafe {
            device.cmd_begin_rendering(commands, &rendering);
            device.cmd_bind_pipeline(commands, POINT, pipeline);
            match draw.indices {
                Some(_) => {
                    device.cmd_draw_indexed(commands, count, instances, first, 0, first_instance)
                }
                None => device.cmd_draw(commands, count, instances, first, first_instance),
            }
            device.cmd_end_rendering(commands);
        }
        job.finish()
    }
}

impl Job<'_> {
    fn bind_vertices(&mut self, draw: &Draw) -> Result<VertexInput> {
        let (limits, mut input) = (self.driver.limits(), VertexInput::default());
        for (binding, attribute) in (0..).zip(&draw.attributes) {
            let (location, stride) = (attribute.location, attribute.stride);
            let fits = location < limits.max_vertex_input_attributes
                && binding < limits.max_vertex_input_bindings
                && stride <= limits.max_vertex_input_binding_stride as usize;
            let what = format!("vertex data at location {location} with stride {stride}");
            self.driver.require(fits, what)?;
            let feature = vk::FormatFeatureFlags::VERTEX_BUFFER;
            input.attributes.push(vk::VertexInputAttributeDescription {
                location,
                binding,
                format: self.buffer_format(attribute.format, feature, "vertex data")?,
                offset: 0,
            });
            input.bindings.push(vk::VertexInputBindingDescription {
                binding,
                stride: stride as u32,
                input_rate: match attribute.per_instance {
                    true => vk::VertexInputRate::INSTANCE,
                    false => vk::VertexInputRate::VERTEX,
                },
            });
            let (buffer, offset) = (
                self.buffer(attribute.buffer, false)?,
                attribute.offset as u64,
            );
            // SAFETY: the binding is within the limit, and a script's offset is within its buffer.
            unsafe {
                (self.device).cmd_bind_vertex_buffers(self.commands, binding, &[buffer], &[offset]);
            }
        }
        Ok(input)
    }

    fn bind_indices(&mut self, indices: Indices) -> Result<()> {
        let kind = match indices.width {
            1 => {
                self.driver.require_feature("indexTypeUint8")?;
                vk::IndexType::UINT8_KHR
            }
            2 => vk::IndexType::UINT16,
            _ => vk::IndexType::UINT32,
        };
        let buffer = self.buffer(indices.buffer, false)?;
        // SAFETY: the buffer may hold indices, and the device supports their type.
        unsafe { (self.device).cmd_bind_index_buffer(self.commands, buffer, 0, kind) };
        Ok(())
    }

    fn graphics_pipeline(
        &mut self,
        [vertex, fragment]: [Shader<'_>; 2],
        layout: vk::PipelineLayout,
        input: &VertexInput,
        formats: &[vk::Format],
        draw: &Draw,
    ) -> Result<vk::Pipeline> {
        let vertex = self.stage(vertex, vk::ShaderStageFlags::VERTEX)?;
        let fragment = self.stage(fragment, vk::ShaderStageFlags::FRAGMENT)?;
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&input.bindings)
            .vertex_attribute_descriptions(&input.attributes);
        let topology = match draw.topology {
            Topology::List => vk::PrimitiveTopology::TRIANGLE_LIST,
            Topology::Strip => vk::PrimitiveTopology::TRIANGLE_STRIP,
            Topology::Fan => vk::PrimitiveTopology::TRIANGLE_FAN,
        };
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let [width, height] = draw.size;
        let viewports = [vk::Viewport::default()
            .width(width as f32)
            .height(height as f32)
            .max_depth(1.0)];
        let scissors = [vk::Extent2D { width, height }.into()];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
            .line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let overwrite = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let writes = vec![overwrite; formats.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let mut rendering =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(formats);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut rendering);
        let made = vertex.describe(|vertex| {
            fragment.describe(|fragment| {
                let (stages, cache) = ([vertex, fragment], vk::PipelineCache::null());
                // SAFETY: the modules and the layout are the job's. Shaders that do not fit the
                // layout or each other may crash the driver, which ends only the child process.
                unsafe {
                    (self.device).create_graphics_pipelines(cache, &[info.stages(&stages)], None)
                }
            })
        });
        self.own_pipeline(made)
    }
}
