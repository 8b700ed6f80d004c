//! Which selections, switches and loops each block lies in.

use super::{Cfg, Dominators};
use crate::grammar::Op;
use crate::ir::{Id, Module};

/// The constructs around one block. A header lies outside the construct that it begins.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Nesting {
    /// The header of the innermost construct of any kind.
    pub header: Option<Id>,
    /// The header of the innermost loop.
    pub enclosing_loop: Option<Id>,
    /// The header of the innermost switch, unless a loop lies between.
    pub enclosing_switch: Option<Id>,
    /// Whether the block is in the continue construct of its innermost loop. The header of a loop
    /// that is its own continue target is not marked; its other blocks are.
    pub in_continue: bool,
    /// Whether it is in the continue construct of any loop around it.
    pub in_any_continue: bool,
    /// How many constructs lie around it.
    pub depth: u32,
    /// The header that names this block as its merge.
    pub merge_of: Option<Id>,
    /// The loop header that names this block as its continue target.
    pub continue_of: Option<Id>,
}

impl Nesting {
    /// The nesting of the blocks directly inside `header`, whose own nesting this is.
    fn inside(self, module: &Module, header: Id) -> Nesting {
        let mut inner = Nesting {
            header: Some(header),
            depth: self.depth + 1,
            ..self
        };
        if let Some(target) = module.continue_target(header) {
            (inner.enclosing_loop, inner.enclosing_switch) = (Some(header), None);
            inner.in_continue = target == header;
            inner.in_any_continue |= inner.in_continue;
        } else if module.op(module.terminator(header)) == Op::Switch {
            inner.enclosing_switch = Some(header);
        }
        inner
    }
}

/// The structured control flow of one function.
///
/// It follows merge and continue declarations as well as branches, so a merge block that no branch
/// reaches still has its place. Blocks that neither reaches lie in no construct.
#[derive(Debug)]
pub struct Constructs {
    dominators: Dominators,
    nestings: Vec<Nesting>,
}

impl Constructs {
    /// The constructs of `function`.
    pub fn new(module: &Module, function: Id) -> Constructs {
        let dominators = Dominators::new(Cfg::structural(module, function));
        let cfg = dominators.cfg();
        let mut nestings = vec![Nesting::default(); cfg.blocks().len()];
        for &header in cfg.blocks() {
            if let Some(merge) = module
                .merge_block(header)
                .and_then(|merge| cfg.index(merge))
            {
                nestings[merge].merge_of.get_or_insert(header);
            }
            if let Some(target) = module
                .continue_target(header)
                .and_then(|target| cfg.index(target))
            {
                nestings[target].continue_of.get_or_insert(header);
            }
        }
        for &block in dominators.preorder() {
            let (Some(index), Some(parent)) = (cfg.index(block), dominators.parent(block)) else {
                continue;
            };
            let mut nesting = cfg
                .index(parent)
                .map_or(Nesting::default(), |parent| nestings[parent]);
            if module
                .merge_block(parent)
                .is_some_and(|merge| merge != block)
            {
                nesting = nesting.inside(module, parent);
            }
            if module.continue_target(parent) == Some(block) {
                (nesting.in_continue, nesting.in_any_continue) = (true, true);
            }
            let Nesting {
                merge_of,
                continue_of,
                ..
            } = nestings[index];
            nestings[index] = Nesting {
                merge_of,
                continue_of,
                ..nesting
            };
        }
        Constructs {
            dominators,
            nestings,
        }
    }

    /// The constructs around `block`.
    pub fn of(&self, block: Id) -> Nesting {
        self.dominators
            .cfg()
            .index(block)
            .map_or(Nesting::default(), |index| self.nestings[index])
    }

    /// Dominance in the [structural graph](Cfg::structural).
    pub(crate) fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// The structurally reachable blocks. Each construct is one run, with a loop's continue
    /// construct last in it, and its merge block comes later.
    pub fn order(&self) -> &[Id] {
        self.dominators.cfg().reverse_postorder()
    }

    /// Whether `block` is `header` or lies in its construct, a loop's continue construct included.
    pub fn contains(&self, module: &Module, header: Id, block: Id) -> bool {
        let merge = module.merge_block(header);
        merge.is_some_and(|merge| self.lies_between(header, merge, block))
    }

    pub(super) fn lies_between(&self, header: Id, merge: Id, block: Id) -> bool {
        self.dominators.dominates(header, block) && !self.dominators.dominates(merge, block)
    }

    /// The blocks that [`contains`](Self::contains) accepts, each after its dominators.
    pub fn blocks_in(&self, module: &Module, header: Id) -> impl Iterator<Item = Id> + use<'_> {
        let merge = module.merge_block(header);
        merge
            .into_iter()
            .flat_map(move |merge| self.blocks_between(header, merge))
    }

    pub(super) fn blocks_between(&self, header: Id, merge: Id) -> impl Iterator<Item = Id> + '_ {
        let all = self.dominators.span(header);
        let past = Some(self.dominators.span(merge))
            .filter(|past| all.start < past.start && past.end <= all.end)
            .unwrap_or(all.end..all.end);
        let preorder = self.dominators.preorder();
        preorder[all.start..past.start]
            .iter()
            .chain(&preorder[past.end..all.end])
            .copied()
    }
}

/// A way for paths to join that `MaximallyReconvergesKHR` forbids.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Join {
    /// Several blocks lead to one that no construct declares.
    Predecessors,
    /// Both targets of a conditional branch are one block.
    Targets,
}

/// How paths join at `block`, or at its end, without a construct that says so.
pub(crate) fn undeclared_join(module: &Module, cfg: &Cfg, block: Id) -> Option<Join> {
    let is_declared = |user| module.op(user).is_merge() || module.op(user) == Op::Switch;
    if cfg.predecessors(block).len() > 1
        && module.continue_target(block).is_none()
        && !module.users(block).any(is_declared)
    {
        return Some(Join::Predecessors);
    }
    let is_conditional = module.op(module.terminator(block)) == Op::BranchConditional;
    (is_conditional && cfg.successors(block).len() == 1).then_some(Join::Targets)
}
