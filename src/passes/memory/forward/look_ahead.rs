//! Looking ahead from a store, to see whether anything may read it.

use smallvec::SmallVec;

use super::regions::{Address, Event, EventKind, Region, RegionKind};
use crate::grammar::Op;
use crate::ir::Module;
use crate::passes::memory::timeline::{BlockIndex, BlockTree};

/// One search passes at most this many events and edges, which keeps the pass linear.
const MAX_STEPS: u32 = 128;

/// Whether every path from the store at `index` overwrites it, or ends its life, before any read.
pub(super) fn is_unread(module: &Module, tree: &BlockTree, region: &Region, index: usize) -> bool {
    let address = &region.events[index].address;
    let mut search = LookAhead {
        module,
        tree,
        region,
        address,
        steps: MAX_STEPS,
        blocks: SmallVec::new(),
    };
    search.run(index).is_some()
}

/// Each step returns `None` on finding a possible read, or on running out.
struct LookAhead<'a> {
    module: &'a Module,
    tree: &'a BlockTree,
    region: &'a Region,
    address: &'a Address,
    steps: u32,
    /// The blocks that the stored value reaches.
    blocks: SmallVec<[BlockIndex; 16]>,
}

impl LookAhead<'_> {
    fn run(&mut self, store: usize) -> Option<()> {
        let events = &self.region.events;
        self.scan(events[store].block, &events[store + 1..])?;
        let mut next = 0;
        while let Some(&block) = self.blocks.get(next) {
            next += 1;
            self.scan(
                block,
                &events[events.partition_point(|event| event.block < block)..],
            )?;
        }
        Some(())
    }

    /// Goes through the `events` that are in `block`, and out of it unless one overwrites.
    fn scan(&mut self, block: BlockIndex, events: &[Event]) -> Option<()> {
        for event in events.iter().take_while(|event| event.block == block) {
            self.steps = self.steps.checked_sub(1)?;
            if event.kind != EventKind::Store {
                (!self.region.may_touch(self.module, event, self.address)).then_some(())?;
            } else if self.module.is_live(event.inst) && event.address.contains(self.address) {
                return Some(());
            }
        }
        self.leave(block)
    }

    fn leave(&mut self, block: BlockIndex) -> Option<()> {
        let label = self.tree.label(block);
        let exit = self.module.op(self.module.terminator(label));
        if !exit.is_branch() {
            return (self.region.kind == RegionKind::Local || exit == Op::Unreachable)
                .then_some(());
        }
        // Around a loop, a dynamic index may take another value, and the loop may never end.
        let may_loop = self.address.is_fixed() && self.region.kind != RegionKind::Overlapping;
        for successor in self.module.successors(label) {
            self.steps = self.steps.checked_sub(1)?;
            let successor = self.tree.block(successor)?;
            (may_loop || self.tree.rank(successor) > self.tree.rank(block)).then_some(())?;
            if !self.blocks.contains(&successor) {
                self.blocks.push(successor);
            }
        }
        Some(())
    }
}
