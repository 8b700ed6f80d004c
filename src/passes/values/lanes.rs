//! The value of a scalar, vector or matrix constant, in the form that `eval` computes with.

use smallvec::{SmallVec, smallvec};

use crate::eval::{self, Scalar, Shape};
use crate::grammar::Op;
use crate::ir::{Id, Module, Type};

/// The shape of `ty`, if it is a scalar, vector or matrix type that `eval` knows.
pub(super) fn shape_of(module: &Module, ty: Id) -> Option<Shape> {
    let (column, columns) = match module.ty(ty) {
        Type::Matrix { column, count } => (module.ty(column), count),
        other => (other, 1),
    };
    let (component, rows) = match column {
        Type::Vector { component, count } => (module.ty(component), count),
        other => (other, 1),
    };
    let scalar = match component {
        Type::Bool => Scalar::Bool,
        Type::Int { width, .. } => Scalar::int(width)?,
        Type::Float { width } => Scalar::float(width)?,
        _ => return None,
    };
    Some(Shape::matrix(
        scalar,
        rows.try_into().ok()?,
        columns.try_into().ok()?,
    ))
}

pub(super) type Values = SmallVec<[u64; 4]>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Lanes {
    pub ty: Id,
    pub shape: Shape,
    pub values: Values,
}

impl Lanes {
    pub fn new(module: &Module, ty: Id, values: Values) -> Option<Lanes> {
        let shape = shape_of(module, ty).filter(|shape| shape.lanes() == values.len())?;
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
        if module.is_constant(id) {
            Lanes::read_nested(module, id, 0)
        } else {
            None
        }
    }

    fn read_nested(module: &Module, id: Id, depth: u32) -> Option<Lanes> {
        /// A matrix holds vectors, which hold scalars.
        const MAX_DEPTH: u32 = 2;
        let ty = module.type_of(id);
        let shape = shape_of(module, ty)?;
        let inst = module.def(id)?;
        match module.op(inst) {
            Op::ConstantNull => Some(Lanes::splat(ty, shape, 0)),
            op @ (Op::ConstantComposite | Op::ConstantCompositeReplicateEXT)
                if depth < MAX_DEPTH =>
            {
                let mut values = Values::new();
                for part in module.ids(inst, 0).iter() {
                    values.extend(Lanes::read_nested(module, part, depth + 1)?.values);
                }
                if op == Op::ConstantCompositeReplicateEXT {
                    values = values.iter().copied().cycle().take(shape.lanes()).collect();
                }
                (values.len() == shape.lanes()).then_some(Lanes { ty, shape, values })
            }
            _ => Some(Lanes::splat(
                ty,
                shape,
                module.constant_bits(id)? & shape.scalar.mask(),
            )),
        }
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
