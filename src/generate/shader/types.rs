//! Types.

use super::{Generator, Id, list};
use crate::generate::features::Feature;

/// Every scalar, vector and matrix column takes this many bytes in a buffer.
const SLOT: u32 = 16;
/// The most scalars, vectors and columns that an aggregate's part may hold.
const LARGEST_PART: u32 = 6;
/// After SPIR-V 1.4, Vulkan allows a local no type with a layout.
pub(super) const LAST_WITH_LOCAL_LAYOUTS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    /// An integer of another width than 32, and whether it is signed.
    Sized(u32, bool),
    /// A float of another width than 32.
    Real(u32),
}

impl Scalar {
    pub fn whole(width: u32, is_signed: bool) -> Scalar {
        match (width, is_signed) {
            (32, true) => Scalar::Int,
            (32, false) => Scalar::Uint,
            _ => Scalar::Sized(width, is_signed),
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Scalar::Sized(width, _) | Scalar::Real(width) => width,
            _ => 32,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Int | Scalar::Sized(_, true))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float | Scalar::Real(_))
    }
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// A scalar, or a vector if the count is above 1.
    Lanes(Scalar, u32),
    Matrix {
        column: Id,
        count: u32,
    },
    Array {
        element: Id,
        count: u32,
    },
    Struct(Vec<Id>),
}

impl Generator {
    pub(super) fn lanes(&mut self, scalar: Scalar, count: u32) -> Id {
        let text = match (scalar, count) {
            (Scalar::Bool, 1) => "OpTypeBool".to_owned(),
            (_, 1) if scalar.is_float() => format!("OpTypeFloat {}", scalar.width()),
            (_, 1) => format!(
                "OpTypeInt {} {}",
                scalar.width(),
                u8::from(scalar.is_signed())
            ),
            _ => format!("OpTypeVector {} {count}", self.scalar(scalar)),
        };
        let ty = self.intern(text);
        self.shapes.insert(ty, Shape::Lanes(scalar, count));
        // Narrow numbers in a buffer would need capabilities of their own.
        let bytes = scalar.width() / 8;
        if scalar != Scalar::Bool && bytes >= 4 && bytes * count <= SLOT {
            self.sizes.insert(ty, SLOT);
        }
        ty
    }

    pub(super) fn scalar(&mut self, scalar: Scalar) -> Id {
        self.lanes(scalar, 1)
    }

    pub(super) fn pointer_type(&mut self, storage: &str, pointee: Id) -> Id {
        self.intern(format!("OpTypePointer {storage} {pointee}"))
    }

    /// Chooses the few types that the shader mostly uses, so that its values meet.
    pub(super) fn declare_types(&mut self) {
        use Scalar::{Bool, Float, Int, Uint};
        for scalar in [Int, Int, Int, Uint, Uint, Float, Bool] {
            let ty = self.scalar(scalar);
            self.types.push(ty);
        }
        self.declare_other_widths();
        for _ in 0..2 {
            let (scalar, count) = (
                self.pick(&[Int, Int, Uint, Float, Float, Bool]),
                self.rng.u32(2..=4),
            );
            let ty = self.lanes(scalar, count);
            self.types.push(ty);
        }
        if self.one_in(3) {
            let count = self.rng.u32(2..=3);
            let column = self.lanes(Float, count);
            let ty = self.intern(format!("OpTypeMatrix {column} {count}"));
            self.shapes.insert(ty, Shape::Matrix { column, count });
            self.sizes.insert(ty, count * SLOT);
            self.types.extend([column, ty]);
        }
        for _ in 0..self.rng.u32(1..=4) {
            let is_laid_out = self.rng.bool() && self.minor <= LAST_WITH_LOCAL_LAYOUTS;
            let ty = self.aggregate(is_laid_out);
            self.types.push(ty);
        }
    }

    fn declare_other_widths(&mut self) {
        (self.integers, self.reals) = (vec![Scalar::Int, Scalar::Uint], vec![Scalar::Float]);
        let mut others = Vec::new();
        if self.has(Feature::NarrowIntegers) {
            let width = self.pick(&[8, 16]);
            others.extend([true, false].map(|is_signed| Scalar::Sized(width, is_signed)));
        }
        if self.has(Feature::WideIntegers) {
            others.extend([true, false].map(|is_signed| Scalar::Sized(64, is_signed)));
        }
        if self.has(Feature::OtherFloats) {
            others.push(Scalar::Real(self.pick(&[16, 64])));
        }
        for scalar in others {
            match scalar.is_float() {
                true => self.reals.push(scalar),
                false => self.integers.push(scalar),
            }
            for count in [1, 1, self.rng.u32(1..=3)] {
                let ty = self.lanes(scalar, count);
                self.types.push(ty);
            }
        }
    }

    fn aggregate(&mut self, is_laid_out: bool) -> Id {
        let count = self.rng.u32(1..=4);
        if self.rng.bool() {
            let element = self.part_type(is_laid_out);
            return self.array(element, count, is_laid_out);
        }
        let members = (0..count).map(|_| self.part_type(is_laid_out)).collect();
        self.structure(members, is_laid_out)
    }

    /// One of the shader's types that is small enough to be part of another.
    pub(super) fn part_type(&mut self, is_laid_out: bool) -> Id {
        loop {
            // The later types are the more complex, and get a second chance.
            let count = self.types.len();
            let ty = self.types[self.rng.usize(..count).max(self.rng.usize(..count))];
            if self.slots(ty) <= LARGEST_PART && (!is_laid_out || self.sizes.contains_key(&ty)) {
                return ty;
            }
        }
    }

    fn slots(&self, ty: Id) -> u32 {
        match &self.shapes[&ty] {
            Shape::Lanes(..) => 1,
            Shape::Matrix { count, .. } => *count,
            Shape::Array { element, count } => count * self.slots(*element),
            Shape::Struct(members) => members.iter().map(|&member| self.slots(member)).sum(),
        }
    }

    pub(super) fn array(&mut self, element: Id, count: u32, is_laid_out: bool) -> Id {
        let length = self.integer(Scalar::Uint, count.into());
        let ty = self.global(&format!("OpTypeArray {element} {length}"));
        self.shapes.insert(ty, Shape::Array { element, count });
        if is_laid_out {
            let stride = self.sizes[&element];
            self.decorate(ty, format!("ArrayStride {stride}"));
            self.sizes.insert(ty, stride * count);
        }
        ty
    }

    pub(super) fn structure(&mut self, members: Vec<Id>, is_laid_out: bool) -> Id {
        let ty = self.global(&format!("OpTypeStruct{}", list(&members)));
        if is_laid_out {
            let mut offset = 0;
            for (index, member) in members.iter().enumerate() {
                self.decorate_member(ty, index, format!("Offset {offset}"));
                if self.holds_matrices(*member) {
                    let order = self.pick(&["ColMajor", "RowMajor"]);
                    self.decorate_member(ty, index, order);
                    self.decorate_member(ty, index, format!("MatrixStride {SLOT}"));
                }
                offset += self.sizes[member];
            }
            self.sizes.insert(ty, offset);
        }
        self.shapes.insert(ty, Shape::Struct(members));
        ty
    }

    fn holds_matrices(&self, ty: Id) -> bool {
        match self.shapes[&ty] {
            Shape::Array { element, .. } => self.holds_matrices(element),
            ref shape => matches!(shape, Shape::Matrix { .. }),
        }
    }

    pub(super) fn any_type(&mut self) -> Id {
        self.types[self.rng.usize(..self.types.len())]
    }

    /// The type of each direct part of `ty`; none for a scalar.
    pub(super) fn parts(&mut self, ty: Id) -> Vec<Id> {
        match self.shapes[&ty].clone() {
            Shape::Lanes(_, 1) => Vec::new(),
            Shape::Lanes(scalar, count) => vec![self.scalar(scalar); count as usize],
            Shape::Matrix {
                column: part,
                count,
            }
            | Shape::Array {
                element: part,
                count,
            } => {
                vec![part; count as usize]
            }
            Shape::Struct(members) => members,
        }
    }

    /// Whether `ty` is `part`, or holds one at any depth.
    pub(super) fn holds(&self, ty: Id, part: Id) -> bool {
        ty == part
            || match (&self.shapes[&ty], &self.shapes[&part]) {
                (Shape::Lanes(scalar, _), Shape::Lanes(wanted, 1)) => scalar == wanted,
                (Shape::Lanes(..), _) => false,
                (Shape::Matrix { column: inner, .. } | Shape::Array { element: inner, .. }, _) => {
                    self.holds(*inner, part)
                }
                (Shape::Struct(members), _) => members.iter().any(|&ty| self.holds(ty, part)),
            }
    }

    /// A random way from `ty` down to a `part` that it holds: each index, and the type it indexes.
    pub(super) fn path(&mut self, mut ty: Id, part: Id) -> Vec<(usize, Id)> {
        let mut path = Vec::new();
        while ty != part {
            let parts = self.parts(ty).into_iter().enumerate();
            let ways: Vec<_> = parts.filter(|&(_, ty)| self.holds(ty, part)).collect();
            let (index, inner) = self.pick(&ways);
            path.push((index, ty));
            ty = inner;
        }
        path
    }

    /// The type of a random part of `ty`, at any depth. It may be `ty` itself.
    pub(super) fn some_part(&mut self, ty: Id) -> Id {
        let parts = self.parts(ty);
        if parts.is_empty() || self.one_in(4) {
            return ty;
        }
        let part = self.pick(&parts);
        self.some_part(part)
    }
}
