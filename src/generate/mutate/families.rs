//! Operations that take the same operands, so that one can stand for another.

use crate::grammar::{Glsl, Op};
use crate::ir::{Inst, Module};

#[rustfmt::skip]
pub(super) const ON_INTEGERS: &[Op] = &[
    Op::IAdd, Op::ISub, Op::IMul, Op::SDiv, Op::UDiv, Op::SRem, Op::SMod, Op::UMod, Op::BitwiseAnd, Op::BitwiseOr,
    Op::BitwiseXor, Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic,
];
pub(super) const ON_FLOATS: &[Op] = &[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FMod, Op::FRem];

#[rustfmt::skip]
const CORE: &[&[Op]] = &[
    ON_INTEGERS,
    ON_FLOATS,
    &[
        Op::IEqual, Op::INotEqual, Op::SLessThan, Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual,
        Op::ULessThan, Op::ULessThanEqual, Op::UGreaterThan, Op::UGreaterThanEqual,
    ],
    &[
        Op::FOrdEqual, Op::FOrdNotEqual, Op::FOrdLessThan, Op::FOrdLessThanEqual, Op::FOrdGreaterThan,
        Op::FOrdGreaterThanEqual, Op::FUnordEqual, Op::FUnordNotEqual, Op::FUnordLessThan, Op::FUnordLessThanEqual,
        Op::FUnordGreaterThan, Op::FUnordGreaterThanEqual,
    ],
    &[Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual],
    &[Op::SNegate, Op::Not],
    &[Op::ConvertSToF, Op::ConvertUToF],
    &[Op::Any, Op::All],
    &[Op::IsNan, Op::IsInf],
];

#[rustfmt::skip]
const EXTENDED: &[&[Glsl]] = &[
    &[Glsl::SMin, Glsl::SMax, Glsl::UMin, Glsl::UMax],
    &[Glsl::SClamp, Glsl::UClamp],
    &[Glsl::SAbs, Glsl::SSign],
    &[Glsl::FMin, Glsl::FMax, Glsl::NMin, Glsl::NMax, Glsl::Step],
    &[Glsl::FClamp, Glsl::NClamp, Glsl::FMix, Glsl::Fma],
    &[Glsl::FAbs, Glsl::FSign, Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::RoundEven, Glsl::Fract, Glsl::Sqrt],
];

pub(super) fn of_opcode(op: Op) -> Option<&'static [Op]> {
    CORE.iter().copied().find(|family| family.contains(&op))
}

pub(super) fn of_extended(glsl: Glsl) -> Option<&'static [Glsl]> {
    EXTENDED.iter().copied().find(|it| it.contains(&glsl))
}

pub(super) fn has_family(module: &Module, inst: Inst) -> bool {
    of_opcode(module.op(inst)).is_some() || module.glsl(inst).and_then(of_extended).is_some()
}
