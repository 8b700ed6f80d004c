//! Building composites and taking them apart.

use super::arithmetic::matrix;
use super::{computable, within_limit};
use crate::analysis::Components;
use crate::grammar::{Capability, Op};
use crate::ir::{Id, Module, Type, ops};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::want::*;

/// The most indices that one instruction may have.
pub(super) const MAX_INDICES: usize = 255;
/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;
const VECTOR: Want = sized(Class::Plain, Size::Vector);

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::VectorExtractDynamic => {
            let ops::VectorExtractDynamic { vector, .. } = c.view()?;
            c.signature((ANY, &[VECTOR, INT]))?;
            c.result_is(c.shape(vector).component)
        }
        Op::VectorInsertDynamic => c.signature((VECTOR, &[SAME, Want::Component, INT])),
        Op::VectorShuffle => shuffle(c),
        Op::CompositeConstruct => construct(c),
        Op::CompositeExtract => {
            let ops::CompositeExtract { composite, indices } = c.view()?;
            c.result_is(part_at(c, c.type_of(composite), indices)?)
        }
        Op::CompositeInsert => {
            let insert: ops::CompositeInsert = c.view()?;
            c.has_type(insert.composite, c.ty)?;
            c.has_type(insert.object, part_at(c, c.ty, insert.indices)?)
        }
        Op::CopyObject => {
            ensure!(c.module.ty(c.ty) != Type::Void, VoidValue);
            c.has_type(c.view::<ops::CopyObject>()?.operand, c.ty)
        }
        Op::CopyLogical => copy_logical(c),
        Op::Transpose => {
            let ops::Transpose { matrix: operand } = c.view()?;
            ensure!(
                matrix(c, c.ty)? == matrix(c, c.type_of(operand))?.transposed(),
                TransposeType {
                    matrix: operand,
                    ty: c.ty
                }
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
        NoSuchPart { ty, index }
    );
    element(module, ty, index)
}

/// Like [`part`], but only a struct limits the index.
pub(super) fn element(module: &Module, ty: Id, index: u32) -> Checked<Id> {
    let of_tensor = || Some(module.get_def::<ops::TypeTensorARM>(ty)?.element_type);
    match module.member_type(ty, index).or_else(of_tensor) {
        Some(part) => Ok(part),
        None => fault!(NoSuchPart { ty, index }),
    }
}

fn part_at(c: &Check<'_>, ty: Id, indices: &[u32]) -> Checked<Id> {
    ensure!(!indices.is_empty(), NoIndex);
    within_limit(indices.len(), MAX_INDICES, "indices")?;
    let mut indices = indices.iter();
    indices.try_fold(ty, |ty, &index| part(c.module, ty, index))
}

fn shuffle(c: &Check<'_>) -> Checked {
    let ops::VectorShuffle {
        vector_1,
        vector_2,
        components,
    } = c.view()?;
    c.signature((VECTOR, &[VECTOR, VECTOR]))?;
    has_parts(
        c,
        c.of(c.ty).components.count().map(u64::from),
        components.len() as u64,
    )?;
    let mut available = Some(0);
    for source in [vector_1, vector_2] {
        let vector = c.shape(source);
        ensure!(
            vector.component == c.of(c.ty).component,
            ComponentType { value: source }
        );
        available = available
            .zip(vector.components.count())
            .map(|(sum, count)| sum + u64::from(count));
    }
    for &component in components {
        ensure!(
            component == UNDEFINED_COMPONENT
                || available.is_none_or(|count| u64::from(component) < count),
            ShuffleComponent { component }
        );
    }
    Ok(())
}

fn has_parts(c: &Check<'_>, expected: Option<u64>, given: u64) -> Checked {
    if let Some(expected) = expected {
        ensure!(
            given == expected,
            PartCount {
                ty: c.ty,
                expected,
                found: given
            }
        );
    }
    Ok(())
}

fn construct(c: &Check<'_>) -> Checked {
    let ops::CompositeConstruct {
        constituents: parts,
    } = c.view()?;
    computable(c)?;
    let result = c.of(c.ty);
    if !matches!(
        result.components,
        Components::Vector(_) | Components::OpenVector
    ) {
        return constituents(c);
    }
    ensure!(
        parts.len() > 1
            || result.components == Components::OpenVector
            || c.features.has(Capability::LongVectorEXT),
        OneConstituent
    );
    let mut given = Some(0);
    for value in parts.iter() {
        let part = c.shape(value);
        ensure!(
            part.component == result.component && part.components != Components::CooperativeMatrix,
            ComponentType { value }
        );
        given = given
            .zip(part.components.count())
            .map(|(sum, count)| sum + u64::from(count));
    }
    given.map_or(Ok(()), |given| {
        has_parts(c, c.module.member_count(c.ty), given)
    })
}

/// Requires one operand of the right type for each part of the result.
pub(super) fn constituents(c: &Check<'_>) -> Checked {
    let ops::AnyComposite { constituents } = c.view()?;
    if c.module.op_of(c.ty) == Op::TypeTensorARM {
        return Ok(());
    }
    has_parts(c, c.module.member_count(c.ty), constituents.len() as u64)?;
    (0..)
        .zip(constituents.iter())
        .try_for_each(|(index, value)| c.has_type(value, part(c.module, c.ty, index)?))
}

fn copy_logical(c: &Check<'_>) -> Checked {
    let ops::CopyLogical { operand } = c.view()?;
    ensure!(
        c.ty != c.type_of(operand),
        CopyLogicalSameType { value: operand }
    );
    match_logically(c, c.ty, c.type_of(operand))
}

/// Requires two types to have the same parts, whatever their decorations.
pub(super) fn match_logically(c: &Check<'_>, to: Id, from: Id) -> Checked {
    let (module, mut compared) = (c.module, c.logical_matches.borrow_mut());
    let mut pending = vec![(to, from)];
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
            _ => return fault!(CopyLogicalMismatch { to: a, from: b }),
        }
    }
    Ok(())
}
