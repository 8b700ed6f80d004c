//! Operations on integers and floats of any width, with operands for which they are defined.

use super::types::Scalar::{self, Float, Int, Uint};
use super::{Generator, Id, list};

impl Generator {
    pub(super) fn any_integer(&mut self) -> Scalar {
        self.integers[self.rng.usize(..self.integers.len())]
    }

    pub(super) fn any_real(&mut self) -> Scalar {
        self.reals[self.rng.usize(..self.reals.len())]
    }

    pub(super) fn whole_number(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        const BINARY: &str = "IAdd ISub IAdd IMul ISub IMul BitwiseAnd BitwiseOr BitwiseXor";
        const EXTREMES: &str = "glsl.SMin glsl.SMax glsl.UMin glsl.UMax";
        const UNARY: &str = "SNegate SNegate Not glsl.SAbs glsl.SSign";
        const ON_BITS: &str = "BitCount BitReverse glsl.FindILsb glsl.FindUMsb glsl.FindSMsb";
        let (ty, is_plain) = (self.lanes(scalar, count), scalar.width() == 32);
        let other = self.lanes(Scalar::whole(scalar.width(), !scalar.is_signed()), count);
        match self.rng.u32(0..22) {
            0 | 1 => self.apply_any(UNARY, ty, &[ty], depth),
            2 => self.apply_any(EXTREMES, ty, &[ty, ty], depth),
            3 => self.apply("Bitcast", ty, &[other], depth),
            // The operands of most integer instructions may differ from the result in signedness.
            4 => self.apply_any(BINARY, ty, &[other, ty], depth),
            5 | 6 => self.divide(scalar, count, depth),
            7 | 8 => self.shift(scalar, count, depth),
            9 if self.one_in(3) => self.truncated_float(scalar, count, depth),
            10 => self.clamp(scalar, count, depth),
            11 if is_plain => self.apply_any(ON_BITS, ty, &[ty], depth),
            12 if is_plain => self.bit_field(ty, depth),
            13 if scalar == Uint && self.rng.bool() => self.carry(ty, depth),
            11..=15 => self.resized(scalar, count, depth),
            _ => self.apply_any(BINARY, ty, &[ty, ty], depth),
        }
    }

    /// An integer of another width, converted, if the shader has one.
    fn resized(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let (ty, source) = (self.lanes(scalar, count), self.any_integer());
        if source.width() == scalar.width() {
            return self.apply_any("IAdd ISub IMul", ty, &[ty, ty], depth);
        }
        let ops = if scalar.is_signed() {
            "SConvert"
        } else {
            "SConvert UConvert"
        };
        let source = self.lanes(source, count);
        self.apply_any(ops, ty, &[source], depth)
    }

    fn shift(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let op = self.pick_word("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic");
        let (ty, most) = (self.lanes(scalar, count), i64::from(scalar.width()) - 1);
        let counter = if self.one_in(4) {
            self.any_integer()
        } else {
            scalar
        };
        let amount = match self.pick(&[None, None, Some(0), Some(1), Some(3), Some(most)]) {
            Some(amount) => self.splat(counter, count, amount),
            None => self.masked(counter, count, most, depth),
        };
        let value = self.expression(ty, depth);
        self.compute(op, ty, list([value, amount]))
    }

    /// No divisor is 0 or -1. Vulkan defines a signed remainder only if neither operand is negative.
    fn divide(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let ty = self.lanes(scalar, count);
        let op = self.pick_word(match scalar.is_signed() {
            true => "SDiv SDiv SRem SMod",
            false => "UDiv UMod UDiv UMod SDiv",
        });
        let is_remainder = matches!(op, "SRem" | "SMod");
        let dividend = match is_remainder {
            true => self.masked(scalar, count, (1 << (scalar.width() / 2)) - 1, depth),
            false => self.expression(ty, depth),
        };
        let divisor = match self.pick(&[None, None, Some(1), Some(2), Some(3), Some(8), Some(-2)]) {
            Some(divisor) if divisor > 0 || !is_remainder => self.splat(scalar, count, divisor),
            _ => {
                let low = self.masked(scalar, count, 7, depth);
                let one = self.splat(scalar, count, 1);
                self.compute("IAdd", ty, list([low, one]))
            }
        };
        self.compute(op, ty, list([dividend, divisor]))
    }

    /// The lower bound is never above the upper one.
    fn clamp(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let (op, bounds) = match scalar.is_float() {
            true => (
                "glsl.NClamp",
                self.pick(&[[0, 1], [-1, 1], [2, 2], [-4, -2]]),
            ),
            false => self.pick(&[
                ("glsl.SClamp", [-2, 5]),
                ("glsl.SClamp", [0, 1]),
                ("glsl.UClamp", [1, -2]),
                ("glsl.UClamp", [3, 8]),
            ]),
        };
        let ty = self.lanes(scalar, count);
        let [low, high] = bounds.map(|bound| self.splat(scalar, count, bound));
        let value = self.expression(ty, depth);
        self.instruction(op, ty, &list([value, low, high]))
    }

    /// The field lies within the 32 bits.
    fn bit_field(&mut self, ty: Id, depth: u32) -> Id {
        let op = self.pick_word("BitFieldSExtract BitFieldUExtract BitFieldInsert");
        let mut operands = vec![self.expression(ty, depth)];
        if op == "BitFieldInsert" {
            operands.push(self.operand(ty));
        }
        let (offset, count) = self.pick(&[(0, 32), (0, 0), (0, 8), (31, 1), (4, 12), (16, 16)]);
        operands.push(match count <= 16 && self.one_in(3) {
            true => self.masked(Uint, 1, 15, 0),
            false => self.integer(Int, offset),
        });
        operands.push(self.integer(Int, count));
        self.compute(op, ty, list(operands))
    }

    /// One half of an operation that has two results.
    fn carry(&mut self, ty: Id, depth: u32) -> Id {
        let op = self.pick_word("IAddCarry ISubBorrow UMulExtended SMulExtended");
        let pair = self.intern(format!("OpTypeStruct {ty} {ty}"));
        let operands = [self.expression(ty, depth), self.operand(ty)];
        let (both, half) = (self.temporary(op, pair, list(operands)), self.rng.u32(0..2));
        self.compute("CompositeExtract", ty, format!("{both} {half}"))
    }

    fn truncated_float(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let (ty, floats) = (self.lanes(scalar, count), self.lanes(Float, count));
        let (op, least) = match scalar.is_signed() {
            true => ("ConvertFToS", -100),
            false => ("ConvertFToU", 0),
        };
        let [low, high] = [least, 100].map(|bound| self.splat(Float, count, bound));
        let value = self.expression(floats, depth);
        let bounded = self.instruction("glsl.NClamp", floats, &list([value, low, high]));
        self.compute(op, ty, bounded)
    }

    pub(super) fn float(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        const UNARY: &str = "FNegate FNegate glsl.FAbs glsl.Floor glsl.Ceil glsl.Trunc glsl.FSign \
            glsl.RoundEven glsl.Fract";
        let (ty, lane) = (self.lanes(scalar, count), self.scalar(scalar));
        let other = self.any_real();
        match self.rng.u32(0..15) {
            0 | 1 => self.apply_any(UNARY, ty, &[ty], depth),
            2 => self.apply_any("glsl.NMin glsl.NMax glsl.Step", ty, &[ty, ty], depth),
            3 => self.apply_any("glsl.Fma glsl.FMix", ty, &[ty, ty, ty], depth),
            4 | 5 => {
                let source = self.any_integer();
                let mask = if scalar.width() > 16 && self.one_in(3) {
                    -1
                } else {
                    15
                };
                let whole = self.masked(source, count, mask, depth);
                let op = self.pick_word("ConvertSToF ConvertUToF");
                self.compute(op, ty, whole)
            }
            6 => {
                let (value, divisor) = (self.expression(ty, depth), self.pick(&[1, -1, 2, 3, 4]));
                let divisor = self.splat(scalar, count, divisor);
                let op = self.pick(&["FDiv", "FDiv", "FDiv", "FDiv", "FMod", "FRem"]);
                self.compute(op, ty, list([value, divisor]))
            }
            7 if count > 1 => self.apply("VectorTimesScalar", ty, &[ty, lane], depth),
            7 => {
                let pair = self.lanes(scalar, 2);
                self.apply("Dot", ty, &[pair, pair], depth)
            }
            8 => self.clamp(scalar, count, depth),
            9 | 10 if other != scalar => {
                let source = self.lanes(other, count);
                self.apply("FConvert", ty, &[source], depth)
            }
            _ => {
                let result = self.apply_any("FAdd FSub FMul", ty, &[ty, ty], depth);
                self.limit_float(result);
                result
            }
        }
    }
}
