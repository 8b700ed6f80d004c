//! The counters of a loop, and how often a counted loop runs.

use super::{Loop, ScalarKind, TypeShape, signed_constant};
use crate::grammar::Op;
use crate::ir::{Id, Module, View, ops};

/// An integer phi of a loop's header to which each trip adds the same constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InductionVariable {
    /// The result of the phi.
    pub value: Id,
    /// Its value on the first trip, which need not be a constant.
    pub start: Id,
    /// Its value on the next trip, which the back edge carries.
    pub next: Id,
    /// What each trip adds, read as signed. The sum wraps at the width of the type.
    pub step: i128,
}

impl Loop {
    /// The loop's counters. One that is kept in a variable is found once that has been promoted.
    pub fn induction_variables<'a>(
        &'a self,
        module: &'a Module,
    ) -> impl Iterator<Item = InductionVariable> + 'a {
        let values = module.phis(self.header).map(|phi| module.result(phi));
        values.filter_map(|value| self.induction_variable(module, value))
    }

    /// `value` as a counter of this loop, if it is one.
    pub fn induction_variable(&self, module: &Module, value: Id) -> Option<InductionVariable> {
        let View::Phi { inputs } = module.view_of(value) else {
            return None;
        };
        let latch = self.back_edge_block?;
        let mut starts = inputs.pairs().filter(|&(_, parent)| parent != latch);
        let (start, _) = starts.next()?;
        let next = module.phi_input(module.def(value)?, latch)?;
        let update = module.def(next)?;
        let ops::Binary { left, right } = module.get(update)?;
        let constant = |id| signed_constant(module, id).map(i128::from);
        let step = match (module.op(update), left, right) {
            (Op::IAdd, from, by) | (Op::IAdd, by, from) if from == value => constant(by)?,
            (Op::ISub, from, by) if from == value => -constant(by)?,
            _ => return None,
        };
        let is_counter = module.defining_block(value) == Some(self.header)
            && starts.all(|(other, _)| other == start);
        is_counter.then_some(InductionVariable {
            value,
            start,
            next,
            step,
        })
    }

    /// How many times the loop's test passes, unless a `break` or a `return` leaves it sooner.
    ///
    /// It is known when the first fork after the header goes to the merge block once `i < n` fails, or
    /// `<=`, `>` or `>=`, where `n` and the start of the counter `i` are constants and `i` does not
    /// wrap on the way.
    pub fn trip_count(&self, module: &Module) -> Option<u64> {
        let test = *self.path_to_test(module)?.last()?;
        match module.view(module.terminator(test)) {
            View::BranchConditional {
                condition,
                if_false,
                ..
            } if if_false == self.merge => self.times_true(module, condition),
            _ => None,
        }
    }

    /// The header and the blocks that follow from it unconditionally, up to the first that forks.
    pub(crate) fn path_to_test(&self, module: &Module) -> Option<Vec<Id>> {
        let dominators = self.constructs().dominators();
        let mut path = vec![self.header];
        while let View::Branch { target } = module.view(module.terminator(*path.last()?)) {
            // Going down the dominator tree, the path cannot run in a circle.
            if dominators.parent(target) != path.last().copied() || !self.contains(target) {
                return None;
            }
            path.push(target);
        }
        Some(path)
    }

    /// On how many trips in a row `condition` holds.
    fn times_true(&self, module: &Module, condition: Id) -> Option<u64> {
        let ops::Binary { left, right } = module.get_def(condition)?;
        let (signed, rising, inclusive) = match module.op_of(condition) {
            Op::SLessThan => (true, true, false),
            Op::SLessThanEqual => (true, true, true),
            Op::SGreaterThan => (true, false, false),
            Op::SGreaterThanEqual => (true, false, true),
            Op::ULessThan => (false, true, false),
            Op::ULessThanEqual => (false, true, true),
            Op::UGreaterThan => (false, false, false),
            Op::UGreaterThanEqual => (false, false, true),
            _ => return None,
        };
        let counter = self.induction_variable(module, left)?;
        let shape = TypeShape::of_value(module, counter.value);
        if shape.kind != ScalarKind::Int || !(1..=64).contains(&shape.width) {
            return None;
        }
        let value = |id| match signed {
            true => signed_constant(module, id).map(i128::from),
            false => module.constant_bits(id).map(i128::from),
        };
        let (start, bound) = (value(counter.start)?, value(right)?);

        let direction = if rising { 1 } else { -1 };
        let distance = u128::try_from((bound - start) * direction + i128::from(inclusive)).ok()?;
        let stride = u128::try_from(counter.step * direction)
            .ok()
            .filter(|&stride| stride > 0)?;
        let trips = u64::try_from(distance.div_ceil(stride)).ok()?;
        let last = start + counter.step * i128::from(trips);
        let lowest = if signed { -(1 << (shape.width - 1)) } else { 0 };
        (lowest..lowest + (1 << shape.width))
            .contains(&last)
            .then_some(trips)
    }
}
