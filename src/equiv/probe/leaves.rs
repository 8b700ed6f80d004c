//! The scalars and vectors of a type, which are what a buffer's slot can hold.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::TypeShape;
use crate::ir::{Id, Module, Type};

/// The bytes in a slot.
pub(super) const SLOT_SIZE: u32 = 16;
/// Of an array, this many elements have slots of their own.
pub(super) const DISTINCT_ELEMENTS: u32 = 16;
/// The longest array that is filled, by repeating those elements.
const MAX_LENGTH: u32 = 1024;
/// How many parts of one type are looked at.
const MAX_PARTS: usize = 128;

/// The indices that lead to a leaf, and its type.
pub(super) type Leaf = (SmallVec<[u32; 4]>, Id);

/// The leaves of one type.
#[derive(Default)]
pub(super) struct Flattened {
    pub leaves: Vec<Leaf>,
    /// Whether a value of the type can be built from them: it holds no pointer or image, say.
    pub is_whole: bool,
}

/// Remembers the leaves of each type.
#[derive(Default)]
pub(super) struct Leaves(FxHashMap<Id, Flattened>);

impl Leaves {
    pub fn of(&mut self, module: &Module, ty: Id) -> &Flattened {
        self.0.entry(ty).or_insert_with(|| flatten(module, ty))
    }

    pub fn can_observe(&mut self, module: &Module, ty: Id) -> bool {
        !ty.is_none() && !self.of(module, ty).leaves.is_empty()
    }

    pub fn can_invent(&mut self, module: &Module, ty: Id) -> bool {
        self.can_observe(module, ty) && self.of(module, ty).is_whole
    }
}

pub(super) fn is_leaf(module: &Module, ty: Id) -> bool {
    let shape = TypeShape::of(module, ty);
    let fits = |count: u32| count <= SLOT_SIZE * 8 / shape.width.max(32);
    shape.is_plain() && shape.components.count().is_some_and(fits)
}

/// How many parts the composite `ty` has, and how many of them have slots of their own.
pub(super) fn part_counts(module: &Module, ty: Id) -> Option<(u32, u32)> {
    let count = u32::try_from(module.member_count(ty)?).ok()?;
    Some(match module.ty(ty) {
        Type::Array { .. } => (count, count.min(DISTINCT_ELEMENTS)),
        _ => (count, count),
    })
}

fn flatten(module: &Module, ty: Id) -> Flattened {
    let (mut leaves, mut is_whole) = (Vec::new(), true);
    let mut parts: Vec<Leaf> = vec![(SmallVec::new(), ty)];
    let mut done = 0;
    while let Some((path, ty)) = parts.get(done).cloned() {
        done += 1;
        if is_leaf(module, ty) {
            leaves.push((path, ty));
            continue;
        }
        let (count, distinct) = part_counts(module, ty).unwrap_or_default();
        let taken = distinct.min((MAX_PARTS - parts.len()) as u32);
        is_whole &= (1..=MAX_LENGTH).contains(&count) && taken == distinct;
        parts.extend((0..taken).map(|index| {
            let part = module.member_type(ty, index).unwrap_or(Id::NONE);
            (path.iter().copied().chain([index]).collect(), part)
        }));
    }
    Flattened { leaves, is_whole }
}
