//! The control-flow graph of one function.

use rustc_hash::FxHashMap;

use crate::ir::{Id, Module};

/// No block.
pub(super) const NONE: u32 = u32::MAX;

/// A list of block indices for each block, in one allocation.
#[derive(Debug)]
pub(super) struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Adjacency {
    /// Groups `edges` by their first half, keeping their order.
    pub(super) fn new(
        blocks: usize,
        edges: impl DoubleEndedIterator<Item = (u32, u32)> + Clone,
    ) -> Adjacency {
        let mut starts = vec![0; blocks + 1];
        edges
            .clone()
            .for_each(|(from, _)| starts[from as usize] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut targets = vec![0; total as usize];
        for (from, to) in edges.rev() {
            starts[from as usize] -= 1;
            targets[starts[from as usize] as usize] = to;
        }
        Adjacency { starts, targets }
    }

    pub(super) fn of(&self, block: u32) -> &[u32] {
        match self.starts.get(block as usize..) {
            Some(&[start, end, ..]) => &self.targets[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// Blocks and the edges between them. An edge counts once, however many operands name it.
#[derive(Debug)]
pub struct Cfg {
    blocks: Vec<Id>,
    indices: FxHashMap<Id, u32>,
    pub(super) successors: Adjacency,
    pub(super) predecessors: Adjacency,
    /// The reachable blocks in depth-first preorder, each with its parent's place in this list.
    pub(super) search: Vec<(u32, u32)>,
    /// Each block's place in `search`, or `NONE`.
    pub(super) search_index: Vec<u32>,
    reverse_postorder: Vec<Id>,
}

impl Cfg {
    /// The graph of the branches of `function`.
    pub fn new(module: &Module, function: Id) -> Cfg {
        Cfg::with_edges(module.blocks(function).collect(), |block| {
            module.successors(block)
        })
    }

    /// The graph in which a header also leads to its merge block and its continue target.
    ///
    /// Its reverse postorder puts each construct's blocks before its continue target and its merge.
    pub(crate) fn structural(module: &Module, function: Id) -> Cfg {
        Cfg::with_edges(module.blocks(function).collect(), |block| {
            let declared = module
                .merge_block(block)
                .into_iter()
                .chain(module.continue_target(block));
            declared.chain(module.successors(block))
        })
    }

    /// The graph over `blocks`, entered at the first. Edges to anything else are ignored.
    pub(crate) fn with_edges<I: Iterator<Item = Id>>(
        blocks: Vec<Id>,
        targets: impl Fn(Id) -> I,
    ) -> Cfg {
        let indices: FxHashMap<Id, u32> = blocks.iter().copied().zip(0..).collect();
        let mut edges = Vec::with_capacity(2 * blocks.len());
        let mut last_source = vec![NONE; blocks.len()];
        for (from, &block) in (0..).zip(&blocks) {
            for &to in targets(block).filter_map(|target| indices.get(&target)) {
                if std::mem::replace(&mut last_source[to as usize], from) != from {
                    edges.push((from, to));
                }
            }
        }
        last_source.fill(NONE);
        let mut cfg = Cfg {
            successors: Adjacency::new(blocks.len(), edges.iter().copied()),
            predecessors: Adjacency::new(blocks.len(), edges.iter().map(|&(from, to)| (to, from))),
            search: Vec::with_capacity(blocks.len()),
            search_index: last_source,
            reverse_postorder: Vec::with_capacity(blocks.len()),
            blocks,
            indices,
        };
        cfg.explore();
        cfg
    }

    fn explore(&mut self) {
        if self.blocks.is_empty() {
            return;
        }
        self.search.push((0, 0));
        self.search_index[0] = 0;
        let mut stack = vec![(0, self.successors.of(0).iter())];
        while let Some((block, successors)) = stack.last_mut() {
            let block = *block as usize;
            if let Some(&next) = successors.find(|&&next| self.search_index[next as usize] == NONE)
            {
                self.search_index[next as usize] = self.search.len() as u32;
                self.search.push((next, self.search_index[block]));
                stack.push((next, self.successors.of(next).iter()));
            } else {
                self.reverse_postorder.push(self.blocks[block]);
                stack.pop();
            }
        }
        self.reverse_postorder.reverse();
    }

    /// Every block, in the function's order.
    pub fn blocks(&self) -> &[Id] {
        &self.blocks
    }

    /// The place of `block` in [`blocks`](Self::blocks), for dense tables of one function.
    pub fn index(&self, block: Id) -> Option<usize> {
        self.indices.get(&block).map(|&index| index as usize)
    }

    pub(super) fn raw_index(&self, block: Id) -> u32 {
        self.indices.get(&block).copied().unwrap_or(NONE)
    }

    pub(super) fn labels<'a>(
        &'a self,
        indices: &'a [u32],
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + 'a {
        indices.iter().map(|&index| self.blocks[index as usize])
    }

    /// The blocks that `block` leads to, in operand order.
    pub fn successors(
        &self,
        block: Id,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + '_ {
        self.labels(self.successors.of(self.raw_index(block)))
    }

    /// The blocks that lead to `block`, reachable or not, in the function's order.
    pub fn predecessors(
        &self,
        block: Id,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + '_ {
        self.labels(self.predecessors.of(self.raw_index(block)))
    }

    /// The reachable blocks, each after those that dominate it.
    pub fn reverse_postorder(&self) -> &[Id] {
        &self.reverse_postorder
    }

    /// Whether the entry leads to `block`.
    pub fn is_reachable(&self, block: Id) -> bool {
        self.index(block)
            .is_some_and(|index| self.search_index[index] != NONE)
    }

    /// The blocks that the entry does not lead to, in the function's order.
    pub fn unreachable_blocks(&self) -> impl Iterator<Item = Id> + '_ {
        let blocks = self.blocks().iter().copied();
        blocks.filter(|&block| !self.is_reachable(block))
    }
}
