//! Vector and matrix operations. Sums run from the first term to the last, rounding each step.

use super::float::rounded;
use super::kernel::Recipe::Aggregate;
use super::kernel::{Args, Outcome, Recipe, fill, for_float, lane};
use super::scalar::{Float, Scalar};
use crate::grammar::{Glsl, Op};

/// The most rows or columns that a matrix has.
const MAX_ORDER: usize = 4;

pub(super) fn core(op: Op, operand: Scalar) -> Option<Recipe> {
    for_float!(operand, algebra(op))
}

pub(super) fn glsl(op: Glsl, operand: Scalar) -> Option<Recipe> {
    for_float!(operand, geometry(op))
}

fn algebra<F: Float>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::VectorTimesScalar | Op::MatrixTimesScalar => Aggregate(2, |x, out| {
            let factor = at::<F>(x.b, 0);
            write::<F>(out, floats::<F>(x.a).map(|a| a * factor))
        }),
        Op::Dot | Op::VectorTimesMatrix => Aggregate(2, |x, out| product::<F>(x, 1, out)),
        Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
            Aggregate(2, |x, out| product::<F>(x, x.a_shape.rows.into(), out))
        }
        Op::Transpose => Aggregate(1, |x, out| {
            let rows = usize::from(x.a_shape.rows);
            let transposed = (0..rows).flat_map(|row| x.a.iter().skip(row).step_by(rows));
            fill(out, transposed.map(|&a| Outcome::of(a)))
        }),
        _ => return None,
    })
}

fn geometry<F: Float>(op: Glsl) -> Option<Recipe> {
    Some(match op {
        Glsl::Length => Aggregate(1, |x, out| write::<F>(out, [length::<F>(floats::<F>(x.a))])),
        Glsl::Distance => Aggregate(2, |x, out| {
            write::<F>(
                out,
                [length::<F>(
                    pairs::<F>(x.a, x.b).map(|(a, b)| F::nearest(a - b)),
                )],
            )
        }),
        Glsl::Normalize => Aggregate(1, |x, out| {
            let length = length::<F>(floats::<F>(x.a));
            write::<F>(out, floats::<F>(x.a).map(|a| a / length)) && length != 0.0
        }),
        Glsl::Cross => Aggregate(2, |x, out| {
            let term = |i, j| F::nearest(at::<F>(x.a, i) * at::<F>(x.b, j));
            write::<F>(
                out,
                [(1, 2), (2, 0), (0, 1)].map(|(i, j)| term(i, j) - term(j, i)),
            )
        }),
        Glsl::FaceForward => Aggregate(3, |x, out| {
            let flip = if dot::<F>(x.c, x.b) < 0.0 { 0 } else { F::SIGN };
            fill(out, x.a.iter().map(|&normal| Outcome::of(normal ^ flip)))
        }),
        Glsl::Reflect => Aggregate(2, |x, out| {
            let twice = F::nearest(2.0 * dot::<F>(x.b, x.a));
            write::<F>(
                out,
                pairs::<F>(x.a, x.b).map(|(ray, normal)| ray - F::nearest(twice * normal)),
            )
        }),
        Glsl::Refract => Aggregate(3, refract::<F>),
        Glsl::Determinant => Aggregate(1, |x, out| {
            write::<F>(out, [Square::new::<F>(x).determinant()])
        }),
        Glsl::MatrixInverse => Aggregate(1, inverse::<F>),
        _ => return None,
    })
}

fn at<F: Float>(operand: &[u64], index: usize) -> f64 {
    F::load(lane(operand, index))
}

fn floats<F: Float>(operand: &[u64]) -> impl Iterator<Item = f64> {
    operand.iter().map(|&bits| F::load(bits))
}

fn pairs<F: Float>(a: &[u64], b: &[u64]) -> impl Iterator<Item = (f64, f64)> {
    floats::<F>(a).zip(floats::<F>(b))
}

fn write<F: Float>(out: &mut [u64], values: impl IntoIterator<Item = f64>) -> bool {
    fill(out, values.into_iter().map(rounded::<F>))
}

fn sum<F: Float>(terms: impl Iterator<Item = f64>) -> f64 {
    terms
        .map(F::nearest)
        .reduce(|sum, term| F::nearest(sum + term))
        .unwrap_or(0.0)
}

fn dot<F: Float>(a: &[u64], b: &[u64]) -> f64 {
    sum::<F>(pairs::<F>(a, b).map(|(a, b)| a * b))
}

fn length<F: Float>(components: impl Iterator<Item = f64>) -> f64 {
    F::nearest(sum::<F>(components.map(|a| a * a)).sqrt())
}

/// The first operand, read as a matrix of `rows` rows, times the second.
fn product<F: Float>(x: &Args<'_>, rows: usize, out: &mut [u64]) -> bool {
    let rows = rows.max(1);
    let inner = x.a.len() / rows;
    let element = |index: usize| {
        let (column, row) = (index / rows, index % rows);
        sum::<F>(
            (0..inner).map(|k| at::<F>(x.a, k * rows + row) * at::<F>(x.b, column * inner + k)),
        )
    };
    write::<F>(out, (0..x.result.lanes()).map(element))
}

fn refract<F: Float>(x: &Args<'_>, out: &mut [u64]) -> bool {
    let eta = at::<F>(x.c, 0);
    let cosine = dot::<F>(x.b, x.a);
    let sine_squared = F::nearest(1.0 - F::nearest(cosine * cosine));
    let k = F::nearest(1.0 - F::nearest(F::nearest(eta * eta) * sine_squared));
    if k < 0.0 {
        return write::<F>(out, std::iter::repeat(0.0));
    }
    let bend = F::nearest(F::nearest(eta * cosine) + F::nearest(k.sqrt()));
    write::<F>(
        out,
        pairs::<F>(x.a, x.b).map(|(ray, normal)| F::nearest(eta * ray) - F::nearest(bend * normal)),
    )
}

fn inverse<F: Float>(x: &Args<'_>, out: &mut [u64]) -> bool {
    let matrix = Square::new::<F>(x);
    let (order, determinant) = (matrix.order, matrix.determinant());
    let adjugate = (0..order * order).map(|index| matrix.cofactor(index % order, index / order));
    write::<F>(out, adjugate.map(|element| element / determinant)) && determinant != 0.0
}

/// A square matrix in double precision, as columns.
struct Square {
    order: usize,
    columns: [[f64; MAX_ORDER]; MAX_ORDER],
}

impl Square {
    fn from_fn(order: usize, element: impl Fn(usize, usize) -> f64) -> Self {
        let mut columns = [[0.0; MAX_ORDER]; MAX_ORDER];
        for index in 0..order * order {
            columns[index / order][index % order] = element(index / order, index % order);
        }
        Self { order, columns }
    }

    fn new<F: Float>(x: &Args<'_>) -> Self {
        let order = usize::from(x.a_shape.rows).min(MAX_ORDER);
        Self::from_fn(order, |column, row| at::<F>(x.a, column * order + row))
    }

    fn determinant(&self) -> f64 {
        let terms =
            (0..self.order).map(|column| self.columns[column][0] * self.cofactor(column, 0));
        terms.reduce(|sum, term| sum + term).unwrap_or(1.0)
    }

    fn cofactor(&self, column: usize, row: usize) -> f64 {
        let skip = |index, left_out| index + usize::from(index >= left_out);
        let minor = Self::from_fn(self.order - 1, |c, r| {
            self.columns[skip(c, column)][skip(r, row)]
        });
        if (column + row).is_multiple_of(2) {
            minor.determinant()
        } else {
            -minor.determinant()
        }
    }
}
