//! Finds the values that reach no output.
//!
//! A value is *seen* if an instruction with an outside effect depends on it. That is a walk over a
//! graph in which a result leads to its operands, a local variable to all that is stored in it, a
//! parameter to its arguments and a function to what it returns. Of the values that are not seen,
//! only those are observed from which no other observed value is computed, so that an expression
//! keeps the single uses that a pass may look for. Erring either way does no harm: a value is then
//! observed needlessly, or stays as the test has it.

use super::leaves::Leaves;
use super::locals::{is_local, local_store};
use crate::analysis::{effects, is_group_operation};
use crate::grammar::Op;
use crate::ir::{Id, IdSet, Inst, Module, Use, View, ops};

/// Something that is copied to the results.
pub(super) enum Sink {
    Value(Id),
    /// What this pointer holds, after a store to it.
    Stored(Id),
}

/// The sinks of `functions`, each with the instruction that its code goes before.
pub(super) fn find(module: &Module, functions: &[Id], leaves: &mut Leaves) -> Vec<(Inst, Sink)> {
    let seen = seen_values(module, functions);
    let mut sinks = Vec::new();
    for block in functions
        .iter()
        .flat_map(|&function| module.blocks(function))
    {
        let after_phis = module.after_prologue(block);
        for inst in module.block(block) {
            let next = match module.op(inst) {
                Op::Phi => Some(after_phis),
                _ => module.next(inst),
            };
            sinks.extend(next.zip(sink(module, inst, &seen, leaves)));
        }
    }
    sinks
}

fn seen_values(module: &Module, functions: &[Id]) -> IdSet {
    // If the first is seen, so is the second. That a result leads to its operands goes without saying.
    let mut edges: Vec<(Id, Id)> = Vec::new();
    let (mut open, mut conditions) = (Vec::new(), Vec::new());
    for &function in functions {
        for inst in module.body(function) {
            match module.view(inst) {
                _ if let Some((target, source)) = local_store(module, inst) => {
                    let variable = module.base_pointer(target);
                    edges.extend([(variable, target), (variable, source)]);
                }
                View::FunctionCall { callee, arguments } => {
                    edges.push((module.result(inst), callee));
                    for (parameter, argument) in module.parameters(callee).zip(arguments.iter()) {
                        edges.push((parameter, argument));
                        if is_local(module, argument) {
                            edges.push((module.base_pointer(argument), parameter));
                        }
                    }
                }
                View::ReturnValue { value } => edges.push((function, value)),
                View::BranchConditional { condition, .. } => conditions.push(condition),
                View::Switch { selector, .. } => conditions.push(selector),
                _ if effects::may_write(module, inst) && !is_group_operation(module, inst) => {
                    open.extend(module.id_operands(inst));
                }
                _ => {}
            }
        }
    }
    // A branch is taken to matter if anything does.
    if !open.is_empty() {
        open.append(&mut conditions);
    }
    edges.sort_unstable();
    let mut seen = IdSet::default();
    while let Some(id) = open.pop() {
        if seen.insert(id) {
            let from = &edges[edges.partition_point(|edge| edge.0 < id)..];
            open.extend(
                from.iter()
                    .take_while(|edge| edge.0 == id)
                    .map(|edge| edge.1),
            );
            match module.view_of(id) {
                View::FunctionCall { .. } => {}
                // What is inserted may be overwritten, or never extracted.
                View::CompositeInsert { composite, .. } => open.push(composite),
                _ => open.extend(
                    module
                        .def(id)
                        .into_iter()
                        .flat_map(|def| module.id_operands(def)),
                ),
            }
        }
    }
    seen
}

/// What is to be observed after `inst`.
fn sink(module: &Module, inst: Inst, seen: &IdSet, leaves: &mut Leaves) -> Option<Sink> {
    if let Some((target, _)) = local_store(module, inst) {
        let is_wanted = !seen[module.base_pointer(target)]
            && leaves.can_observe(module, module.pointee(target)?);
        return is_wanted.then_some(Sink::Stored(target));
    }
    let value = module.result(inst);
    let is_wanted = !seen[value]
        && module.op(inst) != Op::Undef
        && !module.is_non_semantic(inst)
        && leaves.can_observe(module, module.result_type(inst))
        && !module
            .uses(value)
            .any(|used| passes_on(module, used, leaves));
    is_wanted.then_some(Sink::Value(value))
}

/// Whether what `used` does with a value can be observed in place of that value.
fn passes_on(module: &Module, used: Use, leaves: &mut Leaves) -> bool {
    match module.op(used.user) {
        Op::Store | Op::ReturnValue => true,
        // The values in a loop show how often it ran. A selection may have nothing in it.
        Op::BranchConditional => module
            .previous(used.user)
            .is_none_or(|merge| module.op(merge) != Op::SelectionMerge),
        // A phi may be part of a cycle.
        Op::Phi | Op::FunctionCall => false,
        _ if module.is_operand(used, ops::CompositeInsert::object) => false,
        _ => leaves.can_observe(module, module.result_type(used.user)),
    }
}
