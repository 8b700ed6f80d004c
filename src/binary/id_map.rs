//! A table keyed by id numbers that stays small when the numbers are not.

use rustc_hash::FxHashMap;

/// A map from every id to a value, `T::default()` at first. Ids below a limit, chosen from the size
/// of the input and never from its header, index a vector; the rest are hashed.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    dense_limit: usize,
    sparse: FxHashMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    pub(crate) fn new(dense_limit: usize) -> Self {
        Self {
            dense: Vec::new(),
            dense_limit,
            sparse: FxHashMap::default(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> T {
        match self.dense.get(id as usize) {
            Some(&value) => value,
            None if self.sparse.is_empty() => T::default(),
            None => self.sparse.get(&id).copied().unwrap_or_default(),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, id: u32, value: T) {
        match self.dense.get_mut(id as usize) {
            Some(slot) => *slot = value,
            None => self.grow_and_set(id, value),
        }
    }

    /// Lets ids below `limit` index the vector, unless some id is hashed already.
    pub(crate) fn raise_dense_limit(&mut self, limit: usize) {
        if self.sparse.is_empty() {
            self.dense_limit = self.dense_limit.max(limit);
        }
    }

    #[cold]
    fn grow_and_set(&mut self, id: u32, value: T) {
        const STEP: usize = 256;
        let index = id as usize;
        if index < self.dense_limit {
            let len = index.saturating_add(STEP).min(self.dense_limit);
            self.dense.resize(len, T::default());
            self.dense[index] = value;
        } else {
            self.sparse.insert(id, value);
        }
    }
}
