//! What an instruction of a function may do, and so whether it may be dropped, merged or moved.
//!
//! Every answer errs on the safe side. An instruction that the engine does not know, and a call, may
//! do anything.

use super::uniformity::{assumes_uniform_index, is_declared_uniform};
use super::{Sharing, TypeShape, constant_path, is_fixed_address, sharing};
use crate::grammar::{Capability, Class, Decoration, MemoryAccess, Op, StorageClass};
use crate::ir::{Effect, Id, Inst, Module, Type, View, ops};

/// Whether the result of `inst` depends on its operands alone, and it does nothing else.
///
/// Two such instructions with the same operands are equal. Computing one where the input did not may
/// still be undefined, as with a division: [`is_speculatable`] answers that.
pub fn is_pure(module: &Module, inst: Inst) -> bool {
    module.effect(inst) == Effect::Pure
}

/// Whether `inst` may go when nothing uses its result.
pub fn is_removable(module: &Module, inst: Inst) -> bool {
    module.is_removable(inst)
}

/// Whether `inst` may move to a block that its own dominates, as long as it still dominates its uses.
///
/// It is pure, and it is neither an `OpSampledImage` nor a user of one, which must share a block. Nor
/// does it rely on a value being uniform, which may not hold behind the end of a loop.
pub fn is_sinkable(module: &Module, inst: Inst) -> bool {
    let mut ids = module.id_operands(inst).chain([module.result(inst)]);
    is_pure(module, inst)
        && !ids.any(|id| module.op_of(id) == Op::SampledImage)
        && !is_declared_uniform(module, inst)
        && !assumes_uniform_index(module, inst)
}

/// Whether `inst` may read memory that can change, a storage image included.
pub fn may_read(module: &Module, inst: Inst) -> bool {
    match module.op(inst) {
        Op::Store | Op::Phi | Op::Variable | Op::UntypedVariableKHR => false,
        _ => module.effect(inst) == Effect::Reads || may_write(module, inst),
    }
}

/// Whether `inst` may write memory, or let the writes of other invocations be seen, as barriers,
/// subgroup operations and volatile loads may.
pub fn may_write(module: &Module, inst: Inst) -> bool {
    let op = module.op(inst);
    let only_steers = op.is_merge() || op.is_branch() || op.is_return() || op == Op::Label;
    !only_steers && !module.is_removable(inst) && !module.is_non_semantic(inst)
}

/// Whether the load or store `access` asks nothing of the memory model, by its operands or by a decoration.
pub(crate) fn is_plain_access(module: &Module, access: Inst) -> bool {
    let hints = MemoryAccess::Aligned | MemoryAccess::Nontemporal;
    module
        .load_or_store(access)
        .is_some_and(|(pointer, operands)| {
            hints.contains(operands.mask)
                && !module.reaches_marked(pointer, Decoration::Volatile)
                && !module.reaches_marked(pointer, Decoration::Coherent)
        })
}

/// Whether `inst` is undefined behaviour for some values of its operands, even where nothing reads
/// the result. An undefined operand may be such a value.
pub(crate) fn needs_operand_in_range(module: &Module, inst: Inst) -> bool {
    match module.op(inst) {
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => true,
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => true,
        Op::ConvertFToS | Op::ConvertFToU | Op::PtrDiff => true,
        _ => promises_no_wrap(module, inst),
    }
}

pub(crate) fn promises_no_wrap(module: &Module, inst: Inst) -> bool {
    let promises = |decoration| module.has_decoration(module.result(inst), decoration);
    promises(Decoration::NoSignedWrap) || promises(Decoration::NoUnsignedWrap)
}

/// Whether `inst` is harmless in front of a branch, both of whose `arms` compute it. A call may have
/// ended either path before it got there.
pub(crate) fn cannot_fault(module: &Module, inst: Inst, arms: [Id; 2]) -> bool {
    /// In a longer arm, a call is assumed.
    const MAX_ARM: usize = 256;
    let has_no_call = |arm| {
        let mut code = module.block(arm).enumerate();
        code.all(|(seen, it)| seen < MAX_ARM && module.op(it) != Op::FunctionCall)
    };
    let is_harmless = match module.op(inst) {
        Op::Load => module
            .get(inst)
            .is_some_and(|load: ops::Load| is_fixed_address(module, load.pointer)),
        Op::ConvertFToS | Op::ConvertFToU => arms.into_iter().all(has_no_call),
        _ if promises_no_wrap(module, inst) => arms.into_iter().all(has_no_call),
        op => {
            let accesses = op
                .info()
                .is_some_and(|info| matches!(info.class, Class::Image | Class::Memory));
            !accesses && !needs_operand_in_range(module, inst) && is_pure(module, inst)
        }
    };
    is_harmless && !is_declared_uniform(module, inst)
}

/// Whether `inst` may run on paths where the input did not run it, as when it moves out of a loop
/// or a branch: it has no effect and cannot fault, whatever its operands.
///
/// Its result may be poison on those paths, as that of an oversized shift is. Only a select or a phi
/// keeps that from what follows.
pub fn is_speculatable(module: &Module, inst: Inst) -> bool {
    let divisor = || module.get(inst).map(|division: ops::Binary| division.right);
    match module.op(inst) {
        _ if is_declared_uniform(module, inst) => false,
        Op::Load => module.get(inst).is_some_and(|load: ops::Load| {
            !module.is_volatile(inst) && is_fixed_input(module, load.pointer)
        }),
        Op::UDiv | Op::UMod => divisor().and_then(|by| module.constant_bits(by)) > Some(0),
        // The least integer divided by -1 overflows.
        Op::SDiv | Op::SRem | Op::SMod => {
            divisor().and_then(|by| module.constant_index(by)) > Some(0)
        }
        Op::AccessChain | Op::InBoundsAccessChain => cannot_stray(module, inst),
        op => {
            let is_image = op.info().is_some_and(|info| info.class == Class::Image);
            let ty = module.result_type(inst);
            let is_data = TypeShape::of(module, ty).is_plain()
                || matches!(
                    module.ty(ty),
                    Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. }
                );
            is_data
                && !is_image
                && op != Op::ArrayLength
                && !needs_operand_in_range(module, inst)
                && is_pure(module, inst)
        }
    }
}

/// Whether the access chain `chain` is defined wherever it runs. A logical pointer must stay in bounds.
fn cannot_stray(module: &Module, chain: Inst) -> bool {
    let View::AccessChain { base, indices } = module.view(chain) else {
        return false;
    };
    let is_address = module.storage_class(base) == Some(StorageClass::PhysicalStorageBuffer)
        || module.declares(Capability::Addresses);
    let stays_inside = |ty| constant_path(module, ty, indices.iter()).is_some();
    is_address && module.op(chain) == Op::AccessChain
        || module.pointee(base).is_some_and(stays_inside)
}

/// Whether `pointer` is a fixed place in memory that always exists and that nothing changes.
///
/// A uniform buffer does not count: it may be unbound, or shorter than its type, on paths that do not
/// read it.
fn is_fixed_input(module: &Module, pointer: Id) -> bool {
    let is_given = matches!(
        module.storage_class(pointer),
        Some(StorageClass::Input | StorageClass::PushConstant)
    );
    is_given
        && is_fixed_address(module, pointer)
        && sharing(module, module.base_pointer(pointer)) == Sharing::ReadOnly
}
