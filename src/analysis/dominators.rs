//! The dominator tree, by the Semi-NCA algorithm.
//!
//! Blocks are numbered in the order of a depth-first search. Going backwards through them, with path
//! compression, gives each one its semidominator: the earliest block that reaches it through later
//! blocks only. Its immediate dominator is then its nearest ancestor in the tree that is no later than
//! that. The tree's preorder gives each block a range, so that a query is one comparison.

use std::ops::Range;
use std::rc::Rc;

use super::Cfg;
use super::cfg::{Adjacency, NONE};
use crate::ir::{Id, Module};

/// Which blocks dominate which. An unreachable block dominates itself alone, and nothing else
/// dominates it.
#[derive(Debug)]
pub struct Dominators {
    cfg: Rc<Cfg>,
    parents: Vec<u32>,
    children: Adjacency,
    preorder: Vec<Id>,
    /// The part of `preorder` that each block dominates.
    spans: Vec<Range<u32>>,
}

impl Dominators {
    /// The dominator tree of `cfg`.
    pub fn new(cfg: impl Into<Rc<Cfg>>) -> Dominators {
        let cfg: Rc<Cfg> = cfg.into();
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

    /// The graph that this is the tree of.
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// The immediate dominator of `block`.
    pub fn parent(&self, block: Id) -> Option<Id> {
        self.cfg
            .blocks()
            .get(self.parents[self.cfg.index(block)?] as usize)
            .copied()
    }

    /// The blocks whose immediate dominator is `block`, in the function's order.
    pub fn children(
        &self,
        block: Id,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + '_ {
        self.cfg.labels(self.children.of(self.cfg.raw_index(block)))
    }

    /// The reachable blocks, each directly followed by all that it dominates.
    pub fn preorder(&self) -> &[Id] {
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
    pub fn dominates(&self, a: Id, b: Id) -> bool {
        if a == b {
            return true;
        }
        let inner = self.span(b);
        !inner.is_empty() && self.span(a).contains(&inner.start)
    }

    /// The last block that every path to `a` and every path to `b` goes through. It takes time in
    /// proportion to the depth of `a` below it.
    pub fn common_dominator(&self, a: Id, b: Id) -> Option<Id> {
        let first = Some(a).filter(|&a| self.cfg.is_reachable(a));
        std::iter::successors(first, |&block| self.parent(block))
            .find(|&block| self.dominates(block, b))
    }

    /// Whether `value` can be used at the end of `block`: it is global, a parameter, or defined in a
    /// block that dominates it.
    pub fn is_available(&self, module: &Module, value: Id, block: Id) -> bool {
        module
            .defining_block(value)
            .is_none_or(|home| self.dominates(home, block))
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
