//! Local variables, loads, stores, and the reports that make a shader's work visible.

use super::types::{Scalar, Shape};
use super::{Generator, Id, Item, Place, list};

impl Generator {
    /// A variable that nothing has written, unless it has an initializer.
    pub(super) fn local(&mut self, ty: Id, initializer: Option<Id>) -> Place {
        let (pointer, pointer_type) = (self.fresh(), self.pointer_type("Function", ty));
        let line = format!(
            "{pointer} = OpVariable {pointer_type} Function{}",
            list(initializer)
        );
        self.body.variables.push(line);
        Place {
            pointer,
            ty,
            storage: "Function",
            is_writable: true,
            is_whole: true,
            ..Place::default()
        }
    }

    /// A new variable, written in one of the ways that compilers do it.
    pub(super) fn declare_local(&mut self, ty: Id) -> Place {
        let initializer = self.one_in(4).then(|| self.constant(ty));
        let place = self.local(ty, initializer);
        if initializer.is_none() {
            self.fill(place);
        }
        self.describe_variable(place);
        self.body.scope.push(Item::Place(place));
        place
    }

    /// Writes all of `place`, at once or part by part.
    fn fill(&mut self, place: Place) {
        let parts = self.parts(place.ty);
        if parts.is_empty() || !self.one_in(4) {
            return self.assign(place);
        }
        for (index, ty) in (0..).zip(parts) {
            let index = self.integer(Scalar::Int, index);
            let part = self.chain(place, ty, &[index]);
            self.fill(part);
        }
    }

    fn assign(&mut self, target: Place) {
        if self.one_in(6)
            && let Some(source) = self.find_place(target.ty)
            && source.pointer != target.pointer
        {
            return self.emit(format!(
                "OpCopyMemory {} {}",
                target.pointer, source.pointer
            ));
        }
        let value = self.expression(target.ty, 2);
        self.store(target, value);
    }

    pub(super) fn store(&mut self, place: Place, value: Id) {
        self.emit(format!("OpStore {} {value}", place.pointer));
    }

    pub(super) fn load(&mut self, place: Place) -> Id {
        self.compute("Load", place.ty, place.pointer)
    }

    pub(super) fn places(&self) -> impl Iterator<Item = Place> + '_ {
        self.body.scope.iter().filter_map(|item| match item {
            Item::Place(place) => Some(*place),
            Item::Value { .. } => None,
        })
    }

    pub(super) fn chain(&mut self, base: Place, ty: Id, indices: &[Id]) -> Place {
        let pointer_type = self.pointer_type(base.storage, ty);
        let op = if self.one_in(8) {
            "InBoundsAccessChain"
        } else {
            "AccessChain"
        };
        let operands = format!("{}{}", base.pointer, list(indices));
        let pointer = self.temporary(op, pointer_type, operands);
        if base.is_non_uniform {
            self.decorate(pointer, "NonUniform");
        }
        Place {
            pointer,
            ty,
            is_whole: false,
            binding: None,
            ..base
        }
    }

    /// A part of `place` that has type `ty`, reached by one access chain or by several.
    pub(super) fn narrow(&mut self, mut place: Place, ty: Id, may_vary: bool) -> Place {
        let mut indices = Vec::new();
        for (index, outer) in self.path(place.ty, ty) {
            if !indices.is_empty() && self.one_in(3) {
                place = self.chain(place, outer, &std::mem::take(&mut indices));
            }
            let is_struct = matches!(self.shapes[&outer], Shape::Struct(_));
            let scalar = self.pick(&[Scalar::Int, Scalar::Uint]);
            indices.push(match may_vary && !is_struct && self.one_in(4) {
                true => self.index_into(outer),
                false => self.integer(scalar, index as i64),
            });
        }
        match indices.is_empty() {
            true => place,
            false => self.chain(place, ty, &indices),
        }
    }

    /// Some memory of type `ty`.
    pub(super) fn find_place(&mut self, ty: Id) -> Option<Place> {
        let holders: Vec<Place> = self
            .places()
            .filter(|place| self.holds(place.ty, ty))
            .collect();
        let holder = self.rng.choice(holders)?;
        let place = self.narrow(holder, ty, true);
        if place != holder && self.one_in(4) {
            self.body.scope.push(Item::Place(place));
        }
        Some(place)
    }

    /// A part of some variable. A whole buffer is never the answer, since its type is a `Block`.
    fn some_place(&mut self, must_write: bool) -> Option<Place> {
        let places: Vec<Place> = self
            .places()
            .filter(|place| place.is_writable || !must_write)
            .collect();
        let place = self.rng.choice(places)?;
        let mut ty = place.ty;
        if place.is_whole && matches!(place.storage, "Uniform" | "StorageBuffer") {
            let members = self.parts(ty);
            ty = self.pick(&members);
        }
        let ty = self.some_part(ty);
        Some(self.narrow(place, ty, true))
    }

    pub(super) fn assignment(&mut self) {
        if let Some(place) = self.some_place(true) {
            self.assign(place);
        }
    }

    /// Lets a recent value, or the contents of a variable, decide an output.
    pub(super) fn report(&mut self) {
        const RECENT: usize = 8;
        let recent = self.body.scope.iter().rev().take(RECENT).copied();
        let (value, ty) = match self.rng.choice(recent.collect::<Vec<_>>()) {
            Some(Item::Value { id, ty }) if self.rng.bool() => (id, ty),
            _ => match self.some_place(false) {
                Some(place) => (self.load(place), place.ty),
                None => return,
            },
        };
        self.report_value(value, ty);
    }

    pub(super) fn report_value(&mut self, value: Id, ty: Id) {
        let uint = self.scalar(Scalar::Uint);
        let bits = match self.shapes[&ty] {
            Shape::Lanes(Scalar::Uint, 1) => value,
            Shape::Lanes(Scalar::Int, 1) => self.temporary("Bitcast", uint, value),
            Shape::Lanes(Scalar::Bool, 1) => {
                let [yes, no] = [5, 2].map(|bits| self.integer(Scalar::Uint, bits));
                self.temporary("Select", uint, format!("{value} {yes} {no}"))
            }
            Shape::Lanes(Scalar::Sized(width, _), 1) => {
                if width == 64 {
                    let half = self.integer(Scalar::Uint, 32);
                    let high = self.temporary("ShiftRightLogical", ty, list([value, half]));
                    let high = self.temporary("UConvert", uint, high);
                    self.report_value(high, uint);
                }
                let op = self.pick(&["UConvert", "SConvert"]);
                self.temporary(op, uint, value)
            }
            Shape::Lanes(Scalar::Real(_), 1) => {
                let float = self.scalar(Scalar::Float);
                let value = self.temporary("FConvert", float, value);
                return self.report_value(value, float);
            }
            // A float's bits may change within the precision that Vulkan allows.
            Shape::Lanes(Scalar::Float, 1) => {
                let slot = self.narrow(self.floats, ty, false);
                return self.store(slot, value);
            }
            _ => {
                let parts = self.parts(ty);
                let index = self.rng.usize(..parts.len());
                let part =
                    self.compute("CompositeExtract", parts[index], format!("{value} {index}"));
                return self.report_value(part, parts[index]);
            }
        };
        let (sum, factor) = (
            self.narrow(self.checksum, uint, false),
            self.integer(Scalar::Uint, 31),
        );
        let old = self.temporary("Load", uint, sum.pointer);
        let scaled = self.temporary("IMul", uint, format!("{old} {factor}"));
        let new = self.temporary("IAdd", uint, format!("{scaled} {bits}"));
        self.store(sum, new);
    }
}
