//! A pointer argument must be a whole variable of the parameter's storage class. HLSL passes parts of
//! variables too, and defines that as a copy in and a copy out.

use crate::analysis::{Sharing, sharing};
use crate::grammar::{Op, StorageClass};
use crate::ir::{At, Id, Inst, Module, Type, Use, ops};
use crate::passes::calls::add_local;
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "fix-func-call-param",
    "passes a copy where a call is given part of a variable",
    &[PASS_COPY],
    pass_copies,
);

const PASS_COPY: Rewrite = Rewrite::new(
    "pass-copy",
    "copies an argument into a local before a call, and back after it",
);

fn pass_copies(cx: &mut Context<'_>, function: Id) -> PassResult {
    // A kernel may pass any pointer.
    let is_logical = cx.features().is_logical(StorageClass::Function);
    let Some(entry) = cx.entry_block(function).filter(|_| is_logical) else {
        return Ok(());
    };
    for call in cx.body(function).collect::<Vec<_>>() {
        // Each copy back goes right after the call, so the last argument is handled first.
        for (used, argument, ty) in misfits(cx, call).into_iter().rev() {
            cx.rewrite(PASS_COPY, call, |edit| {
                let local = add_local(edit, At::Start(entry), ty);
                let value = edit.add_value(At::Before(call), Op::Load, ty, [argument]);
                edit.add(At::Before(call), Op::Store, [local, value]);
                edit.set_use(used, local);
                if sharing(edit, edit.base_pointer(argument)) != Sharing::ReadOnly {
                    let value = edit.fresh_id();
                    edit.add(At::After(call), Op::Store, [argument, value]);
                    edit.insert(At::After(call), Op::Load, ty, value, [local]);
                }
            })?;
        }
    }
    Ok(())
}

/// The arguments of `call` that are no local variable, though the callee expects one, with what they point to.
fn misfits(module: &Module, call: Inst) -> Vec<(Use, Id, Id)> {
    let Some(ops::FunctionCall {
        function,
        arguments,
    }) = module.get(call)
    else {
        return Vec::new();
    };
    let places = module.positions(call, ops::FunctionCall::arguments);
    let pairs = places
        .zip(arguments.iter())
        .zip(module.parameters(function));
    let misfit = |((at, argument), parameter): ((usize, Id), Id)| {
        let Type::Pointer {
            storage: StorageClass::Function,
            pointee,
        } = module.ty(module.type_of(parameter))
        else {
            return None;
        };
        let fits = matches!(module.op_of(argument), Op::Variable | Op::FunctionParameter)
            && module.type_of(argument) == module.type_of(parameter);
        let used = Use {
            user: call,
            operand: Some(at),
        };
        (!fits && module.pointee(argument) == Some(pointee)).then_some((used, argument, pointee))
    };
    pairs.filter_map(misfit).collect()
}
