//! FileCheck's view of a text: CRLF becomes LF, and each run of spaces and tabs one space.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memmem};

pub(super) struct Canonical<'a> {
    pub(super) text: Cow<'a, [u8]>,
    /// Each position from which `text` is further behind the original, and by how much in all.
    shifts: Vec<(usize, usize)>,
}

impl<'a> Canonical<'a> {
    pub(super) fn new(original: &'a [u8], keep_blanks: bool) -> Self {
        let unchanged = if keep_blanks {
            memchr(b'\r', original).is_none()
        } else {
            memchr2(b'\r', b'\t', original).is_none() && memmem::find(original, b"  ").is_none()
        };
        if unchanged {
            return Self {
                text: Cow::Borrowed(original),
                shifts: Vec::new(),
            };
        }
        let mut text = Vec::with_capacity(original.len());
        let mut shifts = Vec::new();
        let mut rest = original;
        while let Some(&byte) = rest.first() {
            let (kept, length) = match rest {
                [b'\r', b'\n', ..] => (b'\n', 2),
                [b' ' | b'\t', ..] if !keep_blanks => (b' ', rest.len() - trim_start(rest).len()),
                _ => (byte, 1),
            };
            text.push(kept);
            rest = &rest[length..];
            if length > 1 {
                shifts.push((text.len(), original.len() - rest.len() - text.len()));
            }
        }
        Self {
            text: Cow::Owned(text),
            shifts,
        }
    }

    /// Where position `at` is in the original.
    pub(super) fn locate(&self, at: usize) -> usize {
        let passed = self.shifts.partition_point(|&(from, _)| from <= at);
        at + self.shifts[..passed].last().map_or(0, |&(_, shift)| shift)
    }

    pub(super) fn span(&self, range: &Range<usize>) -> Range<usize> {
        self.locate(range.start)..self.locate(range.end)
    }
}

pub(super) fn trim_start(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

pub(super) fn trim_end(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b' ' | b'\t'] = text {
        text = rest;
    }
    text
}
