//! Identities of GLSL.std.450 functions.

use super::Site;
use crate::grammar::{Glsl, Op};
use crate::ir::Id;
use crate::passes::values::term::Term;

pub(super) fn identity(site: &Site<'_>) -> Option<Term> {
    let (x, y, z) = (site.a, site.b, site.id(site.inst, 4));
    let op = site.glsl(site.inst)?;
    let repeats = || site.inner_glsl(x).is_some_and(|(inner, _)| inner == op);
    match op {
        Glsl::FMix if x == y || site.is(z, 0) => Some(x.into()),
        Glsl::FMix if site.is(z, 1) => Some(y.into()),
        Glsl::Pow if site.is(y, 1) => Some(x.into()),
        Glsl::Ldexp if site.is(y, 0) => Some(x.into()),
        Glsl::Fma if site.is(z, 0) => Some(site.binary(Op::FMul, x, y)),
        Glsl::Fma if site.is(x, 0) || site.is(y, 0) => Some(z.into()),
        Glsl::NMin | Glsl::NMax if x == y => Some(x.into()),
        Glsl::Floor | Glsl::Ceil | Glsl::Trunc | Glsl::Round | Glsl::RoundEven
            if is_whole(site, x) =>
        {
            Some(x.into())
        }
        Glsl::Fract if is_whole(site, x) => site.number(0),
        Glsl::FAbs | Glsl::SAbs | Glsl::FSign | Glsl::SSign if repeats() => Some(x.into()),
        Glsl::FAbs | Glsl::Cos | Glsl::Cosh | Glsl::Length => {
            site.with_operand(2, site.inner(x, Op::FNegate)?.0.into())
        }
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
