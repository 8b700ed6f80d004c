//! Ends a search early, where no input could tell the modules apart.
//!
//! Many transforms only move values about. A run that tracks expressions shows that: if both modules
//! branch on the same expressions of the inputs, and give the same expressions as results, then they
//! agree on every input that takes that path. Such a run goes the way that it is told at each branch,
//! so a module with few paths can be taken down all of them.
//!
//! The four lanes of a quad are sent down one path together. That stands for all that they could do
//! apart if they meet for every derivative, and bring the same values to it on every path.

use rustc_hash::FxHashSet;

use crate::equiv::input::Inputs;
use crate::equiv::trial::Pair;
use crate::interp::program::{Instr, Pc, Program};
use crate::ir::Inst;

const MAX_PATHS: usize = 16;
/// A path may take this many times the steps of the last trial, and the floor on top.
const DETOUR: u64 = 4;
const DETOUR_FLOOR: u64 = 256;

pub(super) enum Proof {
    Untried,
    Failed,
    /// It holds, and the paths go through these blocks of the first module.
    Holds(FxHashSet<Inst>),
}

impl Proof {
    /// An invocation that is run alone must be all that there is to see.
    pub fn new(pair: &Pair, is_wanted: bool) -> Self {
        let has_atomics = pair.programs.iter().any(|program| program.uses.atomics);
        let is_possible = !pair.launch.cooperates && !has_atomics && !pair.must_be_defined;
        if is_wanted && is_possible {
            Self::Untried
        } else {
            Self::Failed
        }
    }

    /// Whether it holds, and inputs have reached each block that it went through.
    pub fn is_complete(&self, reached: &FxHashSet<Inst>) -> bool {
        matches!(self, Self::Holds(blocks) if blocks.is_subset(reached))
    }

    /// Makes the one attempt, after a trial of one invocation that found nothing.
    pub fn attempt(&mut self, pair: &mut Pair, inputs: &mut Inputs<'_>) {
        let is_alone = inputs.recipe.solo.is_some() || pair.launch.width(&inputs.recipe) == 1;
        if matches!(self, Self::Untried) && is_alone {
            *self = walk_all_paths(pair, inputs).map_or(Self::Failed, Self::Holds);
        }
    }
}

fn walk_all_paths(pair: &mut Pair, inputs: &mut Inputs<'_>) -> Option<FxHashSet<Inst>> {
    let steps = (pair.outcomes[0].steps * DETOUR + DETOUR_FLOOR).min(pair.limits.steps);
    let (mut blocks, mut first_exchanges) = (FxHashSet::default(), None);
    // Each entry is a path, and the first of its branches that has not been turned yet.
    let mut pending = vec![(0u32, 0)];
    for _ in 0..MAX_PATHS {
        let Some((turns, untried)) = pending.pop() else {
            break;
        };
        let branches = pair.common_path(inputs, steps, turns)?;
        pending.extend((untried..branches).map(|at| (turns | 1 << at, at + 1)));
        blocks.extend(pair.blocks_run());
        let exchanges = pair
            .outcomes
            .each_ref()
            .map(|it| it.effects.route.exchanges);
        (*first_exchanges.get_or_insert(exchanges) == exchanges).then_some(())?;
        if pair.launch.has_quads && turns == 0 && branches > 0 {
            pair.programs.iter().all(keeps_quads_whole).then_some(())?;
        }
    }
    pending.is_empty().then_some(blocks)
}

/// Whether no lane is discarded, and no branch or loop lies around a call or an exchange between lanes.
fn keeps_quads_whole(program: &Program) -> bool {
    // The furthest that any lane may have jumped ahead, and the last place where all must meet.
    let (mut ahead, mut meeting) = (0, None);
    let is_in_order = |(instr, pc): (&Instr, Pc)| {
        let (low, high) = match *instr {
            Instr::Shuffle { .. } | Instr::Call { .. } => {
                meeting = Some(pc);
                return ahead <= pc;
            }
            Instr::Jump(target) => (target, target),
            Instr::Branch { yes, no, .. } => (yes.min(no), yes.max(no)),
            Instr::Switch { .. } => return false,
            _ => return true,
        };
        ahead = ahead.max(high);
        meeting < Some(low)
    };
    !program.uses.discards && program.code.iter().zip(0..).all(is_in_order)
}
