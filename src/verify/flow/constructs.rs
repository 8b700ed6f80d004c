//! Constructs, and the edges that may enter and leave them.
//!
//! A construct is a part of the structural dominator tree, in which a header is the parent of its
//! merge block and its continue target. One walk down that tree finds each block's innermost
//! construct, and each edge is then judged in constant time.

use rustc_hash::FxHashMap;

use super::cases::Fallthroughs;
use crate::analysis::{Cfg, Dominators};
use crate::grammar::Op;
use crate::ir::{Id, Module};
use crate::verify::error::{Blame, Checked, ensure, fault};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum ConstructKind {
    /// The blocks outside every construct.
    #[default]
    Function,
    Selection,
    Switch,
    Loop,
    Continue,
}

#[derive(Clone, Copy, Debug, Default)]
struct Construct {
    kind: ConstructKind,
    /// Its first block: the header, or the continue target.
    entry: Id,
    /// The header of the construct, or of the loop that a continue construct belongs to.
    header: Id,
    merge: Id,
    /// The targets of a break from the innermost switch, and of a break and a continue in the
    /// innermost loop, where those are allowed.
    switch_merge: Id,
    loop_merge: Id,
    continue_target: Id,
    /// The back-edge block of the innermost continue construct around this one.
    latch: Id,
}

/// Where a block stands. Constructs are named by their place in [`ConstructTree::constructs`].
#[derive(Clone, Copy, Debug, Default)]
struct Position {
    /// The innermost construct that holds the block and does not begin with it.
    around: usize,
    /// The same, or the continue construct that the block begins.
    before_header: usize,
    /// The innermost construct that holds the block.
    inner: usize,
    /// The target of the innermost switch that dominates the block.
    case: Id,
    /// The first block in the tree's preorder from which branches alone lead to this one.
    origin: usize,
}

struct ConstructTree<'a> {
    module: &'a Module,
    dominators: &'a Dominators,
    latches: &'a FxHashMap<Id, Id>,
    constructs: Vec<Construct>,
    positions: Vec<Position>,
}

/// `branches` is the graph without the edges to merge blocks and continue targets.
pub(super) fn check(
    module: &Module,
    branches: &Cfg,
    structural: &Dominators,
    latches: &FxHashMap<Id, Id>,
) -> Checked {
    let mut nesting = ConstructTree {
        module,
        dominators: structural,
        latches,
        constructs: vec![Construct::default()],
        positions: vec![Position::default(); branches.blocks().len()],
    };
    for &block in branches.blocks() {
        if let Some(merge) = module.merge_instruction(block) {
            nesting.check_header(block).at(merge)?;
        }
    }
    for &block in structural.preorder() {
        nesting.place(block);
    }
    nesting.find_origins(branches);
    let mut fallthroughs = Fallthroughs::default();
    for &block in structural.preorder() {
        nesting
            .check_edges(block, branches, &mut fallthroughs)
            .at(module.terminator(block))?;
    }
    let switches = nesting.constructs.iter();
    for switch in switches.filter(|construct| construct.kind == ConstructKind::Switch) {
        fallthroughs
            .check(module, structural, switch.header)
            .at(module.terminator(switch.header))?;
    }
    Ok(())
}

impl ConstructTree<'_> {
    fn position(&self, block: Id) -> Position {
        let index = self.dominators.cfg().index(block);
        index.map_or(Position::default(), |index| self.positions[index])
    }

    fn check_header(&self, header: Id) -> Checked {
        let dominates = |a, b| self.dominators.dominates(a, b);
        let cfg = self.dominators.cfg();
        if !cfg.is_reachable(header) {
            let target = self.module.continue_target(header).unwrap_or_default();
            ensure!(
                !cfg.is_reachable(target),
                ContinueOfUnreachableLoop { target }
            );
            return Ok(());
        }
        let merge = self.module.merge_block(header).unwrap_or_default();
        ensure!(
            merge != header && dominates(header, merge),
            MergeNotDominated { merge }
        );
        let Some(target) = self.module.continue_target(header) else {
            return Ok(());
        };
        let Some(&latch) = self.latches.get(&header) else {
            return fault!(NoBackEdge);
        };
        ensure!(dominates(header, target), ContinueNotDominated { target });
        ensure!(
            dominates(target, latch),
            BackEdgeNotDominated { target, latch }
        );
        ensure!(
            target != header || latch == header || dominates(merge, latch),
            ContinueIsHeader { latch }
        );
        Ok(())
    }

    /// Finds the position of `block` from that of its immediate dominator.
    fn place(&mut self, block: Id) {
        let module = self.module;
        let parent = self.dominators.parent(block).unwrap_or_default();
        let above = self.position(parent);
        let continues = module.continue_target(parent) == Some(block);
        let (around, case) = if continues || module.merge_block(parent) == Some(block) {
            (above.before_header, above.case)
        } else if module.op(module.terminator(parent)) == Op::Switch {
            (above.inner, block)
        } else {
            (above.inner, above.case)
        };
        let before_header = match continues {
            true => self.open(ConstructKind::Continue, block, parent, around),
            false => around,
        };
        let kind = match module.continue_target(block) {
            Some(target) if target == block => ConstructKind::Continue,
            Some(_) => ConstructKind::Loop,
            None if module.op(module.terminator(block)) == Op::Switch => ConstructKind::Switch,
            None => ConstructKind::Selection,
        };
        let inner = match module.merge_block(block) {
            Some(_) => self.open(kind, block, block, before_header),
            None => before_header,
        };
        if let Some(index) = self.dominators.cfg().index(block) {
            self.positions[index] = Position {
                around,
                before_header,
                inner,
                case,
                origin: self.dominators.span(block).start,
            };
        }
    }

    fn find_origins(&mut self, branches: &Cfg) {
        for &from in self.dominators.cfg().reverse_postorder() {
            let origin = self.position(from).origin;
            for index in branches
                .successors(from)
                .filter_map(|to| branches.index(to))
            {
                let to = &mut self.positions[index];
                to.origin = to.origin.min(origin);
            }
        }
    }

    fn open(&mut self, kind: ConstructKind, entry: Id, header: Id, outer: usize) -> usize {
        let merge = self.module.merge_block(header).unwrap_or_default();
        let mut new = Construct {
            kind,
            entry,
            header,
            merge,
            ..self.constructs[outer]
        };
        match kind {
            ConstructKind::Switch => new.switch_merge = merge,
            ConstructKind::Loop => {
                let target = self.module.continue_target(header).unwrap_or_default();
                (new.switch_merge, new.loop_merge, new.continue_target) = (Id::NONE, merge, target);
            }
            ConstructKind::Continue => {
                (new.switch_merge, new.loop_merge, new.continue_target) = Default::default();
                new.latch = self.latches.get(&header).copied().unwrap_or_default();
            }
            ConstructKind::Function | ConstructKind::Selection => {}
        }
        self.constructs.push(new);
        self.constructs.len() - 1
    }

    fn contains(&self, construct: &Construct, block: Id) -> bool {
        let under = |root| self.dominators.dominates(root, block);
        match construct.kind {
            ConstructKind::Function => true,
            ConstructKind::Selection | ConstructKind::Switch => {
                under(construct.entry) && !under(construct.merge)
            }
            ConstructKind::Loop => {
                under(construct.entry)
                    && !under(construct.merge)
                    && !under(construct.continue_target)
            }
            ConstructKind::Continue => {
                under(construct.entry) && (block == construct.latch || !under(construct.latch))
            }
        }
    }

    fn check_edges(&self, from: Id, branches: &Cfg, fallthroughs: &mut Fallthroughs) -> Checked {
        let position = self.position(from);
        let inner = &self.constructs[position.inner];
        ensure!(
            inner.latch.is_none() || branches.successors(from).len() > 0,
            BackEdgeNotReached { latch: inner.latch }
        );
        for to in branches.successors(from) {
            if !self.contains(inner, to) {
                self.check_exit(inner, from, to)?;
            } else if inner.kind == ConstructKind::Switch
                && from != inner.header
                // Code that its case cannot reach does not fall through.
                && position.origin <= self.dominators.span(position.case).start
                && !self.dominators.dominates(position.case, to)
            {
                fallthroughs.add(position.case, to)?;
            }
            self.check_entry(from, to)?;
        }
        Ok(())
    }

    fn check_exit(&self, inner: &Construct, from: Id, to: Id) -> Checked {
        if inner.kind == ConstructKind::Continue {
            ensure!(
                from == inner.latch && (to == inner.header || to == inner.merge),
                ContinueExit {
                    target: to,
                    construct: inner.entry
                }
            );
            return Ok(());
        }
        let exits = [
            inner.merge,
            inner.switch_merge,
            inner.loop_merge,
            inner.continue_target,
        ];
        ensure!(
            exits.contains(&to),
            ConstructExit {
                target: to,
                construct: inner.entry
            }
        );
        Ok(())
    }

    fn check_entry(&self, from: Id, to: Id) -> Checked {
        let position = self.position(to);
        let around = &self.constructs[position.around];
        ensure!(
            self.contains(around, from),
            ConstructEntry {
                target: to,
                construct: around.entry
            }
        );
        if position.before_header != position.around {
            let header = self.constructs[position.before_header].header;
            let body = &self.constructs[self.position(header).inner];
            ensure!(
                self.contains(body, from) || self.dominators.dominates(to, from),
                ContinueFromOutside { target: to, header }
            );
        }
        Ok(())
    }
}
