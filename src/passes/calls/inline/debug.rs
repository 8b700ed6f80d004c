//! The debug information of inlined code: where it was inlined, and what its declares describe.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::grammar::{DebugOp, ExtSet, Op};
use crate::ir::ops::{Field, debug};
use crate::ir::{At, Editor, Id, Inst, Location, Module, Operand, Section, View, ops};
use crate::passes::calls::Style;

/// Gives the copies made for one call their scopes.
#[derive(Debug)]
pub(super) struct InlinedScopes {
    style: Style,
    call: Location,
    /// For each `DebugInlinedAt` of the callee, the same chain with the call at its end.
    /// [`Id::NONE`] stands for the empty chain.
    chains: FxHashMap<Id, Id>,
    /// The new `DebugScope` for each of the callee's.
    markers: FxHashMap<Inst, Inst>,
    /// The constants declared for line numbers, over all calls.
    lines: FxHashMap<u32, Id>,
}

impl InlinedScopes {
    pub fn new(style: Style) -> InlinedScopes {
        InlinedScopes {
            style,
            call: Location::default(),
            chains: FxHashMap::default(),
            markers: FxHashMap::default(),
            lines: FxHashMap::default(),
        }
    }

    /// Begins the call at `call`.
    pub fn enter(&mut self, call: Location) {
        *self = InlinedScopes {
            call,
            lines: std::mem::take(&mut self.lines),
            ..InlinedScopes::new(self.style)
        };
    }

    /// Gives `copy` the location of the callee's `original`, as seen from the call.
    pub fn locate(&mut self, edit: &mut Editor<'_>, copy: Inst, original: Inst) {
        let mut location = edit.location(original);
        if let Some((call_scope, scope)) = self.call.scope().zip(location.scope()) {
            location = location.with_scope(Some(self.inlined_scope(edit, call_scope, scope)));
        }
        edit.set_location(copy, location);
    }

    fn inlined_scope(&mut self, edit: &mut Editor<'_>, call_scope: Inst, scope: Inst) -> Inst {
        if let Some(&marker) = self.markers.get(&scope) {
            return marker;
        }
        let inlined_at = edit
            .get(scope)
            .and_then(|found: debug::DebugScope| found.inlined_at);
        let chain = self.extend_chain(edit, call_scope, inlined_at.unwrap_or(Id::NONE));
        let operands = with_last_operand(edit, scope, debug::DebugScope::inlined_at, chain);
        let marker = edit.add_marker(Op::ExtInst, edit.result_type(scope), operands);
        self.markers.insert(scope, marker);
        marker
    }

    /// A copy of the chain that begins at `start`, which ends in a record of the call.
    fn extend_chain(&mut self, edit: &mut Editor<'_>, call_scope: Inst, start: Id) -> Id {
        // Conventionally, no two chains share a record.
        let shares = self.style == Style::Lean;
        let known = |link| {
            self.chains
                .get(&link)
                .copied()
                .filter(|_| shares || link == start)
        };
        let mut links = Vec::new();
        let mut link = start;
        while known(link).is_none()
            && links.len() < edit.instruction_count()
            && let Some(inst) = edit.def(link)
            && let Some(debug::DebugInlinedAt { inlined, .. }) = edit.get(inst)
        {
            links.push(inst);
            link = inlined.unwrap_or(Id::NONE);
        }
        let mut chain = known(link).unwrap_or_else(|| self.record_call(edit, call_scope));
        for &inst in links.iter().rev() {
            if shares {
                self.chains.insert(link, chain);
            }
            link = edit.result(inst);
            let operands = with_last_operand(edit, inst, debug::DebugInlinedAt::inlined, chain);
            chain = add_global(edit, Op::ExtInst, edit.result_type(inst), operands);
        }
        self.chains.insert(start, chain);
        chain
    }

    /// Adds the `DebugInlinedAt` that stands for the call.
    fn record_call(&mut self, edit: &mut Editor<'_>, call_scope: Inst) -> Id {
        let (Some(debug::DebugScope { scope, inlined_at }), Some(ops::AnyExtInst { set, .. })) =
            (edit.get(call_scope), edit.get(call_scope))
        else {
            return Id::NONE;
        };
        let line = match (
            self.line_of_call(edit, scope),
            is_shader_set(edit, call_scope),
        ) {
            (Operand::Literal(line), true) => self.line_constant(edit, line).into(),
            (Operand::Id(line), false) => edit.constant_index(line).unwrap_or(0).into(),
            (line, _) => line,
        };
        let operands = [line, scope.into()]
            .into_iter()
            .chain(inlined_at.map(Operand::Id));
        let (at, ty) = (At::EndOf(Section::Globals), edit.result_type(call_scope));
        edit.add_extended(at, set, DebugOp::DebugInlinedAt.0, ty, operands)
    }

    /// The line of the call, or failing that the line where its `scope` begins.
    fn line_of_call(&self, module: &Module, scope: Id) -> Operand {
        let line = self.call.line().or(module.def(scope)).and_then(|inst| {
            Some(match module.debug_op(inst) {
                None => module.get::<ops::Line>(inst)?.line.into(),
                Some(DebugOp::DebugLine) => module.get::<debug::DebugLine>(inst)?.line_start.into(),
                Some(DebugOp::DebugFunction) => module.get::<debug::DebugFunction>(inst)?.line,
                Some(_) => module.get::<debug::DebugLexicalBlock>(inst)?.line,
            })
        });
        line.unwrap_or(Operand::Literal(0))
    }

    /// The constant for a line that an `OpLine` gave. Conventionally it is none of the input's.
    fn line_constant(&mut self, edit: &mut Editor<'_>, line: u32) -> Id {
        if self.style == Style::Lean {
            return edit.uint_constant(line);
        }
        let ty = edit.int_type(32, false);
        let declare = || add_global(edit, Op::Constant, ty, [Operand::Literal(line)]);
        *self.lines.entry(line).or_insert_with(declare)
    }
}

fn add_global(
    edit: &mut Editor<'_>,
    op: Op,
    ty: Id,
    operands: impl IntoIterator<Item = Operand>,
) -> Id {
    edit.add_value(At::EndOf(Section::Globals), op, ty, operands)
}

/// The operands of `inst`, with `id` as the optional last one, `field`.
fn with_last_operand(
    module: &Module,
    inst: Inst,
    field: Field<Option<Id>>,
    id: Id,
) -> SmallVec<[Operand; 5]> {
    module
        .operands(inst)
        .take(module.positions(inst, field).start)
        .chain([id.into()])
        .collect()
}

/// Whether `inst` is from the set that takes numbers as ids, and indices on a `DebugDeclare`.
fn is_shader_set(module: &Module, inst: Inst) -> bool {
    matches!(module.ext_inst(inst), Some((ExtSet::ShaderDebugInfo, _)))
}

/// Mends a `DebugDeclare` whose parameter has become an argument that it may not name.
///
/// A constant access chain turns into indices and a value into a `DebugValue`. For any other
/// pointer the declare is dropped.
pub(super) fn repair_declare(edit: &mut Editor<'_>, declare: Inst) {
    let Some(debug::DebugDeclare {
        variable: subject,
        indices,
        ..
    }) = edit.get(declare)
    else {
        return;
    };
    if is_declarable(edit, subject) {
        return;
    }
    if edit.storage_class(subject).is_none() {
        return edit.set(declare, ops::AnyExtInst::instruction, DebugOp::DebugValue.0);
    }
    match variable_and_indices(edit, subject).filter(|_| is_shader_set(edit, declare)) {
        Some((variable, mut path)) => {
            path.extend(indices.iter());
            edit.set_all(declare, debug::DebugDeclare::indices, path);
            edit.set(declare, debug::DebugDeclare::variable, variable);
        }
        None => edit.remove(declare),
    }
}

fn is_declarable(module: &Module, id: Id) -> bool {
    module.op_of(id).is_variable() || module.op_of(id) == Op::FunctionParameter
}

/// The variable that `pointer` leads into, and the constants that index it.
fn variable_and_indices(module: &Module, mut pointer: Id) -> Option<(Id, Vec<Id>)> {
    let mut path = Vec::new();
    // The bound ends a cycle in a malformed module.
    for _ in 0..module.instruction_count() {
        let View::AccessChain { base, indices } = module.view_of(pointer) else {
            break;
        };
        path.extend(indices.iter().rev());
        pointer = base;
    }
    path.reverse();
    let is_constant = path
        .iter()
        .all(|&index| module.op_of(index) == Op::Constant);
    (is_constant && is_declarable(module, pointer)).then_some((pointer, path))
}
