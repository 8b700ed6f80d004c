//! The stores of a job that runs beside others. It sees its own at once, and the buffers get them afterwards.

use std::ops::Range;

use rustc_hash::FxHashMap;

const PAGE: usize = u64::BITS as usize;

#[derive(Clone)]
struct Page {
    bytes: [u8; PAGE],
    /// A bit for each byte that has been stored.
    stored: u64,
}

#[derive(Default)]
pub(super) struct Overlay {
    /// By buffer, and by number in the buffer.
    pages: Vec<FxHashMap<usize, Page>>,
    len: usize,
}

impl Overlay {
    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        (self.len * 2 * size_of::<Page>()) as u64
    }

    pub fn write(&mut self, buffer: usize, start: usize, bytes: &[u8]) {
        if self.pages.len() <= buffer {
            self.pages.resize_with(buffer + 1, FxHashMap::default);
        }
        for (number, within, own) in pieces(start, bytes.len()) {
            let page = self.pages[buffer].entry(number).or_insert_with(|| {
                self.len += 1;
                Page {
                    bytes: [0; PAGE],
                    stored: 0,
                }
            });
            page.stored |= u64::MAX >> (PAGE - within.len()) << within.start;
            page.bytes[within].copy_from_slice(&bytes[own]);
        }
    }

    /// Puts what has been stored over `bytes`, which were read from the buffer.
    #[inline]
    pub fn patch(&self, buffer: usize, start: usize, bytes: &mut [u8]) {
        let Some(pages) = self.pages.get(buffer).filter(|pages| !pages.is_empty()) else {
            return;
        };
        for (number, within, own) in pieces(start, bytes.len()) {
            if let Some(page) = pages.get(&number) {
                page.copy_out(within, &mut bytes[own]);
            }
        }
    }

    pub fn commit(&self, buffers: &mut [Vec<u8>]) {
        for (buffer, pages) in buffers.iter_mut().zip(&self.pages) {
            for (number, page) in pages {
                page.copy_out(0..PAGE, &mut buffer[number * PAGE..]);
            }
        }
    }
}

impl Page {
    fn copy_out(&self, within: Range<usize>, bytes: &mut [u8]) {
        for (at, byte) in within
            .zip(bytes)
            .filter(|(at, _)| self.stored >> at & 1 != 0)
        {
            *byte = self.bytes[at];
        }
    }
}

/// Each page that some bytes lie in: its number, their range in it, and which of them those are.
fn pieces(start: usize, len: usize) -> impl Iterator<Item = (usize, Range<usize>, Range<usize>)> {
    (start / PAGE..(start + len).div_ceil(PAGE)).map(move |number| {
        let (first, end) = (
            start.max(number * PAGE),
            (start + len).min((number + 1) * PAGE),
        );
        (
            number,
            first - number * PAGE..end - number * PAGE,
            first - start..end - start,
        )
    })
}
