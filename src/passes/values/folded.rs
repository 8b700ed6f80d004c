//! Constants that need not be declared yet, so that a fold can be decided before the module changes.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::lanes::Lanes;
use crate::analysis::{Constant, ConstantValue, lane_shape};
use crate::grammar::Op;
use crate::ir::{Editor, Id, Module, Operand};

/// The most parts that are spelled out in order to change one of them.
const MAX_PARTS: u64 = 256;

/// The most undeclared composites in one constant. This also bounds the recursion over them.
const MAX_WEIGHT: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Folded {
    Declared(Id),
    /// The null constant of a type.
    Null(Id),
    Numeric(Lanes),
    Composite {
        ty: Id,
        parts: Rc<[Folded]>,
        weight: usize,
    },
}

impl Folded {
    /// The constant that `id` declares, unless specialization can change it.
    #[inline]
    pub fn of(module: &Module, id: Id) -> Option<Folded> {
        module.is_constant(id).then_some(Folded::Declared(id))
    }

    pub fn composite(ty: Id, parts: Vec<Folded>) -> Option<Folded> {
        let weight = 1 + parts.iter().map(Folded::weight).sum::<usize>();
        (weight <= MAX_WEIGHT).then(|| Folded::Composite {
            ty,
            parts: parts.into(),
            weight,
        })
    }

    fn weight(&self) -> usize {
        if let Folded::Composite { weight, .. } = self {
            *weight
        } else {
            0
        }
    }

    pub fn ty(&self, module: &Module) -> Id {
        match self {
            Folded::Declared(id) => module.type_of(*id),
            Folded::Numeric(lanes) => lanes.ty,
            Folded::Null(ty) | Folded::Composite { ty, .. } => *ty,
        }
    }

    /// The value of a scalar, a vector or a matrix.
    pub fn lanes(&self, module: &Module) -> Option<Lanes> {
        match self {
            Folded::Declared(id) => Lanes::read(module, *id),
            Folded::Null(ty) => Some(Lanes::splat(*ty, lane_shape(module, *ty)?, 0)),
            Folded::Numeric(lanes) => Some(lanes.clone()),
            Folded::Composite { ty, parts, .. } => {
                let mut values = SmallVec::new();
                for part in parts.iter() {
                    values.extend(part.lanes(module)?.values);
                }
                Lanes::new(module, *ty, values)
            }
        }
    }

    /// Whether the two are known to have the same bits, however they are spelled.
    pub fn same_value(&self, other: &Folded, module: &Module) -> bool {
        self == other
            || self
                .lanes(module)
                .is_some_and(|lanes| other.lanes(module) == Some(lanes))
    }

    pub fn part(&self, module: &Module, index: u32) -> Option<Folded> {
        let whole = self.ty(module);
        let ty = module.member_type(whole, index)?;
        if module
            .member_count(whole)
            .is_some_and(|count| u64::from(index) >= count)
        {
            return None;
        }
        match self {
            Folded::Declared(id) => match Constant::of(module, *id)?.value {
                ConstantValue::Null => Some(Folded::Null(ty)),
                ConstantValue::Replicated(part) => Folded::of(module, part),
                // The one operand of a cooperative matrix fills it, and has no index.
                ConstantValue::Composite(parts) if module.member_count(whole).is_some() => {
                    Folded::of(module, parts.get(index as usize)?)
                }
                _ => None,
            },
            Folded::Null(_) => Some(Folded::Null(ty)),
            Folded::Numeric(lanes) => {
                let size = lane_shape(module, ty)?.lanes().max(1);
                let values = lanes.values.chunks(size).nth(index as usize)?;
                Lanes::new(module, ty, values.into()).map(Folded::Numeric)
            }
            Folded::Composite { parts, .. } => parts.get(index as usize).cloned(),
        }
    }

    pub fn parts(&self, module: &Module) -> Option<Vec<Folded>> {
        let count = module
            .member_count(self.ty(module))
            .filter(|&count| count <= MAX_PARTS)?;
        (0..count as u32)
            .map(|index| self.part(module, index))
            .collect()
    }

    /// This composite with `object` in the place that `path` leads to.
    pub fn with_part(&self, module: &Module, path: &[u32], object: Folded) -> Option<Folded> {
        let Some((&index, rest)) = path.split_first() else {
            return Some(object);
        };
        if path.len() > MAX_WEIGHT {
            return None;
        }
        let mut parts = self.parts(module)?;
        let part = parts.get_mut(index as usize)?;
        *part = part.with_part(module, rest, object)?;
        Folded::composite(self.ty(module), parts)
    }

    /// The id of this constant, which is declared if need be.
    pub fn declare(&self, edit: &mut Editor<'_>) -> Id {
        if let Folded::Declared(id) = self {
            return *id;
        }
        let (op, operands) = self.spell(edit);
        edit.declare(op, self.ty(edit), operands)
    }

    /// The opcode and operands that define this constant. Its parts are declared.
    pub fn spell(&self, edit: &mut Editor<'_>) -> (Op, SmallVec<[Operand; 4]>) {
        match self {
            Folded::Declared(id) => {
                let operands = edit
                    .def(*id)
                    .into_iter()
                    .flat_map(|inst| edit.operands(inst));
                (edit.op_of(*id), operands.collect())
            }
            Folded::Null(_) => (Op::ConstantNull, smallvec![]),
            Folded::Numeric(lanes) if lanes.values.len() == 1 => {
                edit.spell_scalar(lanes.ty, lanes.values[0])
            }
            Folded::Numeric(_) => spell_parts(&self.parts(edit).unwrap_or_default(), edit),
            Folded::Composite { parts, .. } => spell_parts(parts, edit),
        }
    }
}

fn spell_parts(parts: &[Folded], edit: &mut Editor<'_>) -> (Op, SmallVec<[Operand; 4]>) {
    (
        Op::ConstantComposite,
        parts.iter().map(|part| part.declare(edit).into()).collect(),
    )
}
