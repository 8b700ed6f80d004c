//! Numeric literals, read and written.

mod float;
mod integer;

use float::Format;
pub(super) use integer::{canonical_decimal, parse_word, write_decimal};

use crate::binary::NumberType;

/// The type of a `LiteralFloat` operand.
pub(super) const FLOAT: NumberType = NumberType::Float {
    width: 32,
    encoding: None,
};

/// Appends the words of the literal `text`. Fails if it is not a value of `number_type`.
pub(crate) fn parse_number(
    text: &[u8],
    number_type: NumberType,
    words: &mut Vec<u32>,
) -> Option<()> {
    let bits = match number_type {
        NumberType::Int { width, signed } => integer::parse(text, width, signed)?,
        NumberType::Float { width, encoding } => Format::of(width, encoding)?.parse(text)?,
    };
    words.extend(
        [bits as u32, (bits >> u32::BITS) as u32]
            .iter()
            .take(number_type.words()),
    );
    Some(())
}

/// The type of a literal that has no instruction to give it one.
pub(super) fn guess_type(text: &[u8]) -> NumberType {
    if text.contains(&b'.') {
        return FLOAT;
    }
    NumberType::Int {
        width: u32::BITS,
        signed: text.starts_with(b"-"),
    }
}

/// Writes the literal that `words` hold. One of a type with no notation is written as `!` words.
pub(super) fn write_number(out: &mut Vec<u8>, number_type: NumberType, words: &[u32]) {
    let (bits, signed_value) = match *words {
        [word] => (u64::from(word), i64::from(word as i32)),
        [low, high] => {
            let bits = u64::from(high) << u32::BITS | u64::from(low);
            (bits, bits as i64)
        }
        _ => return write_immediates(out, words),
    };
    match number_type {
        NumberType::Int { signed: true, .. } if signed_value < 0 => {
            out.push(b'-');
            write_decimal(out, signed_value.unsigned_abs());
        }
        NumberType::Int { .. } => write_decimal(out, bits),
        NumberType::Float { width, encoding } => match Format::of(width, encoding) {
            Some(format) => format.write(out, bits),
            None => write_immediates(out, words),
        },
    }
}

fn write_immediates(out: &mut Vec<u8>, words: &[u32]) {
    for (index, &word) in words.iter().enumerate() {
        out.extend_from_slice(if index == 0 { b"!" } else { b" !" });
        write_decimal(out, word.into());
    }
}

/// What a message calls a literal of this type.
pub(crate) fn describe(number_type: NumberType) -> String {
    match number_type {
        NumberType::Int {
            width: 1..=64,
            signed,
        } => {
            let sign = if signed { "a signed" } else { "an unsigned" };
            format!("{sign} {}-bit integer", number_type.width())
        }
        NumberType::Float { width, encoding } if Format::of(width, encoding).is_some() => {
            format!("a finite {width}-bit float or a hexadecimal one")
        }
        _ => format!(
            "a `!` word, the only notation for this {}-bit type",
            number_type.width()
        ),
    }
}
