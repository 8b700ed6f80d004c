//! Changes some lines of a text and leaves all others as they are.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// The steps from `old` to `new`: what each does, and to which items on either side.
pub(super) fn align<T: Hash + Ord>(
    old: &[T],
    new: &[T],
) -> Vec<(DiffTag, Range<usize>, Range<usize>)> {
    /// A shortest diff takes time in the square of this. A deadline instead would make the result
    /// depend on the machine.
    const MAX_COMPARED: usize = 20_000;

    let head = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count();
    let tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    let (old_middle, new_middle) = (head..old.len() - tail, head..new.len() - tail);
    if old_middle.len() + new_middle.len() <= MAX_COMPARED {
        let steps = similar::capture_diff_slices(Algorithm::Myers, old, new);
        return steps.iter().map(similar::DiffOp::as_tag_tuple).collect();
    }
    vec![
        (DiffTag::Equal, 0..head, 0..head),
        (DiffTag::Replace, old_middle.clone(), new_middle.clone()),
        (
            DiffTag::Equal,
            old_middle.end..old.len(),
            new_middle.end..new.len(),
        ),
    ]
}

/// Lines are counted from 1.
#[derive(Default)]
pub(super) struct Edits {
    /// `None` removes the line.
    replaced: BTreeMap<usize, Option<String>>,
    inserted_after: BTreeMap<usize, Vec<String>>,
}

impl Edits {
    pub(super) fn replace(&mut self, line: usize, text: Option<String>) {
        self.replaced.insert(line, text);
    }

    pub(super) fn insert_after(&mut self, line: usize, texts: impl IntoIterator<Item = String>) {
        self.inserted_after.entry(line).or_default().extend(texts);
    }

    pub(super) fn apply(&self, text: &str) -> String {
        let mut edited = String::with_capacity(text.len());
        for (line, number) in text.lines().zip(1..) {
            let kept = self
                .replaced
                .get(&number)
                .map_or(Some(line), Option::as_deref);
            let added = self
                .inserted_after
                .get(&number)
                .into_iter()
                .flatten()
                .map(String::as_str);
            edited.extend(kept.into_iter().chain(added).flat_map(|line| [line, "\n"]));
        }
        if !text.ends_with('\n') {
            edited.pop();
        }
        edited
    }
}
