//! Draws: the two stages in turn, and the division of the framebuffer into bands.
//!
//! Bands share no pixel, so they run on every core. A fragment shader that stores runs them in order.

use rayon::prelude::*;

use super::command::Draw;
use super::fragment::{Band, MAX_SIDE, Scene, Shading, Target};
use super::images::require_exact;
use super::memory::{Memory, Storage};
use super::overlay::Overlay;
use super::varying::Source;
use super::vertex::Vertices;
use super::{Device, Shader, affordable_lanes};
use crate::interp::Stage;
use crate::interp::error::Error;

/// The [work](crate::interp::machine::Machine::work) on the calling thread after which it is worth waking others.
const PARALLEL_AFTER_WORK: u64 = 500_000;

impl Device<'_> {
    /// Draws triangles, and gives about the number of invocations that this took.
    pub fn draw(&mut self, vertex: &Shader, fragment: &Shader, draw: &Draw) -> Result<u64, Error> {
        vertex.require(Stage::Vertex)?;
        fragment.require(Stage::Fragment)?;
        draw.targets
            .values()
            .try_for_each(|view| require_exact(view.image.format))?;
        let (limits, program) = (self.limits, &fragment.program);
        let mut memory = Memory::new(vertex, self.bindings, Storage::Direct(self.buffers));
        let vertices = &Vertices::shade(&vertex.program, &mut memory, draw, limits)?;
        let primitives = &vertices.assemble(draw);

        // A rectangle may cover any framebuffer that fits in memory.
        let [width, height] = draw.size.map(|size| size as usize);
        let fragments =
            (primitives.iter()).fold(0u64, |sum, it| sum.saturating_add(it.triangle.area));
        if fragments
            > limits
                .invocations
                .max((width * height).saturating_mul(2) as u64)
        {
            return Err(Error::InvocationLimit(limits.invocations));
        }
        let side = MAX_SIDE.min(width.max(height).next_multiple_of(2));
        let sources = program
            .inputs
            .iter()
            .map(|port| Source::of(program, port, vertices));
        let scene = Scene {
            program,
            vertices,
            primitives,
            sources: sources.collect::<Result<_, _>>()?,
            width,
            side: affordable_lanes(program, limits, side * side)
                .isqrt()
                .max(2)
                & !1,
            limits,
        };

        let views = draw.targets.values();
        let mut images: Vec<_> = views
            .clone()
            .map(|view| std::mem::take(&mut self.buffers[view.buffer]))
            .collect();
        let done = self.shade(fragment, &scene, bands(draw, &mut images, scene.side));
        views
            .zip(images)
            .for_each(|(view, bytes)| self.buffers[view.buffer] = bytes);
        done.map(|()| fragments + draw.vertices.len() as u64 * draw.instances.len() as u64)
    }

    fn shade(
        &mut self,
        shader: &Shader,
        scene: &Scene<'_>,
        bands: Vec<Band<'_>>,
    ) -> Result<(), Error> {
        let (bindings, progress, mut bands) = (self.bindings, self.progress, bands.into_iter());
        let shading = |storage| Shading::new(scene, Memory::new(shader, bindings, storage));
        let shade = |shading: &mut Shading<'_>, band: Band<'_>| {
            let rows = band.rows.len() as u64;
            shading.shade(band).map(|()| progress(rows))
        };
        let mut first = shading(Storage::Direct(self.buffers));
        while shader.program.uses.stores || first.work < PARALLEL_AFTER_WORK || bands.len() <= 1 {
            let Some(band) = bands.next() else {
                return Ok(());
            };
            shade(&mut first, band)?;
        }
        drop(first);
        let buffers = &*self.buffers;
        let shading = || {
            Shading::new(
                scene,
                Memory::new(
                    shader,
                    bindings,
                    Storage::Shared(buffers, Overlay::default()),
                ),
            )
        };
        let rest = bands.collect::<Vec<_>>().into_par_iter().with_max_len(1);
        rest.map_init(shading, shade)
            .find_first(Result::is_err)
            .unwrap_or(Ok(()))
    }
}

/// `images` has the buffer of each target.
fn bands<'a>(draw: &Draw, images: &'a mut [Vec<u8>], side: usize) -> Vec<Band<'a>> {
    let [width, height] = draw.size.map(|size| size as usize);
    let band = |top: usize| Band {
        rows: top..height.min(top + side),
        targets: Vec::new(),
    };
    let mut bands: Vec<_> = (0..height).step_by(side).map(band).collect();
    for ((&location, view), image) in draw.targets.iter().zip(images) {
        let (format, level) = (
            view.image.format,
            &mut image[view.image.bytes_of(view.level)],
        );
        for (band, bytes) in bands
            .iter_mut()
            .zip(level.chunks_mut(side * width * format.size))
        {
            band.targets.push(Target {
                location,
                format,
                bytes,
            });
        }
    }
    bands
}
