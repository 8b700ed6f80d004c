//! What an instruction of a function may do, and so whether it may be dropped, merged or moved.
//!
//! Every answer errs on the safe side. An instruction that the engine does not know, and a call, may
//! do anything.

use super::{TypeShape, is_fixed_address};
use crate::grammar::{Class, MemoryAccess, Op, StorageClass};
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
/// It is pure, and it is neither an `OpSampledImage` nor a user of one, which must share a block.
pub fn is_sinkable(module: &Module, inst: Inst) -> bool {
    let mut ids = module.id_operands(inst).chain([module.result(inst)]);
    is_pure(module, inst) && !ids.any(|id| module.op_of(id) == Op::SampledImage)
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

/// Whether `inst` is itself a subgroup or group operation, whose result depends on which
/// invocations run it together.
pub(crate) fn is_group_operation(module: &Module, inst: Inst) -> bool {
    let info = module.op(inst).info();
    info.is_some_and(|info| matches!(info.class, Class::NonUniform | Class::Group))
}

/// Whether the memory operands of the load or store `access` ask nothing of the memory model.
pub(crate) fn is_plain_access(module: &Module, access: Inst) -> bool {
    let hints = MemoryAccess::Aligned | MemoryAccess::Nontemporal;
    module
        .load_or_store(access)
        .is_some_and(|(_, operands)| hints.contains(operands.mask))
}

/// Whether `op` has a divisor or an index, for some values of which it is undefined behaviour, even
/// where nothing reads the result. An undefined operand may be such a value.
pub(crate) fn needs_operand_in_range(op: Op) -> bool {
    matches!(
        op,
        Op::UDiv
            | Op::SDiv
            | Op::UMod
            | Op::SRem
            | Op::SMod
            | Op::VectorExtractDynamic
            | Op::VectorInsertDynamic
    )
}

/// Whether `inst` is harmless on a path that a call would have ended before reaching it.
pub(crate) fn cannot_fault(module: &Module, inst: Inst) -> bool {
    match module.op(inst) {
        Op::Load => module
            .get(inst)
            .is_some_and(|load: ops::Load| is_fixed_address(module, load.pointer)),
        op => {
            let accesses = op
                .info()
                .is_some_and(|info| matches!(info.class, Class::Image | Class::Memory));
            !accesses && !needs_operand_in_range(op) && is_pure(module, inst)
        }
    }
}

/// Whether `inst` may run on paths where the input did not run it, as when it moves out of a loop
/// or a branch: it has no effect and cannot fault, whatever its operands.
pub fn is_speculatable(module: &Module, inst: Inst) -> bool {
    let divisor = || module.get(inst).map(|division: ops::Binary| division.right);
    match module.op(inst) {
        Op::Load => module.get(inst).is_some_and(|load: ops::Load| {
            !module.is_volatile(inst) && is_fixed_input(module, load.pointer)
        }),
        Op::UDiv | Op::UMod => divisor().and_then(|by| module.constant_bits(by)) > Some(0),
        // The least integer divided by -1 overflows.
        Op::SDiv | Op::SRem | Op::SMod => {
            divisor().and_then(|by| module.constant_index(by)) > Some(0)
        }
        Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::ConvertFToS | Op::ConvertFToU => {
            false
        }
        // This only computes an address. The other one promises that it is in bounds.
        Op::AccessChain => true,
        Op::InBoundsAccessChain => module.get(inst).is_some_and(|chain: ops::AnyAccessChain| {
            chain.indices.iter().all(|index| module.is_constant(index))
        }),
        op => {
            let is_image = op.info().is_some_and(|info| info.class == Class::Image);
            let ty = module.result_type(inst);
            let is_data = TypeShape::of(module, ty).is_plain()
                || matches!(
                    module.ty(ty),
                    Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. }
                );
            is_data && !is_image && op != Op::ArrayLength && is_pure(module, inst)
        }
    }
}

/// Whether `pointer` is a fixed place in memory that always exists and that no shader writes.
///
/// A uniform buffer does not count: it may be unbound, or shorter than its type, on paths that do not
/// read it.
fn is_fixed_input(module: &Module, pointer: Id) -> bool {
    let variable = match module.view_of(pointer) {
        View::AccessChain { base, indices }
            if indices.iter().all(|index| module.is_constant(index)) =>
        {
            base
        }
        _ => pointer,
    };
    matches!(
        module.view_of(variable),
        View::Variable {
            storage: StorageClass::Input | StorageClass::PushConstant,
            ..
        }
    )
}
