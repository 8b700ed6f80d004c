//! The floating-point functions of GLSL.std.450 that work lane by lane.

use super::batch::cheap;
use super::float::rounded;
use super::kernel::Recipe::{Aggregate, Binary, Ternary, Unary};
use super::kernel::{Args, Outcome, Recipe, fill, fill_pairs, for_float};
use super::scalar::{Float, Scalar};
use crate::grammar::Glsl;

pub(super) fn glsl(op: Glsl, operand: Scalar) -> Option<Recipe> {
    for_float!(operand, elementary(op))
        .or_else(|| for_float!(operand, ordering(op)))
        .or_else(|| for_float!(operand, compound(op)))
}

fn elementary<F: Float>(op: Glsl) -> Option<Recipe> {
    macro_rules! function {
        ($f:expr) => {
            Unary(|a| rounded::<F>($f(F::load(a))))
        };
        ($f:expr, undefined if $outside:expr) => {
            Unary(|a| rounded::<F>($f(F::load(a))).defined_if(!$outside(F::load(a))))
        };
    }
    Some(match op {
        Glsl::Round | Glsl::RoundEven => function!(libm::rint),
        Glsl::Trunc => function!(libm::trunc),
        Glsl::Floor => cheap!(|a| rounded::<F>(floor(F::load(a)))),
        Glsl::Ceil => function!(libm::ceil),
        Glsl::Fract => cheap!(|a| rounded::<F>(F::load(a) - floor(F::load(a)))),
        Glsl::FAbs => cheap!(|a| Outcome::of(a & !F::SIGN)),
        Glsl::FSign => function!(|x: f64| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))),
        Glsl::Radians => function!(f64::to_radians),
        Glsl::Degrees => function!(f64::to_degrees),
        Glsl::Sin => function!(libm::sin),
        Glsl::Cos => function!(libm::cos),
        Glsl::Tan => function!(libm::tan),
        Glsl::Asin => function!(libm::asin, undefined if |x: f64| x.abs() > 1.0),
        Glsl::Acos => function!(libm::acos, undefined if |x: f64| x.abs() > 1.0),
        Glsl::Atan => function!(libm::atan),
        Glsl::Sinh => function!(libm::sinh),
        Glsl::Cosh => function!(libm::cosh),
        Glsl::Tanh => function!(libm::tanh),
        Glsl::Asinh => function!(libm::asinh),
        Glsl::Acosh => function!(libm::acosh, undefined if |x| x < 1.0),
        Glsl::Atanh => function!(libm::atanh, undefined if |x: f64| x.abs() >= 1.0),
        Glsl::Exp => function!(libm::exp),
        Glsl::Exp2 => function!(libm::exp2),
        Glsl::Log => function!(libm::log, undefined if |x| x <= 0.0),
        Glsl::Log2 => function!(libm::log2, undefined if |x| x <= 0.0),
        Glsl::Sqrt => cheap!(|a| {
            let is_negative = F::load(a) < 0.0;
            rounded::<F>(F::load(a).sqrt()).defined_if(!is_negative)
        }),
        Glsl::InverseSqrt => function!(|x: f64| x.sqrt().recip(), undefined if |x| x <= 0.0),
        Glsl::Atan2 => Binary(|y, x| {
            let [y, x] = [y, x].map(F::load);
            rounded::<F>(libm::atan2(y, x)).defined_if(x != 0.0 || y != 0.0)
        }),
        Glsl::Pow => Binary(|x, y| {
            let [x, y] = [x, y].map(F::load);
            rounded::<F>(libm::pow(x, y)).defined_if(!(x < 0.0 || x == 0.0 && y <= 0.0))
        }),
        _ => return None,
    })
}

/// `libm::floor` without a call or a branch, so that a loop over it is vectorized.
#[inline]
fn floor(x: f64) -> f64 {
    // From here on a double has no fraction, so adding it rounds to an integer.
    const WHOLE: f64 = (1u64 << 52) as f64;
    let nearest = (x.abs() + WHOLE - WHOLE).copysign(x);
    let below = if nearest > x { nearest - 1.0 } else { nearest };
    if x.abs() < WHOLE { below } else { x }
}

fn ordering<F: Float>(op: Glsl) -> Option<Recipe> {
    Some(match op {
        Glsl::NMin => Binary(|x, y| Outcome::of(min::<F>(x, y))),
        Glsl::NMax => Binary(|x, y| Outcome::of(max::<F>(x, y))),
        Glsl::NClamp => Ternary(clamp::<F>),
        // Which operand these return is undefined when one is a NaN.
        Glsl::FMin => cheap!(|x, y| Outcome::of(min::<F>(x, y)).defined_if(!any_nan::<F>([x, y]))),
        Glsl::FMax => cheap!(|x, y| Outcome::of(max::<F>(x, y)).defined_if(!any_nan::<F>([x, y]))),
        Glsl::FClamp => Ternary(|x, low, high| {
            clamp::<F>(x, low, high).defined_if(!any_nan::<F>([x, low, high]))
        }),
        Glsl::Step => {
            Binary(|edge, x| rounded::<F>(if F::load(x) < F::load(edge) { 0.0 } else { 1.0 }))
        }
        _ => return None,
    })
}

#[inline]
fn any_nan<F: Float>(lanes: impl IntoIterator<Item = u64>) -> bool {
    lanes.into_iter().any(|bits| F::load(bits).is_nan())
}

/// The order of `min` and `max`, in which -0 is below +0.
#[inline]
fn is_below<F: Float>(x: u64, y: u64) -> bool {
    F::load(x) < F::load(y) || x == F::SIGN && y == 0
}

#[inline]
fn min<F: Float>(x: u64, y: u64) -> u64 {
    if is_below::<F>(y, x) || F::load(x).is_nan() {
        y
    } else {
        x
    }
}

#[inline]
fn max<F: Float>(x: u64, y: u64) -> u64 {
    if is_below::<F>(x, y) || F::load(x).is_nan() {
        y
    } else {
        x
    }
}

fn clamp<F: Float>(x: u64, low: u64, high: u64) -> Outcome {
    let reversed = F::load(low) > F::load(high);
    Outcome::of(min::<F>(max::<F>(x, low), high)).defined_if(!reversed)
}

/// Functions that Vulkan defines by a formula, each step of which is rounded, and those with
/// operands or results of two types.
fn compound<F: Float>(op: Glsl) -> Option<Recipe> {
    Some(match op {
        Glsl::Fma => {
            Ternary(|a, b, c| rounded::<F>(F::nearest(F::load(a) * F::load(b)) + F::load(c)))
        }
        Glsl::FMix => Ternary(|x, y, a| {
            let [x, y, a] = [x, y, a].map(F::load);
            rounded::<F>(F::nearest(x * F::nearest(1.0 - a)) + F::nearest(y * a))
        }),
        Glsl::SmoothStep => Ternary(smooth_step::<F>),
        Glsl::Ldexp => Aggregate(2, ldexp::<F>),
        Glsl::Modf | Glsl::ModfStruct => Aggregate(1, |x, out| {
            let parts = x.a.iter().map(|&a| libm::modf(F::load(a)));
            fill_pairs(
                out,
                parts.map(|(fraction, whole)| (rounded::<F>(fraction), F::store(whole))),
            )
        }),
        Glsl::Frexp | Glsl::FrexpStruct => Aggregate(1, |x, out| {
            fill_pairs(out, x.a.iter().map(|&a| frexp::<F>(a)))
        }),
        _ => return None,
    })
}

fn smooth_step<F: Float>(low: u64, high: u64, x: u64) -> Outcome {
    let [low, high, x] = [low, high, x].map(F::load);
    let t = F::nearest(F::nearest(x - low) / F::nearest(high - low)).clamp(0.0, 1.0);
    rounded::<F>(F::nearest(t * t) * F::nearest(3.0 - 2.0 * t)).defined_if(low < high)
}

fn frexp<F: Float>(a: u64) -> (Outcome, u64) {
    let (significand, exponent) = libm::frexp(F::load(a));
    (
        rounded::<F>(significand).defined_if(significand.is_finite()),
        exponent.cast_unsigned().into(),
    )
}

fn ldexp<F: Float>(x: &Args<'_>, out: &mut [u64]) -> bool {
    let greatest_exponent = libm::frexp(F::load(F::store(f64::INFINITY) - 1)).1;
    let scale = |(&a, &b): (&u64, &u64)| {
        let exponent = x
            .b_shape
            .scalar
            .signed(b)
            .clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        let product = F::nearest(libm::ldexp(F::load(a), exponent));
        rounded::<F>(product).defined_if(exponent <= greatest_exponent && !product.is_infinite())
    };
    fill(out, x.a.iter().zip(x.b).map(scale))
}
