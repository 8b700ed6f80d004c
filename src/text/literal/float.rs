//! Floating-point literals, decimal and hexadecimal, in every format that SPIR-V has.
//!
//! Hexadecimal notation treats the highest exponent as any other, so `0x1p+128` is a 32-bit infinity
//! and `0x1.8p+128` a NaN, and every bit pattern has a spelling.

use super::integer::{split_sign, write_decimal};
use crate::grammar::FPEncoding;

/// The widths of a format's fields. One sign bit comes above them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

const HALF: Format = Format::new(5, 10);
const SINGLE: Format = Format::new(8, 23);
const DOUBLE: Format = Format::new(11, 52);
const BFLOAT: Format = Format::new(8, 7);
const E4M3: Format = Format::new(4, 3);
const E5M2: Format = Format::new(5, 2);

/// E4M3 has no infinity, and uses most of its highest exponent for finite values.
const E4M3_MAX: f32 = 448.0;

/// `significand` times two to the `exponent`.
struct Magnitude {
    significand: u64,
    exponent: i64,
}

impl Format {
    const fn new(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
        }
    }

    pub(super) fn of(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        Some(match (width, encoding) {
            (16, None) => HALF,
            (32, None) => SINGLE,
            (64, None) => DOUBLE,
            (16, Some(FPEncoding::BFloat16KHR)) => BFLOAT,
            (8, Some(FPEncoding::Float8E4M3EXT)) => E4M3,
            (8, Some(FPEncoding::Float8E5M2EXT)) => E5M2,
            _ => return None,
        })
    }

    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The bits of infinity: the highest exponent and no fraction.
    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The bits of a literal.
    pub(super) fn parse(self, text: &[u8]) -> Option<u64> {
        let (negative, unsigned) = split_sign(text);
        let magnitude = match unsigned {
            [b'0', b'x' | b'X', digits @ ..] => self.encode(parse_hexadecimal(digits)?),
            [b'0'..=b'9' | b'.', ..] => self.parse_decimal(std::str::from_utf8(unsigned).ok()?)?,
            _ => return None,
        };
        Some(if negative {
            magnitude | self.sign_bit()
        } else {
            magnitude
        })
    }

    /// Narrow formats take the nearest 32-bit value and round it towards zero.
    fn parse_decimal(self, text: &str) -> Option<u64> {
        if self == DOUBLE {
            return text
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
                .map(f64::to_bits);
        }
        let value = text.parse().ok().filter(|value: &f32| value.is_finite())?;
        let bits = self.encode(SINGLE.decode(value.to_bits().into()));
        let is_finite = if self == E4M3 {
            value <= E4M3_MAX
        } else {
            bits < self.infinity()
        };
        is_finite.then_some(bits)
    }

    fn decode(self, bits: u64) -> Magnitude {
        let one = 1 << self.fraction_bits;
        let biased = (bits & self.infinity()) >> self.fraction_bits;
        Magnitude {
            significand: (bits % one) | if biased == 0 { 0 } else { one },
            exponent: biased.max(1) as i64 - self.bias() - i64::from(self.fraction_bits),
        }
    }

    /// Rounds towards zero, except that a value past the highest exponent becomes infinity.
    fn encode(self, value: Magnitude) -> u64 {
        let Some(top_bit) = value.significand.checked_ilog2() else {
            return 0;
        };
        let biased = value.exponent + i64::from(top_bit) + self.bias();
        if biased >= 1 << self.exponent_bits {
            return self.infinity();
        }
        let aligned = value.significand << value.significand.leading_zeros();
        let significand = aligned >> (u64::BITS - 1 - self.fraction_bits);
        match u64::try_from(biased - 1) {
            // The significand's leading one carries into the exponent.
            Ok(exponent) => (exponent << self.fraction_bits) + significand,
            Err(_) => significand >> (1 - biased).min(i64::from(u64::BITS - 1)),
        }
    }

    /// Writes normal 32- and 64-bit values and their zeros in decimal, and the rest in hexadecimal.
    pub(super) fn write(self, out: &mut Vec<u8>, bits: u64) {
        if bits & self.sign_bit() != 0 {
            out.push(b'-');
        }
        let bits = bits & (self.sign_bit() - 1);
        let is_plain = bits == 0 || (1 << self.fraction_bits..self.infinity()).contains(&bits);
        match self {
            SINGLE if is_plain => write_significant(out, f32::from_bits(bits as u32).into(), 9),
            DOUBLE if is_plain => write_significant(out, f64::from_bits(bits), 17),
            _ => write_hexadecimal(out, self.decode(bits)),
        }
    }
}

/// Reads what follows `0x`: digits, an optional point and more digits, `p`, and an exponent.
fn parse_hexadecimal(text: &[u8]) -> Option<Magnitude> {
    let (digits, power) = std::str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut value = Magnitude {
        significand: 0,
        exponent: parse_exponent(power.as_bytes())?,
    };
    value.exponent -= 4 * fraction.len() as i64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        match value.significand.checked_mul(16) {
            Some(shifted) => value.significand = shifted + digit,
            None => value.exponent += 4,
        }
    }
    Some(value)
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (negative, digits @ [_, ..]) = split_sign(text) else {
        return None;
    };
    let magnitude = digits.iter().try_fold(0u32, |value, &byte| {
        Some(
            value
                .saturating_mul(10)
                .saturating_add(char::from(byte).to_digit(10)?),
        )
    })?;
    Some(if negative {
        -i64::from(magnitude)
    } else {
        magnitude.into()
    })
}

fn write_hexadecimal(out: &mut Vec<u8>, value: Magnitude) {
    let Some(top_bit) = value.significand.checked_ilog2() else {
        return out.extend_from_slice(b"0x0p+0");
    };
    let fraction = format!(
        "{:016x}",
        value.significand << value.significand.leading_zeros() << 1
    );
    let fraction = fraction.trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let exponent = value.exponent + i64::from(top_bit);
    out.extend_from_slice(format!("0x1{point}{fraction}p{exponent:+}").as_bytes());
}

/// Writes `value`, which is finite and not negative, as C's `%.{precision}g` does.
fn write_significant(out: &mut Vec<u8>, value: f64, precision: usize) {
    /// `%g` uses an exponent for values below ten to this power.
    const LOWEST_PLAIN_EXPONENT: i32 = -4;
    if value < 1e9 && f64::from(value as u32) == value {
        return write_decimal(out, value as u64);
    }
    let scientific = format!("{value:.*e}", precision - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let is_plain = (LOWEST_PLAIN_EXPONENT..precision as i32).contains(&exponent);

    let mut digits: Vec<u8> = mantissa.bytes().filter(u8::is_ascii_digit).collect();
    if is_plain && exponent < 0 {
        digits.splice(
            ..0,
            std::iter::repeat_n(b'0', exponent.unsigned_abs() as usize),
        );
    }
    let whole_digits = if is_plain {
        exponent.max(0) as usize + 1
    } else {
        1
    };
    while digits.len() > whole_digits && digits.last() == Some(&b'0') {
        digits.pop();
    }
    if digits.len() > whole_digits {
        digits.insert(whole_digits, b'.');
    }
    out.extend_from_slice(&digits);
    if !is_plain {
        out.extend_from_slice(format!("e{exponent:+03}").as_bytes());
    }
}
