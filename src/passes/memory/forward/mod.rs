//! Removing loads whose value is known and stores that nothing sees, in memory that must stay.
//!
//! Calls, barriers, atomics, volatile or coherent accesses and unknown instructions end what is
//! known about all memory but the locals that do not escape. Between those, other invocations
//! cannot touch what this one does without a data race.

mod events;
mod future;
mod history;

use rustc_hash::FxHashMap;

use self::events::{Address, Event, Kind, Region, Scope};
use self::history::History;
use super::accesses::{STORED_VALUE, can_forward, forward, initializer};
use super::reaching::Def;
use super::timeline::{Block, Flow};
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{Id, Inst, Module, Operand};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const FORWARD_STORE: Rewrite = Rewrite::new(
    "forward-store",
    "replaces a load by the value that was stored there",
);
pub(super) const REUSE_LOAD: Rewrite = Rewrite::new(
    "reuse-load",
    "replaces a load by an earlier one of the same memory",
);
pub(super) const UNCHANGING_STORE: Rewrite = Rewrite::new(
    "remove-unchanging-store",
    "removes a store of the value that is already there",
);
pub(super) const UNREAD_STORE: Rewrite = Rewrite::new(
    "remove-unread-store",
    "removes a store that nothing can read",
);

/// `--forward-memory`.
pub(super) fn forward_memory(cx: &mut Context<'_>, function: Id) -> PassResult {
    let flow = Flow::new(cx.dominators(function));
    let mut history = History::new(&flow);
    for mut region in events::regions(cx, function, &flow) {
        if region
            .events
            .iter()
            .any(|event| matches!(event.kind, Kind::Load | Kind::Store))
        {
            history.read(&region);
            forward_values(cx, &flow, &history, &mut region)?;
            remove_unread_stores(cx, &flow, region)?;
        }
    }
    Ok(())
}

fn forward_values(
    cx: &mut Context<'_>,
    flow: &Flow,
    history: &History<'_>,
    region: &mut Region,
) -> PassResult {
    // In preorder, a load that does not dominate the current block dominates no later one.
    let mut loads: FxHashMap<(Address, Def), (Block, Id)> = FxHashMap::default();
    for index in 0..region.events.len() {
        let Event {
            inst,
            block,
            kind,
            ref mut address,
        } = region.events[index];
        if !matches!(kind, Kind::Load | Kind::Store) {
            continue;
        }
        // An index may have been a load that is now replaced.
        if !address.is_fixed() {
            *address = Address::of(cx, cx.id(inst, 0));
        }
        let key = (address.clone(), history.last_change(cx, region, index));
        let loaded = loads
            .get(&key)
            .filter(|&&(earlier, _)| flow.dominates(earlier, block))
            .map(|&(_, value)| value);
        let stored = stored_around(cx, region, &key.0, key.1);
        if kind == Kind::Store {
            let value = cx.id(inst, STORED_VALUE);
            if loaded == Some(value)
                || stored.is_some_and(|(around, stored)| stored == value && around == key.0)
            {
                cx.rewrite(UNCHANGING_STORE, inst, |edit| edit.remove(inst))?;
            }
        } else if !reuse_load(cx, inst, loaded)?
            && !forward_store(cx, region.scope, inst, &key.0, stored)?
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
    change: Def,
) -> Option<(Address, Id)> {
    match change {
        Def::Initial if region.scope == Scope::Local => Some((
            Address::whole(address.variable),
            initializer(module, address.variable)?,
        )),
        Def::Write(index) => {
            let write = &region.events[index as usize];
            let is_around = write.kind == Kind::Store
                && module.is_live(write.inst)
                && write.address.contains(address);
            is_around.then(|| (write.address.clone(), module.id(write.inst, STORED_VALUE)))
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
    scope: Scope,
    load: Inst,
    address: &Address,
    stored: Option<(Address, Id)>,
) -> PassResult<bool> {
    // Robust buffer access drops a store that is out of bounds, and the load then sees that.
    let stored = stored.filter(|_| scope != Scope::Overlapping || address.is_fixed());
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

fn remove_unread_stores(cx: &mut Context<'_>, flow: &Flow, mut region: Region) -> PassResult {
    region.events.retain(|event| {
        cx.is_live(event.inst) && (event.kind != Kind::Load || cx.op(event.inst) == Op::Load)
    });
    let is_write_only = region.scope == Scope::Local && region.events.iter().all(Event::writes);
    for (index, &Event { inst, kind, .. }) in region.events.iter().enumerate() {
        if kind == Kind::Store && (is_write_only || future::is_unread(cx, flow, &region, index)) {
            cx.rewrite(UNREAD_STORE, inst, |edit| edit.remove(inst))?;
        }
    }
    Ok(())
}
