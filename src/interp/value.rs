//! One scalar of one invocation, with what is known about it.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::eval::Scalar;

/// A hash in which every bit depends on all of `value`.
pub(crate) fn mix(value: impl Hash) -> u64 {
    // The hasher passes over zeros at the start, which would make `(0, 1)` the same as `1`.
    fastrand::Rng::with_seed(FxBuildHasher.hash_one((u64::MAX, value))).u64(..)
}

/// A number, a pointer or a handle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Value {
    /// What this machine computed.
    pub bits: u64,
    pub doubt: Doubt,
}

/// What else a correct device could have computed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Doubt {
    /// Nothing else.
    #[default]
    None,
    /// Nothing else, because the shader forbids contracting and regrouping the operation that rounded it.
    Precise,
    /// Nothing else but a zero of the other sign: the float comes of short binary fractions, which add
    /// and multiply exactly in any order. Regrouped with longer ones, it could be off by `slack`.
    Short { slack: f64 },
    /// Any float from `low` to `high`.
    Floats { low: f64, high: f64 },
    /// Any integer from `low` to `high`, wrapped to the type's width.
    Integers { low: i64, high: i64 },
    /// Whatever the expression of the inputs that has this hash gives. See [`Tracking::Expressions`](super::precision::Tracking::Expressions).
    Expression(u64),
    /// Something that no range describes, such as a NaN.
    Unsure,
    /// Anything: the specification leaves it undefined.
    Undefined(Cause),
}

/// Why a value is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It is an `OpUndef`, or was never written.
    Unwritten,
    /// An operand lay outside the operation's domain.
    Domain,
    OutOfBounds,
    /// It needs the value of an invocation that has taken another path.
    Divergence,
}

impl Value {
    pub const UNWRITTEN: Self = Self::undefined(Cause::Unwritten);

    pub const fn exact(bits: u64) -> Self {
        Self {
            bits,
            doubt: Doubt::None,
        }
    }

    pub const fn undefined(cause: Cause) -> Self {
        Self {
            bits: 0,
            doubt: Doubt::Undefined(cause),
        }
    }

    pub const fn with(self, doubt: Doubt) -> Self {
        Self { doubt, ..self }
    }
}

impl Doubt {
    /// Whether every device has the same number, the sign of a zero aside.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::None | Self::Precise | Self::Short { .. })
    }

    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Undefined(_))
    }

    /// The doubt of `function` of `values`, in a run that tracks expressions.
    pub fn of_expression(function: impl Hash, values: &[Value]) -> Self {
        let mut hash = mix(function);
        for value in values {
            hash = match value.doubt {
                Self::None => mix((hash, false, value.bits)),
                Self::Expression(own) => mix((hash, true, own)),
                _ => return Self::unbounded(values).unwrap_or(Self::Unsure),
            };
        }
        Self::Expression(hash)
    }

    /// The doubt of something that `values` choose, which any doubt in them makes another thing.
    pub fn of_choice(values: &[Value]) -> Self {
        match values.iter().all(|value| value.doubt.is_certain()) {
            true => Self::None,
            false => Self::unbounded(values).unwrap_or(Self::Unsure),
        }
    }

    /// The doubt that any function of `values` has, if one of them has no range.
    pub fn unbounded(values: &[Value]) -> Option<Self> {
        let doubts = || values.iter().map(|value| value.doubt);
        doubts().find(|doubt| doubt.is_undefined()).or_else(|| {
            doubts()
                .any(|doubt| matches!(doubt, Self::Unsure | Self::Expression(_)))
                .then_some(Self::Unsure)
        })
    }
}

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Number {
    pub scalar: Scalar,
    pub signed: bool,
}

impl Number {
    pub const BOOL: Self = Self::of(Scalar::Bool);
    pub const UINT: Self = Self::of(Scalar::I32);
    /// The type of pointers and handles.
    pub const ADDRESS: Self = Self::of(Scalar::I64);

    pub const fn of(scalar: Scalar) -> Self {
        Self {
            scalar,
            signed: false,
        }
    }

    /// Its size in memory. A Boolean takes a word.
    pub fn bytes(self) -> u32 {
        match self.scalar {
            Scalar::Bool => 4,
            scalar => scalar.width() / 8,
        }
    }

    /// The bits of the number `text`, or else what it should have been.
    pub fn parse(self, text: &str) -> Result<u64, String> {
        let width = self.scalar.width();
        match self.scalar {
            Scalar::Bool => match text {
                "true" | "1" => Ok(1),
                "false" | "0" => Ok(0),
                _ => Err("true or false".to_owned()),
            },
            float if float.is_float() => {
                let wanted = || format!("a float of {width} bits");
                let value: f64 = text.parse().map_err(|_| wanted())?;
                // Rounding twice could give the neighbour of the float that was spelled.
                let single = text.parse::<f32>().ok().filter(|_| float == Scalar::F32);
                let bits = float.encode(single.map_or(value, f64::from));
                let overflows = value.is_finite() && !float.decode(bits).is_finite();
                (!overflows).then_some(bits).ok_or_else(wanted)
            }
            _ => {
                let count = 1i128 << width;
                let least = if self.signed { -count / 2 } else { 0 };
                let value = match text.strip_prefix("0x") {
                    Some(digits) => i128::from_str_radix(digits, 16)
                        .ok()
                        .filter(|it| (0..count).contains(it)),
                    None => (text.parse().ok()).filter(|it| (least..least + count).contains(it)),
                };
                let wanted = || format!("an integer from {least} to {}", least + count - 1);
                Ok(value.ok_or_else(wanted)?.rem_euclid(count) as u64)
            }
        }
    }

    pub fn spell(self, bits: u64) -> String {
        match self.scalar {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::F64 => format!("{:?}", self.scalar.decode(bits)),
            Scalar::F16 | Scalar::F32 => format!("{:?}", self.scalar.decode(bits) as f32),
            _ if self.signed => self.scalar.signed(bits).to_string(),
            _ => bits.to_string(),
        }
    }
}
