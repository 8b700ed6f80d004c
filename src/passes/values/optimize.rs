//! One walk over the dominator tree that simplifies, numbers and forwards values together.

use smallvec::smallvec;

use super::conditions::KnownConditions;
use super::hoist::common_home;
use super::lanes::Lanes;
use super::numbering::{self, DominanceScope, EarlierValue, ValueTable};
use super::policy::RuleSet;
use super::rules::{CHOOSE_UNDEFINED, Site};
use super::simplify::Simplifier;
use super::term::Term;
use crate::analysis::may_be_poison;
use crate::grammar::Op;
use crate::ir::{At, Id, Inst, Module};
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
    let mut walk = ValueWalk {
        simplifier: Simplifier::new(cx, function, RuleSet::Full),
        table: ValueTable::new(cx),
        conditions: KnownConditions::default(),
    };
    for _ in 0..MAX_WALKS {
        walk.run(cx)?;
        if !walk.simplifier.drain(cx)? {
            break;
        }
    }
    Ok(())
}

struct ValueWalk {
    simplifier: Simplifier,
    table: ValueTable,
    conditions: KnownConditions,
}

impl ValueWalk {
    fn run(&mut self, cx: &mut Context<'_>) -> PassResult {
        self.table.clear();
        self.conditions = KnownConditions::default();
        let dominators = self.simplifier.dominators.clone();
        let mut insts = Vec::new();
        for (position, &block) in dominators.preorder().iter().enumerate() {
            let scope = DominanceScope {
                position,
                end: dominators.span(block).end,
            };
            self.conditions
                .enter_block(cx, dominators.cfg(), block, scope);
            insts.extend(cx.block(block));
            for inst in insts.drain(..) {
                self.visit(cx, inst, block, scope)?;
            }
        }
        Ok(())
    }

    fn visit(
        &mut self,
        cx: &mut Context<'_>,
        inst: Inst,
        block: Id,
        scope: DominanceScope,
    ) -> PassResult {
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
            _ if self.conditions.any() => {
                Some((USE_BRANCH_FACT, self.under_conditions(module, inst)?))
            }
            _ => None,
        }
    }

    fn only_defined_input(&self, module: &Module, phi: Inst, block: Id) -> Option<Id> {
        let inputs = module.phi_inputs(phi).map(|(value, _)| value);
        let mut defined = inputs
            .clone()
            .filter(|&value| value != module.result(phi) && module.op_of(value) != Op::Undef);
        let first = defined.next()?;
        let is_candidate = defined.all(|value| value == first)
            && inputs.clone().any(|value| module.op_of(value) == Op::Undef);
        let is_available =
            |home| home != block && self.simplifier.dominators.dominates(home, block);
        let is_ready = is_candidate && module.defining_block(first).is_none_or(is_available);
        (is_ready && !may_be_poison(module, first)).then_some(first)
    }

    fn under_conditions(&self, module: &Module, inst: Inst) -> Option<Term> {
        let site = Site::new(module, &self.simplifier.policy, inst);
        let conditions = match site.opcode {
            Op::BranchConditional | Op::Select | Op::LogicalNot => 1,
            Op::LogicalAnd | Op::LogicalOr | Op::LogicalEqual | Op::LogicalNotEqual => 2,
            _ => return site.truth(self.conditions.decide(module, inst)?),
        };
        let mut operands = module.id_operands(inst).take(conditions).enumerate();
        operands.find_map(|(index, condition)| {
            let truth = self.conditions.truth(condition)?;
            let constant = Lanes::new(module, module.type_of(condition), smallvec![truth.into()])?;
            site.with_operand(index, constant.into())
        })
    }

    fn number(
        &mut self,
        cx: &mut Context<'_>,
        inst: Inst,
        block: Id,
        scope: DominanceScope,
    ) -> PassResult {
        match self.table.enter(cx, inst, scope) {
            Some(EarlierValue::InScope(earlier)) => {
                let (rewrite, value) = (numbering::rewrite_for(cx, inst), cx.result(earlier));
                self.simplifier
                    .apply(cx, rewrite, inst, value.into())
                    .map(drop)
            }
            Some(EarlierValue::Elsewhere(earlier))
                if !numbering::gives_image_or_sampler(cx, inst) =>
            {
                self.hoist(cx, earlier, inst, block)
            }
            _ => Ok(()),
        }
    }

    /// Merges two equal instructions, neither of which dominates the other, in a block above both.
    fn hoist(&mut self, cx: &mut Context<'_>, earlier: Inst, later: Inst, block: Id) -> PassResult {
        let Some(home) = cx
            .block_of(earlier)
            .and_then(|other| common_home(cx, &self.simplifier.dominators, later, [other, block]))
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
                DominanceScope {
                    position: span.start,
                    end: span.end,
                },
            );
        }
        Ok(())
    }
}
