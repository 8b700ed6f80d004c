//! The back end that runs a script on our own interpreter.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use spvcheck_engine::interp::device::command::Draw;
use spvcheck_engine::interp::device::{Device, Shader};
use spvcheck_engine::interp::{Error, Limits};
use spvcheck_engine::ir::Module;

use super::execute::{Backend, Cause, Halt};
use super::script::{self, Attachment, Script};
use crate::report::terminal;

/// A command that ends sooner than this shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

pub(super) struct Interpreter<'a> {
    script: &'a Script,
    modules: Vec<Module>,
    /// The stages of each pipeline, once it has been run.
    prepared: Vec<OnceLock<Result<Vec<Shader>, Error>>>,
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
        let load = |(words, shader): (&&[u32], &script::Shader)| {
            Module::from_words(words).map_err(|error| Halt {
                line: Some(shader.line),
                ..Halt::new(Cause::Unusable, error)
            })
        };
        Ok(Self {
            script,
            modules: (modules.iter().zip(&script.shaders).map(load)).collect::<Result<_, _>>()?,
            prepared: script.pipelines.iter().map(|_| OnceLock::new()).collect(),
            limits,
            show_progress,
        })
    }

    /// Runs a command of `total` workgroups or rows with the stages of a pipeline.
    fn run(
        &self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        total: u64,
        command: impl FnOnce(&mut Device<'_>, &[Shader]) -> Result<u64, Error>,
    ) -> Result<u64, Halt> {
        let script::Pipeline {
            stages, bindings, ..
        } = &self.script.pipelines[pipeline];
        let prepare = |&Attachment { shader, ref entry }| {
            let stage = self.script.shaders[shader].stage;
            Shader::new(&self.modules[shader], stage, entry, self.limits)
        };
        let prepared = self.prepared[pipeline].get_or_init(|| stages.iter().map(prepare).collect());
        let shaders = prepared.as_ref().map_err(Error::clone)?;
        let (start, shown, count) = (Instant::now(), OnceLock::new(), ProgressBar::hidden());
        let progress = |done| {
            count.inc(done);
            if self.show_progress && start.elapsed() > PROGRESS_DELAY {
                shown
                    .get_or_init(|| terminal::progress_bar(total, "running"))
                    .set_position(count.position());
            }
        };
        let device = Device::new(contents, bindings, self.limits);
        let result = command(&mut device.with_progress(&progress), shaders);
        if let Some(bar) = shown.get() {
            bar.finish_and_clear();
        }
        Ok(result?)
    }
}

impl Backend for Interpreter<'_> {
    fn dispatch(
        &mut self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        workgroups: [u32; 3],
    ) -> Result<u64, Halt> {
        let total =
            (workgroups.iter()).fold(1u64, |total, &count| total.saturating_mul(count.into()));
        self.run(contents, pipeline, total, |device, stages| {
            device.dispatch(&stages[0], workgroups)
        })
    }

    fn draw(
        &mut self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        draw: &Draw,
    ) -> Result<u64, Halt> {
        self.run(contents, pipeline, draw.size[1].into(), |device, stages| {
            device.draw(&stages[0], &stages[1], draw)
        })
    }
}
