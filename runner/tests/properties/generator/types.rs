//! Types and constants.

use super::{Generator, Id, list};

/// Every scalar, vector and matrix column takes this many bytes in a buffer.
const SLOT: u32 = 16;
/// The most scalars, vectors and columns that an aggregate's part may hold.
const LARGEST_PART: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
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
            (Scalar::Int, 1) => "OpTypeInt 32 1".to_owned(),
            (Scalar::Uint, 1) => "OpTypeInt 32 0".to_owned(),
            (Scalar::Float, 1) => "OpTypeFloat 32".to_owned(),
            _ => format!("OpTypeVector {} {count}", self.scalar(scalar)),
        };
        let ty = self.intern(text);
        self.shapes.insert(ty, Shape::Lanes(scalar, count));
        self.sizes
            .extend((scalar != Scalar::Bool).then_some((ty, SLOT)));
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
            let is_laid_out = self.rng.bool();
            let ty = self.aggregate(is_laid_out);
            self.types.push(ty);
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

    pub(super) fn integer(&mut self, scalar: Scalar, value: i64) -> Id {
        let ty = self.scalar(scalar);
        match scalar {
            Scalar::Uint => self.intern(format!("OpConstant {ty} {}", value as u32)),
            _ => self.intern(format!("OpConstant {ty} {}", value as i32)),
        }
    }

    /// A constant with `value` in each of `count` lanes.
    pub(super) fn splat(&mut self, scalar: Scalar, count: u32, value: i64) -> Id {
        let lane = self.integer(scalar, value);
        if count == 1 {
            return lane;
        }
        let ty = self.lanes(scalar, count);
        self.intern(format!(
            "OpConstantComposite {ty}{}",
            list(vec![lane; count as usize])
        ))
    }

    /// A constant, most often one that an algebraic rule looks for.
    pub(super) fn constant(&mut self, ty: Id) -> Id {
        const INTEGERS: [i64; 16] = [
            0,
            0,
            1,
            1,
            2,
            3,
            4,
            5,
            7,
            8,
            31,
            255,
            -1,
            -2,
            0x7fff_ffff,
            0x8000_0000,
        ];
        const FLOATS: [f32; 11] = [0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.5, 4.0, 3.0, -2.5, 0.25];
        if self.one_in(12) {
            return self.intern(format!("OpConstantNull {ty}"));
        }
        let text = match self.shapes[&ty] {
            Shape::Lanes(Scalar::Bool, 1) => {
                format!("OpConstant{} {ty}", self.pick(&["True", "False"]))
            }
            Shape::Lanes(Scalar::Float, 1) => format!("OpConstant {ty} {}", self.pick(&FLOATS)),
            Shape::Lanes(scalar, 1) => {
                let value = self.pick(&INTEGERS);
                return self.integer(scalar, value);
            }
            Shape::Lanes(scalar, count) if self.rng.bool() => {
                let lane = self.scalar(scalar);
                let lanes = vec![self.constant(lane); count as usize];
                format!("OpConstantComposite {ty}{}", list(lanes))
            }
            _ => {
                let parts = self.parts(ty).into_iter().map(|part| self.constant(part));
                format!("OpConstantComposite {ty}{}", list(parts))
            }
        };
        self.intern(text)
    }
}
