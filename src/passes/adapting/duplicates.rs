//! Merging what a module declares twice, as linking leaves it.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::grammar::{Decoration, Op};
use crate::ir::{Editor, Id, Inst, Module, Operand, Section, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "remove-duplicates",
    "merges repeated capabilities, extensions, imports, types and decorations",
    &[DROP_REPEAT, MERGE_TYPES],
    remove_duplicates,
);

const DROP_REPEAT: Rewrite = Rewrite::new(
    "drop-repeated-declaration",
    "removes a capability, extension, import or decoration that an earlier one equals",
);
const MERGE_TYPES: Rewrite = Rewrite::new(
    "merge-equal-types",
    "keeps one of all the types that have the same parts and decorations",
);

fn remove_duplicates(cx: &mut Context<'_>) -> PassResult {
    for section in [Section::Capabilities, Section::Extensions, Section::Imports] {
        drop_repeats(cx, section)?;
    }
    // Merging two structs can make two function types equal, which is invalid, so all go at once.
    let repeats = repeated_types(cx);
    if let Some(&(first, _)) = repeats.first() {
        cx.rewrite(MERGE_TYPES, first, |edit| merge_types(edit, &repeats))?;
    }
    drop_repeats(cx, Section::Annotations)
}

fn drop_repeats(cx: &mut Context<'_>, section: Section) -> PassResult {
    let mut first: FxHashMap<(Op, Vec<u32>), Id> = FxHashMap::default();
    for inst in cx.section(section).collect::<Vec<_>>() {
        if cx.op(inst) == Op::DecorationGroup {
            continue;
        }
        match first.entry((cx.op(inst), cx.words(inst).to_vec())) {
            Entry::Vacant(entry) => _ = entry.insert(cx.result(inst)),
            Entry::Occupied(entry) => {
                cx.rewrite(DROP_REPEAT, inst, |edit| {
                    edit.replace_with(inst, *entry.get())
                })?;
            }
        }
    }
    Ok(())
}

/// All that tells one type from another.
type Content<'a> = (Op, Vec<Operand>, Vec<(Option<u32>, Decoration, &'a [u32])>);

/// Each type that equals an earlier one, with that one.
fn repeated_types(module: &Module) -> Vec<(Inst, Id)> {
    let globals = || module.section(Section::Globals);
    // Such a pointer is used before it is defined, so an equal one could not take its place.
    let forward = globals().filter_map(|inst| module.get::<ops::TypeForwardPointer>(inst));
    let forward: FxHashSet<Id> = forward.map(|it| it.pointer_type).collect();
    let mut first: FxHashMap<Content<'_>, Id> = FxHashMap::default();
    let (mut merged, mut repeats) = (FxHashMap::default(), Vec::new());
    for inst in globals().filter(|&inst| module.op(inst).is_type()) {
        let ty = module.result(inst);
        if ty.is_none() || forward.contains(&ty) {
            continue;
        }
        let settled = |operand: Operand| match operand.id().and_then(|id| merged.get(&id)) {
            Some(&id) => Operand::Id(id),
            None => operand,
        };
        let operands = module.operands(inst).map(settled).collect();
        let decorations = module.decorations(ty);
        let mut decorations: Vec<_> = decorations
            .map(|it| (it.member, it.decoration, it.arguments))
            .collect();
        decorations.sort_unstable();
        decorations.dedup();
        let kept = *first
            .entry((module.op(inst), operands, decorations))
            .or_insert(ty);
        if kept != ty {
            merged.insert(ty, kept);
            repeats.push((inst, kept));
        }
    }
    repeats
}

fn merge_types(edit: &mut Editor<'_>, repeats: &[(Inst, Id)]) {
    for &(inst, kept) in repeats {
        edit.replace_with(inst, kept);
    }
    // A logical copy must change the type.
    for inst in edit.instructions().collect::<Vec<_>>() {
        if let Some(ops::CopyLogical { operand }) = edit.get(inst)
            && edit.type_of(operand) == edit.result_type(inst)
        {
            edit.replace(inst, Op::CopyObject, [operand]);
        }
    }
}
