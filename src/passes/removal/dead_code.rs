//! Removing the code that [`Liveness`] finds dead, then the declarations that only it used.

use std::rc::Rc;

use smallvec::SmallVec;

use super::globals::{self, AlsoRemove};
use super::liveness::{Liveness, Removable, written_pointer};
use crate::analysis::{CallGraph, Constructs};
use crate::grammar::{DebugOp, ExtSet, Op};
use crate::ir::ops::debug;
use crate::ir::{At, Editor, Id, IdSet, Inst, Type, View, ops};
use crate::passes::control::remove_disconnected_blocks;
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const REMOVE_INSTRUCTION: Rewrite = Rewrite::new(
    "remove-dead-instruction",
    "removes an unused instruction, or a cycle that only uses itself",
);
pub(super) const REMOVE_STORE: Rewrite = Rewrite::new(
    "remove-store-to-dead-variable",
    "removes a store to a variable that is never read",
);
pub(super) const REMOVE_CONSTRUCT: Rewrite = Rewrite::new(
    "remove-dead-construct",
    "skips the selections and loops that have no effect",
);
pub(super) const REMOVE_FUNCTION: Rewrite = Rewrite::new(
    "remove-uncalled-functions",
    "removes the functions that no entry point or export calls",
);

pub(super) fn eliminate(cx: &mut Context<'_>, also: AlsoRemove) -> PassResult {
    remove_uncalled_functions(cx)?;
    let mut functions = Vec::new();
    for function in cx.functions().collect::<Vec<_>>() {
        remove_disconnected_blocks(cx, function)?;
        functions.push((function, cx.constructs(function)));
    }
    let removable = Removable {
        stores: cx.is_enabled(REMOVE_STORE),
        constructs: cx.is_enabled(REMOVE_CONSTRUCT),
    };
    let features = cx.features();
    let liveness = Liveness::new(cx, &features, &functions, removable);
    sweep(cx, &liveness, &functions)?;
    globals::eliminate_dead_globals(cx, also)
}

fn remove_uncalled_functions(cx: &mut Context<'_>) -> PassResult {
    let graph = CallGraph::new(cx);
    let mut called = IdSet::default();
    graph
        .reachable_from(graph.roots().iter().copied())
        .into_iter()
        .for_each(|function| called[function] = true);
    let dead: Vec<Inst> = cx
        .functions()
        .filter(|&function| !called[function])
        .filter_map(|function| cx.def(function))
        .collect();
    if let Some(&place) = dead.first() {
        cx.rewrite(REMOVE_FUNCTION, place, |edit| {
            dead.into_iter().for_each(|function| edit.remove(function))
        })?;
    }
    Ok(())
}

fn sweep(
    cx: &mut Context<'_>,
    liveness: &Liveness,
    functions: &[(Id, Rc<Constructs>)],
) -> PassResult {
    // All are listed first, as one construct's merge block can be the header of the next.
    let (mut headers, mut blocks) = (Vec::new(), Vec::new());
    for (function, constructs) in functions {
        for &header in constructs
            .order()
            .iter()
            .filter(|&&block| liveness.is_outermost_dead(cx, block))
        {
            headers.push((*function, header));
            blocks.extend(constructs.blocks_in(cx, header).skip(1));
        }
    }
    // A dead loop may need a dead store to end, so they go together.
    let holds_stores = headers
        .iter()
        .map(|&(_, header)| header)
        .chain(blocks.iter().copied())
        .any(|block| cx.continue_target(block).is_some());

    let is_dead = |&inst: &Inst| {
        let op = cx.op(inst);
        !liveness.is_live(inst)
            && !op.is_terminator()
            && !op.is_merge()
            && cx.debug_op(inst).is_none()
    };
    // Last first, so that most instructions have lost their uses when their turn comes.
    let dead: Vec<Inst> = functions
        .iter()
        .flat_map(|&(function, _)| cx.body(function).rev())
        .filter(is_dead)
        .collect();
    let mut tangled = Vec::new();
    for inst in dead {
        let is_store = written_pointer(cx, inst).is_some();
        if is_store && holds_stores
            || cx
                .users(cx.result(inst))
                .any(|user| cx.debug_op(user).is_none())
        {
            tangled.push(inst);
        } else {
            let rewrite = if is_store {
                REMOVE_STORE
            } else {
                REMOVE_INSTRUCTION
            };
            cx.rewrite(rewrite, inst, |edit| remove_dead(edit, inst))?;
        }
    }
    let (rewrite, place) = match (headers.first(), tangled.last()) {
        (Some(&(_, header)), _) => (REMOVE_CONSTRUCT, cx.terminator(header)),
        (None, Some(&inst)) => (REMOVE_INSTRUCTION, inst),
        (None, None) => return Ok(()),
    };
    cx.rewrite(rewrite, place, |edit| {
        headers
            .into_iter()
            .for_each(|(function, header)| skip_construct(edit, function, header));
        blocks
            .into_iter()
            .for_each(|block| edit.remove_block(block));
        tangled.into_iter().for_each(|inst| remove_dead(edit, inst));
    })?;
    Ok(())
}

/// Sends `header` straight to its merge block.
fn skip_construct(edit: &mut Editor<'_>, function: Id, header: Id) {
    let Some(merge) = edit.merge_block(header) else {
        return;
    };
    edit.set_exit(header, Op::Branch, [merge]);
    // The construct never ended. Now that its merge block runs, that needs a defined way out.
    let last = edit.terminator(merge);
    if edit.op(last) == Op::Unreachable {
        let returns = edit.type_of(function);
        let value = (edit.ty(returns) != Type::Void).then(|| edit.undef(returns));
        edit.replace(
            last,
            if value.is_some() {
                Op::ReturnValue
            } else {
                Op::Return
            },
            value,
        );
    }
}

/// Removes `inst`, and keeps what a debugger can still be told.
fn remove_dead(edit: &mut Editor<'_>, inst: Inst) {
    if !edit.is_live(inst) {
        return;
    }
    if let View::Store { pointer, value } = edit.view(inst) {
        for declare in edit
            .debug_declares(pointer)
            .collect::<SmallVec<[Inst; 2]>>()
        {
            record_value(edit, inst, declare, value);
        }
    }
    // Without its record, the variable would seem to keep its earlier value.
    let result = edit.result(inst);
    let is_value_record = |&user: &Inst| {
        edit.ext_inst(user) == Some((ExtSet::ShaderDebugInfo, DebugOp::DebugValue.0))
    };
    let records: SmallVec<[Inst; 2]> = edit
        .weak_uses(result)
        .map(|used| used.user)
        .filter(is_value_record)
        .collect();
    if !records.is_empty() && edit.can_be_undefined(edit.type_of(result)) {
        let undef = edit.undef(edit.type_of(result));
        records
            .into_iter()
            .for_each(|record| edit.set(record, debug::DebugValue::value, undef));
    }
    edit.remove(inst);
}

/// Tells a debugger that the variable of `declare` has `value` from `store` on.
fn record_value(edit: &mut Editor<'_>, store: Inst, declare: Inst, value: Id) {
    if let Some(ops::AnyExtInst { set, .. }) = edit.get(declare)
        && let Some(debug::DebugDeclare {
            local_variable,
            expression,
            indices,
            ..
        }) = edit.get(declare)
        && indices.is_empty()
        && edit.def(value).is_some()
    {
        let (at, ty) = (At::Before(store), edit.result_type(declare));
        let location = edit
            .location(store)
            .with_scope(edit.location(declare).scope());
        let record = edit.add_extended(
            at,
            set,
            DebugOp::DebugValue.0,
            ty,
            [local_variable, value, expression],
        );
        if let Some(record) = edit.def(record) {
            edit.set_location(record, location);
        }
    }
}
