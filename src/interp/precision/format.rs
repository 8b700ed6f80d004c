//! The precision of each type of float.

use super::Controls;
use crate::eval::Scalar;

pub(super) struct Format {
    /// The greatest relative size of a unit in the last place.
    pub epsilon: f64,
    /// The relative error that is allowed a sum or a product. It is a few times that of rounding, so
    /// as to cover the roundings of any other grouping.
    pub rounding: f64,
    /// The absolute error that Vulkan allows `sin` and `cos`.
    pub coarse: f64,
    pub least_normal: f64,
    pub greatest: f64,
    /// Multiples of `1 / grid` below `reach` are short: a dozen of them add up exactly.
    grid: f64,
    reach: f64,
}

const HALF: Format = Format {
    epsilon: half::f16::EPSILON.to_f64_const(),
    rounding: half::f16::EPSILON.to_f64_const(),
    coarse: 1.0 / 128.0,
    least_normal: half::f16::MIN_POSITIVE.to_f64_const(),
    greatest: half::f16::MAX.to_f64_const(),
    grid: 8.0,
    reach: 32.0,
};

const SINGLE: Format = Format {
    epsilon: f32::EPSILON as f64,
    rounding: 2.0 * f32::EPSILON as f64,
    coarse: 1.0 / 2048.0,
    least_normal: f32::MIN_POSITIVE as f64,
    greatest: f32::MAX as f64,
    grid: 256.0,
    reach: 4096.0,
};

const DOUBLE: Format = Format {
    epsilon: f64::EPSILON,
    rounding: 4.0 * f64::EPSILON,
    coarse: SINGLE.coarse,
    least_normal: f64::MIN_POSITIVE,
    greatest: f64::MAX,
    grid: 1024.0,
    reach: 65536.0,
};

impl Format {
    /// The least precision that a float of type `ty` may be computed in.
    #[inline]
    pub fn of(ty: Scalar, controls: Controls) -> &'static Self {
        match ty {
            Scalar::F16 => &HALF,
            Scalar::F64 => &DOUBLE,
            _ if controls.relaxed => &HALF,
            _ => &SINGLE,
        }
    }

    #[inline]
    pub fn is_short(&self, value: f64) -> bool {
        let scaled = value * self.grid;
        value.abs() < self.reach && scaled == (scaled as i32).into()
    }
}
