//! How far floating-point arithmetic may be rewritten, by capabilities and decorations.

use crate::grammar::{Capability, Decoration, FPFastMathMode};
use crate::ir::{Inst, Module};

/// How far a floating-point instruction may be rewritten. Later variants allow more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FloatRules {
    /// Not at all: it is `NoContraction`, or does not round as `eval` does.
    Opaque,
    /// It may be evaluated, as IEEE 754 defines it.
    Exact,
    /// It may be treated as real arithmetic, without NaNs, infinities or signed zeros.
    Real,
}

impl FloatRules {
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
    let real = Mode::NotNaN
        | Mode::NotInf
        | Mode::NSZ
        | Mode::AllowRecip
        | Mode::AllowContract
        | Mode::AllowReassoc;
    if mode.contains(Mode::Fast) || mode.contains(real) {
        FloatRules::Real
    } else {
        FloatRules::Exact
    }
}
