//! The contents of one register.

use crate::eval::Scalar;

/// A scalar, a pointer or half of an image handle, with what is known about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub bits: u64,
    /// How far a correct device's value may lie from this one. Zero unless it is `Approximate`.
    pub error: f32,
    pub status: Status,
}

/// How far a value can be relied on. Later variants say less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub(super) enum Status {
    /// Every device has these bits.
    Exact,
    /// A zero of either sign, or a NaN of any payload.
    LooseBits,
    /// A float within `error` of this one.
    Approximate,
    /// Well defined, but it depends on precision or on NaNs in a way that no bound describes.
    Unsure,
    /// The specification allows any value.
    Undefined,
    /// Invocations that run in lockstep differ here, and `bits` says where their values are.
    Varying,
}

impl Cell {
    pub const UNDEFINED: Self = Self::new(0, Status::Undefined);

    pub const fn new(bits: u64, status: Status) -> Self {
        Self {
            bits,
            error: 0.0,
            status,
        }
    }

    pub const fn exact(bits: u64) -> Self {
        Self::new(bits, Status::Exact)
    }

    /// The status of anything that is made from this value's bits.
    pub fn status_of_bits(self) -> Status {
        match self.status {
            Status::LooseBits | Status::Approximate => Status::Unsure,
            status => status,
        }
    }
}

/// The type of a scalar in memory or in the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number {
    pub scalar: Scalar,
    /// Only guides how integers are chosen and printed.
    pub signed: bool,
}

impl Number {
    pub const UINT: Self = Self::of(Scalar::I32);

    pub const fn of(scalar: Scalar) -> Self {
        Self {
            scalar,
            signed: false,
        }
    }

    pub fn bytes(self) -> u64 {
        self.scalar.width().div_ceil(8).into()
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
