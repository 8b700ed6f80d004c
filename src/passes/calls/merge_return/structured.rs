//! Merging returns without leaving structured control flow.
//!
//! The body gets an [`Enclosure`], whose merge block returns. A return becomes a break from the
//! innermost loop, or with no loop around it from the innermost switch, or from the enclosure.
//! An inner construct's merge block gets a *guard*, which breaks again once the function has
//! returned.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::carry::ReturnCarrier;
use super::enclosure::Enclosure;
use super::header::split_loop_header;
use super::routes::BreakRoutes;
use super::{Undefs, add_last_block, add_return, add_unlocated, repair};
use crate::analysis::{Constructs, Loops};
use crate::grammar::{Op, SelectionControl};
use crate::ir::{At, Editor, Id, Inst, Module, NO_OPERANDS, Operand, Use, ops};
use crate::passes::calls::{Style, keep_definition_in_entry};

/// Merges the returns of `function`, whose constructs are `constructs`.
pub(super) fn merge(
    edit: &mut Editor<'_>,
    function: Id,
    constructs: &Rc<Constructs>,
    style: Style,
    undefs: &mut Undefs,
) {
    drop_unreachable_returns(edit, function, constructs);
    // `OpUnreachable` leaves too, so that the function can be inlined into a continue construct.
    let terminators = constructs
        .order()
        .iter()
        .map(|&block| edit.terminator(block));
    let exits: Vec<Inst> = terminators
        .filter(|&exit| edit.op(exit).is_return() || edit.op(exit) == Op::Unreachable)
        .collect();
    let last = add_last_block(edit, function);
    let mut routes = BreakRoutes::new(edit, constructs, last);
    let (joins, guarded) = find_joins(edit, &routes, &exits);
    let enclosure = match style {
        Style::Conventional => Enclosure::Switch,
        Style::Lean => Enclosure::cheapest(edit, constructs, &routes, &exits, &guarded),
    };

    let mut carrier = ReturnCarrier::new(edit, function, style);
    free_loop_headers(edit, constructs, &mut routes, &joins);
    match enclosure {
        Enclosure::Switch => wrap_in_switch(edit, function, last),
        Enclosure::Selection(declaration) => {
            edit.set(declaration, ops::SelectionMerge::merge_block, last)
        }
        Enclosure::Guard(_) => {}
    }
    carrier.add_flag(edit, function);
    let bodies: Vec<Id> = guarded
        .iter()
        .map(|&block| split_for_guard(edit, &mut routes, block))
        .collect();

    for exit in exits {
        let block = edit.block_of(exit).unwrap_or_default();
        carrier.record(edit, block, exit);
        edit.replace(exit, Op::Branch, [routes.target(block)]);
        add_edge(edit, &mut routes, undefs, block);
    }
    let mut guards = Vec::with_capacity(guarded.len());
    for (&block, body) in guarded.iter().zip(bodies) {
        let has_returned = edit.fresh_id();
        let operands = [has_returned, routes.target(block), body];
        let merge = if enclosure == Enclosure::Guard(block) {
            last
        } else {
            body
        };
        add_header(edit, block, merge, Op::BranchConditional, operands);
        add_edge(edit, &mut routes, undefs, block);
        guards.push((block, has_returned));
    }
    let value = carrier.deliver(edit, &routes, &guards, undefs);
    add_return(edit, last, value);
    if !joins.is_empty() {
        repair::restore_dominance(edit, function, &routes, undefs);
    }
}

/// No construct says where a return in a block that nothing leads to could break to.
fn drop_unreachable_returns(edit: &mut Editor<'_>, function: Id, constructs: &Constructs) {
    let cfg = constructs.dominators().cfg();
    let unreachable = edit
        .blocks(function)
        .filter(|&block| !cfg.is_reachable(block));
    let exits = unreachable.map(|block| edit.terminator(block));
    for exit in exits
        .filter(|&exit| edit.op(exit).is_return())
        .collect::<Vec<_>>()
    {
        edit.replace(exit, Op::Unreachable, NO_OPERANDS);
    }
}

/// The merge blocks that get new edges, and those of them that need a guard.
fn find_joins(module: &Module, routes: &BreakRoutes, exits: &[Inst]) -> (Vec<Id>, Vec<Id>) {
    let merges = |exit| routes.merges_after(module.block_of(exit).unwrap_or_default());
    let (returns, dead_ends): (Vec<Inst>, Vec<Inst>) =
        exits.iter().partition(|&&exit| module.op(exit).is_return());
    let mut seen = FxHashSet::default();
    let mut guarded = Vec::new();
    for exit in returns {
        guarded.extend(merges(exit).take_while(|&merge| seen.insert(merge)));
    }
    let unguarded = dead_ends.into_iter().filter_map(|exit| merges(exit).next());
    let unguarded = unguarded.filter(|&merge| seen.insert(merge));
    (guarded.iter().copied().chain(unguarded).collect(), guarded)
}

/// Moves the loops that `joins` head to blocks of their own, where a guard is not run again.
fn free_loop_headers(
    edit: &mut Editor<'_>,
    constructs: &Rc<Constructs>,
    routes: &mut BreakRoutes,
    joins: &[Id],
) {
    if joins
        .iter()
        .all(|&join| edit.continue_target(join).is_none())
    {
        return;
    }
    let loops = Loops::new(edit, Rc::clone(constructs));
    let headed = joins.iter().filter_map(|&join| loops.with_header(join));
    // A split moves the branch of a back edge to another block.
    let back_edges: Vec<(Id, Option<Inst>)> = headed
        .map(|found| {
            (
                found.header,
                found.back_edge_block.map(|block| edit.terminator(block)),
            )
        })
        .collect();
    for (block, back_edge) in back_edges {
        let header = split_loop_header(edit, block, back_edge);
        routes.inherit(block, header);
    }
}

fn wrap_in_switch(edit: &mut Editor<'_>, function: Id, last: Id) {
    let entry = edit.entry_block(function).unwrap_or_default();
    let body = edit.split_block(edit.after_prologue(entry));
    let selector = edit.uint_constant(0);
    add_header(edit, entry, last, Op::Switch, [selector, body]);
    keep_definition_in_entry(edit, function);
}

/// Leaves `block` only its phis, and returns the block that has the rest.
fn split_for_guard(edit: &mut Editor<'_>, routes: &mut BreakRoutes, block: Id) -> Id {
    let body = edit.split_block(edit.after_prologue(block));
    routes.inherit(block, body);
    // A guard breaks from the loop around it, which a continue construct may not do.
    let continues = |used: &Use| edit.is_operand(*used, ops::LoopMerge::continue_target);
    if let Some(used) = { edit.uses(block).find(continues) } {
        edit.set_use(used, body);
    }
    body
}

/// Ends `block` with a selection that merges at `merge`.
fn add_header(
    edit: &mut Editor<'_>,
    block: Id,
    merge: Id,
    op: Op,
    operands: impl IntoIterator<Item = Id>,
) {
    let declaration = [Operand::Id(merge), SelectionControl::None.0.into()];
    add_unlocated(
        edit,
        At::End(block),
        Op::SelectionMerge,
        Id::NONE,
        declaration,
    );
    add_unlocated(edit, At::End(block), op, Id::NONE, operands);
}

/// Accounts for the new branch from `block` to its target.
fn add_edge(edit: &mut Editor<'_>, routes: &mut BreakRoutes, undefs: &mut Undefs, block: Id) {
    routes.leaving.insert(block);
    for phi in edit.phis(routes.target(block)).collect::<Vec<_>>() {
        let undef = undefs.of(edit, edit.result_type(phi));
        edit.push_operands(phi, [undef, block]);
    }
}
