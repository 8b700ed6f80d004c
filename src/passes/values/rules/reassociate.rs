//! Brings the constants of nested operations together, for every associative operation.

use super::Site;
use super::group::Group;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::analysis::Law;
use crate::eval::Scalar;
use crate::grammar::{Decoration, Op};
use crate::ir::Id;
use crate::passes::values::lanes::Lanes;
use crate::passes::values::term::Term;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    regrouping(rule("reassociate", "combines the constants of two nested operations", &[], merge_constants)),
    regrouping(rule("gather-constants", "combines the constants in both operands of an operation", &[], gather_constants)),
];

const fn regrouping(rule: Rule) -> Rule {
    rule.on(|op| Group::of(op).is_some())
        .by(Law::Associative)
        .when(OperandHints::NESTED)
}

impl Group {
    /// Reads `id` as a variable and a constant.
    fn split(self, site: &Site<'_>, id: Id) -> Option<(GroupTerm<Id>, GroupTerm<Lanes>)> {
        let op = Some(site.op_of(id)).filter(|&op| op == self.op || Some(op) == self.inverse)?;
        let (x, y) = site.inner(id, op)?;
        let inverts = op != self.op;
        match site.lanes(y) {
            Some(constant) => Some((GroupTerm::new(x, false), GroupTerm::new(constant, inverts))),
            None => Some((
                GroupTerm::new(y, inverts),
                GroupTerm::new(site.lanes(x)?, false),
            )),
        }
    }

    /// The operation that joins two parts, their order in it, and whether its result is inverted.
    fn join<T>(self, a: GroupTerm<T>, b: GroupTerm<T>) -> Option<(Op, T, T, bool)> {
        Some(match (a.inverted, b.inverted) {
            (false, true) => (self.inverse?, a.value, b.value, false),
            (true, false) => (self.inverse?, b.value, a.value, false),
            (both, _) => (self.op, a.value, b.value, both),
        })
    }

    fn merge(
        self,
        site: &Site<'_>,
        a: GroupTerm<Lanes>,
        b: GroupTerm<Lanes>,
    ) -> Option<GroupTerm<Lanes>> {
        let ty = a.value.ty;
        let (op, x, y, inverted) = self.join(a, b)?;
        let value = x
            .combine(op, &y)
            .filter(|value| is_tame(site, value, self.op))?;
        Some(GroupTerm::new(Lanes { ty, ..value }, inverted))
    }

    fn upright(self, site: &Site<'_>, constant: GroupTerm<Lanes>) -> Option<Lanes> {
        if !constant.inverted {
            return Some(constant.value);
        }
        let neutral =
            constant
                .value
                .shape
                .scalar
                .encode(if self.op == Op::FMul { 1.0 } else { 0.0 });
        constant
            .value
            .map(|_| neutral)
            .combine(self.inverse?, &constant.value)
            .filter(|value| is_tame(site, value, self.op))
    }
}

/// A term of a sum or a factor of a product. An inverted one is subtracted, or divides.
struct GroupTerm<T> {
    value: T,
    inverted: bool,
}

impl<T> GroupTerm<T> {
    fn new(value: T, inverted: bool) -> GroupTerm<T> {
        GroupTerm { value, inverted }
    }

    fn inverted_if(self, invert: bool) -> GroupTerm<T> {
        GroupTerm::new(self.value, self.inverted != invert)
    }
}

/// Whether a new operand of `op` has neither overflowed nor underflowed, where the steps that it
/// replaces might not have. With `RelaxedPrecision`, the device may hold it in 16 bits.
pub(super) fn is_tame(site: &Site<'_>, constant: &Lanes, op: Op) -> bool {
    let scalar = constant.shape.scalar;
    let is_relaxed = site.has_decoration(site.result(site.inst), Decoration::RelaxedPrecision);
    let is_normal = |bits| match scalar {
        Scalar::F32 if is_relaxed => half::f16::from_f32(f32::from_bits(bits as u32)).is_normal(),
        Scalar::F16 => half::f16::from_bits(bits as u16).is_normal(),
        Scalar::F32 => f32::from_bits(bits as u32).is_normal(),
        _ => f64::from_bits(bits).is_normal(),
    };
    !scalar.is_float()
        || constant.all(|bits| is_normal(bits) || op == Op::FAdd && scalar.decode(bits) == 0.0)
}

/// `(x + 1) + 2` becomes `x + 3`, and `4 / (x * 2)` becomes `2 / x`.
fn merge_constants(site: &Site<'_>) -> Option<Term> {
    let group = Group::of(site.opcode)?;
    let inverts = site.opcode != group.op;
    let (nested, outer, nested_inverted) = match site.is_constant(site.b) {
        true => (site.a, site.b, false),
        false => (
            site.b,
            Some(site.a).filter(|&a| site.is_constant(a))?,
            inverts,
        ),
    };
    let (variable, inner) = group.split(site, nested)?;
    let outer = GroupTerm::new(site.lanes(outer)?, inverts && !nested_inverted);
    let constant = group.merge(site, outer, inner.inverted_if(nested_inverted))?;
    let variable = GroupTerm::new(
        Term::Id(variable.value),
        variable.inverted != nested_inverted,
    );
    // An inverted variable always comes with an upright constant, so the result is upright.
    let (op, x, y, _) = group.join(
        variable,
        GroupTerm::new(constant.value.into(), constant.inverted),
    )?;
    Some(site.binary(op, x, y))
}

/// `(a + 1) + (b + 2)` becomes `3 + (a + b)`, when the inner operations have no other use.
fn gather_constants(site: &Site<'_>) -> Option<Term> {
    let group = Group::of(site.opcode)?;
    let inverts = site.opcode != group.op;
    let ((a, first), (b, second)) = (group.split(site, site.a)?, group.split(site, site.b)?);
    if site.a == site.b || !site.owns(site.a) || !site.owns(site.b) {
        return None;
    }
    let constant = group.upright(site, group.merge(site, first, second.inverted_if(inverts))?)?;
    let (op, x, y, inverted) = group.join(a, b.inverted_if(inverts))?;
    Some(site.binary(
        if inverted { group.inverse? } else { group.op },
        constant,
        site.binary(op, x, y),
    ))
}
