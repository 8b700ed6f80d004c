//! Making each entry point list the variables that it uses, and no others.

use crate::analysis::CallGraph;
use crate::grammar::{Op, StorageClass};
use crate::ir::{Id, IdSet, Inst, Module, Operand, Section, View};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const TRIM_INTERFACE: Rewrite = Rewrite::new(
    "trim-interface",
    "makes an entry point list just the variables that it uses",
);

pub(super) fn trim_interfaces(cx: &mut Context<'_>) -> PassResult {
    let graph = CallGraph::new(cx);
    let entries: Vec<Inst> = cx
        .section(Section::EntryPoints)
        .filter(|&entry| cx.op(entry) == Op::EntryPoint)
        .collect();
    for entry in entries {
        let used = used_variables(cx, &graph, cx.id(entry, 1));
        let mut unlisted = IdSet::default();
        used.iter().for_each(|&variable| unlisted[variable] = true);
        let stays = |id| cx.options().preserve_interface || is_initialized_output(cx, id);
        let mut wanted: Vec<Id> = cx
            .interface(entry)
            .filter(|&id| std::mem::take(&mut unlisted[id]) || stays(id))
            .collect();
        wanted.extend(used.into_iter().filter(|&variable| unlisted[variable]));
        if !cx.interface(entry).eq(wanted.iter().copied()) {
            let head = cx.operand_count(entry) - cx.interface(entry).count();
            let operands: Vec<Operand> = cx
                .operands(entry)
                .take(head)
                .chain(wanted.into_iter().map(Operand::Id))
                .collect();
            cx.rewrite(TRIM_INTERFACE, entry, |edit| {
                edit.replace(entry, Op::EntryPoint, operands)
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
