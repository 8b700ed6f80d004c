//! Variables, loads, stores and access chains.

use super::composite::{MAX_INDICES, element, part};
use super::{pointer, sync, within_limit};
use crate::grammar::{Decoration, MemoryAccess, Op, StorageClass};
use crate::ir::{Id, Type};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::want::*;

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::Variable => variable(c),
        Op::Load => load(c),
        Op::Store => store(c),
        Op::CopyMemory => same_pointee(c),
        Op::CopyMemorySized => c.signature((ANY, &[Want::Pointer, Want::Pointer, INT])),
        Op::AccessChain | Op::InBoundsAccessChain => access_chain(c, 1),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            c.operand(1, INT)?;
            access_chain(c, 2)
        }
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => untyped_chain(c, 2),
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => untyped_chain(c, 3),
        Op::ArrayLength => array_length(c),
        Op::ImageTexelPointer => super::image::texel_pointer(c),
        Op::PtrEqual | Op::PtrNotEqual => c.result(BOOL).and_then(|()| same_pointee(c)),
        Op::PtrDiff => c.result(INT).and_then(|()| same_pointee(c)),
        _ => Ok(()),
    }
}

/// The storage class and the pointee of the result type.
pub(super) fn result_pointer(c: &Check<'_>) -> Checked<(StorageClass, Id)> {
    match c.module.ty(c.ty) {
        Type::Pointer { storage, pointee } => Ok((storage, pointee)),
        _ => fault!("the result type {} must be a pointer", c.ty),
    }
}

fn variable(c: &Check<'_>) -> Checked {
    let module = c.module;
    let (storage, pointee) = result_pointer(c)?;
    ensure!(
        storage == StorageClass(c.word(0)),
        "its type {} points into {}, not {}",
        c.ty,
        storage,
        StorageClass(c.word(0))
    );
    ensure!(
        (storage == StorageClass::Function) == module.function_of(c.inst).is_some(),
        "a variable has the Function storage class exactly if it is inside a function"
    );
    ensure!(
        !matches!(
            storage,
            StorageClass::Generic | StorageClass::PhysicalStorageBuffer
        ),
        "no variable has the {} storage class",
        storage
    );
    ensure!(
        c.facts
            .logical_storage(pointee)
            .is_none_or(|held| c.facts.may_vary(held)),
        "no variable-pointer capability of the module lets a variable hold a {}",
        pointee
    );
    if let Some(initializer) = c.id(1).some() {
        let is_global = matches!(
            module.op_of(initializer),
            Op::Variable | Op::UntypedVariableKHR
        ) && module.defining_block(initializer).is_none();
        ensure!(
            is_global || module.is_constant_or_spec(initializer),
            "the initializer {} must be a constant or a global variable",
            initializer
        );
        c.has_type(initializer, pointee)?;
    }
    explicit_layout(c, storage, pointee)
}

fn explicit_layout(c: &Check<'_>, storage: StorageClass, pointee: Id) -> Checked {
    let is_buffer = matches!(
        storage,
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant
    );
    if is_buffer
        && c.facts.is_shader
        && let Some(lacking) = c.of(pointee).lacks_offsets
    {
        ensure!(
            !c.module.has_decoration(pointee, Decoration::Block)
                && !c.module.has_decoration(pointee, Decoration::BufferBlock),
            "each member of {} needs an Offset, since it is part of a buffer",
            lacking
        );
    }
    Ok(())
}

fn load(c: &Check<'_>) -> Checked {
    let (storage, pointee) = c.pointer(0)?;
    pointer::check_accessed(c, c.id(0))?;
    if let Some(pointee) = pointee {
        ensure!(
            pointee == c.ty,
            "{} points to {}, not to the result type {}",
            c.id(0),
            pointee,
            c.ty
        );
    }
    ensure!(
        !c.of(c.ty).holds_runtime_array,
        "a runtime array cannot be loaded"
    );
    access(&c.skip(1), storage)
}

fn store(c: &Check<'_>) -> Checked {
    let (storage, pointee) = c.pointer(0)?;
    pointer::check_accessed(c, c.id(0))?;
    ensure!(
        !matches!(
            storage,
            StorageClass::UniformConstant
                | StorageClass::Input
                | StorageClass::PushConstant
                | StorageClass::ShaderRecordBufferKHR
        ),
        "{} points into {}, which is read-only",
        c.id(0),
        storage
    );
    ensure!(
        c.module.ty(c.type_of(1)) != Type::Void,
        "{} is void, and cannot be stored",
        c.id(1)
    );
    if let Some(pointee) = pointee {
        c.has_type(c.id(1), pointee)?;
    }
    access(&c.skip(2), storage)
}

/// Checks the memory operands, which `c` begins with if there are any.
fn access(c: &Check<'_>, storage: StorageClass) -> Checked {
    let mask = MemoryAccess(c.word(0));
    let is_aligned = mask.contains(MemoryAccess::Aligned);
    ensure!(
        is_aligned || storage != StorageClass::PhysicalStorageBuffer,
        "an access to PhysicalStorageBuffer memory must be Aligned"
    );
    if mask.intersects(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible) {
        sync::scope(c, 1 + usize::from(is_aligned))?;
    }
    if mask.contains(MemoryAccess::NonPrivatePointer) {
        ensure!(
            !matches!(storage, StorageClass::Function | StorageClass::Private),
            "{} memory cannot be accessed as NonPrivatePointer",
            storage
        );
    }
    Ok(())
}

fn same_pointee(c: &Check<'_>) -> Checked {
    if let ((_, Some(target)), (_, Some(source))) = (c.pointer(0)?, c.pointer(1)?) {
        ensure!(
            target == source,
            "{} and {} point to different types",
            c.id(0),
            c.id(1)
        );
    }
    Ok(())
}

/// `first` is the operand at which the indices begin.
fn access_chain(c: &Check<'_>, first: usize) -> Checked {
    let (_, pointee) = result_pointer(c)?;
    let Some(base) = same_storage(c, 0)? else {
        return fault!("{} must be a typed pointer", c.id(0));
    };
    let reached = follow(&c.skip(first), base)?;
    ensure!(
        reached == pointee,
        "the indices lead to {}, but the result points to {}",
        reached,
        pointee
    );
    Ok(())
}

fn untyped_chain(c: &Check<'_>, first: usize) -> Checked {
    c.result(Want::Declared(Op::TypeUntypedPointerKHR))?;
    ensure!(
        c.module.op_of(c.id(0)).is_type(),
        "{} is not a type",
        c.id(0)
    );
    same_storage(c, 1)?;
    follow(&c.skip(first), c.id(0)).map(drop)
}

/// The pointee of the operand `base`, which must point into the result's storage class.
fn same_storage(c: &Check<'_>, base: usize) -> Checked<Option<Id>> {
    let (storage, pointee) = c.pointer(base)?;
    ensure!(
        c.of(c.ty).storage == Some(storage),
        "{} points into {}, and so must the result",
        c.id(base),
        storage
    );
    Ok(pointee)
}

/// The type that the operands of `c`, taken as indices, lead to from `ty`.
fn follow(c: &Check<'_>, ty: Id) -> Checked<Id> {
    let module = c.module;
    within_limit(c.count(), MAX_INDICES, "indices")?;
    let is_logical = c.facts.logical_storage(c.ty).is_some();
    c.ids(0).try_fold(ty, |ty, index| {
        c.value(index, INT)?;
        ensure!(
            !(is_logical && c.is_negative(index)),
            "the index {} is negative",
            index
        );
        if module.op_of(ty) != Op::TypeStruct {
            return element(module, ty, 0);
        }
        match module.constant_bits(index) {
            Some(member) => part(module, ty, u32::try_from(member).unwrap_or(u32::MAX)),
            None => fault!("{} indexes a struct, so it must be an OpConstant", index),
        }
    })
}

fn array_length(c: &Check<'_>) -> Checked {
    c.signature((UINT, &[Want::PointerTo(Op::TypeStruct)]))?;
    if let Some(block) = c.module.pointee(c.id(0)) {
        let member = c.word(1);
        ensure!(
            c.module.op_of(part(c.module, block, member)?) == Op::TypeRuntimeArray
                && c.module.member_count(block) == Some(u64::from(member) + 1),
            "member {} of {} must be its last, and a runtime array",
            member,
            block
        );
    }
    Ok(())
}
