//! The simplification rules, and the order in which they are tried.
//!
//! A rule is one identity, with a name of its own. It looks at one instruction and describes what that
//! can become. It never changes the module.

mod access;
mod bits;
mod cancel;
mod composite;
mod convert;
mod extended;
mod factor;
mod gather;
mod group;
mod logic;
mod negation;
mod neutral;
mod operand_hints;
mod range;
mod reassociate;
mod rule;
mod select;
mod site;
mod vector;

use std::sync::OnceLock;

use operand_hints::OperandHints;
use rule::{Rule, rule};
pub(super) use site::Site;

use super::evaluate::{evaluate, is_foldable};
use super::folded::Folded;
use super::policy::RuleSet;
use super::term::Term;
use crate::grammar::Op;
use crate::passes::Rewrite;

pub(super) const CHOOSE_UNDEFINED: Rewrite = select::UNDEFINED_ARM.rewrite;

const FOLD: Rule = rule(
    "fold-constant",
    "evaluates an instruction whose operands are constants",
    &[],
    |site| evaluate(site, site.policy, site.inst, |id| Folded::of(site, id)).map(Term::from),
)
.on(is_foldable)
.when(OperandHints::CONSTANT);

/// Of the rules that fit an instruction, the first is applied.
const ORDER: &[&[Rule]] = &[
    &[FOLD],
    neutral::RULES,
    cancel::RULES,
    negation::RULES,
    reassociate::RULES,
    &[factor::FACTOR],
    bits::RULES,
    logic::RULES,
    convert::RULES,
    extended::RULES,
    &[range::DECIDE_BOUND],
    select::RULES,
    &[range::DECIDE_COMPARISON, logic::SOLVE_EQUALITY],
    &[convert::SIGN_CAST_OPERAND, factor::RECIPROCAL],
    composite::RULES,
    vector::RULES,
    &[gather::RULE],
    access::RULES,
];

/// How many rules `set` has.
pub(super) const fn count(set: RuleSet) -> usize {
    list_into(&mut [], set)
}

/// The rewrites of the rules in `set`, and then `others`.
pub(super) const fn rewrites<const N: usize>(set: RuleSet, others: &[Rewrite]) -> [Rewrite; N] {
    let mut all = [FOLD.rewrite; N];
    let listed = list_into(&mut all, set);
    all.split_at_mut(listed).1.copy_from_slice(others);
    all
}

/// Fills in as much of `list` as there is room for, and gives the number of rules in `set`.
const fn list_into(list: &mut [Rewrite], set: RuleSet) -> usize {
    let (mut groups, mut count) = (ORDER, 0);
    while let [group, later @ ..] = groups {
        let mut rules = *group;
        while let [rule, rest @ ..] = rules {
            if rule.set as u8 <= set as u8 {
                if count < list.len() {
                    list[count] = rule.rewrite;
                }
                count += 1;
            }
            rules = rest;
        }
        groups = later;
    }
    count
}

fn all() -> impl Iterator<Item = &'static Rule> {
    ORDER.iter().copied().flatten()
}

/// The first simplification of the instruction at `site` whose rewrite `is_enabled`.
pub(super) fn find(
    site: &Site<'_>,
    is_enabled: impl Fn(Rewrite) -> bool,
) -> Option<(Rewrite, Term)> {
    /// The rules for each opcode of the core, listed when it is first met.
    static BY_OPCODE: [OnceLock<Vec<&Rule>>; 512] = [const { OnceLock::new() }; 512];

    let hints = OperandHints::of(site);
    let attempt = |rule: &Rule| {
        (hints.meets(rule.hints) && rule.set <= site.policy.rules).then_some(())?;
        let term = (rule.find)(site)?;
        let is_allowed = is_enabled(rule.rewrite) && site.obeys(rule.law, site.inst);
        let term = term.fitted_to(site, site.inst).filter(|_| is_allowed)?;
        Some((rule.rewrite, term))
    };
    let fitting = |op: Op| all().filter(move |rule| rule.fits(op));
    match BY_OPCODE.get(usize::from(site.opcode.0)) {
        Some(listed) => {
            let rules = listed.get_or_init(|| fitting(site.opcode).collect());
            rules.iter().copied().find_map(attempt)
        }
        None => fitting(site.opcode).find_map(attempt),
    }
}
