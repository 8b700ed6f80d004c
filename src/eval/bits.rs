//! Bitwise and Boolean operations.

use super::batch::cheap;
use super::integer::{signed, wrap};
use super::kernel::Recipe::{Aggregate, Unary};
use super::kernel::{Args, Outcome, Recipe, fill, for_int, lane};
use super::scalar::{Scalar, low_bits, sign_extend};
use crate::grammar::Op;

pub(super) fn core(op: Op, operand: Scalar) -> Option<Recipe> {
    match operand {
        Scalar::Bool => logical(op),
        _ => for_int!(operand, bitwise(op)),
    }
}

fn logical(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::LogicalNot => cheap!(|a| Outcome::truth(a == 0)),
        Op::LogicalAnd => cheap!(|a, b| Outcome::of(a & b)),
        Op::LogicalOr => cheap!(|a, b| Outcome::of(a | b)),
        Op::LogicalEqual => cheap!(|a, b| Outcome::truth(a == b)),
        Op::LogicalNotEqual => cheap!(|a, b| Outcome::truth(a != b)),
        Op::Any => Aggregate(1, |x, out| {
            fill(out, [Outcome::truth(x.a.iter().any(|&a| a != 0))])
        }),
        Op::All => Aggregate(1, |x, out| {
            fill(out, [Outcome::truth(x.a.iter().all(|&a| a != 0))])
        }),
        Op::Select => Aggregate(3, select),
        _ => return None,
    })
}

/// A scalar condition selects every lane.
fn select(x: &Args<'_>, out: &mut [u64]) -> bool {
    let choices = x.b.iter().zip(x.c).zip(x.a.iter().cycle());
    fill(
        out,
        choices.map(|((&yes, &no), &test)| Outcome::of(if test != 0 { yes } else { no })),
    )
}

fn bitwise<const W: u32>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::Not => cheap!(|a| wrap::<W>(!a)),
        Op::BitwiseAnd => cheap!(|a, b| Outcome::of(a & b)),
        Op::BitwiseOr => cheap!(|a, b| Outcome::of(a | b)),
        Op::BitwiseXor => cheap!(|a, b| Outcome::of(a ^ b)),
        Op::ShiftLeftLogical => cheap!(|a, b| shift::<W>(b, |by| a << by)),
        Op::ShiftRightLogical => cheap!(|a, b| shift::<W>(b, |by| a >> by)),
        Op::ShiftRightArithmetic => {
            cheap!(|a, b| shift::<W>(b, |by| (signed::<W>(a) >> by) as u64))
        }
        Op::BitCount => Unary(|a| Outcome::of(a.count_ones().into())),
        Op::BitReverse => Unary(|a| Outcome::of(a.reverse_bits() >> (u64::BITS - W))),
        Op::BitFieldInsert => Aggregate(4, insert::<W>),
        Op::BitFieldUExtract => Aggregate(3, |x, out| extract::<W>(x, out, false)),
        Op::BitFieldSExtract => Aggregate(3, |x, out| extract::<W>(x, out, true)),
        _ => return None,
    })
}

/// An oversized shift is undefined. It then takes the amount modulo the width, as hardware does.
#[inline]
fn shift<const W: u32>(amount: u64, shifted: impl Fn(u64) -> u64) -> Outcome {
    wrap::<W>(shifted(amount % u64::from(W))).defined_if(amount < W.into())
}

/// A bit field, cut down to what lies inside its integer.
struct Field {
    offset: u32,
    count: u32,
    fits: bool,
}

impl Field {
    fn new(offset: &[u64], count: &[u64], width: u32) -> Self {
        let (offset, count, width) = (lane(offset, 0), lane(count, 0), u64::from(width));
        let fits = offset.saturating_add(count) <= width;
        let count = count.min(width.saturating_sub(offset));
        Self {
            offset: if count == 0 { 0 } else { offset as u32 },
            count: count as u32,
            fits,
        }
    }
}

fn insert<const W: u32>(x: &Args<'_>, out: &mut [u64]) -> bool {
    let field = Field::new(x.c, x.d, W);
    let mask = low_bits(field.count) << field.offset;
    let merged =
        x.a.iter()
            .zip(x.b)
            .map(|(&base, &new)| base & !mask | new << field.offset & mask);
    fill(out, merged.map(Outcome::of)) && field.fits
}

fn extract<const W: u32>(x: &Args<'_>, out: &mut [u64], is_signed: bool) -> bool {
    let field = Field::new(x.b, x.c, W);
    let read = |&base: &u64| {
        let bits = base >> field.offset & low_bits(field.count);
        wrap::<W>(if is_signed && field.count > 0 {
            sign_extend(bits, field.count) as u64
        } else {
            bits
        })
    };
    fill(out, x.a.iter().map(read)) && field.fits
}
