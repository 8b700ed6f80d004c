//! One operation on the values of many invocations, in a loop that the compiler can vectorize.

use super::kernel::{Operand, Outcome};

#[inline(always)]
pub(super) fn unary(out: &mut [u64], a: Operand<'_>, f: impl Fn(u64) -> Outcome) -> bool {
    match a {
        Operand::Same(a) => {
            let outcome = f(a);
            out.fill(outcome.bits);
            outcome.defined
        }
        Operand::Each(a) => each(out, a, a, |a, _| f(a)),
    }
}

#[inline(always)]
pub(super) fn binary(
    out: &mut [u64],
    a: Operand<'_>,
    b: Operand<'_>,
    f: impl Fn(u64, u64) -> Outcome,
) -> bool {
    match (a, b) {
        (Operand::Each(a), Operand::Each(b)) => each(out, a, b, f),
        (Operand::Same(a), Operand::Each(b)) => each(out, b, b, |b, _| f(a, b)),
        (a, Operand::Same(b)) => unary(out, a, |a| f(a, b)),
    }
}

/// Indices, and not iterators, keep the many copies of this loop small in a build without optimization.
#[inline]
fn each(out: &mut [u64], a: &[u64], b: &[u64], f: impl Fn(u64, u64) -> Outcome) -> bool {
    let (a, b) = (&a[..out.len()], &b[..out.len()]);
    let (mut defined, mut lane) = (true, 0);
    while lane < out.len() {
        let outcome = f(a[lane], b[lane]);
        out[lane] = outcome.bits;
        defined &= outcome.defined;
        lane += 1;
    }
    defined
}

/// The [`Recipe`](super::kernel::Recipe) of a closure, both alone and in a loop.
macro_rules! cheap {
    (|$a:ident| $body:expr) => {
        $crate::eval::kernel::Recipe::CheapUnary(
            |$a| $body,
            |out, a, _| $crate::eval::batch::unary(out, a, |$a| $body),
        )
    };
    (|$a:ident, $b:ident| $body:expr) => {
        $crate::eval::kernel::Recipe::CheapBinary(
            |$a, $b| $body,
            |out, a, b| $crate::eval::batch::binary(out, a, b, |$a, $b| $body),
        )
    };
}

pub(super) use cheap;
