//! Selects, phis and copies: instructions that choose among values.

use super::Site;
use crate::analysis::whole_source;
use crate::grammar::{Decoration, Op};
use crate::ir::{Id, ops};
use crate::passes::values::evaluate::evaluate;
use crate::passes::values::folded::Folded;
use crate::passes::values::term::Term;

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
pub(super) fn copy(site: &Site<'_>) -> Option<Term> {
    let source = whole_source(site, site.inst)?;
    (site.type_of(source) == site.result_ty).then_some(source.into())
}

/// A phi whose inputs, itself aside, are all one value.
pub(super) fn trivial_phi(site: &Site<'_>) -> Option<Term> {
    site.only_phi_value(site.inst).map(Term::Id)
}

/// A select whose condition is constant or makes no difference.
pub(super) fn decide(site: &Site<'_>) -> Option<Term> {
    let ops::Select {
        condition,
        if_true,
        if_false,
    } = site.named()?;
    if if_true == if_false {
        return Some(if_true.into());
    }
    let Some(constant) = site.lanes(condition) else {
        // Where two integers are equal, either stands for the other.
        let op = site.op_of(condition);
        let compared = site
            .inner(condition, op)
            .filter(|_| matches!(op, Op::IEqual | Op::INotEqual))?;
        let is_same_pair = compared == (if_true, if_false) || compared == (if_false, if_true);
        return is_same_pair.then(|| if op == Op::IEqual { if_false } else { if_true }.into());
    };
    if let Some(bits) = constant.uniform() {
        return Some(if bits != 0 { if_true } else { if_false }.into());
    }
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

/// A select between booleans, as the logical operation that it is.
pub(super) fn boolean(site: &Site<'_>) -> Option<Term> {
    let ops::Select {
        condition,
        if_true,
        if_false,
    } = site.named()?;
    if site.type_of(condition) != site.result_ty {
        return None;
    }
    // Each arm is chosen only when the condition has the matching value.
    let truth = |arm, when| {
        if arm == condition {
            Some(when)
        } else {
            site.lanes(arm)?.uniform().map(|bits| bits != 0)
        }
    };
    match (truth(if_true, true), truth(if_false, false)) {
        (Some(true), Some(false)) => Some(condition.into()),
        (Some(false), Some(true)) => Some(site.unary(Op::LogicalNot, condition)),
        (Some(same), Some(_)) => site.truth(same),
        (Some(true), None) => Some(site.binary(Op::LogicalOr, condition, if_false)),
        (None, Some(false)) => Some(site.binary(Op::LogicalAnd, condition, if_true)),
        _ => None,
    }
}

/// A select on a negation, or with an arm that selects on the same condition.
pub(super) fn nested(site: &Site<'_>) -> Option<Term> {
    let ops::Select {
        condition,
        if_true,
        if_false,
    } = site.named()?;
    if let Some((plain, _)) = site.inner(condition, Op::LogicalNot) {
        return Some(select(site, plain, if_false, if_true));
    }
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
pub(super) fn distribute(site: &Site<'_>) -> Option<Term> {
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

/// An undefined arm may be taken to equal the other.
pub(super) fn undefined_arm(site: &Site<'_>) -> Option<Term> {
    let ops::Select {
        if_true, if_false, ..
    } = site.named()?;
    let (_, other) = [(if_true, if_false), (if_false, if_true)]
        .into_iter()
        .find(|&(arm, _)| site.op_of(arm) == Op::Undef)?;
    Some(other.into())
}
