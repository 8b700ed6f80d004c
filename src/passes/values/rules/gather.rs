//! Rebuilds a vector that inserts, extracts, constructs and shuffles assemble, in fewer instructions.

use smallvec::SmallVec;

use super::Site;
use super::composite::{PartSource, source};
use super::rule::{Rule, rule};
use crate::grammar::Op;
use crate::ir::{Id, Inst, Type, View};
use crate::passes::values::folded::Folded;
use crate::passes::values::term::Term;

#[rustfmt::skip]
pub(super) const RULE: Rule = rule(
    "rebuild-vector", "assembles a vector in fewer instructions",
    &[Op::CompositeInsert, Op::CompositeConstruct, Op::VectorShuffle], gather,
).full();

const MAX_WIDTH: u32 = 4;

/// How many instructions back a lane is followed.
const MAX_DEPTH: usize = 8;

/// Where one lane of the vector comes from.
#[derive(Clone, PartialEq)]
enum LaneSource {
    Undefined,
    Constant(Folded),
    Scalar(Id),
    /// A lane of another vector, and an instruction that already extracts it.
    Lane {
        vector: Id,
        index: u32,
        extracted: Option<Id>,
    },
}

impl LaneSource {
    fn of(site: &Site<'_>, mut vector: Id, mut index: u32) -> LaneSource {
        for _ in 0..MAX_DEPTH {
            if let Some(constant) =
                Folded::of(site, vector).and_then(|whole| whole.part(site, index))
            {
                return LaneSource::Constant(constant);
            }
            match source(site, vector, &[index]) {
                Some(PartSource::Undefined) => return LaneSource::Undefined,
                Some(PartSource::Part(from, path)) => match path[..] {
                    [lane] => (vector, index) = (from, lane),
                    _ => return LaneSource::of_scalar(site, from),
                },
                None => break,
            }
        }
        LaneSource::Lane {
            vector,
            index,
            extracted: None,
        }
    }

    fn of_scalar(site: &Site<'_>, scalar: Id) -> LaneSource {
        match site.view_of(scalar) {
            View::CompositeExtract {
                composite,
                indices: &[index],
            } if site.width(composite) > Some(1) => LaneSource::Lane {
                vector: composite,
                index,
                extracted: Some(scalar),
            },
            _ if site.op_of(scalar) == Op::Undef => LaneSource::Undefined,
            _ => Folded::of(site, scalar).map_or(LaneSource::Scalar(scalar), LaneSource::Constant),
        }
    }

    fn vector(&self) -> Option<Id> {
        if let LaneSource::Lane { vector, .. } = self {
            Some(*vector)
        } else {
            None
        }
    }

    /// Whether lane `lane` of `of` can stand for this one.
    fn is_lane(&self, of: Id, lane: u32) -> bool {
        *self == LaneSource::Undefined
            || matches!(*self, LaneSource::Lane { vector, index, .. } if vector == of && index == lane)
    }

    fn as_scalar(&self, ty: Id) -> Term {
        match *self {
            LaneSource::Undefined => Term::Undef(ty),
            LaneSource::Constant(ref constant) => constant.clone().into(),
            LaneSource::Scalar(id)
            | LaneSource::Lane {
                extracted: Some(id),
                ..
            } => id.into(),
            LaneSource::Lane { vector, index, .. } => Term::extract(ty, vector, &[index]),
        }
    }
}

fn gather(site: &Site<'_>) -> Option<Term> {
    let Type::Vector {
        component,
        count: count @ ..=MAX_WIDTH,
    } = site.ty(site.result_ty)
    else {
        return None;
    };
    if !site
        .id_operands(site.inst)
        .any(|id| is_plumbing(site.op_of(id)) && site.owns(id))
    {
        return None;
    }
    site.shape()
        .filter(|shape| site.policy.allows_constants(shape.scalar))?;
    let lanes: SmallVec<[LaneSource; 4]> = (0..count)
        .map(|index| LaneSource::of(site, site.result(site.inst), index))
        .collect();
    let ways = [
        as_update(site, &lanes, component),
        as_shuffle(site, &lanes, component),
        as_construct(site, &lanes, component),
    ];
    let scored = ways
        .into_iter()
        .flatten()
        .map(|term| (saving(site, &term), term));
    scored
        .filter(|&(saving, _)| saving > 0)
        .min_by_key(|&(saving, _)| -saving)
        .map(|(_, term)| term)
}

/// Another vector, with one lane changed at most.
fn as_update(site: &Site<'_>, lanes: &[LaneSource], component: Id) -> Option<Term> {
    lanes
        .iter()
        .filter_map(LaneSource::vector)
        .filter(|&base| site.type_of(base) == site.result_ty)
        .find_map(|base| {
            let mut changed = (0..)
                .zip(lanes)
                .filter(|&(index, lane)| !lane.is_lane(base, index));
            let Some((index, lane)) = changed.next() else {
                return Some(base.into());
            };
            let is_only = changed.next().is_none();
            is_only.then(|| {
                Term::indexed(
                    Op::CompositeInsert,
                    site.result_ty,
                    [lane.as_scalar(component), base.into()],
                    &[index],
                )
            })
        })
}

/// A shuffle of two vectors, or of one and a constant.
fn as_shuffle(site: &Site<'_>, lanes: &[LaneSource], component: Id) -> Option<Term> {
    let first = lanes.iter().find_map(LaneSource::vector)?;
    let second = lanes
        .iter()
        .filter_map(LaneSource::vector)
        .find(|&vector| vector != first);
    let split = site.width(first)?;
    let components = (0..).zip(lanes).map(|(position, lane)| match *lane {
        LaneSource::Undefined => Some(0),
        LaneSource::Lane { vector, index, .. } if vector == first => Some(index),
        LaneSource::Lane { vector, index, .. } if Some(vector) == second => Some(split + index),
        LaneSource::Constant(_) if second.is_none() => Some(split + position),
        _ => None,
    });
    let components: SmallVec<[u32; 4]> = components.collect::<Option<_>>()?;
    let constant = |lane: &LaneSource| {
        if let LaneSource::Constant(constant) = lane {
            Some(constant.clone())
        } else {
            None
        }
    };
    let other = match lanes.iter().find_map(constant) {
        Some(filler) if filler.ty(site) == component => {
            let parts = lanes
                .iter()
                .map(|lane| constant(lane).unwrap_or_else(|| filler.clone()));
            Folded::composite(site.result_ty, parts.collect())?.into()
        }
        _ => second.unwrap_or(first).into(),
    };
    Some(Term::indexed(
        Op::VectorShuffle,
        site.result_ty,
        [first.into(), other],
        &components,
    ))
}

/// A construct in which each run of lanes from one vector is one constituent.
fn as_construct(site: &Site<'_>, lanes: &[LaneSource], component: Id) -> Option<Term> {
    let runs = lanes.chunk_by(|a, b| a.vector().is_some() && a.vector() == b.vector());
    let parts: Vec<Term> = runs
        .map(|run| {
            let (Some(vector), 2..) = (run[0].vector(), run.len()) else {
                return run[0].as_scalar(component);
            };
            let indices = run.iter().filter_map(|lane| {
                if let LaneSource::Lane { index, .. } = lane {
                    Some(*index)
                } else {
                    None
                }
            });
            if site
                .width(vector)
                .is_some_and(|width| indices.clone().eq(0..width))
            {
                vector.into()
            } else {
                Term::Swizzle(vector, indices.collect())
            }
        })
        .collect();
    (parts.len() > 1).then_some(Term::Op(Op::CompositeConstruct, site.result_ty, parts))
}

fn is_plumbing(op: Op) -> bool {
    matches!(
        op,
        Op::CompositeExtract | Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle
    )
}

/// How many instructions fewer there are with `term` in the place of this one.
fn saving(site: &Site<'_>, term: &Term) -> i32 {
    let mut kept = SmallVec::new();
    let added = cost(term, &mut kept);
    1 + freed(site, site.inst, &kept, 0) - added
}

/// The instructions in `term`. The ids that it uses go to `kept`.
fn cost(term: &Term, kept: &mut SmallVec<[Id; 8]>) -> i32 {
    match term {
        Term::Id(id) => {
            kept.push(*id);
            0
        }
        Term::Swizzle(vector, _) => {
            kept.push(*vector);
            1
        }
        Term::Op(_, _, operands) => {
            1 + operands
                .iter()
                .map(|operand| cost(operand, kept))
                .sum::<i32>()
        }
        _ => 0,
    }
}

/// The instructions that serve only `user`, and that are not `kept`.
fn freed(site: &Site<'_>, user: Inst, kept: &[Id], depth: u32) -> i32 {
    let mut seen: SmallVec<[Id; 4]> = SmallVec::new();
    let mut count = 0;
    for id in site
        .id_operands(user)
        .take(MAX_WIDTH as usize)
        .filter(|_| depth < MAX_WIDTH)
    {
        let goes = is_plumbing(site.op_of(id))
            && !kept.contains(&id)
            && site.users(id).all(|other| other == user);
        if let Some(inst) = site.def(id).filter(|_| goes && !seen.contains(&id)) {
            seen.push(id);
            count += 1 + freed(site, inst, kept, depth + 1);
        }
    }
    count
}
