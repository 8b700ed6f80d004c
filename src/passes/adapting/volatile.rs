//! Marking the built-ins that can change while a shader runs, as Vulkan requires.

use rustc_hash::FxHashSet;

use crate::analysis::{CallGraph, must_be_volatile};
use crate::grammar::{Decoration, MemoryAccess, MemoryModel};
use crate::ir::{Id, Inst, Section, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "spread-volatile-semantics",
    "makes the built-ins volatile that can change in their stage",
    &[MARK_VARIABLE, MARK_LOAD],
    spread,
);

const MARK_VARIABLE: Rewrite = Rewrite::new(
    "mark-variable-volatile",
    "decorates a built-in that can change as Volatile",
);
const MARK_LOAD: Rewrite = Rewrite::new(
    "mark-load-volatile",
    "makes a load of such a built-in volatile, under the Vulkan memory model",
);

fn spread(cx: &mut Context<'_>) -> PassResult {
    let (mut variables, mut entries) = (Vec::new(), Vec::new());
    for entry in cx.section(Section::EntryPoints) {
        if let Some(declared) = cx.get::<ops::EntryPoint>(entry) {
            let changes = |&id: &Id| must_be_volatile(cx, declared.execution_model, id);
            let known = variables.len();
            variables.extend(cx.interface(entry).filter(changes));
            entries.extend((variables.len() > known).then_some(declared.entry_point));
        }
    }
    if cx.features().memory_model() == Some(MemoryModel::Vulkan) {
        return mark_loads(cx, &variables.into_iter().collect(), entries);
    }
    for variable in variables {
        if let Some(place) = cx.def(variable)
            && !cx.has_decoration(variable, Decoration::Volatile)
        {
            cx.rewrite(MARK_VARIABLE, place, |edit| {
                edit.decorate(variable, Decoration::Volatile, &[])
            })?;
        }
    }
    Ok(())
}

fn mark_loads(cx: &mut Context<'_>, variables: &FxHashSet<Id>, entries: Vec<Id>) -> PassResult {
    for function in CallGraph::new(cx).reachable_from(entries) {
        for inst in cx.body(function).collect::<Vec<Inst>>() {
            if let Some(load) = cx.get::<ops::Load>(inst)
                && !load.memory_access.mask.contains(MemoryAccess::Volatile)
                && (cx.lineage(load.pointer).ids.iter()).any(|id| variables.contains(id))
            {
                let operands =
                    cx.masked_with(inst, load.memory_access, MemoryAccess::Volatile, &[]);
                cx.rewrite(MARK_LOAD, inst, |edit| {
                    edit.set_all(inst, ops::Load::memory_access, operands)
                })?;
            }
        }
    }
    Ok(())
}
