//! Logical addressing: where a pointer that has no address may come from, and where it may go.

use crate::grammar::{AddressingModel, Op, StorageClass};
use crate::ir::Id;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};

/// Checks what makes a logical pointer, if the result is one.
pub(super) fn check_result(c: &Check<'_>) -> Checked {
    let Some(storage) = c.facts.logical_storage(c.ty) else {
        return Ok(());
    };
    match c.op {
        Op::Select
        | Op::Phi
        | Op::FunctionCall
        | Op::Function
        | Op::PtrAccessChain
        | Op::Load
        | Op::ConstantNull => {
            ensure!(
                c.facts.may_vary(storage),
                "no variable-pointer capability of the module lets it give a {} pointer",
                storage
            );
            Ok(())
        }
        Op::CompositeExtract | Op::ConvertUToPtr | Op::InBoundsPtrAccessChain => {
            fault!("it cannot give a logical pointer")
        }
        _ => Ok(()),
    }
}

/// Checks a pointer that is loaded from or stored to.
pub(super) fn check_accessed(c: &Check<'_>, pointer: Id) -> Checked {
    ensure!(
        c.facts.addressing != AddressingModel::Logical || c.module.op_of(pointer) != Op::Undef,
        "{} is undefined, and so no logical pointer",
        pointer
    );
    Ok(())
}

/// Checks an argument of a call, if it is a logical pointer.
pub(super) fn check_argument(c: &Check<'_>, argument: Id) -> Checked {
    let storage = c.facts.logical_storage(c.module.type_of(argument));
    let Some(storage) = storage.filter(|_| c.facts.addressing == AddressingModel::Logical) else {
        return Ok(());
    };
    let may_pass = match storage {
        StorageClass::StorageBuffer => c.facts.has_variable_pointers(),
        StorageClass::Input
        | StorageClass::Output
        | StorageClass::Uniform
        | StorageClass::PushConstant
        | StorageClass::Image => false,
        _ => true,
    };
    ensure!(
        may_pass,
        "{} is a {} pointer, which cannot be an argument",
        argument,
        storage
    );
    ensure!(
        matches!(
            c.module.op_of(argument),
            Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter
        ) || storage == StorageClass::UniformConstant
            || c.facts.may_vary(storage),
        "the pointer argument {} must be a variable or a parameter",
        argument
    );
    Ok(())
}
