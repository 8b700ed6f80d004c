//! The vertex stage, and the triangles that its vertices make.

use super::command::{Draw, Topology};
use super::images::require_exact;
use super::memory::Memory;
use super::triangle::{self, Triangle};
use crate::grammar::BuiltIn;
use crate::interp::error::{Error, Limits};
use crate::interp::grid::subgroup_built_in;
use crate::interp::machine::{Lane, Machine, Mask};
use crate::interp::place::Place;
use crate::interp::precision::Tracking;
use crate::interp::program::{Port, Program};
use crate::interp::value::Value;

/// The vertices that are shaded together.
const BATCH_LANES: usize = 256;

/// The outputs of every vertex of a draw, one instance after another.
pub(super) struct Vertices<'a> {
    ports: &'a [Port],
    /// The vertices of one instance.
    each: usize,
    count: usize,
    /// For each vertex, the bits of each port.
    bits: Vec<u64>,
}

/// What is left of a triangle after clipping, or a part of that.
pub(super) struct Primitive {
    pub triangle: Triangle,
    /// Its number within its instance.
    pub id: usize,
    /// The first provokes it.
    pub vertices: [usize; 3],
    /// The `z` and the `w` of each vertex.
    pub z: [f64; 3],
    pub w: [f64; 3],
}

impl<'a> Vertices<'a> {
    pub fn shade(
        program: &'a Program,
        memory: &mut Memory<'_>,
        draw: &Draw,
        limits: Limits,
    ) -> Result<Self, Error> {
        let invocations = draw.vertices.len() as u64 * draw.instances.len() as u64;
        let bytes = size_of::<Primitive>() + size_of::<u64>() * (program.outputs.len() + 1);
        if invocations > limits.invocations {
            return Err(Error::InvocationLimit(limits.invocations));
        } else if invocations.saturating_mul(bytes as u64) > limits.memory {
            return Err(Error::MemoryLimit(limits.memory));
        }
        let indices = draw.vertex_indices(memory.storage.contents());
        let (each, count) = (indices.len(), indices.len() * draw.instances.len());
        let (mut machine, mut bits) = (Machine::default(), Vec::new());
        let width =
            super::affordable_lanes(program, limits, BATCH_LANES.min(count.next_power_of_two()));
        for first in (0..count).step_by(width) {
            let len = width.min(count - first);
            let ids = |lane: Lane| {
                [
                    indices[(first + lane) % each],
                    draw.instances.start + ((first + lane) / each) as u32,
                ]
            };
            machine.start(
                program,
                width,
                Mask::from_fn(width, |lane| lane < len),
                Tracking::Nothing,
            );
            for port in &program.inputs {
                set_input(&mut machine, program, port, memory, draw, ids)?;
            }
            machine.run(program, memory, limits)?;
            let read = |port: &Port| port.register().map(|reg| machine.read(reg).bits);
            let columns: Vec<_> = program.outputs.iter().map(read).collect();
            for lane in 0..len {
                bits.extend(
                    columns
                        .iter()
                        .map(|column| column.as_ref().map_or(0, |bits| bits.at(lane))),
                );
            }
        }
        Ok(Self {
            ports: &program.outputs,
            each,
            count,
            bits,
        })
    }

    /// The number of the output at `place` and `component`.
    pub fn find(&self, place: Place, component: usize) -> Option<usize> {
        self.ports
            .iter()
            .position(|port| port.place == place && port.component() == component)
    }

    pub fn bits(&self, vertex: usize, output: usize) -> u64 {
        self.bits[vertex * self.ports.len() + output]
    }

    fn floats(&self, vertices: [usize; 3], output: usize) -> [f64; 3] {
        vertices.map(|vertex| {
            self.ports[output]
                .ty
                .scalar
                .decode(self.bits(vertex, output))
        })
    }

    /// The triangles that may cover some pixel, in the order that they are drawn.
    pub fn assemble(&self, draw: &Draw) -> Vec<Primitive> {
        let place = |built_in| Place::BuiltIn {
            output: true,
            built_in,
        };
        let position = [0, 1, 2, 3].map(|axis| self.find(place(BuiltIn::Position), axis));
        let [clips, culls] = [BuiltIn::ClipDistance, BuiltIn::CullDistance].map(|built_in| {
            Vec::from_iter(
                (0..self.ports.len()).filter(|&output| self.ports[output].place == place(built_in)),
            )
        });
        let triangles = match draw.topology {
            Topology::List => self.each / 3,
            Topology::Strip | Topology::Fan => self.each.saturating_sub(2),
        };
        let mut primitives = Vec::new();
        for first in (0..self.count).step_by(self.each.max(1)) {
            for id in 0..triangles {
                let vertices = match draw.topology {
                    Topology::List => [3 * id, 3 * id + 1, 3 * id + 2],
                    Topology::Strip => [id, id + 1 + id % 2, id + 2 - id % 2],
                    Topology::Fan => [id + 1, id + 2, 0],
                };
                let vertices = vertices.map(|vertex| first + vertex);
                let floats = |&output: &usize| self.floats(vertices, output);
                if culls
                    .iter()
                    .map(floats)
                    .any(|distances| distances.iter().all(|&it| it < 0.0))
                {
                    continue;
                }
                let axes @ [_, _, z, w] =
                    position.map(|output| output.as_ref().map_or([0.0; 3], floats));
                let positions = [0, 1, 2].map(|vertex| axes.map(|axis| axis[vertex]));
                let pieces = triangle::clip(positions, clips.iter().map(floats), draw.size);
                primitives.extend(pieces.map(|triangle| Primitive {
                    triangle,
                    id,
                    vertices,
                    z,
                    w,
                }));
            }
        }
        primitives
    }
}

/// `ids` gives each lane's vertex index and instance index.
fn set_input(
    machine: &mut Machine,
    program: &Program,
    port: &Port,
    memory: &Memory<'_>,
    draw: &Draw,
    ids: impl Fn(Lane) -> [u32; 2],
) -> Result<(), Error> {
    let Some(reg) = port.register() else {
        return Ok(());
    };
    let (scalar, component) = (port.ty.scalar, port.component());
    match port.place {
        Place::Location { location, .. } => {
            let attribute = draw.attributes.iter().find(|it| it.location == location);
            let attribute = attribute.ok_or_else(|| {
                Error::Unbound(format!("the vertex input at location {location}"))
            })?;
            require_exact(attribute.format)?;
            // A double takes two components of its location.
            let channel = component / scalar.width().div_ceil(u32::BITS) as usize % 4;
            machine.set(reg, |lane| {
                let element = ids(lane)[usize::from(attribute.per_instance)] as usize;
                let start = element
                    .saturating_mul(attribute.stride)
                    .saturating_add(attribute.offset);
                Value::exact(
                    scalar.encode(memory.texel(attribute.buffer, start, attribute.format)[channel]),
                )
            });
        }
        Place::BuiltIn { built_in, .. } => {
            let value = |lane: Lane| match built_in {
                BuiltIn::VertexIndex => Some(ids(lane)[0]),
                BuiltIn::InstanceIndex => Some(ids(lane)[1]),
                BuiltIn::BaseVertex if draw.indices.is_none() => Some(draw.vertices.start),
                BuiltIn::BaseInstance => Some(draw.instances.start),
                BuiltIn::BaseVertex | BuiltIn::DrawIndex | BuiltIn::ViewIndex => Some(0),
                _ => subgroup_built_in(program, lane as u32, built_in, component),
            };
            value(0).ok_or_else(|| Error::Unsupported(format!("the built-in {built_in}")))?;
            machine.set(reg, |lane| Value::exact(value(lane).unwrap_or(0).into()));
        }
        _ => return Err(Error::unsupported("a vertex input without a location")),
    }
    Ok(())
}
