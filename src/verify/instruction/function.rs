//! Functions, their parameters and calls.

use super::pointer;
use crate::grammar::{Decoration, LinkageType, Op};
use crate::ir::{Id, Ids, Type};
use crate::verify::check::Check;
use crate::verify::error::{At, Checked, ensure, fault};

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::Function => function(c),
        Op::FunctionCall => call(c),
        _ => Ok(()),
    }
}

/// The return type and the parameter types of `function`.
fn function_type<'a>(c: &Check<'a>, function: Id) -> Checked<(Id, Ids<'a>)> {
    c.defined_by(function, Op::Function)?;
    let ty = c
        .module
        .def(function)
        .map_or(Id::NONE, |def| c.module.id(def, 1));
    match c.module.ty(ty) {
        Type::Function {
            returns,
            parameters,
        } => Ok((returns, parameters)),
        _ => fault!("{} must be an OpTypeFunction", ty),
    }
}

fn function(c: &Check<'_>) -> Checked {
    let module = c.module;
    let function = module.result(c.inst);
    let (returns, types) = function_type(c, function)?;
    c.result_is(returns)?;
    for (index, parameter) in module.parameters(function).enumerate() {
        let checked = match types.get(index) {
            Some(ty) => c.has_type(parameter, ty),
            None => fault!("the type {} has only {} parameters", c.id(1), types.len()),
        };
        checked.at(module.def(parameter).unwrap_or(c.inst))?;
    }
    let linkage = module.decoration(function, Decoration::LinkageAttributes);
    let is_imported = linkage.and_then(<[u32]>::last) == Some(&LinkageType::Import.0);
    ensure!(
        is_imported == module.entry_block(function).is_none(),
        "a function must have either a body or Import linkage"
    );
    Ok(())
}

fn call(c: &Check<'_>) -> Checked {
    let (returns, parameters) = function_type(c, c.id(0))?;
    c.result_is(returns)?;
    ensure!(
        c.count() == parameters.len() + 1,
        "{} takes {} arguments, not {}",
        c.id(0),
        parameters.len(),
        c.ids(1).count()
    );
    for (argument, ty) in c.ids(1).zip(parameters.iter()) {
        c.has_type(argument, ty)?;
        pointer::check_argument(c, argument)?;
    }
    Ok(())
}
