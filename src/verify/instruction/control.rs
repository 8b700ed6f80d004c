//! The operands of branches, merges, phis and returns.

use super::within_limit;
use crate::grammar::{Capability, LoopControl, Op};
use crate::ir::{Operand, Type, ops};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::{BOOL, INT};

const MAX_CASES: usize = 16_383;
/// From this version on, a conditional branch has two different targets.
const DISTINCT_TARGETS: (u8, u8) = (1, 6);

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::Branch => c.defined_by(c.view::<ops::Branch>()?.target_label, Op::Label),
        Op::SelectionMerge => c.defined_by(c.view::<ops::Merge>()?.merge_block, Op::Label),
        Op::BranchConditional => conditional(c),
        Op::Switch => switch(c),
        Op::LoopMerge => loop_merge(c),
        Op::Phi => phi(c),
        Op::Return | Op::ReturnValue => returns(c),
        _ => Ok(()),
    }
}

fn conditional(c: &Check<'_>) -> Checked {
    let branch: ops::BranchConditional = c.view()?;
    c.value(branch.condition, BOOL)?;
    ensure!(matches!(branch.branch_weights.len(), 0 | 2), BranchWeights);
    ensure!(
        branch.true_label != branch.false_label || c.module.version() < DISTINCT_TARGETS,
        SameTargets
    );
    c.defined_by(branch.true_label, Op::Label)?;
    c.defined_by(branch.false_label, Op::Label)
}

fn switch(c: &Check<'_>) -> Checked {
    let switch: ops::Switch = c.view()?;
    c.value(switch.selector, INT)?;
    // The ids among the cases, since a faulty pass may have given their literals the wrong width.
    let cases = c.module.positions(c.inst, ops::Switch::cases);
    let mut targets = c
        .module
        .operands(c.inst)
        .skip(cases.start)
        .filter_map(Operand::id);
    within_limit(targets.clone().count(), MAX_CASES, "cases")?;
    c.defined_by(switch.default, Op::Label)?;
    targets.try_for_each(|target| c.defined_by(target, Op::Label))
}

fn loop_merge(c: &Check<'_>) -> Checked {
    let ops::LoopMerge {
        merge_block: merge,
        continue_target: target,
        loop_control: control,
        ..
    } = c.view()?;
    c.defined_by(merge, Op::Label)?;
    c.defined_by(target, Op::Label)?;
    ensure!(
        merge != target && Some(merge) != c.module.block_of(c.inst),
        MergeInLoop { merge }
    );
    let unrolls = LoopControl::Unroll | LoopControl::PeelCount | LoopControl::PartialCount;
    ensure!(
        !(control.contains(LoopControl::DontUnroll) && control.intersects(unrolls)),
        LoopControlConflict
    );
    Ok(())
}

fn phi(c: &Check<'_>) -> Checked {
    let ops::Phi { inputs } = c.view()?;
    let is_allowed = match c.module.ty(c.ty) {
        Type::Void => false,
        Type::Image { .. } | Type::Sampler if !c.features.is_shader() => true,
        Type::Image { .. } | Type::Sampler | Type::SampledImage { .. } => {
            c.features.has(Capability::BindlessTextureNV)
        }
        _ => true,
    };
    ensure!(is_allowed, PhiType { ty: c.ty });
    ensure!(inputs.len().is_multiple_of(2), PhiUnpaired);
    for (value, parent) in inputs.pairs() {
        c.has_type(value, c.ty)?;
        c.defined_by(parent, Op::Label)?;
    }
    Ok(())
}

fn returns(c: &Check<'_>) -> Checked {
    let function = c.module.function_of(c.inst).unwrap_or_default();
    let returned = c.module.type_of(function);
    let is_void = c.module.ty(returned) == Type::Void;
    if c.op == Op::Return {
        ensure!(is_void, MissingReturnValue { function });
        return Ok(());
    }
    ensure!(!is_void, UnexpectedReturnValue { function });
    c.has_type(c.view::<ops::ReturnValue>()?.value, returned)
}
