//! Which values may be poison.
//!
//! An instruction whose operand is out of its range, such as an oversized shift, gives poison. That is
//! harmless until it decides a branch or reaches an output. A select or a phi drops the poison that it
//! does not choose, and every other instruction hands it on: `false && poison` is poison.

use rustc_hash::FxHashSet;

use super::uniformity::is_group_operation;
use super::{TypeShape, constant_lanes};
use crate::grammar::{Decoration, FPFastMathMode, Glsl, Op, StorageClass};
use crate::ir::{Id, Inst, Module, View, ops};

/// A search looks at no more values than this. Past it, the worst is assumed.
const MAX_VALUES: usize = 256;

/// Whether `value` may be poison. What the shader is given is not.
pub(crate) fn may_be_poison(module: &Module, value: Id) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    for _ in 0..MAX_VALUES {
        let Some(value) = pending.pop() else {
            return false;
        };
        let Some(inst) = module.def(value).filter(|_| seen.insert(value)) else {
            continue;
        };
        if makes_poison(module, inst) {
            return true;
        }
        let is_own_memory = matches!(
            module.storage_class(value),
            Some(StorageClass::Function | StorageClass::Private)
        );
        for user in module
            .users(value)
            .filter(|_| is_own_memory)
            .take(MAX_VALUES)
        {
            match module.view(user) {
                View::Load { .. } => {}
                View::Store { value: stored, .. } => pending.push(stored),
                View::AccessChain { .. } => pending.push(module.result(user)),
                _ => return true,
            }
        }
        if module.op(inst) != Op::FreezeKHR {
            let is_open = |&id: &Id| !module.type_of(id).is_none() && !module.is_constant(id);
            pending.extend(module.id_operands(inst).filter(is_open).take(MAX_VALUES));
        }
    }
    true
}

/// Whether `inst` may give poison although no operand is.
fn makes_poison(module: &Module, inst: Inst) -> bool {
    let assumes_finite = FPFastMathMode::NotNaN | FPFastMathMode::NotInf;
    let mode = module.decoration(module.result(inst), Decoration::FPFastMathMode);
    if mode.is_some_and(|mode| mode.iter().any(|mode| mode & assumes_finite.0 != 0)) {
        return true;
    }
    match module.op(inst) {
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            let width = TypeShape::of(module, module.result_type(inst)).width;
            !module
                .get(inst)
                .is_some_and(|shift: ops::Binary| is_below(module, shift.right, width))
        }
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
            let mut offset_and_count = module.id_operands(inst).rev().take(2);
            !offset_and_count.all(|id| module.is_constant(id))
        }
        Op::FRem | Op::FMod | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => true,
        Op::PoisonKHR | Op::FunctionParameter | Op::FunctionCall => true,
        Op::ExtInst => match module.get::<ops::glsl::AnyClamp>(inst) {
            Some(clamp) => !module.is_constant(clamp.min_val) || !module.is_constant(clamp.max_val),
            None => module.glsl(inst).is_none_or(has_limited_domain),
        },
        // It may read an invocation that is not active.
        _ => is_group_operation(module, inst),
    }
}

/// Whether every lane of `value` is less than `bound`: it is such a constant, or is masked by one.
fn is_below(module: &Module, value: Id, bound: u32) -> bool {
    let is_small = |id| {
        constant_lanes(module, id)
            .is_some_and(|(_, lanes)| lanes.iter().all(|&it| it < bound.into()))
    };
    let masked = module
        .get_def(value)
        .filter(|_| module.op_of(value) == Op::BitwiseAnd);
    is_small(value) || masked.is_some_and(|it: ops::Binary| is_small(it.left) || is_small(it.right))
}

#[rustfmt::skip]
fn has_limited_domain(function: Glsl) -> bool {
    matches!(function,
        Glsl::Asin | Glsl::Acos | Glsl::Acosh | Glsl::Atanh | Glsl::Atan2 | Glsl::Pow | Glsl::Log | Glsl::Log2
        | Glsl::Sqrt | Glsl::InverseSqrt | Glsl::MatrixInverse | Glsl::SmoothStep | Glsl::Ldexp | Glsl::Frexp
        | Glsl::FrexpStruct)
}
