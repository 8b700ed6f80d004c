//! What an operation promises about the precision of its result.

use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};

#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub kind: Kind,
    /// The type of the first operand.
    pub operand: Scalar,
    pub result: Scalar,
    pub controls: Controls,
}

/// The guarantees that a module asks for beyond Vulkan's defaults.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Controls {
    /// The operation may be neither fused with others nor reordered.
    pub precise: bool,
    /// NaNs and infinities follow IEEE 754.
    pub specials: bool,
    pub signed_zero: bool,
    pub denormals: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The result is a function of the operands' bits.
    Bits,
    /// The same, and an operand of zero decides it alone.
    ZeroAbsorbs,
    /// The same, and an operand with every bit set decides it alone.
    OnesAbsorb,
    /// A sum or a difference of floats.
    Add,
    Multiply,
    Divide,
    Compare,
    /// A change of type that gives a float.
    Convert,
    /// A float function that is exact on exact operands.
    Piecewise,
    /// The same, and periodic.
    Fraction,
    /// A rounding that may go either way near a tie.
    Round,
    /// A function that is good to a few units in the last place of each operand and the result.
    Formula,
    /// The same, and periodic in the second operand.
    Modulo,
    /// A function for which Vulkan promises only eleven bits.
    Coarse,
    /// The same, and periodic.
    Trigonometric,
}

impl Kind {
    pub fn of_core(op: Op, operand: Scalar) -> Self {
        match op {
            Op::IMul | Op::BitwiseAnd | Op::LogicalAnd => Self::ZeroAbsorbs,
            Op::BitwiseOr | Op::LogicalOr => Self::OnesAbsorb,
            Op::FAdd | Op::FSub => Self::Add,
            Op::FMul => Self::Multiply,
            Op::FDiv => Self::Divide,
            Op::FMod | Op::FRem => Self::Modulo,
            Op::FConvert | Op::ConvertSToF | Op::ConvertUToF => Self::Convert,
            Op::QuantizeToF16 => Self::Round,
            Op::Bitcast => Self::Bits,
            _ if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => Self::Compare,
            _ if operand.is_float() => Self::Piecewise,
            _ => Self::Bits,
        }
    }

    #[rustfmt::skip]
    pub fn of_glsl(op: Glsl, operand: Scalar) -> Self {
        match op {
            Glsl::Sin | Glsl::Cos | Glsl::Tan => Self::Trigonometric,
            Glsl::Asin | Glsl::Acos | Glsl::Atan | Glsl::Atan2 | Glsl::Sinh | Glsl::Cosh
            | Glsl::Tanh | Glsl::Asinh | Glsl::Acosh | Glsl::Atanh => Self::Coarse,
            Glsl::Fract | Glsl::Modf | Glsl::ModfStruct => Self::Fraction,
            Glsl::Round | Glsl::PackUnorm4x8 | Glsl::PackSnorm4x8 | Glsl::PackUnorm2x16
            | Glsl::PackSnorm2x16 | Glsl::PackHalf2x16 => Self::Round,
            Glsl::RoundEven | Glsl::Trunc | Glsl::Floor | Glsl::Ceil | Glsl::FAbs | Glsl::FSign
            | Glsl::FMin | Glsl::FMax | Glsl::FClamp | Glsl::NMin | Glsl::NMax | Glsl::NClamp
            | Glsl::Step | Glsl::Ldexp | Glsl::Frexp | Glsl::FrexpStruct
            | Glsl::UnpackHalf2x16 => Self::Piecewise,
            Glsl::UnpackUnorm4x8 | Glsl::UnpackSnorm4x8 | Glsl::UnpackUnorm2x16
            | Glsl::UnpackSnorm2x16 => Self::Formula,
            Glsl::UnpackDouble2x32 => Self::Bits,
            _ if operand.is_float() => Self::Formula,
            _ => Self::Bits,
        }
    }

    pub fn is_on_bits(self) -> bool {
        matches!(self, Self::Bits | Self::ZeroAbsorbs | Self::OnesAbsorb)
    }
}
