//! The input of a trial, which is invented one value at a time, as the modules ask for it.

use super::contents::Contents;
use super::generator::Generator;
use crate::eval::Scalar;
use crate::grammar::BuiltIn;
use crate::interp::legacy::cell::{Cell, Number};
use crate::interp::legacy::place::{Address, ImagePart, Place};
use crate::interp::legacy::program::Port;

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
            Place::BuiltIn { built_in, .. } => {
                match (built_in, address.offset() / Port::COMPONENT_BYTES) {
                    (BuiltIn::FragCoord, 0 | 1) => Self::PixelCentre,
                    (BuiltIn::FragCoord | BuiltIn::PointCoord | BuiltIn::SamplePosition, _) => {
                        Self::Fraction
                    }
                    (BuiltIn::FrontFacing | BuiltIn::ClipDistance | BuiltIn::CullDistance, _) => {
                        Self::Any
                    }
                    _ => Self::Index,
                }
            }
            Place::Length(_) => Self::Extent,
            Place::Image {
                part: ImagePart::Size { .. } | ImagePart::Levels | ImagePart::Samples,
                ..
            } => Self::Extent,
            _ => Self::Any,
        }
    }

    fn draw(self, generator: &mut Generator<'_>, scalar: Scalar) -> u64 {
        scalar.encode(match self {
            Self::Any => return generator.draw(scalar),
            Self::Index => generator.count().into(),
            Self::Extent => f64::from(generator.count()) + 1.0,
            Self::PixelCentre => f64::from(generator.pixel()) + 0.5,
            Self::Fraction => f64::from(generator.rng.u8(1..=16)) / 16.0,
        })
    }

    /// The simplest of them.
    fn plainest(self, scalar: Scalar) -> u64 {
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
            domain.draw(&mut self.generator, ty.scalar)
        };
        let cell = self.given.load(address, ty, || Cell::exact(bits));
        self.given.store(address, ty, cell);
        cell
    }
}
