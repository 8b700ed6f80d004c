//! Finds the line that almost matched a pattern.

use std::ops::Range;

use memchr::{memchr, memrchr};

/// How much of a pattern is compared.
const MAX_SKETCH: usize = 160;
/// How much of the input is compared on each side of where the search began.
const MAX_TEXT: usize = 1 << 17;

/// A pattern's literal text and variable values, with `None` wherever a regex stands.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sketch(Vec<Option<u8>>);

impl Sketch {
    pub(crate) fn push_text(&mut self, text: &[u8]) {
        let room = MAX_SKETCH.saturating_sub(self.0.len());
        self.0.extend(text.iter().take(room).copied().map(Some));
    }

    pub(crate) fn push_gap(&mut self) {
        if self.0.len() < MAX_SKETCH && self.0.last() != Some(&None) {
            self.0.push(None);
        }
    }

    pub(crate) fn nearest_line(
        &self,
        input: &[u8],
        searched: Range<usize>,
    ) -> Option<Range<usize>> {
        let known = self.0.iter().flatten().count();
        let start = searched.start.min(input.len());
        let window_end = input.len().min(start + MAX_TEXT);
        let end = searched.end.clamp(start, window_end);
        // Among equals the first is taken, so the searched part comes first.
        let parts = [
            start..end,
            end..window_end,
            start.saturating_sub(MAX_TEXT)..start,
        ];
        let (distance, at) = parts
            .into_iter()
            .enumerate()
            .flat_map(|(rank, part)| lines(input, part).map(move |line| (rank, line)))
            .map(|(rank, line)| {
                let distance = self.distance(&input[line.clone()]);
                // Outside the searched part, only a line that would have matched says anything.
                (
                    if rank > 0 && distance > 0 {
                        usize::MAX
                    } else {
                        distance
                    },
                    line.start,
                )
            })
            .min_by_key(|&(distance, _)| distance)?;
        (distance < known.div_ceil(2)).then(|| line_around(input, at))
    }

    /// The fewest edits that make the sketch occur in `line`; a gap matches any text.
    fn distance(&self, line: &[u8]) -> usize {
        let mut row = vec![0; line.len() + 1];
        for &wanted in &self.0 {
            let mut diagonal = row[0];
            row[0] += usize::from(wanted.is_some());
            for (at, &byte) in line.iter().enumerate() {
                let (left, above) = (row[at], row[at + 1]);
                row[at + 1] = match wanted {
                    None => above.min(left),
                    Some(wanted) => {
                        (diagonal + usize::from(wanted != byte)).min(left.min(above) + 1)
                    }
                };
                diagonal = above;
            }
        }
        row.into_iter().min().unwrap_or(0)
    }
}

/// The non-empty lines, or parts of lines, within `part`.
fn lines(input: &[u8], part: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut next = part.start;
    input[part]
        .split(|&byte| byte == b'\n')
        .map(move |line| {
            let start = next;
            next += line.len() + 1;
            start..start + line.len()
        })
        .filter(|line| !line.is_empty())
}

fn line_around(input: &[u8], at: usize) -> Range<usize> {
    let start = memrchr(b'\n', &input[..at]).map_or(0, |newline| newline + 1);
    let end = memchr(b'\n', &input[at..]).map_or(input.len(), |length| at + length);
    start..end - usize::from(input[start..end].ends_with(b"\r"))
}
