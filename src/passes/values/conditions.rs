//! What the branches that lead to a block say about values in it.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::comparison::{Comparison, Order};
use super::numbering::DominanceScope;
use crate::analysis::Cfg;
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, View, ops};

/// How many operands of one condition's `&&`, `||` and `!` are looked at.
const MAX_TERMS: usize = 16;

/// Each fact holds up to a position of the walk over the dominator tree.
#[derive(Default)]
pub(super) struct KnownConditions {
    truths: FxHashMap<Id, (bool, usize)>,
    /// A comparison of two values that holds. The value with the lesser id comes first.
    relations: FxHashMap<(Id, Id), (Comparison, usize)>,
    position: usize,
    /// No fact holds from here on.
    horizon: usize,
}

impl KnownConditions {
    pub fn enter_block(&mut self, module: &Module, cfg: &Cfg, block: Id, scope: DominanceScope) {
        self.position = scope.position;
        let mut predecessors = cfg.predecessors(block);
        let (Some(parent), None) = (predecessors.next(), predecessors.next()) else {
            return;
        };
        if let View::BranchConditional {
            condition,
            if_true,
            if_false,
        } = module.view(module.terminator(parent))
            && if_true != if_false
        {
            self.horizon = self.horizon.max(scope.end);
            self.assume(module, condition, block == if_true, scope.end);
        }
    }

    fn assume(&mut self, module: &Module, condition: Id, truth: bool, end: usize) {
        let mut pending: SmallVec<[(Id, bool); 4]> = smallvec![(condition, truth)];
        for _ in 0..MAX_TERMS {
            let Some((condition, truth)) = pending.pop() else {
                return;
            };
            let Some(inst) = module
                .def(condition)
                .filter(|_| !module.is_constant(condition))
            else {
                continue;
            };
            if self.truth(condition).is_none() {
                self.truths.insert(condition, (truth, end));
            }
            match (module.op(inst), truth) {
                (Op::LogicalNot, _) => {
                    pending.extend(module.id_operands(inst).map(|id| (id, !truth)))
                }
                (Op::LogicalAnd, true) | (Op::LogicalOr, false) => {
                    pending.extend(module.id_operands(inst).map(|id| (id, truth)))
                }
                _ => {
                    if let Some((pair, comparison)) =
                        relation(module, inst).filter(|&(pair, _)| self.relation(pair).is_none())
                    {
                        self.relations.insert(
                            pair,
                            (
                                if truth {
                                    comparison
                                } else {
                                    comparison.negated()
                                },
                                end,
                            ),
                        );
                    }
                }
            }
        }
    }

    pub fn any(&self) -> bool {
        self.position < self.horizon
    }

    pub fn truth(&self, condition: Id) -> Option<bool> {
        self.truths
            .get(&condition)
            .filter(|&&(_, end)| self.position < end)
            .map(|&(truth, _)| truth)
    }

    fn relation(&self, pair: (Id, Id)) -> Option<Comparison> {
        self.relations
            .get(&pair)
            .filter(|&&(_, end)| self.position < end)
            .map(|&(comparison, _)| comparison)
    }

    /// The result of the comparison `inst`, if another of the same two values decides it.
    pub fn decide(&self, module: &Module, inst: Inst) -> Option<bool> {
        let (pair, asked) = relation(module, inst)?;
        let known = self.relation(pair)?;
        // Equality is the same in every order.
        let is_comparable = known.order == asked.order
            || known.less == known.greater
            || asked.less == asked.greater;
        let outcomes = [
            (known.less, asked.less),
            (known.equal, asked.equal),
            (known.greater, asked.greater),
            (known.unordered == Some(true), asked.unordered == Some(true)),
        ];
        Comparison::verdict(outcomes).filter(|_| is_comparable)
    }
}

fn relation(module: &Module, inst: Inst) -> Option<((Id, Id), Comparison)> {
    let comparison =
        Comparison::of(module.op(inst)).filter(|comparison| comparison.order != Order::Boolean)?;
    let ops::Binary { left: a, right: b } = module.get(inst)?;
    Some(if a <= b {
        ((a, b), comparison)
    } else {
        ((b, a), comparison.exchanged())
    })
}
