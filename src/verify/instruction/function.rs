//! Functions, their parameters and calls.

use super::composite::match_logically;
use super::pointer;
use crate::grammar::{Decoration, LinkageType, Op};
use crate::ir::{Id, Ids, Type, ops};
use crate::verify::Relaxation;
use crate::verify::check::Check;
use crate::verify::error::{Blame, Checked, ensure, fault};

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
    let declaration = c.module.get_def::<ops::Function>(function);
    let ty = declaration.map_or(Id::NONE, |it| it.function_type);
    match c.module.ty(ty) {
        Type::Function {
            returns,
            parameters,
        } => Ok((returns, parameters)),
        _ => fault!(NotAFunctionType { ty }),
    }
}

fn function(c: &Check<'_>) -> Checked {
    let ops::Function {
        function_type: declared,
        ..
    } = c.view()?;
    let module = c.module;
    let function = module.result(c.inst);
    let (returns, types) = function_type(c, function)?;
    c.result_is(returns)?;
    for (index, parameter) in module.parameters(function).enumerate() {
        let checked = match types.get(index) {
            Some(ty) => c.has_type(parameter, ty),
            None => fault!(ExtraParameter {
                ty: declared,
                count: types.len()
            }),
        };
        checked.at(module.def(parameter).unwrap_or(c.inst))?;
    }
    let linkage = module.decoration(function, Decoration::LinkageAttributes);
    let is_imported = linkage.and_then(<[u32]>::last) == Some(&LinkageType::Import.0);
    ensure!(
        is_imported == module.entry_block(function).is_none(),
        BodyOrImport
    );
    Ok(())
}

fn call(c: &Check<'_>) -> Checked {
    let ops::FunctionCall {
        function,
        arguments,
    } = c.view()?;
    let (returns, parameters) = function_type(c, function)?;
    c.result_is(returns)?;
    ensure!(
        arguments.len() == parameters.len(),
        ArgumentCount {
            function,
            expected: parameters.len(),
            found: arguments.len()
        }
    );
    for (argument, ty) in arguments.iter().zip(parameters.iter()) {
        match (c.module.ty(ty), c.module.pointee(argument)) {
            (Type::Pointer { pointee, .. }, Some(given))
                if c.allows(Relaxation::BeforeHlslLegalization) =>
            {
                match_logically(c, pointee, given)?;
            }
            _ => c.has_type(argument, ty)?,
        }
        pointer::check_argument(c, argument)?;
    }
    Ok(())
}
