//! Selects, phis and copies: instructions that choose among values.

use super::Site;
use super::bits::SHIFTS;
use super::group::Group;
use super::operand_hints::OperandHints;
use super::rule::{Rule, rule};
use crate::analysis::{may_be_poison, whole_source};
use crate::grammar::{Decoration, Op};
use crate::ir::{Id, ops};
use crate::passes::values::comparison::Comparison;
use crate::passes::values::evaluate::evaluate;
use crate::passes::values::folded::Folded;
use crate::passes::values::term::Term;

const SELECT: &[Op] = &[Op::Select];

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("distribute-select", "evaluates an operation on both constant arms of a select", &[], distribute)
        .on(distributes).when(OperandHints::SELECT),
    rule("select-same", "turns p ? x : x into x", SELECT, same_arms),
    rule("select-equal", "turns a == b ? a : b into b, for integers", SELECT, equal_arms),
    rule("select-known", "turns true ? a : b into a", SELECT, known_condition),
    rule("select-as-shuffle", "turns a select on a constant vector into a shuffle", SELECT, known_lanes),
    rule("select-on-negation", "turns !p ? a : b into p ? b : a", SELECT, negated_condition),
    rule("merge-selects", "turns p ? (p ? a : b) : c into p ? a : c", SELECT, nested),
    rule("select-of-truths", "turns p ? true : false into p, and the like", SELECT, of_truths),
    rule("select-as-logic", "turns p ? q : false into p && q, and p ? true : q into p || q", SELECT, as_logic),
    UNDEFINED_ARM,
    rule("forward-phi", "uses the one value that a phi can have", &[Op::Phi], trivial_phi),
    rule("forward-value-copy", "uses a value in place of its copy", &[Op::CopyObject, Op::AccessChain, Op::InBoundsAccessChain], copy),
];
#[rustfmt::skip]
pub(super) const UNDEFINED_ARM: Rule =
    rule("choose-undefined", "takes an undefined input of a phi or select to equal the others", SELECT, undefined_arm).full();

#[rustfmt::skip]
fn distributes(op: Op) -> bool {
    Group::of(op).is_some() || SHIFTS.contains(&op) || Comparison::of(op).is_some() || matches!(op,
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod | Op::FRem | Op::FMod | Op::VectorTimesScalar
        | Op::SNegate | Op::FNegate | Op::Not | Op::BitReverse | Op::LogicalAnd | Op::LogicalOr | Op::LogicalNot
        | Op::Bitcast | Op::SConvert | Op::UConvert | Op::FConvert | Op::ConvertSToF | Op::ConvertUToF
        | Op::ConvertFToS | Op::ConvertFToU | Op::ExtInst)
}

fn arms(site: &Site<'_>, id: Id) -> Option<(Id, Id, Id)> {
    let select: ops::Select = site.get_def(id)?;
    Some((select.condition, select.if_true, select.if_false))
}

fn select(
    site: &Site<'_>,
    condition: Id,
    if_true: impl Into<Term>,
    if_false: impl Into<Term>,
) -> Term {
    Term::Op(
        Op::Select,
        site.result_ty,
        vec![condition.into(), if_true.into(), if_false.into()],
    )
}

/// An `OpCopyObject`, or an access chain without indices.
fn copy(site: &Site<'_>) -> Option<Term> {
    let source = whole_source(site, site.inst)?;
    (site.type_of(source) == site.result_ty).then_some(source.into())
}

/// A phi whose inputs, itself aside, are all one value.
fn trivial_phi(site: &Site<'_>) -> Option<Term> {
    site.only_phi_value(site.inst).map(Term::Id)
}

fn same_arms(site: &Site<'_>) -> Option<Term> {
    let select: ops::Select = site.named()?;
    (select.if_true == select.if_false).then_some(select.if_true.into())
}

/// Where two integers are equal, either stands for the other.
fn equal_arms(site: &Site<'_>) -> Option<Term> {
    let (condition, if_true, if_false) = arms(site, site.result(site.inst))?;
    let op = Some(site.op_of(condition)).filter(|op| matches!(*op, Op::IEqual | Op::INotEqual))?;
    let compared = site.inner(condition, op)?;
    let is_same_pair = compared == (if_true, if_false) || compared == (if_false, if_true);
    is_same_pair.then(|| if op == Op::IEqual { if_false } else { if_true }.into())
}

fn known_condition(site: &Site<'_>) -> Option<Term> {
    let (condition, if_true, if_false) = arms(site, site.result(site.inst))?;
    let bits = site.lanes(condition)?.uniform()?;
    Some(if bits != 0 { if_true } else { if_false }.into())
}

fn known_lanes(site: &Site<'_>) -> Option<Term> {
    let (condition, if_true, if_false) = arms(site, site.result(site.inst))?;
    let constant = site.lanes(condition).filter(|it| it.uniform().is_none())?;
    let width = site.width(if_true)?;
    let components: Vec<u32> = (0..)
        .zip(&constant.values)
        .map(|(lane, &bits)| if bits != 0 { lane } else { width + lane })
        .collect();
    Some(Term::indexed(
        Op::VectorShuffle,
        site.result_ty,
        [if_true.into(), if_false.into()],
        &components,
    ))
}

/// The value of each arm when it is chosen, where that is known, of a select between Booleans.
fn truths(site: &Site<'_>) -> Option<[Option<bool>; 2]> {
    let (condition, if_true, if_false) = arms(site, site.result(site.inst))?;
    let truth = |arm, when| match arm == condition {
        true => Some(when),
        false => site.lanes(arm)?.uniform().map(|bits| bits != 0),
    };
    (site.type_of(condition) == site.result_ty)
        .then(|| [truth(if_true, true), truth(if_false, false)])
}

fn of_truths(site: &Site<'_>) -> Option<Term> {
    let ops::Select { condition, .. } = site.named()?;
    match truths(site)? {
        [Some(true), Some(false)] => Some(condition.into()),
        [Some(false), Some(true)] => Some(site.unary(Op::LogicalNot, condition)),
        [Some(same), Some(_)] => site.truth(same),
        _ => None,
    }
}

fn as_logic(site: &Site<'_>) -> Option<Term> {
    let (condition, if_true, if_false) = arms(site, site.result(site.inst))?;
    let (op, arm) = match truths(site)? {
        [Some(true), None] => (Op::LogicalOr, if_false),
        [None, Some(false)] => (Op::LogicalAnd, if_true),
        _ => return None,
    };
    (!may_be_poison(site, arm)).then(|| site.binary(op, condition, arm))
}

fn negated_condition(site: &Site<'_>) -> Option<Term> {
    let (condition, if_true, if_false) = arms(site, site.result(site.inst))?;
    let (plain, _) = site.inner(condition, Op::LogicalNot)?;
    Some(select(site, plain, if_false, if_true))
}

fn nested(site: &Site<'_>) -> Option<Term> {
    let (condition, if_true, if_false) = arms(site, site.result(site.inst))?;
    let on_same = |arm| {
        arms(site, arm).filter(|&(inner, ..)| {
            inner == condition && !site.has_decoration(arm, Decoration::NonUniform)
        })
    };
    match (on_same(if_true), on_same(if_false)) {
        (None, None) => None,
        (first, second) => Some(select(
            site,
            condition,
            first.map_or(if_true, |arms| arms.1),
            second.map_or(if_false, |arms| arms.2),
        )),
    }
}

/// `(c ? 1 : 2) + 3` becomes `c ? 4 : 5`, for any operation that can be evaluated.
fn distribute(site: &Site<'_>) -> Option<Term> {
    let (choice, (condition, if_true, if_false)) = [site.a, site.b]
        .into_iter()
        .find_map(|id| Some((id, arms(site, id)?)))?;
    let shape = site.shape().filter(|shape| shape.columns == 1)?;
    // A vector condition chooses lane by lane, so the operation must keep lanes apart.
    let fits = match site.width(condition)? {
        1 => shape.rows == 1 || site.version() >= (1, 4),
        width => width == u32::from(shape.rows) && site.opcode != Op::ExtInst,
    };
    let assuming = |arm| {
        evaluate(site, site.policy, site.inst, |id| {
            Folded::of(site, if id == choice { arm } else { id })
        })
    };
    fits.then(|| {
        Some(select(
            site,
            condition,
            assuming(if_true)?,
            assuming(if_false)?,
        ))
    })?
}

/// An undefined arm may be taken to equal the other, though not to be poison.
fn undefined_arm(site: &Site<'_>) -> Option<Term> {
    let ops::Select {
        if_true, if_false, ..
    } = site.named()?;
    let (_, other) = [(if_true, if_false), (if_false, if_true)]
        .into_iter()
        .find(|&(arm, _)| site.op_of(arm) == Op::Undef)?;
    (!may_be_poison(site, other)).then_some(other.into())
}
