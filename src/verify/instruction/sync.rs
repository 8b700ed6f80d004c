//! Atomics, barriers and subgroup operations: the instructions that take a scope.

use crate::grammar::{GroupOperation, Op, Scope, StorageClass};
use crate::ir::{Id, ops};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::*;

const BALLOT: Want = sized(Class::Unsigned, Size::Exactly(4));
/// From this version on, a broadcast's invocation need not be a constant.
const DYNAMIC_BROADCAST: (u8, u8) = (1, 5);

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::ControlBarrier | Op::MemoryBarrier => {
            let barrier: ops::Barrier = c.view()?;
            barrier.execution.map_or(Ok(()), |id| scope(c, id))?;
            scope(c, barrier.memory)?;
            fixed_word(c, barrier.semantics)
        }
        Op::AtomicLoad | Op::AtomicExchange | Op::AtomicStore => atomic(c, NUMBERS),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => atomic(c, FLOATS),
        op if (Op::AtomicCompareExchange..=Op::AtomicXor).contains(&op) => atomic(c, INT),
        op => match subgroup_signature(op) {
            Some(signature) => subgroup(c, signature),
            None => Ok(()),
        },
    }
}

pub(super) fn scope(c: &Check<'_>, value: Id) -> Checked {
    fixed_word(c, value)?;
    let bits = c.module.constant_bits(value);
    ensure!(
        bits.is_none_or(|bits| bits <= u64::from(Scope::ShaderCallKHR.0)),
        NotAScope { value }
    );
    Ok(())
}

/// A scope or memory semantics, which a shader must give as a constant.
fn fixed_word(c: &Check<'_>, value: Id) -> Checked {
    c.value(value, INT32)?;
    match c.features.is_shader() {
        true => c.constant(value),
        false => Ok(()),
    }
}

fn atomic(c: &Check<'_>, data: Want) -> Checked {
    let it: ops::Atomic = c.view()?;
    let (storage, pointee) = c.pointer(it.pointer)?;
    let is_shared = match storage {
        StorageClass::Function => !c.features.is_shader(),
        StorageClass::UniformConstant
        | StorageClass::Input
        | StorageClass::Output
        | StorageClass::Private
        | StorageClass::PushConstant => false,
        _ => true,
    };
    ensure!(is_shared, AtomicStorage { storage });
    let ty =
        c.ty.some()
            .unwrap_or(c.type_of(it.value.unwrap_or_default()));
    ensure!(
        c.matches(ty, data),
        AtomicType {
            ty,
            expected: TypePattern(data)
        }
    );
    ensure!(
        pointee.is_none_or(|pointee| pointee == ty),
        PointeeType {
            pointer: it.pointer,
            expected: ty
        }
    );
    scope(c, it.memory)?;
    fixed_word(c, it.semantics)?;
    it.unequal.map_or(Ok(()), |id| fixed_word(c, id))?;
    let mut values = it.value.into_iter().chain(it.comparator);
    values.try_for_each(|value| c.has_type(value, ty))
}

/// The signature of the value, and of the operand that selects an invocation or a bit.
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
        Op::GroupNonUniformBallotBitCount => (UINT, &[BALLOT]),
        Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => (UINT, &[BALLOT]),
        Op::GroupNonUniformFAdd
        | Op::GroupNonUniformFMul
        | Op::GroupNonUniformFMin
        | Op::GroupNonUniformFMax => (FLOATS, &[SAME]),
        Op::GroupNonUniformLogicalAnd
        | Op::GroupNonUniformLogicalOr
        | Op::GroupNonUniformLogicalXor => (BOOLS, &[SAME]),
        _ if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformBitwiseXor).contains(&op) => {
            (INTS, &[SAME])
        }
        _ => return None,
    })
}

fn subgroup(c: &Check<'_>, (result, operands): Signature) -> Checked {
    let it: ops::Group = c.view()?;
    let (selector, cluster) = (
        it.selector.unwrap_or_default(),
        it.cluster_size.unwrap_or_default(),
    );
    scope(c, it.execution)?;
    c.result(result)?;
    for (value, &want) in it.value.into_iter().chain(it.selector).zip(operands) {
        c.value(value, want)?;
    }
    match c.op {
        Op::GroupNonUniformQuadSwap => c.constant(selector),
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
            if c.module.version() < DYNAMIC_BROADCAST =>
        {
            c.constant(selector)
        }
        Op::GroupNonUniformRotateKHR if it.cluster_size.is_some() => cluster_size(c, cluster),
        op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
            match it.operation.unwrap_or(GroupOperation::Reduce) {
                GroupOperation::ClusteredReduce => cluster_size(c, cluster),
                GroupOperation::PartitionedReduceEXT
                | GroupOperation::PartitionedInclusiveScanEXT
                | GroupOperation::PartitionedExclusiveScanEXT => {
                    c.value(cluster, sized(Class::Int, Size::Exactly(4)))
                }
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

fn cluster_size(c: &Check<'_>, size: Id) -> Checked {
    c.value(size, UINT)?;
    c.constant(size)
}
