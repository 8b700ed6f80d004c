//! Changing an operand by its name.

use super::Editor;
use crate::ir::ops::{Field, Settable};
use crate::ir::{Inst, Operand};

impl Editor<'_> {
    /// Sets the operand `field` of `inst`, adding it if it is optional and comes next. Does nothing
    /// if `inst` has no place for it.
    pub fn set<T: Settable>(&mut self, inst: Inst, field: Field<T>, value: T::Value) {
        match (field.locate(self, inst), T::operand(value)) {
            (None, _) => {}
            (Some(place), operand) if place.is_empty() => self.push_operands(inst, [operand]),
            (Some(place), Operand::Id(id)) => self.set_id(inst, place.start, id),
            (Some(place), Operand::Literal(word)) => self.set_literal(inst, place.start, word),
        }
    }

    /// Puts `operands` in place of all the words of `field`: a list, a string, or a mask with its
    /// arguments. Does nothing if `inst` has no place for it.
    pub fn set_all<T>(
        &mut self,
        inst: Inst,
        field: Field<T>,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) {
        if let Some(place) = field.locate(self, inst) {
            let mut all: Vec<Operand> = self.operands(inst).collect();
            all.splice(place, operands.into_iter().map(Into::into));
            self.replace(inst, self.op(inst), all);
        }
    }
}
