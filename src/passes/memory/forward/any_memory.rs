//! Removing loads whose value is known and stores that nothing sees, in memory that must stay.
//!
//! Calls, barriers, atomics, volatile or coherent accesses and unknown instructions end what is
//! known about all memory but the locals that do not escape. Between those, other invocations
//! cannot touch what this one does without a data race.

use rustc_hash::FxHashMap;

use super::look_ahead::is_unread;
use super::look_back::last_change;
use super::regions::{Address, Event, EventKind, Region, RegionKind, regions};
use super::rewrites::{
    FORWARD_STORE, REUSE_LOAD, UNCHANGING_STORE, UNREAD_STORE, can_forward, forward,
};
use super::versions::{Action, Version, Versions};
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{Id, Inst, Module, Operand};
use crate::passes::memory::accesses::{initializer, stored_value};
use crate::passes::memory::timeline::{BlockIndex, BlockTree};
use crate::passes::{Context, PassResult};

/// `--forward-memory`.
pub(in crate::passes::memory) fn forward_memory(cx: &mut Context<'_>, function: Id) -> PassResult {
    let tree = BlockTree::new(cx.dominators(function));
    let mut versions = Versions::new(&tree);
    for mut region in regions(cx, function, &tree) {
        if region
            .events
            .iter()
            .any(|event| matches!(event.kind, EventKind::Load | EventKind::Store))
        {
            let action = |event: &Event| {
                if event.writes() {
                    Action::Update
                } else {
                    Action::Read
                }
            };
            versions.link(
                &tree,
                region
                    .events
                    .iter()
                    .map(|event| (event.block, action(event))),
            );
            forward_values(cx, &tree, &versions, &mut region)?;
            remove_unread_stores(cx, &tree, region)?;
        }
    }
    Ok(())
}

fn forward_values(
    cx: &mut Context<'_>,
    tree: &BlockTree,
    versions: &Versions,
    region: &mut Region,
) -> PassResult {
    // In preorder, a load that does not dominate the current block dominates no later one.
    let mut loads: FxHashMap<(Address, Version), (BlockIndex, Id)> = FxHashMap::default();
    for index in 0..region.events.len() {
        let Event {
            inst,
            block,
            kind,
            ref mut address,
        } = region.events[index];
        if !matches!(kind, EventKind::Load | EventKind::Store) {
            continue;
        }
        // An index may have been a load that is now replaced.
        if !address.is_fixed() {
            *address = Address::of(cx, inst);
        }
        let key = (
            address.clone(),
            last_change(cx, tree, versions, region, index),
        );
        let loaded = loads
            .get(&key)
            .filter(|&&(earlier, _)| tree.dominates(earlier, block))
            .map(|&(_, value)| value);
        let stored = stored_around(cx, region, &key.0, key.1);
        if kind == EventKind::Store {
            let value = stored_value(cx, inst);
            if loaded == Some(value)
                || stored.is_some_and(|(around, stored)| stored == value && around == key.0)
            {
                cx.rewrite(UNCHANGING_STORE, inst, |edit| edit.remove(inst))?;
            }
        } else if !reuse_load(cx, inst, loaded)?
            && !forward_store(cx, region.kind, inst, &key.0, stored)?
        {
            loads.insert(key, (block, cx.result(inst)));
        }
    }
    Ok(())
}

/// The value that `change` gave to `address` or to memory around it, and where that is.
fn stored_around(
    module: &Module,
    region: &Region,
    address: &Address,
    change: Version,
) -> Option<(Address, Id)> {
    match change {
        Version::Initial if region.kind == RegionKind::Local => Some((
            Address::whole(address.variable),
            initializer(module, address.variable)?,
        )),
        Version::Write(index) => {
            let write = &region.events[index as usize];
            let is_around = write.kind == EventKind::Store
                && module.is_live(write.inst)
                && write.address.contains(address);
            is_around.then(|| (write.address.clone(), stored_value(module, write.inst)))
        }
        _ => None,
    }
}

fn reuse_load(cx: &mut Context<'_>, load: Inst, earlier: Option<Id>) -> PassResult<bool> {
    let is_relaxed = |id| cx.has_decoration(id, Decoration::RelaxedPrecision);
    let is_as_good = |&value: &Id| {
        cx.type_of(value) == cx.result_type(load)
            && (!is_relaxed(value) || is_relaxed(cx.result(load)))
    };
    let Some(value) = earlier.filter(is_as_good) else {
        return Ok(false);
    };
    Ok(cx
        .rewrite(REUSE_LOAD, load, |edit| forward(edit, load, value))?
        .is_some())
}

fn forward_store(
    cx: &mut Context<'_>,
    kind: RegionKind,
    load: Inst,
    address: &Address,
    stored: Option<(Address, Id)>,
) -> PassResult<bool> {
    // Robust buffer access drops a store that is out of bounds, and the load then sees that.
    let stored = stored.filter(|_| kind != RegionKind::Overlapping || address.is_in_bounds(cx));
    let Some((indices, value)) =
        stored.and_then(|(around, value)| Some((around.way_to(address)?, value)))
    else {
        return Ok(false);
    };
    let part = indices.iter().try_fold(cx.type_of(value), |ty, &index| {
        cx.member_type(ty, index)
            .filter(|_| cx.member_count(ty) > Some(index.into()))
    });
    // Other storage classes may hold small types that allow no instruction but a conversion.
    let is_possible = match indices[..] {
        [] => can_forward(cx, load, value),
        _ => matches!(
            cx.storage_class(address.variable),
            Some(StorageClass::Function | StorageClass::Private)
        ),
    };
    if !is_possible || part != Some(cx.result_type(load)) {
        return Ok(false);
    }
    let done = cx.rewrite(FORWARD_STORE, load, |edit| {
        if indices.is_empty() {
            return forward(edit, load, value);
        }
        let operands = [Operand::Id(value)]
            .into_iter()
            .chain(indices.into_iter().map(Operand::Literal));
        edit.replace(load, Op::CompositeExtract, operands);
    })?;
    Ok(done.is_some())
}

fn remove_unread_stores(cx: &mut Context<'_>, tree: &BlockTree, mut region: Region) -> PassResult {
    region.events.retain(|event| {
        cx.is_live(event.inst) && (event.kind != EventKind::Load || cx.op(event.inst) == Op::Load)
    });
    let is_write_only = region.kind == RegionKind::Local && region.events.iter().all(Event::writes);
    for (index, &Event { inst, kind, .. }) in region.events.iter().enumerate() {
        if kind == EventKind::Store && (is_write_only || is_unread(cx, tree, &region, index)) {
            cx.rewrite(UNREAD_STORE, inst, |edit| edit.remove(inst))?;
        }
    }
    Ok(())
}
