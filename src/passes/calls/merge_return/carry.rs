//! Carrying two things from each return to the end of the function: that it has returned, which
//! the guards test, and the value.

use rustc_hash::FxHashMap;

use super::routes::BreakRoutes;
use super::{Undefs, add_unlocated, returned_type};
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Location, ops};
use crate::passes::calls::{Style, returned_value, types};

/// Each of the two travels in a variable if it has one, and through phis if not.
#[derive(Debug)]
pub(super) struct ReturnCarrier {
    style: Style,
    function: Id,
    flag: Option<Id>,
    variable: Option<Id>,
    /// The value that each returning block passes on, when that travels through phis.
    values: FxHashMap<Id, Id>,
}

impl ReturnCarrier {
    pub fn new(edit: &mut Editor<'_>, function: Id, style: Style) -> ReturnCarrier {
        let needs_variable = returned_type(edit, function).is_some_and(|ty| match style {
            Style::Conventional => types::fits_in_variable(edit, ty),
            Style::Lean => edit.is_handle(ty),
        });
        let at = At::Start(edit.entry_block(function).unwrap_or_default());
        ReturnCarrier {
            style,
            function,
            flag: None,
            variable: needs_variable.then(|| types::add_return_variable(edit, at, function)),
            values: FxHashMap::default(),
        }
    }

    /// Declares the variable that says whether the function has returned, if the style has one.
    pub fn add_flag(&mut self, edit: &mut Editor<'_>, function: Id) {
        if self.style == Style::Lean {
            return;
        }
        let initial = edit.bool_constant(false);
        let at = At::Start(edit.entry_block(function).unwrap_or_default());
        let flag = types::add_local(edit, at, edit.type_of(initial));
        if let Some(inst) = edit.def(flag) {
            edit.set(inst, ops::Variable::initializer, initial);
        }
        self.flag = Some(flag);
    }

    /// Notes what `exit`, which ends `block`, returns.
    pub fn record(&mut self, edit: &mut Editor<'_>, block: Id, exit: Inst) {
        let at = At::Before(exit);
        if let Some(flag) = self.flag.filter(|_| edit.op(exit).is_return()) {
            let yes = edit.bool_constant(true);
            add_unlocated(edit, at, Op::Store, Id::NONE, [flag, yes]);
        }
        let Some(value) = returned_value(edit, exit) else {
            return;
        };
        match self.variable {
            Some(variable) => add_unlocated(edit, at, Op::Store, Id::NONE, [variable, value]),
            None => *self.values.entry(block).or_insert(value),
        };
    }

    /// Defines the condition of each of the `guards`, which are blocks with the ids that they test.
    /// Returns the value that the last block is to return.
    pub fn deliver(
        mut self,
        edit: &mut Editor<'_>,
        routes: &BreakRoutes,
        guards: &[(Id, Id)],
        undefs: &mut Undefs,
    ) -> Option<Id> {
        for &(block, has_returned) in guards {
            self.define_condition(edit, routes, block, has_returned);
        }
        let ty = returned_type(edit, self.function)?;
        let value = match self.variable {
            Some(variable) => edit.add_value(At::End(routes.last), Op::Load, ty, [variable]),
            None => {
                let blocks = guards.iter().map(|&(block, _)| block).chain([routes.last]);
                let phis: Vec<(Id, Id)> = blocks.map(|block| (block, edit.fresh_id())).collect();
                self.values.extend(phis.iter().copied());
                for &(block, phi) in &phis {
                    add_phi(edit, block, ty, phi, |edit, parent| {
                        let value = self.values.get(&parent).copied();
                        let value = value.filter(|_| routes.is_new_edge(parent, block));
                        value.unwrap_or_else(|| undefs.of(edit, ty))
                    });
                }
                *self.values.get(&routes.last)?
            }
        };
        edit.copy_precision(self.function, value);
        Some(value)
    }

    fn define_condition(&self, edit: &mut Editor<'_>, routes: &BreakRoutes, block: Id, result: Id) {
        let ty = edit.bool_type();
        match self.flag {
            Some(flag) => {
                let at = At::Before(edit.before_exit(block));
                let load = edit.insert(at, Op::Load, ty, result, [flag]);
                edit.set_location(load, Location::default());
            }
            None => add_phi(edit, block, ty, result, |edit, parent| {
                edit.bool_constant(routes.is_new_edge(parent, block))
            }),
        }
    }
}

/// Defines `result` as a phi of `block` that takes `input` of each predecessor.
fn add_phi(
    edit: &mut Editor<'_>,
    block: Id,
    ty: Id,
    result: Id,
    mut input: impl FnMut(&mut Editor<'_>, Id) -> Id,
) {
    let mut parents = edit.predecessors(block);
    // Handles follow the input's order, which is easier to read than that of the ids.
    parents.sort_unstable_by_key(|&parent| edit.terminator(parent));
    let inputs: Vec<Id> = parents
        .into_iter()
        .flat_map(|parent| [input(edit, parent), parent])
        .collect();
    let op = if inputs.is_empty() {
        Op::Undef
    } else {
        Op::Phi
    };
    let phi = edit.insert(At::Start(block), op, ty, result, inputs);
    edit.set_location(phi, Location::default());
}
