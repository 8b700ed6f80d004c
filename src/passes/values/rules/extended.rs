//! Identities of GLSL.std.450 functions.

use super::Site;
use super::rule::{Rule, rule};
use crate::analysis::Law;
use crate::grammar::{Glsl, Op};
use crate::ir::{Id, ops};
use crate::passes::values::term::Term;

const fn function(
    name: &'static str,
    summary: &'static str,
    find: fn(&Site<'_>) -> Option<Term>,
) -> Rule {
    rule(name, summary, &[Op::ExtInst], find).by(Law::Finite)
}

const ROUNDING: &[Glsl] = &[
    Glsl::Floor,
    Glsl::Ceil,
    Glsl::Trunc,
    Glsl::Round,
    Glsl::RoundEven,
];

pub(super) const RULES: &[Rule] = &[
    function("mix-of-equals", "turns mix(x, x, a) into x", |site| {
        let ops::glsl::FMix { x, y, .. } = site.named()?;
        (x == y).then_some(x.into())
    })
    .by(Law::Distributive),
    function("mix-at-start", "turns mix(x, y, 0) into x", |site| {
        let ops::glsl::FMix { x, a, .. } = site.named()?;
        site.is(a, 0).then_some(x.into())
    }),
    function("mix-at-end", "turns mix(x, y, 1) into y", |site| {
        let ops::glsl::FMix { y, a, .. } = site.named()?;
        site.is(a, 1).then_some(y.into())
    }),
    function("fma-plus-zero", "turns fma(a, b, 0) into a * b", |site| {
        let ops::glsl::Fma { a, b, c } = site.named()?;
        site.is(c, 0).then(|| site.binary(Op::FMul, a, b))
    }),
    function("fma-times-zero", "turns fma(a, 0, c) into c", |site| {
        let ops::glsl::Fma { a, b, c } = site.named()?;
        (site.is(a, 0) || site.is(b, 0)).then_some(c.into())
    }),
    function("pow-one", "turns pow(x, 1) into x", |site| {
        let ops::glsl::Pow { x, y } = site.named()?;
        site.is(y, 1).then_some(x.into())
    }),
    function("ldexp-zero", "turns ldexp(x, 0) into x", |site| {
        let ops::glsl::Ldexp { x, exp } = site.named()?;
        site.is(exp, 0).then_some(x.into())
    }),
    function(
        "bound-of-equals",
        "turns NMin or NMax of x and x into x",
        |site| {
            let x = argument(site, &[Glsl::NMin, Glsl::NMax])?;
            (x == site.b).then_some(x.into())
        },
    ),
    function(
        "round-whole",
        "drops the rounding of a whole number",
        |site| {
            let x = argument(site, ROUNDING)?;
            is_whole(site, x).then_some(x.into())
        },
    ),
    function(
        "fract-whole",
        "turns the fraction of a whole number into 0",
        |site| {
            let x = argument(site, &[Glsl::Fract])?;
            site.number(0).filter(|_| is_whole(site, x))
        },
    ),
    function(
        "repeated-function",
        "turns abs(abs(x)) or sign(sign(x)) into one call",
        |site| {
            let x = argument(site, &[Glsl::FAbs, Glsl::SAbs, Glsl::FSign, Glsl::SSign])?;
            (site.inner_glsl(x)?.0 == site.glsl(site.inst)?).then_some(x.into())
        },
    ),
    function(
        "even-function",
        "drops the negation in abs(-x), cos(-x) and the like",
        |site| {
            let x = argument(site, &[Glsl::FAbs, Glsl::Cos, Glsl::Cosh, Glsl::Length])?;
            let (plain, _) = site.inner(x, Op::FNegate)?;
            site.with_field(ops::ExtInst::arguments, plain.into())
        },
    ),
];

/// The first argument, if this is one of `functions`.
fn argument(site: &Site<'_>, functions: &[Glsl]) -> Option<Id> {
    functions.contains(&site.glsl(site.inst)?).then_some(site.a)
}

/// Whether the float `id` has no fraction.
fn is_whole(site: &Site<'_>, id: Id) -> bool {
    let gives_whole = |(op, _)| ROUNDING.contains(&op) || matches!(op, Glsl::FSign | Glsl::Step);
    matches!(site.op_of(id), Op::ConvertSToF | Op::ConvertUToF)
        || site.inner_glsl(id).is_some_and(gives_whole)
}
