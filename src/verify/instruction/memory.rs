//! Variables, loads, stores and access chains.

use super::composite::{MAX_INDICES, element, match_logically, part};
use super::pointer::{self, result_pointer};
use super::{sync, within_limit};
use crate::grammar::{Decoration, MemoryAccess, Op, StorageClass};
use crate::ir::{Id, Ids, Type, ops};
use crate::verify::Relaxation;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::want::*;

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::Variable => variable(c),
        Op::Load => load(c),
        Op::Store => store(c),
        Op::CopyMemory => {
            let ops::CopyMemory { target, source, .. } = c.view()?;
            same_pointee(c, target, source)
        }
        Op::CopyMemorySized => c.signature((ANY, &[Want::Pointer, Want::Pointer, INT])),
        Op::ArrayLength => array_length(c),
        Op::ImageTexelPointer => super::image::texel_pointer(c),
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
            let ops::Binary { left, right } = c.view()?;
            c.result(if c.op == Op::PtrDiff { INT } else { BOOL })?;
            same_pointee(c, left, right)
        }
        Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain => access_chain(c),
        Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR => untyped_chain(c),
        _ => Ok(()),
    }
}

fn variable(c: &Check<'_>) -> Checked {
    let ops::Variable {
        storage_class: declared,
        initializer,
    } = c.view()?;
    let module = c.module;
    let (storage, pointee) = result_pointer(c)?;
    ensure!(
        storage == declared,
        VariableStorage {
            ty: c.ty,
            of_type: storage,
            declared
        }
    );
    ensure!(
        (storage == StorageClass::Function) == module.function_of(c.inst).is_some(),
        FunctionStorage
    );
    ensure!(
        !matches!(
            storage,
            StorageClass::Generic | StorageClass::PhysicalStorageBuffer
        ),
        NoVariableStorage { storage }
    );
    ensure!(
        c.logical_storage(pointee)
            .is_none_or(|held| pointer::may_vary(c, held)),
        PointerInVariable { ty: pointee }
    );
    if let Some(initializer) = initializer {
        let is_global = matches!(
            module.op_of(initializer),
            Op::Variable | Op::UntypedVariableKHR
        ) && module.defining_block(initializer).is_none();
        ensure!(
            is_global || module.is_constant_or_spec(initializer),
            Initializer { initializer }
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
        && c.features.is_shader()
        && let Some(lacking) = c.types[pointee].lacks_offsets
    {
        ensure!(
            !c.module.has_decoration(pointee, Decoration::Block)
                && !c.module.has_decoration(pointee, Decoration::BufferBlock),
            MissingOffset { ty: lacking }
        );
    }
    Ok(())
}

fn load(c: &Check<'_>) -> Checked {
    let ops::Load {
        pointer,
        memory_access,
    } = c.view()?;
    let (storage, pointee) = c.pointer(pointer)?;
    pointer::check_accessed(c, pointer)?;
    if let Some(pointee) = pointee {
        ensure!(
            pointee == c.ty,
            LoadType {
                pointer,
                pointee,
                ty: c.ty
            }
        );
    }
    ensure!(!c.types[c.ty].holds_runtime_array, LoadRuntimeArray);
    access(c, memory_access, storage)
}

fn store(c: &Check<'_>) -> Checked {
    let ops::Store {
        pointer,
        object,
        memory_access,
    } = c.view()?;
    let (storage, pointee) = c.pointer(pointer)?;
    pointer::check_accessed(c, pointer)?;
    ensure!(
        !matches!(
            storage,
            StorageClass::UniformConstant
                | StorageClass::Input
                | StorageClass::PushConstant
                | StorageClass::ShaderRecordBufferKHR
        ),
        StoreReadOnly { pointer, storage }
    );
    ensure!(
        c.module.ty(c.type_of(object)) != Type::Void,
        StoreVoid { value: object }
    );
    match pointee {
        Some(ty) if c.allows(Relaxation::StructStores) && c.module.op_of(ty) == Op::TypeStruct => {
            match_logically(c, ty, c.type_of(object))?;
        }
        Some(ty) => c.has_type(object, ty)?,
        None => {}
    }
    access(c, memory_access, storage)
}

/// Checks the memory operands.
fn access(c: &Check<'_>, given: ops::Masked<'_, MemoryAccess>, storage: StorageClass) -> Checked {
    let mask = given.mask;
    ensure!(
        mask.contains(MemoryAccess::Aligned) || storage != StorageClass::PhysicalStorageBuffer,
        Unaligned
    );
    if let Some(scope) = given.available_scope().or(given.visible_scope()) {
        sync::scope(c, scope)?;
    }
    if mask.contains(MemoryAccess::NonPrivatePointer) {
        ensure!(
            !matches!(storage, StorageClass::Function | StorageClass::Private),
            NonPrivateStorage { storage }
        );
    }
    Ok(())
}

fn same_pointee(c: &Check<'_>, first: Id, second: Id) -> Checked {
    if let ((_, Some(target)), (_, Some(source))) = (c.pointer(first)?, c.pointer(second)?) {
        ensure!(target == source, PointeesDiffer { first, second });
    }
    Ok(())
}

fn access_chain(c: &Check<'_>) -> Checked {
    let chain: ops::AnyAccessChain = c.view()?;
    if let Some(element) = chain.element {
        c.value(element, INT)?;
    }
    let (_, pointee) = result_pointer(c)?;
    let Some(base) = same_storage(c, chain.base)? else {
        return fault!(NotATypedPointer { value: chain.base });
    };
    let reached = follow(c, base, chain.indices)?;
    ensure!(reached == pointee, ChainType { reached, pointee });
    Ok(())
}

fn untyped_chain(c: &Check<'_>) -> Checked {
    let chain: ops::AnyAccessChain = c.view()?;
    let base_type = chain.base_type.unwrap_or_default();
    c.result(Want::Declared(Op::TypeUntypedPointerKHR))?;
    ensure!(
        c.module.op_of(base_type).is_type(),
        NotAType { id: base_type }
    );
    same_storage(c, chain.base)?;
    follow(c, base_type, chain.indices).map(drop)
}

/// The pointee of `base`, which must point into the result's storage class.
fn same_storage(c: &Check<'_>, base: Id) -> Checked<Option<Id>> {
    let (storage, pointee) = c.pointer(base)?;
    ensure!(
        c.of(c.ty).storage == Some(storage),
        ChainStorage { base, storage }
    );
    Ok(pointee)
}

/// The type that `indices` lead to from `ty`.
fn follow(c: &Check<'_>, ty: Id, indices: Ids<'_>) -> Checked<Id> {
    let module = c.module;
    within_limit(indices.len(), MAX_INDICES, "indices")?;
    let is_logical = c.logical_storage(c.ty).is_some();
    indices.iter().try_fold(ty, |ty, index| {
        c.value(index, INT)?;
        ensure!(
            !(is_logical && c.is_negative(index)),
            NegativeIndex { index }
        );
        if module.op_of(ty) != Op::TypeStruct {
            return element(module, ty, 0);
        }
        match module.constant_bits(index) {
            Some(member) => part(module, ty, u32::try_from(member).unwrap_or(u32::MAX)),
            None => fault!(DynamicMember { index }),
        }
    })
}

fn array_length(c: &Check<'_>) -> Checked {
    let ops::ArrayLength {
        structure,
        array_member: member,
    } = c.view()?;
    c.signature((UINT, &[Want::PointerTo(Op::TypeStruct)]))?;
    if let Some(block) = c.module.pointee(structure) {
        ensure!(
            c.module.op_of(part(c.module, block, member)?) == Op::TypeRuntimeArray
                && c.module.member_count(block) == Some(u64::from(member) + 1),
            NotRuntimeArray { member, ty: block }
        );
    }
    Ok(())
}
