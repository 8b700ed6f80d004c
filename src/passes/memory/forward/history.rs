//! Looking back from an access to the last write that may have touched its address.

use smallvec::SmallVec;

use super::events::{Address, Region};
use crate::ir::Module;
use crate::passes::memory::reaching::{Def, Reaching};
use crate::passes::memory::timeline::{Block, Flow};

/// One search passes at most this many writes and edges, which keeps the pass linear.
const MAX_STEPS: u32 = 96;

/// The writes of one region at a time, each linked to the one before.
pub(super) struct History<'a> {
    flow: &'a Flow,
    reaching: Reaching,
    /// What holds just before each event.
    before: Vec<Def>,
}

impl<'a> History<'a> {
    pub fn new(flow: &'a Flow) -> History<'a> {
        History {
            flow,
            reaching: Reaching::new(flow),
            before: Vec::new(),
        }
    }

    pub fn read(&mut self, region: &Region) {
        let numbered = || region.events.iter().zip(0..);
        let writes = numbered().filter(|(event, _)| event.writes());
        self.reaching.solve(
            self.flow,
            0,
            writes.map(|(event, index)| (event.block, index)),
        );
        self.before.clear();
        let mut current = None;
        for (event, index) in numbered() {
            let def = match current {
                Some((block, def)) if block == event.block => def,
                _ => self.reaching.at_start(self.flow, event.block),
            };
            self.before.push(def);
            current = Some((
                event.block,
                if event.writes() {
                    Def::Write(index)
                } else {
                    def
                },
            ));
        }
    }

    /// A point that dominates event `index`, and since which its address has not been written.
    pub fn last_change(&self, module: &Module, region: &Region, index: usize) -> Def {
        let mut search = Search {
            history: self,
            module,
            region,
            address: &region.events[index].address,
            steps: MAX_STEPS,
        };
        let mut def = self.before[index];
        while let Some(earlier) = search.pass(def) {
            def = earlier;
        }
        def
    }
}

struct Search<'a> {
    history: &'a History<'a>,
    module: &'a Module,
    region: &'a Region,
    address: &'a Address,
    steps: u32,
}

impl Search<'_> {
    /// What held before `def`, if the address is the same on both sides of it.
    fn pass(&mut self, def: Def) -> Option<Def> {
        match def {
            Def::Initial => None,
            Def::Write(index) => self.pass_write(index as usize),
            Def::Join(block) => self.pass_join(block),
        }
    }

    fn pass_write(&mut self, index: usize) -> Option<Def> {
        self.steps = self.steps.checked_sub(1)?;
        let touches = self
            .region
            .may_touch(self.module, &self.region.events[index], self.address);
        (!touches).then(|| self.history.before[index])
    }

    /// Follows every path back from `join` to its immediate dominator.
    fn pass_join(&mut self, join: Block) -> Option<Def> {
        let History { flow, reaching, .. } = self.history;
        let above = reaching.above(flow, join);
        let mut joins: SmallVec<[Block; 16]> = SmallVec::from_slice(&[join]);
        let mut next = 0;
        while let Some(&block) = joins.get(next) {
            next += 1;
            self.steps = self.steps.checked_sub(flow.parents(block).len() as u32)?;
            for predecessor in flow.predecessors(block) {
                let mut def = reaching.at_end(predecessor);
                while def != above {
                    match def {
                        Def::Initial => return None,
                        Def::Write(index) => def = self.pass_write(index as usize)?,
                        Def::Join(inner) => {
                            joins.extend(Some(inner).filter(|inner| !joins.contains(inner)));
                            break;
                        }
                    }
                }
            }
        }
        Some(above)
    }
}
