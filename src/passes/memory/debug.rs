//! Keeping a debugger's view of a variable while the variable moves, splits or goes.

use smallvec::SmallVec;

use crate::grammar::{DebugOp, ExtSet, Op};
use crate::ir::ops::debug::{
    DebugDeclare, DebugExpression, DebugGlobalVariable, DebugOperation, DebugValue,
};
use crate::ir::{At, Editor, Id, Ids, Inst, Module, Operand, Section, ops};

/// The code of `Deref` in a `DebugOperation`.
const DEREF: u32 = 0;

pub(super) type Records = SmallVec<[Inst; 2]>;

/// The `DebugDeclare` and `DebugValue` instructions about `pointer`.
pub(super) fn records(module: &Module, pointer: Id) -> Records {
    let users = module.weak_uses(pointer).map(|used| used.user);
    users
        .filter(|&user| {
            matches!(
                module.debug_op(user),
                Some(DebugOp::DebugDeclare | DebugOp::DebugValue)
            )
        })
        .collect()
}

/// The records which say that a source variable lives in `variable`.
pub(super) fn declarations(module: &Module, variable: Id) -> Records {
    let mut found = records(module, variable);
    found.retain(|&mut record| is_declare(module, record) || only_dereferences(module, record));
    found
}

pub(super) fn is_declare(module: &Module, record: Inst) -> bool {
    module.debug_op(record) == Some(DebugOp::DebugDeclare)
}

/// The operations of the `DebugExpression` `expression`.
fn operations(module: &Module, expression: Id) -> Ids<'_> {
    let found = module
        .get_def(expression)
        .map(|it: DebugExpression| it.operands);
    found.unwrap_or_default()
}

fn only_dereferences(module: &Module, record: Inst) -> bool {
    let is_deref = |operation| {
        module
            .get_def(operation)
            .is_some_and(|it: DebugOperation| match it.op_code {
                Operand::Literal(code) => code == DEREF,
                Operand::Id(code) => module.constant_index(code) == Some(DEREF),
            })
    };
    module.get(record).is_some_and(|value: DebugValue| {
        let operations = operations(module, value.expression);
        operations.len() == 1 && operations.iter().all(is_deref)
    })
}

/// Makes `record` a `DebugValue` of `value`. It has the same operands as a `DebugDeclare`.
fn set_value(edit: &mut Editor<'_>, record: Inst, value: Id, expression: Id) {
    edit.set(record, ops::AnyExtInst::instruction, DebugOp::DebugValue.0);
    edit.set(record, DebugValue::value, value);
    edit.set(record, DebugValue::expression, expression);
}

/// Adds a `DebugValue` which says that the source variable of `declaration` now holds `value`.
///
/// It has the declaration's scope, and the line of `cause`.
pub(super) fn add_value(
    edit: &mut Editor<'_>,
    at: At,
    declaration: Inst,
    value: Id,
    cause: Inst,
) -> Inst {
    let expression = shared_record(edit, declaration, DebugOp::DebugExpression, None);
    let record = duplicate(edit, at, declaration);
    set_value(edit, record, value, expression);
    let line = edit.location(cause).line();
    edit.set_location(record, edit.location(declaration).with_line(line));
    record
}

/// Adds a copy of `record` which is about member `index` alone, held in the variable `part`.
pub(super) fn add_part(edit: &mut Editor<'_>, at: At, record: Inst, part: Id, index: u32) {
    let copy = duplicate(edit, at, record);
    point_at(edit, copy, part);
    let int = edit.int_type(32, true);
    let index = edit.constant(int, index.into());
    edit.push_operands(copy, [index]);
}

/// Makes `record` a `DebugValue` that finds its value through `pointer`.
pub(super) fn point_at(edit: &mut Editor<'_>, record: Inst, pointer: Id) {
    let Some(DebugDeclare { expression, .. }) = edit.get(record) else {
        return edit.set(record, DebugValue::value, pointer);
    };
    let code = match edit.ext_inst(record) {
        Some((ExtSet::ShaderDebugInfo, _)) => edit.uint_constant(DEREF).into(),
        _ => Operand::Literal(DEREF),
    };
    let deref = shared_record(edit, record, DebugOp::DebugOperation, Some(code));
    let steps = [deref]
        .into_iter()
        .chain(operations(edit, expression).iter());
    let steps: SmallVec<[Operand; 4]> = steps.map(Operand::Id).collect();
    let expression = edit.debug_info(record, DebugOp::DebugExpression, steps);
    set_value(edit, record, pointer, expression);
}

/// Turns the `DebugGlobalVariable` `global` into a `DebugLocalVariable`, declared in `variable`.
pub(super) fn localize(edit: &mut Editor<'_>, at: At, global: Inst, variable: Id) {
    let Some((ops::AnyExtInst { set, .. }, it)) = edit
        .get(global)
        .zip(edit.get::<DebugGlobalVariable>(global))
    else {
        return;
    };
    let head = [set.into(), DebugOp::DebugLocalVariable.0.into()];
    let local = [
        it.name.into(),
        it.ty.into(),
        it.source.into(),
        it.line,
        it.column,
        it.parent.into(),
        it.flags,
    ];
    edit.replace(global, Op::ExtInst, head.into_iter().chain(local));
    edit.move_to(global, At::EndOf(Section::Globals));
    let expression = shared_record(edit, global, DebugOp::DebugExpression, None);
    let declare = [
        Operand::Id(set),
        Operand::Literal(DebugOp::DebugDeclare.0),
        edit.result(global).into(),
        variable.into(),
        expression.into(),
    ];
    edit.add_value(at, Op::ExtInst, edit.result_type(global), declare);
}

fn duplicate(edit: &mut Editor<'_>, at: At, record: Inst) -> Inst {
    let (old, new) = (edit.result(record), edit.fresh_id());
    edit.copy(at, record, |id| if id == old { new } else { id })
}

/// A record that depends on no other. A new one goes first, where any other can use it.
fn shared_record(edit: &mut Editor<'_>, like: Inst, op: DebugOp, argument: Option<Operand>) -> Id {
    let before = edit.instruction_count();
    let id = edit.debug_info(like, op, argument);
    if edit.instruction_count() > before {
        let first = edit
            .section(Section::Globals)
            .find(|&inst| edit.debug_op(inst).is_some());
        if let Some((record, first)) = edit.def(id).zip(first) {
            edit.move_to(record, At::Before(first));
        }
    }
    id
}

/// The end of a function's variables, where records about their first values go.
#[derive(Debug)]
pub(super) struct Prologue {
    pub entry: Id,
    /// Remembered, since a search for each variable would be quadratic.
    last: Option<Inst>,
}

impl Prologue {
    pub fn new(module: &Module, function: Id) -> Prologue {
        Prologue {
            entry: module.entry_block(function).unwrap_or(Id::NONE),
            last: None,
        }
    }

    pub fn end(&mut self, module: &Module) -> At {
        if !self.last.is_some_and(|last| module.is_live(last)) {
            self.last = module.previous(module.after_prologue(self.entry));
        }
        self.last.map_or(At::Start(self.entry), At::After)
    }

    /// Removes `variable`, and the records about it.
    pub fn remove(&mut self, edit: &mut Editor<'_>, variable: Inst) {
        if self.last == Some(variable) {
            self.last = edit.previous(variable);
        }
        edit.remove(variable);
    }
}
