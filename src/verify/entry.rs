//! Entry points: their functions, interfaces and execution modes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Blame, Checked, ensure, fault};
use super::{Target, flow};
use crate::analysis::CallGraph;
use crate::grammar::{ExecutionMode, ExecutionModel, Op};
use crate::ir::{Id, Inst, Module, Section, Type, Use, ops};

struct Entries<'a> {
    target: Target,
    module: &'a Module,
    calls: CallGraph,
    modes: FxHashSet<(Id, ExecutionMode)>,
    /// The interface variables that each function uses itself.
    used: FxHashMap<Id, Vec<Id>>,
}

pub(super) fn check(module: &Module, target: Target) -> Checked {
    let functions: FxHashSet<Id> = module.entry_functions().collect();
    let mut modes = FxHashSet::default();
    for inst in module.section(Section::ExecutionModes) {
        let Some(ops::AnyExecutionMode {
            entry_point: function,
            mode,
            ..
        }) = module.get(inst)
        else {
            return fault!(MissingOperand).at(inst);
        };
        if !functions.contains(&function) {
            return fault!(NotAnEntryPoint { function }).at(inst);
        }
        modes.insert((function, mode));
    }
    let entries = Entries {
        target,
        module,
        calls: CallGraph::new(module),
        modes,
        used: interface_uses(module),
    };
    let all = module.section(Section::EntryPoints);
    for entry in all.filter(|&entry| module.op(entry) == Op::EntryPoint) {
        entries.check(entry).at(entry)?;
    }
    let reconverges =
        |&function: &Id| entries.has(function, ExecutionMode::MaximallyReconvergesKHR);
    let roots = module.entry_functions().filter(reconverges);
    let mut reconverging = entries.calls.reachable_from(roots).into_iter();
    reconverging.try_for_each(|function| flow::reconverges(module, function))
}

fn interface_uses(module: &Module) -> FxHashMap<Id, Vec<Id>> {
    let mut used: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    let globals = module.section(Section::Globals);
    let globals = globals.map(|inst| module.result(inst));
    for variable in globals.filter(|&id| module.is_interface_variable(id)) {
        for user in module.users(variable) {
            if let Some(function) = module.function_of(user) {
                let variables = used.entry(function).or_default();
                if variables.last() != Some(&variable) {
                    variables.push(variable);
                }
            }
        }
    }
    used
}

impl Entries<'_> {
    fn has(&self, function: Id, mode: ExecutionMode) -> bool {
        self.modes.contains(&(function, mode))
    }

    fn check(&self, entry: Inst) -> Checked {
        let module = self.module;
        let Some(ops::EntryPoint {
            execution_model: model,
            entry_point: function,
            ..
        }) = module.get(entry)
        else {
            return fault!(MissingOperand);
        };
        ensure!(
            module.op_of(function) == Op::Function,
            EntryNotFunction { id: function }
        );
        ensure!(
            module.ty(module.type_of(function)) == Type::Void,
            EntryReturns { function }
        );
        ensure!(
            model == ExecutionModel::Kernel || module.parameters(function).next().is_none(),
            EntryParameters { function }
        );
        let calls_it = |&used: &Use| module.is_operand(used, ops::FunctionCall::function);
        if let Some(call) = module.uses(function).find(calls_it) {
            return fault!(EntryCalled { function }).at(call.user);
        }
        self.check_modes(function, model)?;
        let listed = self.listed(entry)?;
        for callee in self.calls.reachable_from([function]) {
            ensure!(
                !(self.target.is_vulkan && self.calls.is_recursive(callee)),
                Recursion { function: callee }
            );
            for &variable in self.used.get(&callee).into_iter().flatten() {
                ensure!(
                    listed.contains(&variable),
                    InterfaceMissing {
                        variable,
                        function: callee
                    }
                );
            }
        }
        Ok(())
    }

    fn listed(&self, entry: Inst) -> Checked<FxHashSet<Id>> {
        let mut listed = FxHashSet::default();
        for variable in self.module.interface(entry) {
            ensure!(
                self.module.is_interface_variable(variable),
                InterfaceNotVariable { id: variable }
            );
            ensure!(
                listed.insert(variable) || !self.module.has_full_interfaces(),
                InterfaceRepeated { variable }
            );
        }
        Ok(listed)
    }

    fn check_modes(&self, function: Id, model: ExecutionModel) -> Checked {
        use ExecutionMode as Mode;
        let needs = |what: &'static str, modes: &[Mode]| -> Checked {
            ensure!(
                modes.iter().any(|&mode| self.has(function, mode)),
                MissingExecutionMode { function, what }
            );
            Ok(())
        };
        match model {
            ExecutionModel::Fragment => {
                needs("origin", &[Mode::OriginUpperLeft, Mode::OriginLowerLeft])
            }
            ExecutionModel::Geometry => {
                let inputs = [
                    Mode::InputPoints,
                    Mode::InputLines,
                    Mode::InputLinesAdjacency,
                    Mode::Triangles,
                    Mode::InputTrianglesAdjacency,
                ];
                let outputs = [
                    Mode::OutputPoints,
                    Mode::OutputLineStrip,
                    Mode::OutputTriangleStrip,
                ];
                needs("input primitive", &inputs)?;
                needs("output primitive", &outputs)
            }
            ExecutionModel::MeshEXT => {
                let outputs = [
                    Mode::OutputPoints,
                    Mode::OutputLinesEXT,
                    Mode::OutputTrianglesEXT,
                ];
                needs("output primitive", &outputs)?;
                needs("vertex count", &[Mode::OutputVertices])?;
                needs("primitive count", &[Mode::OutputPrimitivesEXT])
            }
            _ => Ok(()),
        }
    }
}
