//! Taking composites apart and putting them together.

use smallvec::{SmallVec, smallvec};

use super::Site;
use super::rule::{Rule, rule};
use super::site::MAX_CHAIN;
use crate::analysis::Law;
use crate::grammar::Op;
use crate::ir::{Id, Ids, Type, View, ops};
use crate::passes::values::evaluate::NO_SOURCE;
use crate::passes::values::folded::Folded;
use crate::passes::values::term::Term;

const EXTRACT: &[Op] = &[Op::CompositeExtract];
const INSERT: &[Op] = &[Op::CompositeInsert];

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("trace-extract", "takes a part from where it was put into the composite", EXTRACT, trace_extract),
    rule("extract-before-copy", "takes a part from the source of an OpCopyLogical", EXTRACT, extract_of_logical_copy),
    rule("extract-before-mix", "takes a lane whose weight is 0 or 1 from that end of a mix", EXTRACT, extract_of_mix).by(Law::Finite),
    rule("merge-extracts", "turns two extracts into one", EXTRACT, merge_extracts).full(),
    rule("drop-reinsertion", "drops the insert of a part where it was extracted", INSERT, reinserted),
    rule("merge-inserts", "turns inserts that set a whole composite into a construct", INSERT, complete_inserts),
    rule("overwrite-part", "drops the part that an insert overwrites from what it inserts into", INSERT, overwrite).full(),
    rule("drop-reassembly", "uses a composite in place of one rebuilt from its own parts", &[Op::CompositeConstruct], reassembled),
    rule("constant-index", "makes a dynamic extract or insert with a constant index a static one",
        &[Op::VectorExtractDynamic, Op::VectorInsertDynamic], constant_index),
];

type LiteralIndices = SmallVec<[u32; 4]>;

/// Where a part of a composite comes from, one instruction back.
pub(super) enum PartSource {
    Part(Id, LiteralIndices),
    Undefined,
}

/// Looks through the instruction that defines `composite` for the part at `path`.
pub(super) fn source(site: &Site<'_>, composite: Id, path: &[u32]) -> Option<PartSource> {
    let (&index, rest) = path.split_first()?;
    let inst = site.def(composite)?;
    match site.view(inst) {
        View::CompositeInsert {
            object,
            composite,
            indices,
        } => match path.strip_prefix(indices) {
            Some(inside) => Some(PartSource::Part(object, inside.into())),
            // The part is the inserted object together with more.
            None if indices.starts_with(path) => None,
            None => Some(PartSource::Part(composite, path.into())),
        },
        View::VectorShuffle {
            first,
            second,
            components,
        } => Some(match *components.get(index as usize)? {
            NO_SOURCE => PartSource::Undefined,
            component if component < site.width(first)? => {
                PartSource::Part(first, smallvec![component])
            }
            component => PartSource::Part(second, smallvec![component - site.width(first)?]),
        }),
        _ => match site.op(inst) {
            Op::Undef => Some(PartSource::Undefined),
            Op::CompositeConstructReplicateEXT => Some(PartSource::Part(
                site.get::<ops::AnyReplicate>(inst)?.value,
                rest.into(),
            )),
            _ => {
                let ops::AnyComposite { constituents } = site.get(inst)?;
                constituent(site, site.result_type(inst), constituents, index, rest)
            }
        },
    }
}

fn constituent(
    site: &Site<'_>,
    ty: Id,
    parts: Ids<'_>,
    mut index: u32,
    rest: &[u32],
) -> Option<PartSource> {
    match site.ty(ty) {
        Type::Vector { .. } => {}
        Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => {
            return Some(PartSource::Part(parts.get(index as usize)?, rest.into()));
        }
        _ => return None,
    }
    for part in parts.iter() {
        match site.width(part)? {
            1 if index == 0 => return Some(PartSource::Part(part, LiteralIndices::new())),
            width if index < width => return Some(PartSource::Part(part, smallvec![index])),
            width => index -= width,
        }
    }
    None
}

/// Extracts a part from where it was put in, past inserts, constructs and shuffles.
fn trace_extract(site: &Site<'_>) -> Option<Term> {
    let ops::CompositeExtract { composite, indices } = site.named()?;
    let mut found = source(site, composite, indices)?;
    for _ in 0..MAX_CHAIN {
        let PartSource::Part(composite, path) = found else {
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
fn extract_of_logical_copy(site: &Site<'_>) -> Option<Term> {
    let ops::CompositeExtract { composite, indices } = site.named()?;
    let ops::CopyLogical { operand } = site.get_def(composite)?;
    let ty = site.part_type(site.type_of(operand), indices)?;
    (ty == site.result_ty).then(|| Term::extract(ty, operand, indices))
}

/// Extracts from one end of a mix, in a lane whose weight is 0 or 1.
fn extract_of_mix(site: &Site<'_>) -> Option<Term> {
    let ops::CompositeExtract {
        composite,
        indices: path,
    } = site.named()?;
    let (_, mix) = site.inner_glsl(composite)?;
    let ops::glsl::FMix { x, y, a: weights } = site.get(mix)?;
    let weight = match source(site, weights, path) {
        Some(PartSource::Part(weight, inside)) if inside.is_empty() => site.lanes(weight)?,
        _ => Folded::of(site, weights)?
            .part(site, *path.first()?)?
            .lanes(site)?,
    };
    let (end, _) = [(x, 0), (y, 1)]
        .into_iter()
        .find(|&(_, number)| weight.is(number))?;
    Some(Term::extract(site.result_ty, end, path))
}

/// Two extracts in a row become one.
fn merge_extracts(site: &Site<'_>) -> Option<Term> {
    let outer: ops::CompositeExtract = site.named()?;
    let inner: ops::CompositeExtract = site.get_def(outer.composite)?;
    let path = || [inner.indices, outer.indices].concat();
    site.owns(outer.composite)
        .then(|| Term::extract(site.result_ty, inner.composite, &path()))
}

/// A dynamic extract or insert whose index is constant.
fn constant_index(site: &Site<'_>) -> Option<Term> {
    let lane = |vector, index| {
        site.constant_index(index)
            .filter(|&lane| Some(lane) < site.width(vector))
    };
    if let Some(ops::VectorExtractDynamic { vector, index }) = site.named() {
        return Some(Term::extract(
            site.result_ty,
            vector,
            &[lane(vector, index)?],
        ));
    }
    let ops::VectorInsertDynamic {
        vector,
        component,
        index,
    } = site.named()?;
    Some(Term::indexed(
        Op::CompositeInsert,
        site.result_ty,
        [component.into(), vector.into()],
        &[lane(vector, index)?],
    ))
}

/// A construct of all the parts of one composite, in order, is that composite.
fn reassembled(site: &Site<'_>) -> Option<Term> {
    let ops::CompositeConstruct {
        constituents: parts,
    } = site.named()?;
    let View::CompositeExtract {
        composite,
        indices: [prefix @ .., 0],
    } = site.view_of(parts.get(0)?)
    else {
        return None;
    };
    let is_in_order = (0..).zip(parts.iter()).all(|(position, part)| {
        matches!(site.view_of(part), View::CompositeExtract { composite: from, indices }
            if from == composite && indices.split_last() == Some((&position, prefix)))
    });
    let ty = site.part_type(site.type_of(composite), prefix)?;
    let is_whole = ty == site.result_ty && site.member_count(ty) == Some(parts.len() as u64);
    (is_in_order && is_whole).then(|| Term::extract(ty, composite, prefix))
}

/// Inserting a part where it was extracted from changes nothing.
fn reinserted(site: &Site<'_>) -> Option<Term> {
    let ops::CompositeInsert {
        object,
        composite,
        indices,
    } = site.named()?;
    let extracted = View::CompositeExtract { composite, indices };
    (site.view_of(object) == extracted).then_some(composite.into())
}

/// Inserts that set every part of a composite become a construct.
fn complete_inserts(site: &Site<'_>) -> Option<Term> {
    let last: ops::CompositeInsert = site.named()?;
    site.get_def::<ops::CompositeInsert>(last.composite)?;
    let (_, prefix) = last.indices.split_last()?;
    let ty = site.part_type(site.result_ty, prefix)?;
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
                    [whole, last.composite.into()],
                    prefix,
                ),
            });
        }
    }
    None
}

/// An insert into a construct or an insert that has no other use, and whose part it overwrites.
fn overwrite(site: &Site<'_>) -> Option<Term> {
    let ops::CompositeInsert {
        object,
        composite: target,
        indices: path,
    } = site.named()?;
    match (site.view_of(target), path) {
        (
            View::CompositeInsert {
                composite, indices, ..
            },
            _,
        ) if indices.starts_with(path) => {
            site.with_field(ops::CompositeInsert::composite, composite.into())
        }
        (View::CompositeConstruct { parts }, &[index])
            if parts.len() <= MAX_CHAIN && site.owns(target) =>
        {
            site.member_count(site.result_ty)
                .filter(|&count| count == parts.len() as u64)?;
            let parts = (0..)
                .zip(parts.iter())
                .map(|(at, part)| if at == index { object } else { part }.into());
            Some(Term::Op(
                Op::CompositeConstruct,
                site.result_ty,
                parts.collect(),
            ))
        }
        _ => None,
    }
}
