//! Constants that need not be declared yet, so that a fold can be decided before the module changes.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::lanes::{Lanes, shape_of};
use crate::grammar::Op;
use crate::ir::{Editor, Id, Module, Operand};

/// The most parts that are spelled out in order to change one of them.
const MAX_PARTS: u64 = 256;

/// The most undeclared composites in one constant. This also bounds the recursion over them.
const MAX_WEIGHT: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Constant {
    Declared(Id),
    /// The null constant of a type.
    Null(Id),
    Numeric(Lanes),
    Composite {
        ty: Id,
        parts: Rc<[Constant]>,
        weight: usize,
    },
}

impl Constant {
    /// The constant that `id` declares, unless specialization can change it.
    #[inline]
    pub fn of(module: &Module, id: Id) -> Option<Constant> {
        module.is_constant(id).then_some(Constant::Declared(id))
    }

    pub fn composite(ty: Id, parts: Vec<Constant>) -> Option<Constant> {
        let weight = 1 + parts.iter().map(Constant::weight).sum::<usize>();
        (weight <= MAX_WEIGHT).then(|| Constant::Composite {
            ty,
            parts: parts.into(),
            weight,
        })
    }

    fn weight(&self) -> usize {
        if let Constant::Composite { weight, .. } = self {
            *weight
        } else {
            0
        }
    }

    pub fn ty(&self, module: &Module) -> Id {
        match self {
            Constant::Declared(id) => module.type_of(*id),
            Constant::Numeric(lanes) => lanes.ty,
            Constant::Null(ty) | Constant::Composite { ty, .. } => *ty,
        }
    }

    /// The value of a scalar, a vector or a matrix.
    pub fn lanes(&self, module: &Module) -> Option<Lanes> {
        match self {
            Constant::Declared(id) => Lanes::read(module, *id),
            Constant::Null(ty) => Some(Lanes::splat(*ty, shape_of(module, *ty)?, 0)),
            Constant::Numeric(lanes) => Some(lanes.clone()),
            Constant::Composite { ty, parts, .. } => {
                let mut values = SmallVec::new();
                for part in parts.iter() {
                    values.extend(part.lanes(module)?.values);
                }
                Lanes::new(module, *ty, values)
            }
        }
    }

    /// Whether the two are known to have the same bits, however they are spelled.
    pub fn same_value(&self, other: &Constant, module: &Module) -> bool {
        self == other
            || self
                .lanes(module)
                .is_some_and(|lanes| other.lanes(module) == Some(lanes))
    }

    pub fn part(&self, module: &Module, index: u32) -> Option<Constant> {
        let whole = self.ty(module);
        let ty = module.member_type(whole, index)?;
        if module
            .member_count(whole)
            .is_some_and(|count| u64::from(index) >= count)
        {
            return None;
        }
        match self {
            Constant::Declared(id) => {
                let inst = module.def(*id)?;
                match module.op(inst) {
                    Op::ConstantNull => Some(Constant::Null(ty)),
                    Op::ConstantCompositeReplicateEXT => Constant::of(module, module.id(inst, 0)),
                    // The one operand of a cooperative matrix fills it, and has no index.
                    _ if module.member_count(whole).is_none() => None,
                    _ => Constant::of(module, module.id(inst, index as usize)),
                }
            }
            Constant::Null(_) => Some(Constant::Null(ty)),
            Constant::Numeric(lanes) => {
                let size = shape_of(module, ty)?.lanes().max(1);
                let values = lanes.values.chunks(size).nth(index as usize)?;
                Lanes::new(module, ty, values.into()).map(Constant::Numeric)
            }
            Constant::Composite { parts, .. } => parts.get(index as usize).cloned(),
        }
    }

    pub fn parts(&self, module: &Module) -> Option<Vec<Constant>> {
        let count = module
            .member_count(self.ty(module))
            .filter(|&count| count <= MAX_PARTS)?;
        (0..count as u32)
            .map(|index| self.part(module, index))
            .collect()
    }

    /// This composite with `object` in the place that `path` leads to.
    pub fn with_part(&self, module: &Module, path: &[u32], object: Constant) -> Option<Constant> {
        let Some((&index, rest)) = path.split_first() else {
            return Some(object);
        };
        if path.len() > MAX_WEIGHT {
            return None;
        }
        let mut parts = self.parts(module)?;
        let part = parts.get_mut(index as usize)?;
        *part = part.with_part(module, rest, object)?;
        Constant::composite(self.ty(module), parts)
    }

    /// The id of this constant, which is declared if need be.
    pub fn declare(&self, edit: &mut Editor<'_>) -> Id {
        if let Constant::Declared(id) = self {
            return *id;
        }
        let (op, operands) = self.spell(edit);
        edit.declare(op, self.ty(edit), operands)
    }

    /// The opcode and operands that define this constant. Its parts are declared.
    pub fn spell(&self, edit: &mut Editor<'_>) -> (Op, SmallVec<[Operand; 4]>) {
        match self {
            Constant::Declared(id) => {
                let operands = edit
                    .def(*id)
                    .into_iter()
                    .flat_map(|inst| edit.operands(inst));
                (edit.op_of(*id), operands.collect())
            }
            Constant::Null(_) => (Op::ConstantNull, smallvec![]),
            Constant::Numeric(lanes) if lanes.values.len() == 1 => {
                edit.spell_scalar(lanes.ty, lanes.values[0])
            }
            Constant::Numeric(_) => spell_parts(&self.parts(edit).unwrap_or_default(), edit),
            Constant::Composite { parts, .. } => spell_parts(parts, edit),
        }
    }
}

fn spell_parts(parts: &[Constant], edit: &mut Editor<'_>) -> (Op, SmallVec<[Operand; 4]>) {
    (
        Op::ConstantComposite,
        parts.iter().map(|part| part.declare(edit).into()).collect(),
    )
}
