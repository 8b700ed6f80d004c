//! One submission to the device, and the objects that live as long as it does.

use std::collections::BTreeMap;

use ash::prelude::VkResult;
use ash::vk;
use spvcheck_engine::interp::device::command::Image;

use super::{Driver, Result, failed_to};

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// Every handle that its methods give is valid until it is dropped.
pub(super) struct Job<'a> {
    pub driver: &'a Driver,
    pub device: &'a ash::Device,
    /// It is recording until [`Job::submit`].
    pub commands: vk::CommandBuffer,
    /// The caller's buffers.
    pub contents: &'a mut [Vec<u8>],
    /// The device's copy of each of them that is in use.
    pub mirrors: BTreeMap<usize, Mirror>,
    cleanup: Vec<Box<dyn FnOnce() + 'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Mirror {
    pub buffer: vk::Buffer,
    /// The buffer's memory, which has room for its contents.
    pub mapped: *mut u8,
    pub image: Option<(vk::Image, Image)>,
    pub is_buffer_written: bool,
    pub is_image_written: bool,
}

impl<'a> Job<'a> {
    pub fn start(driver: &'a Driver, contents: &'a mut [Vec<u8>]) -> Result<Self> {
        let device = &driver.device;
        let mut job = Self {
            driver,
            device,
            commands: vk::CommandBuffer::null(),
            contents,
            mirrors: BTreeMap::new(),
            cleanup: Vec::new(),
        };
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(driver.queue_family);
        // SAFETY: the device has a queue of that family.
        let pool = unsafe { device.create_command_pool(&info, None) };
        let pool = job.own(
            "make a command pool",
            pool,
            ash::Device::destroy_command_pool,
        )?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        // SAFETY: the pool is new and used by this thread alone, and gives the one buffer asked for.
        let commands = unsafe {
            device.allocate_command_buffers(&info).and_then(|all| {
                device.begin_command_buffer(all[0], &vk::CommandBufferBeginInfo::default())?;
                Ok(all[0])
            })
        };
        job.commands = commands.map_err(failed_to("start a command buffer"))?;
        Ok(job)
    }

    /// Takes an object that this job's device has just made.
    pub fn own<T: Copy + 'a>(
        &mut self,
        action: &'static str,
        made: VkResult<T>,
        destroy: Destroy<T>,
    ) -> Result<T> {
        let (device, object) = (self.device, made.map_err(failed_to(action))?);
        // SAFETY: this runs once, when no work is pending, after all that was made from the object.
        let cleanup = move || unsafe { destroy(device, object, None) };
        self.cleanup.push(Box::new(cleanup));
        Ok(object)
    }

    /// Takes the one pipeline that this job's device has just made.
    pub fn own_pipeline<T>(
        &mut self,
        made: Result<Vec<vk::Pipeline>, (T, vk::Result)>,
    ) -> Result<vk::Pipeline> {
        let made = made.map(|all| all[0]).map_err(|(_, result)| result);
        self.own("compile the shaders", made, ash::Device::destroy_pipeline)
    }

    /// Makes all that was recorded so far visible to what follows, and to the host.
    pub fn barrier(&self, images: &[vk::ImageMemoryBarrier<'_>]) {
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        // SAFETY: the command buffer is recording, outside of rendering, and the images are the job's.
        unsafe {
            self.device.cmd_pipeline_barrier(
                self.commands,
                stages,
                stages | vk::PipelineStageFlags::HOST,
                vk::DependencyFlags::empty(),
                &[memory],
                &[],
                images,
            );
        }
    }

    /// Runs what was recorded, and waits for it.
    pub fn submit(&mut self) -> Result<()> {
        let (device, queue, commands) = (self.device, self.driver.queue, [self.commands]);
        let submission = vk::SubmitInfo::default().command_buffers(&commands);
        // SAFETY: the commands use only the job's objects, and no other thread has the queue.
        // Whatever a faulty shader does to the driver stays within the child process.
        let done = unsafe {
            (device.end_command_buffer(self.commands))
                .and_then(|()| device.queue_submit(queue, &[submission], vk::Fence::null()))
                .and_then(|()| device.queue_wait_idle(queue))
        };
        done.map_err(failed_to("run the command"))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.cleanup.drain(..).rev().for_each(|destroy| destroy());
    }
}
