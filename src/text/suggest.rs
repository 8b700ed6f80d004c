//! Finds the name that a misspelt one was meant to be.

use crate::grammar::{self, OpInfo};

/// Whether `word` is the start, or the whole, of an opcode's name or alias.
pub fn begins_opcode(word: &str) -> bool {
    OpInfo::from_name(word.as_bytes()).is_some()
        || opcode_names().any(|name| name.starts_with(word))
}

/// Whether `word` is part of some opcode, or of the name of an enumerant or an extended instruction.
#[doc(hidden)]
pub fn is_part_of_name(word: &str) -> bool {
    (opcode_names().chain(grammar::operand_names())).any(|name| name.contains(word))
}

/// The opcode whose name is nearest to `word`, if one is near.
pub fn nearest_opcode(word: &str) -> Option<&'static str> {
    nearest(word.as_bytes(), opcode_names())
}

fn opcode_names() -> impl Iterator<Item = &'static str> {
    OpInfo::all().iter().flat_map(OpInfo::names)
}

/// The first of the `names` that take the fewest edits to reach, case aside, if they are few.
pub(super) fn nearest(
    word: &[u8],
    names: impl Iterator<Item = &'static str>,
) -> Option<&'static str> {
    let word = std::str::from_utf8(word).ok()?.to_ascii_lowercase();
    let most_edits = (word.len() / 3).max(1);
    names
        .filter(|name| name.len().abs_diff(word.len()) <= most_edits)
        .map(|name| {
            (
                strsim::osa_distance(&word, &name.to_ascii_lowercase()),
                name,
            )
        })
        .filter(|&(edits, _)| edits <= most_edits)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, name)| name)
}
