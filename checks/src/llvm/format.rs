//! How a number is written: the `%#.4x` of a numeric block.

use num_bigint::{BigInt, Sign};

use super::canonical::{trim_end, trim_start};
use crate::Reason;

/// A wider number is refused, since arithmetic and printing take time in the square of the width.
pub(super) const MAX_BITS: u64 = 1 << 14;
const MAX_PRECISION: usize = 1 << 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Style {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Format {
    style: Style,
    /// The least number of digits.
    precision: usize,
    /// Written with `0x`.
    prefixed: bool,
}

/// A format specifier, which may give a precision and leave the style open.
#[derive(Default)]
pub(super) struct Specifier {
    pub(super) format: Format,
    pub(super) has_style: bool,
}

impl Specifier {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let rest = trim_end(trim_start(text)).strip_prefix(b"%")?;
        let prefixed = rest.starts_with(b"#");
        let mut rest = &rest[usize::from(prefixed)..];
        let mut precision = 0;
        if let Some(digits) = rest.strip_prefix(b".") {
            let length = digits
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            precision = str::from_utf8(&digits[..length])
                .ok()?
                .parse()
                .ok()
                .filter(|&n| n <= MAX_PRECISION)?;
            rest = &digits[length..];
        }
        let style = match rest {
            b"" | b"u" if !prefixed => Style::Unsigned,
            b"d" if !prefixed => Style::Signed,
            b"x" => Style::LowerHex,
            b"X" => Style::UpperHex,
            _ => return None,
        };
        Some(Self {
            format: Format {
                style,
                precision,
                prefixed,
            },
            has_style: !rest.is_empty(),
        })
    }
}

impl Format {
    fn radix(self) -> u32 {
        match self.style {
            Style::Unsigned | Style::Signed => 10,
            Style::LowerHex | Style::UpperHex => 16,
        }
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    /// The regex that matches any number in this format.
    pub(super) fn wildcard(self) -> String {
        let (lead, letters) = match self.style {
            Style::Unsigned => ("", ""),
            Style::Signed => ("-?", ""),
            Style::LowerHex => (self.prefix(), "a-f"),
            Style::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    pub(super) fn write(self, value: &BigInt) -> Result<Vec<u8>, Reason> {
        let sign = if value.sign() == Sign::Minus { "-" } else { "" };
        if !sign.is_empty() && self.style != Style::Signed {
            return Err(Reason::Arithmetic(
                "the value is negative, and its format is not `%d`",
            ));
        }
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.style == Style::UpperHex {
            digits.make_ascii_uppercase();
        }
        Ok(format!(
            "{sign}{}{digits:0>width$}",
            self.prefix(),
            width = self.precision
        )
        .into_bytes())
    }

    /// The value of text that matched this format.
    pub(super) fn read(self, text: &[u8]) -> Result<BigInt, Reason> {
        let digits = text.get(self.prefix().len()..).unwrap_or_default();
        parse_digits(digits, self.radix()).ok_or(TOO_WIDE)
    }
}

pub(super) const TOO_WIDE: Reason = Reason::Arithmetic("a number is wider than 16,384 bits");

pub(super) fn parse_digits(digits: &[u8], radix: u32) -> Option<BigInt> {
    if digits.len() as u64 > MAX_BITS {
        return None;
    }
    BigInt::parse_bytes(digits, radix).filter(|value| value.bits() <= MAX_BITS)
}
