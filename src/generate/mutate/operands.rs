//! Mutations of what an instruction is given.

use fastrand::Rng;

use super::families;
use crate::analysis::{Cfg, Dominators};
use crate::eval::Scalar;
use crate::grammar::Op;
use crate::ir::{Editor, Id, Inst, Module, Type, ops};

/// Those operands of `inst`, by position, that are numbers and may be any number of their type.
pub(super) fn free_operands(module: &Module, inst: Inst) -> Vec<(usize, Id)> {
    let takes_any = matches!(
        module.op(inst),
        Op::Store
            | Op::Phi
            | Op::Select
            | Op::CopyObject
            | Op::ReturnValue
            | Op::FunctionCall
            | Op::BranchConditional
            | Op::Switch
            | Op::Bitcast
            | Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::VectorTimesScalar
            | Op::Dot
            | Op::SConvert
            | Op::UConvert
            | Op::FConvert
    ) || families::has_family(module, inst);
    let is_number = |id: Id| {
        let scalar = module.ty(module.scalar_type(module.type_of(id)));
        matches!(scalar, Type::Bool | Type::Int { .. } | Type::Float { .. })
            && !matches!(module.ty(module.type_of(id)), Type::Matrix { .. })
            && module.op_of(id) != Op::Function
    };
    let operands = module.operands(inst).enumerate().filter(|_| takes_any);
    let ids = operands.filter_map(|(at, operand)| Some((at, operand.id()?)));
    ids.filter(|&(_, id)| is_number(id)).collect()
}

/// A constant of `ty`: next to the bits `near`, or at a boundary.
pub(super) fn constant(edit: &mut Editor<'_>, ty: Id, near: u64, rng: &mut Rng) -> Option<Id> {
    const FLOATS: [f64; 10] = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -2.5, 3.0, 65504.0];
    let bits = match edit.ty(ty) {
        Type::Bool => !near,
        Type::Int { width, .. } => {
            let (sign, width) = (1 << (width - 1).min(63), u64::from(width));
            let neighbours = [1, 2, !0].map(|step| near.wrapping_add(step));
            let usual = [0, 1, 2, 3, 7, !0, !1, width - 1, sign, sign - 1];
            rng.choice([&neighbours[..], &[near.wrapping_neg()], &usual].concat())?
        }
        Type::Float { width } => {
            let scalar = match width {
                16 => Scalar::F16,
                32 => Scalar::F32,
                _ => Scalar::F64,
            };
            scalar.encode(rng.choice(FLOATS)?)
        }
        Type::Vector { component, count } => {
            let mut lanes = vec![constant(edit, component, near, rng)?; count as usize];
            if rng.bool() {
                lanes[rng.usize(..count as usize)] = constant(edit, component, near, rng)?;
            }
            return Some(edit.composite_constant(ty, lanes));
        }
        _ => return None,
    };
    Some(edit.constant(ty, bits))
}

/// Changes a constant operand, or now and then makes one of another value.
pub(super) fn other_constant(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    let (at, old) = rng.choice(free_operands(edit, inst))?;
    if !edit.is_constant(old) && rng.u8(..8) > 0 {
        return None;
    }
    let ty = edit.type_of(old);
    let new = match rng.u8(..16) {
        0 => edit.null(ty),
        _ => constant(edit, ty, edit.constant_bits(old).unwrap_or(0), rng)?,
    };
    (new != old).then(|| edit.set_id(inst, at, new))
}

/// Gives an operand's place to another value of its type that is at hand.
pub(super) fn other_value(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    let (at, old) = rng.choice(free_operands(edit, inst))?;
    let (function, ty) = (edit.function_of(inst)?, edit.type_of(old));
    let (block, limit) = match edit.get::<ops::Phi>(inst) {
        Some(_) => (edit.id(inst, at + 1), None),
        None => (edit.block_of(inst)?, Some(inst)),
    };
    let dominators = Dominators::new(Cfg::new(edit, function));
    let earlier = edit.body(function).take_while(|&it| Some(it) != limit);
    let values = earlier.map(|it| edit.result(it)).filter(|&value| {
        value != old && edit.type_of(value) == ty && dominators.is_available(edit, value, block)
    });
    let new = rng.choice(values.collect::<Vec<_>>())?;
    edit.set_id(inst, at, new);
    Some(())
}

/// Exchanges two operands of one type, or the two ways of a branch.
pub(super) fn exchange(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    if let Some(branch) = edit.get::<ops::BranchConditional>(inst) {
        let operands = [branch.condition, branch.false_label, branch.true_label];
        edit.replace(inst, Op::BranchConditional, operands);
        return Some(());
    }
    let [(first, a), (second, b)] = rng.choose_multiple(free_operands(edit, inst), 2)[..] else {
        return None;
    };
    (a != b && edit.type_of(a) == edit.type_of(b)).then(|| {
        edit.set_id(inst, first, b);
        edit.set_id(inst, second, a);
    })
}
