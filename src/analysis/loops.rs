//! The loops that a function declares with `OpLoopMerge`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Constructs;
use crate::grammar::Op;
use crate::ir::{Id, Module};

/// One loop: a header, a body, and a continue construct that ends in the one back edge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loop {
    /// The block that holds the `OpLoopMerge`, and the phis of what changes from trip to trip.
    pub header: Id,
    /// The block after the loop, where a `break` goes.
    pub merge: Id,
    /// Where a `continue` goes. It may be the header.
    pub continue_target: Id,
    /// The block of the loop that branches back to the header. Only an invalid loop has none.
    pub back_edge_block: Option<Id>,
    /// The header of the loop around this one.
    pub parent: Option<Id>,
    constructs: Rc<Constructs>,
}

impl Loop {
    /// Whether `block` is in the loop, or in one nested in it. The header is; the merge block is not.
    pub fn contains(&self, block: Id) -> bool {
        self.constructs.lies_between(self.header, self.merge, block)
    }

    /// The blocks that the loop [`contains`](Self::contains), each after its dominators.
    pub fn blocks(&self) -> impl Iterator<Item = Id> + '_ {
        self.constructs.blocks_between(self.header, self.merge)
    }

    /// The blocks outside the loop that branch to its header.
    pub fn entries(&self, module: &Module) -> Vec<Id> {
        let blocks = module.predecessors(self.header).into_iter();
        blocks.filter(|&block| !self.contains(block)).collect()
    }

    /// The only entry, if it leads nowhere else. Code at its end runs once before the loop.
    pub fn preheader(&self, module: &Module) -> Option<Id> {
        match self.entries(module)[..] {
            [only] if module.op(module.terminator(only)) == Op::Branch => Some(only),
            _ => None,
        }
    }

    /// Whether `value` is ready before the loop begins, and so is the same on every trip.
    pub fn is_invariant(&self, module: &Module, value: Id) -> bool {
        // Code that cannot run may use values that do not dominate it, so ask for dominance.
        let dominators = self.constructs.dominators();
        module
            .defining_block(value)
            .is_none_or(|home| home != self.header && dominators.dominates(home, self.header))
    }

    /// The constructs that the loop was found in.
    pub(crate) fn constructs(&self) -> &Constructs {
        &self.constructs
    }
}

/// The loops of one function. Those that no branch, merge or continue declaration leads to are left
/// out, and so are the cycles that a kernel does not declare.
#[derive(Debug)]
pub struct Loops {
    constructs: Rc<Constructs>,
    loops: Vec<Loop>,
    by_header: FxHashMap<Id, usize>,
}

impl Loops {
    /// The loops among `constructs`.
    pub fn new(module: &Module, constructs: impl Into<Rc<Constructs>>) -> Loops {
        let constructs: Rc<Constructs> = constructs.into();
        let declared = |&header: &Id| {
            let continue_target = module.continue_target(header)?;
            let merge = module.merge_block(header)?;
            let mut predecessors = module.predecessors(header).into_iter();
            Some(Loop {
                header,
                merge,
                continue_target,
                back_edge_block: predecessors
                    .find(|&block| constructs.lies_between(header, merge, block)),
                parent: constructs.of(header).enclosing_loop,
                constructs: constructs.clone(),
            })
        };
        let loops: Vec<Loop> = constructs.order().iter().filter_map(declared).collect();
        Loops {
            by_header: loops.iter().map(|found| found.header).zip(0..).collect(),
            loops,
            constructs,
        }
    }

    /// Every loop, each before those nested in it and those that follow it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Loop> + ExactSizeIterator + Clone {
        self.loops.iter()
    }

    /// The loop that `header` begins.
    pub fn with_header(&self, header: Id) -> Option<&Loop> {
        self.loops.get(*self.by_header.get(&header)?)
    }

    /// The innermost loop that contains `block`.
    pub fn innermost(&self, block: Id) -> Option<&Loop> {
        self.with_header(block)
            .or_else(|| self.with_header(self.constructs.of(block).enclosing_loop?))
    }
}
