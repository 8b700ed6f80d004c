//! Identities of GLSL.std.450 functions.

use super::Site;
use crate::grammar::{Glsl, Op};
use crate::ir::{Id, ops};
use crate::passes::values::term::Term;

pub(super) fn identity(site: &Site<'_>) -> Option<Term> {
    if let Some(ops::glsl::FMix { x, y, a: weight }) = site.named() {
        let is_start = x == y || site.is(weight, 0);
        return (is_start || site.is(weight, 1)).then(|| if is_start { x } else { y }.into());
    }
    if let Some(ops::glsl::Fma { a, b, c }) = site.named() {
        return match site.is(c, 0) {
            true => Some(site.binary(Op::FMul, a, b)),
            false => (site.is(a, 0) || site.is(b, 0)).then_some(c.into()),
        };
    }
    let (x, y) = (site.a, site.b);
    let op = site.glsl(site.inst)?;
    let repeats = || site.inner_glsl(x).is_some_and(|(inner, _)| inner == op);
    match op {
        Glsl::Pow if site.is(y, 1) => Some(x.into()),
        Glsl::Ldexp if site.is(y, 0) => Some(x.into()),
        Glsl::NMin | Glsl::NMax if x == y => Some(x.into()),
        Glsl::Floor | Glsl::Ceil | Glsl::Trunc | Glsl::Round | Glsl::RoundEven
            if is_whole(site, x) =>
        {
            Some(x.into())
        }
        Glsl::Fract if is_whole(site, x) => site.number(0),
        Glsl::FAbs | Glsl::SAbs | Glsl::FSign | Glsl::SSign if repeats() => Some(x.into()),
        Glsl::FAbs | Glsl::Cos | Glsl::Cosh | Glsl::Length => site.with_field(
            ops::ExtInst::arguments,
            site.inner(x, Op::FNegate)?.0.into(),
        ),
        _ => None,
    }
}

/// Whether the float `id` has no fraction.
fn is_whole(site: &Site<'_>, id: Id) -> bool {
    matches!(site.op_of(id), Op::ConvertSToF | Op::ConvertUToF)
        || matches!(
            site.inner_glsl(id),
            Some((
                Glsl::Floor
                    | Glsl::Ceil
                    | Glsl::Trunc
                    | Glsl::Round
                    | Glsl::RoundEven
                    | Glsl::FSign
                    | Glsl::Step,
                _
            ))
        )
}
