//! The debug information of inlined code: where it was inlined, and what its declares describe.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::grammar::{DebugOp, ExtSet, Op};
use crate::ir::{At, Editor, Id, Inst, Location, Module, Operand, Section, View};
use crate::passes::calls::Style;

// Operands of the debug instructions, after the set and the instruction number.
const SCOPE: usize = 2;
const SCOPE_INLINED_AT: usize = 3;
const INLINED_AT_NEXT: usize = 4;
const FUNCTION_LINE: usize = 5;
const BLOCK_LINE: usize = 3;
const DEBUG_LINE_START: usize = 3;
const DECLARE_VARIABLE: usize = 3;
const DECLARE_INDICES: usize = 5;

/// Gives the copies made for one call their scopes.
#[derive(Debug)]
pub(super) struct Scopes {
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

impl Scopes {
    pub fn new(style: Style) -> Scopes {
        Scopes {
            style,
            call: Location::default(),
            chains: FxHashMap::default(),
            markers: FxHashMap::default(),
            lines: FxHashMap::default(),
        }
    }

    /// Begins the call at `call`.
    pub fn enter(&mut self, call: Location) {
        *self = Scopes {
            call,
            lines: std::mem::take(&mut self.lines),
            ..Scopes::new(self.style)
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
        let chain = self.extend_chain(edit, call_scope, edit.id(scope, SCOPE_INLINED_AT));
        let operands = with_last_operand(edit, scope, SCOPE_INLINED_AT, chain);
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
        {
            links.push(inst);
            link = edit.id(inst, INLINED_AT_NEXT);
        }
        let mut chain = known(link).unwrap_or_else(|| self.record_call(edit, call_scope));
        for &inst in links.iter().rev() {
            if shares {
                self.chains.insert(link, chain);
            }
            link = edit.result(inst);
            let operands = with_last_operand(edit, inst, INLINED_AT_NEXT, chain);
            chain = add_global(edit, Op::ExtInst, edit.result_type(inst), operands);
        }
        self.chains.insert(start, chain);
        chain
    }

    /// Adds the `DebugInlinedAt` that stands for the call.
    fn record_call(&mut self, edit: &mut Editor<'_>, call_scope: Inst) -> Id {
        let scope = edit.id(call_scope, SCOPE);
        let line = match (
            self.line_of_call(edit, scope),
            is_shader_set(edit, call_scope),
        ) {
            (Operand::Literal(line), true) => self.line_constant(edit, line).into(),
            (Operand::Id(line), false) => edit.constant_index(line).unwrap_or(0).into(),
            (line, _) => line,
        };
        let set = edit.id(call_scope, 0);
        let outer = edit.id(call_scope, SCOPE_INLINED_AT).some();
        let operands = [
            set.into(),
            DebugOp::DebugInlinedAt.0.into(),
            line,
            scope.into(),
        ];
        let operands = operands.into_iter().chain(outer.map(Operand::Id));
        add_global(edit, Op::ExtInst, edit.result_type(call_scope), operands)
    }

    /// The line of the call, or failing that the line where its `scope` begins.
    fn line_of_call(&self, module: &Module, scope: Id) -> Operand {
        let line = self.call.line().or(module.def(scope)).and_then(|inst| {
            let index = match module.debug_op(inst) {
                None => 1,
                Some(DebugOp::DebugLine) => DEBUG_LINE_START,
                Some(DebugOp::DebugFunction) => FUNCTION_LINE,
                Some(DebugOp::DebugLexicalBlock) => BLOCK_LINE,
                Some(_) => return None,
            };
            module.operands(inst).nth(index)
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

/// The operands of `inst`, with `id` as the optional last one, at `index`.
fn with_last_operand(module: &Module, inst: Inst, index: usize, id: Id) -> SmallVec<[Operand; 5]> {
    module
        .operands(inst)
        .take(index)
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
    let subject = edit.id(declare, DECLARE_VARIABLE);
    if is_declarable(edit, subject) {
        return;
    }
    if edit.storage_class(subject).is_none() {
        return edit.set_literal(declare, 1, DebugOp::DebugValue.0);
    }
    match constant_path(edit, subject).filter(|_| is_shader_set(edit, declare)) {
        Some((variable, path)) => {
            let mut operands: Vec<Operand> = edit.operands(declare).collect();
            let own_indices = operands.split_off(DECLARE_INDICES.min(operands.len()));
            operands.extend(path.into_iter().map(Operand::Id).chain(own_indices));
            edit.replace(declare, edit.op(declare), operands);
            edit.set_id(declare, DECLARE_VARIABLE, variable);
        }
        None => edit.remove(declare),
    }
}

fn is_declarable(module: &Module, id: Id) -> bool {
    matches!(
        module.op_of(id),
        Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter
    )
}

/// The variable that `pointer` leads into, and the constants that index it.
fn constant_path(module: &Module, mut pointer: Id) -> Option<(Id, Vec<Id>)> {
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
