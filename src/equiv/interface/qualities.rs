//! The decorations of a variable or a member, with those that it inherits.

use std::fmt::{self, Display};

use super::usage::Usage;
use super::{Kept, changed};
use crate::analysis::{Constant, ConstantValue, ScalarKind, TypeShape};
use crate::grammar::{BuiltIn, Decoration};
use crate::ir::{Decorated, Id, Module};

/// What decorations say about a part of the interface.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Qualities {
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub attachment: Option<u32>,
    pub location: Option<u32>,
    pub component: Option<u32>,
    pub index: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub offset: Option<u32>,
    pub xfb_buffer: Option<u32>,
    pub xfb_stride: Option<u32>,
    pub stream: Option<u32>,
    pub interpolation: Option<Decoration>,
    /// `Centroid` or `Sample`.
    pub sampling: Option<Decoration>,
    /// `Patch` and the like: what has a value of its own, if not each vertex.
    pub rate: Option<Decoration>,
    pub is_invariant: bool,
    pub is_volatile: bool,
    pub is_coherent: bool,
    pub is_aliased: bool,
    pub is_relaxed: bool,
    pub is_non_writable: bool,
    pub is_non_readable: bool,
}

impl Qualities {
    pub fn of(module: &Module, variable: Id) -> Qualities {
        let mut qualities = Qualities::default();
        module
            .decorations(variable)
            .for_each(|it| qualities.add(it));
        qualities
    }

    /// Those of each of the `count` members of the struct `ty`, which has these. A member's
    /// location, component and offset are only what it says itself.
    pub fn of_members(self, module: &Module, ty: Id, count: usize) -> Vec<Qualities> {
        let inherited = Qualities {
            location: None,
            component: None,
            offset: None,
            ..self
        };
        let mut members = vec![inherited; count];
        for found in module.decorations(ty) {
            if let Some(member) = found.member.and_then(|at| members.get_mut(at as usize)) {
                member.add(found);
            }
        }
        members
    }

    fn add(&mut self, found: Decorated<'_>) {
        use Decoration as D;
        let argument = found.arguments.first().copied();
        match found.decoration {
            D::DescriptorSet => self.set = argument,
            D::Binding => self.binding = argument,
            D::InputAttachmentIndex => self.attachment = argument,
            D::Location => self.location = argument,
            D::Component => self.component = argument,
            D::Index => self.index = argument,
            D::BuiltIn => self.built_in = argument.map(BuiltIn),
            D::Offset => self.offset = argument,
            D::XfbBuffer => self.xfb_buffer = argument,
            D::XfbStride => self.xfb_stride = argument,
            D::Stream => self.stream = argument,
            D::Flat | D::NoPerspective | D::PerVertexKHR | D::ExplicitInterpAMD => {
                // Of several, the same one wins in whichever order they come.
                let both = self.interpolation.into_iter().chain([found.decoration]);
                self.interpolation = both.max();
            }
            D::Centroid | D::Sample => self.sampling = self.sampling.max(Some(found.decoration)),
            D::Patch | D::PerPrimitiveEXT | D::PerViewNV | D::PerTaskNV => {
                self.rate = self.rate.max(Some(found.decoration));
            }
            D::Invariant => self.is_invariant = true,
            D::Volatile => self.is_volatile = true,
            D::Coherent => self.is_coherent = true,
            D::Aliased => self.is_aliased = true,
            D::RelaxedPrecision => self.is_relaxed = true,
            D::NonWritable => self.is_non_writable = true,
            D::NonReadable => self.is_non_readable = true,
            _ => {}
        }
    }

    /// Requires that `second`, which belongs to `after`, guarantees all that these do.
    pub fn keep_guarantees(&self, second: &Self, after: &Usage<'_>, place: impl Display) -> Kept {
        let lost = |aspect: &str, had: &str, has: &str| {
            changed(format_args!("the {aspect} of {place}"), had, has)
        };
        if self.is_invariant && !second.is_invariant {
            lost("invariance", "Invariant", "none")
        } else if self.is_aliased && !second.is_aliased {
            lost("aliasing", "Aliased", "none")
        } else if !self.is_relaxed && second.is_relaxed {
            lost("precision", "full", "RelaxedPrecision")
        } else if self.is_volatile && !second.is_volatile && !after.has_vulkan_memory_model() {
            lost("volatility", "Volatile", "none")
        } else if self.is_coherent && !second.is_coherent && !after.has_vulkan_memory_model() {
            lost("coherence", "Coherent", "none")
        } else {
            Ok(())
        }
    }
}

/// The type of a scalar, or of a vector's components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NumberType {
    kind: ScalarKind,
    pub width: u32,
    signed: bool,
}

impl NumberType {
    pub fn of(module: &Module, ty: Id) -> NumberType {
        let shape = TypeShape::of(module, ty);
        NumberType {
            kind: shape.kind,
            width: shape.width,
            signed: shape.signed,
        }
    }

    /// The same type, for where only the bits matter.
    pub fn unsigned(self) -> NumberType {
        NumberType {
            signed: false,
            ..self
        }
    }

    /// The number that has `bits`, as assembly would write it.
    pub fn show(self, bits: u64) -> String {
        match (self.kind, self.width) {
            (ScalarKind::Bool, _) => (bits != 0).to_string(),
            (ScalarKind::Float, 16) => half::f16::from_bits(bits as u16).to_string(),
            (ScalarKind::Float, 32) => f32::from_bits(bits as u32).to_string(),
            (ScalarKind::Float, 64) => f64::from_bits(bits).to_string(),
            (_, width @ 1..=64) if self.signed => {
                ((bits << (64 - width)) as i64 >> (64 - width)).to_string()
            }
            _ => bits.to_string(),
        }
    }
}

impl Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.signed) {
            (ScalarKind::Bool, _) => write!(f, "boolean"),
            (ScalarKind::Int, true) => write!(f, "{}-bit signed integer", self.width),
            (ScalarKind::Int, false) => write!(f, "{}-bit unsigned integer", self.width),
            (ScalarKind::Float, _) => write!(f, "{}-bit float", self.width),
            (ScalarKind::Other, _) => write!(f, "no number"),
        }
    }
}

/// The bits of the scalar constant `id`, or its default if it is a specialization constant.
pub(super) fn declared_value(module: &Module, id: Id) -> Option<u64> {
    match Constant::of(module, id)?.value {
        ConstantValue::Scalar(bits) => Some(bits),
        ConstantValue::Null => Some(0),
        _ => None,
    }
}
