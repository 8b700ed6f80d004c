//! Values of a given type. `depth` limits how deep new instructions nest.

use super::types::Scalar::{self, Bool, Float, Int, Uint};
use super::types::Shape;
use super::{Generator, Id, Item, list};

impl Generator {
    pub(super) fn expression(&mut self, ty: Id, depth: u32) -> Id {
        let Some(depth) = depth.checked_sub(1) else {
            return self.operand(ty);
        };
        let made = match (self.rng.u32(0..12), self.shapes[&ty].clone()) {
            (0, _) => self.find_place(ty).map(|place| self.load(place)),
            (1, _) => self.extract(ty, depth),
            (2, _) => self.select(ty, depth),
            (3..=5, Shape::Lanes(scalar, count @ 2..)) => Some(self.vector(scalar, count, depth)),
            (_, Shape::Lanes(Bool, count)) => Some(self.boolean(count, depth)),
            (_, Shape::Lanes(scalar, count)) if scalar.is_float() => {
                Some(self.float(scalar, count, depth))
            }
            (_, Shape::Lanes(scalar, count)) => Some(self.whole_number(scalar, count, depth)),
            (3..=5, Shape::Matrix { .. }) => Some(self.matrix(ty, depth)),
            (3..=8, _) => Some(self.composite(ty, depth)),
            _ => None,
        };
        made.unwrap_or_else(|| self.operand(ty))
    }

    /// A value that exists already, a load or a constant.
    pub(super) fn operand(&mut self, ty: Id) -> Id {
        let found = match self.rng.u32(0..8) {
            0 | 1 => return self.constant(ty),
            2..=5 => self.existing(ty),
            _ => None,
        };
        found
            .or_else(|| self.find_place(ty).map(|place| self.load(place)))
            .unwrap_or_else(|| self.constant(ty))
    }

    /// A value in scope, most often a recent one.
    fn existing(&mut self, wanted: Id) -> Option<Id> {
        let values = self.body.scope.iter().rev().filter_map(|item| match *item {
            Item::Value { id, ty } if ty == wanted => Some(id),
            _ => None,
        });
        let reach = if self.rng.bool() { 3 } else { usize::MAX };
        self.rng.choice(values.take(reach).collect::<Vec<_>>())
    }

    /// An instruction whose operands are expressions of the given types.
    pub(super) fn apply(&mut self, op: &str, ty: Id, operands: &[Id], depth: u32) -> Id {
        let operands = list(operands.iter().map(|&ty| self.expression(ty, depth)));
        self.instruction(op, ty, operands.trim_start())
    }

    /// Like [`Generator::compute`], but `glsl.Name` means an extended instruction.
    pub(super) fn instruction(&mut self, op: &str, ty: Id, operands: &str) -> Id {
        match op.strip_prefix("glsl.") {
            Some(name) => self.compute("ExtInst", ty, format!("{} {name} {operands}", self.glsl)),
            None => self.compute(op, ty, operands),
        }
    }

    pub(super) fn apply_any(&mut self, ops: &str, ty: Id, operands: &[Id], depth: u32) -> Id {
        let op = self.pick_word(ops);
        self.apply(op, ty, operands, depth)
    }

    /// An integer with only the bits of `mask`.
    pub(super) fn masked(&mut self, scalar: Scalar, count: u32, mask: i64, depth: u32) -> Id {
        let ty = self.lanes(scalar, count);
        let (value, mask) = (self.expression(ty, depth), self.splat(scalar, count, mask));
        self.compute("BitwiseAnd", ty, format!("{value} {mask}"))
    }

    /// A computed index that is within the bounds of `ty`.
    pub(super) fn index_into(&mut self, ty: Id) -> Id {
        let (uint, count) = (self.scalar(Uint), self.parts(ty).len());
        let value = self.existing(uint).unwrap_or_else(|| self.constant(uint));
        let count = self.integer(Uint, count as i64);
        self.compute("UMod", uint, format!("{value} {count}"))
    }

    pub(super) fn condition(&mut self) -> Id {
        let bool = self.scalar(Bool);
        match self.rng.u32(0..4) {
            0 => self.expression(bool, 2),
            1 => self.operand(bool),
            // A test of low bits goes each way often, whatever the inputs are.
            _ => {
                let mask = self.pick(&[1, 2, 3]);
                let (bits, zero) = (self.masked(Int, 1, mask, 0), self.integer(Int, 0));
                let op = self.pick_word("IEqual INotEqual");
                self.compute(op, bool, format!("{bits} {zero}"))
            }
        }
    }

    fn extract(&mut self, part: Id, depth: u32) -> Option<Id> {
        let holders = self.types.iter().copied();
        let holders: Vec<Id> = holders
            .filter(|&ty| ty != part && self.holds(ty, part))
            .collect();
        let ty = self.rng.choice(holders)?;
        let composite = self.expression(ty, depth);
        if matches!(self.shapes[&ty], Shape::Lanes(..)) && self.one_in(3) {
            let index = self.index_into(ty);
            return Some(self.compute(
                "VectorExtractDynamic",
                part,
                format!("{composite} {index}"),
            ));
        }
        let indices = list(self.path(ty, part).into_iter().map(|(index, _)| index));
        Some(self.compute("CompositeExtract", part, format!("{composite}{indices}")))
    }

    fn select(&mut self, ty: Id, depth: u32) -> Option<Id> {
        let condition = match self.shapes[&ty].clone() {
            _ if self.one_in(4) => return Some(self.apply("CopyObject", ty, &[ty], depth)),
            _ if self.minor >= 4 && self.rng.bool() => self.scalar(Bool),
            Shape::Lanes(_, count) => self.lanes(Bool, count),
            _ => return None,
        };
        Some(self.apply("Select", ty, &[condition, ty, ty], depth))
    }

    fn composite(&mut self, ty: Id, depth: u32) -> Id {
        let parts = self.parts(ty);
        if self.rng.bool() {
            return self.apply("CompositeConstruct", ty, &parts, depth.min(1));
        }
        let part = self.pick(&parts);
        let part = self.some_part(part);
        let (value, composite) = (self.expression(part, depth), self.expression(ty, depth));
        let indices = list(self.path(ty, part).into_iter().map(|(index, _)| index));
        self.compute(
            "CompositeInsert",
            ty,
            format!("{value} {composite}{indices}"),
        )
    }

    fn vector(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let (ty, lane) = (self.lanes(scalar, count), self.scalar(scalar));
        match self.rng.u32(0..6) {
            0 | 1 => {
                let other_count = self.rng.u32(2..=4);
                let other = self.lanes(scalar, other_count);
                let sources = list([ty, other].map(|ty| self.expression(ty, depth)));
                let lanes = list((0..count).map(|_| self.rng.u32(..count + other_count)));
                self.compute("VectorShuffle", ty, sources + &lanes)
            }
            2 => {
                let mut parts = [self.lanes(scalar, count - 1), lane];
                self.rng.shuffle(&mut parts);
                self.apply("CompositeConstruct", ty, &parts, depth)
            }
            3 => {
                let operands = [
                    self.expression(ty, depth),
                    self.operand(lane),
                    self.index_into(ty),
                ];
                self.compute("VectorInsertDynamic", ty, list(operands))
            }
            _ => self.composite(ty, depth),
        }
    }

    fn matrix(&mut self, ty: Id, depth: u32) -> Id {
        let (column, float) = (self.parts(ty)[0], self.scalar(Float));
        match self.rng.u32(0..4) {
            0 => self.apply("Transpose", ty, &[ty], depth),
            1 => self.apply("MatrixTimesScalar", ty, &[ty, float], depth),
            2 => self.apply("OuterProduct", ty, &[column, column], depth),
            _ => self.apply("MatrixTimesMatrix", ty, &[ty, ty], depth),
        }
    }

    fn boolean(&mut self, count: u32, depth: u32) -> Id {
        const LOGICAL: &str = "LogicalAnd LogicalOr LogicalEqual LogicalNotEqual";
        const ON_INTEGERS: &str = "IEqual INotEqual SLessThan SLessThanEqual SGreaterThan \
            SGreaterThanEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual";
        const ON_FLOATS: &str = "FOrdEqual FUnordNotEqual FOrdLessThan FUnordLessThan \
            FOrdGreaterThan FOrdLessThanEqual FUnordGreaterThanEqual FOrdNotEqual FUnordEqual \
            FOrdGreaterThanEqual FUnordGreaterThan FUnordLessThanEqual";
        let ty = self.lanes(Bool, count);
        match self.rng.u32(0..10) {
            0 | 1 => self.apply_any(LOGICAL, ty, &[ty, ty], depth),
            2 => self.apply("LogicalNot", ty, &[ty], depth),
            3 => {
                let scalar = self.any_real();
                let floats = self.lanes(scalar, count);
                self.apply_any(ON_FLOATS, ty, &[floats, floats], depth)
            }
            4 if count == 1 => {
                let pair = self.lanes(Bool, 2);
                self.apply_any("Any All", ty, &[pair], depth)
            }
            _ => {
                let scalar = self.any_integer();
                let integers = self.lanes(scalar, count);
                self.apply_any(ON_INTEGERS, ty, &[integers, integers], depth)
            }
        }
    }
}
