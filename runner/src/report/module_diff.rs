//! Shows how two modules differ, id numbering and the order of declarations aside.

use std::collections::HashSet;

use spvcheck_engine::binary::{BinaryError, Reader};
use spvcheck_engine::compare::align;
use spvcheck_engine::text::{Disassembler, IdNames, IdStyle};

use crate::report::diff;

/// One of the modules of a diff.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    /// What the diff's heading calls it.
    pub title: &'a str,
    pub words: &'a [u32],
    /// The spellings of its ids, which may lack some.
    pub names: &'a IdNames,
}

/// A styled diff of at most `max_lines` lines. Ids that correspond are spelled as in `old`.
pub(crate) fn aligned(
    old: Side<'_>,
    new: Side<'_>,
    max_lines: usize,
) -> Result<String, BinaryError> {
    let alignment = align(old.words, new.words)?;
    let mut names = old.names.completed(old.words)?;
    // A spelling that only `old` still uses is free, so a changed instruction keeps its name.
    let mut taken = HashSet::new();
    let mut reader = Reader::new(&alignment.right)?;
    while let Some(inst) = reader.read()? {
        taken.extend(inst.result.and_then(|id| names.get(id)).map(str::to_owned));
    }
    for &(number, original) in &alignment.unpaired {
        let own = new
            .names
            .get(original)
            .map_or_else(|| original.to_string(), str::to_owned);
        if taken.insert(own.clone()) {
            names.insert(number, &own);
        }
    }
    let listing = Disassembler::new()
        .header(false)
        .indent(false)
        .ids(IdStyle::Named(&names));
    Ok(diff::unified(
        (old.title, &listing.to_string(&alignment.left)?),
        (new.title, &listing.to_string(&alignment.right)?),
        max_lines,
    ))
}
