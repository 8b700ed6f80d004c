//! Masks and shifts.

use super::Site;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::grammar::Op;
use crate::ir::Id;
use crate::passes::values::lanes::Lanes;
use crate::passes::values::term::Term;

pub(super) const SHIFTS: &[Op] = &[
    Op::ShiftLeftLogical,
    Op::ShiftRightLogical,
    Op::ShiftRightArithmetic,
];

const fn masking(
    name: &'static str,
    summary: &'static str,
    find: fn(&Site<'_>) -> Option<Term>,
) -> Rule {
    rule(name, summary, &[Op::BitwiseAnd], find).when(OperandHints::CONSTANT)
}

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    masking("mask-hides-bits", "turns (x | 16) & 15 or (x ^ 16) & 15 into x & 15", hidden_bits),
    masking("mask-keeps-set-bits", "turns (x | 15) & 3 into 3", set_bits),
    masking("mask-hides-sum", "turns (x + 16) & 15 into x & 15", hidden_sum),
    masking("mask-hides-shift", "turns (x << 4) & 15 into 0", hidden_shift),
    masking("mask-hides-nothing", "turns (x >> 28) & 15 into x >> 28", idle_mask),
    rule("merge-shifts", "turns two shifts by constants into one", SHIFTS, merge_shifts),
];

/// An operation whose result is masked by a constant.
struct Masked {
    value: Id,
    op: Op,
    operands: (Id, Id),
    mask: Lanes,
}

impl Masked {
    fn of(site: &Site<'_>, opcodes: &[Op]) -> Option<Masked> {
        let (value, mask) = site.with_constant(site.a, site.b)?;
        let op = Some(site.op_of(value)).filter(|op| opcodes.contains(op))?;
        Some(Masked {
            value,
            op,
            operands: site.inner(value, op)?,
            mask,
        })
    }

    fn kept(&self, bits: &Lanes) -> Option<Lanes> {
        self.mask.combine(Op::BitwiseAnd, bits)
    }

    fn with_constant(&self, site: &Site<'_>) -> Option<(Id, Lanes)> {
        let (x, y) = self.operands;
        match self.op {
            Op::ISub => Some((x, site.lanes(y)?)),
            _ => site.with_constant(x, y),
        }
    }

    /// The bits that a logical shift may leave set.
    fn shifted(&self, site: &Site<'_>) -> Option<Lanes> {
        let amount = site.lanes(self.operands.1)?;
        self.mask.map(|_| u64::MAX).combine(self.op, &amount)
    }
}

fn hidden_bits(site: &Site<'_>) -> Option<Term> {
    let masked = Masked::of(site, &[Op::BitwiseOr, Op::BitwiseXor])?;
    let (x, constant) = masked.with_constant(site)?;
    let is_hidden = masked.kept(&constant)?.is(0);
    is_hidden.then(|| site.binary(Op::BitwiseAnd, x, masked.mask))
}

fn set_bits(site: &Site<'_>) -> Option<Term> {
    let masked = Masked::of(site, &[Op::BitwiseOr])?;
    let (ty, set) = (site.result_ty, masked.kept(&masked.with_constant(site)?.1)?);
    (set == masked.mask).then(|| Lanes { ty, ..set }.into())
}

fn hidden_sum(site: &Site<'_>) -> Option<Term> {
    let masked = Masked::of(site, &[Op::IAdd, Op::ISub])?;
    let (x, constant) = masked.with_constant(site)?;
    // Carries run upward, from the lowest bit that is added.
    let changed = constant.map(|bits| bits | bits.wrapping_neg());
    let is_hidden = masked.kept(&changed)?.is(0);
    is_hidden.then(|| site.binary(Op::BitwiseAnd, x, masked.mask))
}

fn hidden_shift(site: &Site<'_>) -> Option<Term> {
    let masked = Masked::of(site, &[Op::ShiftLeftLogical, Op::ShiftRightLogical])?;
    let is_hidden = masked.kept(&masked.shifted(site)?)?.is(0);
    site.number(0).filter(|_| is_hidden)
}

fn idle_mask(site: &Site<'_>) -> Option<Term> {
    let masked = Masked::of(site, &[Op::ShiftLeftLogical, Op::ShiftRightLogical])?;
    let possible = masked.shifted(site)?;
    (masked.kept(&possible)? == possible).then_some(masked.value.into())
}

fn merge_shifts(site: &Site<'_>) -> Option<Term> {
    let (x, first) = site.inner(site.a, site.opcode)?;
    let amount = site.lanes(site.b)?;
    let width = u64::from(site.shape()?.scalar.width());
    let [first, second] = [site.lanes(first)?.uniform()?, amount.uniform()?];
    match first.saturating_add(second) {
        _ if first.max(second) >= width => None,
        total if total < width => Some(site.binary(site.opcode, x, amount.map(|_| total))),
        _ if site.opcode == Op::ShiftRightArithmetic => {
            Some(site.binary(site.opcode, x, amount.map(|_| width - 1)))
        }
        _ => site.number(0),
    }
}
