//! The dominator tree, by the Semi-NCA algorithm.

use std::ops::Range;
use std::rc::Rc;

use super::Cfg;
use super::cfg::{Adjacency, NONE};
use crate::ir::Id;

/// Which blocks dominate which. An unreachable block dominates itself alone, and nothing else
/// dominates it.
#[derive(Debug)]
pub(crate) struct Dominators {
    cfg: Rc<Cfg>,
    parents: Vec<u32>,
    children: Adjacency,
    preorder: Vec<Id>,
    /// The part of `preorder` that each block dominates.
    spans: Vec<Range<u32>>,
}

impl Dominators {
    pub(crate) fn new(cfg: Rc<Cfg>) -> Dominators {
        let count = cfg.blocks().len();
        let mut parents = vec![NONE; count];
        let mut sizes = vec![1; count];
        for (&(block, _), parent) in cfg
            .search
            .iter()
            .zip(immediate_dominators(&cfg))
            .skip(1)
            .rev()
        {
            let parent = cfg.search[parent as usize].0;
            parents[block as usize] = parent;
            sizes[parent as usize] += sizes[block as usize];
        }
        let edges = (0..count as u32).map(|block| (parents[block as usize], block));
        let children = Adjacency::new(count, edges.filter(|&(parent, _)| parent != NONE));

        let mut preorder = Vec::with_capacity(cfg.search.len());
        let mut spans = vec![0..0; count];
        let mut stack: Vec<u32> = cfg
            .search
            .first()
            .map(|&(entry, _)| entry)
            .into_iter()
            .collect();
        while let Some(block) = stack.pop() {
            let start = preorder.len() as u32;
            spans[block as usize] = start..start + sizes[block as usize];
            preorder.push(cfg.blocks()[block as usize]);
            stack.extend(children.of(block).iter().rev());
        }
        Dominators {
            cfg,
            parents,
            children,
            preorder,
            spans,
        }
    }

    pub(crate) fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// The immediate dominator of `block`.
    pub(crate) fn parent(&self, block: Id) -> Option<Id> {
        self.cfg
            .blocks()
            .get(self.parents[self.cfg.index(block)?] as usize)
            .copied()
    }

    /// The blocks whose immediate dominator is `block`, in the function's order.
    pub(crate) fn children(
        &self,
        block: Id,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + '_ {
        self.cfg.labels(self.children.of(self.cfg.raw_index(block)))
    }

    /// The reachable blocks, each directly followed by all that it dominates.
    pub(crate) fn preorder(&self) -> &[Id] {
        &self.preorder
    }

    /// The part of [`preorder`](Self::preorder) that `block` dominates, beginning with itself.
    pub(crate) fn span(&self, block: Id) -> Range<usize> {
        let span = self
            .cfg
            .index(block)
            .map_or(0..0, |index| self.spans[index].clone());
        span.start as usize..span.end as usize
    }

    /// Whether every path to `b` goes through `a`, in constant time.
    pub(crate) fn dominates(&self, a: Id, b: Id) -> bool {
        if a == b {
            return true;
        }
        let inner = self.span(b);
        !inner.is_empty() && self.span(a).contains(&inner.start)
    }
}

/// The immediate dominator of each reachable block. Blocks are named by their place in the search.
fn immediate_dominators(cfg: &Cfg) -> Vec<u32> {
    let count = cfg.search.len() as u32;
    let mut dominator: Vec<u32> = cfg.search.iter().map(|&(_, parent)| parent).collect();
    let mut ancestor = dominator.clone();
    let mut semi: Vec<u32> = (0..count).collect();
    // The least semidominator on the path from each block up to, and without, its ancestor.
    let mut least = semi.clone();
    let mut path = Vec::new();
    for block in (1..count).rev() {
        for &predecessor in cfg.predecessors.of(cfg.search[block as usize].0) {
            let start = cfg.search_index[predecessor as usize];
            if start == NONE {
                continue;
            }
            let mut step = start as usize;
            while step > block as usize && ancestor[step] > block {
                path.push(step);
                step = ancestor[step] as usize;
            }
            while let Some(step) = path.pop() {
                let above = ancestor[step] as usize;
                least[step] = least[step].min(least[above]);
                ancestor[step] = ancestor[above];
            }
            semi[block as usize] = semi[block as usize].min(least[start as usize]);
        }
        least[block as usize] = semi[block as usize];
    }
    for block in 1..count as usize {
        while dominator[block] > semi[block] {
            dominator[block] = dominator[dominator[block] as usize];
        }
    }
    dominator
}
