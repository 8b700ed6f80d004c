//! A module cut into the units that comparison moves and matches.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::binary::{BinaryError, Header, Reader};
use crate::grammar::Op;

/// An instruction. Before the first function it takes along the lines that precede it and the
/// instructions that continue it, because they move together.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub op: Op,
    pub result: Option<u32>,
    pub range: Range<usize>,
}

/// One word of an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Id(u32),
    Literal(u32),
}

pub(super) struct Items {
    /// The module, with each phi's pairs in the order of their blocks.
    pub words: Vec<u32>,
    is_id: Vec<bool>,
    pub all: Vec<Item>,
    /// How many items come before the first function, and so may be in any order.
    pub free: usize,
}

/// A phi's pairs follow its opcode, its type and its result.
const FIRST_PHI_PAIR: usize = 3;

impl Items {
    pub(super) fn read(words: &[u32]) -> Result<Items, BinaryError> {
        let mut is_id = vec![false; words.len()];
        let mut all: Vec<Item> = Vec::new();
        let mut free = None;
        let mut reader = Reader::new(words)?;
        while let Some(inst) = reader.read()? {
            for operand in inst.operands.iter().filter(|operand| operand.is_id()) {
                is_id[inst.offset + usize::from(operand.start)] = true;
            }
            if matches!(inst.op, Op::Function | Op::GraphARM) {
                free.get_or_insert(all.len());
            }
            let range = inst.offset..inst.offset + inst.words.len();
            match all.last_mut().filter(|_| free.is_none()) {
                Some(last) if continues(inst.op) => last.range.end = range.end,
                Some(last) if is_line(last.op) => {
                    (last.op, last.result, last.range.end) = (inst.op, inst.result, range.end);
                }
                _ => all.push(Item {
                    op: inst.op,
                    result: inst.result,
                    range,
                }),
            }
        }
        let mut free = free.unwrap_or(all.len());
        // Lines at the end of the declarations belong to the first function.
        free -= usize::from(all[..free].last().is_some_and(|last| is_line(last.op)));
        let mut items = Items {
            words: words.to_vec(),
            is_id,
            all,
            free,
        };
        items.sort_phis();
        Ok(items)
    }

    fn sort_phis(&mut self) {
        let fixed = &self.all[self.free..];
        let labels = fixed.iter().filter(|item| item.op == Op::Label);
        let order: FxHashMap<u32, usize> = labels.filter_map(|item| item.result).zip(0..).collect();
        for phi in fixed.iter().filter(|item| item.op == Op::Phi) {
            let (pairs, _) =
                self.words[phi.range.start + FIRST_PHI_PAIR..phi.range.end].as_chunks_mut();
            pairs.sort_by_key(|[_, block]| order.get(block));
        }
    }

    /// Everything after the header.
    pub(super) fn body(&self) -> &[u32] {
        &self.words[Header::WORDS..]
    }

    /// Each item's words, with the free ones sorted.
    pub(super) fn in_canonical_order(&self) -> Vec<&[u32]> {
        let mut items: Vec<_> = self
            .all
            .iter()
            .map(|item| &self.words[item.range.clone()])
            .collect();
        items[..self.free].sort_unstable();
        items
    }

    pub(super) fn words_of(&self, item: &Item) -> impl Iterator<Item = Word> + use<'_> {
        item.range.clone().map(|at| match self.is_id[at] {
            true => Word::Id(self.words[at]),
            false => Word::Literal(self.words[at]),
        })
    }

    pub(super) fn ids_of(&self, item: &Item) -> impl Iterator<Item = u32> + use<'_> {
        item.range
            .clone()
            .filter(|&at| self.is_id[at])
            .map(|at| self.words[at])
    }

    /// A hash of `item` in which `id_hash` stands for each id.
    pub(super) fn hash(&self, item: &Item, id_hash: impl Fn(u32) -> u64) -> u64 {
        self.words_of(item).fold(0, |hash, word| match word {
            Word::Id(id) => mix(!hash, id_hash(id)),
            Word::Literal(literal) => mix(hash, literal.into()),
        })
    }
}

fn is_line(op: Op) -> bool {
    matches!(op, Op::Line | Op::NoLine)
}

fn continues(op: Op) -> bool {
    matches!(
        op,
        Op::SourceContinued
            | Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL
    )
}

/// Combines two hashes, thoroughly enough that sums of the results make good hashes of multisets.
pub(super) fn mix(hash: u64, value: u64) -> u64 {
    /// Two to the 64th over the golden ratio.
    const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
    let scramble = |bits: u64| (bits ^ bits >> 32).wrapping_mul(SPREAD);
    scramble(scramble(scramble(hash.wrapping_add(SPREAD)) ^ value))
}
