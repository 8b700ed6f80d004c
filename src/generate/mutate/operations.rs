//! Mutations of what an instruction does, and of the type in which it does it.

use fastrand::Rng;

use super::families::{self, ON_FLOATS, ON_INTEGERS};
use super::operands::{constant, free_operands};
use crate::grammar::{Capability, Op};
use crate::ir::{At, Editor, Id, Inst, Module, Type, ops};

/// Whether `op` may have a result of `ty`, and `operands` of their types.
fn fits(module: &Module, op: Op, ty: Id, mut operands: impl Iterator<Item = Id>) -> bool {
    let is_unsigned = matches!(
        module.ty(module.scalar_type(ty)),
        Type::Int { signed: false, .. }
    );
    !matches!(op, Op::UDiv | Op::UMod) || is_unsigned && operands.all(|it| module.type_of(it) == ty)
}

pub(super) fn other_opcode(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    // Such a decoration is allowed on only some operations.
    if edit.is_decorated(edit.result(inst)) {
        return None;
    }
    if let Some(old) = edit.glsl(inst) {
        let new = *rng.choice(families::of_extended(old)?)?;
        return (new != old).then(|| edit.set(inst, ops::ExtInst::instruction, new.0));
    }
    let new = *rng.choice(families::of_opcode(edit.op(inst))?)?;
    let operands: Vec<Id> = edit.id_operands(inst).collect();
    let is_other = new != edit.op(inst);
    (is_other && fits(edit, new, edit.result_type(inst), operands.iter().copied()))
        .then(|| edit.replace(inst, new, operands))
}

/// Does an operation on integers in another width or signedness, and converts the result back.
pub(super) fn other_type(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    let (op, ty) = (edit.op(inst), edit.result_type(inst));
    let Type::Int { width, signed } = edit.ty(ty) else {
        return None;
    };
    let operands: Vec<Id> = edit.id_operands(inst).collect();
    if !ON_INTEGERS.contains(&op) || operands.iter().any(|&it| edit.type_of(it) != ty) {
        return None;
    }
    let (new_width, capability) = rng.choice([
        (8, Capability::Int8),
        (16, Capability::Int16),
        (32, Capability::Shader),
        (32, Capability::Shader),
        (64, Capability::Int64),
    ])?;
    let is_signed = !matches!(op, Op::UDiv | Op::UMod) && rng.bool();
    if (new_width, is_signed) == (width, signed) || edit.is_decorated(edit.result(inst)) {
        return None;
    }
    if new_width != 32 {
        edit.add_capability(capability);
    }
    let other = edit.int_type(new_width, is_signed);
    let convert = if new_width == width {
        Op::Bitcast
    } else {
        Op::SConvert
    };
    let mut converted = Vec::new();
    for operand in operands {
        converted.push(match edit.constant_bits(operand) {
            Some(bits) => edit.constant(other, bits),
            None => edit.add_value(At::Before(inst), convert, other, [operand]),
        });
    }
    let result = edit.add_value(At::Before(inst), op, other, converted);
    edit.replace(inst, convert, [result]);
    Some(())
}

/// Combines an operand with a constant before the instruction gets it.
pub(super) fn extra_operation(edit: &mut Editor<'_>, inst: Inst, rng: &mut Rng) -> Option<()> {
    let (at, old) = rng.choice(free_operands(edit, inst))?;
    let ty = edit.type_of(old);
    let op = *rng.choice(match edit.ty(edit.scalar_type(ty)) {
        Type::Int { .. } => ON_INTEGERS,
        Type::Float { .. } => ON_FLOATS,
        _ => return None,
    })?;
    if matches!(edit.op(inst), Op::Phi | Op::Switch) || !fits(edit, op, ty, [old].into_iter()) {
        return None;
    }
    let mut operands = [old, constant(edit, ty, 0, rng)?];
    rng.shuffle(&mut operands);
    let new = edit.add_value(At::Before(inst), op, ty, operands);
    edit.set_id(inst, at, new);
    Some(())
}
