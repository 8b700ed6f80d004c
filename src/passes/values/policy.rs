//! What a module's capabilities and an instruction's decorations allow a rewrite to assume.

use crate::eval::Scalar;
use crate::grammar::{Capability, Decoration, FPFastMathMode, Op};
use crate::ir::{Inst, Module, Section};

/// How far a floating-point instruction may be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Latitude {
    /// Not at all: it is `NoContraction`, or does not round as `eval` does.
    Opaque,
    /// It may be evaluated, as IEEE 754 defines it.
    Exact,
    /// It may be treated as real arithmetic, without NaNs, infinities or signed zeros.
    Real,
}

/// Which rewrites a pass makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// Those that the `spirv-opt` flag of the same name stands for.
    Flag,
    /// Every one that makes a shader smaller.
    Full,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    pub reach: Reach,
    floats: Latitude,
    int8: bool,
    int16: bool,
    float16: bool,
}

impl Policy {
    pub fn new(module: &Module, reach: Reach) -> Policy {
        let mut policy = Policy {
            reach,
            floats: Latitude::Real,
            int8: false,
            int16: false,
            float16: false,
        };
        let capabilities = module
            .section(Section::Capabilities)
            .filter(|&inst| module.op(inst) == Op::Capability);
        for capability in capabilities
            .filter_map(|inst| module.literal(inst, 0))
            .map(Capability)
        {
            policy.floats = policy.floats.min(latitude_under(capability));
            policy.int8 |= capability == Capability::Int8;
            policy.int16 |= capability == Capability::Int16;
            policy.float16 |= capability == Capability::Float16;
        }
        policy
    }

    #[inline]
    pub fn latitude(&self, module: &Module, inst: Inst) -> Latitude {
        let result = module.result(inst);
        if self.floats == Latitude::Opaque || !module.is_decorated(result) {
            return self.floats;
        }
        let stated = module.decorations(result).filter_map(|found| {
            match (found.decoration, found.arguments) {
                (Decoration::FPFastMathMode, &[mode]) => Some(latitude_of(FPFastMathMode(mode))),
                (
                    Decoration::NoContraction
                    | Decoration::FPRoundingMode
                    | Decoration::SaturatedConversion,
                    _,
                ) => Some(Latitude::Opaque),
                _ => None,
            }
        });
        stated.min().unwrap_or(self.floats)
    }

    /// Whether the module may hold constants of `scalar`. The storage capabilities allow none.
    pub fn allows_constants(&self, scalar: Scalar) -> bool {
        match scalar {
            Scalar::I8 => self.int8,
            Scalar::I16 => self.int16,
            Scalar::F16 => self.float16,
            _ => true,
        }
    }
}

/// A float control counts for the whole module, since entry points share functions.
fn latitude_under(capability: Capability) -> Latitude {
    match capability {
        Capability::RoundingModeRTZ
        | Capability::DenormFlushToZero
        | Capability::RoundToInfinityINTEL
        | Capability::FloatingPointModeINTEL
        | Capability::FunctionFloatControlINTEL => Latitude::Opaque,
        Capability::Kernel
        | Capability::SignedZeroInfNanPreserve
        | Capability::DenormPreserve
        | Capability::RoundingModeRTE
        | Capability::FloatControls2 => Latitude::Exact,
        _ => Latitude::Real,
    }
}

fn latitude_of(mode: FPFastMathMode) -> Latitude {
    use FPFastMathMode as Mode;
    let real = Mode::NotNaN
        | Mode::NotInf
        | Mode::NSZ
        | Mode::AllowRecip
        | Mode::AllowContract
        | Mode::AllowReassoc;
    if mode.contains(Mode::Fast) || mode.contains(real) {
        Latitude::Real
    } else {
        Latitude::Exact
    }
}
