//! Spellings for the ids that have none.

use rustc_hash::FxHashSet;

use super::IdNames;
use super::friendly;
use super::literal::canonical_decimal;
use crate::binary::{self, BinaryError, IdMap, Reader};

impl IdNames {
    /// The names that `spirv-dis` gives: from `OpName`, built-ins, types and constants. An id that
    /// it prints as its own number has none.
    pub fn friendly(words: &[u32]) -> Result<Self, BinaryError> {
        binary::check(words)?;
        friendly::names(words, false)
    }

    /// These spellings, and a fresh one for every other id of the module `words`. A new type or
    /// constant gets its friendly name, such as `int_1`, if that is free; any other id gets a
    /// number. No spelling in this table is given out again, even if its id is gone.
    pub fn completed(&self, words: &[u32]) -> Result<Self, BinaryError> {
        self.completed_with(words, false)
    }

    pub(super) fn completed_with(
        &self,
        words: &[u32],
        skip_unknown: bool,
    ) -> Result<Self, BinaryError> {
        // What stands for a type inside the names of others: `int` where the user wrote `%5`.
        let mut stems = Self::for_ids_below(words.len());
        let mut is_listed = IdMap::<bool>::new(words.len());
        let mut unnamed = Vec::new();
        let mut reader = Reader::new(words)?.skip_unknown(skip_unknown);
        while let Some(inst) = reader.read()? {
            for id in inst.ids() {
                if self.get(id).is_none() && !is_listed.get(id) {
                    is_listed.set(id, true);
                    unnamed.push(id);
                }
            }
            let Some(result) = inst.result.filter(|_| friendly::may_describe(inst.op)) else {
                continue;
            };
            match self
                .get(result)
                .filter(|name| canonical_decimal(name.as_bytes()).is_none())
            {
                Some(name) => stems.insert(result, name),
                None => stems.extend(friendly::describe(&inst, &stems).map(|name| (result, name))),
            }
        }
        let mut all = self.clone();
        all.ranges.raise_dense_limit(words.len());
        if !unnamed.is_empty() {
            self.name_afresh(&unnamed, &stems, &mut all);
        }
        Ok(all)
    }

    fn name_afresh(&self, unnamed: &[u32], stems: &IdNames, all: &mut IdNames) {
        let mut taken: FxHashSet<&str> = self.iter().map(|(_, name)| name).collect();
        let mut numbers: FxHashSet<u32> = self
            .iter()
            .filter_map(|(_, name)| canonical_decimal(name.as_bytes()))
            .collect();
        let mut displaced = Vec::new();
        for &id in unnamed {
            match stems.get(id) {
                Some(name) if taken.insert(name) => all.insert(id, name),
                _ if numbers.insert(id) => all.insert(id, &id.to_string()),
                _ => displaced.push(id),
            }
        }
        // Numbers above every other read as new, and leave the user's own gaps alone.
        let highest = numbers
            .iter()
            .max()
            .map_or(0, |&highest| u64::from(highest));
        let mut free = (highest + 1..).map(|number| number.to_string());
        for id in displaced {
            all.extend(
                free.find(|name| !taken.contains(name.as_str()))
                    .map(|name| (id, name)),
            );
        }
    }
}
