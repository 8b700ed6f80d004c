//! `Volatile` and `Coherent` on a parameter, which inlining hands to the variables that it points into.
//!
//! That promises more than the callee asked for, and covers images and atomics, which have no operand
//! that could say the same.

use crate::grammar::Decoration;
use crate::ir::{Editor, Id, Module};

const MARKS: [Decoration; 2] = [Decoration::Volatile, Decoration::Coherent];

fn is_marked(module: &Module, parameter: Id) -> bool {
    MARKS
        .iter()
        .any(|&mark| module.has_decoration(parameter, mark))
}

/// Whether `parameter` has no mark, or points only into variables that are known.
pub(super) fn can_be_handed_on(module: &Module, parameter: Id) -> bool {
    !is_marked(module, parameter) || module.lineage(parameter).is_exhaustive
}

pub(super) fn hand_to_variables(edit: &mut Editor<'_>, parameter: Id, argument: Id) {
    if !is_marked(edit, parameter) {
        return;
    }
    for id in edit.lineage(argument).ids {
        if edit.op_of(id).is_variable() {
            edit.copy_decorations(parameter, id, |kind| MARKS.contains(&kind));
        }
    }
}
