//! How ids are spelled in text. It is here so that `ir` can keep spellings without `text`.

use super::IdMap;

/// A spelling, without its `%`, for each of some ids.
#[derive(Clone, Debug, Default)]
pub struct IdNames {
    /// All spellings, end to end.
    text: String,
    /// Each id's start and end in `text`; empty where it has no spelling.
    pub(crate) ranges: IdMap<(usize, usize)>,
    ids: Vec<u32>,
}

impl IdNames {
    /// An empty table for ids that are mostly below `bound`, which the size of the input limits.
    pub(crate) fn for_ids_below(bound: usize) -> Self {
        Self {
            ranges: IdMap::new(bound),
            ..Self::default()
        }
    }

    /// The spelling of `id`.
    #[inline]
    pub fn get(&self, id: u32) -> Option<&str> {
        let (start, end) = self.ranges.get(id);
        self.text.get(start..end).filter(|name| !name.is_empty())
    }

    /// Gives `id` a spelling, in place of any that it had.
    #[doc(hidden)]
    pub fn insert(&mut self, id: u32, name: &str) {
        if self.ranges.get(id) == (0, 0) {
            self.ids.push(id);
        }
        let start = self.text.len();
        self.text.push_str(name);
        self.ranges.set(id, (start, self.text.len()));
    }

    /// Each id with its spelling, in the order in which they got one.
    #[doc(hidden)]
    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        self.ids.iter().filter_map(|&id| Some((id, self.get(id)?)))
    }
}

impl<S: AsRef<str>> Extend<(u32, S)> for IdNames {
    fn extend<I: IntoIterator<Item = (u32, S)>>(&mut self, names: I) {
        for (id, name) in names {
            self.insert(id, name.as_ref());
        }
    }
}

impl<S: AsRef<str>> FromIterator<(u32, S)> for IdNames {
    fn from_iter<I: IntoIterator<Item = (u32, S)>>(names: I) -> Self {
        let mut table = Self::default();
        table.extend(names);
        table
    }
}
