//! The shape of a type: what its numbers are, and how many it has.
//!
//! [`Module::ty`] gives one declaration, with a struct's members or a pointer's pointee. This file
//! answers the questions that take several.

use crate::eval::{Scalar, Shape};
use crate::grammar::{Op, StorageClass};
use crate::ir::{Id, Module, Type};

/// What the components of a scalar, a vector or a cooperative matrix are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScalarKind {
    /// Booleans.
    Bool,
    /// Integers, signed or not.
    Int,
    /// Floating-point numbers, in any encoding.
    Float,
    /// The type has no components: it is a matrix, an aggregate, a pointer, a handle or no type.
    #[default]
    Other,
}

impl From<Scalar> for ScalarKind {
    fn from(scalar: Scalar) -> ScalarKind {
        match scalar {
            Scalar::Bool => ScalarKind::Bool,
            _ if scalar.is_int() => ScalarKind::Int,
            _ => ScalarKind::Float,
        }
    }
}

/// How many components a type has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Components {
    /// One. Types that have no components count as this too.
    #[default]
    Scalar,
    /// A vector of that many.
    Vector(u32),
    /// A vector whose size is an id, which specialization may change.
    OpenVector,
    /// A cooperative matrix, which the driver shares out among invocations.
    CooperativeMatrix,
}

impl Components {
    /// The number, if it is fixed.
    pub fn count(self) -> Option<u32> {
        match self {
            Components::Scalar => Some(1),
            Components::Vector(count) => Some(count),
            Components::OpenVector | Components::CooperativeMatrix => None,
        }
    }

    /// Whether the two may be as many.
    pub fn may_equal(self, other: Components) -> bool {
        match (self, other) {
            (Components::OpenVector, other) | (other, Components::OpenVector) => {
                other != Components::CooperativeMatrix
            }
            _ => self == other,
        }
    }
}

/// What instructions that work component by component see of a type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeShape {
    /// What the components are.
    pub kind: ScalarKind,
    /// How many there are.
    pub components: Components,
    /// The scalar type of the components, or else the type itself.
    pub component: Id,
    /// The bits in a component; 0 for a boolean.
    pub width: u32,
    /// Whether the components are signed integers.
    pub signed: bool,
    /// Whether they are floats of another encoding than IEEE 754's, such as bfloat16.
    pub has_encoding: bool,
    /// Where a pointer, typed or not, points into.
    pub storage: Option<StorageClass>,
}

impl TypeShape {
    /// The shape of the type `ty`, in constant time.
    #[inline]
    pub fn of(module: &Module, ty: Id) -> TypeShape {
        let element = || module.member_type(ty, 0).unwrap_or(Id::NONE);
        let (component, components) = match module.ty(ty) {
            Type::Vector { component, count } => (component, Components::Vector(count)),
            _ => match module.op_of(ty) {
                Op::TypeVectorIdEXT => (element(), Components::OpenVector),
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                    (element(), Components::CooperativeMatrix)
                }
                _ => (ty, Components::Scalar),
            },
        };
        let declared = module.ty(component);
        let (kind, width, signed) = match declared {
            Type::Bool => (ScalarKind::Bool, 0, false),
            Type::Int { width, signed } => (ScalarKind::Int, width, signed),
            _ if module.op_of(component) == Op::TypeFloat => {
                let width = module.scalar_width(component);
                (ScalarKind::Float, width.unwrap_or(0), false)
            }
            _ => (ScalarKind::Other, 0, false),
        };
        TypeShape {
            kind,
            components,
            component,
            width,
            signed,
            has_encoding: kind == ScalarKind::Float && declared == Type::Other,
            storage: module.pointer_storage(ty),
        }
    }

    /// The shape of the type of `value`.
    pub fn of_value(module: &Module, value: Id) -> TypeShape {
        TypeShape::of(module, module.type_of(value))
    }

    /// Whether this is a scalar or a vector of fixed size, of booleans, integers or IEEE 754 floats.
    pub fn is_plain(self) -> bool {
        self.kind != ScalarKind::Other && !self.has_encoding && self.components.count().is_some()
    }

    /// Whether the components are numbers of fewer than 32 bits.
    pub fn is_narrow(self) -> bool {
        (1..32).contains(&self.width)
    }

    /// The components as `eval` knows them, if it does.
    pub(crate) fn scalar(self) -> Option<Scalar> {
        match self.kind {
            ScalarKind::Bool => Some(Scalar::Bool),
            ScalarKind::Int => Scalar::int(self.width),
            ScalarKind::Float if !self.has_encoding => Scalar::float(self.width),
            _ => None,
        }
    }
}

/// The shape with which `eval` computes on `ty`, if it is a scalar, a vector or a matrix that it knows.
#[inline]
pub(crate) fn lane_shape(module: &Module, ty: Id) -> Option<Shape> {
    let (column, columns) = match module.ty(ty) {
        Type::Matrix { column, count } => (column, count),
        _ => (ty, 1),
    };
    let column = TypeShape::of(module, column);
    Some(Shape::matrix(
        column.scalar()?,
        column.components.count()?.try_into().ok()?,
        columns.try_into().ok()?,
    ))
}
