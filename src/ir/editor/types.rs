//! Types. The methods that end in `_type` find an equal undecorated type before they declare one.

use super::{At, Editor, NO_OPERANDS, Operand};
use crate::grammar::{Decoration, Dim, ImageFormat, Op, StorageClass};
use crate::ir::{Id, Section};

/// The operands of an `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageType {
    /// The scalar type of the components that are read.
    pub sampled_type: Id,
    /// The dimensionality.
    pub dim: Dim,
    /// Whether it holds depths; `None` if that is not known.
    pub depth: Option<bool>,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples for each texel.
    pub multisampled: bool,
    /// Whether it is used with a sampler, or else as a storage image; `None` if that is not known.
    pub sampled: Option<bool>,
    /// The format of its texels.
    pub format: ImageFormat,
}

impl ImageType {
    /// A plain texture: one that is sampled, has one layer and no depths, and whose format is unknown.
    pub fn new(sampled_type: Id, dim: Dim) -> ImageType {
        ImageType {
            sampled_type,
            dim,
            depth: Some(false),
            arrayed: false,
            multisampled: false,
            sampled: Some(true),
            format: ImageFormat::Unknown,
        }
    }
}

impl Editor<'_> {
    /// The type `void`.
    pub fn void_type(&mut self) -> Id {
        self.declare(Op::TypeVoid, Id::NONE, NO_OPERANDS)
    }

    /// The boolean type.
    pub fn bool_type(&mut self) -> Id {
        self.declare(Op::TypeBool, Id::NONE, NO_OPERANDS)
    }

    /// An integer type. A width other than 32 needs a [capability](Self::add_capability).
    pub fn int_type(&mut self, width: u32, signed: bool) -> Id {
        self.declare(Op::TypeInt, Id::NONE, [width, signed.into()])
    }

    /// An IEEE 754 type. A width other than 32 needs a [capability](Self::add_capability).
    pub fn float_type(&mut self, width: u32) -> Id {
        self.declare(Op::TypeFloat, Id::NONE, [width])
    }

    /// A vector type.
    pub fn vector_type(&mut self, component: Id, count: u32) -> Id {
        self.declare(
            Op::TypeVector,
            Id::NONE,
            [Operand::Id(component), count.into()],
        )
    }

    /// A matrix type of `count` columns.
    pub fn matrix_type(&mut self, column: Id, count: u32) -> Id {
        self.declare(
            Op::TypeMatrix,
            Id::NONE,
            [Operand::Id(column), count.into()],
        )
    }

    /// An array type with no stride. `length` is an integer constant, or a specialization constant.
    pub fn array_type(&mut self, element: Id, length: Id) -> Id {
        self.declare(Op::TypeArray, Id::NONE, [element, length])
    }

    /// A runtime array type with no stride, as for an array of descriptors.
    pub fn runtime_array_type(&mut self, element: Id) -> Id {
        self.declare(Op::TypeRuntimeArray, Id::NONE, [element])
    }

    /// A struct type with no layout. Others may share it, so do not decorate it.
    pub fn struct_type(&mut self, members: impl IntoIterator<Item = Id>) -> Id {
        self.declare(Op::TypeStruct, Id::NONE, members)
    }

    /// A pointer type.
    pub fn pointer_type(&mut self, storage: StorageClass, pointee: Id) -> Id {
        self.declare(
            Op::TypePointer,
            Id::NONE,
            [Operand::Literal(storage.0), pointee.into()],
        )
    }

    /// A function type.
    pub fn function_type(&mut self, returns: Id, parameters: impl IntoIterator<Item = Id>) -> Id {
        self.declare(
            Op::TypeFunction,
            Id::NONE,
            [returns].into_iter().chain(parameters),
        )
    }

    /// An image type.
    pub fn image_type(&mut self, image: ImageType) -> Id {
        let literals = [
            image.dim.0,
            image.depth.map_or(2, u32::from),
            image.arrayed.into(),
            image.multisampled.into(),
            image
                .sampled
                .map_or(0, |sampled| if sampled { 1 } else { 2 }),
            image.format.0,
        ];
        let operands = [image.sampled_type.into()]
            .into_iter()
            .chain(literals.map(Operand::Literal));
        self.declare(Op::TypeImage, Id::NONE, operands)
    }

    /// The sampler type.
    pub fn sampler_type(&mut self) -> Id {
        self.declare(Op::TypeSampler, Id::NONE, NO_OPERANDS)
    }

    /// The type that combines the type `image` with a sampler.
    pub fn sampled_image_type(&mut self, image: Id) -> Id {
        self.declare(Op::TypeSampledImage, Id::NONE, [image])
    }

    /// Adds a struct type that nothing else uses, so that it can be given a layout or be a `Block`.
    pub fn add_struct(&mut self, members: impl IntoIterator<Item = Id>) -> Id {
        self.add_value(
            At::EndOf(Section::Globals),
            Op::TypeStruct,
            Id::NONE,
            members,
        )
    }

    /// Adds an array type for a buffer, with elements `stride` bytes apart. With no `length`, it is a
    /// runtime array.
    pub fn add_strided_array(&mut self, element: Id, length: Option<Id>, stride: u32) -> Id {
        let op = length.map_or(Op::TypeRuntimeArray, |_| Op::TypeArray);
        let operands = [element].into_iter().chain(length);
        let array = self.add_value(At::EndOf(Section::Globals), op, Id::NONE, operands);
        self.decorate(array, Decoration::ArrayStride, &[stride]);
        array
    }
}
