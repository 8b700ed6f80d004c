//! The input of a trial, which is invented one value at a time, as the modules ask for it.

mod constants;
mod draw;
mod spot;

use rustc_hash::FxHashMap;

pub(super) use constants::Constants;
pub(super) use draw::{Domain, Palette, Style};
pub(super) use spot::{ImageFact, Spot, Texel};

use self::draw::Drawer;
use crate::interp::value::Number;

/// All that decides an input. The values follow from it, so it stays small however much a shader reads.
#[derive(Clone, Debug, Default)]
pub(super) struct Recipe {
    pub seed: u64,
    pub palette: Palette,
    /// Set if pixels are taken from the first few, in turn.
    pub sweep: Option<u64>,
    /// Sites whose values are drawn in a style of their own, with a seed of their own.
    pub restyled: FxHashMap<u64, (Style, u64)>,
    /// Values that are not drawn.
    pub fixed: FxHashMap<Spot, u64>,
    /// Whether every other value is the plainest of its domain.
    pub is_plain: bool,
    /// The one invocation that runs, if not all do.
    pub solo: Option<u32>,
    /// Whether a second workgroup runs beside the first.
    pub is_doubled: bool,
    /// Whether the buffers and addresses that may alias do.
    pub overlaps: bool,
    /// Whether the second module's relaxed arithmetic is done in 16 bits.
    pub narrows: bool,
    /// Whether the pixels of a quad have unrelated inputs.
    pub is_rough: bool,
    pub stops_clock: bool,
}

/// A request for the value at a spot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wanted {
    pub spot: Spot,
    pub ty: Number,
    pub domain: Domain,
    /// Stands for all spots that play one part, such as one member in every element of an array.
    pub site: u64,
}

/// What the modules have been given so far in one trial.
pub(super) struct Inputs<'a> {
    pub recipe: Recipe,
    pub constants: &'a Constants,
    /// Each value with its bits, in the order that they were first read.
    pub drawn: Vec<(Wanted, u64)>,
    given: FxHashMap<Spot, u64>,
}

impl<'a> Inputs<'a> {
    pub fn new(constants: &'a Constants) -> Self {
        Self {
            recipe: Recipe::default(),
            constants,
            drawn: Vec::new(),
            given: FxHashMap::default(),
        }
    }

    pub fn restart(&mut self, recipe: Recipe) {
        self.recipe = recipe;
        self.drawn.clear();
        self.given.clear();
    }

    /// How many values, or pieces of them, have been given.
    pub fn len(&self) -> usize {
        self.given.len()
    }

    /// The value at a spot that overlaps no other.
    pub fn read(&mut self, wanted: Wanted) -> u64 {
        self.read_or(wanted, |_, bits| bits)
    }

    /// The same, where `adjust` has the last word on a value that is drawn.
    pub fn read_or(
        &mut self,
        wanted: Wanted,
        adjust: impl FnOnce(&mut Drawer<'_>, u64) -> u64,
    ) -> u64 {
        if let Some(&bits) = self.given.get(&wanted.spot) {
            return bits & wanted.ty.scalar.mask();
        }
        let bits = self.invent(wanted, adjust);
        self.given.insert(wanted.spot, bits);
        self.drawn.push((wanted, bits));
        bits
    }

    /// The value at a spot in memory, which may have been read before in other pieces. None is smaller than `granule`.
    pub fn read_memory(&mut self, wanted: Wanted, granule: u32) -> u64 {
        let (mut invented, mut bits) = (None, 0);
        for part in 0..wanted.ty.bytes() / granule {
            let (spot, shift) = (
                wanted.spot.advance((part * granule).into()),
                part * granule * u8::BITS,
            );
            let piece = self.given.get(&spot).copied().unwrap_or_else(|| {
                let whole = *invented.get_or_insert_with(|| self.invent(wanted, |_, bits| bits));
                let piece = whole >> shift & u64::MAX >> (u64::BITS - granule * u8::BITS);
                self.given.insert(spot, piece);
                piece
            });
            bits |= piece << shift;
        }
        if invented.is_some() {
            self.drawn.push((wanted, bits));
        }
        bits & wanted.ty.scalar.mask()
    }

    fn invent(&self, wanted: Wanted, adjust: impl FnOnce(&mut Drawer<'_>, u64) -> u64) -> u64 {
        let Wanted {
            spot, ty, domain, ..
        } = wanted;
        match self.recipe.fixed.get(&spot) {
            Some(&bits) => domain.admit(ty.scalar, bits),
            None if self.recipe.is_plain => domain.plainest(ty.scalar, spot),
            None => {
                let mut drawer = Drawer::new(&self.recipe, self.constants, wanted);
                let bits = drawer.draw(domain, ty.scalar);
                adjust(&mut drawer, bits)
            }
        }
    }
}
