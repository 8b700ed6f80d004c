//! Making each entry point list the variables that it uses, and no others.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{CallGraph, shades_per_sample};
use crate::grammar::{ExecutionModel, StorageClass};
use crate::ir::{Id, Inst, Module, Section, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const TRIM_INTERFACE: Rewrite = Rewrite::new(
    "trim-interface",
    "makes an entry point list just the variables that it uses",
);

pub(super) fn trim_interfaces(cx: &mut Context<'_>) -> PassResult {
    let (graph, mut own) = (CallGraph::new(cx), FxHashMap::default());
    for entry in cx.section(Section::EntryPoints).collect::<Vec<Inst>>() {
        let Some(ops::EntryPoint {
            execution_model,
            entry_point,
            interface,
            ..
        }) = cx.get(entry)
        else {
            continue;
        };
        let used = used_variables(cx, &graph, &mut own, entry_point);
        let mut unlisted: FxHashSet<Id> = used.iter().copied().collect();
        let stays = |id| {
            cx.options().preserve_interface
                || is_initialized_output(cx, id)
                || execution_model == ExecutionModel::Fragment && shades_per_sample(cx, id)
        };
        let mut wanted: Vec<Id> = interface
            .iter()
            .filter(|&id| unlisted.remove(&id) || stays(id))
            .collect();
        wanted.extend(used.into_iter().filter(|id| unlisted.contains(id)));
        if !interface.iter().eq(wanted.iter().copied()) {
            cx.rewrite(TRIM_INTERFACE, entry, |edit| {
                edit.set_all(entry, ops::EntryPoint::interface, wanted)
            })?;
        }
    }
    Ok(())
}

/// An initializer writes an output without any code.
fn is_initialized_output(module: &Module, variable: Id) -> bool {
    matches!(
        module.view_of(variable),
        View::Variable {
            storage: StorageClass::Output,
            initializer: Some(_)
        }
    )
}

/// The variables that `function` itself uses and that an interface must list, in order of use.
fn own_variables(module: &Module, function: Id) -> Vec<Id> {
    let mut seen = FxHashSet::default();
    let ids = module
        .body(function)
        .flat_map(|inst| module.id_operands(inst));
    ids.filter(|&id| module.is_interface_variable(id) && seen.insert(id))
        .collect()
}

/// Those of `function` and its callees. `own` remembers each function's, since entry points share many.
fn used_variables(
    module: &Module,
    graph: &CallGraph,
    own: &mut FxHashMap<Id, Vec<Id>>,
    function: Id,
) -> Vec<Id> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for function in graph.reachable_from([function]) {
        let variables = own
            .entry(function)
            .or_insert_with(|| own_variables(module, function));
        found.extend(variables.iter().filter(|&&id| seen.insert(id)));
    }
    // A variable can be the initializer of another.
    let mut done = 0;
    while let Some(variable) = found.get(done).and_then(|&id| module.def(id)) {
        let ids = module.id_operands(variable);
        found.extend(ids.filter(|&id| module.is_interface_variable(id) && seen.insert(id)));
        done += 1;
    }
    found
}
