//! Running one function: a copy of the module gets an entry point that calls it.
//!
//! Each argument comes from a new input, and each result goes to a new output. They have the same
//! locations in both modules.

use super::{Problem, Statement, Subject};
use crate::grammar::{Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{At, Editor, Id, Module, NO_OPERANDS, Section, ops};

/// Far from the module's own locations, and far enough apart for any value.
const FIRST_LOCATION: u32 = 1 << 24;
const LOCATIONS_PER_VALUE: u32 = 1 << 16;

/// Both modules, with an entry point that comes last, and the statement about its variables.
pub(super) struct Call {
    pub modules: [Module; 2],
    pub statement: Statement,
    /// What each new output, by its number, stands for.
    pub subjects: Vec<(u32, Subject)>,
}

/// The new variables of one module, in the order of the parameters and then the private variables.
struct Wiring {
    inputs: Vec<Id>,
    outputs: Vec<Option<Id>>,
    returned: Option<Id>,
}

impl Call {
    pub fn new(modules: [&Module; 2], function: Id, given: &Statement) -> Result<Self, Problem> {
        let [first, second] = modules;
        let arguments = given.call.as_ref().map_or(&[][..], |call| &call.1);
        let parameters: Vec<Id> = first.parameters(function).collect();
        if parameters.len() != arguments.len() {
            let (name, count) = (first.show_id(function), parameters.len());
            let message = format!("{name} takes {count} arguments, not {}", arguments.len());
            return Err(Problem::Misstated(message));
        }
        let other = counterpart(modules, function)
            .filter(|&other| second.parameters(other).count() == parameters.len())
            .ok_or_else(|| Problem::Missing(first.show_id(function)))?;
        let is_stated = |id: &Id| {
            let number = first.number(*id);
            given.inputs.iter().any(|input| input.0 == number)
                || (given.results.iter()).any(|result| result.0 == Subject::Id(number))
        };
        let privates: Vec<Id> = private_variables(first).filter(is_stated).collect();
        let find =
            |&id| counterpart(modules, id).ok_or_else(|| Problem::Missing(first.show_id(id)));
        let theirs: Vec<Id> = privates.iter().map(find).collect::<Result<_, _>>()?;

        let mut copies = [first.clone(), second.clone()];
        let wiring = copies[0].edit(|edit| wire(edit, function, &privates));
        copies[1].edit(|edit| wire(edit, other, &theirs));
        let number = |id| copies[0].number(id);
        let carried = parameters.iter().chain(&privates).map(|&id| number(id));
        let carried: Vec<u32> = carried.collect();

        let outputs = wiring.outputs.iter().zip(&carried);
        let outputs = outputs.filter_map(|(&output, &id)| Some((number(output?), Subject::Id(id))));
        let returned = wiring.returned.map(|id| (number(id), Subject::Returned));
        let subjects: Vec<_> = returned.into_iter().chain(outputs).collect();

        let mut statement = Statement {
            call: None,
            ..given.clone()
        };
        for (id, _) in &mut statement.inputs {
            let position = privates.iter().position(|&it| number(it) == *id);
            *id = position.map_or(*id, |at| number(wiring.inputs[parameters.len() + at]));
        }
        let passed = wiring.inputs.iter().zip(arguments);
        (statement.inputs).extend(passed.map(|(&id, words)| (number(id), words.clone())));
        for (subject, _) in &mut statement.results {
            match subjects.iter().find(|found| found.1 == *subject) {
                Some(&(output, _)) => *subject = Subject::Id(output),
                None if *subject == Subject::Returned => {
                    let message = format!("{} returns nothing", first.show_id(function));
                    return Err(Problem::Misstated(message));
                }
                None => {}
            }
        }
        Ok(Self {
            modules: copies,
            statement,
            subjects,
        })
    }
}

fn private_variables(module: &Module) -> impl Iterator<Item = Id> + '_ {
    let globals = module.section(Section::Globals).map(|it| module.result(it));
    globals.filter(|&id| {
        module.op_of(id) == Op::Variable && module.storage_class(id) == Some(StorageClass::Private)
    })
}

/// What `id` of the first module has become: the one thing of its kind with its name, or else with its number.
fn counterpart([first, second]: [&Module; 2], id: Id) -> Option<Id> {
    let alike = || (second.defined_ids()).filter(|&other| second.op_of(other) == first.op_of(id));
    let name = first.name(id);
    let mut namesakes = alike().filter(|&other| name.is_some() && second.name(other) == name);
    match (namesakes.next(), namesakes.next()) {
        (Some(only), None) => Some(only),
        _ => alike().find(|&other| second.number(other) == first.number(id)),
    }
}

fn wire(edit: &mut Editor<'_>, function: Id, privates: &[Id]) -> Wiring {
    let (caller, block) = edit.add_procedure();
    edit.add_entry_point(ExecutionModel::Fragment, caller, "");
    let at = At::End(block);
    let port = |edit: &mut Editor<'_>, storage, ty, slot: usize| {
        let variable = edit.add_global_variable(storage, ty);
        let location = FIRST_LOCATION + slot as u32 * LOCATIONS_PER_VALUE;
        edit.decorate(variable, Decoration::Location, &[location]);
        variable
    };
    for variable in private_variables(edit).collect::<Vec<_>>() {
        let declared = edit.get_def::<ops::AnyVariable>(variable);
        if let (Some(None), Some(ty)) = (declared.map(|it| it.initializer), edit.pointee(variable))
        {
            let zero = edit.null(ty);
            edit.add(at, Op::Store, [variable, zero]);
        }
    }
    let parameters: Vec<Id> = edit.parameters(function).collect();
    let (mut inputs, mut passed) = (Vec::new(), Vec::new());
    for (slot, &id) in parameters.iter().chain(privates).enumerate() {
        let ty = edit.pointee(id).unwrap_or(edit.type_of(id));
        inputs.push(port(edit, StorageClass::Input, ty, slot));
        let value = edit.add_value(at, Op::Load, ty, [inputs[slot]]);
        let home = match edit.storage_class(id) {
            None => {
                passed.push(value);
                continue;
            }
            Some(_) if slot >= parameters.len() => id,
            Some(storage) => edit.add_value(at, Op::Variable, edit.type_of(id), [storage.0]),
        };
        edit.add(at, Op::Store, [home, value]);
        passed.push(home);
    }
    let returns = edit.type_of(function);
    let operands = [&[function], &passed[..parameters.len()]].concat();
    let result = edit.add_value(at, Op::FunctionCall, returns, operands);
    let send = |edit: &mut Editor<'_>, value: Id, slot| {
        let output = port(edit, StorageClass::Output, edit.type_of(value), slot);
        edit.add(at, Op::Store, [output, value]);
        output
    };
    let returned = (edit.op_of(returns) != Op::TypeVoid).then(|| send(edit, result, passed.len()));
    let outputs = passed.iter().enumerate().map(|(slot, &home)| {
        let value = edit.add_value(at, Op::Load, edit.pointee(home)?, [home]);
        Some(send(edit, value, slot))
    });
    let outputs = outputs.collect();
    edit.add(at, Op::Return, NO_OPERANDS);
    Wiring {
        inputs,
        outputs,
        returned,
    }
}
