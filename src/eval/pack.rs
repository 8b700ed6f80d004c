//! The packing and unpacking functions of GLSL.std.450. The first component takes the lowest bits.

use super::convert::regroup;
use super::float::rounded;
use super::kernel::Recipe::Aggregate;
use super::kernel::{AggregateFn, Args, Outcome, Recipe, fill, lane};
use super::scalar::Float;
use super::scalar::Scalar::{self, F16, I8, I16};
use crate::grammar::Glsl;

pub(super) fn glsl(op: Glsl) -> Option<Recipe> {
    let run: AggregateFn = match op {
        Glsl::PackUnorm4x8 => |x, out| pack(x, out, I8, to_unorm),
        Glsl::PackSnorm4x8 => |x, out| pack(x, out, I8, to_snorm),
        Glsl::PackUnorm2x16 => |x, out| pack(x, out, I16, to_unorm),
        Glsl::PackSnorm2x16 => |x, out| pack(x, out, I16, to_snorm),
        Glsl::PackHalf2x16 => |x, out| pack(x, out, F16, Scalar::encode),
        Glsl::UnpackUnorm4x8 => |x, out| unpack(x, out, I8, from_unorm),
        Glsl::UnpackSnorm4x8 => |x, out| unpack(x, out, I8, from_snorm),
        Glsl::UnpackUnorm2x16 => |x, out| unpack(x, out, I16, from_unorm),
        Glsl::UnpackSnorm2x16 => |x, out| unpack(x, out, I16, from_snorm),
        Glsl::UnpackHalf2x16 => |x, out| unpack(x, out, F16, Scalar::decode),
        Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => regroup,
        _ => return None,
    };
    Some(Aggregate(1, run))
}

fn offsets(field: Scalar) -> impl Iterator<Item = u32> {
    (0..u32::BITS).step_by(field.width() as usize)
}

fn pack(x: &Args<'_>, out: &mut [u64], field: Scalar, encode: fn(Scalar, f64) -> u64) -> bool {
    let fields =
        x.a.iter()
            .zip(offsets(field))
            .map(|(&a, at)| encode(field, f32::load(a)) << at);
    let defined = field.is_float() || !x.a.iter().any(|&a| f32::load(a).is_nan());
    fill(
        out,
        [Outcome::of(fields.fold(0, |all, bits| all | bits)).defined_if(defined)],
    )
}

fn unpack(x: &Args<'_>, out: &mut [u64], field: Scalar, decode: fn(Scalar, u64) -> f64) -> bool {
    let fields = offsets(field).map(|at| lane(x.a, 0) >> at & field.mask());
    fill(out, fields.map(|bits| rounded::<f32>(decode(field, bits))))
}

fn to_unorm(field: Scalar, value: f64) -> u64 {
    field.encode(libm::rint(f32::nearest(
        value.clamp(0.0, 1.0) * field.mask() as f64,
    )))
}

fn to_snorm(field: Scalar, value: f64) -> u64 {
    field.encode(libm::rint(f32::nearest(
        value.clamp(-1.0, 1.0) * (field.mask() >> 1) as f64,
    )))
}

fn from_unorm(field: Scalar, bits: u64) -> f64 {
    bits as f64 / field.mask() as f64
}

fn from_snorm(field: Scalar, bits: u64) -> f64 {
    (field.decode(bits) / (field.mask() >> 1) as f64).max(-1.0)
}
