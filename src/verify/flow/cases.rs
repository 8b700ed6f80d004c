//! The cases of a switch, and how they may fall through.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Dominators;
use crate::ir::{Id, Module};
use crate::verify::error::{Checked, ensure};

/// The block of its own switch that each case branches to, other than the merge block.
#[derive(Default)]
pub(super) struct Fallthroughs(FxHashMap<Id, Id>);

impl Fallthroughs {
    pub fn add(&mut self, case: Id, to: Id) -> Checked {
        let first = *self.0.entry(case).or_insert(to);
        ensure!(
            first == to,
            FallthroughToTwo {
                case,
                first,
                second: to
            }
        );
        Ok(())
    }

    /// Checks the `OpSwitch` that ends `header`.
    pub fn check(&self, module: &Module, dominators: &Dominators, header: Id) -> Checked {
        let merge = module.merge_block(header);
        let targets: FxHashSet<Id> = module.successors(header).collect();
        let mut entered = FxHashSet::default();
        let cases = dominators.cfg().successors(header);
        for case in cases.filter(|&case| Some(case) != merge) {
            ensure!(
                dominators.dominates(header, case),
                CaseNotDominated { case }
            );
            if let Some(&next) = self.0.get(&case) {
                ensure!(targets.contains(&next), CaseExit { case, target: next });
                ensure!(entered.insert(next), FallthroughFromTwo { target: next });
            }
        }
        self.check_order(module, header)
    }

    fn check_order(&self, module: &Module, header: Id) -> Checked {
        let mut targets = module.successors(header);
        let default = targets.next().unwrap_or_default();
        let mut cases: Vec<Id> = targets.collect();
        cases.dedup();
        let default_is_listed = cases.contains(&default);
        let merge = module.merge_block(header);
        for (index, &case) in cases.iter().enumerate() {
            let mut next = self.0.get(&case).filter(|_| Some(case) != merge);
            if next == Some(&default) && !default_is_listed {
                next = self.0.get(&default);
            }
            if let Some(&next) = next {
                ensure!(
                    cases.get(index + 1) == Some(&next),
                    FallthroughOrder { case, target: next }
                );
            }
        }
        Ok(())
    }
}
