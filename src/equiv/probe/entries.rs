//! Entry points for the functions that nothing calls.

use super::leaves::Leaves;
use crate::analysis::CallGraph;
use crate::grammar::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use crate::ir::{
    At, Editor, Effect, Id, IdSet, Inst, Module, NO_OPERANDS, Operand, Section, Type, ops,
};

/// The most entry points that are added. Each one is a comparison of its own.
const MAX_ADDED: usize = 16;

/// A function that can be called with invented arguments.
pub(super) struct Callee {
    function: Id,
    model: ExecutionModel,
    /// The global variables that it and its callees use.
    variables: Vec<Id>,
}

pub(super) fn uncalled(module: &Module, leaves: &mut Leaves) -> Vec<Callee> {
    let is_uncalled = |&function: &Id| {
        module
            .users(function)
            .all(|user| module.is_non_semantic(user))
    };
    let functions: Vec<Id> = module
        .functions()
        .filter(is_uncalled)
        .take(MAX_ADDED)
        .collect();
    if functions.is_empty() {
        return Vec::new();
    }
    let graph = CallGraph::new(module);
    functions
        .into_iter()
        .filter(|&function| has_inventable_parameters(module, function, leaves))
        .filter_map(|function| Callee::of(module, &graph, function))
        .collect()
}

fn has_inventable_parameters(module: &Module, function: Id, leaves: &mut Leaves) -> bool {
    let declared = module.get_def::<ops::Function>(function);
    let Some(Type::Function { parameters, .. }) = declared.map(|it| module.ty(it.function_type))
    else {
        return false;
    };
    // A function that nothing calls passes validation with fewer parameters than its type has.
    parameters.len() == module.parameters(function).count()
        && parameters.iter().all(|ty| match module.ty(ty) {
            Type::Pointer {
                storage: StorageClass::Function,
                pointee,
            } => leaves.can_invent(module, pointee),
            _ => leaves.can_invent(module, ty),
        })
}

impl Callee {
    /// `None` if the function cannot run as a compute or a fragment shader.
    fn of(module: &Module, graph: &CallGraph, function: Id) -> Option<Callee> {
        let (mut variables, mut seen) = (Vec::new(), IdSet::default());
        let mut model = None;
        for reached in graph.reachable_from([function]) {
            module
                .entry_block(reached)
                .filter(|_| !graph.is_recursive(reached))?;
            for inst in module.body(reached) {
                let is_global = |&id: &Id| {
                    module.op_of(id).is_variable() && module.defining_block(id).is_none()
                };
                let known = variables.len();
                variables.extend(
                    module
                        .id_operands(inst)
                        .filter(is_global)
                        .filter(|&id| seen.insert(id)),
                );
                let of_variables = variables[known..]
                    .iter()
                    .map(|&id| variable_stage(module, id));
                for stage in of_variables.chain([instruction_stage(module, inst)]) {
                    match stage {
                        Stage::Any => {}
                        Stage::Only(needed) if *model.get_or_insert(needed) == needed => {}
                        _ => return None,
                    }
                }
            }
        }
        let model = model.unwrap_or(ExecutionModel::GLCompute);
        Some(Callee {
            function,
            model,
            variables,
        })
    }

    /// Adds an entry point that calls it with undefined values, and pointers to such.
    pub fn add_entry_point(self, edit: &mut Editor<'_>) {
        let (caller, block) = edit.add_procedure();
        let mut operands = vec![self.function];
        for parameter in edit.parameters(self.function).collect::<Vec<Id>>() {
            let ty = edit.type_of(parameter);
            operands.push(match edit.pointer_storage(ty) {
                Some(storage) => edit.add_value(At::End(block), Op::Variable, ty, [storage.0]),
                None => edit.undef(ty),
            });
        }
        let returns = edit.type_of(self.function);
        edit.add_value(At::End(block), Op::FunctionCall, returns, operands);
        edit.add(At::End(block), Op::Return, NO_OPERANDS);

        let name = format!("probe_{}", edit.number(self.function));
        edit.set_name(caller, &name);
        let entry = edit.add_entry_point(self.model, caller, &name);
        for variable in self.variables {
            edit.add_to_interface(entry, variable);
        }
        let mode: &[u32] = match self.model {
            ExecutionModel::Fragment => &[ExecutionMode::OriginUpperLeft.0],
            _ => &[ExecutionMode::LocalSize.0, 1, 1, 1],
        };
        let operands = [caller.into()]
            .into_iter()
            .chain(mode.iter().copied().map(Operand::Literal));
        edit.add(
            At::EndOf(Section::ExecutionModes),
            Op::ExecutionMode,
            operands,
        );
    }
}

/// The stages in which something may be used.
enum Stage {
    Any,
    Only(ExecutionModel),
    /// Neither a compute nor a fragment shader, or that is not known.
    Other,
}

fn variable_stage(module: &Module, variable: Id) -> Stage {
    use StorageClass as Class;
    match module.storage_class(variable) {
        Some(Class::Private | Class::Uniform | Class::UniformConstant | Class::StorageBuffer) => {
            Stage::Any
        }
        Some(Class::Workgroup) => Stage::Only(ExecutionModel::GLCompute),
        // Vulkan has rules for the inputs and outputs of each stage, but takes no libraries.
        Some(Class::Input | Class::Output)
            if module.declares(Capability::Linkage)
                && !module.has_decoration(variable, Decoration::BuiltIn) =>
        {
            Stage::Only(ExecutionModel::Fragment)
        }
        _ => Stage::Other,
    }
}

fn instruction_stage(module: &Module, inst: Inst) -> Stage {
    let op = module.op(inst);
    match op {
        Op::Kill
        | Op::TerminateInvocation
        | Op::DemoteToHelperInvocation
        | Op::IsHelperInvocationEXT => Stage::Only(ExecutionModel::Fragment),
        _ if module.effect(inst) == Effect::Derivative => Stage::Only(ExecutionModel::Fragment),
        Op::ControlBarrier | Op::MemoryBarrier => Stage::Only(ExecutionModel::GLCompute),
        Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
            Stage::Other
        }
        _ if op.is_from_extension() && !module.is_removable(inst) => Stage::Other,
        _ => Stage::Any,
    }
}
