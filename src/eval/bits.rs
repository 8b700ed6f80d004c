//! Bitwise and Boolean operations.

use super::integer::{signed, wrap};
use super::kernel::Recipe::{Binary, Unary, Whole};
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
        Op::LogicalNot => Unary(|a| Outcome::truth(a == 0)),
        Op::LogicalAnd => Binary(|a, b| Outcome::of(a & b)),
        Op::LogicalOr => Binary(|a, b| Outcome::of(a | b)),
        Op::LogicalEqual => Binary(|a, b| Outcome::truth(a == b)),
        Op::LogicalNotEqual => Binary(|a, b| Outcome::truth(a != b)),
        Op::Any => Whole(1, |x, out| {
            fill(out, [Outcome::truth(x.a.iter().any(|&a| a != 0))])
        }),
        Op::All => Whole(1, |x, out| {
            fill(out, [Outcome::truth(x.a.iter().all(|&a| a != 0))])
        }),
        Op::Select => Whole(3, select),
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
        Op::Not => Unary(|a| wrap::<W>(!a)),
        Op::BitwiseAnd => Binary(|a, b| Outcome::of(a & b)),
        Op::BitwiseOr => Binary(|a, b| Outcome::of(a | b)),
        Op::BitwiseXor => Binary(|a, b| Outcome::of(a ^ b)),
        Op::ShiftLeftLogical => Binary(|a, b| shift::<W>(b, |by| a << by)),
        Op::ShiftRightLogical => Binary(|a, b| shift::<W>(b, |by| a >> by)),
        Op::ShiftRightArithmetic => {
            Binary(|a, b| shift::<W>(b, |by| (signed::<W>(a) >> by) as u64))
        }
        Op::BitCount => Unary(|a| Outcome::of(a.count_ones().into())),
        Op::BitReverse => Unary(|a| Outcome::of(a.reverse_bits() >> (u64::BITS - W))),
        Op::BitFieldInsert => Whole(4, insert::<W>),
        Op::BitFieldUExtract => Whole(3, |x, out| extract::<W>(x, out, false)),
        Op::BitFieldSExtract => Whole(3, |x, out| extract::<W>(x, out, true)),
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
