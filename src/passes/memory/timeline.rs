//! The order in which a function's blocks and instructions run.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Dominators;
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module};

/// A reachable block, named by its place in the dominator tree's preorder.
pub(super) type BlockIndex = u32;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Option<BlockIndex>,
    /// The first block after this one that it does not dominate.
    end: BlockIndex,
    /// Its place in reverse postorder.
    rank: u32,
}

/// The dominator tree in dense form, with its frontiers.
#[derive(Debug)]
pub(super) struct BlockTree {
    dominators: Rc<Dominators>,
    nodes: Vec<Node>,
    reverse_postorder: Vec<BlockIndex>,
    frontiers: OnceCell<Vec<SmallVec<[BlockIndex; 4]>>>,
}

impl BlockTree {
    pub fn new(dominators: Rc<Dominators>) -> BlockTree {
        let labels = dominators.cfg().reverse_postorder();
        let unknown = Node {
            parent: None,
            end: 0,
            rank: 0,
        };
        let mut nodes = vec![unknown; labels.len()];
        let mut reverse_postorder = Vec::with_capacity(labels.len());
        for (rank, &label) in (0..).zip(labels) {
            let span = dominators.span(label);
            nodes[span.start] = Node {
                parent: None,
                end: span.end as BlockIndex,
                rank,
            };
            reverse_postorder.push(span.start as BlockIndex);
        }
        for block in 1..nodes.len() as BlockIndex {
            let mut above = std::iter::successors(Some(block - 1), |&up| nodes[up as usize].parent);
            nodes[block as usize].parent = above.find(|&up| block < nodes[up as usize].end);
        }
        BlockTree {
            dominators,
            nodes,
            reverse_postorder,
            frontiers: OnceCell::new(),
        }
    }

    pub fn block_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn label(&self, block: BlockIndex) -> Id {
        self.dominators.preorder()[block as usize]
    }

    /// The block with this label, if it is reachable.
    pub fn block(&self, label: Id) -> Option<BlockIndex> {
        self.dominators
            .span(label)
            .next()
            .map(|block| block as BlockIndex)
    }

    /// The blocks, each after all that lead to it other than by a back edge.
    pub fn reverse_postorder(&self) -> &[BlockIndex] {
        &self.reverse_postorder
    }

    /// The place of `block` in [`reverse_postorder`](Self::reverse_postorder).
    pub fn rank(&self, block: BlockIndex) -> u32 {
        self.nodes[block as usize].rank
    }

    /// The immediate dominator of `block`.
    pub fn parent(&self, block: BlockIndex) -> Option<BlockIndex> {
        self.nodes[block as usize].parent
    }

    /// The first block after `block` that it does not dominate.
    pub fn end(&self, block: BlockIndex) -> BlockIndex {
        self.nodes[block as usize].end
    }

    pub fn dominates(&self, above: BlockIndex, below: BlockIndex) -> bool {
        (above..self.end(above)).contains(&below)
    }

    /// The labels of the blocks that branch to `block`, reachable or not.
    pub fn parents(&self, block: BlockIndex) -> impl ExactSizeIterator<Item = Id> + '_ {
        self.dominators.cfg().predecessors(self.label(block))
    }

    pub fn predecessors(&self, block: BlockIndex) -> impl Iterator<Item = BlockIndex> + '_ {
        self.parents(block).filter_map(|label| self.block(label))
    }

    /// The blocks where the dominance of `block` ends.
    pub fn frontier(&self, block: BlockIndex) -> &[BlockIndex] {
        &self.frontiers.get_or_init(|| self.find_frontiers())[block as usize]
    }

    fn find_frontiers(&self) -> Vec<SmallVec<[BlockIndex; 4]>> {
        let mut frontiers = vec![SmallVec::new(); self.block_count()];
        for join in 0..self.block_count() as BlockIndex {
            for predecessor in self.predecessors(join) {
                let above = std::iter::successors(Some(predecessor), |&block| self.parent(block));
                for block in above.take_while(|&block| Some(block) != self.parent(join)) {
                    let frontier = &mut frontiers[block as usize];
                    if frontier.last() == Some(&join) {
                        break;
                    }
                    frontier.push(join);
                }
            }
        }
        frontiers
    }
}

/// Where an instruction stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    /// Counts up through the blocks in reverse postorder.
    pub time: u32,
    pub block: BlockIndex,
}

/// The moments of some of a function's instructions, as they were when it was made.
#[derive(Debug)]
pub(super) struct Timeline {
    pub tree: BlockTree,
    moments: FxHashMap<Inst, Moment>,
}

impl Timeline {
    /// Records the reachable instructions whose opcode is `wanted`.
    pub fn new(
        module: &Module,
        dominators: Rc<Dominators>,
        wanted: impl Fn(Op) -> bool,
    ) -> Timeline {
        let tree = BlockTree::new(dominators);
        let mut moments = Vec::new();
        for &block in tree.reverse_postorder() {
            for inst in module.block(tree.label(block)) {
                if wanted(module.op(inst)) {
                    let time = moments.len() as u32;
                    moments.push((inst, Moment { time, block }));
                }
            }
        }
        Timeline {
            tree,
            moments: moments.into_iter().collect(),
        }
    }

    pub fn moment(&self, inst: Inst) -> Option<Moment> {
        self.moments.get(&inst).copied()
    }

    /// Whether both are recorded, and every path to `later` runs `earlier` first.
    pub fn precedes(&self, earlier: Inst, later: Inst) -> bool {
        self.moment(earlier)
            .zip(self.moment(later))
            .is_some_and(|(earlier, later)| {
                earlier.time < later.time && self.tree.dominates(earlier.block, later.block)
            })
    }
}
