//! Integer literals, in C's three bases.

/// The value of `text` if it is exactly how a 32-bit number prints: digits with no leading zero.
#[inline]
pub(in crate::text) fn canonical_decimal(text: &[u8]) -> Option<u32> {
    const MOST_DIGITS: usize = u32::MAX.ilog10() as usize + 1;
    if matches!(text, [] | [b'0', _, ..]) || text.len() > MOST_DIGITS {
        return None;
    }
    let value = text.iter().try_fold(0u64, |value, &byte| {
        byte.is_ascii_digit()
            .then(|| value * 10 + u64::from(byte - b'0'))
    });
    value?.try_into().ok()
}

/// An unsigned 32-bit literal.
#[inline]
pub(in crate::text) fn parse_word(text: &[u8]) -> Option<u32> {
    canonical_decimal(text).or_else(|| parse(text, u32::BITS, false).map(|bits| bits as u32))
}

/// The value of an integer literal, extended to 64 bits.
pub(super) fn parse(text: &[u8], width: u32, signed: bool) -> Option<u64> {
    let (negative, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.is_empty() || !(1..=u64::BITS).contains(&width) || (negative && !signed) {
        return None;
    }
    let magnitude = digits.iter().try_fold(0u64, |value, &byte| {
        value
            .checked_mul(radix.into())?
            .checked_add(char::from(byte).to_digit(radix)?.into())
    })?;

    let spare = u64::BITS - width;
    let (all_ones, sign_bit) = (u64::MAX >> spare, 1 << (width - 1));
    match (signed, negative) {
        (false, _) => (magnitude <= all_ones).then_some(magnitude),
        (true, true) => (magnitude <= sign_bit).then_some(magnitude.wrapping_neg()),
        // Hexadecimal gives the bits, so it may set the sign.
        (true, false) if radix == 16 => {
            (magnitude <= all_ones).then_some(((magnitude << spare) as i64 >> spare) as u64)
        }
        (true, false) => (magnitude < sign_bit).then_some(magnitude),
    }
}

/// Whether `text` starts with a minus, and what follows any sign.
pub(super) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Appends `value` in decimal. Most of a listing is numbers, and this is much faster than `write!`.
#[inline]
pub(in crate::text) fn write_decimal(out: &mut Vec<u8>, value: u64) {
    const EIGHT_DIGITS: u64 = 100_000_000;
    if value >= EIGHT_DIGITS {
        return out.extend_from_slice(value.to_string().as_bytes());
    }
    // The digits are gathered in a register, last first, and stored at once.
    let (mut rest, mut digits, mut len) = (value as u32, 0u64, out.len());
    loop {
        digits = digits << u8::BITS | u64::from(u32::from(b'0') + rest % 10);
        (rest, len) = (rest / 10, len + 1);
        if rest == 0 {
            break;
        }
    }
    out.extend_from_slice(&digits.to_le_bytes());
    out.truncate(len);
}
