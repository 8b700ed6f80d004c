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
