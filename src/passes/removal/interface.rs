//! Making each entry point list the variables that it uses, and no others.

use crate::analysis::CallGraph;
use crate::grammar::StorageClass;
use crate::ir::{Id, IdSet, Inst, Module, Section, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const TRIM_INTERFACE: Rewrite = Rewrite::new(
    "trim-interface",
    "makes an entry point list just the variables that it uses",
);

pub(super) fn trim_interfaces(cx: &mut Context<'_>) -> PassResult {
    let graph = CallGraph::new(cx);
    for entry in cx.section(Section::EntryPoints).collect::<Vec<Inst>>() {
        let Some(ops::EntryPoint {
            entry_point,
            interface,
            ..
        }) = cx.get(entry)
        else {
            continue;
        };
        let used = used_variables(cx, &graph, entry_point);
        let mut unlisted = IdSet::default();
        used.iter().for_each(|&variable| unlisted[variable] = true);
        let stays = |id| cx.options().preserve_interface || is_initialized_output(cx, id);
        let mut wanted: Vec<Id> = interface
            .iter()
            .filter(|&id| std::mem::take(&mut unlisted[id]) || stays(id))
            .collect();
        wanted.extend(used.into_iter().filter(|&variable| unlisted[variable]));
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

/// The variables that `function` and its callees use and that an interface must list, in order of use.
fn used_variables(module: &Module, graph: &CallGraph, function: Id) -> Vec<Id> {
    let belongs = |&id: &Id| module.is_interface_variable(id);
    let mut seen = IdSet::default();
    let code = graph
        .reachable_from([function])
        .into_iter()
        .flat_map(|function| module.body(function));
    let mut found: Vec<Id> = code
        .flat_map(|inst| module.id_operands(inst))
        .filter(belongs)
        .filter(|&id| seen.insert(id))
        .collect();
    // A variable can be the initializer of another.
    let mut done = 0;
    while let Some(variable) = found.get(done).and_then(|&id| module.def(id)) {
        found.extend(
            module
                .id_operands(variable)
                .filter(belongs)
                .filter(|&id| seen.insert(id)),
        );
        done += 1;
    }
    found
}
