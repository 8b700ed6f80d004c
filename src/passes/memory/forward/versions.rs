//! Which version of a piece of memory each access sees.
//!
//! A version begins at each write, and at each block in the iterated dominance frontier of the writes,
//! as in the construction of SSA form. It holds in what that point dominates, up to the next one. In
//! the dominator tree's preorder those are nested ranges, which are flattened into a sorted list and
//! looked up by binary search. So the cost depends on the accesses, and not on the size of the function.

use crate::passes::memory::timeline::{BlockIndex, BlockTree};

/// What an access does to the piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Read,
    /// It writes some of it, or may, so the version before it still matters.
    Update,
    /// It writes all of it.
    Overwrite,
}

/// The last thing that happened to the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Version {
    /// Nothing, since the function began.
    Initial,
    /// Paths with different histories joined at the start of this block.
    Join(BlockIndex),
    /// A write, by its place among the accesses.
    Write(u32),
}

/// Solves for one piece of memory at a time, and keeps its buffers for the next.
#[derive(Debug)]
pub(super) struct Versions {
    /// What each access sees.
    before: Vec<Version>,
    is_join: Vec<bool>,
    sites: Vec<(BlockIndex, Version)>,
    /// From each block on, in preorder, what holds at the end of a block.
    steps: Vec<(BlockIndex, Version)>,
    /// The sites that dominate the current one: where each one's dominance ends, and what holds then.
    enclosing: Vec<(BlockIndex, Version)>,
}

impl Versions {
    pub fn new(tree: &BlockTree) -> Versions {
        Versions {
            before: Vec::new(),
            is_join: vec![false; tree.block_count()],
            sites: Vec::new(),
            steps: Vec::new(),
            enclosing: Vec::new(),
        }
    }

    /// Links each of `accesses` to a version. Those of one block must come together, in order.
    pub fn link(
        &mut self,
        tree: &BlockTree,
        accesses: impl Iterator<Item = (BlockIndex, Action)> + Clone,
    ) {
        self.before.clear();
        let mut is_solved = false;
        // The version in the block of the last access, once it is known.
        let mut current: Option<(BlockIndex, Version)> = None;
        for ((block, action), index) in accesses.clone().zip(0..) {
            let seen = match current {
                Some((same, version)) if same == block => version,
                _ if action == Action::Overwrite => Version::Initial,
                // Many variables never carry a value from one block to another.
                _ => {
                    if !std::mem::replace(&mut is_solved, true) {
                        self.solve(tree, accesses.clone());
                    }
                    self.at_start(tree, block)
                }
            };
            self.before.push(seen);
            current = Some(match action {
                Action::Read => (block, seen),
                _ => (block, Version::Write(index)),
            });
        }
    }

    /// The version that the read or update at `index` sees.
    pub fn before(&self, index: usize) -> Version {
        self.before[index]
    }

    /// Finds where each version holds.
    fn solve(
        &mut self,
        tree: &BlockTree,
        accesses: impl Iterator<Item = (BlockIndex, Action)> + Clone,
    ) {
        // Most variables begin with a store that dominates the rest, and need no join outside it.
        let dominates_all = |root| {
            accesses
                .clone()
                .all(|(block, _)| tree.dominates(root, block))
        };
        let root = match accesses.clone().next() {
            Some((first, Action::Overwrite)) if dominates_all(first) => first,
            _ => 0,
        };
        for (block, _) in self.sites.drain(..) {
            self.is_join[block as usize] = false;
        }
        let writes = accesses
            .zip(0..)
            .filter(|&((_, action), _)| action != Action::Read);
        self.sites
            .extend(writes.map(|((block, _), index)| (block, Version::Write(index))));
        let (mut next, mut previous) = (0, None);
        while let Some(&(block, _)) = self.sites.get(next) {
            next += 1;
            if block == root || previous.replace(block) == Some(block) {
                continue;
            }
            for &join in tree.frontier(block) {
                let is_inside = join != root && tree.dominates(root, join);
                if is_inside && !std::mem::replace(&mut self.is_join[join as usize], true) {
                    self.sites.push((join, Version::Join(join)));
                }
            }
        }
        self.sites.sort_unstable();
        self.flatten(tree);
    }

    /// Turns the nested ranges that the sites dominate into consecutive steps.
    fn flatten(&mut self, tree: &BlockTree) {
        self.steps.clear();
        let mut current = Version::Initial;
        for &(block, version) in &self.sites {
            while let Some(step) = self.enclosing.pop_if(|&mut (end, _)| end <= block) {
                self.steps.push(step);
                current = step.1;
            }
            self.enclosing.push((tree.end(block), current));
            self.steps.push((block, version));
            current = version;
        }
        self.steps.extend(self.enclosing.drain(..).rev());
    }

    /// What holds at the end of `block`, which leads to a join that some access sees.
    pub fn at_end(&self, block: BlockIndex) -> Version {
        let passed = self.steps.partition_point(|&(start, _)| start <= block);
        self.steps[..passed]
            .last()
            .map_or(Version::Initial, |&(_, version)| version)
    }

    fn at_start(&self, tree: &BlockTree, block: BlockIndex) -> Version {
        if self.is_join[block as usize] {
            Version::Join(block)
        } else {
            self.above(tree, block)
        }
    }

    /// What holds at the end of the immediate dominator of `block`.
    pub fn above(&self, tree: &BlockTree, block: BlockIndex) -> Version {
        tree.parent(block)
            .map_or(Version::Initial, |parent| self.at_end(parent))
    }
}
