//! Patterns that the type of a result or an operand must match.

use std::fmt;

use crate::analysis::ScalarKind;
use crate::grammar::Op;

/// The types that a rule allows. It displays as a phrase, such as "a float scalar or vector".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypePattern(pub(super) Want);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Want {
    Any,
    /// The instruction's result type.
    Result,
    /// The type of the result's components.
    Component,
    /// The type of the first operand.
    First,
    /// A type declared by this opcode.
    Declared(Op),
    Pointer,
    /// A pointer to a type declared by this opcode.
    PointerTo(Op),
    Numeric(Numeric),
}

/// A pattern for scalars and vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Numeric {
    pub class: Class,
    pub width: Width,
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Bool,
    Int,
    Unsigned,
    Float,
    /// Integer or floating-point.
    Number,
    /// A number or a boolean.
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Any,
    Bits(u32),
    AtMost(u32),
    OfResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    /// A scalar, a vector or a cooperative matrix.
    Any,
    Scalar,
    Vector,
    Exactly(u32),
    AtLeast(u32),
    OfResult,
}

impl Class {
    pub fn admits(self, kind: ScalarKind, signed: bool) -> bool {
        match self {
            Class::Bool => kind == ScalarKind::Bool,
            Class::Int => kind == ScalarKind::Int,
            Class::Unsigned => kind == ScalarKind::Int && !signed,
            Class::Float => kind == ScalarKind::Float,
            Class::Number => matches!(kind, ScalarKind::Int | ScalarKind::Float),
            Class::Plain => kind != ScalarKind::Other,
        }
    }
}

pub(super) const fn numeric(class: Class, width: Width, size: Size) -> Want {
    Want::Numeric(Numeric { class, width, size })
}

/// Scalars or vectors of any width.
pub(super) const fn sized(class: Class, size: Size) -> Want {
    numeric(class, Width::Any, size)
}

/// `count` components of 32 bits.
pub(super) const fn words(class: Class, count: u32) -> Want {
    numeric(class, Width::Bits(32), Size::Exactly(count))
}

// The plural names allow vectors too. A `LIKE` pattern has as many components as the result.
pub(super) const ANY: Want = Want::Any;
pub(super) const SAME: Want = Want::Result;
pub(super) const BOOL: Want = sized(Class::Bool, Size::Scalar);
pub(super) const BOOLS: Want = sized(Class::Bool, Size::Any);
pub(super) const INT: Want = sized(Class::Int, Size::Scalar);
pub(super) const INTS: Want = sized(Class::Int, Size::Any);
pub(super) const UINT: Want = sized(Class::Unsigned, Size::Scalar);
pub(super) const UINTS: Want = sized(Class::Unsigned, Size::Any);
pub(super) const FLOAT: Want = sized(Class::Float, Size::Scalar);
pub(super) const FLOATS: Want = sized(Class::Float, Size::Any);
pub(super) const FLOAT_VECTOR: Want = sized(Class::Float, Size::Vector);
pub(super) const NUMBER: Want = sized(Class::Number, Size::Scalar);
pub(super) const NUMBERS: Want = sized(Class::Number, Size::Any);
pub(super) const PLAIN: Want = sized(Class::Plain, Size::Any);
pub(super) const INT32: Want = words(Class::Int, 1);
pub(super) const UINT32: Want = words(Class::Unsigned, 1);
pub(super) const FLOAT32: Want = words(Class::Float, 1);
pub(super) const VEC2: Want = words(Class::Float, 2);
pub(super) const VEC3: Want = words(Class::Float, 3);
pub(super) const VEC4: Want = words(Class::Float, 4);
pub(super) const INTS_LIKE: Want = sized(Class::Int, Size::OfResult);
pub(super) const FLOATS_LIKE: Want = sized(Class::Float, Size::OfResult);
/// Integers that differ from the result in signedness at most.
pub(super) const SAME_INTS: Want = numeric(Class::Int, Width::OfResult, Size::OfResult);

/// The patterns of an instruction's result, and of its first operands.
pub(super) type Signature = (Want, &'static [Want]);

impl fmt::Display for TypePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Want::Any => f.write_str("any type"),
            Want::Result => f.write_str("the result type"),
            Want::Component => f.write_str("the type of the result's components"),
            Want::First => f.write_str("the type of the other operand"),
            Want::Declared(op) => write!(f, "an {op}"),
            Want::Pointer => f.write_str("a pointer"),
            Want::PointerTo(op) => write!(f, "a pointer to an {op}"),
            Want::Numeric(numeric) => numeric.fmt(f),
        }
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.class {
            Class::Bool => "a boolean",
            Class::Int => "an integer",
            Class::Unsigned => "an unsigned integer",
            Class::Float => "a float",
            Class::Number => "an integer or float",
            Class::Plain => "an integer, float or boolean",
        })?;
        match self.size {
            Size::Any | Size::AtLeast(0 | 1) => f.write_str(" scalar or vector"),
            Size::Scalar | Size::Exactly(1) => f.write_str(" scalar"),
            Size::Vector => f.write_str(" vector"),
            Size::Exactly(count) => write!(f, " vector of {count} components"),
            Size::AtLeast(count) => write!(f, " vector of at least {count} components"),
            Size::OfResult => f.write_str(" type with as many components as the result"),
        }?;
        match self.width {
            Width::Any => Ok(()),
            Width::Bits(bits) => write!(f, ", {bits} bits wide"),
            Width::AtMost(bits) => write!(f, ", at most {bits} bits wide"),
            Width::OfResult => f.write_str(", and as wide"),
        }
    }
}
