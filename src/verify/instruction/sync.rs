//! Atomics, barriers and subgroup operations: the instructions that take a scope.

use crate::grammar::{GroupOperation, Op, Scope, StorageClass};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::*;

const BALLOT: Want = sized(Class::Unsigned, Size::Exactly(4));
/// From this version on, a broadcast's invocation need not be a constant.
const DYNAMIC_BROADCAST: (u8, u8) = (1, 5);

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::ControlBarrier => {
            scope(c, 0)?;
            scope(c, 1)?;
            fixed_word(c, 2)
        }
        Op::MemoryBarrier => scope(c, 0).and_then(|()| fixed_word(c, 1)),
        Op::AtomicLoad | Op::AtomicExchange | Op::AtomicStore => atomic(c, NUMBERS, 1),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => atomic(c, FLOATS, 1),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => atomic(c, INT, 2),
        op if (Op::AtomicIIncrement..=Op::AtomicXor).contains(&op) => atomic(c, INT, 1),
        Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => Ok(()),
        op => match subgroup_signature(op) {
            Some(signature) => subgroup(c, signature),
            None => Ok(()),
        },
    }
}

pub(super) fn scope(c: &Check<'_>, index: usize) -> Checked {
    fixed_word(c, index)?;
    let value = c.module.constant_bits(c.id(index));
    ensure!(
        value.is_none_or(|value| value <= u64::from(Scope::ShaderCallKHR.0)),
        "{} is not a scope",
        c.id(index)
    );
    Ok(())
}

/// A scope or memory semantics, which a shader must give as a constant.
fn fixed_word(c: &Check<'_>, index: usize) -> Checked {
    c.operand(index, INT32)?;
    match c.facts.is_shader {
        true => c.constant(c.id(index)),
        false => Ok(()),
    }
}

/// A pointer and a scope are followed by `semantics` operands, and then by values.
fn atomic(c: &Check<'_>, data: Want, semantics: usize) -> Checked {
    let (storage, pointee) = c.pointer(0)?;
    let is_shared = match storage {
        StorageClass::Function => !c.facts.is_shader,
        StorageClass::UniformConstant
        | StorageClass::Input
        | StorageClass::Output
        | StorageClass::Private
        | StorageClass::PushConstant => false,
        _ => true,
    };
    ensure!(
        is_shared,
        "{} memory cannot be accessed atomically",
        storage
    );
    let first_value = 2 + semantics;
    let ty = c.ty.some().unwrap_or(c.type_of(first_value));
    ensure!(c.matches(ty, data), "the type {} must be {}", ty, data);
    ensure!(
        pointee.is_none_or(|pointee| pointee == ty),
        "{} must point to {}",
        c.id(0),
        ty
    );
    scope(c, 1)?;
    (2..first_value).try_for_each(|index| fixed_word(c, index))?;
    c.ids(first_value)
        .try_for_each(|value| c.has_type(value, ty))
}

/// The signature of what follows the scope. [`ANY`] stands for a group operation.
fn subgroup_signature(op: Op) -> Option<Signature> {
    Some(match op {
        Op::GroupNonUniformElect => (BOOL, &[]),
        Op::GroupNonUniformAll | Op::GroupNonUniformAny => (BOOL, &[BOOL]),
        Op::GroupNonUniformAllEqual => (BOOL, &[PLAIN]),
        Op::GroupNonUniformBroadcastFirst => (PLAIN, &[SAME]),
        Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor
        | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown
        | Op::GroupNonUniformQuadBroadcast
        | Op::GroupNonUniformQuadSwap
        | Op::GroupNonUniformRotateKHR => (PLAIN, &[SAME, UINT]),
        Op::GroupNonUniformBallot => (BALLOT, &[BOOL]),
        Op::GroupNonUniformInverseBallot => (BOOL, &[BALLOT]),
        Op::GroupNonUniformBallotBitExtract => (BOOL, &[BALLOT, UINT]),
        Op::GroupNonUniformBallotBitCount => (UINT, &[ANY, BALLOT]),
        Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => (UINT, &[BALLOT]),
        Op::GroupNonUniformFAdd
        | Op::GroupNonUniformFMul
        | Op::GroupNonUniformFMin
        | Op::GroupNonUniformFMax => (FLOATS, &[ANY, SAME]),
        Op::GroupNonUniformLogicalAnd
        | Op::GroupNonUniformLogicalOr
        | Op::GroupNonUniformLogicalXor => (BOOLS, &[ANY, SAME]),
        _ if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformBitwiseXor).contains(&op) => {
            (INTS, &[ANY, SAME])
        }
        _ => return None,
    })
}

fn subgroup(c: &Check<'_>, signature: Signature) -> Checked {
    scope(c, 0)?;
    c.skip(1).signature(signature)?;
    match c.op {
        Op::GroupNonUniformQuadSwap => c.constant(c.id(2)),
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
            if c.module.version() < DYNAMIC_BROADCAST =>
        {
            c.constant(c.id(2))
        }
        Op::GroupNonUniformRotateKHR if c.count() > 3 => cluster_size(c),
        op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
            match GroupOperation(c.word(1)) {
                GroupOperation::ClusteredReduce => cluster_size(c),
                GroupOperation::PartitionedReduceEXT
                | GroupOperation::PartitionedInclusiveScanEXT
                | GroupOperation::PartitionedExclusiveScanEXT => {
                    c.operand(3, sized(Class::Int, Size::Exactly(4)))
                }
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

fn cluster_size(c: &Check<'_>) -> Checked {
    c.operand(3, UINT)?;
    c.constant(c.id(3))
}
