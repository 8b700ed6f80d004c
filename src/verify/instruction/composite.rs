//! Building composites and taking them apart.

use super::arithmetic::matrix;
use super::{computable, within_limit};
use crate::grammar::{Capability, Op};
use crate::ir::{Id, Module, Type};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::facts::Lanes;
use crate::verify::want::*;

/// The most indices that one instruction may have.
pub(super) const MAX_INDICES: usize = 255;
/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;
const VECTOR: Want = sized(Class::Plain, Size::Vector);

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::VectorExtractDynamic => {
            c.signature((ANY, &[VECTOR, INT]))?;
            c.result_is(c.of(c.type_of(0)).component)
        }
        Op::VectorInsertDynamic => c.signature((VECTOR, &[SAME, Want::Component, INT])),
        Op::VectorShuffle => shuffle(c),
        Op::CompositeConstruct => construct(c),
        Op::CompositeExtract => c.result_is(part_at(c, c.type_of(0), c.words(1))?),
        Op::CompositeInsert => {
            c.has_type(c.id(1), c.ty)?;
            c.has_type(c.id(0), part_at(c, c.ty, c.words(2))?)
        }
        Op::CopyObject => {
            ensure!(c.module.ty(c.ty) != Type::Void, "a value cannot be void");
            c.has_type(c.id(0), c.ty)
        }
        Op::CopyLogical => copy_logical(c),
        Op::Transpose => {
            ensure!(
                matrix(c, c.ty)? == matrix(c, c.type_of(0))?.transposed(),
                "the transpose of {} does not have type {}",
                c.id(0),
                c.ty
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The type of part `index` of `ty`, which must have such a part.
pub(super) fn part(module: &Module, ty: Id, index: u32) -> Checked<Id> {
    ensure!(
        module
            .member_count(ty)
            .is_none_or(|count| u64::from(index) < count),
        "the type {} has no part {}",
        ty,
        index
    );
    element(module, ty, index)
}

/// Like [`part`], but only a struct limits the index.
pub(super) fn element(module: &Module, ty: Id, index: u32) -> Checked<Id> {
    match (module.member_type(ty, index), module.def(ty)) {
        (Some(part), _) => Ok(part),
        (_, Some(def)) if module.op(def) == Op::TypeTensorARM => Ok(module.id(def, 0)),
        _ => fault!("the type {} has no part {}", ty, index),
    }
}

fn part_at(c: &Check<'_>, ty: Id, indices: &[u32]) -> Checked<Id> {
    ensure!(!indices.is_empty(), "it needs an index");
    within_limit(indices.len(), MAX_INDICES, "indices")?;
    let mut indices = indices.iter();
    indices.try_fold(ty, |ty, &index| part(c.module, ty, index))
}

fn shuffle(c: &Check<'_>) -> Checked {
    c.signature((VECTOR, &[VECTOR, VECTOR]))?;
    let components = c.words(2);
    has_parts(
        c,
        c.of(c.ty).lanes.count().map(u64::from),
        components.len() as u64,
    )?;
    let mut available = Some(0);
    for source in [c.id(0), c.id(1)] {
        let vector = c.of(c.module.type_of(source));
        ensure!(
            vector.component == c.of(c.ty).component,
            "{} and the result differ in their component type",
            source
        );
        available = available
            .zip(vector.lanes.count())
            .map(|(sum, count)| sum + u64::from(count));
    }
    for &component in components {
        ensure!(
            component == UNDEFINED_COMPONENT
                || available.is_none_or(|count| u64::from(component) < count),
            "the two vectors have no component {}",
            component
        );
    }
    Ok(())
}

fn has_parts(c: &Check<'_>, expected: Option<u64>, given: u64) -> Checked {
    if let Some(expected) = expected {
        ensure!(
            given == expected,
            "the type {} has {} parts, but {} are given",
            c.ty,
            expected,
            given
        );
    }
    Ok(())
}

fn construct(c: &Check<'_>) -> Checked {
    computable(c)?;
    let result = c.of(c.ty);
    if !matches!(result.lanes, Lanes::Vector(_) | Lanes::Open) {
        return constituents(c);
    }
    ensure!(
        c.count() > 1 || result.lanes == Lanes::Open || c.facts.has(Capability::LongVectorEXT),
        "a vector needs at least two constituents"
    );
    let mut given = Some(0);
    for value in c.ids(0) {
        let part = c.of(c.module.type_of(value));
        ensure!(
            part.component == result.component && part.lanes != Lanes::CooperativeMatrix,
            "{} and the result differ in their component type",
            value
        );
        given = given
            .zip(part.lanes.count())
            .map(|(sum, count)| sum + u64::from(count));
    }
    given.map_or(Ok(()), |given| {
        has_parts(c, c.module.member_count(c.ty), given)
    })
}

/// Requires one operand of the right type for each part of the result.
pub(super) fn constituents(c: &Check<'_>) -> Checked {
    if c.module.op_of(c.ty) == Op::TypeTensorARM {
        return Ok(());
    }
    has_parts(c, c.module.member_count(c.ty), c.count() as u64)?;
    (0..)
        .zip(c.ids(0))
        .try_for_each(|(index, value)| c.has_type(value, part(c.module, c.ty, index)?))
}

fn copy_logical(c: &Check<'_>) -> Checked {
    let module = c.module;
    ensure!(
        c.ty != c.type_of(0),
        "{} already has the result type",
        c.id(0)
    );
    let mut compared = c.facts.logical_matches.borrow_mut();
    let mut pending = vec![(c.ty, c.type_of(0))];
    while let Some((a, b)) = pending.pop() {
        if a == b || !compared.insert((a, b)) {
            continue;
        }
        match (module.ty(a), module.ty(b)) {
            (Type::Array { element: x, .. }, Type::Array { element: y, .. })
                if module.member_count(a) == module.member_count(b) =>
            {
                pending.push((x, y));
            }
            (Type::Struct { members: x }, Type::Struct { members: y }) if x.len() == y.len() => {
                pending.extend(x.iter().zip(y.iter()));
            }
            _ => return fault!("the types {} and {} do not match logically", a, b),
        }
    }
    Ok(())
}
