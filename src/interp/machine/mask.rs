//! Sets of lanes.

use std::ops::Range;
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

/// The index of an invocation among those that run together.
pub(crate) type Lane = usize;

const WORD: usize = u64::BITS as usize;

/// A set of lanes. Masks that meet have the same width.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask {
    words: SmallVec<[u64; 4]>,
}

impl Mask {
    pub fn none(width: usize) -> Self {
        Self {
            words: smallvec![0; width.div_ceil(WORD)],
        }
    }

    pub fn from_fn(width: usize, mut holds: impl FnMut(Lane) -> bool) -> Self {
        let mut mask = Self::none(width);
        for lane in 0..width {
            mask.words[lane / WORD] |= u64::from(holds(lane)) << (lane % WORD);
        }
        mask
    }

    #[inline]
    pub fn contains(&self, lane: Lane) -> bool {
        (self.words.get(lane / WORD)).is_some_and(|word| word >> (lane % WORD) & 1 != 0)
    }

    #[inline]
    pub fn insert(&mut self, lane: Lane) {
        self.words[lane / WORD] |= 1 << (lane % WORD);
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    pub fn count(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    /// From the first lane to past the last.
    pub fn span(&self) -> Range<Lane> {
        let last = self.words.iter().rposition(|&word| word != 0);
        let end = last.map_or(0, |at| {
            (at + 1) * WORD - self.words[at].leading_zeros() as usize
        });
        self.iter().next().unwrap_or(0)..end
    }

    #[inline]
    pub fn is_subset(&self, other: &Self) -> bool {
        self.words
            .iter()
            .zip(&other.words)
            .all(|(a, b)| a & !b == 0)
    }

    pub fn add(&mut self, other: &Self) {
        self.words
            .iter_mut()
            .zip(&other.words)
            .for_each(|(a, b)| *a |= b);
    }

    pub fn without(&self, other: &Self) -> Self {
        Self {
            words: self
                .words
                .iter()
                .zip(&other.words)
                .map(|(a, b)| a & !b)
                .collect(),
        }
    }

    /// Those of the lanes whose Boolean is true.
    pub fn filter(&self, booleans: &[u64]) -> Self {
        let pack = |(&word, booleans): (&u64, &[u64])| match word {
            0 => 0,
            _ => {
                word & booleans
                    .iter()
                    .rfold(0, |bits, boolean| bits << 1 | boolean & 1)
            }
        };
        Self {
            words: self
                .words
                .iter()
                .zip(booleans.chunks(WORD))
                .map(pack)
                .collect(),
        }
    }

    #[inline]
    pub fn iter(&self) -> Lanes<'_> {
        Lanes {
            words: &self.words,
            word: 0,
            next: 0,
        }
    }
}

/// The lanes of a mask, in order.
#[derive(Clone)]
pub(crate) struct Lanes<'a> {
    words: &'a [u64],
    /// What is left of the word before `next`.
    word: u64,
    next: usize,
}

impl Iterator for Lanes<'_> {
    type Item = Lane;

    #[inline]
    fn next(&mut self) -> Option<Lane> {
        while self.word == 0 {
            self.word = *self.words.get(self.next)?;
            self.next += 1;
        }
        let bit = self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some((self.next - 1) * WORD + bit)
    }
}

/// The lanes that are running, with what every instruction asks about them.
#[derive(Clone, Debug, Default)]
pub(super) struct Active {
    pub mask: Rc<Mask>,
    pub span: Range<Lane>,
    pub count: usize,
    /// Whether no lane that was started is missing.
    pub is_all: bool,
}

impl Active {
    pub fn new(mask: Rc<Mask>, started: usize) -> Self {
        let count = mask.count();
        Self {
            span: mask.span(),
            count,
            is_all: count == started,
            mask,
        }
    }

    /// Whether it is quicker to compute the whole span than to pick out the lanes.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.count * 8 >= self.span.len()
    }
}
