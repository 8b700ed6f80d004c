//! Integer literals, in C's three bases.

/// The value of `text` if it is exactly how a 32-bit number prints: digits with no leading zero.
#[inline]
pub(in crate::text) fn canonical_decimal(text: &[u8]) -> Option<u32> {
    if matches!(text, [] | [b'0', _, ..]) {
        return None;
    }
    text.iter().try_fold(0u32, |value, &byte| {
        let digit = byte.is_ascii_digit().then(|| u32::from(byte - b'0'))?;
        value.checked_mul(10)?.checked_add(digit)
    })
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
pub(in crate::text) fn write_decimal(out: &mut Vec<u8>, mut value: u64) {
    const MOST_DIGITS: usize = 20;
    let start = out.len();
    let len = value.checked_ilog10().unwrap_or(0) as usize + 1;
    // A copy of fixed size needs no call.
    out.extend_from_slice(&[b'0'; MOST_DIGITS]);
    out.truncate(start + len);
    for digit in out[start..].iter_mut().rev() {
        *digit += (value % 10) as u8;
        value /= 10;
    }
}
