//! The numbers in Amber buffers, as written and as stored.

use std::fmt;

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Component {
    pub kind: Kind,
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// A number as written in a script or read from a buffer.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Component {
    pub fn parse(name: &str) -> Option<Self> {
        let (kind, bytes) = match name {
            "int8" => (Kind::Signed, 1),
            "int16" => (Kind::Signed, 2),
            "int32" => (Kind::Signed, 4),
            "int64" => (Kind::Signed, 8),
            "uint8" => (Kind::Unsigned, 1),
            "uint16" => (Kind::Unsigned, 2),
            "uint32" => (Kind::Unsigned, 4),
            "uint64" => (Kind::Unsigned, 8),
            "float16" => (Kind::Float, 2),
            "float" => (Kind::Float, 4),
            "double" => (Kind::Float, 8),
            _ => return None,
        };
        Some(Self { kind, bytes })
    }

    /// Reads a number of this type. An integer may be written as a whole float, as in `FILL 0.0`.
    pub fn number(self, text: &str) -> Option<Number> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => Some(u64::from_str_radix(hex, 16).ok()?),
            None => digits.parse().ok(),
        };
        let integer = magnitude.map(|magnitude| sign * i128::from(magnitude));
        let float = text.parse::<f64>().ok();
        if self.kind == Kind::Float {
            return float.or(integer.map(|n| n as f64)).map(Number::Float);
        }
        let whole = float.filter(|x| x.fract() == 0.0 && x.abs() < u64::MAX as f64);
        integer.or(whole.map(|x| x as i128)).map(Number::Integer)
    }

    /// The bits that Amber stores for `number`. Integers wrap to the type's width.
    pub fn bits(self, number: Number) -> u64 {
        match (self.kind, self.bytes, number) {
            (Kind::Float, 2, _) => truncate_to_half(number.to_f64() as f32).into(),
            (Kind::Float, 4, _) => (number.to_f64() as f32).to_bits().into(),
            (Kind::Float, _, _) => number.to_f64().to_bits(),
            (_, _, Number::Integer(n)) => n as u64 & u64::MAX >> self.unused_bits(),
            (_, _, Number::Float(x)) => self.bits(Number::Integer(x as i128)),
        }
    }

    /// The number at `offset`, unless the buffer ends before it does.
    pub fn read(self, buffer: &[u8], offset: usize) -> Option<Number> {
        let mut bytes = [0; 8];
        bytes[..self.bytes].copy_from_slice(buffer.get(offset..)?.get(..self.bytes)?);
        Some(self.decode(u64::from_le_bytes(bytes)))
    }

    /// What a component must hold to equal `number`. Amber compares halves as floats.
    pub fn nearest(self, number: Number) -> Number {
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => Number::Float((number.to_f64() as f32).into()),
            _ => self.decode(self.bits(number)),
        }
    }

    pub fn decode(self, bits: u64) -> Number {
        let unused = self.unused_bits();
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => Number::Float(f16::from_bits(bits as u16).into()),
            (Kind::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Kind::Float, _) => Number::Float(f64::from_bits(bits)),
            (Kind::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (Kind::Unsigned, _) => Number::Integer(bits.into()),
        }
    }

    fn unused_bits(self) -> usize {
        64 - 8 * self.bytes
    }
}

/// The name that [`Component::parse`] reads.
impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, 8 * self.bytes) {
            (Kind::Float, 32) => write!(f, "float"),
            (Kind::Float, 64) => write!(f, "double"),
            (Kind::Float, bits) => write!(f, "float{bits}"),
            (Kind::Signed, bits) => write!(f, "int{bits}"),
            (Kind::Unsigned, bits) => write!(f, "uint{bits}"),
        }
    }
}

/// Amber rounds halves toward zero and flushes their denormals.
fn truncate_to_half(value: f32) -> u16 {
    const DROPPED_MANTISSA: u32 = (1 << (f32::MANTISSA_DIGITS - f16::MANTISSA_DIGITS)) - 1;
    let kept = if value.is_nan() {
        value
    } else if value.abs() < f16::MIN_POSITIVE.to_f32() {
        0f32.copysign(value)
    } else {
        f32::from_bits(value.to_bits() & !DROPPED_MANTISSA)
    };
    f16::from_f32(kept).to_bits()
}

impl Number {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(n) => n as f64,
            Self::Float(x) => x,
        }
    }

    /// `self + count * step`.
    pub fn advance(self, step: Self, count: usize) -> Self {
        match (self, step) {
            (Self::Integer(first), Self::Integer(step)) => {
                Self::Integer(first.wrapping_add(step.wrapping_mul(count as i128)))
            }
            _ => Self::Float(self.to_f64() + step.to_f64() * count as f64),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(n) => write!(f, "{n}"),
            // A float's shortest spelling is shorter than that of the double that equals it.
            Self::Float(x) if f64::from(x as f32) == x => write!(f, "{:?}", x as f32),
            Self::Float(x) => write!(f, "{x:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_stored_as_amber_stores_them() {
        let bits = |name, text| {
            let component = Component::parse(name).unwrap();
            component.number(text).map(|number| component.bits(number))
        };
        assert_eq!(bits("int8", "-2"), Some(0xfe));
        assert_eq!(bits("uint32", "0xFFFFFFFF"), Some(0xffff_ffff));
        assert_eq!(bits("int32", "0.0"), Some(0));
        assert_eq!(bits("int32", "0.5"), None);
        assert_eq!(bits("float", "-0"), Some(0x8000_0000));
        assert_eq!(bits("float16", "1.9999"), Some(0x3fff));
        assert_eq!(bits("float16", "-0.00001"), Some(0x8000));
    }
}
