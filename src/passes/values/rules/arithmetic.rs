//! Identities of arithmetic: neutral operands, terms that cancel, negations and common factors.

use super::Site;
use super::reassociate::{Group, is_tame};
use crate::grammar::Op;
use crate::ir::Id;
use crate::passes::values::lanes::Lanes;
use crate::passes::values::term::Term;

fn negation(site: &Site<'_>) -> Op {
    match site.opcode {
        Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SNegate => Op::SNegate,
        _ => Op::FNegate,
    }
}

/// `x + 0`, `x * 1`, `0 / x`, `x & x` and the like.
pub(super) fn identity(site: &Site<'_>) -> Option<Term> {
    let (a, b) = (site.a, site.b);
    if a == b {
        return match site.opcode {
            Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr => Some(a.into()),
            Op::ISub | Op::FSub | Op::BitwiseXor | Op::UMod | Op::SRem | Op::SMod => site.number(0),
            Op::UDiv | Op::SDiv => site.number(1),
            _ => None,
        };
    }
    let on_right = site
        .lanes(b)
        .and_then(|constant| with_right(site, a, &constant));
    on_right.or_else(|| with_left(site, &site.lanes(a)?, b))
}

fn with_right(site: &Site<'_>, x: Id, constant: &Lanes) -> Option<Term> {
    let number = [0, 1, -1].into_iter().find(|&number| constant.is(number))?;
    match (site.opcode, number) {
        (
            Op::IAdd
            | Op::ISub
            | Op::FAdd
            | Op::FSub
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalOr,
            0,
        )
        | (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 0)
        | (
            Op::IMul
            | Op::FMul
            | Op::UDiv
            | Op::SDiv
            | Op::FDiv
            | Op::VectorTimesScalar
            | Op::MatrixTimesScalar,
            1,
        )
        | (Op::BitwiseAnd | Op::LogicalAnd, -1) => Some(x.into()),
        (Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::Dot, 0)
        | (Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix, 0)
        | (Op::UMod | Op::SRem | Op::SMod, 1) => site.number(0),
        (Op::IMul | Op::SDiv | Op::FMul | Op::FDiv | Op::VectorTimesScalar, -1) => {
            Some(site.unary(negation(site), x))
        }
        (Op::BitwiseXor, -1) => Some(site.unary(Op::Not, x)),
        _ => None,
    }
}

fn with_left(site: &Site<'_>, constant: &Lanes, x: Id) -> Option<Term> {
    match site.opcode {
        Op::ISub | Op::FSub => constant.is(0).then(|| site.unary(negation(site), x)),
        Op::UDiv
        | Op::SDiv
        | Op::UMod
        | Op::SRem
        | Op::SMod
        | Op::FDiv
        | Op::FRem
        | Op::FMod
        | Op::ShiftLeftLogical
        | Op::ShiftRightLogical
        | Op::ShiftRightArithmetic
        | Op::VectorTimesScalar
        | Op::MatrixTimesScalar => site.number(0).filter(|_| constant.is(0)),
        _ => with_right(site, x, constant),
    }
}

/// `(a - b) + b`, `(a * b) / b`, `(a ^ b) ^ b` and the like.
pub(super) fn cancel(site: &Site<'_>) -> Option<Term> {
    let group = Group::of(site.opcode)?;
    let other_than = |sum: Id, term: Id| match site.inner(sum, group.op)? {
        (x, y) if y == term => Some(x),
        (x, y) => (x == term).then_some(y),
    };
    if site.opcode == Op::BitwiseXor {
        return site
            .either_order()
            .into_iter()
            .find_map(|(sum, term)| other_than(sum, term))
            .map(Term::Id);
    }
    let inverse = group.inverse?;
    let left = if site.opcode == group.op {
        site.either_order()
            .into_iter()
            .find_map(|(difference, term)| {
                site.inner(difference, inverse)
                    .filter(|&(_, y)| y == term)
                    .map(|(x, _)| x)
            })
    } else {
        other_than(site.a, site.b).or_else(|| {
            site.inner(site.b, inverse)
                .filter(|&(x, _)| x == site.a)
                .map(|(_, y)| y)
        })
    };
    left.map(Term::Id)
}

/// Moves the negation of a result into the operation that computes it.
pub(super) fn negated_result(site: &Site<'_>) -> Option<Term> {
    let op = site.op_of(site.a);
    let (x, y) = site.inner(site.a, op)?;
    match op {
        _ if op == site.opcode => Some(x.into()),
        Op::ISub | Op::FSub => Some(site.binary(op, y, x)),
        Op::IAdd | Op::FAdd | Op::IMul | Op::FMul => {
            let (x, constant) = site
                .lanes(y)
                .map(|constant| (x, constant))
                .or_else(|| Some((y, site.lanes(x)?)))?;
            Some(match op {
                Op::IAdd | Op::FAdd => site.binary(Group::of(op)?.inverse?, constant.negated(), x),
                _ => site.binary(op, x, constant.negated()),
            })
        }
        Op::FDiv | Op::SDiv => {
            // The least integer is its own negation, and dividing it by -1 is undefined.
            let is_safe = |lanes: &Lanes| {
                op == Op::FDiv
                    || lanes.all(|bits| bits != lanes.shape.scalar.sign_bit() && bits != 1)
            };
            match site.lanes(y).filter(is_safe) {
                Some(divisor) => Some(site.binary(op, x, divisor.negated())),
                None => Some(site.binary(op, site.lanes(x).filter(is_safe)?.negated(), y)),
            }
        }
        _ => None,
    }
}

/// Does without the negation of an operand. `OpSDiv` is left out: `-a / -b` is not `a / b` when `a`
/// is the least integer.
pub(super) fn negated_operand(site: &Site<'_>) -> Option<Term> {
    let op = site.opcode;
    let unnegated = |id| site.inner(id, negation(site)).map(|(x, _)| x);
    let opposite = |id| site.lanes(id).map(|constant| constant.negated());
    let operands = (unnegated(site.a), unnegated(site.b));
    Some(match (op, operands) {
        (_, (None, None)) => return None,
        (Op::IAdd | Op::FAdd, (_, Some(y))) => site.binary(Group::of(op)?.inverse?, site.a, y),
        (Op::IAdd | Op::FAdd, (Some(x), _)) => site.binary(Group::of(op)?.inverse?, site.b, x),
        (Op::ISub | Op::FSub, (Some(x), Some(y))) => site.binary(op, y, x),
        (Op::ISub | Op::FSub, (_, Some(y))) if site.is_constant(site.a) => {
            site.binary(Group::of(op)?.op, y, site.a)
        }
        (Op::ISub | Op::FSub, (_, Some(y))) => site.binary(Group::of(op)?.op, site.a, y),
        (Op::ISub | Op::FSub, (Some(x), _)) => site.binary(op, opposite(site.b)?, x),
        (_, (Some(x), Some(y))) => site.binary(op, x, y),
        (Op::FDiv, (_, Some(y))) => site.binary(op, opposite(site.a)?, y),
        (_, (_, Some(y))) => site.binary(op, y, opposite(site.a)?),
        (_, (Some(x), _)) => site.binary(op, x, opposite(site.b)?),
    })
}

/// `x / c` becomes `x * (1 / c)`.
pub(super) fn reciprocal(site: &Site<'_>) -> Option<Term> {
    let divisor = site.lanes(site.b)?;
    let one = divisor.map(|_| divisor.shape.scalar.encode(1.0));
    let factor = one
        .combine(Op::FDiv, &divisor)
        .filter(|factor| is_tame(factor, Op::FMul))?;
    Some(site.binary(Op::FMul, site.a, factor))
}

/// `a * b + a * c` becomes `a * (b + c)`, when the products have no other use.
pub(super) fn factor(site: &Site<'_>) -> Option<Term> {
    let product = if negation(site) == Op::SNegate {
        Op::IMul
    } else {
        Op::FMul
    };
    let ((a, b), (c, d)) = (site.inner(site.a, product)?, site.inner(site.b, product)?);
    let pairings = [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)];
    let (common, x, _, y) = pairings
        .into_iter()
        .find(|(left, _, right, _)| left == right)?;
    (site.owns(site.a) && site.owns(site.b))
        .then(|| site.binary(product, common, site.binary(site.opcode, x, y)))
}
