//! Applies the rules to a function until none fits.
//!
//! One walk in dominance order sees each operand before its users, except at phis. Only those, and
//! what follows from their changes, go through the worklist.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::policy::{Policy, RuleSet};
use super::rules::{self, Site};
use super::term::Term;
use crate::analysis::Dominators;
use crate::grammar::Op;
use crate::ir::{Id, Inst};
use crate::passes::{Context, PassResult, Rewrite};

/// How often one instruction is rewritten in one visit. Only a malformed module gets near it.
const MAX_STEPS: usize = 16;

/// How many second visits each first one pays for, which keeps the pass linear.
const REVISITS: usize = 8;

pub(super) fn simplify(cx: &mut Context<'_>, function: Id) -> PassResult {
    let mut simplifier = Simplifier::new(cx, function, RuleSet::Basic);
    let dominators = simplifier.dominators.clone();
    let mut insts = Vec::new();
    for &block in dominators.cfg().reverse_postorder() {
        insts.extend(cx.block(block));
        for inst in insts.drain(..) {
            simplifier.visit(cx, inst)?;
        }
    }
    simplifier.drain(cx).map(drop)
}

pub(super) struct Simplifier {
    pub policy: Policy,
    pub dominators: Rc<Dominators>,
    worklist: Vec<Inst>,
    queued: FxHashSet<Inst>,
    is_draining: bool,
    budget: usize,
}

impl Simplifier {
    pub fn new(cx: &Context<'_>, function: Id, rules: RuleSet) -> Simplifier {
        Simplifier {
            policy: Policy::new(cx.features(), rules),
            dominators: cx.dominators(function),
            worklist: Vec::new(),
            queued: FxHashSet::default(),
            is_draining: false,
            budget: 0,
        }
    }

    /// Simplifies `inst` as far as the rules go. It may be gone afterwards.
    pub fn visit(&mut self, cx: &mut Context<'_>, inst: Inst) -> PassResult {
        if !self.is_draining {
            self.budget += REVISITS;
        }
        for _ in 0..MAX_STEPS {
            if !cx.is_live(inst) {
                break;
            }
            let site = Site::new(cx, &self.policy, inst);
            let Some((rewrite, term)) = rules::find(&site, |rewrite| cx.is_enabled(rewrite)) else {
                break;
            };
            self.apply(cx, rewrite, inst, term)?;
        }
        Ok(())
    }

    /// Puts `term` in the place of `inst`, and tells whether the rewrite is enabled.
    pub fn apply(
        &mut self,
        cx: &mut Context<'_>,
        rewrite: Rewrite,
        inst: Inst,
        term: Term,
    ) -> PassResult<bool> {
        // The walk has yet to reach every user that is not a phi.
        let is_draining = self.is_draining;
        for user in cx
            .users(cx.result(inst))
            .filter(|&user| is_draining || cx.op(user) == Op::Phi)
        {
            self.enqueue(user);
        }
        let previous = cx.previous(inst);
        let removes_unused = self.policy.rules == RuleSet::Full;
        let applied = cx.rewrite(rewrite, inst, |edit| {
            let operands: SmallVec<[Id; 4]> =
                edit.id_operands(inst).filter(|_| removes_unused).collect();
            term.replace(edit, inst);
            if edit.is_live(inst) {
                let earlier =
                    std::iter::successors(edit.previous(inst), |&inst| edit.previous(inst));
                earlier
                    .take_while(|&added| Some(added) != previous)
                    .for_each(|added| self.enqueue(added));
            }
            operands
                .into_iter()
                .for_each(|id| edit.remove_if_unused(id));
        })?;
        Ok(applied.is_some())
    }

    pub fn enqueue(&mut self, inst: Inst) {
        if self.queued.insert(inst) {
            self.worklist.push(inst);
        }
    }

    /// Visits what the walk left to do, and tells whether that changed anything.
    pub fn drain(&mut self, cx: &mut Context<'_>) -> PassResult<bool> {
        let before = cx.clock();
        self.is_draining = true;
        while !self.worklist.is_empty() && self.budget > 0 {
            for inst in std::mem::take(&mut self.worklist) {
                self.queued.remove(&inst);
                self.budget = self.budget.saturating_sub(1);
                // In an unreachable block, a value may depend on itself.
                if cx
                    .block_of(inst)
                    .is_some_and(|block| self.dominators.cfg().is_reachable(block))
                {
                    self.visit(cx, inst)?;
                }
            }
        }
        self.is_draining = false;
        Ok(cx.clock() != before)
    }
}
