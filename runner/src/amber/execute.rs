//! Carries out a script's commands.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use spvcheck_engine::interp::{self, Device, Framebuffer, Shader};
use spvcheck_engine::ir::Module;

use super::script::{Action, Attachment, Code, Format, Pipeline, PipelineKind, Rect};
use super::{Amber, expect, script};
use crate::oracle::limits;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::terminal;

/// A command that ends sooner than this shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);
/// The most failed expectations that are spelled out.
const MAX_FAILURES: usize = 10;

/// What a run of a script gave.
pub(crate) struct Outcome {
    /// The first few failed expectations.
    pub(crate) failures: Vec<Diagnostic>,
    /// How many failed in all.
    pub(crate) failed: usize,
    /// The framebuffer that was last cleared or drawn to.
    image: Option<([u32; 2], Vec<u8>)>,
}

impl Outcome {
    /// The framebuffer that was last cleared or drawn to, as a PNG file.
    pub(crate) fn png(&self) -> Result<Vec<u8>> {
        let ([width, height], pixels) = self
            .image
            .as_ref()
            .ok_or_else(|| Diagnostic::error("the script draws no image"))?;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, *width, *height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header().map_err(Diagnostic::error)?;
        writer
            .write_image_data(pixels)
            .and_then(|()| writer.finish())
            .map_err(Diagnostic::error)?;
        Ok(file)
    }
}

struct Run<'a> {
    amber: &'a Amber,
    /// By shader, its module unless it is `PASSTHROUGH`.
    modules: Vec<Option<Module>>,
    contents: Vec<Vec<u8>>,
    last_framebuffer: Option<usize>,
    show_progress: bool,
}

pub(super) fn run(amber: &Amber, modules: &[Vec<u32>], show_progress: bool) -> Result<Outcome> {
    let script = &amber.script;
    let mut given = modules.iter();
    let load = |shader: &script::Shader| {
        let words = matches!(shader.code, Code::Assembly { .. })
            .then(|| given.next().map_or(&[][..], Vec::as_slice));
        let module = words.map(Module::from_words).transpose();
        module.map_err(|error| {
            Diagnostic::error(error).at_line(&amber.source, shader.line, "in this shader")
        })
    };
    let mut run = Run {
        amber,
        modules: script.shaders.iter().map(load).collect::<Result<_>>()?,
        contents: script
            .buffers
            .iter()
            .map(|buffer| buffer.bytes.clone())
            .collect(),
        last_framebuffer: None,
        show_progress,
    };
    let mut outcome = Outcome {
        failures: Vec::new(),
        failed: 0,
        image: None,
    };
    for command in &script.commands {
        let at_command =
            |diagnostic: Diagnostic| diagnostic.at_line(&amber.source, command.line, "");
        let failure = run
            .act(&command.action)
            .map_err(|error| at_command(limits::diagnostic(&error)))?;
        outcome.failed += usize::from(failure.is_some());
        if outcome.failures.len() < MAX_FAILURES {
            outcome
                .failures
                .extend(failure.map(Diagnostic::error).map(at_command));
        }
    }
    outcome.image = run
        .last_framebuffer
        .map(|buffer| (run.size(buffer), run.contents.swap_remove(buffer)));
    Ok(outcome)
}

impl Run<'_> {
    /// Gives what is wrong if the action is an expectation that fails.
    fn act(&mut self, action: &Action) -> Result<Option<String>, interp::Error> {
        let script = &self.amber.script;
        match *action {
            Action::Clear {
                framebuffer,
                colour,
            } => {
                self.contents[framebuffer].as_chunks_mut().0.fill(colour);
                self.last_framebuffer = Some(framebuffer);
            }
            Action::Dispatch {
                pipeline,
                workgroups,
            } => self.dispatch(&script.pipelines[pipeline], workgroups)?,
            Action::Draw {
                pipeline,
                area,
                cells,
            } => self.draw(&script.pipelines[pipeline], area, cells)?,
            Action::Expect {
                buffer,
                ref expectation,
            } => {
                return Ok(expect::check(script, &self.contents, buffer, expectation).err());
            }
        }
        Ok(None)
    }

    fn size(&self, buffer: usize) -> [u32; 2] {
        match self.amber.script.buffers[buffer].format {
            Format::Image { width, height } => [width, height],
            Format::Data(_) => [0, 0],
        }
    }

    /// `None` for a `PASSTHROUGH` shader.
    fn shader(&self, attachment: &Attachment) -> Result<Option<Shader>, interp::Error> {
        let Attachment {
            shader,
            entry_point,
            specialization,
        } = attachment;
        let stage = self.amber.script.shaders[*shader].stage;
        let prepare = |module| {
            Shader::new(
                module,
                stage,
                entry_point,
                specialization,
                self.amber.limits,
            )
        };
        self.modules[*shader].as_ref().map(prepare).transpose()
    }

    fn dispatch(&mut self, pipeline: &Pipeline, workgroups: [u32; 3]) -> Result<(), interp::Error> {
        if let PipelineKind::Compute(attachment) = &pipeline.kind
            && let Some(shader) = self.shader(attachment)?
        {
            let total = workgroups
                .iter()
                .fold(1u64, |total, &count| total.saturating_mul(count.into()));
            self.with_device(pipeline, total, |device| {
                device.dispatch(&shader, workgroups)
            })?;
        }
        Ok(())
    }

    fn draw(
        &mut self,
        pipeline: &Pipeline,
        area: Rect,
        cells: [u32; 2],
    ) -> Result<(), interp::Error> {
        if let PipelineKind::Graphics {
            vertex,
            fragment,
            framebuffer,
        } = &pipeline.kind
            && let (vertex, Some(fragment)) = (self.shader(vertex)?, self.shader(fragment)?)
        {
            let size @ [width, height] = self.size(*framebuffer);
            let mut pixels = std::mem::take(&mut self.contents[*framebuffer]);
            let target = Framebuffer::new(width, &mut pixels);
            let vertices = grid(area, cells, size);
            self.with_device(pipeline, height.into(), |device| {
                device.draw(vertex.as_ref(), &fragment, &vertices, target)
            })?;
            self.contents[*framebuffer] = pixels;
            self.last_framebuffer = Some(*framebuffer);
        }
        Ok(())
    }

    /// Runs a command of `total` workgroups or rows.
    fn with_device<T>(
        &mut self,
        pipeline: &Pipeline,
        total: u64,
        command: impl FnOnce(&mut Device<'_>) -> T,
    ) -> T {
        let (start, shown, count) = (Instant::now(), OnceLock::new(), ProgressBar::hidden());
        let progress = |done| {
            count.inc(done);
            if self.show_progress && start.elapsed() > PROGRESS_DELAY {
                shown
                    .get_or_init(|| terminal::progress_bar(total, "running"))
                    .set_position(count.position());
            }
        };
        let result = command(
            &mut Device::new(&mut self.contents, &pipeline.bindings, self.amber.limits)
                .with_progress(&progress),
        );
        if let Some(bar) = shown.get() {
            bar.finish_and_clear();
        }
        result
    }
}

/// Two triangles for each cell, split from its top left to its bottom right.
fn grid(area: Rect, [columns, rows]: [u32; 2], [width, height]: [u32; 2]) -> Vec<[f32; 4]> {
    let along = |start: u32, extent: u32, cell: u32, cells: u32, size: u32| {
        let pixel = f64::from(start) + f64::from(extent) * f64::from(cell) / f64::from(cells);
        (2.0 * pixel / f64::from(size) - 1.0) as f32
    };
    let vertex = |(column, row)| {
        [
            along(area.x, area.width, column, columns, width),
            along(area.y, area.height, row, rows, height),
            0.0,
            1.0,
        ]
    };
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)));
    let corners = |(x, y)| {
        [
            (x + 1, y + 1),
            (x, y + 1),
            (x, y),
            (x, y),
            (x + 1, y),
            (x + 1, y + 1),
        ]
    };
    cells.flat_map(corners).map(vertex).collect()
}
