//! Common factors, and a factor in place of a divisor.

use super::Site;
use super::operand_hints::OperandHints;
use super::reassociate::is_tame;
use super::rule::{Rule, rule};
use crate::analysis::Law;
use crate::grammar::Op;
use crate::passes::values::term::Term;

#[rustfmt::skip]
pub(super) const FACTOR: Rule =
    rule("factor", "turns a * b + a * c into a * (b + c)", &[Op::IAdd, Op::ISub, Op::FAdd, Op::FSub], factor)
        .by(Law::Distributive).when(OperandHints::NESTED);
#[rustfmt::skip]
pub(super) const RECIPROCAL: Rule =
    rule("multiply-by-reciprocal", "turns a float division by a constant into a multiplication", &[Op::FDiv], reciprocal)
        .by(Law::Finite);

fn reciprocal(site: &Site<'_>) -> Option<Term> {
    let divisor = site.lanes(site.b)?;
    let one = divisor.map(|_| divisor.shape.scalar.encode(1.0));
    let factor = one
        .combine(Op::FDiv, &divisor)
        .filter(|factor| is_tame(site, factor, Op::FMul))?;
    Some(site.binary(Op::FMul, site.a, factor))
}

/// The products must have no other use.
fn factor(site: &Site<'_>) -> Option<Term> {
    let product = match site.opcode {
        Op::IAdd | Op::ISub => Op::IMul,
        _ => Op::FMul,
    };
    let ((a, b), (c, d)) = (site.inner(site.a, product)?, site.inner(site.b, product)?);
    let pairings = [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)];
    let (common, x, _, y) = pairings
        .into_iter()
        .find(|(left, _, right, _)| left == right)?;
    (site.owns(site.a) && site.owns(site.b))
        .then(|| site.binary(product, common, site.binary(site.opcode, x, y)))
}
