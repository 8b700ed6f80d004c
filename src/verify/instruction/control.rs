//! The operands of branches, merges, phis and returns.

use super::within_limit;
use crate::grammar::{Capability, LoopControl, Op};
use crate::ir::Type;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::{BOOL, INT};

const MAX_CASES: usize = 16_383;
/// From this version on, a conditional branch has two different targets.
const DISTINCT_TARGETS: (u8, u8) = (1, 6);

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::Branch | Op::SelectionMerge => labels(c, 0),
        Op::BranchConditional => {
            c.operand(0, BOOL)?;
            ensure!(matches!(c.count(), 3 | 5), "it takes two weights or none");
            ensure!(
                c.id(1) != c.id(2) || c.module.version() < DISTINCT_TARGETS,
                "from SPIR-V 1.6 on, its two targets must differ"
            );
            labels(c, 1)
        }
        Op::Switch => {
            c.operand(0, INT)?;
            within_limit(
                c.module.id_operands(c.inst).skip(2).count(),
                MAX_CASES,
                "cases",
            )?;
            labels(c, 1)
        }
        Op::LoopMerge => loop_merge(c),
        Op::Phi => phi(c),
        Op::Return | Op::ReturnValue => returns(c),
        _ => Ok(()),
    }
}

fn labels(c: &Check<'_>, skipped: usize) -> Checked {
    let mut targets = c.module.id_operands(c.inst).skip(skipped);
    targets.try_for_each(|target| c.defined_by(target, Op::Label))
}

fn loop_merge(c: &Check<'_>) -> Checked {
    let (merge, target, control) = (c.id(0), c.id(1), LoopControl(c.word(2)));
    c.defined_by(merge, Op::Label)?;
    c.defined_by(target, Op::Label)?;
    ensure!(
        merge != target && Some(merge) != c.module.block_of(c.inst),
        "the merge block {} cannot be the header or the continue target",
        merge
    );
    let unrolls = LoopControl::Unroll | LoopControl::PeelCount | LoopControl::PartialCount;
    ensure!(
        !(control.contains(LoopControl::DontUnroll) && control.intersects(unrolls)),
        "DontUnroll contradicts the other loop controls"
    );
    Ok(())
}

fn phi(c: &Check<'_>) -> Checked {
    let is_allowed = match c.module.ty(c.ty) {
        Type::Void => false,
        Type::Image { .. } | Type::Sampler if !c.facts.is_shader => true,
        Type::Image { .. } | Type::Sampler | Type::SampledImage { .. } => {
            c.facts.has(Capability::BindlessTextureNV)
        }
        _ => true,
    };
    ensure!(is_allowed, "a phi cannot have type {}", c.ty);
    ensure!(
        c.count().is_multiple_of(2),
        "each value needs a parent block"
    );
    for (value, parent) in c.module.ids(c.inst, 0).pairs() {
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
        ensure!(is_void, "{} must return a value", function);
        return Ok(());
    }
    ensure!(!is_void, "{} returns no value", function);
    c.has_type(c.id(0), returned)
}
