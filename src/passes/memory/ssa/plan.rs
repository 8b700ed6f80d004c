//! Working out which store or phi each load of a variable reads.

use std::ops::Range;

use crate::ir::{Id, Inst};
use crate::passes::memory::reaching::{Def, Reaching};
use crate::passes::memory::timeline::{Block, Flow, Moment};

/// A reachable load or store of the whole variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Touch {
    pub moment: Moment,
    pub inst: Inst,
    pub is_store: bool,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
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
    pub block: Block,
    inputs: Range<usize>,
}

/// The pruned SSA form of one variable at a time: a phi exists only if a load needs it.
#[derive(Debug)]
pub(super) struct Plan {
    /// In the order of time.
    pub loads: Vec<(Touch, Source)>,
    pub phis: Vec<Phi>,
    inputs: Vec<(Source, Id)>,
    phi_in: Vec<Option<u32>>,
    reaching: Reaching,
}

impl Plan {
    pub fn new(flow: &Flow) -> Plan {
        Plan {
            loads: Vec::new(),
            phis: Vec::new(),
            inputs: Vec::new(),
            phi_in: vec![None; flow.block_count()],
            reaching: Reaching::new(flow),
        }
    }

    /// The values of `phi`, each with its parent's label.
    pub fn inputs(&self, phi: &Phi) -> &[(Source, Id)] {
        &self.inputs[phi.inputs.clone()]
    }

    /// Plans for the variable with these `touches`, which are in the order of time.
    pub fn make(&mut self, flow: &Flow, touches: &[Touch]) {
        self.loads.clear();
        self.inputs.clear();
        for phi in self.phis.drain(..) {
            self.phi_in[phi.block as usize] = None;
        }
        let mut is_solved = false;
        let mut last_store: Option<Touch> = None;
        for &touch in touches {
            if touch.is_store {
                last_store = Some(touch);
                continue;
            }
            let block = touch.moment.block;
            let source = match last_store {
                Some(store) if store.moment.block == block => Source::Store(store.inst),
                _ => {
                    if !std::mem::replace(&mut is_solved, true) {
                        self.solve(flow, touches);
                    }
                    self.source(self.reaching.at_start(flow, block), touches)
                }
            };
            self.loads.push((touch, source));
        }
        self.connect_phis(flow, touches);
    }

    fn solve(&mut self, flow: &Flow, touches: &[Touch]) {
        // Most variables begin with a store that dominates the rest, and need no phi outside it.
        let root = touches
            .first()
            .filter(|first| first.is_store)
            .map(|first| first.moment.block);
        let root = root.filter(|&root| {
            touches
                .iter()
                .all(|touch| flow.dominates(root, touch.moment.block))
        });
        let stores = touches.iter().zip(0..).filter(|(touch, _)| touch.is_store);
        let writes = stores.map(|(touch, index)| (touch.moment.block, index));
        self.reaching.solve(flow, root.unwrap_or(0), writes);
    }

    fn source(&mut self, def: Def, touches: &[Touch]) -> Source {
        match def {
            Def::Initial => Source::Initial,
            Def::Write(index) => Source::Store(touches[index as usize].inst),
            Def::Join(block) => {
                let index = self.phi_in[block as usize].get_or_insert_with(|| {
                    self.phis.push(Phi {
                        block,
                        inputs: 0..0,
                    });
                    self.phis.len() as u32 - 1
                });
                Source::Phi(*index as usize)
            }
        }
    }

    /// Finds the inputs of each phi, and of the phis that those call for.
    fn connect_phis(&mut self, flow: &Flow, touches: &[Touch]) {
        let mut next = 0;
        while let Some(phi) = self.phis.get(next) {
            let start = self.inputs.len();
            for parent in flow.parents(phi.block) {
                let source = match flow.block(parent) {
                    Some(block) => self.source(self.reaching.at_end(block), touches),
                    None => Source::Unreachable,
                };
                self.inputs.push((source, parent));
            }
            self.phis[next].inputs = start..self.inputs.len();
            next += 1;
        }
    }
}
