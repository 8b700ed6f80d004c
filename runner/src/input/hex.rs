//! A binary written out in hexadecimal, as `spirv-dis` accepts it: words or bytes, with or without
//! `0x`, separated by spaces or commas.

use std::ops::Range;

use spvcheck_engine::binary;

const WORD_BYTES: usize = size_of::<u32>();

/// The bytes that `text` spells, or the place where it stops spelling bytes. `None` if it does not
/// start with SPIR-V's magic number, and so is some other text.
pub(super) fn decode(text: &str) -> Option<Result<Vec<u8>, Range<usize>>> {
    let mut bytes = Vec::new();
    let mut offset = 0;
    for piece in text.split(|c: char| c.is_ascii_whitespace() || c == ',') {
        let is_read = piece.is_empty() || push_digits(piece, &mut bytes).is_some();
        if (!is_read || bytes.len() >= WORD_BYTES) && !binary::is_binary(&bytes) {
            return None;
        }
        if !is_read {
            return Some(Err(offset..offset + piece.len()));
        }
        offset += piece.len() + 1;
    }
    binary::is_binary(&bytes).then_some(Ok(bytes))
}

/// Words are pushed with their high byte first, which makes a big-endian binary.
fn push_digits(piece: &str, bytes: &mut Vec<u8>) -> Option<()> {
    let digits = ["0x", "0X", "x", "X"]
        .iter()
        .find_map(|prefix| piece.strip_prefix(prefix))
        .unwrap_or(piece);
    let (pairs @ [_, ..], []) = digits.as_bytes().as_chunks() else {
        return None;
    };
    for &[high, low] in pairs {
        let digit = |byte: u8| char::from(byte).to_digit(16);
        bytes.push((digit(high)? << 4 | digit(low)?) as u8);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_bytes_spell_the_same_binary() {
        for text in [
            "0x07230203, 0x000100ff,\n",
            " 07 23 02 03 00 01 00 FF",
            "x07230203\nx000100ff",
        ] {
            assert_eq!(
                decode(text),
                Some(Ok(vec![7, 0x23, 2, 3, 0, 1, 0, 0xff])),
                "{text}"
            );
        }
    }

    #[test]
    fn other_text_is_left_alone_and_a_slip_is_placed() {
        assert_eq!(decode("OpCapability Shader"), None);
        assert_eq!(decode("ab cd"), None);
        assert_eq!(decode("07230203 0001g000"), Some(Err(9..17)));
    }
}
