//! Conditional constant propagation, after Wegman and Zadeck.
//!
//! A block is evaluated when an edge first reaches it, and so after all that dominate it. A value
//! therefore starts as a constant or as varying, and the only later change is that a constant
//! becomes varying. Only constants are stored.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::evaluate::{evaluate, is_foldable};
use super::folded::Folded;
use super::policy::{Policy, RuleSet};
use crate::grammar::Op;
use crate::ir::{Editor, Id, Inst, Module, Use, View};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const PROPAGATE: Rewrite = Rewrite::new(
    "propagate-constant",
    "uses a constant for a value that has it on every path that can run",
);

pub(super) fn propagate(cx: &mut Context<'_>, function: Id) -> PassResult {
    let policy = Policy::new(cx.features(), RuleSet::Basic);
    for (id, constant) in Solver::solve(cx, policy, function) {
        let is_mentioned = cx.is_used(id) || cx.weak_uses(id).next().is_some();
        if let Some(inst) = cx.def(id).filter(|_| is_mentioned) {
            cx.rewrite(PROPAGATE, inst, |edit| retire(edit, id, &constant))?;
        }
    }
    Ok(())
}

/// Leaves the instruction of `id` without any mention, for dead-code elimination to take.
fn retire(edit: &mut Editor<'_>, id: Id, constant: &Folded) {
    let value = constant.declare(edit);
    edit.replace_uses(id, value);
    let annotations = edit
        .weak_uses(id)
        .map(|used| used.user)
        .filter(|&user| matches!(edit.op(user), Op::Name | Op::Decorate));
    for annotation in annotations.collect::<SmallVec<[Inst; 2]>>() {
        edit.remove(annotation);
    }
}

/// The edges that can be taken from an evaluated block.
#[derive(Clone, Copy, PartialEq)]
enum LiveEdges {
    /// Its terminator is still to come.
    Pending,
    Only(Id),
    All,
}

struct Solver<'a> {
    module: &'a Module,
    policy: Policy,
    constants: FxHashMap<Id, Folded>,
    /// Every value that was a constant at first, in the order of evaluation.
    candidates: Vec<Id>,
    evaluated: FxHashMap<Id, LiveEdges>,
    reached: Vec<Id>,
    /// Values that became varying, whose users have not heard of it yet.
    demoted: Vec<Id>,
}

impl Solver<'_> {
    fn solve(module: &Module, policy: Policy, function: Id) -> Vec<(Id, Folded)> {
        let mut solver = Solver {
            module,
            policy,
            constants: FxHashMap::default(),
            candidates: Vec::new(),
            evaluated: FxHashMap::default(),
            reached: module.entry_block(function).into_iter().collect(),
            demoted: Vec::new(),
        };
        loop {
            if let Some(id) = solver.demoted.pop() {
                module.uses(id).for_each(|used| solver.reconsider(used));
            } else if let Some(block) = solver.reached.pop() {
                solver.evaluate_block(block);
            } else {
                return solver
                    .candidates
                    .iter()
                    .filter_map(|id| solver.constants.remove_entry(id))
                    .collect();
            }
        }
    }

    fn known(&self, id: Id) -> Option<Folded> {
        Folded::of(self.module, id).or_else(|| self.constants.get(&id).cloned())
    }

    fn can_take(&self, from: Id, to: Id) -> bool {
        self.evaluated
            .get(&from)
            .is_some_and(|&exits| exits == LiveEdges::All || exits == LiveEdges::Only(to))
    }

    fn evaluate_block(&mut self, block: Id) {
        if self.evaluated.contains_key(&block) {
            return;
        }
        self.evaluated.insert(block, LiveEdges::Pending);
        let module = self.module;
        for inst in module.block(block) {
            let value = match module.op(inst) {
                Op::Phi => self.merge_inputs(inst, block),
                op if is_foldable(op) => evaluate(module, &self.policy, inst, |id| self.known(id)),
                _ => None,
            };
            if let Some(value) = value {
                self.constants.insert(module.result(inst), value);
                self.candidates.push(module.result(inst));
            }
        }
        self.follow_exits(block);
    }

    fn merge_inputs(&self, phi: Inst, block: Id) -> Option<Folded> {
        let mut inputs = self
            .module
            .phi_inputs(phi)
            .filter(|&(_, parent)| self.can_take(parent, block));
        let first = self.known(inputs.next()?.0)?;
        inputs
            .all(|(input, _)| self.equals(input, &first))
            .then_some(first)
    }

    fn equals(&self, id: Id, constant: &Folded) -> bool {
        self.known(id)
            .is_some_and(|value| value.same_value(constant, self.module))
    }

    fn exits(&self, terminator: Inst) -> Option<Id> {
        let bits = |id| self.known(id)?.lanes(self.module)?.uniform();
        match self.module.view(terminator) {
            View::BranchConditional {
                condition,
                if_true,
                if_false,
            } => Some(if bits(condition)? != 0 {
                if_true
            } else {
                if_false
            }),
            View::Switch { selector, default } => {
                let selector = bits(selector)?;
                let case = self
                    .module
                    .switch_cases(terminator)
                    .find(|&(value, _)| value == selector);
                Some(case.map_or(default, |(_, target)| target))
            }
            _ => None,
        }
    }

    fn follow_exits(&mut self, block: Id) {
        let module = self.module;
        let only = self.exits(module.terminator(block));
        let exits = only.map_or(LiveEdges::All, LiveEdges::Only);
        if self.evaluated.insert(block, exits) == Some(exits) {
            return;
        }
        self.reached.extend(
            module
                .successors(block)
                .filter(|&target| only.is_none_or(|only| only == target)),
        );
        for used in module
            .uses(block)
            .filter(|used| module.op(used.user) == Op::Phi)
        {
            self.reconsider(used);
        }
    }

    /// Checks one operand of a user again. Of a phi, that is the pair which holds the operand.
    fn reconsider(&mut self, used: Use) {
        let (module, user) = (self.module, used.user);
        let Some(block) = module.block_of(user) else {
            return;
        };
        let result = module.result(user);
        if module.op(user).is_branch() && self.evaluated.contains_key(&block) {
            return self.follow_exits(block);
        }
        let Some(assumed) = self.constants.get(&result) else {
            return;
        };
        let holds = if let Some((value, parent)) = module.phi_input_of(used) {
            !self.can_take(parent, block) || self.equals(value, assumed)
        } else {
            evaluate(module, &self.policy, user, |id| self.known(id))
                .is_some_and(|value| value.same_value(assumed, module))
        };
        if !holds {
            self.constants.remove(&result);
            self.demoted.push(result);
        }
    }
}
