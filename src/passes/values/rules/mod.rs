//! The simplification rules, and which of them to try on each opcode.
//!
//! A rule looks at one instruction and describes what it can become. It never changes the module.

mod access;
mod arithmetic;
mod bits;
mod composite;
mod convert;
mod extended;
mod gather;
mod logic;
pub(super) mod names;
mod operand_hints;
mod range;
mod reassociate;
mod select;
mod site;
mod vector;

use names::*;
use operand_hints::OperandHints;
pub(super) use site::Site;

use super::comparison::Comparison;
use super::evaluate::{evaluate, is_foldable};
use super::folded::Folded;
use super::policy::RuleSet;
use super::term::Term;
use crate::grammar::{Class, Op};
use crate::passes::Rewrite;

struct Rule {
    rewrite: &'static Rewrite,
    find: fn(&Site<'_>) -> Option<Term>,
    /// Whether it relies on laws that floats obey only when they may be treated as reals.
    is_algebra: bool,
    set: RuleSet,
    /// It cannot fit unless one of these holds.
    hints: OperandHints,
}

const fn exact(rewrite: &'static Rewrite, find: fn(&Site<'_>) -> Option<Term>) -> Rule {
    Rule {
        rewrite,
        find,
        is_algebra: false,
        set: RuleSet::Basic,
        hints: OperandHints::ALWAYS,
    }
}

const fn algebra(rewrite: &'static Rewrite, find: fn(&Site<'_>) -> Option<Term>) -> Rule {
    Rule {
        is_algebra: true,
        ..exact(rewrite, find)
    }
}

impl Rule {
    const fn when(self, hints: OperandHints) -> Rule {
        Rule { hints, ..self }
    }

    /// For a rule that only pays once the instructions that it leaves unused are removed.
    const fn full(self) -> Rule {
        Rule {
            set: RuleSet::Full,
            ..self
        }
    }
}

const FOLDING: Rule = exact(&FOLD, |site| {
    evaluate(site, site.policy, site.inst, |id| Folded::of(site, id)).map(Term::from)
});
const NEUTRAL: Rule =
    algebra(&IDENTITY, arithmetic::identity).when(OperandHints::CONSTANT.or(OperandHints::SAME));
const CANCELLING: Rule = algebra(&CANCEL, arithmetic::cancel).when(OperandHints::NESTED);
const NEGATED_OPERAND: Rule =
    algebra(&MERGE_NEGATION, arithmetic::negated_operand).when(OperandHints::NEGATION);
const MERGING: Rule =
    algebra(&REASSOCIATE, reassociate::merge_constants).when(OperandHints::NESTED);
const GATHERING: Rule =
    algebra(&GATHER_CONSTANTS, reassociate::gather_constants).when(OperandHints::NESTED);
const FACTORING: Rule = algebra(&FACTOR, arithmetic::factor).when(OperandHints::NESTED);
const ABSORBING: Rule = exact(&SIMPLIFY_LOGIC, logic::absorption);
const INVOLUTION: Rule = exact(&CANCEL, bits::involution);
const DISTRIBUTING: Rule = exact(&DISTRIBUTE_SELECT, select::distribute).when(OperandHints::SELECT);
const UNCASTING: Rule = exact(&DROP_SIGN_CAST, convert::sign_cast_operand)
    .full()
    .when(OperandHints::CAST);
const REBUILDING: Rule = exact(&REBUILD_VECTOR, gather::gather).full();
const SELF_COMPARISON: Rule =
    exact(&DECIDE_COMPARISON, logic::self_comparison).when(OperandHints::SAME);
const RANGE_COMPARISON: Rule =
    exact(&DECIDE_COMPARISON, range::decide_comparison).when(OperandHints::CONSTANT);

/// The rules for `op`, in the order in which they are tried after folding.
#[rustfmt::skip]
fn rules(op: Op) -> &'static [Rule] {
    macro_rules! list {
        ($($rule:expr),* $(,)?) => { const { &[$($rule),*] } };
    }
    match op {
        Op::IAdd | Op::ISub => list![NEUTRAL, CANCELLING, NEGATED_OPERAND, MERGING, GATHERING, FACTORING, DISTRIBUTING, UNCASTING],
        Op::FAdd | Op::FSub => list![NEUTRAL, CANCELLING, NEGATED_OPERAND, MERGING, GATHERING, FACTORING, DISTRIBUTING],
        Op::IMul => list![NEUTRAL, NEGATED_OPERAND, MERGING, GATHERING, DISTRIBUTING, UNCASTING],
        Op::FMul => list![
            NEUTRAL, CANCELLING, NEGATED_OPERAND, MERGING, GATHERING, DISTRIBUTING,
            exact(&SCALE_BY_SCALAR, vector::times_splat).full(),
        ],
        Op::FDiv => list![
            NEUTRAL, CANCELLING, NEGATED_OPERAND, MERGING, GATHERING, DISTRIBUTING,
            algebra(&RECIPROCAL, arithmetic::reciprocal),
        ],
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod | Op::FRem | Op::FMod | Op::VectorTimesScalar => {
            list![NEUTRAL, DISTRIBUTING]
        }
        Op::MatrixTimesScalar | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix => list![NEUTRAL],
        Op::Dot => list![NEUTRAL, algebra(&DOT_WITH_AXIS, vector::dot_with_axis)],
        Op::SNegate | Op::FNegate => list![algebra(&MERGE_NEGATION, arithmetic::negated_result), DISTRIBUTING],
        Op::Not | Op::BitReverse => list![INVOLUTION, DISTRIBUTING],
        Op::Transpose => list![INVOLUTION],
        Op::BitwiseAnd => list![NEUTRAL, MERGING, GATHERING, exact(&SIMPLIFY_MASK, bits::mask), ABSORBING, DISTRIBUTING, UNCASTING],
        Op::BitwiseOr => list![NEUTRAL, MERGING, GATHERING, ABSORBING, DISTRIBUTING, UNCASTING],
        Op::BitwiseXor => list![NEUTRAL, CANCELLING, MERGING, GATHERING, DISTRIBUTING, UNCASTING],
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            list![NEUTRAL, exact(&MERGE_SHIFTS, bits::merge_shifts), DISTRIBUTING, UNCASTING]
        }
        Op::LogicalAnd | Op::LogicalOr => list![NEUTRAL, ABSORBING, DISTRIBUTING],
        Op::LogicalNot => list![INVOLUTION, exact(&NEGATE_COMPARISON, logic::negated_comparison), DISTRIBUTING],
        Op::LogicalEqual | Op::LogicalNotEqual => {
            list![exact(&SIMPLIFY_LOGIC, logic::compared_with_boolean), SELF_COMPARISON, DISTRIBUTING]
        }
        Op::IEqual | Op::INotEqual => list![
            SELF_COMPARISON, DISTRIBUTING, RANGE_COMPARISON, exact(&SOLVE_EQUALITY, logic::solve_equality), UNCASTING,
        ],
        Op::Select => list![
            exact(&SIMPLIFY_SELECT, select::decide),
            exact(&SIMPLIFY_SELECT, select::nested),
            exact(&SELECT_AS_LOGIC, select::boolean),
            exact(&CHOOSE_UNDEFINED, select::undefined_arm).full(),
        ],
        Op::Phi => list![exact(&TRIVIAL_PHI, select::trivial_phi)],
        Op::CopyObject | Op::AccessChain | Op::InBoundsAccessChain => list![exact(&FORWARD_COPY, select::copy)],
        Op::CompositeExtract => list![
            exact(&TRACE_EXTRACT, composite::trace_extract),
            exact(&TRACE_EXTRACT, composite::extract_of_logical_copy),
            algebra(&SIMPLIFY_FUNCTION, composite::extract_of_mix),
            exact(&TRACE_EXTRACT, composite::merge_extracts).full(),
            algebra(&SCALARIZE, vector::scalarize).full(),
        ],
        Op::CompositeInsert => list![
            exact(&REASSEMBLE, composite::reinserted),
            exact(&INSERTS_AS_CONSTRUCT, composite::complete_inserts),
            exact(&INSERTS_AS_CONSTRUCT, composite::overwrite).full(),
            REBUILDING,
        ],
        Op::CompositeConstruct => list![exact(&REASSEMBLE, composite::reassembled), REBUILDING],
        Op::VectorShuffle => list![
            exact(&SIMPLIFY_SHUFFLE, vector::identity_shuffle),
            exact(&SIMPLIFY_SHUFFLE, vector::merge_shuffles),
            REBUILDING,
        ],
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => list![exact(&CONSTANT_INDEX, composite::constant_index)],
        Op::Bitcast => list![
            exact(&MERGE_CONVERSIONS, convert::bitcast),
            exact(&DROP_SIGN_CAST, convert::sign_cast_result).full(),
            DISTRIBUTING,
        ],
        Op::SConvert | Op::UConvert | Op::FConvert => list![exact(&MERGE_CONVERSIONS, convert::rewidened), DISTRIBUTING],
        Op::ConvertSToF | Op::ConvertUToF | Op::ConvertFToS | Op::ConvertFToU => list![DISTRIBUTING],
        Op::ExtInst => list![
            algebra(&SIMPLIFY_FUNCTION, extended::identity),
            algebra(&DECIDE_BOUND, range::decide_bound),
            DISTRIBUTING,
        ],
        Op::Store => list![exact(&DROP_UNDEFINED_STORE, access::undefined_store)],
        Op::BranchConditional => list![exact(&NEGATE_BRANCH, logic::negated_branch).full()],
        _ if Comparison::of(op).is_some() => list![SELF_COMPARISON, DISTRIBUTING, RANGE_COMPARISON],
        _ if op.info().is_some_and(|info| info.class == Class::Image) => list![exact(&CONSTANT_OFFSET, access::constant_offset)],
        _ => &[],
    }
}

/// The first simplification of the instruction at `site` whose rewrite `is_enabled`.
pub(super) fn find(
    site: &Site<'_>,
    is_enabled: impl Fn(Rewrite) -> bool,
) -> Option<(Rewrite, Term)> {
    let hints = OperandHints::of(site);
    let attempt = |rule: &Rule| {
        let term = (rule.find)(site)?;
        let is_allowed =
            is_enabled(*rule.rewrite) && (!rule.is_algebra || site.obeys_algebra(site.inst));
        Some((
            *rule.rewrite,
            term.fitted_to(site, site.inst).filter(|_| is_allowed)?,
        ))
    };
    if hints.meets(OperandHints::CONSTANT)
        && is_foldable(site.opcode)
        && let Some(folded) = attempt(&FOLDING)
    {
        return Some(folded);
    }
    rules(site.opcode)
        .iter()
        .filter(|rule| hints.meets(rule.hints) && rule.set <= site.policy.rules)
        .find_map(attempt)
}
