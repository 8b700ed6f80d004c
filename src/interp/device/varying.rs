//! The inputs of a fragment shader, and how each changes over a triangle.

use super::triangle::weigh;
use super::vertex::{Primitive, Vertices};
use crate::eval::Scalar;
use crate::grammar::BuiltIn;
use crate::interp::error::Error;
use crate::interp::grid::subgroup_built_in;
use crate::interp::machine::Lane;
use crate::interp::place::Place;
use crate::interp::program::{Interpolation, Port, Program};

/// Where an input comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// An output of the vertex shader.
    Vertex(usize, Interpolation),
    Depth,
    InverseW,
    FrontFacing,
    PrimitiveId,
    Fixed(Varying),
}

/// An input within one triangle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Varying {
    Constant(u64),
    /// The pixel's centre along this axis.
    Centre(usize),
    /// The quotient of two things that are given at the vertices, each interpolated in perspective.
    Quotient([f64; 3], [f64; 3]),
    /// A component of a built-in that describes the subgroup.
    Subgroup(BuiltIn, usize),
}

impl Source {
    /// An input that no output matches is zero.
    pub fn of(program: &Program, port: &Port, vertices: &Vertices<'_>) -> Result<Self, Error> {
        let constant = |bits| Self::Fixed(Varying::Constant(bits));
        let from_vertex = |place| {
            let output = vertices.find(place, port.component());
            output.map_or(constant(0), |output| {
                Self::Vertex(output, port.interpolation)
            })
        };
        let built_in = match port.place {
            Place::BuiltIn { built_in, .. } => built_in,
            Place::Location {
                location, index, ..
            } if port.address.element() == 0 => {
                return Ok(from_vertex(Place::Location {
                    output: true,
                    location,
                    index,
                }));
            }
            _ => {
                return Err(Error::unsupported(
                    "a fragment input for each vertex, or without a location",
                ));
            }
        };
        Ok(match (built_in, port.component()) {
            (BuiltIn::FragCoord, axis @ (0 | 1)) => Self::Fixed(Varying::Centre(axis)),
            (BuiltIn::FragCoord, 2) => Self::Depth,
            (BuiltIn::FragCoord, _) => Self::InverseW,
            (BuiltIn::FrontFacing, _) => Self::FrontFacing,
            (BuiltIn::PrimitiveId, _) => Self::PrimitiveId,
            (BuiltIn::ClipDistance | BuiltIn::CullDistance, _) => from_vertex(Place::BuiltIn {
                output: true,
                built_in,
            }),
            (
                BuiltIn::SampleId | BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::ViewIndex,
                _,
            ) => constant(0),
            (BuiltIn::SampleMask, _) => constant(1),
            (BuiltIn::SamplePosition, _) => constant(port.ty.scalar.encode(0.5)),
            (_, component) if subgroup_built_in(program, 0, built_in, component).is_some() => {
                Self::Fixed(Varying::Subgroup(built_in, component))
            }
            _ => return Err(Error::Unsupported(format!("the built-in {built_in}"))),
        })
    }

    pub fn over(self, primitive: &Primitive, vertices: &Vertices<'_>, ty: Scalar) -> Varying {
        let Primitive { z, w, .. } = *primitive;
        let quotient =
            |above: [f64; 3], below: [f64; 3]| match [0, 1, 2].map(|at| above[at] / below[at]) {
                [a, b, c] if a == b && b == c => Varying::Constant(ty.encode(a)),
                _ => Varying::Quotient(above, below),
            };
        match self {
            Self::Vertex(output, how) => {
                let bits = primitive
                    .vertices
                    .map(|vertex| vertices.bits(vertex, output) & ty.mask());
                let values = bits.map(|bits| ty.decode(bits));
                match how {
                    Interpolation::Flat => Varying::Constant(bits[0]),
                    Interpolation::Perspective => quotient(values, [1.0; 3]),
                    Interpolation::Linear => quotient([0, 1, 2].map(|at| values[at] * w[at]), w),
                }
            }
            Self::Depth => quotient(z, w),
            Self::InverseW => quotient([1.0; 3], w),
            Self::FrontFacing => Varying::Constant(primitive.triangle.is_front_facing.into()),
            Self::PrimitiveId => Varying::Constant(primitive.id as u64),
            Self::Fixed(varying) => varying,
        }
    }
}

impl Varying {
    /// The bits of the input in `lane`, which shades `pixel` of `primitive`.
    #[inline]
    pub fn at(
        &self,
        program: &Program,
        primitive: &Primitive,
        lane: Lane,
        pixel: [usize; 2],
        ty: Scalar,
    ) -> u64 {
        match *self {
            Self::Constant(bits) => bits,
            Self::Centre(axis) => ty.encode(pixel[axis] as f64 + 0.5),
            Self::Quotient(above, below) => {
                let weights = primitive.triangle.weights(pixel);
                ty.encode(weigh(weights, above) / weigh(weights, below))
            }
            Self::Subgroup(built_in, component) => {
                subgroup_built_in(program, lane as u32, built_in, component)
                    .unwrap_or(0)
                    .into()
            }
        }
    }
}
