//! Passes that fold, simplify and share values.
//!
//! Three mechanisms serve them all: [`evaluate`] gives the constant value of an instruction, the
//! [`rules`] say what else it can become, and [`numbering`] finds an equal one.

mod ccp;
mod comparison;
mod conditions;
mod evaluate;
mod folded;
mod globals;
mod hoist;
mod lanes;
mod numbering;
mod optimize;
mod policy;
mod rules;
mod simplify;
mod strength;
mod term;
#[cfg(test)]
mod tests;

use super::{Pass, Rewrite};
use rules::names::{BASIC_RULES, FULL_RULES};

const NUMBERING: &[Rewrite] = &[numbering::REUSE_VALUE, numbering::REUSE_LOAD];
const WALK_RULES: &[Rewrite] = &[
    optimize::USE_BRANCH_FACT,
    optimize::HOIST,
    optimize::SHARE_UNDEFINED,
];
const OPTIMIZING: [Rewrite;
    BASIC_RULES.len() + FULL_RULES.len() + NUMBERING.len() + WALK_RULES.len()] =
    concat(&[BASIC_RULES, FULL_RULES, NUMBERING, WALK_RULES]);

pub(super) const PASSES: &[Pass] = &[
    Pass::per_function(
        "simplify-instructions",
        "folds constants and applies algebraic identities",
        BASIC_RULES,
        simplify::simplify,
    ),
    Pass::per_function(
        "optimize-values",
        "simplifies, shares and forwards values in one walk, as -O does",
        &OPTIMIZING,
        optimize::optimize,
    ),
    Pass::per_function(
        "ccp",
        "propagates constants along the paths that can run",
        &[ccp::PROPAGATE],
        ccp::propagate,
    ),
    Pass::per_function(
        "strength-reduction",
        "uses shifts and masks for powers of two",
        &[strength::REDUCE],
        strength::reduce,
    ),
    Pass::per_function(
        "redundancy-elimination",
        "reuses values that a dominating instruction computes",
        NUMBERING,
        numbering::eliminate,
    ),
    Pass::per_function(
        "local-redundancy-elimination",
        "reuses values within each block",
        NUMBERING,
        numbering::eliminate_locally,
    ),
    Pass::new(
        "freeze-spec-const",
        "fixes specialization constants at their defaults",
        &[globals::FREEZE],
        globals::freeze,
    ),
    Pass::new(
        "fold-spec-const-op-composite",
        "evaluates derived specialization constants that nothing can change",
        &[globals::FOLD_OPERATION, globals::FOLD_COMPOSITE],
        globals::fold,
    ),
    Pass::new(
        "unify-const",
        "removes duplicate constants",
        &[globals::UNIFY],
        globals::unify,
    ),
];

const fn concat<const N: usize>(lists: &[&[Rewrite]]) -> [Rewrite; N] {
    let mut all = [lists[0][0]; N];
    let (mut list, mut filled) = (0, 0);
    while list < lists.len() {
        let (_, rest) = all.split_at_mut(filled);
        rest.split_at_mut(lists[list].len())
            .0
            .copy_from_slice(lists[list]);
        filled += lists[list].len();
        list += 1;
    }
    all
}
