//! The fragment stage: shades a square of pixels at a time.

use super::memory::Memory;
use super::triangle::{Coverage, Triangle};
use crate::grammar::BuiltIn;
use crate::interp::error::{Error, Limits};
use crate::interp::machine::{Lane, Machine, Mask};
use crate::interp::place::Place;
use crate::interp::precision::Tracking;
use crate::interp::program::{IS_HELPER, Interpolation, Port, Program};
use crate::interp::value::Value;

const MAX_SIDE: usize = 32;

/// A triangle with the outputs of its vertices, one for each input of the fragment shader.
pub(super) struct Primitive<'a> {
    pub id: usize,
    pub triangle: Triangle,
    pub outputs: [&'a [u64]; 3],
}

/// A row of tiles.
pub(super) struct Band<'a> {
    pub top: usize,
    pub width: usize,
    pub pixels: &'a mut [[u8; 4]],
}

pub(super) struct Tiler<'a> {
    program: &'a Program,
    machine: Machine,
    memory: Memory<'a>,
    side: usize,
    limits: Limits,
    /// Each lane's pixel within the tile. Four lanes in a row are a quad.
    offsets: Vec<[usize; 2]>,
    work: u64,
}

impl<'a> Tiler<'a> {
    /// The side of a tile for an image that is at most `extent` pixels across.
    pub fn side(extent: usize) -> usize {
        MAX_SIDE.min(extent + 1).max(2) & !1
    }

    pub fn new(program: &'a Program, memory: Memory<'a>, side: usize, limits: Limits) -> Self {
        let offset = |lane: usize| {
            let (quad, across) = (lane / 4, side / 2);
            [
                quad % across * 2 + lane % 2,
                quad / across * 2 + lane / 2 % 2,
            ]
        };
        Self {
            program,
            machine: Machine::default(),
            memory,
            side,
            limits,
            offsets: (0..side * side).map(offset).collect(),
            work: 0,
        }
    }

    /// A measure of the work done so far.
    pub fn work(&self) -> u64 {
        self.work
    }

    pub fn shade(&mut self, primitives: &[Primitive<'_>], mut band: Band<'_>) -> Result<(), Error> {
        for primitive in primitives {
            let (top, bottom) = primitive.triangle.extent(|corner| corner.y);
            if bottom < band.top || top >= band.top + self.side {
                continue;
            }
            let (left, right) = primitive.triangle.extent(|corner| corner.x);
            for left in (left - left % self.side..=right.min(band.width - 1)).step_by(self.side) {
                self.tile(primitive, &mut band, left)?;
            }
        }
        Ok(())
    }

    fn tile(
        &mut self,
        primitive: &Primitive<'_>,
        band: &mut Band<'_>,
        left: usize,
    ) -> Result<(), Error> {
        let (program, triangle, machine) = (self.program, &primitive.triangle, &mut self.machine);
        let coverage = triangle.coverage([left, band.top], self.side);
        if coverage == Coverage::None {
            return Ok(());
        }
        let (offsets, width, top) = (&self.offsets, self.offsets.len(), band.top);
        let pixel = |lane: Lane| [left + offsets[lane][0], top + offsets[lane][1]];
        let bottom = band.top + band.pixels.len() / band.width;
        let covered = Mask::from_fn(width, |lane| {
            let [x, y] = pixel(lane);
            x < band.width && y < bottom && (coverage == Coverage::Whole || triangle.covers([x, y]))
        });
        if covered.is_empty() {
            return Ok(());
        } else if program.uses.derivatives || program.uses.subgroups {
            let quads = Mask::from_fn(width, |lane| {
                (lane & !3..=lane | 3).any(|lane| covered.contains(lane))
            });
            machine.start(program, width, quads, Tracking::Nothing);
            machine.set(IS_HELPER, |lane| {
                Value::exact((!covered.contains(lane)).into())
            });
        } else {
            machine.start(program, width, covered, Tracking::Nothing);
        }
        for (index, port) in program.inputs.iter().enumerate() {
            let (Some(reg), ty) = (port.register(), port.ty.scalar) else {
                continue;
            };
            match primitive.input(index, port)? {
                Input::Constant(bits) => machine.set_same(reg, Value::exact(bits)),
                Input::Centre(axis) => machine.set(reg, |lane| {
                    Value::exact(ty.encode(pixel(lane)[axis] as f64 + 0.5))
                }),
                Input::Interpolated(values, how) => {
                    machine.set(reg, |lane| {
                        Value::exact(ty.encode(triangle.interpolate(pixel(lane), values, how)))
                    });
                }
            }
        }
        machine.run(program, &mut self.memory, self.limits)?;
        self.work += machine.work();

        let colour = Place::Location {
            output: true,
            location: 0,
            index: 0,
        };
        let channels = [0, 1, 2, 3].map(|channel| {
            let port = program
                .outputs
                .iter()
                .find(|port| port.place == colour && port.component() == channel)?;
            Some((machine.read(port.register()?).bits, port.ty.scalar))
        });
        let colour_of = |lane| {
            channels.each_ref().map(|channel| {
                channel
                    .as_ref()
                    .map_or(0, |(bits, ty)| to_byte(ty.decode(bits.at(lane))))
            })
        };
        let shared = channels
            .iter()
            .flatten()
            .all(|(bits, _)| bits.same().is_some())
            .then(|| colour_of(0));
        for lane in machine.kept().iter() {
            let [x, y] = offsets[lane];
            band.pixels[y * band.width + left + x] = shared.unwrap_or_else(|| colour_of(lane));
        }
        Ok(())
    }
}

fn to_byte(channel: f64) -> u8 {
    (channel.clamp(0.0, 1.0) * f64::from(u8::MAX) + 0.5) as u8
}

/// How an input of the fragment shader changes over a triangle.
enum Input {
    Constant(u64),
    /// The pixel's centre along this axis.
    Centre(usize),
    Interpolated([f64; 3], Interpolation),
}

impl Primitive<'_> {
    fn input(&self, index: usize, port: &Port) -> Result<Input, Error> {
        let (scalar, corners) = (port.ty.scalar, self.triangle.corners);
        let between = |values: [f64; 3], how| match values {
            [a, b, c] if a == b && b == c => Input::Constant(scalar.encode(a)),
            _ => Input::Interpolated(values, how),
        };
        let Place::BuiltIn { built_in, .. } = port.place else {
            let bits = self.outputs.map(|outputs| outputs[index]);
            return Ok(match port.interpolation {
                Interpolation::Flat => Input::Constant(bits[0]),
                how => between(bits.map(|bits| scalar.decode(bits)), how),
            });
        };
        Ok(match (built_in, port.component()) {
            (BuiltIn::FragCoord, axis @ (0 | 1)) => Input::Centre(axis),
            (BuiltIn::FragCoord, 2) => {
                between(corners.map(|corner| corner.depth), Interpolation::Linear)
            }
            (BuiltIn::FragCoord, _) => between(
                corners.map(|corner| corner.inverse_w),
                Interpolation::Linear,
            ),
            (BuiltIn::FrontFacing, _) => Input::Constant(self.triangle.front_facing.into()),
            (BuiltIn::PrimitiveId, _) => Input::Constant(self.id as u64),
            (BuiltIn::SampleId | BuiltIn::Layer, _) => Input::Constant(0),
            (BuiltIn::SampleMask, _) => Input::Constant(1),
            (BuiltIn::SamplePosition, _) => Input::Constant(scalar.encode(0.5)),
            _ => return Err(Error::Unsupported(format!("the built-in {built_in}"))),
        })
    }
}
