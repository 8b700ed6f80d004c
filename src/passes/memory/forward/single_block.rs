//! Forwarding within one block: a walk that remembers the last access to each local.

use rustc_hash::FxHashMap;

use super::rewrites::{
    FORWARD_STORE, REUSE_LOAD, UNCHANGING_STORE, UNREAD_STORE, can_forward, forward,
};
use crate::grammar::Op;
use crate::ir::{Id, Inst};
use crate::passes::memory::accesses::{Access, Accesses, Role, locals, stored_value};
use crate::passes::memory::debug;
use crate::passes::{Context, PassResult};

/// What a block has shown about a variable so far.
#[derive(Clone, Copy, Debug)]
enum Known {
    Loaded(Id),
    Stored { store: Inst, is_read: bool },
}

/// `--eliminate-local-single-block`.
pub(in crate::passes::memory) fn within_blocks(cx: &mut Context<'_>, function: Id) -> PassResult {
    let mut buffer = Accesses::default();
    let mut touches: FxHashMap<Inst, (Id, Access)> = FxHashMap::default();
    for variable in locals(cx, function) {
        let accesses = buffer.of(cx, variable).unwrap_or_default();
        if accesses.iter().all(Access::is_simple) {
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
        Some(Known::Stored { store, .. }) => (FORWARD_STORE, stored_value(cx, store)),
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
        Some(Known::Loaded(value)) if value == stored_value(cx, store) => {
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
