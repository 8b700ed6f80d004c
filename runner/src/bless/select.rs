//! Chooses which instructions of the output get a check.

use std::collections::{HashMap, HashSet};

use similar::DiffTag;

use super::listing::{ListedInstruction, is_awkward_string, is_numbered};

/// What generated checks cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// Every function, and whatever else changed.
    Functions,
    Changes,
}

#[derive(Debug)]
pub(super) struct Selection {
    /// For each instruction, whether it gets a check.
    pub(super) chosen: Vec<bool>,
    /// Nothing may come before the first instruction.
    pub(super) pins_start: bool,
    /// Nothing may come after the last.
    pub(super) pins_end: bool,
}

pub(super) fn select(
    before: &[ListedInstruction<'_>],
    after: &[ListedInstruction<'_>],
    scope: Scope,
) -> Selection {
    let globals = after
        .iter()
        .take_while(|inst| inst.opcode() != "OpFunction")
        .count();
    let mut selection = changes(before, after);
    if scope == Scope::Functions && globals < after.len() {
        selection.chosen[globals..].fill(true);
        selection.pins_end = true;
    }
    add_definitions(after, globals, &mut selection.chosen);
    add_lookalikes(after, &mut selection.chosen);
    selection
}

/// What differs, and the instruction on either side, between which a removed one is seen to be gone.
fn changes(before: &[ListedInstruction<'_>], after: &[ListedInstruction<'_>]) -> Selection {
    let mut selection = Selection {
        chosen: vec![false; after.len()],
        pins_start: false,
        pins_end: false,
    };
    let old: Vec<_> = before.iter().map(|inst| inst.text).collect();
    let new: Vec<_> = after.iter().map(|inst| inst.text).collect();
    for (tag, _, changed) in super::edit::align(&old, &new) {
        if tag != DiffTag::Equal && !after.is_empty() {
            selection.pins_start |= changed.start == 0;
            selection.pins_end |= changed.end == after.len();
            selection.chosen[changed.start.saturating_sub(1)..after.len().min(changed.end + 1)]
                .fill(true);
        }
    }
    selection
}

/// A variable says nothing about a constant or a type, unless its definition is checked too.
fn add_definitions(insts: &[ListedInstruction<'_>], globals: usize, chosen: &mut [bool]) {
    let definitions: HashMap<&str, usize> = (0..globals)
        .filter_map(|index| Some((insts[index].result()?, index)))
        .collect();
    let mut pending: Vec<usize> = (0..insts.len()).filter(|&index| chosen[index]).collect();
    while let Some(index) = pending.pop() {
        for &definition in insts[index]
            .numbered_ids()
            .filter_map(|id| definitions.get(id))
        {
            if !std::mem::replace(&mut chosen[definition], true) {
                pending.push(definition);
            }
        }
    }
}

/// A check takes the first line that fits. So each skipped line that would fit the next check gets
/// one of its own.
fn add_lookalikes(insts: &[ListedInstruction<'_>], chosen: &mut [bool]) {
    let mut bound = HashSet::new();
    let mut gap_start = 0;
    for target in 0..insts.len() {
        if !chosen[target] {
            continue;
        }
        for index in gap_start..=target {
            if index == target || fits(&insts[target], &insts[index], &bound) {
                chosen[index] = true;
                bound.extend(insts[index].numbered_ids());
            }
        }
        gap_start = target + 1;
    }
}

/// Whether the check for `target` might match `other`, once the ids in `bound` have variables.
fn fits(
    target: &ListedInstruction<'_>,
    other: &ListedInstruction<'_>,
    bound: &HashSet<&str>,
) -> bool {
    let word_fits = |(wanted, found): (&&str, &&str)| {
        wanted == found
            || (is_awkward_string(wanted) && found.starts_with('"'))
            || (is_numbered(wanted) && is_numbered(found) && !bound.contains(wanted))
    };
    target.words.len() == other.words.len() && target.words.iter().zip(&other.words).all(word_fits)
}
