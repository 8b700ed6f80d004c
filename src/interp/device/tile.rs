//! The fragment stage: shades a square of pixels at a time, in lockstep.

use super::buffers::Buffers;
use super::triangle::{Coverage, Triangle};
use crate::grammar::BuiltIn;
use crate::interp::cell::{Cell, Status};
use crate::interp::error::{Error, Limits};
use crate::interp::lockstep::{Lane, Lockstep};
use crate::interp::machine::{Exit, Machine, QuadRead, Thread};
use crate::interp::place::Place;
use crate::interp::program::{IS_HELPER, Interpolation, Port, Program};

const MAX_SIDE: usize = 32;
/// A group sends one invocation ahead alone each time it has taken this many steps, so that an
/// endless loop meets the step limit at the cost of one invocation and not of a tile.
const SCOUT_INTERVAL: u64 = 250_000;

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

/// Invocations that have taken the same path.
struct Group {
    thread: Thread,
    lanes: Vec<Lane>,
}

pub(super) struct Tiler<'a> {
    machine: Machine<'a, Lockstep, Buffers<'a>>,
    side: usize,
    max_steps: u64,
    /// Each lane's pixel within the tile. Four lanes in a row are a quad.
    offsets: Vec<[usize; 2]>,
    /// The output for each channel of the colour.
    colour: [Option<&'a Port>; 4],
    ready: Vec<Group>,
    waiting: Vec<(Group, QuadRead)>,
    steps: u64,
}

impl<'a> Tiler<'a> {
    /// The side of a tile for an image that is at most `extent` pixels across.
    pub fn side(program: &Program, limits: Limits, extent: usize) -> usize {
        // Each invocation may come to need its own registers, and a lane in a column for each.
        let affordable = (limits.memory / (2 * program.invocation_bytes())).isqrt();
        let side = if program.uses.stores {
            2
        } else {
            affordable.clamp(2, MAX_SIDE as u64) as usize
        };
        side.min(extent + 1).max(2) & !1
    }

    pub fn new(program: &'a Program, memory: Buffers<'a>, side: usize, limits: Limits) -> Self {
        let offset = |lane: usize| {
            let (quad, across) = (lane / 4, side / 2);
            [
                quad % across * 2 + lane % 2,
                quad / across * 2 + lane / 2 % 2,
            ]
        };
        let colour = Place::Location {
            output: true,
            location: 0,
            index: 0,
        };
        let channel = |channel| {
            program
                .outputs
                .iter()
                .find(|port| port.place == colour && port.component() == channel)
        };
        Self {
            machine: Machine {
                program,
                arithmetic: Lockstep::new(side * side),
                memory,
            },
            side,
            max_steps: limits.steps,
            offsets: (0..side * side).map(offset).collect(),
            colour: [0, 1, 2, 3].map(channel),
            ready: Vec::new(),
            waiting: Vec::new(),
            steps: 0,
        }
    }

    /// A measure of the work done so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn shade(&mut self, primitives: &[Primitive<'_>], mut band: Band<'_>) -> Result<(), Error> {
        for primitive in primitives {
            let (top, bottom) = primitive.triangle.extent(|corner| corner.y);
            if bottom < band.top || top >= band.top + self.side {
                continue;
            }
            let (left, right) = primitive.triangle.extent(|corner| corner.x);
            for left in (left - left % self.side..=right.min(band.width - 1)).step_by(self.side) {
                self.start(primitive, &band, left)?;
                self.finish(&mut band, left)?;
            }
        }
        Ok(())
    }

    /// Readies the invocations of one tile.
    fn start(
        &mut self,
        primitive: &Primitive<'_>,
        band: &Band<'_>,
        left: usize,
    ) -> Result<(), Error> {
        let (program, triangle) = (self.machine.program, &primitive.triangle);
        let coverage = triangle.coverage([left, band.top], self.side);
        if coverage == Coverage::None {
            return Ok(());
        }
        let offsets = &self.offsets;
        let pixel = |lane: Lane| {
            [
                left + offsets[usize::from(lane)][0],
                band.top + offsets[usize::from(lane)][1],
            ]
        };
        let bottom = band.top + band.pixels.len() / band.width;
        let is_covered = |lane: Lane| {
            let [x, y] = pixel(lane);
            x < band.width && y < bottom && (coverage == Coverage::Whole || triangle.covers([x, y]))
        };
        let mut lanes: Vec<Lane> = (0..offsets.len() as Lane).collect();
        if program.uses.derivatives {
            lanes.retain(|lane| (lane & !3..=lane | 3).any(is_covered));
        } else if coverage != Coverage::Whole
            || left + self.side > band.width
            || band.top + self.side > bottom
        {
            lanes.retain(|&lane| is_covered(lane));
        }
        // Stores need an order, so those invocations run alone.
        let group_len = if program.uses.stores {
            1
        } else {
            offsets.len()
        };
        for lanes in lanes.rchunks(group_len) {
            let lockstep = &mut self.machine.arithmetic;
            let mut thread = Thread::default();
            thread.restart(program);
            lockstep.switch_to(lanes.to_vec());
            if program.uses.derivatives {
                thread.set(
                    IS_HELPER,
                    lockstep.gather(&thread.cells, |lane| (!is_covered(lane)).into()),
                );
            }
            for (index, port) in program.inputs.iter().enumerate() {
                let cell = match primitive.input(index, port)? {
                    Input::Constant(bits) => Cell::exact(bits),
                    Input::Centre(axis) => lockstep.gather(&thread.cells, |lane| {
                        port.ty.scalar.encode(pixel(lane)[axis] as f64 + 0.5)
                    }),
                    Input::Interpolated(values, how) => lockstep.gather(&thread.cells, |lane| {
                        port.ty
                            .scalar
                            .encode(triangle.interpolate(pixel(lane), values, how))
                    }),
                };
                thread.set(port.reg, cell);
            }
            self.ready.push(Group {
                thread,
                lanes: lockstep.switch_to(Vec::new()),
            });
        }
        Ok(())
    }

    /// Runs every invocation of the tile to its end.
    fn finish(&mut self, band: &mut Band<'_>, left: usize) -> Result<(), Error> {
        while !self.ready.is_empty() {
            while let Some(Group { mut thread, lanes }) = self.ready.pop() {
                self.machine.arithmetic.switch_to(lanes);
                match self.run_group(&mut thread)? {
                    Exit::Finished => self.write_colours(&thread, band, left),
                    Exit::QuadRead(read) => {
                        let lanes = self.machine.arithmetic.switch_to(Vec::new());
                        self.waiting.push((Group { thread, lanes }, read));
                    }
                    _ => {}
                }
            }
            self.exchange();
        }
        Ok(())
    }

    /// Runs a group until it ends or waits. Invocations that part from it are left ready.
    fn run_group(&mut self, thread: &mut Thread) -> Result<Exit, Error> {
        loop {
            let before = thread.steps;
            let next_scout = (before / SCOUT_INTERVAL + 1) * SCOUT_INTERVAL;
            let exit = self.machine.run(thread, next_scout.min(self.max_steps))?;
            let lockstep = &mut self.machine.arithmetic;
            // Most steps are shared by the group, and some are taken by each member.
            self.steps += (thread.steps - before) * (1 + lockstep.lanes().len() as u64 / 64);
            let (others, decided) = match exit {
                Exit::Diverged(reg) => {
                    let (value, others) = lockstep.part(thread.get(reg));
                    (others, Some((reg, value)))
                }
                Exit::OutOfSteps if thread.steps >= self.max_steps => {
                    return Err(Error::StepLimit(self.max_steps));
                }
                Exit::OutOfSteps => (lockstep.part_first(), None),
                Exit::Barrier => continue,
                exit => return Ok(exit),
            };
            if !others.is_empty() {
                self.ready.push(Group {
                    thread: thread.clone(),
                    lanes: others,
                });
            }
            if let Some((reg, value)) = decided {
                thread.set(reg, Cell::exact(value));
            }
        }
    }

    /// Serves the groups that wait at the earliest derivative.
    fn exchange(&mut self) {
        let Some(pc) = self.waiting.iter().map(|(group, _)| group.thread.pc).min() else {
            return;
        };
        let lockstep = &mut self.machine.arithmetic;
        let served: Vec<_> = self
            .waiting
            .extract_if(.., |(group, _)| group.thread.pc == pc)
            .collect();
        let mut values = vec![0; self.offsets.len()];
        for (group, read) in &served {
            for &lane in &group.lanes {
                values[usize::from(lane)] = lockstep.get(group.thread.get(read.src), lane);
            }
        }
        for (Group { mut thread, lanes }, read) in served.into_iter().rev() {
            lockstep.switch_to(lanes);
            thread.set(
                read.dst,
                lockstep.gather(&thread.cells, |lane| values[read.partner(lane.into())]),
            );
            self.ready.push(Group {
                thread,
                lanes: lockstep.switch_to(Vec::new()),
            });
        }
    }

    fn write_colours(&self, thread: &Thread, band: &mut Band<'_>, left: usize) {
        let lockstep = &self.machine.arithmetic;
        let channels = self
            .colour
            .map(|port| port.map(|port| (thread.get(port.reg), port.ty.scalar)));
        let colour_of = |lane| {
            channels.map(|channel| {
                channel.map_or(0, |(cell, ty)| to_byte(ty.decode(lockstep.get(cell, lane))))
            })
        };
        let varies = channels
            .iter()
            .flatten()
            .any(|(cell, _)| cell.status == Status::Varying);
        let shared = (!varies).then(|| colour_of(0));
        let is_helper = thread.get(IS_HELPER);
        for &lane in lockstep
            .lanes()
            .iter()
            .filter(|&&lane| lockstep.get(is_helper, lane) == 0)
        {
            let [x, y] = self.offsets[usize::from(lane)];
            if let Some(pixel) = band.pixels.get_mut(y * band.width + left + x) {
                *pixel = shared.unwrap_or_else(|| colour_of(lane));
            }
        }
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
