//! The chain of breaks that leads from a block to the end of its function.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Constructs;
use crate::ir::{Id, Module};

/// The ways out of a function, from any block to its one return.
#[derive(Debug)]
pub(super) struct BreakRoutes {
    /// The block that returns.
    pub last: Id,
    /// Where a break from each block goes, for those where that is not `last`.
    targets: FxHashMap<Id, Id>,
    /// The blocks whose branch to their target is new.
    pub leaving: FxHashSet<Id>,
}

impl BreakRoutes {
    pub fn new(module: &Module, constructs: &Constructs, last: Id) -> BreakRoutes {
        let target = |&block: &Id| {
            let nesting = constructs.of(block);
            let header = nesting.enclosing_loop.or(nesting.enclosing_switch)?;
            Some((block, module.merge_block(header)?))
        };
        BreakRoutes {
            last,
            targets: constructs.order().iter().filter_map(target).collect(),
            leaving: FxHashSet::default(),
        }
    }

    /// Where a break from `block` goes.
    pub fn target(&self, block: Id) -> Id {
        self.targets.get(&block).copied().unwrap_or(self.last)
    }

    /// The merge blocks on the way from `block` to the return, innermost first.
    pub fn merges_after(&self, block: Id) -> impl Iterator<Item = Id> + '_ {
        let next = |block: &Id| self.targets.get(block).copied();
        // The bound ends a cycle in a malformed module.
        std::iter::successors(next(&block), next).take(self.targets.len())
    }

    /// Whether the edge from `from` to `to` is taken only once the function has returned.
    pub fn is_new_edge(&self, from: Id, to: Id) -> bool {
        self.leaving.contains(&from) && self.target(from) == to
    }

    /// Notes that `part` was split from `block`.
    pub fn inherit(&mut self, block: Id, part: Id) {
        if let Some(&target) = self.targets.get(&block) {
            self.targets.insert(part, target);
        }
    }
}
