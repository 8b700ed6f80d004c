//! The order of a block's new phis. It has no meaning, but tests written for spirv-opt depend on it.
//!
//! spirv-opt walks the blocks in reverse postorder and makes a phi when a load first needs it. One
//! with a parent that is yet to be walked waits until the end. The newest goes first in its block.

use std::collections::BTreeSet;

use super::phis::{LoadSource, Plan};
use crate::ir::{At, Inst};
use crate::passes::memory::timeline::{BlockIndex, BlockTree};

/// When such a walk would finish a phi.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Age {
    waits: bool,
    needed_at: u32,
}

/// The age of each phi of `plan`.
pub(super) fn ages(plan: &Plan, tree: &BlockTree) -> Vec<Age> {
    let mut ages: Vec<Option<Age>> = vec![None; plan.phis.len()];
    let mut waiting = Vec::new();
    let mut pending = Vec::new();
    for &(load, source) in &plan.loads {
        let now = tree.rank(load.moment.block);
        pending.push(source);
        while let Some(index) = next_new_phi(&mut pending, &ages) {
            let mut age = Age {
                waits: false,
                needed_at: load.moment.time,
            };
            for &(input, parent) in plan.inputs(&plan.phis[index]) {
                if tree
                    .block(parent)
                    .is_some_and(|parent| tree.rank(parent) < now)
                {
                    pending.push(input);
                } else {
                    age.waits = true;
                    waiting.push((input, age));
                }
            }
            ages[index] = Some(age);
        }
    }
    for (source, age) in waiting {
        pending.push(source);
        while let Some(index) = next_new_phi(&mut pending, &ages) {
            ages[index] = Some(age);
            pending.extend(
                plan.inputs(&plan.phis[index])
                    .iter()
                    .map(|&(input, _)| input),
            );
        }
    }
    ages.into_iter().map(Option::unwrap_or_default).collect()
}

fn next_new_phi(pending: &mut Vec<LoadSource>, ages: &[Option<Age>]) -> Option<usize> {
    std::iter::from_fn(|| pending.pop()).find_map(|source| match source {
        LoadSource::Phi(index) if ages[index].is_none() => Some(index),
        _ => None,
    })
}

/// A run of instructions in each block, kept newest first while they arrive in any order.
#[derive(Debug, Default)]
pub(super) struct NewestFirst(BTreeSet<(BlockIndex, Age, Inst)>);

impl NewestFirst {
    /// Where one of this `age` goes, unless it is the first in `block`.
    pub fn place(&self, block: BlockIndex, age: Age) -> Option<At> {
        let key = (block, age, Inst::default());
        let in_block =
            |&(other, _, inst): &(BlockIndex, Age, Inst)| (other == block).then_some(inst);
        let older = self.0.range(..key).next_back().and_then(in_block);
        older
            .map(At::Before)
            .or_else(|| self.0.range(key..).next().and_then(in_block).map(At::After))
    }

    pub fn add(&mut self, block: BlockIndex, age: Age, inst: Inst) {
        self.0.insert((block, age, inst));
    }
}
