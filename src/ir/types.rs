//! Reading types and constants.

use super::{Id, Ids, Inst, Module, ops};
use crate::grammar::{Class, Op, StorageClass};

/// What a type declaration says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(
    missing_docs,
    reason = "each variant is the `OpType…` instruction of that name"
)]
pub enum Type<'a> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// An IEEE 754 type. Other encodings, such as bfloat16, are [`Type::Other`].
    Float {
        width: u32,
    },
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: Ids<'a>,
    },
    Pointer {
        storage: StorageClass,
        pointee: Id,
    },
    Function {
        returns: Id,
        parameters: Ids<'a>,
    },
    #[non_exhaustive]
    Image {
        sampled: Id,
    },
    Sampler,
    SampledImage {
        image: Id,
    },
    /// Any other type, or an id that is no type.
    Other,
}

impl Module {
    /// The declaration of the type `ty`.
    #[inline]
    pub fn ty(&self, ty: Id) -> Type<'_> {
        let inst = self.id_data(ty).def;
        macro_rules! convert {
            ($($op:ident $fields:tt => $ty:expr,)*) => {
                match self.op(inst) {
                    Op::TypeVoid => Some(Type::Void),
                    Op::TypeBool => Some(Type::Bool),
                    Op::TypeSampler => Some(Type::Sampler),
                    $(Op::$op => self.get(inst).map(|ops::$op $fields| $ty),)*
                    _ => None,
                }
            };
        }
        let declared = convert! {
            TypeInt { width, signedness } => Type::Int { width, signed: signedness != 0 },
            TypeFloat { width, floating_point_encoding: encoding } => encoding.map_or(Type::Float { width }, |_| Type::Other),
            TypeVector { component_type, component_count } => Type::Vector { component: component_type, count: component_count },
            TypeMatrix { column_type, column_count } => Type::Matrix { column: column_type, count: column_count },
            TypeArray { element_type, length } => Type::Array { element: element_type, length },
            TypeRuntimeArray { element_type } => Type::RuntimeArray { element: element_type },
            TypeStruct { member_types } => Type::Struct { members: member_types },
            TypePointer { storage_class, ty } => Type::Pointer { storage: storage_class, pointee: ty },
            TypeFunction { return_type, parameter_types } => Type::Function { returns: return_type, parameters: parameter_types },
            TypeImage { sampled_type, .. } => Type::Image { sampled: sampled_type },
            TypeSampledImage { image_type } => Type::SampledImage { image: image_type },
        };
        declared.unwrap_or(Type::Other)
    }

    /// The component of the vector type `ty`, or else `ty` itself.
    pub fn scalar_type(&self, ty: Id) -> Id {
        match self.ty(ty) {
            Type::Vector { component, .. } => component,
            _ => ty,
        }
    }

    /// The type that the value `pointer` points to.
    pub fn pointee(&self, pointer: Id) -> Option<Id> {
        match self.ty(self.type_of(pointer)) {
            Type::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    /// The storage class that the value `pointer` points into, typed or not.
    pub fn storage_class(&self, pointer: Id) -> Option<StorageClass> {
        self.pointer_storage(self.type_of(pointer))
    }

    /// The storage class of the pointer type `ty`, typed or not.
    #[inline]
    pub(crate) fn pointer_storage(&self, ty: Id) -> Option<StorageClass> {
        match self.get_def(ty) {
            Some(ops::TypePointer { storage_class, .. }) => Some(storage_class),
            None => Some(
                self.get_def::<ops::TypeUntypedPointerKHR>(ty)?
                    .storage_class,
            ),
        }
    }

    /// The width of the integer or floating-point type `ty`, in any encoding.
    #[inline]
    pub(crate) fn scalar_width(&self, ty: Id) -> Option<u32> {
        match self.get_def(ty) {
            Some(ops::TypeInt { width, .. }) => Some(width),
            None => Some(self.get_def::<ops::TypeFloat>(ty)?.width),
        }
    }

    /// How many components, columns, elements or members `ty` has, if that is fixed.
    pub fn member_count(&self, ty: Id) -> Option<u64> {
        match self.ty(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count.into()),
            Type::Array { length, .. } => self.constant_bits(length),
            Type::Struct { members } => Some(members.len() as u64),
            _ => None,
        }
    }

    /// The type of part `index` of the composite type `ty`. Only a struct checks the index.
    pub fn member_type(&self, ty: Id, index: u32) -> Option<Id> {
        match self.ty(ty) {
            Type::Vector {
                component: part, ..
            }
            | Type::Matrix { column: part, .. }
            | Type::Array { element: part, .. }
            | Type::RuntimeArray { element: part } => Some(part),
            Type::Struct { members } => members.get(index as usize),
            _ => self.extension_element(self.def(ty)?),
        }
    }

    /// The element of the sequence type that `inst` declares, if [`Type`] has no variant for it.
    fn extension_element(&self, inst: Inst) -> Option<Id> {
        Some(match self.op(inst) {
            Op::TypeCooperativeMatrixKHR => {
                self.get::<ops::TypeCooperativeMatrixKHR>(inst)?
                    .component_type
            }
            Op::TypeCooperativeMatrixNV => {
                self.get::<ops::TypeCooperativeMatrixNV>(inst)?
                    .component_type
            }
            Op::TypeVectorIdEXT => self.get::<ops::TypeVectorIdEXT>(inst)?.component_type,
            _ => {
                self.get::<ops::TypeNodePayloadArrayAMDX>(inst)?
                    .payload_type
            }
        })
    }

    /// The type that the literal `indices` select from `ty`, as in an `OpCompositeExtract`.
    pub(crate) fn part_type(&self, ty: Id, indices: &[u32]) -> Option<Id> {
        indices
            .iter()
            .try_fold(ty, |ty, &index| self.member_type(ty, index))
    }

    /// `index` as a literal, with the type that it selects from `ty`, if it is constant and in bounds.
    pub(crate) fn constant_step(&self, ty: Id, index: Id) -> Option<(u32, Id)> {
        let index = self.constant_index(index)?;
        let member = self.member_type(ty, index)?;
        (u64::from(index) < self.member_count(ty)?).then_some((index, member))
    }

    /// Whether `ty` is an image, a sampler or the like, which no `OpPhi` may choose.
    pub(crate) fn is_handle(&self, ty: Id) -> bool {
        matches!(
            self.op_of(ty),
            Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
        )
    }

    /// Whether `id` is a constant that specialization cannot change.
    pub fn is_constant(&self, id: Id) -> bool {
        matches!(
            self.op_of(id),
            Op::Constant
                | Op::ConstantTrue
                | Op::ConstantFalse
                | Op::ConstantNull
                | Op::ConstantComposite
                | Op::ConstantCompositeReplicateEXT
        )
    }

    /// Whether `id` is a constant of any kind, a specialization constant included.
    pub(crate) fn is_constant_or_spec(&self, id: Id) -> bool {
        self.op_of(id)
            .info()
            .is_some_and(|info| info.class == Class::ConstantCreation)
    }

    /// The bits of the scalar constant `id`, zero-extended from its width. A boolean is 0 or 1.
    #[inline]
    pub fn constant_bits(&self, id: Id) -> Option<u64> {
        let inst = self.id_data(id).def;
        match self.op(inst) {
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => self.declared_bits(inst),
            Op::ConstantNull => {
                let ty = self.ty(self.result_type(inst));
                matches!(ty, Type::Bool | Type::Int { .. } | Type::Float { .. }).then_some(0)
            }
            _ => None,
        }
    }

    /// The bits that a scalar constant spells out, or the default of a specialization constant.
    #[inline]
    pub(crate) fn declared_bits(&self, inst: Inst) -> Option<u64> {
        match self.op(inst) {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse => Some(0),
            _ => match *self.get::<ops::AnyConstant>(inst)?.value {
                [low, high] => Some(u64::from(high) << 32 | u64::from(low)),
                [word] => {
                    let width = self.scalar_width(self.result_type(inst))?;
                    Some(u64::from(word) & ((1 << width.min(32)) - 1))
                }
                _ => None,
            },
        }
    }

    /// The integer constant `id` as an index, unless it is negative or too large for one.
    pub fn constant_index(&self, id: Id) -> Option<u32> {
        let bits = self.constant_bits(id)?;
        let Type::Int {
            width: width @ 1..=64,
            ..
        } = self.ty(self.type_of(id))
        else {
            return None;
        };
        // Indices are signed, whatever their type says.
        u32::try_from(bits)
            .ok()
            .filter(|_| bits >> (width - 1) == 0)
    }
}
