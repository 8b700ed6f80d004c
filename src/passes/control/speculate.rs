//! Which instructions may run where the input did not run them.

use crate::grammar::{Class, Op, StorageClass};
use crate::ir::{Effect, Id, Inst, Module, Type, View};

/// Whether computing `inst` early has no effect and no undefined behaviour, whatever its operands.
pub(super) fn is_speculatable(module: &Module, inst: Inst) -> bool {
    match module.op(inst) {
        Op::Load => !module.is_volatile(inst) && is_fixed_input(module, module.id(inst, 0)),
        Op::UDiv | Op::UMod => divisor(module, inst).is_some(),
        // The least integer divided by -1 overflows.
        Op::SDiv | Op::SRem | Op::SMod => module
            .constant_index(module.id(inst, 1))
            .is_some_and(|by| by != 0),
        Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::ConvertFToS | Op::ConvertFToU => {
            false
        }
        // This only computes an address. The other one promises that it is in bounds.
        Op::AccessChain => true,
        Op::InBoundsAccessChain => module
            .ids(inst, 1)
            .iter()
            .all(|index| module.is_constant(index)),
        op => {
            let is_image = op.info().is_some_and(|info| info.class == Class::Image);
            let is_plain = matches!(
                module.ty(module.scalar_type(module.result_type(inst))),
                Type::Bool
                    | Type::Int { .. }
                    | Type::Float { .. }
                    | Type::Matrix { .. }
                    | Type::Array { .. }
                    | Type::Struct { .. }
            );
            is_plain && !is_image && op != Op::ArrayLength && module.effect(inst) == Effect::Pure
        }
    }
}

fn divisor(module: &Module, division: Inst) -> Option<u64> {
    module
        .constant_bits(module.id(division, 1))
        .filter(|&bits| bits != 0)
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
