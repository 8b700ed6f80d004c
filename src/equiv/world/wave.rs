//! An invented function of floats, which stands for sampling and whatever else a device defines.
//!
//! It is continuous, so a small error in a coordinate is a small error in the result. It is curved
//! everywhere, so that errors in two coordinates do not cancel, as they would in a symmetric blur.

use smallvec::SmallVec;

use crate::eval::Scalar;
use crate::interp::precision::Interval;
use crate::interp::value::{Doubt, Value, mix};
use crate::interp::world::{Argument, Role};

/// The steepest slope of the arch `4t(1 - t)`.
const SLOPE: f64 = 4.0;
/// An operand moves the phase by between one and this many times the least weight.
const LEAST_WEIGHT: f64 = 0.125;
const WEIGHT_SPREAD: f64 = 5.0;

fn unit(hash: u64) -> f64 {
    (hash >> 11) as f64 / (1u64 << 53) as f64
}

/// The operands of one call.
pub(super) struct Wave {
    /// Stands for the integers.
    pub key: u64,
    floats: SmallVec<[(Role, f64, f64); 8]>,
    /// Set if the result has no range.
    pub doubt: Option<Doubt>,
    /// Whether an operand could be anything, so that the result could be anywhere on the wave.
    is_lost: bool,
}

impl Wave {
    /// An operand of zero is the same as none, as an offset or a bias should be.
    pub fn new(seed: u64, operands: impl Iterator<Item = (Argument, Value)>) -> Self {
        let mut wave = Self {
            key: seed,
            floats: SmallVec::new(),
            doubt: None,
            is_lost: false,
        };
        for (Argument { role, ty, .. }, value) in operands {
            let ty = ty.scalar;
            match (value.doubt, ty.is_float()) {
                (Doubt::Undefined(_), _) => wave.doubt = Some(value.doubt),
                (Doubt::Unsure, _) | (Doubt::Integers { .. }, false) => {
                    _ = wave.doubt.get_or_insert(Doubt::Unsure)
                }
                _ => {}
            }
            if ty.is_float() {
                let (own, interval) = (ty.decode(value.bits), Interval::of(value, ty));
                let radius = interval.map_or(f64::INFINITY, |interval| {
                    (interval.high - own).max(own - interval.low)
                });
                wave.is_lost |= !radius.is_finite();
                wave.floats
                    .push((role, if own.is_finite() { own } else { 0.0 }, radius));
            } else if value.bits != 0 {
                wave.key = mix((wave.key, role, ty.signed(value.bits)));
            }
        }
        wave
    }

    pub fn has_floats(&self) -> bool {
        !self.floats.is_empty()
    }

    /// One of its results, between 0 and 1, with the least and the greatest that it could be.
    pub fn at(&self, component: usize) -> [f64; 3] {
        let key = mix((self.key, component));
        let (mut phase, mut radius) = (unit(key), 0.0);
        for &(role, value, own_radius) in &self.floats {
            let weight = LEAST_WEIGHT * (1.0 + (WEIGHT_SPREAD - 1.0) * unit(mix((key, role))));
            phase += weight * value;
            radius += weight * own_radius;
        }
        // The sum has an error of its own, which differs as soon as any of its terms does.
        if radius > 0.0 {
            radius += phase.abs() * 4.0 * f64::EPSILON;
        }
        let t = phase - phase.floor();
        let (height, radius) = (
            SLOPE * t * (1.0 - t),
            if self.is_lost { 1.0 } else { SLOPE * radius },
        );
        [
            height,
            (height - radius).max(0.0),
            (height + radius).min(1.0),
        ]
    }
}

/// The scalar of type `ty` that is `heights` of the way up from `floor`. See [`Wave::at`].
pub(super) fn scaled(heights: [f64; 3], floor: f64, height: f64, ty: Scalar) -> Value {
    let [own, a, b] = heights.map(|share| ty.encode(floor + height * share));
    let [a, b] = [a, b].map(|bits| ty.decode(bits));
    let (low, high) = (a.min(b), a.max(b));
    let doubt = match ty.is_float() {
        _ if low == high => Doubt::None,
        true => Doubt::Floats { low, high },
        false => Doubt::Integers {
            low: low as i64,
            high: high as i64,
        },
    };
    Value { bits: own, doubt }
}
