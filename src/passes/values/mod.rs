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
mod logical_copies;
mod numbering;
mod optimize;
mod policy;
mod rules;
mod simplify;
mod strength;
mod term;

use super::{Pass, Rewrite};
use policy::RuleSet;

const NUMBERING: &[Rewrite] = &[numbering::REUSE_VALUE, numbering::REUSE_LOAD];
const WALK_RULES: &[Rewrite] = &[
    numbering::REUSE_VALUE,
    numbering::REUSE_LOAD,
    optimize::USE_BRANCH_FACT,
    optimize::HOIST,
    optimize::SHARE_UNDEFINED,
];
const SIMPLIFYING: [Rewrite; rules::count(RuleSet::Basic)] = rules::rewrites(RuleSet::Basic, &[]);
const OPTIMIZING: [Rewrite; rules::count(RuleSet::Full) + WALK_RULES.len()] =
    rules::rewrites(RuleSet::Full, WALK_RULES);

pub(super) const PASSES: &[Pass] = &[
    Pass::per_function(
        "simplify-instructions",
        "folds constants and applies algebraic identities",
        &SIMPLIFYING,
        simplify::simplify,
    )
    .with_alias("eliminate-insert-extract"),
    Pass::per_function(
        "optimize-values",
        "simplifies, shares and forwards values in one walk, as -O does",
        &OPTIMIZING,
        optimize::optimize,
    ),
    Pass::per_function(
        "narrow-logical-copies",
        "copies only the parts that are extracted from an OpCopyLogical",
        &[logical_copies::COPY_PART],
        logical_copies::narrow,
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
