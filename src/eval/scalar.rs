//! Scalar types, the shapes made of them, and the encodings of floats.

use half::f16;

/// A scalar type. Signedness belongs to operations, so integers have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub(crate) fn int(width: u32) -> Option<Self> {
        match width {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }

    /// The IEEE 754 binary type of that width.
    pub(crate) fn float(width: u32) -> Option<Self> {
        match width {
            16 => Some(Self::F16),
            32 => Some(Self::F32),
            64 => Some(Self::F64),
            _ => None,
        }
    }

    pub(crate) const fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub(crate) fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The value with every bit set.
    pub(crate) const fn mask(self) -> u64 {
        low_bits(self.width())
    }

    /// The top bit: the sign of a float, and the least signed integer.
    pub(crate) const fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// Reads a lane as a signed integer.
    pub(crate) const fn signed(self, bits: u64) -> i64 {
        sign_extend(bits, self.width())
    }

    /// Reads a lane as a float, exactly. Integers are read as signed.
    pub(crate) fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::load(bits),
            Self::F32 => f32::load(bits),
            Self::F64 => f64::load(bits),
            _ => self.signed(bits) as f64,
        }
    }

    /// The lane nearest to `value`. Integers round toward zero.
    pub(crate) fn encode(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::store(value),
            Self::F32 => f32::store(value),
            Self::F64 => f64::store(value),
            _ => value as i64 as u64 & self.mask(),
        }
    }
}

/// The type of a scalar, vector or matrix. A vector is one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) scalar: Scalar,
    pub(crate) rows: u8,
    pub(crate) columns: u8,
}

impl Shape {
    pub(crate) const fn scalar(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }

    pub(crate) const fn vector(scalar: Scalar, rows: u8) -> Self {
        Self::matrix(scalar, rows, 1)
    }

    pub(crate) const fn matrix(scalar: Scalar, rows: u8, columns: u8) -> Self {
        Self {
            scalar,
            rows,
            columns,
        }
    }

    pub(crate) const fn lanes(self) -> usize {
        self.rows as usize * self.columns as usize
    }
}

/// A mask of the `count` lowest bits.
pub(super) const fn low_bits(count: u32) -> u64 {
    if count >= u64::BITS {
        u64::MAX
    } else {
        (1 << count) - 1
    }
}

/// Extends the `width` lowest bits, for a width from 1 to 64.
pub(super) const fn sign_extend(bits: u64, width: u32) -> i64 {
    let unused = u64::BITS - width;
    (bits << unused) as i64 >> unused
}

/// A float format. A double holds more than twice the digits of the narrower ones, so a basic
/// operation done on doubles and then stored is correctly rounded.
pub(super) trait Float {
    const SIGN: u64;

    fn load(bits: u64) -> f64;

    fn store(value: f64) -> u64;

    #[inline]
    fn nearest(value: f64) -> f64 {
        Self::load(Self::store(value))
    }

    #[inline]
    fn store_int(value: i128) -> u64 {
        Self::store(value as f64)
    }
}

impl Float for f16 {
    const SIGN: u64 = Scalar::F16.sign_bit();

    fn load(bits: u64) -> f64 {
        f16::from_bits(bits as u16).to_f64()
    }

    fn store(value: f64) -> u64 {
        // `f16::from_f64` rounds twice. Rounding to odd on the way keeps the second rounding exact.
        let nearest = value as f32;
        let mut bits = nearest.to_bits();
        if nearest.is_finite() && f64::from(nearest) != value {
            bits -= u32::from(f64::from(nearest).abs() > value.abs());
            bits |= 1;
        }
        f16::from_f32(f32::from_bits(bits)).to_bits().into()
    }
}

impl Float for f32 {
    const SIGN: u64 = Scalar::F32.sign_bit();

    #[inline]
    fn load(bits: u64) -> f64 {
        f32::from_bits(bits as u32).into()
    }

    #[inline]
    fn store(value: f64) -> u64 {
        (value as f32).to_bits().into()
    }

    #[inline]
    fn store_int(value: i128) -> u64 {
        // Going through a double would round a 64-bit integer twice.
        (value as f32).to_bits().into()
    }
}

impl Float for f64 {
    const SIGN: u64 = Scalar::F64.sign_bit();

    #[inline]
    fn load(bits: u64) -> f64 {
        f64::from_bits(bits)
    }

    #[inline]
    fn store(value: f64) -> u64 {
        value.to_bits()
    }
}
