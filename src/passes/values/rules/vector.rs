//! Shuffles, and arithmetic that only moves or scales components.

use super::Site;
use super::composite::{PartSource, source};
use super::rule::{Rule, rule};
use crate::analysis::{Law, lane_shape};
use crate::eval::{self, Kernel, Shape};
use crate::grammar::Op;
use crate::ir::{Id, View, ops};
use crate::passes::values::evaluate::NO_SOURCE;
use crate::passes::values::folded::Folded;
use crate::passes::values::term::Term;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("drop-shuffle", "drops a shuffle that changes nothing", &[Op::VectorShuffle], identity_shuffle),
    rule("merge-shuffles", "turns two shuffles into one", &[Op::VectorShuffle], merge_shuffles),
    rule("dot-with-axis", "turns a dot product with a unit axis into an extract", &[Op::Dot], dot_with_axis).by(Law::Finite),
    rule("scale-by-scalar", "turns v * vec(s) into v * s", &[Op::FMul], times_splat).full(),
    // A driver may contract the scalar operation where it did not contract the other.
    rule("scalarize", "computes only the lane of a vector operation that is extracted", &[Op::CompositeExtract], scalarize)
        .by(Law::Associative).full(),
];

/// A shuffle that gives one of its operands back.
fn identity_shuffle(site: &Site<'_>) -> Option<Term> {
    let ops::VectorShuffle {
        vector_1,
        vector_2,
        components,
    } = site.named()?;
    let copies = |&(vector, start): &(Id, u32)| {
        site.type_of(vector) == site.result_ty
            && (start..)
                .zip(components)
                .all(|(lane, &from)| from == lane || from == NO_SOURCE)
    };
    [(vector_1, 0), (vector_2, site.width(vector_1)?)]
        .into_iter()
        .find(copies)
        .map(|(vector, _)| vector.into())
}

/// Takes components from before an inner shuffle, as long as that needs two vectors at most.
fn merge_shuffles(site: &Site<'_>) -> Option<Term> {
    let outer: ops::VectorShuffle = site.named()?;
    let is_shuffle = |id| site.op_of(id) == Op::VectorShuffle;
    [outer.vector_1, outer.vector_2]
        .into_iter()
        .filter(|&id| is_shuffle(id))
        .find_map(|inner| bypass(site, &outer, inner))
}

fn bypass(site: &Site<'_>, outer: &ops::VectorShuffle, inner: Id) -> Option<Term> {
    let mut vectors = [outer.vector_1, outer.vector_2].map(|id| Some(id).filter(|&id| id != inner));
    let mut picks = Vec::new();
    for lane in 0..outer.components.len() as u32 {
        let mut from = source(site, site.result(site.inst), &[lane])?;
        if let PartSource::Part(vector, path) = &from
            && *vector == inner
        {
            from = source(site, inner, path)?;
        }
        picks.push(match from {
            PartSource::Undefined => None,
            PartSource::Part(vector, path) => {
                let slot = vectors
                    .iter()
                    .position(|&slot| slot == Some(vector))
                    .or_else(|| vectors.iter().position(Option::is_none))?;
                vectors[slot] = Some(vector);
                Some((slot, *path.first()?))
            }
        });
    }
    let first = vectors[0].or(vectors[1])?;
    let second = vectors[1].unwrap_or(first);
    let split = site.width(first)?;
    let component = |pick: Option<(usize, u32)>| {
        pick.map_or(NO_SOURCE, |(slot, lane)| slot as u32 * split + lane)
    };
    let components: Vec<u32> = picks.into_iter().map(component).collect();
    Some(Term::indexed(
        Op::VectorShuffle,
        site.result_ty,
        [first.into(), second.into()],
        &components,
    ))
}

/// A dot product with a unit axis is a component.
fn dot_with_axis(site: &Site<'_>) -> Option<Term> {
    site.either_order().into_iter().find_map(|(vector, axis)| {
        let axis = site.lanes(axis)?;
        let weights = axis
            .values
            .iter()
            .map(|&bits| axis.shape.scalar.decode(bits));
        let mut nonzero = (0..).zip(weights).filter(|&(_, weight)| weight != 0.0);
        let (lane, weight) = nonzero.next()?;
        (weight == 1.0 && nonzero.next().is_none())
            .then(|| Term::extract(site.result_ty, vector, &[lane]))
    })
}

/// `v * vec3(s)` becomes `v * s`.
fn times_splat(site: &Site<'_>) -> Option<Term> {
    site.either_order().into_iter().find_map(|(vector, splat)| {
        let View::CompositeConstruct { parts } = site.view_of(splat) else {
            return None;
        };
        let scalar = parts.get(0).filter(|&first| {
            site.width(first) == Some(1) && parts.iter().all(|part| part == first)
        })?;
        (site.width(vector)? > 1).then(|| site.binary(Op::VectorTimesScalar, vector, scalar))
    })
}

/// Computes just the lane that is extracted, when an operand has it as a scalar already.
fn scalarize(site: &Site<'_>) -> Option<Term> {
    let ops::CompositeExtract {
        composite,
        indices: &[lane],
    } = site.named()?
    else {
        return None;
    };
    let inner = site.def(composite)?;
    let (op, ops::Binary { left, right }) = (site.op(inner), site.get(inner)?);
    if !site.owns(composite) || site.inner(composite, op).is_none() {
        return None;
    }
    let scalar = Shape::scalar(lane_shape(site, site.type_of(left))?.scalar);
    let Kernel::Binary(_) = eval::core(op, site.shape()?, &[scalar; 2])? else {
        return None;
    };
    if site.policy.float_rules(site, inner) != site.policy.float_rules(site, site.inst) {
        return None;
    }
    let mut has_scalar = false;
    let mut component = |vector: Id| -> Option<Term> {
        if let Some(constant) = Folded::of(site, vector) {
            return constant.part(site, lane).map(Term::from);
        }
        Some(match source(site, vector, &[lane]) {
            Some(PartSource::Part(scalar, inside)) if inside.is_empty() => {
                has_scalar = true;
                scalar.into()
            }
            _ => Term::extract(site.scalar_type(site.type_of(vector)), vector, &[lane]),
        })
    };
    let (x, y) = (component(left)?, component(right)?);
    has_scalar.then(|| site.binary(op, x, y))
}
