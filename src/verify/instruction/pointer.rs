//! Logical addressing: where a pointer that has no address may come from, and where it may go.

use crate::grammar::{AddressingModel, Op, StorageClass};
use crate::ir::{Id, Type};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::{Relaxation, Violation};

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

/// Whether `violation` is one that `--fix-storage-class` repairs, and the target allows those: a pointer
/// or an aggregate has the type that HLSL gave it, and not that of the memory behind it.
pub(super) fn awaits_legalization(c: &Check<'_>, violation: &Violation) -> bool {
    let is_aggregate = |ty| matches!(c.module.op_of(ty), Op::TypeStruct | Op::TypeArray);
    c.allows(Relaxation::BeforeHlslLegalization)
        && match *violation {
            Violation::ChainStorage { .. } => true,
            Violation::ChainType { reached, pointee } => {
                is_aggregate(reached) && is_aggregate(pointee)
            }
            Violation::LoadType { pointee, ty, .. } => is_aggregate(pointee) && is_aggregate(ty),
            Violation::OperandType {
                found, expected, ..
            } => match c.op {
                Op::Store => is_aggregate(found) && is_aggregate(expected),
                Op::CopyObject | Op::Select | Op::Phi => [found, expected]
                    .iter()
                    .all(|&ty| c.module.op_of(ty) == Op::TypePointer),
                _ => false,
            },
            _ => false,
        }
}
