//! One walk over the dominator tree that simplifies, numbers and forwards values together.

use super::facts::Facts;
use super::numbering::{self, Match, Scope, Table};
use super::policy::Reach;
use super::rules::Site;
use super::rules::names::CHOOSE_UNDEFINED;
use super::simplify::Simplifier;
use super::term::Term;
use crate::grammar::Op;
use crate::ir::{At, Effect, Id, Inst, Module, Type, View};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const USE_BRANCH_FACT: Rewrite = Rewrite::new(
    "use-branch-fact",
    "evaluates a condition that a dominating branch has decided",
);
pub(super) const HOIST: Rewrite = Rewrite::new(
    "hoist-common-value",
    "computes once, before a branch, what is computed on two paths after it",
);
pub(super) const SHARE_UNDEFINED: Rewrite = Rewrite::new(
    "share-undefined",
    "uses a global OpUndef in place of a local one",
);

/// A change to a phi can make values equal that the walk has passed. This many walks catch nearly all.
const MAX_WALKS: usize = 3;

pub(super) fn optimize(cx: &mut Context<'_>, function: Id) -> PassResult {
    let mut walk = Walk {
        simplifier: Simplifier::new(cx, function, Reach::Full),
        table: Table::default(),
        facts: Facts::default(),
    };
    for _ in 0..MAX_WALKS {
        walk.run(cx)?;
        if !walk.simplifier.drain(cx)? {
            break;
        }
    }
    Ok(())
}

struct Walk {
    simplifier: Simplifier,
    table: Table,
    facts: Facts,
}

impl Walk {
    fn run(&mut self, cx: &mut Context<'_>) -> PassResult {
        self.table.clear();
        self.facts = Facts::default();
        let dominators = self.simplifier.dominators.clone();
        let mut insts = Vec::new();
        for (position, &block) in dominators.preorder().iter().enumerate() {
            let scope = Scope {
                position,
                end: dominators.span(block).end,
            };
            self.facts.enter_block(cx, dominators.cfg(), block, scope);
            insts.extend(cx.block(block));
            for inst in insts.drain(..) {
                self.visit(cx, inst, block, scope)?;
            }
        }
        Ok(())
    }

    fn visit(&mut self, cx: &mut Context<'_>, inst: Inst, block: Id, scope: Scope) -> PassResult {
        if cx.is_live(inst)
            && let Some((rewrite, term)) = self.in_context(cx, inst, block)
            && let Some(term) = term.fitted_to(cx, inst)
        {
            self.simplifier.apply(cx, rewrite, inst, term)?;
        }
        self.simplifier.visit(cx, inst)?;
        if cx.is_live(inst) {
            self.number(cx, inst, block, scope)?;
        }
        Ok(())
    }

    /// A simplification that depends on where `inst` stands.
    fn in_context(&self, module: &Module, inst: Inst, block: Id) -> Option<(Rewrite, Term)> {
        match module.op(inst) {
            Op::Undef if !module.is_decorated(module.result(inst)) => {
                Some((SHARE_UNDEFINED, Term::Undef(module.result_type(inst))))
            }
            Op::Phi => Some((
                CHOOSE_UNDEFINED,
                self.only_defined_input(module, inst, block)?.into(),
            )),
            _ if self.facts.any() => Some((USE_BRANCH_FACT, self.with_facts(module, inst)?)),
            _ => None,
        }
    }

    fn only_defined_input(&self, module: &Module, phi: Inst, block: Id) -> Option<Id> {
        let inputs = module.ids(phi, 0).pairs().map(|(value, _)| value);
        let mut defined = inputs
            .clone()
            .filter(|&value| value != module.result(phi) && module.op_of(value) != Op::Undef);
        let first = defined.next()?;
        let is_candidate = defined.all(|value| value == first)
            && inputs.clone().any(|value| module.op_of(value) == Op::Undef);
        let is_available =
            |home| home != block && self.simplifier.dominators.dominates(home, block);
        (is_candidate && module.defining_block(first).is_none_or(is_available)).then_some(first)
    }

    fn with_facts(&self, module: &Module, inst: Inst) -> Option<Term> {
        let site = Site::new(module, &self.simplifier.policy, inst);
        let conditions = match site.opcode {
            Op::BranchConditional | Op::Select | Op::LogicalNot => 1,
            Op::LogicalAnd | Op::LogicalOr | Op::LogicalEqual | Op::LogicalNotEqual => 2,
            _ => return site.truth(self.facts.decide(module, inst)?),
        };
        (0..conditions).find_map(|index| {
            let condition = module.id(inst, index);
            let truth = self.facts.truth(condition)?;
            let constant = super::lanes::Lanes::new(
                module,
                module.type_of(condition),
                smallvec::smallvec![truth.into()],
            )?;
            site.with_operand(index, constant.into())
        })
    }

    fn number(
        &mut self,
        cx: &mut Context<'_>,
        inst: Inst,
        block: Id,
        mut scope: Scope,
    ) -> PassResult {
        let is_handle = numbering::is_handle(cx, inst);
        if is_handle {
            scope.end = scope.position + 1;
        }
        match self.table.enter(cx, inst, scope) {
            Some(Match::InScope(earlier)) => {
                let (rewrite, value) = (numbering::rewrite_for(cx, inst), cx.result(earlier));
                self.simplifier
                    .apply(cx, rewrite, inst, value.into())
                    .map(drop)
            }
            Some(Match::Elsewhere(earlier)) if !is_handle => self.hoist(cx, earlier, inst, block),
            _ => Ok(()),
        }
    }

    /// Merges two equal instructions, neither of which dominates the other, in a block above both.
    fn hoist(&mut self, cx: &mut Context<'_>, earlier: Inst, later: Inst, block: Id) -> PassResult {
        let Some(home) = cx
            .block_of(earlier)
            .and_then(|other| self.common_home(cx, later, other, block))
        else {
            return Ok(());
        };
        let hoisted = cx.rewrite(HOIST, later, |edit| {
            edit.move_to(earlier, At::Before(edit.before_exit(home)));
            edit.replace_with(later, edit.result(earlier));
        })?;
        if hoisted.is_some() {
            let span = self.simplifier.dominators.span(home);
            self.table.enter(
                cx,
                earlier,
                Scope {
                    position: span.start,
                    end: span.end,
                },
            );
        }
        Ok(())
    }

    /// Where `inst` can be computed for blocks `a` and `b`, without more work on any path.
    fn common_home(&self, module: &Module, inst: Inst, a: Id, b: Id) -> Option<Id> {
        /// How many dominators up a common one is sought.
        const MAX_HEIGHT: usize = 16;
        let dominators = &self.simplifier.dominators;
        let ancestors =
            std::iter::successors(dominators.parent(b), |&block| dominators.parent(block));
        let home = ancestors
            .take(MAX_HEIGHT)
            .find(|&block| dominators.dominates(block, a))?;
        let is_on_both_arms = || module.successors(home).all(|next| next == a || next == b);
        let is_free = is_fixed_address(module, module.result(inst));
        (is_free || cannot_fault(module, inst) && is_on_both_arms()).then_some(home)
    }
}

/// Whether `pointer` is a variable, or a constant offset from one, which takes no time to compute.
fn is_fixed_address(module: &Module, pointer: Id) -> bool {
    match module.view_of(pointer) {
        View::Variable { .. } => true,
        View::AccessChain { base, indices } if module.op_of(base) == Op::Variable => {
            // An index that is out of bounds may be harmless only because its path never runs.
            let step = |ty, index| {
                let index = module.constant_index(index)?;
                module
                    .member_count(ty)
                    .filter(|&count| u64::from(index) < count)?;
                module.member_type(ty, index)
            };
            module
                .pointee(base)
                .is_some_and(|ty| indices.iter().try_fold(ty, step).is_some())
        }
        _ => false,
    }
}

/// Whether `inst` is harmless on a path that would have ended before reaching it.
fn cannot_fault(module: &Module, inst: Inst) -> bool {
    match module.op(inst) {
        Op::Load => is_fixed_address(module, module.id(inst, 0)),
        Op::UDiv
        | Op::SDiv
        | Op::UMod
        | Op::SRem
        | Op::SMod
        | Op::VectorExtractDynamic
        | Op::VectorInsertDynamic => false,
        _ => {
            module.effect(inst) == Effect::Pure
                && !matches!(
                    module.ty(module.result_type(inst)),
                    Type::Pointer { .. } | Type::Other
                )
        }
    }
}
