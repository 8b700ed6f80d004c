//! Dispatches.

use ash::vk;
use spvcheck_engine::interp::device::command::Bindings;

use super::job::Job;
use super::{Driver, Result, Shader};

impl Driver {
    pub(crate) fn dispatch(
        &self,
        buffers: &mut [Vec<u8>],
        bindings: &Bindings,
        shader: Shader<'_>,
        [x, y, z]: [u32; 3],
    ) -> Result<()> {
        let most = self.limits().max_compute_work_group_count;
        let fits = x <= most[0] && y <= most[1] && z <= most[2];
        self.require(fits, format!("a dispatch of {x}x{y}x{z} workgroups"))?;
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        let mut job = Job::start(self, buffers)?;
        let layout = job.bind(point, bindings)?;
        let stage = job.stage(shader, vk::ShaderStageFlags::COMPUTE)?;
        let made = stage.describe(|stage| {
            let info = (vk::ComputePipelineCreateInfo::default().stage(stage)).layout(layout);
            // SAFETY: the module and the layout are the job's. A shader that does not fit the
            // layout may crash the driver, which ends only the child process.
            unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
        });
        let pipeline = job.own_pipeline(made)?;
        // SAFETY: the command buffer is recording, and has the descriptors of the layout bound.
        unsafe {
            device.cmd_bind_pipeline(job.commands, point, pipeline);
            device.cmd_dispatch(job.commands, x, y, z);
        }
        job.finish()
    }
}
