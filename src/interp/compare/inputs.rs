//! Invents the input of a trial, one value at a time, as the modules ask for it.

use fastrand::Rng;

use super::contents::Contents;
use crate::eval::Scalar;
use crate::grammar::{BuiltIn, Op};
use crate::interp::cell::{Cell, Number};
use crate::interp::place::{Address, ImagePart, Place};
use crate::ir::{Module, Section, Type};

/// The values that a trial mostly draws. Few wild values at a time get further into a shader than many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// Positive and seldom equal, so that every term shows in a result.
    Ordinary,
    /// Close to zero and often equal.
    Tiny,
    Signed,
    /// The modules' constants and their neighbours.
    Constant,
    Boundary,
    /// Any bits for an integer, and all its digits for a float.
    Arbitrary,
}

/// For each trial in turn, two styles that its values are drawn from with equal chance.
#[rustfmt::skip]
const SCHEDULE: [[Style; 2]; 12] = {
    use Style::*;
    [
        [Ordinary, Ordinary], [Tiny, Tiny], [Signed, Signed], [Constant, Constant],
        [Signed, Boundary], [Tiny, Constant], [Ordinary, Tiny], [Arbitrary, Signed],
        [Constant, Signed], [Boundary, Boundary], [Tiny, Signed], [Ordinary, Constant],
    ]
};

/// The scalar constants of the modules.
#[derive(Debug, Default)]
pub(super) struct Constants {
    integers: Vec<i64>,
    floats: Vec<f64>,
}

impl Constants {
    pub fn of(modules: [&Module; 2]) -> Self {
        let mut all = Self::default();
        for module in modules {
            let constants = module
                .section(Section::Globals)
                .filter(|&inst| module.op(inst) == Op::Constant);
            for inst in constants {
                all.add(
                    module.ty(module.result_type(inst)),
                    module.constant_bits(module.result(inst)),
                );
            }
            let terminators = module
                .functions()
                .flat_map(|f| module.blocks(f))
                .map(|block| module.terminator(block));
            for switch in terminators.filter(|&inst| module.op(inst) == Op::Switch) {
                let ty = module.ty(module.type_of(module.id(switch, 0)));
                module
                    .switch_cases(switch)
                    .for_each(|(value, _)| all.add(ty, Some(value)));
            }
        }
        all.integers.sort_unstable();
        all.integers.dedup();
        all.floats.sort_unstable_by(f64::total_cmp);
        all.floats.dedup();
        all
    }

    fn add(&mut self, ty: Type<'_>, bits: Option<u64>) {
        match ty {
            Type::Int { width, .. } => self.integers.extend(
                Scalar::int(width)
                    .zip(bits)
                    .map(|(ty, bits)| ty.signed(bits)),
            ),
            Type::Float { width } => self.floats.extend(
                Scalar::float(width)
                    .zip(bits)
                    .map(|(ty, bits)| ty.decode(bits)),
            ),
            _ => {}
        }
    }
}

/// Draws values.
pub(super) struct Generator<'a> {
    rng: Rng,
    constants: &'a Constants,
    styles: [Style; 2],
    /// How many constants have been drawn. They are dealt in turn, so that none is missed by chance.
    dealt: usize,
}

impl<'a> Generator<'a> {
    pub fn new(seed: u64, constants: &'a Constants) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            constants,
            styles: SCHEDULE[0],
            dealt: 0,
        }
    }

    pub fn start_trial(&mut self, trial: u32) {
        self.styles = SCHEDULE[trial as usize % SCHEDULE.len()];
    }

    pub fn draw(&mut self, scalar: Scalar) -> u64 {
        let style = self.styles[usize::from(self.rng.bool())];
        match scalar {
            Scalar::Bool => self.rng.bool().into(),
            _ if scalar.is_float() => self.float(scalar, style),
            _ => self.integer(scalar, style) as u64 & scalar.mask(),
        }
    }

    /// A value that an application could put at that component of `place`.
    fn draw_for(&mut self, domain: Domain, scalar: Scalar) -> u64 {
        let count = |this: &mut Self| match this.draw(Scalar::I32) {
            small @ 0..0x1_0000 => small as f64,
            _ => this.rng.u8(..).into(),
        };
        match domain {
            Domain::Any => self.draw(scalar),
            Domain::Index => scalar.encode(count(self)),
            Domain::Extent => scalar.encode(count(self) + 1.0),
            Domain::PixelCentre if self.rng.bool() => scalar.encode(count(self) + 0.5),
            Domain::PixelCentre => scalar.encode(f64::from(self.rng.u8(..)) + 0.5),
            Domain::Fraction => scalar.encode(f64::from(self.rng.u8(1..=16)) / 16.0),
        }
    }

    /// The next constant, and mostly 0 but sometimes the way to a neighbour of it.
    fn deal<T: Copy>(&mut self, constants: &[T]) -> Option<(T, i64)> {
        // A random stride keeps two inputs from always holding adjacent constants.
        self.dealt += if self.rng.u8(..4) == 0 {
            self.rng.usize(..=constants.len())
        } else {
            1
        };
        let constant = *constants.get(self.dealt.checked_rem(constants.len())?)?;
        Some((constant, [0, 0, 0, 0, 1, -1][self.rng.usize(..6)]))
    }

    fn integer(&mut self, scalar: Scalar, style: Style) -> i64 {
        let least = scalar.signed(scalar.sign_bit());
        match style {
            Style::Ordinary => self.rng.i64(1..=12),
            Style::Tiny => self.rng.i64(0..=3),
            Style::Signed => self.rng.i64(-20..=20),
            Style::Constant => match self.deal(&self.constants.integers) {
                Some((constant, step)) => constant.wrapping_add(step),
                None => self.rng.i64(0..=64),
            },
            Style::Boundary => {
                let width = i64::from(scalar.width());
                let values = [
                    0,
                    1,
                    -1,
                    -1,
                    least,
                    least,
                    least + 1,
                    !least,
                    !least,
                    !least - 1,
                    width,
                    width - 1,
                    255,
                    256,
                    0xffff,
                    0x1_0000,
                ];
                values[self.rng.usize(..values.len())]
            }
            Style::Arbitrary => self.rng.i64(..),
        }
    }

    /// Most styles give multiples of an eighth, which stay exact through sums and products.
    fn float(&mut self, scalar: Scalar, style: Style) -> u64 {
        let eighths = |this: &mut Self, range| scalar.encode(f64::from(this.rng.i32(range)) / 8.0);
        match style {
            Style::Ordinary => eighths(self, 1..25),
            Style::Tiny => scalar.encode([0.0, 0.5, 1.0, 2.0][self.rng.usize(..4)]),
            Style::Signed => eighths(self, -64..65),
            Style::Constant => match self.deal(&self.constants.floats) {
                Some((constant, step)) if self.rng.bool() => scalar.encode(constant + step as f64),
                Some((constant, step)) => {
                    scalar.encode(constant).saturating_add_signed(step) & scalar.mask()
                }
                None => eighths(self, 0..9),
            },
            Style::Boundary => {
                let [nan, infinity, one] =
                    [f64::NAN, f64::INFINITY, 1.0].map(|value| scalar.encode(value));
                let (greatest, least_normal) = (infinity - 1, infinity & infinity.wrapping_neg());
                let values = [
                    nan,
                    nan,
                    nan,
                    infinity,
                    infinity,
                    0,
                    0,
                    one,
                    one - 1,
                    greatest,
                    least_normal,
                    1,
                ];
                values[self.rng.usize(..values.len())]
                    | if self.rng.bool() {
                        scalar.sign_bit()
                    } else {
                        0
                    }
            }
            Style::Arbitrary => {
                scalar.encode((self.rng.f64() * 2.0 - 1.0) * f64::from(1 << self.rng.u8(..12)))
            }
        }
    }
}

/// The values that an input can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Any,
    /// A count from zero.
    Index,
    /// A count from one.
    Extent,
    PixelCentre,
    /// Above zero and at most one.
    Fraction,
}

impl Domain {
    pub fn of(place: Place, address: Address) -> Self {
        match place {
            Place::BuiltIn { built_in, .. } => match (built_in, address.offset() / 4) {
                (BuiltIn::FragCoord, 0 | 1) => Self::PixelCentre,
                (BuiltIn::FragCoord | BuiltIn::PointCoord | BuiltIn::SamplePosition, _) => {
                    Self::Fraction
                }
                (BuiltIn::FrontFacing | BuiltIn::ClipDistance | BuiltIn::CullDistance, _) => {
                    Self::Any
                }
                _ => Self::Index,
            },
            Place::Length(_) => Self::Extent,
            Place::Image {
                part: ImagePart::Size { .. } | ImagePart::Levels | ImagePart::Samples,
                ..
            } => Self::Extent,
            _ => Self::Any,
        }
    }

    /// The simplest of them.
    pub fn plainest(self, scalar: Scalar) -> u64 {
        scalar.encode(match self {
            Self::Any | Self::Index => 0.0,
            Self::PixelCentre => 0.5,
            Self::Extent | Self::Fraction => 1.0,
        })
    }
}

/// What the modules have been given so far in one trial.
pub(super) struct Inputs<'a> {
    pub given: Contents,
    pub generator: Generator<'a>,
    /// While shrinking, whatever is not in `given` has its plainest value.
    pub is_fixed: bool,
}

impl Inputs<'_> {
    pub fn read(&mut self, place: Place, address: Address, ty: Number) -> Cell {
        if let Some(cell) = self.given.get(address, ty) {
            return cell;
        }
        let domain = Domain::of(place, address);
        let bits = if self.is_fixed {
            domain.plainest(ty.scalar)
        } else {
            self.generator.draw_for(domain, ty.scalar)
        };
        let cell = self.given.load(address, ty, || Cell::exact(bits));
        self.given.store(address, ty, cell);
        cell
    }
}
