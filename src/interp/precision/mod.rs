//! What another correct device, or another correct compilation, may get for a result.
//!
//! Every operation gives its result a [`Doubt`], from those of its operands and from what Vulkan
//! promises of the operation itself. For a float that is an interval, wide enough for any regrouping
//! of the expression. An integer has a range only if it was made from such a float.

mod aggregate;
mod float;
mod format;
mod function;
mod integer;

pub(crate) use aggregate::apply_aggregate;
pub(crate) use float::Interval;

use super::program::Operation;
use super::value::{Cause, Doubt, Value};
use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};

/// Which doubts a run keeps track of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tracking {
    #[default]
    Nothing,
    /// Whether each value is defined.
    Definedness,
    /// The same, and arithmetic that is `RelaxedPrecision` is really done in 16 bits.
    Narrowed,
    /// All doubts of precision.
    Ranges,
    /// How each value is computed from the inputs, as a hash.
    Expressions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Core(Op),
    Glsl(Glsl),
    /// A float times itself.
    Square,
    /// A number that a device may keep in 16 bits. `narrows` is whether [`Tracking::Narrowed`] does.
    Relax {
        signed: bool,
        narrows: bool,
    },
}

impl From<Op> for Function {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<Glsl> for Function {
    fn from(op: Glsl) -> Self {
        Self::Glsl(op)
    }
}

/// An operation, and what is promised of it.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Rule {
    pub function: Function,
    /// The type of the first operand.
    pub operand: Scalar,
    pub result: Scalar,
    pub controls: Controls,
}

/// What a module asks for, or allows, beyond Vulkan's defaults.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Controls {
    /// The operation may be neither fused with others nor regrouped.
    pub precise: bool,
    /// NaNs and infinities follow IEEE 754.
    pub specials: bool,
    pub signed_zero: bool,
    pub denormals: bool,
    pub relaxed: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
}

impl Rule {
    /// Whether the result depends on which of two numbers is the greater.
    #[rustfmt::skip]
    pub fn compares(&self) -> bool {
        match self.function {
            Function::Core(op) => (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&op),
            Function::Glsl(op) => matches!(op,
                Glsl::FMin | Glsl::FMax | Glsl::NMin | Glsl::NMax | Glsl::SMin | Glsl::SMax | Glsl::UMin | Glsl::UMax
                | Glsl::Step),
            _ => false,
        }
    }

    /// Whether it reads integer operands as signed.
    #[rustfmt::skip]
    pub fn is_signed(&self) -> bool {
        matches!(self.function,
            Function::Core(Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual | Op::SDiv
                | Op::SConvert | Op::ConvertSToF | Op::ShiftRightArithmetic)
            | Function::Glsl(Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::SSign | Glsl::SAbs)
            | Function::Relax { signed: true, .. })
    }

    /// Whether there is more to do than to apply the kernel, though no operand is in doubt.
    #[inline]
    pub fn adds_doubt(&self, tracking: Tracking) -> bool {
        match (tracking, self.function) {
            (Tracking::Ranges | Tracking::Narrowed, Function::Relax { .. }) => true,
            // Even on constants, a float operation allows a device more than the one result.
            (Tracking::Expressions, _) if self.operand.is_float() || self.controls.relaxed => true,
            (Tracking::Ranges, _) if self.operand.is_float() || self.result.is_float() => true,
            _ => self.controls.no_signed_wrap || self.controls.no_unsigned_wrap,
        }
    }
}

/// The result of `operation`, with its doubt.
#[inline]
pub(crate) fn apply(operation: &Operation, values: [Value; 3], tracking: Tracking) -> Value {
    let (rule, outcome) = (
        &operation.rule,
        operation.apply([values[0].bits, values[1].bits, values[2].bits]),
    );
    let (operands, result) = (&values[..operation.arity()], Value::exact(outcome.bits));
    match tracking {
        Tracking::Nothing => return result,
        Tracking::Expressions if outcome.defined => {
            return result.with(Doubt::of_expression(rule, operands));
        }
        _ => {}
    }
    if operands.iter().any(|value| !value.doubt.is_certain()) {
        if integer::is_absorbed(rule, operands) {
            return result;
        } else if let Some(doubt) = Doubt::unbounded(operands) {
            return result.with(doubt);
        }
    } else if !outcome.defined && !float::takes_special(rule, operands)
        || integer::wraps_against_promise(rule, operands)
    {
        return result.with(Doubt::Undefined(Cause::Domain));
    }
    match (tracking, rule.function) {
        (
            Tracking::Narrowed,
            Function::Relax {
                signed,
                narrows: true,
            },
        ) => Value::exact(narrowed(rule.operand, signed, result.bits)),
        (Tracking::Ranges, Function::Core(Op::Bitcast)) => {
            reinterpret(values[0], rule.operand, rule.result)
        }
        (Tracking::Ranges, _) if !outcome.defined => result.with(Doubt::Unsure),
        (Tracking::Ranges, _) if rule.operand.is_float() => {
            result.with(float::doubt(operation, operands, result.bits))
        }
        (Tracking::Ranges, _) => result.with(integer::doubt(operation, operands, result.bits)),
        _ => result,
    }
}

fn narrowed(ty: Scalar, signed: bool, bits: u64) -> u64 {
    match (ty.is_float(), signed) {
        (true, _) => ty.encode(Scalar::F16.decode(Scalar::F16.encode(ty.decode(bits)))),
        (false, true) => Scalar::I16.signed(bits) as u64 & ty.mask(),
        (false, false) => bits & Scalar::I16.mask(),
    }
}

/// The bits of a `from` as a `to` of the same width.
pub(crate) fn reinterpret(value: Value, from: Scalar, to: Scalar) -> Value {
    value.with(match value.doubt {
        doubt @ (Doubt::None | Doubt::Expression(_) | Doubt::Unsure | Doubt::Undefined(_)) => doubt,
        doubt if from.is_float() == to.is_float() => doubt,
        _ if from.is_float() => float::as_bits(value, from, to),
        _ => integer::as_float(value, from, to),
    })
}

/// The result of `OpSelect` on scalars of type `ty`.
#[inline]
pub(crate) fn select([test, yes, no]: [Value; 3], ty: Scalar) -> Value {
    let chosen = if test.bits != 0 { yes } else { no };
    match test.doubt {
        doubt if doubt.is_certain() || yes == no => chosen,
        Doubt::Expression(_) => match Doubt::of_expression(Op::Select, &[test, yes, no]) {
            doubt @ Doubt::Expression(_) => chosen.with(doubt),
            _ => chosen.with(Doubt::Unsure),
        },
        // An undefined value that is not chosen here may be chosen elsewhere, which is only unsure.
        Doubt::Integers { .. } if !chosen.doubt.is_undefined() => chosen.with(hull(yes, no, ty)),
        _ => chosen.with(Doubt::unbounded(&[test, chosen]).unwrap_or(Doubt::Unsure)),
    }
}

/// A doubt that allows whatever either value does.
fn hull(a: Value, b: Value, ty: Scalar) -> Doubt {
    let doubt = match ty.is_float() {
        true => Interval::of(a, ty)
            .zip(Interval::of(b, ty))
            .map(|(a, b)| a.hull(b).doubt()),
        false => integer::hull(a, b, ty),
    };
    doubt.unwrap_or(Doubt::Unsure)
}

/// Whether a device that gives `allowed` could give `bits` instead. `None` if nothing is ruled out.
pub(crate) fn allows(
    allowed: Value,
    bits: u64,
    ty: Scalar,
    keeps_zero_signs: bool,
) -> Option<bool> {
    match allowed.doubt {
        Doubt::Expression(_) | Doubt::Unsure | Doubt::Undefined(_) => None,
        Doubt::Integers { low, high } => integer::contains([low, high], bits, ty),
        Doubt::Floats { low, high } => {
            Some(allowed.bits == bits || (low..=high).contains(&ty.decode(bits)))
        }
        _ if allowed.bits == bits || !ty.is_float() => Some(allowed.bits == bits),
        doubt => {
            let [a, b] = [allowed.bits, bits].map(|bits| ty.decode(bits));
            let sign_is_free = !keeps_zero_signs || matches!(doubt, Doubt::Short { .. });
            Some(a == b && sign_is_free || a.is_nan() && b.is_nan())
        }
    }
}
