//! The fragment stage.
//!
//! A band of rows is shaded triangle by triangle, and each triangle a square tile at a time. The quads
//! that it touches join a batch, which the machine runs when the next tile does not fit. So a large
//! triangle runs neighbouring pixels together, and many small ones share a run. Colours are written
//! in the order of the lanes, which is that of the triangles.

use std::ops::Range;

use super::format::Format;
use super::images::channel;
use super::memory::Memory;
use super::varying::{Source, Varying};
use super::vertex::{Primitive, Vertices};
use crate::grammar::BuiltIn;
use crate::interp::error::{Error, Limits};
use crate::interp::machine::{Column, Lane, Machine, Mask};
use crate::interp::place::Place;
use crate::interp::precision::Tracking;
use crate::interp::program::{IS_HELPER, Program};
use crate::interp::value::Value;

/// The most pixels along a tile's side.
pub(super) const MAX_SIDE: usize = 32;

/// What all the bands of a draw share.
pub(super) struct Scene<'a> {
    pub program: &'a Program,
    pub vertices: &'a Vertices<'a>,
    pub primitives: &'a [Primitive],
    /// One for each of the program's inputs.
    pub sources: Vec<Source>,
    pub width: usize,
    /// The pixels along a tile's side, and the rows in a band. It is even.
    pub side: usize,
    pub limits: Limits,
}

pub(super) struct Band<'a> {
    pub rows: Range<usize>,
    pub targets: Vec<Target<'a>>,
}

/// A band's rows of a colour target.
pub(super) struct Target<'a> {
    pub location: u32,
    pub format: Format,
    pub bytes: &'a mut [u8],
}

/// Two by two pixels, which are four lanes.
#[derive(Clone, Copy)]
struct Quad {
    /// The triangle's place in [`Shading::pieces`].
    piece: usize,
    corner: [usize; 2],
    /// A bit for each lane whose pixel the triangle covers.
    covered: u8,
}

/// One thread's part in the fragment stage.
pub(super) struct Shading<'a> {
    scene: &'a Scene<'a>,
    machine: Machine,
    memory: Memory<'a>,
    /// The batch so far, and its triangles.
    quads: Vec<Quad>,
    pieces: Vec<&'a Primitive>,
    /// A measure of the work done.
    pub work: u64,
}

impl<'a> Shading<'a> {
    pub fn new(scene: &'a Scene<'a>, memory: Memory<'a>) -> Self {
        Self {
            scene,
            machine: Machine::default(),
            memory,
            quads: Vec::new(),
            pieces: Vec::new(),
            work: 0,
        }
    }

    pub fn shade(&mut self, mut band: Band<'_>) -> Result<(), Error> {
        let Scene {
            primitives,
            width,
            side,
            ..
        } = *self.scene;
        let (top, mut tile) = (band.rows.start, Vec::new());
        for primitive in primitives {
            let triangle = &primitive.triangle;
            let rows = triangle.rows.start.max(top)..triangle.rows.end.min(band.rows.end);
            if rows.is_empty() {
                continue;
            }
            let mut spans = [const { 0..0 }; MAX_SIDE];
            rows.for_each(|y| spans[y - top] = triangle.span(y, width));
            let columns = hull(&spans);
            for left in (columns.start / side * side..columns.end).step_by(side) {
                for (y, pair) in (top..).step_by(2).zip(spans[..side].chunks(2)) {
                    let columns = hull(pair);
                    for x in (columns.start.max(left) & !1..columns.end.min(left + side)).step_by(2)
                    {
                        let covers = |lane: usize| {
                            u8::from(pair[lane / 2].contains(&(x + lane % 2))) << lane
                        };
                        let covered = covers(0) | covers(1) | covers(2) | covers(3);
                        tile.extend((covered != 0).then_some(([x, y], covered)));
                    }
                }
                if 4 * (self.quads.len() + tile.len()) > side * side {
                    self.run(&mut band)?;
                }
                let piece = self.pieces.len();
                self.pieces.extend((!tile.is_empty()).then_some(primitive));
                self.quads
                    .extend(tile.drain(..).map(|(corner, covered)| Quad {
                        piece,
                        corner,
                        covered,
                    }));
            }
        }
        self.run(&mut band)
    }

    /// Runs the batch, and empties it.
    fn run(&mut self, band: &mut Band<'_>) -> Result<(), Error> {
        if self.quads.is_empty() {
            return Ok(());
        }
        self.start();
        let done = self
            .machine
            .run(self.scene.program, &mut self.memory, self.scene.limits);
        if done.is_ok() {
            self.work += self.machine.work();
            self.write(band);
        }
        self.quads.clear();
        self.pieces.clear();
        done
    }

    fn start(&mut self) {
        let Self {
            scene,
            machine,
            quads,
            pieces,
            ..
        } = self;
        let (program, width) = (scene.program, scene.side * scene.side);
        let is_covered = |lane: Lane| quads[lane / 4].covered >> (lane % 4) & 1 != 0;
        let has_helpers = program.uses.derivatives || program.uses.subgroups;
        let lanes = Mask::from_fn(width, |lane| {
            lane / 4 < quads.len() && (has_helpers || is_covered(lane))
        });
        machine.start(program, width, lanes, Tracking::Nothing);
        if has_helpers {
            machine.set(IS_HELPER, |lane| Value::exact((!is_covered(lane)).into()));
        }
        for (port, source) in program.inputs.iter().zip(&scene.sources) {
            let (Some(reg), ty) = (port.register(), port.ty.scalar) else {
                continue;
            };
            let varyings: Vec<_> = pieces
                .iter()
                .map(|piece| source.over(piece, scene.vertices, ty))
                .collect();
            match varyings[0] {
                first @ Varying::Constant(bits) if varyings.iter().all(|&it| it == first) => {
                    machine.set_same(reg, Value::exact(bits));
                }
                _ => machine.set(reg, |lane| {
                    let piece = quads[lane / 4].piece;
                    Value::exact(varyings[piece].at(
                        program,
                        pieces[piece],
                        lane,
                        pixel(quads, lane),
                        ty,
                    ))
                }),
            }
        }
    }

    /// A channel for which the shader has no output becomes zero.
    fn write(&mut self, band: &mut Band<'_>) {
        let Self {
            scene,
            machine,
            quads,
            ..
        } = self;
        let mut kept = machine.kept();
        let mut output = |place, component| {
            let mut ports = scene.program.outputs.iter();
            let port = ports.find(|port| port.place == place && port.component() == component)?;
            Some((machine.read(port.register()?).bits, port.ty))
        };
        if let Some((samples, _)) = output(
            Place::BuiltIn {
                output: true,
                built_in: BuiltIn::SampleMask,
            },
            0,
        ) {
            kept = Mask::from_fn(scene.side * scene.side, |lane| {
                kept.contains(lane) && samples.at(lane) & 1 != 0
            });
        }
        for &mut Target {
            location,
            format,
            ref mut bytes,
        } in &mut band.targets
        {
            let place = Place::Location {
                output: true,
                location,
                index: 0,
            };
            let outputs = [0, 1, 2, 3].map(|component| output(place, component));
            let columns = outputs
                .each_ref()
                .map(|it| it.as_ref().map_or(&Column::Same(0), |(bits, _)| bits));
            let varies = columns.iter().any(|column| column.same().is_none());
            // Neighbours mostly have one colour, which is then converted once.
            let (mut texel, mut converted) = (vec![0; format.size], None);
            for lane in kept.iter() {
                if varies || converted.is_none() {
                    let bits = columns.map(|column| column.at(lane));
                    if converted.replace(bits) != Some(bits) {
                        let number = |at: usize| {
                            outputs[at]
                                .as_ref()
                                .map_or(0.0, |&(_, ty)| channel(format, ty, bits[at]))
                        };
                        format.write(&mut texel, [0, 1, 2, 3].map(number));
                    }
                }
                let [x, y] = pixel(quads, lane);
                super::memory::copy(
                    &mut bytes[((y - band.rows.start) * scene.width + x) * format.size..],
                    &texel,
                );
            }
        }
    }
}

#[inline]
fn pixel(quads: &[Quad], lane: Lane) -> [usize; 2] {
    let [x, y] = quads[lane / 4].corner;
    [x + lane % 2, y + lane / 2 % 2]
}

/// The least range that holds all of `spans`.
fn hull(spans: &[Range<usize>]) -> Range<usize> {
    let covering = spans.iter().filter(|span| !span.is_empty()).cloned();
    covering
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or(0..0)
}
