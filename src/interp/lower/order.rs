//! The order in which a function's blocks are laid out, and what follows from it.
//!
//! A loop is a run of blocks that ends with a branch to its first. Lanes that have left the loop wait
//! while others run it again, so a value that is made inside and used outside must be kept for them.

use crate::analysis::Cfg;
use crate::ir::{Id, Module, ops};

pub(super) struct BlockOrder {
    cfg: Cfg,
    /// By index in the graph, each block's position.
    positions: Vec<usize>,
    /// By position, the last block of the innermost loop around it. Empty if there are no loops.
    loop_ends: Vec<Option<usize>>,
    /// Whether two loops overlap without one holding the other, as only unstructured ones can.
    is_tangled: bool,
}

impl BlockOrder {
    pub fn new(module: &Module, function: Id) -> Self {
        let cfg = Cfg::structural(module, function);
        let mut positions = vec![usize::MAX; cfg.blocks().len()];
        for (position, index) in cfg
            .reverse_postorder()
            .iter()
            .filter_map(|&block| cfg.index(block))
            .enumerate()
        {
            positions[index] = position;
        }
        let mut order = Self {
            cfg,
            positions,
            loop_ends: Vec::new(),
            is_tangled: false,
        };
        let mut loops: Vec<(usize, usize)> = Vec::new();
        for (last, &block) in order.blocks().iter().enumerate() {
            let targets = module
                .successors(block)
                .filter_map(|target| order.position(target));
            loops.extend(
                targets
                    .filter(|&first| first <= last)
                    .map(|first| (first, last)),
            );
        }
        // Of the loops that start together, the outermost comes first.
        loops.sort_unstable_by_key(|&(first, last)| (first, std::cmp::Reverse(last)));
        let (len, mut open) = (
            if loops.is_empty() {
                0
            } else {
                order.blocks().len()
            },
            Vec::new(),
        );
        let mut loops = loops.into_iter().peekable();
        for position in 0..len {
            while open.pop_if(|last| *last < position).is_some() {}
            while let Some((_, last)) = loops.next_if(|&(first, _)| first == position) {
                order.is_tangled |= open.last().is_some_and(|&outer| outer < last);
                open.push(last);
            }
            order.loop_ends.push(open.last().copied());
        }
        order
    }

    /// The blocks that can be reached, or that a construct names.
    pub fn blocks(&self) -> &[Id] {
        self.cfg.reverse_postorder()
    }

    fn position(&self, block: Id) -> Option<usize> {
        Some(self.positions[self.cfg.index(block)?]).filter(|&position| position != usize::MAX)
    }

    fn loop_end(&self, position: usize) -> Option<usize> {
        self.loop_ends.get(position).copied().flatten()
    }

    /// Whether `target` comes right after `position`, and no lanes can be waiting there.
    pub fn falls_through(&self, position: usize, target: Id) -> bool {
        self.blocks().get(position + 1) == Some(&target) && self.cfg.predecessors(target).len() == 1
    }

    /// Whether lanes may wait with `value`, which is made at `position`, while others make it again.
    pub fn outlives_loop(&self, module: &Module, value: Id, position: usize) -> bool {
        let Some(end) = self.loop_end(position) else {
            return false;
        };
        let is_outside = |block| self.position(block).is_some_and(|position| position > end);
        self.is_tangled
            || module.users(value).any(|user| match module.get(user) {
                Some(ops::Phi { inputs }) => inputs
                    .pairs()
                    .any(|(input, parent)| input == value && is_outside(parent)),
                None => module.block_of(user).is_some_and(is_outside),
            })
    }

    /// By position, whether the block is in a loop and cannot get to the loop's last block.
    pub fn leaving_blocks(&self, module: &Module) -> Vec<bool> {
        let mut leaves = vec![false; self.loop_ends.len()];
        for position in (0..leaves.len()).rev() {
            if let Some(end) = self.loop_end(position).filter(|&end| end != position) {
                let mut targets = module
                    .successors(self.blocks()[position])
                    .filter_map(|target| self.position(target));
                let stays = |target: usize| {
                    target <= end && (!leaves[target] || self.loop_end(target) != Some(end))
                };
                leaves[position] = !targets.any(stays);
            }
        }
        leaves
    }
}
