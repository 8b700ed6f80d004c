//! The two narrow ways to forward stores to locals: within a block, and from an only store.

use rustc_hash::FxHashMap;

use super::accesses::{
    Access, Accesses, Role, STORED_VALUE, can_forward, forward, initializer, is_aggregate, locals,
};
use super::debug::{self, Prologue};
use super::forward::{FORWARD_STORE, REUSE_LOAD, UNCHANGING_STORE, UNREAD_STORE};
use super::timeline::Timeline;
use crate::grammar::Op;
use crate::ir::{At, Id, Inst, Module};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const FORWARD_ONLY_STORE: Rewrite = Rewrite::new(
    "forward-only-store",
    "replaces the loads that a local's only store dominates",
);

/// What a block has shown about a variable so far.
#[derive(Clone, Copy, Debug)]
enum Known {
    Loaded(Id),
    Stored { store: Inst, is_read: bool },
}

/// `--eliminate-local-single-block`.
pub(super) fn within_blocks(cx: &mut Context<'_>, function: Id) -> PassResult {
    let mut buffer = Accesses::default();
    let mut touches: FxHashMap<Inst, (Id, Access)> = FxHashMap::default();
    for variable in locals(cx, function) {
        let accesses = buffer.of(cx, variable).unwrap_or_default();
        if accesses
            .iter()
            .all(|access| matches!(access.role, Role::Load | Role::Store | Role::Derive))
        {
            touches.extend(
                accesses
                    .iter()
                    .map(|&access| (access.inst, (variable, access))),
            );
        }
    }
    let mut known = FxHashMap::default();
    for inst in cx.body(function).collect::<Vec<_>>() {
        // No call can reach these variables, but spirv-opt's tests expect a call to end a run.
        if cx.op(inst).is_terminator() || cx.op(inst) == Op::FunctionCall {
            known = FxHashMap::default();
        } else if let Some(&(variable, access)) = touches.get(&inst) {
            let before = known.remove(&variable);
            let after = match access.role {
                Role::Load => after_load(cx, access, before)?,
                Role::Store if access.is_whole => after_store(cx, variable, inst, before)?,
                Role::Store => None,
                _ => before,
            };
            known.extend(after.map(|after| (variable, after)));
        }
    }
    Ok(())
}

fn after_load(
    cx: &mut Context<'_>,
    load: Access,
    known: Option<Known>,
) -> PassResult<Option<Known>> {
    let (rewrite, value) = match known {
        Some(Known::Stored { store, .. }) => (FORWARD_STORE, cx.id(store, STORED_VALUE)),
        Some(Known::Loaded(value)) => (REUSE_LOAD, value),
        None => return Ok(load.is_whole.then(|| Known::Loaded(cx.result(load.inst)))),
    };
    let is_gone = load.is_whole
        && can_forward(cx, load.inst, value)
        && cx
            .rewrite(rewrite, load.inst, |edit| forward(edit, load.inst, value))?
            .is_some();
    Ok(match known {
        Some(Known::Stored { store, .. }) if !is_gone => Some(Known::Stored {
            store,
            is_read: true,
        }),
        _ => known,
    })
}

fn after_store(
    cx: &mut Context<'_>,
    variable: Id,
    store: Inst,
    known: Option<Known>,
) -> PassResult<Option<Known>> {
    match known {
        Some(Known::Loaded(value)) if value == cx.id(store, STORED_VALUE) => {
            cx.rewrite(UNCHANGING_STORE, store, |edit| edit.remove(store))?;
            return Ok(known);
        }
        // A debugger that watches the variable sees every store.
        Some(Known::Stored {
            store: earlier,
            is_read: false,
        }) if debug::declarations(cx, variable).is_empty() => {
            cx.rewrite(UNREAD_STORE, earlier, |edit| edit.remove(earlier))?;
        }
        _ => {}
    }
    Ok(Some(Known::Stored {
        store,
        is_read: false,
    }))
}

/// `--eliminate-local-single-store`.
pub(super) fn from_only_stores(cx: &mut Context<'_>, function: Id) -> PassResult {
    let dominators = cx.dominators(function);
    let timeline = Timeline::new(cx, dominators, |op| {
        matches!(op, Op::Variable | Op::Load | Op::Store)
    });
    let mut prologue = Prologue::new(cx, function);
    let mut buffer = Accesses::default();
    let mut stores: Vec<(Inst, Id)> = locals(cx, function)
        .into_iter()
        .filter_map(|variable| {
            Some((
                only_write(cx, variable, buffer.of(cx, variable)?)?,
                variable,
            ))
        })
        .collect();
    // Taking a chain of copies from its start moves each use once, and not once for each link.
    stores.sort_by_key(|&(write, _)| timeline.moment(write));
    for (write, variable) in stores {
        // A variable's initializer is in the same place as a store's value.
        let value = cx.id(write, STORED_VALUE);
        let accesses = buffer.of(cx, variable).unwrap_or_default();
        let (loads, others): (Vec<&Access>, Vec<&Access>) = accesses
            .iter()
            .filter(|access| access.reads())
            .partition(|read| {
                read.role == Role::Load
                    && read.is_whole
                    && timeline.precedes(write, read.inst)
                    && can_forward(cx, read.inst, value)
            });
        // Aggregates keep their declarations, for scalar replacement to split.
        let mut declarations = debug::declarations(cx, variable);
        declarations.retain(|_| others.is_empty() && !is_aggregate(cx, cx.type_of(value)));
        if loads.is_empty() && declarations.is_empty() {
            continue;
        }
        cx.rewrite(FORWARD_ONLY_STORE, write, |edit| {
            loads
                .iter()
                .for_each(|load| forward(edit, load.inst, value));
            for declaration in declarations {
                let at = if edit.op(write) == Op::Store {
                    At::After(write)
                } else {
                    prologue.end(edit)
                };
                debug::add_value(edit, at, declaration, value, write);
                edit.remove(declaration);
            }
        })?;
    }
    Ok(())
}

/// The store of all of `variable`, or the variable itself for its initializer, if nothing else writes.
pub(super) fn only_write(module: &Module, variable: Id, accesses: &[Access]) -> Option<Inst> {
    let mut writes = accesses.iter().filter(|access| access.writes());
    match (initializer(module, variable), writes.next(), writes.next()) {
        (Some(_), None, _) => module.def(variable),
        (None, Some(only), None) if only.role == Role::Store && only.is_whole => Some(only.inst),
        _ => None,
    }
}
