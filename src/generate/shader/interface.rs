//! Global variables and specialization constants.

use super::types::Scalar;
use super::{Generator, Id, Item, Place};
use crate::generate::features::Feature;

/// How many floats a shader reports.
const FLOAT_SLOTS: u32 = 4;

impl Generator {
    pub(super) fn declare_interface(&mut self) {
        let (int, uint) = (self.scalar(Scalar::Int), self.scalar(Scalar::Uint));
        let float = self.scalar(Scalar::Float);
        self.buffer(0, vec![int, uint, float], false);
        if self.is_fragment {
            let floats = self.array(float, FLOAT_SLOTS, false);
            let input = self.stage_variable("Input", int, 0);
            self.decorate(input.pointer, "Flat");
            let output = self.stage_variable("Output", int, 0);
            self.checksum = self.stage_variable("Output", uint, 1);
            self.floats = self.stage_variable("Output", floats, 2);
            self.unwritten.extend([output, self.checksum, self.floats]);
            self.global_scope.extend([input, output].map(Item::Place));
        } else {
            let floats = self.array(float, FLOAT_SLOTS, true);
            self.buffer(1, vec![int], true);
            self.checksum = self.block(2, vec![uint], true);
            self.floats = self.block(3, vec![floats], true);
        }
        for _ in 0..self.rng.u32(0..=3) {
            self.private();
        }
        if self.has(Feature::SpecConstants) {
            self.spec_constants();
        }
    }

    pub(super) fn variable(
        &mut self,
        storage: &'static str,
        ty: Id,
        initializer: Option<Id>,
    ) -> Place {
        let pointer_type = self.pointer_type(storage, ty);
        let initializer = super::list(initializer);
        let pointer = self.global(&format!("OpVariable {pointer_type} {storage}{initializer}"));
        if self.minor >= 4 || matches!(storage, "Input" | "Output") {
            self.interface.push(pointer);
        }
        Place {
            pointer,
            ty,
            storage,
            is_writable: storage != "Input",
            is_whole: true,
            ..Place::default()
        }
    }

    pub(super) fn stage_variable(&mut self, storage: &'static str, ty: Id, location: u32) -> Place {
        let place = self.variable(storage, ty, None);
        self.decorate(place.pointer, format!("Location {location}"));
        place
    }

    /// A buffer that code uses freely, with `members` and some more.
    fn buffer(&mut self, binding: u32, mut members: Vec<Id>, is_writable: bool) {
        for _ in 0..self.rng.u32(1..=3) {
            members.push(self.part_type(true));
        }
        self.rng.shuffle(&mut members);
        let place = self.block(binding, members, is_writable);
        self.global_scope.push(Item::Place(place));
    }

    pub(super) fn block(&mut self, binding: u32, members: Vec<Id>, is_writable: bool) -> Place {
        let ty = self.structure(members, true);
        let (storage, kind) = match is_writable {
            true if self.minor >= 3 => ("StorageBuffer", "Block"),
            true => ("Uniform", "BufferBlock"),
            false => ("Uniform", "Block"),
        };
        self.decorate(ty, kind);
        Place {
            is_writable,
            ..self.bind(storage, ty, binding)
        }
    }

    pub(super) fn bind(&mut self, storage: &'static str, ty: Id, binding: u32) -> Place {
        let place = self.variable(storage, ty, None);
        self.decorate(place.pointer, "DescriptorSet 0");
        self.decorate(place.pointer, format!("Binding {binding}"));
        Place {
            binding: Some(binding),
            ..place
        }
    }

    fn private(&mut self) {
        let ty = self.any_type();
        let initializer = self.rng.bool().then(|| self.constant(ty));
        let place = self.variable("Private", ty, initializer);
        self.unwritten
            .extend(initializer.is_none().then_some(place));
        self.global_scope.push(Item::Place(place));
    }

    fn spec_constants(&mut self) {
        let (int, bool) = (self.scalar(Scalar::Int), self.scalar(Scalar::Bool));
        let pair = self.lanes(Scalar::Int, 2);
        let (default, truth) = (self.rng.i32(-2..6), self.pick(&["True", "False"]));
        let number = self.global(&format!("OpSpecConstant {int} {default}"));
        let flag = self.global(&format!("OpSpecConstant{truth} {bool}"));
        self.decorate(number, "SpecId 0");
        self.decorate(flag, "SpecId 1");
        let constant = self.constant(int);
        let op = self.pick_word("IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor");
        let left = self.pick(&[number, constant]);
        let derived = self.global(&format!("OpSpecConstantOp {int} {op} {left} {constant}"));
        let test = self.pick_word("SLessThan ULessThan SGreaterThanEqual UGreaterThan IEqual");
        let less = self.global(&format!(
            "OpSpecConstantOp {bool} {test} {derived} {number}"
        ));
        let both = self.global(&format!(
            "OpSpecConstantComposite {pair} {derived} {constant}"
        ));
        let values = [
            (number, int),
            (flag, bool),
            (derived, int),
            (less, bool),
            (both, pair),
        ];
        self.global_scope
            .extend(values.map(|(id, ty)| Item::Value { id, ty }));
    }
}
