//! What the declaration of a constant says.

use smallvec::{SmallVec, smallvec};

use super::{ScalarKind, TypeShape, lane_shape};
use crate::eval::Shape;
use crate::grammar::{Decoration, Op};
use crate::ir::{Id, Ids, Module, ops};

/// A constant or a specialization constant, as it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Constant<'a> {
    /// Its type.
    pub ty: Id,
    /// Its value, or its default if it is specializable.
    pub value: ConstantValue<'a>,
    /// Whether it is a specialization constant, whose value a pass cannot rely on.
    pub is_specializable: bool,
}

/// How the value of a [`Constant`] is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConstantValue<'a> {
    /// The bits of a number, zero-extended from its width. A boolean is 0 or 1.
    Scalar(u64),
    /// `OpConstantNull`, of any type.
    Null,
    /// The parts of a composite.
    Composite(Ids<'a>),
    /// The one value of all the parts of a composite.
    Replicated(Id),
    /// An `OpSpecConstantOp`, which computes it from other constants.
    Computed,
}

impl<'a> Constant<'a> {
    /// The constant that `id` declares. Samplers, pipes and strings do not count.
    #[inline]
    pub fn of(module: &'a Module, id: Id) -> Option<Constant<'a>> {
        let inst = module.def(id)?;
        let value = match module.op(inst) {
            Op::ConstantNull => ConstantValue::Null,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                ConstantValue::Composite(module.get::<ops::AnyComposite>(inst)?.constituents)
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                ConstantValue::Replicated(module.get::<ops::AnyReplicate>(inst)?.value)
            }
            Op::SpecConstantOp => ConstantValue::Computed,
            _ => ConstantValue::Scalar(module.declared_bits(inst)?),
        };
        Some(Constant {
            ty: module.result_type(inst),
            value,
            is_specializable: !module.is_constant(id),
        })
    }
}

/// The number by which an application sets the specialization constant `id`.
pub fn spec_id(module: &Module, id: Id) -> Option<u32> {
    module.decoration(id, Decoration::SpecId)?.first().copied()
}

/// The integer constant `id` read as signed, whatever its type says, as indices and the `OpS…`
/// instructions read it. [`Module::constant_bits`] reads it as unsigned.
pub fn signed_constant(module: &Module, id: Id) -> Option<i64> {
    let bits = module.constant_bits(id)?;
    let shape = TypeShape::of_value(module, id);
    let spare = u64::BITS.checked_sub(shape.width)?;
    (shape.kind == ScalarKind::Int && shape.width > 0).then(|| (bits << spare) as i64 >> spare)
}

/// The bits of each component of the scalar, vector or matrix constant `id`, column by column,
/// unless one is undefined or specializable.
pub fn constant_components(module: &Module, id: Id) -> Option<Vec<u64>> {
    constant_lanes(module, id).map(|(_, lanes)| lanes.into_vec())
}

/// [`constant_components`] with their shape, as `eval` takes them.
#[inline]
pub(crate) fn constant_lanes(module: &Module, id: Id) -> Option<(Shape, SmallVec<[u64; 4]>)> {
    /// A matrix holds vectors, which hold scalars.
    const MAX_DEPTH: u32 = 2;
    module
        .is_constant(id)
        .then(|| nested_lanes(module, id, MAX_DEPTH))?
}

fn nested_lanes(module: &Module, id: Id, depth: u32) -> Option<(Shape, SmallVec<[u64; 4]>)> {
    let constant = Constant::of(module, id).filter(|constant| !constant.is_specializable)?;
    let shape = lane_shape(module, constant.ty)?;
    let of_part = |part| Some(nested_lanes(module, part, depth.checked_sub(1)?)?.1);
    let lanes = match constant.value {
        ConstantValue::Scalar(bits) => smallvec![bits & shape.scalar.mask(); shape.lanes()],
        ConstantValue::Null => smallvec![0; shape.lanes()],
        ConstantValue::Composite(parts) => {
            let mut lanes = SmallVec::new();
            for part in parts.iter() {
                lanes.extend(of_part(part)?);
            }
            lanes
        }
        ConstantValue::Replicated(part) => {
            let part = of_part(part)?;
            part.iter().copied().cycle().take(shape.lanes()).collect()
        }
        ConstantValue::Computed => return None,
    };
    (lanes.len() == shape.lanes()).then_some((shape, lanes))
}
