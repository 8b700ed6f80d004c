//! Operations that one constant operand, or two equal ones, make needless.

use super::Site;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::analysis::Law;
use crate::grammar::Op;
use crate::ir::Id;
use crate::passes::values::term::Term;

/// Each line is a name, a summary, the opcode, its operands and the result. True counts as -1.
macro_rules! identities {
    ($($name:literal, $summary:literal, $op:ident, $operands:ident $(($number:literal))? => $result:ident;)*) => {
        &[$(
            rule($name, $summary, &[Op::$op], |site| $result(site, $operands(site $(, $number)?)?))
                .by(Law::Finite)
                .when(OperandHints::CONSTANT.or(OperandHints::SAME))
        ),*]
    };
}

pub(super) const RULES: &[Rule] = identities! {
    "and-self", "turns x & x into x", BitwiseAnd, same => other;
    "or-self", "turns x | x into x", BitwiseOr, same => other;
    "xor-self", "turns x ^ x into 0", BitwiseXor, same => zero;
    "logical-and-self", "turns p && p into p", LogicalAnd, same => other;
    "logical-or-self", "turns p || p into p", LogicalOr, same => other;
    "isub-self", "turns x - x into 0", ISub, same => zero;
    "fsub-self", "turns x - x into 0.0", FSub, same => zero;
    "udiv-self", "turns an unsigned x / x into 1", UDiv, same => one;
    "sdiv-self", "turns a signed x / x into 1", SDiv, same => one;
    "umod-self", "turns an unsigned x % x into 0", UMod, same => zero;
    "srem-self", "turns the remainder of x / x into 0", SRem, same => zero;
    "smod-self", "turns x modulo x into 0", SMod, same => zero;

    "iadd-zero", "turns x + 0 into x", IAdd, either(0) => other;
    "fadd-zero", "turns x + 0.0 into x", FAdd, either(0) => other;
    "isub-zero", "turns x - 0 into x", ISub, right(0) => other;
    "fsub-zero", "turns x - 0.0 into x", FSub, right(0) => other;
    "or-zero", "turns x | 0 into x", BitwiseOr, either(0) => other;
    "xor-zero", "turns x ^ 0 into x", BitwiseXor, either(0) => other;
    "logical-or-false", "turns p || false into p", LogicalOr, either(0) => other;
    "shift-left-by-zero", "turns x << 0 into x", ShiftLeftLogical, right(0) => other;
    "shift-right-by-zero", "turns an unsigned x >> 0 into x", ShiftRightLogical, right(0) => other;
    "signed-shift-by-zero", "turns a signed x >> 0 into x", ShiftRightArithmetic, right(0) => other;
    "fmul-zero", "turns x * 0.0 into 0.0", FMul, either(0) => zero;
    "dot-zero", "turns a dot product with zeros into 0.0", Dot, either(0) => zero;
    "scale-vector-zero", "turns v * s into zeros if either is zero", VectorTimesScalar, either(0) => zero;
    "scale-matrix-zero", "turns m * s into zeros if either is zero", MatrixTimesScalar, either(0) => zero;
    "matrix-vector-zero", "turns m * v into zeros if either is zero", MatrixTimesVector, either(0) => zero;
    "vector-matrix-zero", "turns v * m into zeros if either is zero", VectorTimesMatrix, either(0) => zero;
    "matrix-matrix-zero", "turns m * n into zeros if either is zero", MatrixTimesMatrix, either(0) => zero;

    "imul-one", "turns x * 1 into x", IMul, either(1) => other;
    "fmul-one", "turns x * 1.0 into x", FMul, either(1) => other;
    "udiv-by-one", "turns an unsigned x / 1 into x", UDiv, right(1) => other;
    "sdiv-by-one", "turns a signed x / 1 into x", SDiv, right(1) => other;
    "umod-by-one", "turns an unsigned x % 1 into 0", UMod, right(1) => zero;
    "srem-by-one", "turns the remainder of x / 1 into 0", SRem, right(1) => zero;
    "smod-by-one", "turns x modulo 1 into 0", SMod, right(1) => zero;
    "scale-vector-by-one", "turns v * 1.0 into v", VectorTimesScalar, right(1) => other;
    "scale-matrix-by-one", "turns m * 1.0 into m", MatrixTimesScalar, right(1) => other;

    "and-all-ones", "turns x & -1 into x", BitwiseAnd, either(-1) => other;
    "xor-all-ones", "turns x ^ -1 into ~x", BitwiseXor, either(-1) => complement;
    "logical-and-true", "turns p && true into p", LogicalAnd, either(-1) => other;
    "imul-minus-one", "turns x * -1 into -x", IMul, either(-1) => negation;
    "fmul-minus-one", "turns x * -1.0 into -x", FMul, either(-1) => negation;
    "sdiv-by-minus-one", "turns x / -1 into -x", SDiv, right(-1) => negation;
    "scale-vector-by-minus-one", "turns v * -1.0 into -v", VectorTimesScalar, right(-1) => negation;

    "isub-from-zero", "turns 0 - x into -x", ISub, left(0) => negation;
    "fsub-from-zero", "turns 0.0 - x into -x", FSub, left(0) => negation;
    "udiv-of-zero", "turns an unsigned 0 / x into 0", UDiv, left(0) => zero;
    "sdiv-of-zero", "turns a signed 0 / x into 0", SDiv, left(0) => zero;
    "fdiv-of-zero", "turns 0.0 / x into 0.0", FDiv, left(0) => zero;
    "umod-of-zero", "turns an unsigned 0 % x into 0", UMod, left(0) => zero;
    "srem-of-zero", "turns the remainder of 0 / x into 0", SRem, left(0) => zero;
    "smod-of-zero", "turns 0 modulo x into 0", SMod, left(0) => zero;
    "frem-of-zero", "turns the remainder of 0.0 / x into 0.0", FRem, left(0) => zero;
    "fmod-of-zero", "turns 0.0 modulo x into 0.0", FMod, left(0) => zero;
    "shift-left-of-zero", "turns 0 << x into 0", ShiftLeftLogical, left(0) => zero;
    "shift-right-of-zero", "turns an unsigned 0 >> x into 0", ShiftRightLogical, left(0) => zero;
    "signed-shift-of-zero", "turns a signed 0 >> x into 0", ShiftRightArithmetic, left(0) => zero;
};

fn same(site: &Site<'_>) -> Option<Id> {
    (site.a == site.b).then_some(site.a)
}

/// The left operand, if the right one is `number`.
fn right(site: &Site<'_>, number: i8) -> Option<Id> {
    (site.a != site.b && site.is(site.b, number)).then_some(site.a)
}

fn left(site: &Site<'_>, number: i8) -> Option<Id> {
    (site.a != site.b && site.is(site.a, number)).then_some(site.b)
}

fn either(site: &Site<'_>, number: i8) -> Option<Id> {
    right(site, number).or_else(|| left(site, number))
}

fn other(_: &Site<'_>, x: Id) -> Option<Term> {
    Some(x.into())
}

fn zero(site: &Site<'_>, _: Id) -> Option<Term> {
    site.number(0)
}

fn one(site: &Site<'_>, _: Id) -> Option<Term> {
    site.number(1)
}

fn negation(site: &Site<'_>, x: Id) -> Option<Term> {
    Some(site.unary(site.negation(), x))
}

fn complement(site: &Site<'_>, x: Id) -> Option<Term> {
    Some(site.unary(Op::Not, x))
}
