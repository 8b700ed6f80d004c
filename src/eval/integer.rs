//! Integer arithmetic and comparison.

use super::batch::cheap;
use super::kernel::Recipe::{Aggregate, Binary, Ternary, Unary};
use super::kernel::{Args, Outcome, Recipe, fill, fill_pairs, for_int, lane};
use super::scalar::{Scalar, low_bits, sign_extend};
use crate::grammar::{Glsl, Op};

pub(super) fn core(op: Op, operand: Scalar) -> Option<Recipe> {
    for_int!(operand, arithmetic(op))
        .or_else(|| for_int!(operand, comparison(op)))
        .or_else(|| for_int!(operand, extended(op)))
}

pub(super) fn glsl(op: Glsl, operand: Scalar) -> Option<Recipe> {
    for_int!(operand, function(op))
}

#[inline]
pub(super) fn wrap<const W: u32>(bits: u64) -> Outcome {
    Outcome::of(bits & low_bits(W))
}

#[inline]
pub(super) fn signed<const W: u32>(bits: u64) -> i64 {
    sign_extend(bits, W)
}

fn arithmetic<const W: u32>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::SNegate => cheap!(|a| wrap::<W>(a.wrapping_neg())),
        Op::IAdd => cheap!(|a, b| wrap::<W>(a.wrapping_add(b))),
        Op::ISub => cheap!(|a, b| wrap::<W>(a.wrapping_sub(b))),
        Op::IMul => cheap!(|a, b| wrap::<W>(a.wrapping_mul(b))),
        Op::UDiv => cheap!(|a, b| Outcome::of(a.checked_div(b).unwrap_or(0)).defined_if(b != 0)),
        Op::UMod => cheap!(|a, b| Outcome::of(a.checked_rem(b).unwrap_or(0)).defined_if(b != 0)),
        Op::SDiv => Binary(|a, b| divide::<W>(a, b, i64::wrapping_div)),
        Op::SRem => Binary(|a, b| divide::<W>(a, b, i64::wrapping_rem)),
        Op::SMod => Binary(|a, b| divide::<W>(a, b, modulo)),
        _ => return None,
    })
}

/// A signed division, which is undefined by zero and where the quotient overflows.
#[inline]
fn divide<const W: u32>(a: u64, b: u64, operation: impl Fn(i64, i64) -> i64) -> Outcome {
    let divisor = signed::<W>(b);
    if divisor == 0 {
        return Outcome::of(0).defined_if(false);
    }
    let overflows = divisor == -1 && a == 1 << (W - 1);
    wrap::<W>(operation(signed::<W>(a), divisor) as u64).defined_if(!overflows)
}

/// The remainder that has the divisor's sign.
fn modulo(a: i64, b: i64) -> i64 {
    let remainder = a.wrapping_rem(b);
    if remainder != 0 && (remainder < 0) != (b < 0) {
        remainder + b
    } else {
        remainder
    }
}

fn comparison<const W: u32>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::IEqual => cheap!(|a, b| Outcome::truth(a == b)),
        Op::INotEqual => cheap!(|a, b| Outcome::truth(a != b)),
        Op::ULessThan => cheap!(|a, b| Outcome::truth(a < b)),
        Op::ULessThanEqual => cheap!(|a, b| Outcome::truth(a <= b)),
        Op::UGreaterThan => cheap!(|a, b| Outcome::truth(a > b)),
        Op::UGreaterThanEqual => cheap!(|a, b| Outcome::truth(a >= b)),
        Op::SLessThan => cheap!(|a, b| Outcome::truth(signed::<W>(a) < signed::<W>(b))),
        Op::SLessThanEqual => cheap!(|a, b| Outcome::truth(signed::<W>(a) <= signed::<W>(b))),
        Op::SGreaterThan => cheap!(|a, b| Outcome::truth(signed::<W>(a) > signed::<W>(b))),
        Op::SGreaterThanEqual => cheap!(|a, b| Outcome::truth(signed::<W>(a) >= signed::<W>(b))),
        _ => return None,
    })
}

/// Operations whose exact result is wider than their operands.
fn extended<const W: u32>(op: Op) -> Option<Recipe> {
    Some(match op {
        Op::IAddCarry => Aggregate(2, |x, out| {
            halves::<W>(x, out, |a, b| u128::from(a) + u128::from(b))
        }),
        Op::ISubBorrow => Aggregate(2, |x, out| {
            halves::<W>(x, out, |a, b| {
                u128::from(a < b) << W | u128::from(wrap::<W>(a.wrapping_sub(b)).bits)
            })
        }),
        Op::UMulExtended => Aggregate(2, |x, out| {
            halves::<W>(x, out, |a, b| u128::from(a) * u128::from(b))
        }),
        Op::SMulExtended => Aggregate(2, |x, out| {
            halves::<W>(x, out, |a, b| {
                (i128::from(signed::<W>(a)) * i128::from(signed::<W>(b))) as u128
            })
        }),
        Op::SDot => Aggregate(2, |x, out| dot(x, out, true, true)),
        Op::UDot => Aggregate(2, |x, out| dot(x, out, false, false)),
        Op::SUDot => Aggregate(2, |x, out| dot(x, out, true, false)),
        Op::SDotAccSat => Aggregate(3, |x, out| dot(x, out, true, true)),
        Op::UDotAccSat => Aggregate(3, |x, out| dot(x, out, false, false)),
        Op::SUDotAccSat => Aggregate(3, |x, out| dot(x, out, true, false)),
        _ => return None,
    })
}

fn halves<const W: u32>(x: &Args<'_>, out: &mut [u64], wide: impl Fn(u64, u64) -> u128) -> bool {
    let results = x.a.iter().zip(x.b).map(|(&a, &b)| wide(a, b));
    fill_pairs(
        out,
        results.map(|r| (wrap::<W>(r as u64), wrap::<W>((r >> W) as u64).bits)),
    )
}

fn widen(bits: u64, width: u32, is_signed: bool) -> i128 {
    if is_signed {
        sign_extend(bits, width).into()
    } else {
        (bits & low_bits(width)).into()
    }
}

/// An integer dot product. A scalar operand packs four bytes; a third operand is added with saturation.
fn dot(x: &Args<'_>, out: &mut [u64], a_signed: bool, b_signed: bool) -> bool {
    let packed = x.a.len() == 1;
    let component = |operand: &[u64], index: usize, is_signed| match packed {
        true => widen(lane(operand, 0) >> (8 * index), 8, is_signed),
        false => widen(lane(operand, index), x.a_shape.scalar.width(), is_signed),
    };
    let sum = (0..if packed { 4 } else { x.a.len() })
        .map(|i| component(x.a, i, a_signed).wrapping_mul(component(x.b, i, b_signed)))
        .fold(0, i128::wrapping_add);
    let result = x.result.scalar;
    let Some(&accumulator) = x.c.first() else {
        return fill(out, [Outcome::of(sum as u64 & result.mask())]);
    };
    let least = if a_signed {
        -i128::from(result.sign_bit())
    } else {
        0
    };
    let greatest = least + i128::from(result.mask());
    let total = sum.saturating_add(widen(accumulator, result.width(), a_signed));
    let saturated = Outcome::of(total.clamp(least, greatest) as u64 & result.mask());
    fill(
        out,
        [saturated.defined_if((least..=greatest).contains(&sum))],
    )
}

fn function<const W: u32>(op: Glsl) -> Option<Recipe> {
    Some(match op {
        Glsl::SAbs => Unary(|a| wrap::<W>(signed::<W>(a).unsigned_abs())),
        Glsl::SSign => Unary(|a| wrap::<W>(signed::<W>(a).signum() as u64)),
        Glsl::UMin => cheap!(|a, b| Outcome::of(a.min(b))),
        Glsl::UMax => cheap!(|a, b| Outcome::of(a.max(b))),
        Glsl::SMin => cheap!(|a, b| wrap::<W>(signed::<W>(a).min(signed::<W>(b)) as u64)),
        Glsl::SMax => cheap!(|a, b| wrap::<W>(signed::<W>(a).max(signed::<W>(b)) as u64)),
        Glsl::UClamp => {
            Ternary(|x, low, high| Outcome::of(x.max(low).min(high)).defined_if(low <= high))
        }
        Glsl::SClamp => Ternary(|x, low, high| {
            let [x, low, high] = [x, low, high].map(signed::<W>);
            wrap::<W>(x.max(low).min(high) as u64).defined_if(low <= high)
        }),
        Glsl::FindILsb => Unary(|a| highest_bit::<W>(a & a.wrapping_neg())),
        Glsl::FindUMsb => Unary(highest_bit::<W>),
        Glsl::FindSMsb => Unary(|a| {
            highest_bit::<W>(if signed::<W>(a) < 0 {
                !a & low_bits(W)
            } else {
                a
            })
        }),
        _ => return None,
    })
}

/// The position of the highest set bit, or -1.
fn highest_bit<const W: u32>(bits: u64) -> Outcome {
    wrap::<W>(bits.checked_ilog2().map_or(u64::MAX, u64::from))
}
