//! Taking composites apart and putting them together.

use smallvec::{SmallVec, smallvec};

use super::Site;
use super::site::MAX_CHAIN;
use crate::grammar::{Glsl, Op};
use crate::ir::{Id, Ids, Type, View};
use crate::passes::values::evaluate::NO_SOURCE;
use crate::passes::values::folded::Folded;
use crate::passes::values::term::Term;

type Path = SmallVec<[u32; 4]>;

/// Where a part of a composite comes from, one instruction back.
pub(super) enum Source {
    Part(Id, Path),
    Undefined,
}

/// Looks through the instruction that defines `composite` for the part at `path`.
pub(super) fn source(site: &Site<'_>, composite: Id, path: &[u32]) -> Option<Source> {
    let (&index, rest) = path.split_first()?;
    let inst = site.def(composite)?;
    match site.view(inst) {
        View::CompositeInsert {
            object,
            composite,
            indices,
        } => match path.strip_prefix(indices) {
            Some(inside) => Some(Source::Part(object, inside.into())),
            // The part is the inserted object together with more.
            None if indices.starts_with(path) => None,
            None => Some(Source::Part(composite, path.into())),
        },
        View::CompositeConstruct { parts } => {
            constituent(site, site.result_type(inst), parts, index, rest)
        }
        View::VectorShuffle {
            first,
            second,
            components,
        } => Some(match *components.get(index as usize)? {
            NO_SOURCE => Source::Undefined,
            component if component < site.width(first)? => {
                Source::Part(first, smallvec![component])
            }
            component => Source::Part(second, smallvec![component - site.width(first)?]),
        }),
        _ => match site.op(inst) {
            Op::Undef => Some(Source::Undefined),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                constituent(site, site.result_type(inst), site.ids(inst, 0), index, rest)
            }
            Op::CompositeConstructReplicateEXT => Some(Source::Part(site.id(inst, 0), rest.into())),
            _ => None,
        },
    }
}

fn constituent(
    site: &Site<'_>,
    ty: Id,
    parts: Ids<'_>,
    mut index: u32,
    rest: &[u32],
) -> Option<Source> {
    match site.ty(ty) {
        Type::Vector { .. } => {}
        Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => {
            return Some(Source::Part(parts.get(index as usize)?, rest.into()));
        }
        _ => return None,
    }
    for part in parts.iter() {
        match site.width(part)? {
            1 if index == 0 => return Some(Source::Part(part, Path::new())),
            width if index < width => return Some(Source::Part(part, smallvec![index])),
            width => index -= width,
        }
    }
    None
}

/// Extracts a part from where it was put in, past inserts, constructs and shuffles.
pub(super) fn trace_extract(site: &Site<'_>) -> Option<Term> {
    let mut found = source(site, site.a, site.literals(site.inst, 1))?;
    for _ in 0..MAX_CHAIN {
        let Source::Part(composite, path) = found else {
            return Some(Term::Undef(site.result_ty));
        };
        match source(site, composite, &path) {
            Some(earlier) => found = earlier,
            None => return Some(Term::extract(site.result_ty, composite, &path)),
        }
    }
    None
}

/// Extracts from the source of an `OpCopyLogical`, when the part has the same type in both.
pub(super) fn extract_of_logical_copy(site: &Site<'_>) -> Option<Term> {
    let original = site.id(
        site.def(site.a)
            .filter(|&inst| site.op(inst) == Op::CopyLogical)?,
        0,
    );
    let path = site.literals(site.inst, 1);
    let ty = path.iter().try_fold(site.type_of(original), |ty, &index| {
        site.member_type(ty, index)
    })?;
    (ty == site.result_ty).then(|| Term::extract(ty, original, path))
}

/// Extracts from one end of a mix, in a lane whose weight is 0 or 1.
pub(super) fn extract_of_mix(site: &Site<'_>) -> Option<Term> {
    let (_, mix) = site
        .inner_glsl(site.a)
        .filter(|&(op, _)| op == Glsl::FMix)?;
    let path = site.literals(site.inst, 1);
    let weights = site.id(mix, 4);
    let weight = match source(site, weights, path) {
        Some(Source::Part(weight, inside)) if inside.is_empty() => site.lanes(weight)?,
        _ => Folded::of(site, weights)?
            .part(site, *path.first()?)?
            .lanes(site)?,
    };
    let end = [0, 1].into_iter().position(|number| weight.is(number))?;
    Some(Term::extract(site.result_ty, site.id(mix, 2 + end), path))
}

/// Two extracts in a row become one.
pub(super) fn merge_extracts(site: &Site<'_>) -> Option<Term> {
    let View::CompositeExtract { composite, indices } = site.view_of(site.a) else {
        return None;
    };
    let path = || [indices, site.literals(site.inst, 1)].concat();
    site.owns(site.a)
        .then(|| Term::extract(site.result_ty, composite, &path()))
}

/// A dynamic extract or insert whose index is constant.
pub(super) fn constant_index(site: &Site<'_>) -> Option<Term> {
    let last = site.operand_count(site.inst).checked_sub(1)?;
    let index = site
        .constant_index(site.id(site.inst, last))
        .filter(|&index| Some(index) < site.width(site.a))?;
    Some(match site.opcode {
        Op::VectorExtractDynamic => Term::extract(site.result_ty, site.a, &[index]),
        _ => Term::indexed(
            Op::CompositeInsert,
            site.result_ty,
            [site.b.into(), site.a.into()],
            &[index],
        ),
    })
}

/// A construct of all the parts of one composite, in order, is that composite.
pub(super) fn reassembled(site: &Site<'_>) -> Option<Term> {
    let View::CompositeExtract {
        composite,
        indices: [prefix @ .., 0],
    } = site.view_of(site.a)
    else {
        return None;
    };
    let parts = site.ids(site.inst, 0);
    let is_in_order = (0..).zip(parts.iter()).all(|(position, part)| {
        matches!(site.view_of(part), View::CompositeExtract { composite: from, indices }
            if from == composite && indices.split_last() == Some((&position, prefix)))
    });
    let ty = prefix
        .iter()
        .try_fold(site.type_of(composite), |ty, &index| {
            site.member_type(ty, index)
        })?;
    let is_whole = ty == site.result_ty && site.member_count(ty) == Some(parts.len() as u64);
    (is_in_order && is_whole).then(|| Term::extract(ty, composite, prefix))
}

/// Inserting a part where it was extracted from changes nothing.
pub(super) fn reinserted(site: &Site<'_>) -> Option<Term> {
    let extracted = View::CompositeExtract {
        composite: site.b,
        indices: site.literals(site.inst, 2),
    };
    (site.view_of(site.a) == extracted).then_some(site.b.into())
}

/// Inserts that set every part of a composite become a construct.
pub(super) fn complete_inserts(site: &Site<'_>) -> Option<Term> {
    site.def(site.b)
        .filter(|&inst| site.op(inst) == Op::CompositeInsert)?;
    let (_, prefix) = site.literals(site.inst, 2).split_last()?;
    let ty = prefix
        .iter()
        .try_fold(site.result_ty, |ty, &index| site.member_type(ty, index))?;
    let mut missing = site
        .member_count(ty)
        .filter(|&count| count <= MAX_CHAIN as u64)? as usize;
    let mut parts: SmallVec<[Id; 16]> = smallvec![Id::NONE; missing];
    let mut current = site.result(site.inst);
    // Most chains that are longer than this only overwrite the same few parts.
    for _ in 0..2 * parts.len() {
        let View::CompositeInsert {
            object,
            composite,
            indices,
        } = site.view_of(current)
        else {
            return None;
        };
        current = composite;
        match indices.strip_prefix(prefix) {
            Some(&[index, ref deeper @ ..]) => match parts.get_mut(index as usize)? {
                part if !part.is_none() => {}
                part if deeper.is_empty() => (*part, missing) = (object, missing - 1),
                _ => return None,
            },
            _ if prefix.starts_with(indices) => return None,
            _ => {}
        }
        if missing == 0 {
            let whole = Term::Op(
                Op::CompositeConstruct,
                ty,
                parts.into_iter().map(Term::Id).collect(),
            );
            return Some(match prefix {
                [] => whole,
                _ => Term::indexed(
                    Op::CompositeInsert,
                    site.result_ty,
                    [whole, site.b.into()],
                    prefix,
                ),
            });
        }
    }
    None
}

/// An insert into a construct or an insert that has no other use, and whose part it overwrites.
pub(super) fn overwrite(site: &Site<'_>) -> Option<Term> {
    let path = site.literals(site.inst, 2);
    match (site.view_of(site.b), path) {
        (
            View::CompositeInsert {
                composite, indices, ..
            },
            _,
        ) if indices.starts_with(path) => site.with_operand(1, composite.into()),
        (View::CompositeConstruct { parts }, &[index])
            if parts.len() <= MAX_CHAIN && site.owns(site.b) =>
        {
            site.member_count(site.result_ty)
                .filter(|&count| count == parts.len() as u64)?;
            let parts = (0..)
                .zip(parts.iter())
                .map(|(at, part)| if at == index { site.a } else { part }.into());
            Some(Term::Op(
                Op::CompositeConstruct,
                site.result_ty,
                parts.collect(),
            ))
        }
        _ => None,
    }
}
