//! Typed 32-bit handles, and the dense side tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A SPIR-V id: a type, a value, a block or a function.
///
/// Handles are dense whatever the module's numbering; [`Module::number`](super::Module::number)
/// gives the number that is written out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(super) u32);

impl Id {
    /// The absent id, such as the result of an `OpStore`. Nothing defines it.
    pub const NONE: Id = Id(0);

    /// Whether this is [`Id::NONE`].
    pub fn is_none(self) -> bool {
        self == Id::NONE
    }

    /// Turns [`Id::NONE`] into `None`.
    pub fn some(self) -> Option<Id> {
        (!self.is_none()).then_some(self)
    }
}

/// An instruction. The handle stays usable after its removal, and is never given out again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(pub(super) u32);

impl Inst {
    /// The end of a list, and the parent of what was removed.
    pub(super) const NONE: Inst = Inst(0);

    pub(super) fn some(self) -> Option<Inst> {
        (self != Inst::NONE).then_some(self)
    }
}

/// A run of id operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ids<'a>(pub(super) &'a [u32]);

impl<'a> Ids<'a> {
    /// The number of ids.
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The id at `index`.
    pub fn get(self, index: usize) -> Option<Id> {
        self.0.get(index).map(|&word| Id(word))
    }

    /// All but the first `count` ids.
    pub fn skip(self, count: usize) -> Ids<'a> {
        Ids(self.0.get(count..).unwrap_or_default())
    }

    /// The ids in order.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + 'a {
        self.0.iter().map(|&word| Id(word))
    }

    /// The ids two at a time, as an `OpPhi` lists values and parents.
    pub fn pairs(self) -> impl Iterator<Item = (Id, Id)> + Clone + 'a {
        self.0
            .chunks_exact(2)
            .map(|pair| (Id(pair[0]), Id(pair[1])))
    }
}

/// A handle that can index a side table.
pub(crate) trait Entity: Copy {
    fn index(self) -> usize;
}

impl Entity for Id {
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Entity for Inst {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// A dense table in which every key has a value: the default until it is written.
///
/// It grows to the highest key written, so make one for a module and not one for each function.
#[derive(Clone, Debug)]
pub(crate) struct SideTable<K, V> {
    values: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

pub(crate) type IdMap<V> = SideTable<Id, V>;
pub(crate) type InstMap<V> = SideTable<Inst, V>;
pub(crate) type IdSet = SideTable<Id, bool>;
pub(crate) type InstSet = SideTable<Inst, bool>;

impl<K, V: Default> Default for SideTable<K, V> {
    fn default() -> Self {
        SideTable {
            values: Vec::new(),
            default: V::default(),
            key: PhantomData,
        }
    }
}

impl<K: Entity> SideTable<K, bool> {
    /// Adds `key`, and says whether it is new.
    pub(crate) fn insert(&mut self, key: K) -> bool {
        !std::mem::replace(&mut self[key], true)
    }

    pub(crate) fn contains(&self, key: K) -> bool {
        self[key]
    }
}

impl<K: Entity, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Entity, V: Clone> IndexMut<K> for SideTable<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.grow(key.index());
        }
        &mut self.values[key.index()]
    }
}

impl<K, V: Clone> SideTable<K, V> {
    #[cold]
    fn grow(&mut self, index: usize) {
        const STEP: usize = 256;
        self.values.resize(index + STEP, self.default.clone());
    }
}
