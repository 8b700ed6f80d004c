//! Orders and nests a function's blocks by its structured control flow, which need not be valid.

use rustc_hash::FxHashMap;

use crate::binary::Instruction;
use crate::grammar::Op;

/// A deeper block is indented no further, which keeps the listing's size linear.
const DEEPEST_LEVEL: usize = 2048;
/// How many levels deeper than its header a continue target is, and a body or an arm.
const CONTINUE_DEPTH: usize = 1;
const BODY_DEPTH: usize = 2;

/// What a block says about control flow.
pub(super) struct BlockFlow {
    label: u32,
    merge: Option<u32>,
    continue_target: Option<u32>,
    targets: Vec<u32>,
    /// How much deeper than this block its targets are.
    target_depth: usize,
}

impl BlockFlow {
    pub(super) fn new(label: u32) -> Self {
        Self {
            label,
            merge: None,
            continue_target: None,
            targets: Vec::new(),
            target_depth: 0,
        }
    }

    /// Takes note of one of the block's instructions.
    pub(super) fn add(&mut self, inst: &Instruction<'_>) {
        let mut ids = inst.ids();
        match inst.op {
            Op::SelectionMerge | Op::LoopMerge => {
                (self.merge, self.continue_target) = (ids.next(), ids.next())
            }
            Op::Branch => {
                self.targets = ids.collect();
                self.target_depth = if self.continue_target.is_some() {
                    BODY_DEPTH
                } else {
                    0
                };
            }
            Op::BranchConditional | Op::Switch => {
                self.targets = ids.skip(1).collect();
                self.target_depth = BODY_DEPTH;
            }
            _ => {}
        }
    }
}

/// The blocks' indices in structured order, unreachable ones last, and each block's level.
pub(super) fn arrange(blocks: &[BlockFlow]) -> (Vec<usize>, Vec<usize>) {
    let index_of: FxHashMap<u32, usize> = blocks.iter().map(|block| block.label).zip(0..).collect();
    let find = |label: &u32| index_of.get(label).copied();
    let mut levels = vec![None; blocks.len()];
    let mut visited = vec![false; blocks.len()];
    let mut order = Vec::new();
    let mut stack = Vec::from_iter((!blocks.is_empty()).then_some((0, false)));
    while let Some((index, is_finished)) = stack.pop() {
        if is_finished {
            order.push(index);
        } else if !std::mem::replace(&mut visited[index], true) {
            stack.push((index, true));
            let block = &blocks[index];
            let level = *levels[index].get_or_insert(0);
            let merge = block.merge.iter().map(|label| (label, 0));
            let continue_target = block
                .continue_target
                .iter()
                .map(|label| (label, CONTINUE_DEPTH));
            let targets = block
                .targets
                .iter()
                .map(|label| (label, block.target_depth));
            for (label, depth) in merge.chain(continue_target).chain(targets) {
                if let Some(successor) = find(label) {
                    levels[successor].get_or_insert(DEEPEST_LEVEL.min(level + depth));
                }
            }
            // What is pushed last is finished first, and so is printed last.
            let successors = block
                .targets
                .iter()
                .chain(&block.continue_target)
                .chain(&block.merge);
            stack.extend(
                successors
                    .filter_map(find)
                    .map(|successor| (successor, false)),
            );
        }
    }
    order.reverse();
    order.extend((0..blocks.len()).filter(|&index| !visited[index]));
    (
        order,
        levels.into_iter().map(|level| level.unwrap_or(0)).collect(),
    )
}
