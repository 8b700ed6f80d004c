//! Text files as people save them.
//!
//! A [`Source`] holds UTF-8 with `\n` line ends, whatever was on disk: CRLF, a byte-order mark,
//! UTF-16, or Latin-1 bytes among UTF-8. It can write edited text back in the same form.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::Path;

use crate::os::{self, files};

/// A named text.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    encoding: Encoding,
    byte_order_mark: &'static [u8],
    /// The file after its byte-order mark, with UTF-16 turned to UTF-8, if that differs from `text`.
    saved: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    /// Any byte that is not part of a UTF-8 sequence is read as Latin-1.
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Source {
    /// Text that comes from no file, such as a disassembly.
    pub(crate) fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            encoding: Encoding::Utf8,
            byte_order_mark: b"",
            saved: None,
        }
    }

    /// Reads the file at `path`, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Self, os::Error> {
        Ok(Self::decode(files::input_name(path), files::read(path)?))
    }

    pub(crate) fn decode(name: impl Into<String>, mut bytes: Vec<u8>) -> Self {
        let (encoding, byte_order_mark) = detect_encoding(&bytes);
        bytes.drain(..byte_order_mark.len());
        let bytes = match encoding {
            Encoding::Utf8 => bytes,
            Encoding::Utf16Le => from_utf16(&bytes, u16::from_le_bytes),
            Encoding::Utf16Be => from_utf16(&bytes, u16::from_be_bytes),
        };
        let (text, saved) = match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\r') => (text, None),
            Ok(text) => (
                normalize(text.as_bytes(), line_end(text.as_bytes())),
                Some(text.into_bytes()),
            ),
            Err(error) => (
                normalize(error.as_bytes(), line_end(error.as_bytes())),
                Some(error.into_bytes()),
            ),
        };
        Self {
            name: name.into(),
            text,
            encoding,
            byte_order_mark,
            saved,
        }
    }

    /// What messages call this text: usually its path.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The bytes to assemble. In a file whose first line ends in a bare `\n`, a `\r` or a stray
    /// byte within a string literal is part of the module, so nothing is normalized.
    pub(crate) fn literal_bytes(&self) -> &[u8] {
        match &self.saved {
            Some(saved) if line_end(saved) == "\n" => saved,
            _ => self.text.as_bytes(),
        }
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        memchr::memchr_iter(b'\n', before).count() + 1
    }

    /// The bytes of a line, counted from 1, without the space around it.
    pub(crate) fn line_span(&self, line: usize) -> Range<usize> {
        let start = self.line_start(line);
        let text = self.text[start..].lines().next().unwrap_or_default();
        let start = start + text.len() - text.trim_start().len();
        start..start + text.trim().len()
    }

    /// The offset of a line, counted from 1; the end of the text if there is no such line.
    pub(crate) fn line_start(&self, line: usize) -> usize {
        let Some(newlines_to_skip) = line.checked_sub(2) else {
            return 0;
        };
        let newline = memchr::memchr_iter(b'\n', self.text.as_bytes()).nth(newlines_to_skip);
        newline.map_or(self.text.len(), |at| at + 1)
    }

    /// The bytes to save for `edited`, a new version of the text. Lines that the file already had
    /// keep their bytes; new ones get its encoding and line end.
    pub(crate) fn encode(&self, edited: &str) -> Vec<u8> {
        let body = match &self.saved {
            Some(saved) => restore_lines(saved, edited),
            None => edited.as_bytes().to_vec(),
        };
        let body = match self.encoding {
            Encoding::Utf8 => body,
            Encoding::Utf16Le => to_utf16(&body, u16::to_le_bytes),
            Encoding::Utf16Be => to_utf16(&body, u16::to_be_bytes),
        };
        [self.byte_order_mark, &body].concat()
    }
}

fn detect_encoding(bytes: &[u8]) -> (Encoding, &'static [u8]) {
    match bytes {
        [0xef, 0xbb, 0xbf, ..] => (Encoding::Utf8, b"\xef\xbb\xbf"),
        [0xff, 0xfe, ..] => (Encoding::Utf16Le, b"\xff\xfe"),
        [0xfe, 0xff, ..] => (Encoding::Utf16Be, b"\xfe\xff"),
        // Without a mark, UTF-16 shows in the zero halves of its first ASCII characters.
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => (Encoding::Utf16Le, b""),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => (Encoding::Utf16Be, b""),
        _ => (Encoding::Utf8, b""),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Vec<u8> {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    let chars = char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER));
    chars.collect::<String>().into_bytes()
}

fn to_utf16(utf8: &[u8], bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    String::from_utf8_lossy(utf8)
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

/// How the first line ends.
fn line_end(bytes: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', bytes) {
        Some(at) if bytes[..at].ends_with(b"\r") => "\r\n",
        None if bytes.contains(&b'\r') => "\r",
        _ => "\n",
    }
}

/// `line_end` is that of the whole file: a single line does not always show it.
fn normalize(bytes: &[u8], line_end: &str) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text.replace(if line_end == "\r" { "\r" } else { "\r\n" }, "\n")
}

/// Spells each line of `edited` as `saved` spelled it.
fn restore_lines(saved: &[u8], edited: &str) -> Vec<u8> {
    let line_end = line_end(saved);
    let last_byte = if line_end == "\r" { b'\r' } else { b'\n' };
    let mut spellings: HashMap<String, VecDeque<&[u8]>> = HashMap::new();
    for line in saved.split_inclusive(|&byte| byte == last_byte) {
        spellings
            .entry(normalize(line, line_end))
            .or_default()
            .push_back(line);
    }
    let mut bytes = Vec::with_capacity(edited.len());
    for line in edited.split_inclusive('\n') {
        match spellings.get_mut(line).and_then(VecDeque::pop_front) {
            Some(spelling) => bytes.extend_from_slice(spelling),
            None => bytes.extend_from_slice(line.replace('\n', line_end).as_bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each way of saving `text`.
    fn saved_forms(text: &str) -> Vec<Vec<u8>> {
        let crlf = text.replace('\n', "\r\n");
        vec![
            text.into(),
            crlf.clone().into(),
            text.replace('\n', "\r").into(),
            format!("\u{feff}{text}").into(),
            to_utf16(format!("\u{feff}{crlf}").as_bytes(), u16::to_le_bytes),
            to_utf16(format!("\u{feff}{text}").as_bytes(), u16::to_be_bytes),
            to_utf16(text.as_bytes(), u16::to_le_bytes),
            text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        ]
    }

    #[test]
    fn every_form_reads_alike_and_is_written_back_in_its_own() {
        let (text, edited) = ("; größe\nOpNop\n", "; größe\n; CHECK: x\nOpNop\n");
        for (bytes, expected) in saved_forms(text).into_iter().zip(saved_forms(edited)) {
            let source = Source::decode("a", bytes.clone());
            assert_eq!(source.text(), text, "{bytes:?}");
            assert_eq!(source.encode(text), bytes);
            assert_eq!(source.encode(edited), expected);
        }
    }

    #[test]
    fn mixed_encodings_and_line_ends_survive_an_edit() {
        let source = Source::decode("a", b"; \xe9\r\n\"\xc3\xa9\"\n".to_vec());
        assert_eq!(source.text(), "; é\n\"é\"\n");
        assert_eq!(
            source.encode("; é\nnew\n\"é\"\n"),
            b"; \xe9\r\nnew\r\n\"\xc3\xa9\"\n"
        );
    }

    #[test]
    fn a_last_line_that_ends_in_a_lone_carriage_return_keeps_its_bytes() {
        let saved = b"OpNop\n; \xb7\r";
        let source = Source::decode("a", saved.to_vec());
        assert_eq!(source.encode(source.text()), saved);
    }

    #[test]
    fn lines_are_counted_from_one() {
        let source = Source::new("a", "one\n  two \nthree");
        assert_eq!(
            [1, 2, 3, 4].map(|line| source.line_span(line)),
            [0..3, 6..9, 11..16, 16..16]
        );
        assert_eq!(
            [0, 3, 4, 99].map(|offset| source.line_of(offset)),
            [1, 1, 2, 3]
        );
    }
}
