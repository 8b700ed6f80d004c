//! Constants.

use super::types::{Scalar, Shape};
use super::{Generator, Id, list};

/// What algebraic rules look for.
const INTEGERS: [i64; 15] = [0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 31, 255, -1, -1, -2];
const FLOATS: [f32; 11] = [0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.5, 4.0, 3.0, -2.5, 0.25];
/// A number that rounds, a tie, and the ends of what 16 bits hold.
const RARE_FLOATS: [f32; 5] = [0.1, 1.5, -0.5, 65504.0, 1.0 / 16384.0];

impl Generator {
    /// The constant with the low bits of `value`; of a float type, the one with that value.
    pub(super) fn integer(&mut self, scalar: Scalar, value: i64) -> Id {
        let (ty, spare) = (self.scalar(scalar), 64 - scalar.width());
        self.intern(match scalar.is_signed() || scalar.is_float() {
            true => format!("OpConstant {ty} {}", value << spare >> spare),
            false => format!("OpConstant {ty} {}", (value as u64) << spare >> spare),
        })
    }

    /// A constant with `value` in each of `count` lanes.
    pub(super) fn splat(&mut self, scalar: Scalar, count: u32, value: i64) -> Id {
        let lane = self.integer(scalar, value);
        if count == 1 {
            return lane;
        }
        let (ty, lanes) = (self.lanes(scalar, count), list(vec![lane; count as usize]));
        self.intern(format!("OpConstantComposite {ty}{lanes}"))
    }

    pub(super) fn constant(&mut self, ty: Id) -> Id {
        if self.one_in(12) {
            return self.intern(format!("OpConstantNull {ty}"));
        }
        let text = match self.shapes[&ty] {
            Shape::Lanes(Scalar::Bool, 1) => {
                format!("OpConstant{} {ty}", self.pick(&["True", "False"]))
            }
            Shape::Lanes(scalar, 1) if scalar.is_float() => {
                let choices: &[f32] = if self.one_in(10) {
                    &RARE_FLOATS
                } else {
                    &FLOATS
                };
                format!("OpConstant {ty} {}", self.pick(choices))
            }
            Shape::Lanes(scalar, 1) => {
                let least = -1 << (scalar.width() - 1);
                let value = match self.one_in(6) {
                    true => self.pick(&[least, least, !least, !least, least + 1, least >> 1]),
                    false => self.pick(&INTEGERS),
                };
                return self.integer(scalar, value);
            }
            Shape::Lanes(scalar, count) if self.rng.bool() => {
                let lane = self.scalar(scalar);
                let lanes = vec![self.constant(lane); count as usize];
                format!("OpConstantComposite {ty}{}", list(lanes))
            }
            _ => {
                let parts = self.parts(ty).into_iter().map(|part| self.constant(part));
                format!("OpConstantComposite {ty}{}", list(parts))
            }
        };
        self.intern(text)
    }
}
