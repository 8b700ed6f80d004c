//! Chooses the values of inputs. A value depends only on the recipe and on where it is, and not on what
//! has been read before, so a change to one input leaves the others as they were.

use fastrand::Rng;

use super::{Constants, Recipe, Spot, Wanted};
use crate::eval::Scalar;
use crate::interp::value::mix;

/// The side of the square of pixels that trials sweep.
const SWEPT_PIXELS: u64 = 16;
/// The length of a runtime array that is to have room for anything.
const AMPLE_LENGTH: u64 = 1 << 20;

/// Most styles give floats with few digits, which stay exact through sums and products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::equiv) enum Style {
    /// Positive and seldom equal, so that every term shows in a result.
    #[default]
    Ordinary,
    /// Close to zero and often equal.
    Tiny,
    Signed,
    /// Sizes that get past guards, and floats between 0 and 1.
    Roomy,
    /// Integers in the hundreds, and floats between -1 and 1.
    Long,
    /// Powers of two.
    Round,
    /// The modules' constants and their neighbours.
    Constant,
    Boundary,
    /// Any bits for an integer, and all its digits for a float.
    Arbitrary,
}

impl Style {
    #[rustfmt::skip]
    const WEIGHTED: [Self; 16] = {
        use Style::*;
        [Ordinary, Ordinary, Ordinary, Tiny, Tiny, Tiny, Signed, Signed, Roomy, Roomy, Roomy, Long, Long, Round, Constant, Arbitrary]
    };

    /// Any but [`Self::Boundary`], the tame ones more often.
    pub fn pick(choice: u64) -> Self {
        Self::WEIGHTED[choice as usize % Self::WEIGHTED.len()]
    }
}

/// How the values of one input get their styles.
#[derive(Clone, Copy, Debug)]
pub(in crate::equiv) enum Palette {
    /// Each value has one of two styles. A few wild values among tame ones get further into a shader than
    /// wild ones alone. `turn` counts the earlier inputs with the same two.
    Pair { styles: [Style; 2], turn: u64 },
    /// All values of a site have one style, so that a count can be small while a size is large.
    BySite,
}

impl Default for Palette {
    fn default() -> Self {
        Self::nth(0)
    }
}

impl Palette {
    /// The palette of the `index`th input that is drawn afresh.
    #[rustfmt::skip]
    pub fn nth(index: u64) -> Self {
        use Style::*;
        const SCHEDULE: [Option<[Style; 2]>; 16] = [
            Some([Ordinary; 2]), Some([Tiny; 2]), Some([Roomy; 2]), Some([Boundary; 2]), Some([Signed; 2]), None,
            Some([Constant; 2]), Some([Arbitrary; 2]), Some([Boundary; 2]), Some([Long; 2]), Some([Tiny, Signed]), None,
            Some([Boundary; 2]), Some([Tiny, Constant]), Some([Tiny, Boundary]), None,
        ];
        let (pass, position) = (index / SCHEDULE.len() as u64, index as usize % SCHEDULE.len());
        let alike = |within: &[Option<[Style; 2]>]| within.iter().filter(|&&other| other == SCHEDULE[position]).count() as u64;
        match SCHEDULE[position] {
            Some(styles) => Self::Pair { styles, turn: pass * alike(&SCHEDULE) + alike(&SCHEDULE[..position]) },
            None => Self::BySite,
        }
    }
}

/// The values that an input can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::equiv) enum Domain {
    Any,
    /// A count from zero.
    Index,
    /// The same, and zero more often than not.
    Origin,
    /// A count from one.
    Extent,
    /// The same, and often large.
    Length,
    PixelCentre,
    /// Above zero and at most one.
    Fraction,
    /// Anything, and most often this.
    Usually(u8),
    /// A buffer device address.
    Pointer,
}

impl Domain {
    /// The simplest of them.
    pub fn plainest(self, ty: Scalar, spot: Spot) -> u64 {
        match self {
            Self::Any | Self::Index | Self::Origin => 0,
            Self::PixelCentre => ty.encode(0.5),
            Self::Extent | Self::Fraction => ty.encode(1.0),
            Self::Length => AMPLE_LENGTH,
            Self::Usually(value) => ty.encode(value.into()),
            Self::Pointer => allocation(mix(spot)),
        }
    }

    /// One of them that is near `bits`.
    pub fn admit(self, ty: Scalar, bits: u64) -> u64 {
        let value = Some(ty.decode(bits))
            .filter(|value| value.is_finite())
            .unwrap_or(0.0);
        ty.encode(match self {
            Self::Any | Self::Usually(_) => return bits & ty.mask(),
            Self::Pointer => return bits & !15,
            Self::Index | Self::Origin => value.clamp(0.0, u16::MAX.into()),
            Self::Extent | Self::Length => value.clamp(1.0, AMPLE_LENGTH as f64),
            Self::PixelCentre => value.clamp(0.0, u16::MAX.into()).floor() + 0.5,
            Self::Fraction => value.clamp(1.0 / 256.0, 1.0),
        })
    }
}

/// The start of one of many buffers that lie far apart.
fn allocation(choice: u64) -> u64 {
    (1 + choice % (1 << 20)) << 36
}

/// Draws one value.
pub(in crate::equiv) struct Drawer<'a> {
    pub rng: Rng,
    recipe: &'a Recipe,
    constants: &'a Constants,
    style: Style,
    /// The same for a spot in every input, and how many inputs before this one had only the value's style.
    position: u64,
    turn: u64,
}

impl<'a> Drawer<'a> {
    pub fn new(recipe: &'a Recipe, constants: &'a Constants, wanted: Wanted) -> Self {
        let (position, restyled) = (mix(wanted.spot), recipe.restyled.get(&wanted.site));
        let mut rng = Rng::with_seed(position ^ restyled.map_or(recipe.seed, |own| own.1));
        let (style, turn) = match (restyled, recipe.palette) {
            (
                None,
                Palette::Pair {
                    styles: [a, b],
                    turn,
                },
            ) if a == b => (a, turn),
            (None, Palette::Pair { styles, .. }) => {
                (styles[usize::from(rng.bool())], rng.u16(..).into())
            }
            (None, Palette::BySite) => (
                Style::pick(mix((recipe.seed, wanted.site))),
                rng.u16(..).into(),
            ),
            (Some(&(style, _)), _) => (style, rng.u16(..).into()),
        };
        Self {
            rng,
            recipe,
            constants,
            style,
            position: position >> u32::BITS,
            turn,
        }
    }

    pub fn draw(&mut self, domain: Domain, ty: Scalar) -> u64 {
        ty.encode(match domain {
            Domain::Usually(value) if self.rng.u8(..4) > 0 => value.into(),
            Domain::Any | Domain::Usually(_) => return self.any(ty) & ty.mask(),
            Domain::Origin if self.rng.u8(..3) > 0 => 0.0,
            Domain::Index | Domain::Origin => self.count(),
            Domain::Length if self.rng.u8(..3) == 0 => AMPLE_LENGTH as f64,
            Domain::Extent | Domain::Length => self.count() + 1.0,
            Domain::PixelCentre => self.pixel() + 0.5,
            Domain::Fraction => f64::from(self.rng.u8(1..=16)) / 16.0,
            Domain::Pointer if self.recipe.overlaps => {
                return allocation(0) + 16 * u64::from(self.rng.u8(..4) == 0);
            }
            Domain::Pointer if self.style == Style::Tiny && self.rng.u8(..4) == 0 => return 0,
            Domain::Pointer => return allocation(self.position),
        })
    }

    fn any(&mut self, ty: Scalar) -> u64 {
        match ty {
            Scalar::Bool => self.rng.bool().into(),
            _ if ty.is_float() => self.float(ty),
            _ => self.integer(ty) as u64,
        }
    }

    fn count(&mut self) -> f64 {
        u16::try_from(self.integer(Scalar::I32))
            .unwrap_or_else(|_| self.rng.u8(..).into())
            .into()
    }

    /// A column or a row.
    fn pixel(&mut self) -> f64 {
        if let Some(turn) = self.recipe.sweep {
            // An odd stride visits every pixel. The second term changes the pairing on each sweep.
            let (stride, start) = (
                (self.position % SWEPT_PIXELS) | 1,
                mix((self.position, turn / SWEPT_PIXELS)) % SWEPT_PIXELS,
            );
            return ((turn * stride + start) % SWEPT_PIXELS) as f64;
        }
        let constant = match self.style {
            Style::Constant if self.rng.bool() => self
                .rng
                .choice(&self.constants.floats)
                .map(|&value| value as i64),
            Style::Constant => self.rng.choice(&self.constants.integers).copied(),
            Style::Roomy | Style::Arbitrary | Style::Round => None,
            Style::Long => Some(self.rng.i64(0..1024)),
            _ => return self.rng.u64(..SWEPT_PIXELS) as f64,
        };
        let near = constant
            .and_then(|value| u16::try_from(value.saturating_add(self.rng.i64(-1..=1))).ok());
        near.unwrap_or_else(|| self.rng.u8(..).into()).into()
    }

    /// One of `values`, and how many times the inputs have been through all of them.
    ///
    /// Inputs of a single style rotate the values among the spots, so that each spot meets each value and
    /// none is missed by chance. Every pass pairs them up differently.
    fn deal<T: Copy>(&self, values: &[T]) -> Option<(T, u64)> {
        let len = values.len() as u64;
        let pass = self.turn.checked_div(len)?;
        let start = mix((self.position, pass)) % len;
        Some((values[((self.turn + start) % len) as usize], pass))
    }

    /// A constant, and 0 or the way to one of its neighbours.
    fn constant<T: Copy>(&self, constants: &[T]) -> Option<(T, i64)> {
        const STEPS: [i64; 5] = [0, 1, -1, 0, 0];
        self.deal(constants)
            .map(|(constant, pass)| (constant, STEPS[pass as usize % STEPS.len()]))
    }

    fn integer(&mut self, ty: Scalar) -> i64 {
        let (least, width) = (ty.signed(ty.sign_bit()), i64::from(ty.width()));
        let special = match self.style {
            Style::Ordinary => return self.rng.i64(1..=12),
            Style::Tiny => return self.rng.i64(0..4),
            Style::Signed => return self.rng.i64(-20..=20),
            Style::Roomy => return self.rng.i64(13..=96),
            Style::Long => return self.rng.i64(97..=1200),
            Style::Round => return 1 << self.rng.u8(..9),
            Style::Arbitrary => return self.rng.i64(..),
            Style::Constant => self
                .constant(&self.constants.integers)
                .map(|(value, step)| value.wrapping_add(step)),
            Style::Boundary => self
                .deal(&[least, -1, !least, 0, 1 << (width / 2), width - 1])
                .map(|dealt| dealt.0),
        };
        special.unwrap_or_else(|| self.rng.i64(0..=width))
    }

    fn float(&mut self, ty: Scalar) -> u64 {
        let fraction =
            |this: &mut Self, range, unit: f64| ty.encode(f64::from(this.rng.i32(range)) / unit);
        let special = match self.style {
            Style::Ordinary => return fraction(self, 1..25, 8.0),
            Style::Tiny => return ty.encode([0.0, 0.5, 1.0, 2.0][self.rng.usize(..4)]),
            Style::Signed => return fraction(self, -64..65, 8.0),
            Style::Roomy => return fraction(self, 1..32, 32.0),
            Style::Long => return fraction(self, -32..33, 32.0),
            Style::Round => return ty.encode(f64::from(self.rng.i32(-8..=8)).exp2()),
            Style::Arbitrary => {
                return ty.encode((self.rng.f64() * 2.0 - 1.0) * f64::from(1 << self.rng.u8(..12)));
            }
            Style::Constant => {
                self.constant(&self.constants.floats)
                    .map(|(value, step)| match self.rng.bool() {
                        true => ty.encode(value + step as f64),
                        false => ty.encode(value).saturating_add_signed(step),
                    })
            }
            Style::Boundary => {
                let [nan, infinity, one] =
                    [f64::NAN, f64::INFINITY, 1.0].map(|value| ty.encode(value));
                let (minus, greatest, least_denormal) = (ty.sign_bit(), infinity - 1, 1);
                let values = [
                    nan,
                    infinity,
                    minus,
                    greatest,
                    minus | infinity,
                    0,
                    one - 1,
                    least_denormal,
                ];
                self.deal(&values).map(|dealt| dealt.0)
            }
        };
        special.unwrap_or_else(|| fraction(self, -8..9, 8.0))
    }
}
