//! Which rewrites a pass may make: those that its flag stands for and that the module allows.

use std::rc::Rc;

use crate::analysis::{Features, FloatRules};
use crate::eval::Scalar;
use crate::ir::{Inst, Module};

/// Which rules a pass applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RuleSet {
    /// Those that the `spirv-opt` flag of the same name stands for.
    Basic,
    /// Every one that makes a shader smaller.
    Full,
}

#[derive(Debug)]
pub(super) struct Policy {
    pub rules: RuleSet,
    features: Rc<Features>,
}

impl Policy {
    pub fn new(features: Rc<Features>, rules: RuleSet) -> Policy {
        Policy { rules, features }
    }

    #[inline]
    pub fn float_rules(&self, module: &Module, inst: Inst) -> FloatRules {
        self.features.float_rules(module, inst)
    }

    /// Whether the module may hold constants of `scalar`.
    pub fn allows_constants(&self, scalar: Scalar) -> bool {
        self.features.computes_with(scalar.into(), scalar.width())
    }
}
