//! The value of a scalar, vector or matrix constant, in the form that `eval` computes with.

use smallvec::{SmallVec, smallvec};

use crate::analysis::{constant_lanes, lane_shape};
use crate::eval::{self, Shape};
use crate::grammar::Op;
use crate::ir::{Id, Module};

pub(super) type Values = SmallVec<[u64; 4]>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Lanes {
    pub ty: Id,
    pub shape: Shape,
    pub values: Values,
}

impl Lanes {
    pub fn new(module: &Module, ty: Id, values: Values) -> Option<Lanes> {
        let shape = lane_shape(module, ty).filter(|shape| shape.lanes() == values.len())?;
        Some(Lanes { ty, shape, values })
    }

    pub fn splat(ty: Id, shape: Shape, bits: u64) -> Lanes {
        Lanes {
            ty,
            shape,
            values: smallvec![bits; shape.lanes()],
        }
    }

    /// The value of `id`, if it is a constant whose every lane is known.
    #[inline]
    pub fn read(module: &Module, id: Id) -> Option<Lanes> {
        let (shape, values) = constant_lanes(module, id)?;
        let ty = module.type_of(id);
        Some(Lanes { ty, shape, values })
    }

    /// The bits that every lane has, if they agree.
    pub fn uniform(&self) -> Option<u64> {
        self.values
            .first()
            .copied()
            .filter(|&first| self.all(|bits| bits == first))
    }

    pub fn all(&self, test: impl Fn(u64) -> bool) -> bool {
        self.values.iter().copied().all(test)
    }

    /// Whether every lane equals the small whole `number`. Both zeros of a float are 0, and true is -1.
    pub fn is(&self, number: i8) -> bool {
        self.all(|bits| self.shape.scalar.decode(bits) == f64::from(number))
    }

    pub fn map(&self, change: impl Fn(u64) -> u64) -> Lanes {
        Lanes {
            values: self
                .values
                .iter()
                .map(|&bits| change(bits) & self.shape.scalar.mask())
                .collect(),
            ..*self
        }
    }

    pub fn negated(&self) -> Lanes {
        let scalar = self.shape.scalar;
        self.map(|bits| {
            if scalar.is_float() {
                bits ^ scalar.sign_bit()
            } else {
                bits.wrapping_neg()
            }
        })
    }

    /// `self op other`, in the type of `self`, if that is defined.
    pub fn combine(&self, op: Op, other: &Lanes) -> Option<Lanes> {
        let mut result = self.clone();
        let kernel = eval::core(op, self.shape, &[self.shape, other.shape])?;
        kernel
            .apply(&[&self.values, &other.values], &mut result.values)
            .then_some(result)
    }
}
