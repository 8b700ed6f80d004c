//! Draws: the vertex stage, and the division of a framebuffer into bands of tiles.

use rayon::prelude::*;

use super::memory::{Memory, Storage};
use super::tile::{Band, Primitive, Tiler};
use super::triangle::{Corner, Triangle};
use super::{Device, Framebuffer, PARALLEL_AFTER_WORK, Shader};
use crate::eval::Scalar;
use crate::grammar::BuiltIn;
use crate::interp::Stage;
use crate::interp::error::Error;
use crate::interp::machine::{Machine, Mask};
use crate::interp::place::Place;
use crate::interp::precision::Tracking;
use crate::interp::program::Port;
use crate::interp::value::Value;

/// What the vertex stage gives for one vertex.
struct Vertex {
    position: [f64; 4],
    /// The bits for each input of the fragment shader.
    outputs: Vec<u64>,
}

impl Device<'_> {
    /// Draws a list of triangles, with no blending, culling or depth test.
    ///
    /// Each of `vertices` is the input at location 0 of `vertex`, or the position if there is no vertex shader.
    pub fn draw(
        &mut self,
        vertex: Option<&Shader>,
        fragment: &Shader,
        vertices: &[[f32; 4]],
        target: Framebuffer<'_>,
    ) -> Result<(), Error> {
        fragment.require(Stage::Fragment)?;
        let Framebuffer { width, pixels } = target;
        let height = pixels.len() / width;
        let vertices = match vertex {
            Some(shader) => self.shade_vertices(shader, &fragment.program.inputs, vertices)?,
            None => (vertices.iter())
                .map(|position| Vertex {
                    position: position.map(f64::from),
                    outputs: vec![0; fragment.program.inputs.len()],
                })
                .collect(),
        };
        let primitives = assemble(&vertices, width, height)?;

        let (bindings, limits, progress) = (self.bindings, self.limits, self.progress);
        let side = Tiler::side(width.max(height));
        let shade = |tiler: &mut Tiler<'_>, (index, pixels): (usize, &mut [[u8; 4]])| {
            let rows = (pixels.len() / width) as u64;
            tiler.shade(
                &primitives,
                Band {
                    top: index * side,
                    width,
                    pixels,
                },
            )?;
            progress(rows);
            Ok(())
        };
        let new_tiler = |access| {
            Tiler::new(
                &fragment.program,
                Memory::new(fragment, bindings, access),
                side,
                limits,
            )
        };
        let mut bands = pixels.chunks_mut(width * side).enumerate();
        if fragment.program.uses.stores {
            let mut tiler = new_tiler(Storage::Direct(self.buffers));
            return bands.try_for_each(|band| shade(&mut tiler, band));
        }
        let buffers = &*self.buffers;
        let mut tiler = new_tiler(Storage::Shared(buffers, Default::default()));
        while tiler.work() < PARALLEL_AFTER_WORK || bands.len() <= 1 {
            let Some(band) = bands.next() else {
                return Ok(());
            };
            shade(&mut tiler, band)?;
        }
        let rest = bands.collect::<Vec<_>>().into_par_iter().with_max_len(1);
        let results = rest.map_init(
            || new_tiler(Storage::Shared(buffers, Default::default())),
            shade,
        );
        results.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    fn shade_vertices(
        &mut self,
        shader: &Shader,
        wanted: &[Port],
        inputs: &[[f32; 4]],
    ) -> Result<Vec<Vertex>, Error> {
        shader.require(Stage::Vertex)?;
        let program = &shader.program;
        let output = |place, component| {
            let mut ports = program.outputs.iter();
            ports
                .find(|port| port.place == place && port.component() == component)
                .and_then(Port::register)
        };
        let position = Place::BuiltIn {
            output: true,
            built_in: BuiltIn::Position,
        };
        let position = [0, 1, 2, 3].map(|component| output(position, component));
        let varyings: Vec<_> = (wanted.iter())
            .map(|port| match port.place {
                Place::Location {
                    location, index, ..
                } => output(
                    Place::Location {
                        output: true,
                        location,
                        index,
                    },
                    port.component(),
                ),
                _ => None,
            })
            .collect();

        let mut memory = Memory::new(shader, self.bindings, Storage::Direct(self.buffers));
        let mut machine = Machine::default();
        let shade = |(index, input)| {
            machine.start(program, 1, Mask::from_fn(1, |_| true), Tracking::Nothing);
            for (port, reg) in program
                .inputs
                .iter()
                .filter_map(|port| Some((port, port.register()?)))
            {
                machine.set_same(reg, Value::exact(vertex_input(port, index, input)?));
            }
            machine.run(program, &mut memory, self.limits)?;
            let mut bits = |reg: Option<_>| reg.map_or(0, |reg| machine.read(reg).bits.at(0));
            Ok(Vertex {
                position: position.map(|reg| Scalar::F32.decode(bits(reg))),
                outputs: varyings.iter().map(|&reg| bits(reg)).collect(),
            })
        };
        inputs.iter().enumerate().map(shade).collect()
    }
}

fn vertex_input(port: &Port, index: usize, input: &[f32; 4]) -> Result<u64, Error> {
    match (port.place, input.get(port.component())) {
        (Place::Location { location: 0, .. }, Some(&value)) => {
            Ok(port.ty.scalar.encode(value.into()))
        }
        (Place::BuiltIn { built_in, .. }, _) => match built_in {
            BuiltIn::VertexIndex => Ok(index as u64),
            BuiltIn::InstanceIndex
            | BuiltIn::BaseVertex
            | BuiltIn::BaseInstance
            | BuiltIn::DrawIndex => Ok(0),
            _ => Err(Error::Unsupported(format!("the built-in {built_in}"))),
        },
        _ => Err(Error::unsupported("a vertex input other than location 0")),
    }
}

/// Joins each three vertices.
fn assemble(vertices: &[Vertex], width: usize, height: usize) -> Result<Vec<Primitive<'_>>, Error> {
    let mut primitives = Vec::new();
    for (id, three) in vertices.as_chunks::<3>().0.iter().enumerate() {
        match three
            .iter()
            .filter(|vertex| vertex.position[3] > 0.0)
            .count()
        {
            0 => continue,
            3 => {}
            _ => return Err(Error::unsupported("a triangle that crosses w = 0")),
        }
        let corners = three
            .each_ref()
            .map(|vertex| Corner::project(vertex.position, width, height));
        primitives.extend(Triangle::new(corners).map(|triangle| Primitive {
            id,
            triangle,
            outputs: three.each_ref().map(|vertex| vertex.outputs.as_slice()),
        }));
    }
    Ok(primitives)
}
