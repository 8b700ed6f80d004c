//! Looking back from an access to the last write that may have touched its address.

use smallvec::SmallVec;

use super::regions::{Address, Region};
use super::versions::{Version, Versions};
use crate::ir::Module;
use crate::passes::memory::timeline::{BlockIndex, BlockTree};

/// One search passes at most this many writes and edges, which keeps the pass linear.
const MAX_STEPS: u32 = 96;

/// A version that dominates event `index` of `region`, and since which its address has not been written.
pub(super) fn last_change(
    module: &Module,
    tree: &BlockTree,
    versions: &Versions,
    region: &Region,
    index: usize,
) -> Version {
    let mut search = LookBack {
        tree,
        versions,
        module,
        region,
        address: &region.events[index].address,
        steps: MAX_STEPS,
    };
    let mut version = versions.before(index);
    while let Some(earlier) = search.pass(version) {
        version = earlier;
    }
    version
}

struct LookBack<'a> {
    tree: &'a BlockTree,
    versions: &'a Versions,
    module: &'a Module,
    region: &'a Region,
    address: &'a Address,
    steps: u32,
}

impl LookBack<'_> {
    /// What held before `version`, if the address is the same on both sides of it.
    fn pass(&mut self, version: Version) -> Option<Version> {
        match version {
            Version::Initial => None,
            Version::Write(index) => self.pass_write(index as usize),
            Version::Join(block) => self.pass_join(block),
        }
    }

    fn pass_write(&mut self, index: usize) -> Option<Version> {
        self.steps = self.steps.checked_sub(1)?;
        let touches = self
            .region
            .may_touch(self.module, &self.region.events[index], self.address);
        (!touches).then(|| self.versions.before(index))
    }

    /// Follows every path back from `join` to its immediate dominator.
    fn pass_join(&mut self, join: BlockIndex) -> Option<Version> {
        let (tree, versions) = (self.tree, self.versions);
        let above = versions.above(tree, join);
        let mut joins: SmallVec<[BlockIndex; 16]> = SmallVec::from_slice(&[join]);
        let mut next = 0;
        while let Some(&block) = joins.get(next) {
            next += 1;
            self.steps = self.steps.checked_sub(tree.parents(block).len() as u32)?;
            for predecessor in tree.predecessors(block) {
                let mut version = versions.at_end(predecessor);
                while version != above {
                    match version {
                        Version::Initial => return None,
                        Version::Write(index) => version = self.pass_write(index as usize)?,
                        Version::Join(inner) => {
                            joins.extend(Some(inner).filter(|inner| !joins.contains(inner)));
                            break;
                        }
                    }
                }
            }
        }
        Some(above)
    }
}
