//! Logical addressing: where a pointer that has no address may come from, and where it may go.

use crate::grammar::{AddressingModel, Op, StorageClass};
use crate::ir::{Id, Type};
use crate::verify::Relaxation;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};

/// Whether a logical pointer into `storage` may be chosen at run time.
pub(super) fn may_vary(c: &Check<'_>, storage: StorageClass) -> bool {
    c.features.has_variable_pointers(storage) || c.allows(Relaxation::LogicalPointers)
}

/// Checks what makes a logical pointer, if the result is one.
pub(super) fn check_result(c: &Check<'_>) -> Checked {
    let Some(storage) = c.logical_storage(c.ty) else {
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
            ensure!(may_vary(c, storage), VariablePointer { storage });
            Ok(())
        }
        Op::CompositeExtract if c.allows(Relaxation::LogicalPointers) => Ok(()),
        Op::CompositeExtract | Op::ConvertUToPtr | Op::InBoundsPtrAccessChain => {
            fault!(LogicalPointerResult)
        }
        _ => Ok(()),
    }
}

/// Checks a pointer that is loaded from or stored to.
pub(super) fn check_accessed(c: &Check<'_>, pointer: Id) -> Checked {
    ensure!(
        c.features.addressing_model() != AddressingModel::Logical
            || c.module.op_of(pointer) != Op::Undef,
        UndefinedPointer { pointer }
    );
    Ok(())
}

/// Checks an argument of a call, if it is a logical pointer.
pub(super) fn check_argument(c: &Check<'_>, argument: Id) -> Checked {
    let storage = c.logical_storage(c.module.type_of(argument));
    let Some(storage) =
        storage.filter(|_| c.features.addressing_model() == AddressingModel::Logical)
    else {
        return Ok(());
    };
    if c.allows(Relaxation::LogicalPointers) {
        return Ok(());
    }
    let may_pass = match storage {
        StorageClass::StorageBuffer => c.features.has_variable_pointers(storage),
        StorageClass::Input
        | StorageClass::Output
        | StorageClass::Uniform
        | StorageClass::PushConstant
        | StorageClass::Image => false,
        _ => true,
    };
    ensure!(may_pass, ArgumentStorage { argument, storage });
    ensure!(
        matches!(
            c.module.op_of(argument),
            Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter
        ) || storage == StorageClass::UniformConstant
            || c.features.has_variable_pointers(storage),
        ArgumentNotObject { argument }
    );
    Ok(())
}

/// The storage class and the pointee of the result type.
pub(super) fn result_pointer(c: &Check<'_>) -> Checked<(StorageClass, Id)> {
    match c.module.ty(c.ty) {
        Type::Pointer { storage, pointee } => Ok((storage, pointee)),
        _ => fault!(ResultNotPointer { ty: c.ty }),
    }
}
