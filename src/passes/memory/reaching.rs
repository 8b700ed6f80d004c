//! Which write to a piece of memory reaches each block.
//!
//! The answer is sparse: it is kept for the blocks that write and for their iterated dominance
//! frontier, and looked up by binary search. Its cost does not depend on the size of the function.

use super::timeline::{Block, Flow};

/// The last thing that happened to the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Def {
    /// Nothing, since the function began.
    Initial,
    /// Paths with different histories joined at the start of this block.
    Join(Block),
    /// A write, by the caller's numbering.
    Write(u32),
}

/// Solves for one piece of memory at a time, and keeps its buffers for the next.
#[derive(Debug)]
pub(super) struct Reaching {
    is_join: Vec<bool>,
    sites: Vec<(Block, Def)>,
    /// From each block on, in preorder, what holds at the end of a block.
    steps: Vec<(Block, Def)>,
    /// The sites that dominate the current one: where each one's dominance ends, and what holds then.
    enclosing: Vec<(Block, Def)>,
}

impl Reaching {
    pub fn new(flow: &Flow) -> Reaching {
        Reaching {
            is_join: vec![false; flow.block_count()],
            sites: Vec::new(),
            steps: Vec::new(),
            enclosing: Vec::new(),
        }
    }

    /// Solves for `writes`, whose numbers rise within each block.
    ///
    /// Answers hold only for the blocks that `root` dominates. Unless it is the entry, it must write.
    pub fn solve(&mut self, flow: &Flow, root: Block, writes: impl Iterator<Item = (Block, u32)>) {
        for (block, _) in self.sites.drain(..) {
            self.is_join[block as usize] = false;
        }
        self.sites
            .extend(writes.map(|(block, write)| (block, Def::Write(write))));
        let (mut next, mut previous) = (0, None);
        while let Some(&(block, _)) = self.sites.get(next) {
            next += 1;
            if block == root || previous.replace(block) == Some(block) {
                continue;
            }
            for &join in flow.frontier(block) {
                let is_inside = join != root && flow.dominates(root, join);
                if is_inside && !std::mem::replace(&mut self.is_join[join as usize], true) {
                    self.sites.push((join, Def::Join(join)));
                }
            }
        }
        self.sites.sort_unstable();
        self.flatten(flow);
    }

    /// Turns the nested ranges that the sites dominate into consecutive steps.
    fn flatten(&mut self, flow: &Flow) {
        self.steps.clear();
        let mut current = Def::Initial;
        for &(block, def) in &self.sites {
            while let Some(step) = self.enclosing.pop_if(|&mut (end, _)| end <= block) {
                self.steps.push(step);
                current = step.1;
            }
            self.enclosing.push((flow.end(block), current));
            self.steps.push((block, def));
            current = def;
        }
        self.steps.extend(self.enclosing.drain(..).rev());
    }

    pub fn at_end(&self, block: Block) -> Def {
        let passed = self.steps.partition_point(|&(start, _)| start <= block);
        self.steps[..passed]
            .last()
            .map_or(Def::Initial, |&(_, def)| def)
    }

    pub fn at_start(&self, flow: &Flow, block: Block) -> Def {
        if self.is_join[block as usize] {
            Def::Join(block)
        } else {
            self.above(flow, block)
        }
    }

    /// What holds at the end of the immediate dominator of `block`.
    pub fn above(&self, flow: &Flow, block: Block) -> Def {
        flow.parent(block)
            .map_or(Def::Initial, |parent| self.at_end(parent))
    }
}
