//! Reading the original in place of a local copy, when neither changes.

mod original;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::original::{Original, PathIndex};
use super::accesses::{
    Access, Accesses, Role, has_at_most, is_interpolation, only_writes, stored_value,
};
use super::debug;
use super::timeline::Timeline;
use crate::analysis::{Sharing, access_path, is_uniform, sharing, type_after, uniform_indices};
use crate::grammar::{Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Type, Use, View};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const READ_ORIGINAL: Rewrite = Rewrite::new(
    "read-original",
    "points the readers of a local copy at the memory that it copies",
);

/// The most parts that a loaded value may have if it needs rebuilding in the copy's type.
const MAX_REBUILT_PARTS: u64 = 256;

/// `--copy-propagate-arrays`.
pub(super) fn copy_propagate_arrays(cx: &mut Context<'_>, function: Id) -> PassResult {
    let mut buffer = Accesses::default();
    let mut copies = only_writes(cx, function, &mut buffer);
    copies.retain(|&(write, _)| Original::of(cx, stored_value(cx, write)).is_some());
    if copies.is_empty() {
        return Ok(());
    }
    let dominators = cx.dominators(function);
    let timeline = Timeline::new(cx, dominators, |op| {
        matches!(op, Op::Load | Op::Store | Op::ExtInst) || op.derives_pointer()
    });
    // A copy of a copy comes later, and by then reads the first original.
    copies.sort_by_key(|&(store, _)| timeline.moment(store));
    let mut steady = FxHashMap::default();
    for (store, variable) in copies {
        let Some(original) = Original::of(cx, stored_value(cx, store)) else {
            continue;
        };
        let is_steady = *steady
            .entry(original.variable)
            .or_insert_with(|| never_changes(cx, &mut buffer, original.variable));
        let accesses = buffer.of(cx, variable).unwrap_or_default();
        let follows_store =
            |access: &Access| access.inst == store || timeline.precedes(store, access.inst);
        if is_steady
            && accesses.iter().all(follows_store)
            && keeps_indices_uniform(cx, &original, accesses)
            && let Some(redirect) = Redirect::plan(cx, variable, store, original, accesses)
        {
            cx.rewrite(READ_ORIGINAL, store, |edit| redirect.apply(edit))?;
        }
    }
    Ok(())
}

fn never_changes(cx: &Context<'_>, buffer: &mut Accesses, variable: Id) -> bool {
    sharing(cx, variable) == Sharing::ReadOnly
        || !cx.aliasing().has_other_writer(cx, variable)
            && buffer
                .of(cx, variable)
                .is_some_and(|accesses| !accesses.iter().any(Access::writes))
}

/// Whether each of the `accesses` to a copy could use `original` with no index that has to be uniform
/// there and may not be.
fn keeps_indices_uniform(cx: &Context<'_>, original: &Original, accesses: &[Access]) -> bool {
    let needed = uniform_indices(cx, original.variable);
    let Some(function) = cx.function_of(original.load).filter(|_| needed > 0) else {
        return true;
    };
    let loops = cx.loops(function);
    let loaded_in = cx
        .block_of(original.load)
        .and_then(|it| loops.innermost(it));
    let mut reads = accesses.iter().filter(|access| access.reads());
    reads.all(|read| {
        let block = cx.block_of(read.inst).unwrap_or(Id::NONE);
        // Those who loaded it together are still together, or fewer, until they leave the loop.
        let is_as_loaded = loaded_in.is_none_or(|found| found.contains(block));
        let given = original.path.iter().map(|&index| match index {
            PathIndex::Id(id) if !is_as_loaded => Some(id),
            _ => None,
        });
        let added = access_path(cx, read.pointer).1.into_iter().map(Some);
        let mut doubtful = given.chain(added).take(needed).flatten();
        doubtful.all(|index| is_uniform(cx, index, loops.innermost(block)))
    })
}

struct Redirect {
    copy: Id,
    store: Inst,
    original: Original,
    ty: Id,
    storage: StorageClass,
    /// Each reader of the copy, with the type that it has in the original.
    readers: Vec<(Access, Id)>,
}

impl Redirect {
    fn plan(
        module: &Module,
        copy: Id,
        store: Inst,
        original: Original,
        accesses: &[Access],
    ) -> Option<Redirect> {
        let (ty, storage) = (
            original.ty(module)?,
            module.storage_class(original.variable)?,
        );
        // Other copies are for promotion to remove. An input has to be read in place to be interpolated.
        let is_wanted = storage == StorageClass::Input
            || matches!(
                module.ty(module.pointee(copy)?),
                Type::Array { .. } | Type::Image { .. }
            );
        let is_read = accesses.len() > 1 || !debug::records(module, copy).is_empty();
        if !is_wanted || !is_read {
            return None;
        }
        let mut readers = Vec::new();
        for &access in accesses.iter().filter(|access| access.inst != store) {
            let pointer = if access.role == Role::Derive {
                module.result(access.inst)
            } else {
                access.pointer
            };
            let (old, new) = (
                module.pointee(pointer)?,
                type_after(module, ty, access_path(module, pointer).1)?,
            );
            let is_possible = match access.role {
                Role::Derive => true,
                Role::Load => old == new || has_at_most(module, old, MAX_REBUILT_PARTS),
                _ => {
                    old == new
                        && (storage == StorageClass::Input
                            || !is_interpolation(module, access.inst))
                }
            };
            readers.push(is_possible.then_some((access, new))?);
        }
        Some(Redirect {
            copy,
            store,
            original,
            ty,
            storage,
            readers,
        })
    }

    /// Leaves the copy and its store for dead-code elimination.
    fn apply(&self, edit: &mut Editor<'_>) {
        let pointer = self.point_to_original(edit);
        for used in edit
            .uses(self.copy)
            .filter(|used| used.user != self.store)
            .collect::<Vec<_>>()
        {
            edit.set_use(used, pointer);
        }
        for record in debug::records(edit, self.copy).into_iter().rev() {
            debug::point_at(edit, record, pointer);
            edit.move_to(record, At::After(self.store));
        }
        for &(access, ty) in &self.readers {
            match access.role {
                Role::Derive => {
                    let ty = edit.pointer_type(self.storage, ty);
                    edit.set_type(access.inst, ty);
                }
                Role::Load => retype(edit, access.inst, ty),
                _ => {}
            }
        }
    }

    fn point_to_original(&self, edit: &mut Editor<'_>) -> Id {
        let Original {
            variable, ref path, ..
        } = self.original;
        if path.is_empty() {
            return variable;
        }
        let ty = edit.pointer_type(self.storage, self.ty);
        let mut operands = vec![variable];
        operands.extend(path.iter().map(|&index| match index {
            PathIndex::Id(id) => id,
            PathIndex::Literal(index) => edit.uint_constant(index),
        }));
        edit.add_value(At::Before(self.store), Op::AccessChain, ty, operands)
    }
}

/// Gives `load` the type `ty`. Extracts follow suit, and other users get a value of the old type.
fn retype(edit: &mut Editor<'_>, load: Inst, ty: Id) {
    let mut pending: SmallVec<[(Inst, Id); 4]> = SmallVec::from_slice(&[(load, ty)]);
    while let Some((inst, new)) = pending.pop() {
        let (value, old) = (edit.result(inst), edit.result_type(inst));
        if old == new {
            continue;
        }
        edit.set_type(inst, new);
        let mut others: SmallVec<[Use; 4]> = SmallVec::new();
        for used in edit.uses(value) {
            let part = match edit.view(used.user) {
                View::CompositeExtract { indices, .. } => edit.part_type(new, indices),
                _ => None,
            };
            match part {
                Some(part) => pending.push((used.user, part)),
                None => others.push(used),
            }
        }
        if let Some(next) = edit.next(inst).filter(|_| !others.is_empty()) {
            let rebuilt = rebuild(edit, At::Before(next), value, old, MAX_REBUILT_PARTS);
            others
                .into_iter()
                .for_each(|used| edit.set_use(used, rebuilt));
        }
    }
}

/// `value` as a `ty`, which has the same shape and is nested at most `depth` deep.
fn rebuild(edit: &mut Editor<'_>, at: At, value: Id, ty: Id, depth: u64) -> Id {
    let from = edit.type_of(value);
    let Some(count) = edit
        .member_count(ty)
        .filter(|&count| from != ty && depth > 0 && count <= MAX_REBUILT_PARTS)
    else {
        return value;
    };
    let mut parts = Vec::new();
    for index in 0..count as u32 {
        let [from, to] = [from, ty].map(|whole| edit.member_type(whole, index).unwrap_or(Id::NONE));
        let part = edit.add_value(
            at,
            Op::CompositeExtract,
            from,
            [Operand::Id(value), index.into()],
        );
        parts.push(rebuild(edit, at, part, to, depth - 1));
    }
    edit.add_value(at, Op::CompositeConstruct, ty, parts)
}
