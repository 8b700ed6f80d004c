//! Operations resolved to plain functions.

use super::scalar::Shape;

/// One lane of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) bits: u64,
    /// False where the specification leaves the result undefined; `bits` is then one legal choice.
    pub(crate) defined: bool,
}

impl Outcome {
    #[inline]
    pub(super) const fn of(bits: u64) -> Self {
        Self {
            bits,
            defined: true,
        }
    }

    #[inline]
    pub(super) const fn truth(value: bool) -> Self {
        Self::of(value as u64)
    }

    #[inline]
    pub(super) const fn defined_if(self, condition: bool) -> Self {
        Self {
            bits: self.bits,
            defined: self.defined && condition,
        }
    }
}

/// An operation resolved against its types.
///
/// The first three kinds work lane by lane, and all their operands have the result's lane count.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Unary(Componentwise<fn(u64) -> Outcome>),
    Binary(Componentwise<fn(u64, u64) -> Outcome>),
    Ternary(fn(u64, u64, u64) -> Outcome),
    Aggregate(Aggregate),
}

/// An operand of every invocation.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand<'a> {
    Same(u64),
    Each(&'a [u64]),
}

/// Fills the slice from the operands, and tells whether every result is defined. A function of one
/// operand ignores the second.
pub(crate) type Batch = fn(&mut [u64], Operand<'_>, Operand<'_>) -> bool;

/// A function of scalars.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Componentwise<F> {
    pub(crate) one: F,
    /// The same function in a loop, if it is so cheap that calling it for each scalar would dominate.
    pub(crate) many: Option<Batch>,
}

/// An operation that needs its operands whole. [`Kernel::apply`] runs it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aggregate {
    run: AggregateFn,
    result: Shape,
    shapes: [Shape; 2],
}

impl Kernel {
    /// Computes every lane of `out`, and tells whether all of them are defined.
    #[inline]
    pub(crate) fn apply(&self, operands: &[&[u64]], out: &mut [u64]) -> bool {
        let operand = |index: usize| operands.get(index).copied().unwrap_or_default();
        let (a, b, c) = (operand(0), operand(1), operand(2));
        match *self {
            Self::Unary(f) => fill(out, a.iter().map(|&a| (f.one)(a))),
            Self::Binary(f) => fill(out, a.iter().zip(b).map(|(&a, &b)| (f.one)(a, b))),
            Self::Ternary(f) => fill(out, a.iter().zip(b).zip(c).map(|((&a, &b), &c)| f(a, b, c))),
            Self::Aggregate(Aggregate {
                run,
                result,
                shapes: [a_shape, b_shape],
            }) => run(
                &Args {
                    a,
                    b,
                    c,
                    d: operand(3),
                    result,
                    a_shape,
                    b_shape,
                },
                out,
            ),
        }
    }
}

/// The operands of a whole-value operation, in order. Those it does not take are empty.
pub(super) struct Args<'a> {
    pub(super) a: &'a [u64],
    pub(super) b: &'a [u64],
    pub(super) c: &'a [u64],
    pub(super) d: &'a [u64],
    pub(super) result: Shape,
    pub(super) a_shape: Shape,
    pub(super) b_shape: Shape,
}

pub(super) type AggregateFn = fn(&Args<'_>, &mut [u64]) -> bool;

/// What a family of operations offers for an opcode, before the shapes are checked.
pub(super) enum Recipe {
    Unary(fn(u64) -> Outcome),
    Binary(fn(u64, u64) -> Outcome),
    Ternary(fn(u64, u64, u64) -> Outcome),
    CheapUnary(fn(u64) -> Outcome, Batch),
    CheapBinary(fn(u64, u64) -> Outcome, Batch),
    /// The number of operands, and the function.
    Aggregate(usize, AggregateFn),
}

impl Recipe {
    pub(super) fn bind(self, result: Shape, operands: &[Shape]) -> Option<Kernel> {
        let lanewise = |count| {
            operands.len() == count && operands.iter().all(|shape| shape.lanes() == result.lanes())
        };
        let unary = |one, many| lanewise(1).then_some(Kernel::Unary(Componentwise { one, many }));
        let binary = |one, many| lanewise(2).then_some(Kernel::Binary(Componentwise { one, many }));
        match self {
            Self::Unary(one) => unary(one, None),
            Self::Binary(one) => binary(one, None),
            Self::CheapUnary(one, many) => unary(one, Some(many)),
            Self::CheapBinary(one, many) => binary(one, Some(many)),
            Self::Ternary(f) => lanewise(3).then_some(Kernel::Ternary(f)),
            Self::Aggregate(count, run) => {
                let first = *operands.first()?;
                let shapes = [first, operands.get(1).copied().unwrap_or(first)];
                (operands.len() == count).then_some(Kernel::Aggregate(Aggregate {
                    run,
                    result,
                    shapes,
                }))
            }
        }
    }
}

/// Writes `lanes` to `out`, and tells whether all of them are defined.
#[inline]
pub(super) fn fill(out: &mut [u64], lanes: impl IntoIterator<Item = Outcome>) -> bool {
    let mut defined = true;
    for (slot, lane) in out.iter_mut().zip(lanes) {
        *slot = lane.bits;
        defined &= lane.defined;
    }
    defined
}

/// Writes the two members of a structure result, each of which takes half of `out`.
pub(super) fn fill_pairs(out: &mut [u64], lanes: impl Iterator<Item = (Outcome, u64)>) -> bool {
    let (firsts, seconds) = out.split_at_mut(out.len() / 2);
    let mut defined = true;
    for ((first, second), (lane, other)) in firsts.iter_mut().zip(seconds).zip(lanes) {
        (*first, *second) = (lane.bits, other);
        defined &= lane.defined;
    }
    defined
}

/// Lane `index` of an operand, or zero if a malformed instruction made it too short.
#[inline]
pub(super) fn lane(operand: &[u64], index: usize) -> u64 {
    operand.get(index).copied().unwrap_or(0)
}

/// Calls `$family::<WIDTH>` for an integer [`Scalar`](super::Scalar).
macro_rules! for_int {
    ($scalar:expr, $family:ident $(::<$($extra:ty),*>)? ($($arg:expr),*)) => {
        match $scalar {
            Scalar::I8 => $family::<$($($extra,)*)? 8>($($arg),*),
            Scalar::I16 => $family::<$($($extra,)*)? 16>($($arg),*),
            Scalar::I32 => $family::<$($($extra,)*)? 32>($($arg),*),
            Scalar::I64 => $family::<$($($extra,)*)? 64>($($arg),*),
            _ => None,
        }
    };
}

/// Calls `$family::<FORMAT>` for a float [`Scalar`](super::Scalar).
macro_rules! for_float {
    ($scalar:expr, $family:ident $(::<$($extra:ty),*>)? ($($arg:expr),*)) => {
        match $scalar {
            Scalar::F16 => $family::<$($($extra,)*)? half::f16>($($arg),*),
            Scalar::F32 => $family::<$($($extra,)*)? f32>($($arg),*),
            Scalar::F64 => $family::<$($($extra,)*)? f64>($($arg),*),
            _ => None,
        }
    };
}

pub(super) use {for_float, for_int};
