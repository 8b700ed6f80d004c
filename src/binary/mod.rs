//! The word stream: the header, byte order and literal strings.

mod context;
mod error;
mod id_map;
pub(crate) mod names;
mod operands;
mod reader;
#[cfg(test)]
mod tests;

pub(crate) use context::{NumberType, OperandContext};
pub(crate) use error::by_number;
pub use error::{BinaryError, BinaryErrorKind};
pub(crate) use id_map::IdMap;
pub(crate) use operands::Operand;
#[doc(hidden)]
pub use reader::{Instruction, Reader};

use crate::grammar::Op;

/// The first word of every module.
pub(crate) const MAGIC: u32 = 0x0723_0203;

/// The words that follow the magic number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The SPIR-V version: `0x0001_0300` is 1.3.
    pub version: u32,
    /// The producer's registered number in the high half, and its own version in the low half.
    pub generator: u32,
    /// A number above every id.
    pub bound: u32,
    /// Reserved; zero.
    pub schema: u32,
}

impl Header {
    /// How many words a header takes, the magic number included.
    pub const WORDS: usize = 5;

    /// Reads the header at the start of `words`.
    pub fn from_words(words: &[u32]) -> Result<Header, BinaryError> {
        match *words {
            [MAGIC, version, generator, bound, schema, ..] => Ok(Header {
                version,
                generator,
                bound,
                schema,
            }),
            [] | [MAGIC, ..] => Err(BinaryErrorKind::IncompleteHeader.at(words.len())),
            [other, ..] => Err(BinaryErrorKind::BadMagic(other).at(0)),
        }
    }

    /// The header's words, the magic number included.
    pub fn to_words(self) -> [u32; Self::WORDS] {
        [MAGIC, self.version, self.generator, self.bound, self.schema]
    }

    /// The version as (major, minor).
    pub fn major_minor(self) -> (u8, u8) {
        let [_, major, minor, _] = self.version.to_be_bytes();
        (major, minor)
    }
}

/// Whether `bytes` begin with the magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// The words of a module stored in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, BinaryError> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let words: Vec<u32> = if bytes.starts_with(&MAGIC.to_be_bytes()) {
        chunks.iter().copied().map(u32::from_be_bytes).collect()
    } else {
        chunks.iter().copied().map(u32::from_le_bytes).collect()
    };
    Header::from_words(&words)?;
    if !rest.is_empty() {
        return Err(BinaryErrorKind::PartialWord.at(words.len()));
    }
    Ok(words)
}

/// The words as little-endian bytes.
pub fn words_to_bytes(words: &[u32]) -> Vec<u8> {
    let chunks: Vec<[u8; 4]> = words.iter().map(|word| word.to_le_bytes()).collect();
    chunks.into_flattened()
}

/// The word that starts an instruction of `count` words.
pub(crate) fn first_word(op: Op, count: u16) -> u32 {
    u32::from(count) << u16::BITS | u32::from(op.0)
}

/// The words of the instruction that starts at `offset`; none if it does not fit.
pub(crate) fn instruction_words(words: &[u32], offset: usize) -> &[u32] {
    let len = words.get(offset).map_or(0, |first| first >> u16::BITS) as usize;
    words.get(offset..offset + len).unwrap_or_default()
}

/// Checks that every instruction of the module `words` can be read.
pub(crate) fn check(words: &[u32]) -> Result<(), BinaryError> {
    let mut reader = Reader::new(words)?;
    while reader.read()?.is_some() {}
    Ok(())
}

/// The bytes of the literal string at the start of `words`, without its terminator.
pub(crate) fn decode_string(words: &[u32]) -> Vec<u8> {
    let mut bytes = words_to_bytes(string_words(words));
    bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
    bytes
}

/// The words up to and including the first that holds a zero byte; all of them if none does.
pub(crate) fn string_words(words: &[u32]) -> &[u32] {
    let last = words
        .iter()
        .position(|word| word.to_le_bytes().contains(&0));
    last.map_or(words, |last| &words[..=last])
}

pub(crate) fn string_bytes(words: &[u32]) -> impl Iterator<Item = u8> {
    words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take_while(|&byte| byte != 0)
}

/// Appends `bytes` to `words` as a literal string, terminated and padded.
pub fn encode_string(bytes: &[u8], words: &mut Vec<u32>) {
    let (chunks, rest) = bytes.as_chunks::<4>();
    words.extend(chunks.iter().copied().map(u32::from_le_bytes));
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    words.push(u32::from_le_bytes(last));
}
