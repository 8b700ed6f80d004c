//! Text files as people save them.
//!
//! A [`Source`] holds UTF-8 with `\n` line ends, whatever was on disk. A byte that is no UTF-8, as in a
//! Latin-1 comment, shows as U+FFFD, but is assembled and saved as the byte that it was.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::os::{self, files};

/// A named text.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    encoding: &'static Encoding,
    byte_order_mark: Vec<u8>,
    /// The file after its byte-order mark, with UTF-16 turned to UTF-8, if that differs from `text`.
    saved: Option<Vec<u8>>,
}

impl Source {
    /// Text that comes from no file, such as a disassembly.
    pub(crate) fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            encoding: UTF_8,
            byte_order_mark: Vec::new(),
            saved: None,
        }
    }

    /// Reads the file at `path`, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Self, os::Error> {
        Ok(Self::decode(files::input_name(path), &files::read(path)?))
    }

    pub(crate) fn decode(name: impl Into<String>, bytes: &[u8]) -> Self {
        // A byte-order mark overrides this. Without one, UTF-16 shows in the zero halves of ASCII.
        let unmarked = match bytes {
            [1..=0x7f, 0, 1..=0x7f, 0, ..] => UTF_16LE,
            [0, 1..=0x7f, 0, 1..=0x7f, ..] => UTF_16BE,
            _ => UTF_8,
        };
        let (decoded, encoding, _) = unmarked.decode(bytes);
        let (mark, body) = bytes.split_at(Encoding::for_bom(bytes).map_or(0, |(_, size)| size));
        let saved = if encoding == UTF_8 {
            body
        } else {
            decoded.as_bytes()
        };
        let text = normalize(&decoded, line_end(saved));
        Self {
            name: name.into(),
            encoding,
            byte_order_mark: mark.to_vec(),
            saved: (saved != text.as_bytes()).then(|| saved.to_vec()),
            text,
        }
    }

    /// What messages call this text: usually its path.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The bytes to assemble. In a file whose first line ends in a bare `\n`, a `\r` within a string
    /// literal is part of the module, so nothing is normalized.
    pub(crate) fn literal_bytes(&self) -> Cow<'_, [u8]> {
        let Some(saved) = &self.saved else {
            return self.text.as_bytes().into();
        };
        let end = line_end(saved);
        if end == "\n" {
            return saved.into();
        }
        let lines = saved_lines(saved).flat_map(|line| match line.strip_suffix(end.as_bytes()) {
            Some(content) => [content, b"\n"],
            None => [line, b""],
        });
        lines.collect::<Vec<_>>().concat().into()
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
        let body = self.encode_narrow(edited);
        let wide = |bytes: fn(u16) -> [u8; 2]| to_utf16(&body, bytes);
        let body = match self.encoding {
            encoding if encoding == UTF_16LE => wide(u16::to_le_bytes),
            encoding if encoding == UTF_16BE => wide(u16::to_be_bytes),
            _ => body,
        };
        [&self.byte_order_mark[..], &body].concat()
    }

    /// Like [`encode`](Self::encode), but never as UTF-16, and with no byte-order mark.
    pub(crate) fn encode_narrow(&self, edited: &str) -> Vec<u8> {
        match &self.saved {
            Some(saved) => restore_lines(saved, edited),
            None => edited.into(),
        }
    }
}

/// `encoding_rs` only reads UTF-16.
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
fn normalize(text: &str, line_end: &str) -> String {
    text.replace(if line_end == "\r" { "\r" } else { "\r\n" }, "\n")
}

/// Each line with its end.
fn saved_lines(saved: &[u8]) -> impl Iterator<Item = &[u8]> {
    let last_byte = if line_end(saved) == "\r" {
        b'\r'
    } else {
        b'\n'
    };
    saved.split_inclusive(move |&byte| byte == last_byte)
}

/// Spells each line of `edited` as `saved` spelled it.
fn restore_lines(saved: &[u8], edited: &str) -> Vec<u8> {
    let line_end = line_end(saved);
    let mut spellings: HashMap<String, VecDeque<&[u8]>> = HashMap::new();
    for line in saved_lines(saved) {
        spellings
            .entry(normalize(&String::from_utf8_lossy(line), line_end))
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
        ]
    }

    #[test]
    fn every_form_reads_alike_and_is_written_back_in_its_own() {
        let (text, edited) = ("; größe\nOpNop\n", "; größe\n; CHECK: x\nOpNop\n");
        for (bytes, expected) in saved_forms(text).into_iter().zip(saved_forms(edited)) {
            let source = Source::decode("a", &bytes);
            assert_eq!(source.text(), text, "{bytes:?}");
            assert_eq!(source.encode(text), bytes);
            assert_eq!(source.encode(edited), expected);
        }
    }

    #[test]
    fn mixed_encodings_and_line_ends_survive_an_edit() {
        let source = Source::decode("a", b"; \xe9\r\n\"\xc3\xa9\"\n");
        assert_eq!(source.text(), "; \u{fffd}\n\"é\"\n");
        assert_eq!(*source.literal_bytes(), *b"; \xe9\n\"\xc3\xa9\"\n");
        assert_eq!(
            source.encode("; \u{fffd}\nnew\n\"é\"\n"),
            b"; \xe9\r\nnew\r\n\"\xc3\xa9\"\n"
        );
    }

    #[test]
    fn a_last_line_that_ends_in_a_lone_carriage_return_keeps_its_bytes() {
        let saved = b"OpNop\n; \xb7\r";
        let source = Source::decode("a", saved);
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
