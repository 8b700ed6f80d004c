//! The back end that runs a script on our own interpreter.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use spvcheck_engine::device::command::{Descriptor, Draw, Topology};
use spvcheck_engine::interp::{Binding, Device, Error, Framebuffer, Limits, Shader};
use spvcheck_engine::ir::Module;

use super::execute::{Backend, Cause, Halt};
use super::script::Script;
use crate::report::terminal;

/// A command that ends sooner than this shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

pub(super) struct Interpreter<'a> {
    script: &'a Script,
    modules: Vec<Module>,
    limits: Limits,
    show_progress: bool,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        script: &'a Script,
        modules: &[&[u32]],
        limits: Limits,
        show_progress: bool,
    ) -> Result<Self, Halt> {
        let load = |(words, shader): (&&[u32], &super::script::Shader)| {
            Module::from_words(words).map_err(|error| Halt {
                line: Some(shader.line),
                ..Halt::new(Cause::Unusable, error)
            })
        };
        Ok(Self {
            script,
            modules: (modules.iter().zip(&script.shaders).map(load)).collect::<Result<_, _>>()?,
            limits,
            show_progress,
        })
    }

    fn shader(&self, pipeline: usize, stage: usize) -> Result<Shader, Error> {
        let attachment = &self.script.pipelines[pipeline].stages[stage];
        let (shader, entry) = (attachment.shader, &attachment.entry);
        let bits =
            |bytes: &[u8]| (bytes.iter()).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let values: Vec<_> = (entry.specialization.iter())
            .map(|(id, bytes)| (*id, bits(bytes)))
            .collect();
        let stage = self.script.shaders[shader].stage;
        Shader::new(
            &self.modules[shader],
            stage,
            &entry.name,
            &values,
            self.limits,
        )
    }

    /// Runs a command of `total` workgroups or rows.
    fn with_device(
        &self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        total: u64,
        command: impl FnOnce(&mut Device<'_>) -> Result<(), Error>,
    ) -> Result<u64, Halt> {
        let given = &self.script.pipelines[pipeline].bindings;
        let mut bindings =
            Vec::from_iter(given.push_constants.map(|it| (Binding::PushConstant, it)));
        for (&(set, binding), array) in &given.descriptors {
            match &array[..] {
                [Descriptor::Buffer { buffer, bytes, .. }]
                    if bytes.len() == contents[*buffer].len() =>
                {
                    bindings.push((Binding::Descriptor { set, binding }, *buffer));
                }
                _ => {
                    return Err(Error::Unsupported(
                        "a descriptor other than a whole buffer".to_owned(),
                    )
                    .into());
                }
            }
        }
        let (start, shown, count) = (Instant::now(), OnceLock::new(), ProgressBar::hidden());
        let progress = |done| {
            count.inc(done);
            if self.show_progress && start.elapsed() > PROGRESS_DELAY {
                shown
                    .get_or_init(|| terminal::progress_bar(total, "running"))
                    .set_position(count.position());
            }
        };
        let result =
            command(&mut Device::new(contents, &bindings, self.limits).with_progress(&progress));
        if let Some(bar) = shown.get() {
            bar.finish_and_clear();
        }
        result?;
        Ok(total)
    }
}

impl Backend for Interpreter<'_> {
    fn dispatch(
        &mut self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        workgroups: [u32; 3],
    ) -> Result<u64, Halt> {
        let shader = self.shader(pipeline, 0)?;
        let total =
            (workgroups.iter()).fold(1u64, |total, &count| total.saturating_mul(count.into()));
        self.with_device(contents, pipeline, total, |device| {
            device.dispatch(&shader, workgroups)
        })
    }

    fn draw(
        &mut self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        draw: &Draw,
    ) -> Result<u64, Halt> {
        let (vertex, fragment) = (self.shader(pipeline, 0)?, self.shader(pipeline, 1)?);
        let unsupported =
            || Error::Unsupported("a draw other than of a rectangle or a grid".to_owned());
        let ([data], Some(view)) = (&draw.attributes[..], draw.targets.get(&0)) else {
            return Err(unsupported().into());
        };
        let format = view.image.format;
        if !self.script.buffers[data.buffer].name.is_empty()
            || draw.targets.len() > 1
            || view.image.levels > 1
            || !format.to_string().ends_with("A8_UNORM")
        {
            return Err(unsupported().into());
        }
        let all = contents[data.buffer].chunks(data.stride);
        let mut vertices: Vec<_> = all
            .map(|it| data.format.read(it).map(|it| it as f32))
            .collect();
        if draw.topology == Topology::Strip {
            vertices = [0, 1, 2, 1, 3, 2].map(|index| vertices[index]).to_vec();
        }
        let swizzle = |pixels: &mut [u8]| {
            if format.to_string().starts_with('B') {
                pixels.chunks_mut(4).for_each(|pixel| pixel.swap(0, 2));
            }
        };
        let mut pixels = std::mem::take(&mut contents[view.buffer]);
        swizzle(&mut pixels);
        let target = Framebuffer::new(draw.size[0], &mut pixels);
        let done = self.with_device(contents, pipeline, draw.size[1].into(), |device| {
            device.draw(Some(&vertex), &fragment, &vertices, target)
        });
        swizzle(&mut pixels);
        contents[view.buffer] = pixels;
        done
    }
}
