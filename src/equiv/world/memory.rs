//! What one run has stored. Memory is kept in granules, as wide as the narrowest access of either
//! module, so that a scalar can be read back in other pieces than it was written in.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::races::History;
use crate::equiv::input::Spot;
use crate::eval::Scalar;
use crate::interp::precision::reinterpret;
use crate::interp::value::{Doubt, Number, Value};

/// A store, as each granule that it covers remembers it.
#[derive(Clone, Copy, Debug)]
pub(in crate::equiv) struct Stored {
    pub value: Value,
    pub ty: Number,
    /// Which of the scalar's granules this is.
    pub part: u32,
    pub lane: u32,
    pub field: u32,
    pub is_atomic: bool,
}

struct Cell {
    spot: Spot,
    stored: Option<Stored>,
    history: History,
}

#[derive(Default)]
pub(in crate::equiv) struct Memory {
    indices: FxHashMap<Spot, usize>,
    /// In the order that they were first touched.
    cells: Vec<Cell>,
}

/// The granules of a scalar. A texel's component is always one.
fn granules(spot: Spot, ty: Number, granule: u32) -> impl Iterator<Item = (u32, Spot)> {
    let count = if let Spot::Texel(_) = spot {
        1
    } else {
        ty.bytes() / granule
    };
    (0..count).map(move |part| (part, spot.advance((part * granule).into())))
}

impl Memory {
    pub fn clear(&mut self) {
        self.indices.clear();
        self.cells.clear();
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    fn index(&mut self, spot: Spot) -> usize {
        *self.indices.entry(spot).or_insert_with(|| {
            self.cells.push(Cell {
                spot,
                stored: None,
                history: History::default(),
            });
            self.cells.len() - 1
        })
    }

    /// What to give [`Self::history`] for each granule of a scalar.
    pub(super) fn histories(
        &mut self,
        spot: Spot,
        ty: Number,
        granule: u32,
    ) -> SmallVec<[usize; 8]> {
        granules(spot, ty, granule)
            .map(|(_, spot)| self.index(spot))
            .collect()
    }

    pub(super) fn history(&mut self, index: usize) -> &mut History {
        &mut self.cells[index].history
    }

    pub fn stored(&self, spot: Spot) -> Option<&Stored> {
        self.cells[*self.indices.get(&spot)?].stored.as_ref()
    }

    /// Each granule that has been stored to.
    pub fn stores(&self) -> impl Iterator<Item = (Spot, &Stored)> {
        self.cells
            .iter()
            .filter_map(|cell| Some((cell.spot, cell.stored.as_ref()?)))
    }

    pub fn store(&mut self, spot: Spot, stored: Stored, granule: u32) {
        for (part, spot) in granules(spot, stored.ty, granule) {
            let index = self.index(spot);
            self.cells[index].stored = Some(Stored { part, ..stored });
        }
    }

    /// The scalar at `spot`. `initial` gives what it was before any store.
    pub fn load(
        &self,
        spot: Spot,
        ty: Number,
        granule: u32,
        initial: impl FnOnce() -> Value,
    ) -> Value {
        let pieces: SmallVec<[_; 2]> = granules(spot, ty, granule)
            .map(|(part, spot)| (part, self.stored(spot)))
            .collect();
        let Some(first) = pieces.iter().find_map(|piece| piece.1) else {
            return initial();
        };
        let is_intact = |&(part, piece): &(u32, Option<&Stored>)| {
            piece.is_some_and(|piece| piece.part == part && piece.value == first.value)
        };
        if first.ty.bytes() == ty.bytes() && pieces.iter().all(is_intact) {
            let value = reinterpret(first.value, first.ty.scalar, ty.scalar);
            return Value {
                bits: value.bits & ty.scalar.mask(),
                ..value
            };
        } else if let Spot::Texel(_) = spot {
            return Value {
                bits: 0,
                doubt: Doubt::Unsure,
            };
        }
        let initial = pieces
            .iter()
            .any(|piece| piece.1.is_none())
            .then(initial)
            .unwrap_or_default();
        let (width, mut sources, mut bits) = (granule * u8::BITS, SmallVec::<[Value; 8]>::new(), 0);
        for (part, piece) in pieces {
            let (source, from) = piece.map_or((initial, part), |piece| {
                let as_integer = Scalar::int(piece.ty.scalar.width()).unwrap_or(piece.ty.scalar);
                (
                    reinterpret(piece.value, piece.ty.scalar, as_integer),
                    piece.part,
                )
            });
            bits |=
                (source.bits >> (from * width) & u64::MAX >> (u64::BITS - width)) << (part * width);
            sources.push(source);
        }
        let doubt = Doubt::of_choice(&sources);
        Value {
            bits: bits & ty.scalar.mask(),
            doubt,
        }
    }
}
