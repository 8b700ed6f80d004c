//! Working out which store or phi each load of a variable reads.

use std::ops::Range;

use super::versions::{Action, Version, Versions};
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module};
use crate::passes::memory::timeline::{BlockIndex, BlockTree, Moment, Timeline};

/// A reachable load or store of the whole variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WholeAccess {
    pub moment: Moment,
    pub inst: Inst,
    pub is_store: bool,
}

impl WholeAccess {
    /// The load or store `inst`, unless it cannot run.
    pub fn of(module: &Module, timeline: &Timeline, inst: Inst) -> Option<WholeAccess> {
        Some(WholeAccess {
            moment: timeline.moment(inst)?,
            inst,
            is_store: module.op(inst) == Op::Store,
        })
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LoadSource {
    /// The initializer, if there is one.
    Initial,
    /// A block that never runs.
    Unreachable,
    Store(Inst),
    /// An index into [`Plan::phis`].
    Phi(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Phi {
    pub block: BlockIndex,
    inputs: Range<usize>,
}

/// The pruned SSA form of one variable at a time: a phi exists only if a load needs it.
#[derive(Debug)]
pub(super) struct Plan {
    /// In the order of time.
    pub loads: Vec<(WholeAccess, LoadSource)>,
    pub phis: Vec<Phi>,
    inputs: Vec<(LoadSource, Id)>,
    phi_in: Vec<Option<u32>>,
    versions: Versions,
}

impl Plan {
    pub fn new(tree: &BlockTree) -> Plan {
        Plan {
            loads: Vec::new(),
            phis: Vec::new(),
            inputs: Vec::new(),
            phi_in: vec![None; tree.block_count()],
            versions: Versions::new(tree),
        }
    }

    /// The values of `phi`, each with its parent's label.
    pub fn inputs(&self, phi: &Phi) -> &[(LoadSource, Id)] {
        &self.inputs[phi.inputs.clone()]
    }

    /// Plans for the variable with these `touches`, which are in the order of time.
    pub fn make(&mut self, tree: &BlockTree, touches: &[WholeAccess]) {
        self.loads.clear();
        self.inputs.clear();
        for phi in self.phis.drain(..) {
            self.phi_in[phi.block as usize] = None;
        }
        let action = |touch: &WholeAccess| {
            if touch.is_store {
                Action::Overwrite
            } else {
                Action::Read
            }
        };
        self.versions.link(
            tree,
            touches
                .iter()
                .map(|touch| (touch.moment.block, action(touch))),
        );
        for (index, &load) in touches
            .iter()
            .enumerate()
            .filter(|(_, touch)| !touch.is_store)
        {
            let source = self.source(self.versions.before(index), touches);
            self.loads.push((load, source));
        }
        self.connect_phis(tree, touches);
    }

    fn source(&mut self, version: Version, touches: &[WholeAccess]) -> LoadSource {
        match version {
            Version::Initial => LoadSource::Initial,
            Version::Write(index) => LoadSource::Store(touches[index as usize].inst),
            Version::Join(block) => {
                let index = self.phi_in[block as usize].get_or_insert_with(|| {
                    self.phis.push(Phi {
                        block,
                        inputs: 0..0,
                    });
                    self.phis.len() as u32 - 1
                });
                LoadSource::Phi(*index as usize)
            }
        }
    }

    /// Finds the inputs of each phi, and of the phis that those call for.
    fn connect_phis(&mut self, tree: &BlockTree, touches: &[WholeAccess]) {
        let mut next = 0;
        while let Some(phi) = self.phis.get(next) {
            let start = self.inputs.len();
            for parent in tree.parents(phi.block) {
                let source = match tree.block(parent) {
                    Some(block) => self.source(self.versions.at_end(block), touches),
                    None => LoadSource::Unreachable,
                };
                self.inputs.push((source, parent));
            }
            self.phis[next].inputs = start..self.inputs.len();
            next += 1;
        }
    }
}
