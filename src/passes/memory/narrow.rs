//! Loading the members that are used, in place of a whole struct or array.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::is_aggregate;
use crate::grammar::{Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const NARROW: Rewrite = Rewrite::new(
    "narrow-load",
    "loads a member by itself instead of extracting it from a larger load",
);

/// Members are loaded one by one if less than this share of them is used.
const DEFAULT_THRESHOLD: f64 = 0.9;

/// `--reduce-load-size[=THRESHOLD]`.
pub(super) fn reduce_load_size(cx: &mut Context<'_>, function: Id) -> PassResult {
    let threshold = cx.argument().unwrap_or(DEFAULT_THRESHOLD);
    // Decided once for each load, since the share falls with every extract that goes.
    let mut verdicts = FxHashMap::default();
    let extracts: Vec<Inst> = cx
        .body(function)
        .filter(|&inst| cx.op(inst) == Op::CompositeExtract)
        .collect();
    for extract in extracts {
        let whole = cx
            .get(extract)
            .map(|it: ops::CompositeExtract| it.composite);
        let Some(load) = whole.and_then(|whole| cx.def(whole)) else {
            continue;
        };
        if let Some((base, storage)) = *verdicts
            .entry(load)
            .or_insert_with(|| oversized_load(cx, load, threshold))
        {
            cx.rewrite(NARROW, extract, |edit| {
                narrow(edit, extract, load, base, storage)
            })?;
        }
    }
    Ok(())
}

/// The pointer that `load` reads and its storage class, if it is a load and too little of its value is used.
fn oversized_load(module: &Module, load: Inst, threshold: f64) -> Option<(Id, StorageClass)> {
    let ops::Load {
        pointer,
        memory_access,
    } = module.get(load)?;
    let ty = module.result_type(load);
    let storage = module.storage_class(pointer)?;
    let is_candidate = matches!(
        storage,
        StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::Input
    ) && is_aggregate(module, ty)
        && module.pointee(pointer) == Some(ty)
        && !memory_access.is_present()
        && !module.is_volatile(load);
    if !is_candidate {
        return None;
    }
    let members = module
        .users(module.result(load))
        .map(|user| match module.view(user) {
            View::CompositeExtract { indices, .. } => indices.first().copied(),
            _ => None,
        });
    let mut members: Vec<u32> = members.collect::<Option<_>>()?;
    members.sort_unstable();
    members.dedup();
    let total = module.member_count(ty).unwrap_or(u64::MAX);
    (threshold >= 1.0 || (members.len() as f64) < threshold * total as f64)
        .then_some((pointer, storage))
}

fn narrow(edit: &mut Editor<'_>, extract: Inst, load: Inst, base: Id, storage: StorageClass) {
    let ty = edit.pointer_type(storage, edit.result_type(extract));
    let indices = edit
        .get(extract)
        .map(|it: ops::CompositeExtract| it.indices);
    let indices: SmallVec<[u32; 4]> = indices.unwrap_or_default().into();
    let mut operands: SmallVec<[Id; 4]> = SmallVec::from_slice(&[base]);
    operands.extend(indices.into_iter().map(|index| edit.uint_constant(index)));
    // The memory may have changed by the time of the extract, so the member is read with the whole.
    let pointer = edit.add_value(At::Before(load), Op::AccessChain, ty, operands);
    edit.copy_non_uniform(base, pointer);
    edit.replace(extract, Op::Load, [pointer]);
    edit.move_to(extract, At::Before(load));
    edit.set_location(extract, edit.location(load));
}
