//! Recognizing a value as a copy of some memory, however it was taken apart and put together.

use smallvec::SmallVec;

use crate::analysis::effects::is_plain_access;
use crate::analysis::{access_path, type_after};
use crate::grammar::Decoration;
use crate::ir::{Id, Inst, Module, View, ops};
use crate::passes::memory::accesses::has_memory_operands;

/// Values are traced through at most this many levels of instructions.
const MAX_DEPTH: u32 = 32;

/// One step into a composite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PathIndex {
    Id(Id),
    Literal(u32),
}

impl PathIndex {
    fn constant(self, module: &Module) -> Option<u32> {
        match self {
            PathIndex::Id(id) => module.constant_index(id),
            PathIndex::Literal(index) => Some(index),
        }
    }

    fn equals(self, module: &Module, other: PathIndex) -> bool {
        self == other
            || self
                .constant(module)
                .is_some_and(|index| other.constant(module) == Some(index))
    }
}

/// A variable, or a part of one.
#[derive(Clone, Debug)]
pub(super) struct Original {
    pub variable: Id,
    pub path: SmallVec<[PathIndex; 4]>,
    /// The load that read it, or its first member.
    pub load: Inst,
}

impl Original {
    /// The memory that `value` was loaded from. It has the same shape, but may have another type.
    pub fn of(module: &Module, value: Id) -> Option<Original> {
        trace(module, value, MAX_DEPTH)
    }

    pub fn ty(&self, module: &Module) -> Option<Id> {
        self.path
            .iter()
            .try_fold(module.pointee(self.variable)?, |ty, &index| match index {
                PathIndex::Id(id) => type_after(module, ty, [id]),
                PathIndex::Literal(index) => module.member_type(ty, index),
            })
    }

    fn is_member(&self, module: &Module, whole: &Original, index: u32) -> bool {
        let expected = whole
            .path
            .iter()
            .copied()
            .chain([PathIndex::Literal(index)]);
        self.variable == whole.variable
            && self.path.len() == whole.path.len() + 1
            && self
                .path
                .iter()
                .zip(expected)
                .all(|(step, expected)| step.equals(module, expected))
    }
}

fn trace(module: &Module, value: Id, depth: u32) -> Option<Original> {
    let (inst, depth) = (module.def(value)?, depth.checked_sub(1)?);
    match module.view(inst) {
        View::Load { pointer } => {
            let is_non_uniform = |&id: &Id| module.has_decoration(id, Decoration::NonUniform);
            let is_plain = !has_memory_operands(module, inst)
                && is_plain_access(module, inst)
                && !is_non_uniform(&value)
                && !module.lineage(pointer).ids.iter().any(is_non_uniform);
            let (variable, path) = access_path(module, pointer);
            is_plain.then(|| Original {
                variable,
                path: path.into_iter().map(PathIndex::Id).collect(),
                load: inst,
            })
        }
        View::CompositeExtract { composite, indices } => {
            let mut original = trace(module, composite, depth)?;
            original
                .path
                .extend(indices.iter().copied().map(PathIndex::Literal));
            Some(original)
        }
        View::CompositeConstruct { parts } => {
            reassembled(module, value, &parts.iter().collect::<Vec<_>>(), depth)
        }
        View::CompositeInsert { .. } => {
            reassembled(module, value, &inserted_parts(module, value)?, depth)
        }
        View::CopyObject { source } => trace(module, source, depth),
        _ => trace(module, module.get::<ops::CopyLogical>(inst)?.operand, depth),
    }
}

/// The members of `value`, if a run of inserts sets them all, in order.
fn inserted_parts(module: &Module, mut value: Id) -> Option<Vec<Id>> {
    let mut parts = Vec::new();
    for expected in (0..module.member_count(module.type_of(value))?).rev() {
        match module.view_of(value) {
            View::CompositeInsert {
                object,
                composite,
                indices: &[index],
            } if u64::from(index) == expected => {
                parts.push(object);
                value = composite;
            }
            _ => return None,
        }
    }
    parts.reverse();
    Some(parts)
}

/// The memory whose members, all of them and in order, are the `parts` of `value`.
fn reassembled(module: &Module, value: Id, parts: &[Id], depth: u32) -> Option<Original> {
    let (&first, rest) = parts.split_first()?;
    let mut whole = trace(module, first, depth)?;
    let count = Some(parts.len() as u64);
    let is_whole = whole.path.pop()?.constant(module) == Some(0)
        && module.member_count(whole.ty(module)?) == count
        && module.member_count(module.type_of(value)) == count
        && rest.iter().zip(1..).all(|(&part, index)| {
            trace(module, part, depth).is_some_and(|part| part.is_member(module, &whole, index))
        });
    is_whole.then_some(whole)
}
