//! How far floating-point arithmetic may be rewritten, by capabilities and decorations.

use super::invariance::may_feed_invariant;
use crate::grammar::{Capability, Decoration, FPFastMathMode};
use crate::ir::{Inst, Module};

/// How far a floating-point instruction may be rewritten. Later variants allow more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FloatRules {
    /// Not at all: it is `NoContraction`, or does not round as `eval` does.
    Opaque,
    /// It may be evaluated, as IEEE 754 defines it.
    Exact,
    /// It may be regrouped, and need not keep NaNs, infinities or the sign of zero.
    Associative,
    /// It may be treated as real arithmetic, in which products distribute too.
    Real,
}

/// What a rewrite takes for granted. Integers obey all of them, and later variants ask for more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Law {
    /// Nothing: it holds for every float.
    Exact,
    /// That there are no NaNs or infinities, and that zeros are alike.
    Finite,
    /// That it does not matter where the rounding happens.
    Associative,
    Distributive,
}

impl FloatRules {
    /// Whether `inst`, whose rules these are, may be rewritten by `law`.
    pub(crate) fn allow(self, law: Law, module: &Module, inst: Inst) -> bool {
        let needed = match law {
            Law::Exact => return true,
            Law::Finite | Law::Associative => FloatRules::Associative,
            Law::Distributive => FloatRules::Real,
        };
        self >= needed && (law == Law::Finite || !may_feed_invariant(module, module.result(inst)))
    }

    /// The rules for `inst`, in a module whose `default` rules are those.
    #[inline]
    pub(super) fn of(module: &Module, default: FloatRules, inst: Inst) -> FloatRules {
        let result = module.result(inst);
        if default == FloatRules::Opaque || !module.is_decorated(result) {
            return default;
        }
        let stated = module.decorations(result).filter_map(|found| {
            match (found.decoration, found.arguments) {
                (Decoration::FPFastMathMode, &[mode]) => Some(in_mode(FPFastMathMode(mode))),
                (
                    Decoration::NoContraction
                    | Decoration::FPRoundingMode
                    | Decoration::SaturatedConversion,
                    _,
                ) => Some(FloatRules::Opaque),
                _ => None,
            }
        });
        stated.min().unwrap_or(default)
    }

    /// The rules for undecorated instructions in a module that declares `capabilities`. A float
    /// control counts for the whole module, since entry points share functions.
    pub(super) fn under(capabilities: &[Capability]) -> FloatRules {
        let rules = capabilities.iter().map(|&capability| match capability {
            Capability::RoundingModeRTZ
            | Capability::DenormFlushToZero
            | Capability::RoundToInfinityINTEL
            | Capability::FloatingPointModeINTEL
            | Capability::FunctionFloatControlINTEL => FloatRules::Opaque,
            Capability::Kernel
            | Capability::SignedZeroInfNanPreserve
            | Capability::DenormPreserve
            | Capability::RoundingModeRTE
            | Capability::FloatControls2 => FloatRules::Exact,
            _ => FloatRules::Real,
        });
        rules.min().unwrap_or(FloatRules::Real)
    }
}

fn in_mode(mode: FPFastMathMode) -> FloatRules {
    use FPFastMathMode as Mode;
    let associative = Mode::NotNaN
        | Mode::NotInf
        | Mode::NSZ
        | Mode::AllowRecip
        | Mode::AllowContract
        | Mode::AllowReassoc;
    if mode.contains(Mode::Fast) || mode.contains(associative | Mode::AllowTransform) {
        FloatRules::Real
    } else if mode.contains(associative) {
        FloatRules::Associative
    } else {
        FloatRules::Exact
    }
}
