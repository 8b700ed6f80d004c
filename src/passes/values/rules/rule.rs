//! One identity: its name, where it may fit, and how to find it.

use super::Site;
use super::operand_hints::OperandHints;
use crate::analysis::Law;
use crate::grammar::Op;
use crate::passes::Rewrite;
use crate::passes::values::policy::RuleSet;
use crate::passes::values::term::Term;

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub rewrite: Rewrite,
    pub opcodes: Opcodes,
    pub find: fn(&Site<'_>) -> Option<Term>,
    pub law: Law,
    pub set: RuleSet,
    /// It cannot fit unless one of these holds.
    pub hints: OperandHints,
}

#[derive(Clone, Copy)]
pub(super) enum Opcodes {
    These(&'static [Op]),
    Where(fn(Op) -> bool),
}

/// A rule that holds for every operand, of any type.
pub(super) const fn rule(
    name: &'static str,
    summary: &'static str,
    opcodes: &'static [Op],
    find: fn(&Site<'_>) -> Option<Term>,
) -> Rule {
    Rule {
        rewrite: Rewrite::new(name, summary),
        opcodes: Opcodes::These(opcodes),
        find,
        law: Law::Exact,
        set: RuleSet::Basic,
        hints: OperandHints::ALWAYS,
    }
}

impl Rule {
    /// For a rule that holds for floats only where they obey `law`.
    pub const fn by(self, law: Law) -> Rule {
        Rule { law, ..self }
    }

    pub const fn when(self, hints: OperandHints) -> Rule {
        Rule { hints, ..self }
    }

    /// For a rule on a whole class of opcodes.
    pub const fn on(self, accepts: fn(Op) -> bool) -> Rule {
        Rule {
            opcodes: Opcodes::Where(accepts),
            ..self
        }
    }

    /// For a rule that only pays once the instructions that it leaves unused are removed.
    pub const fn full(self) -> Rule {
        Rule {
            set: RuleSet::Full,
            ..self
        }
    }

    pub fn fits(&self, op: Op) -> bool {
        match self.opcodes {
            Opcodes::These(opcodes) => opcodes.contains(&op),
            Opcodes::Where(accepts) => accepts(op),
        }
    }
}
