//! Inlining one call.

use smallvec::SmallVec;

use super::debug::{self, InlinedScopes};
use super::{loops, marks, may_name_function, same_block};
use crate::grammar::{DebugOp, Decoration, Op};
use crate::ir::{At, Editor, Id, IdMap, Inst, Location, Module, Type, ops};
use crate::passes::calls::{Style, keep_definition_in_entry, returned_value, types};

/// Inlines calls. It keeps its tables from one to the next, to spare allocations.
#[derive(Debug)]
pub(super) struct Splicer {
    style: Style,
    /// What each id of the callee is in the copy. Entries of earlier callees are never read.
    ids: IdMap<Id>,
    /// The callee's instructions, from its parameters to its last terminator.
    code: Vec<Inst>,
    scopes: InlinedScopes,
}

/// A call, and the blocks that the copy of its callee lies between.
#[derive(Clone, Copy, Debug)]
struct CallSite {
    call: Inst,
    /// The block that takes the callee's entry block.
    first: Id,
    /// The block of the call and all that follows it. It is `first` if one block is enough.
    tail: Id,
    /// The variable that carries the returned value, if one does.
    variable: Option<Id>,
}

impl Splicer {
    pub fn new(style: Style) -> Splicer {
        Splicer {
            style,
            ids: IdMap::default(),
            code: Vec::new(),
            scopes: InlinedScopes::new(style),
        }
    }

    /// Inlines `call`, and pushes the calls of the copy on `calls`, last one first.
    pub fn inline(&mut self, edit: &mut Editor<'_>, call: Inst, calls: &mut Vec<Inst>) {
        let Some(ops::FunctionCall {
            function: callee,
            arguments,
        }) = edit.get(call)
        else {
            return;
        };
        let arguments: SmallVec<[Id; 8]> = arguments.iter().collect();
        let (Some(caller), Some(head), Some(definition), Some(entry)) = (
            edit.function_of(call),
            edit.block_of(call),
            edit.def(callee),
            edit.entry_block(callee),
        ) else {
            return;
        };
        self.code.clear();
        self.code.extend(edit.subtree(definition).skip(1));
        self.code.pop();
        self.scopes.enter(edit.location(call));
        let passes_image = arguments.iter().any(|&id| same_block::is_bound(edit, id));
        self.bind_parameters(edit, callee, arguments);
        let variable = self.hoist_variables(edit, caller, callee);

        let shared = self.block_shared_with_tail(edit, callee);
        let is_split = shared != Some(entry);
        let (mut first, mut tail) = (head, head);
        if is_split {
            tail = edit.split_block(call);
            same_block::repair_tail(edit, head, call);
            first = loops::first_block(edit, head, tail, entry);
        }
        if let Some(shared) = shared {
            self.ids[shared] = tail;
        }
        self.ids[entry] = first;
        self.name_results(edit, entry, shared);

        let site = CallSite {
            call,
            first,
            tail,
            variable,
        };
        let known = calls.len();
        let returned = self.copy_body(edit, site, calls);
        calls[known..].reverse();
        deliver_result(edit, site, returned);

        if is_split {
            if passes_image {
                same_block::repair_blocks(edit, head, tail);
            }
            loops::restore_header(edit, head, tail);
            if edit.entry_block(caller) == Some(head) {
                keep_definition_in_entry(edit, caller);
            }
        }
    }

    fn copy_of(&self, id: Id) -> Id {
        self.ids[id].some().unwrap_or(id)
    }

    fn bind_parameters(&mut self, edit: &mut Editor<'_>, callee: Id, arguments: SmallVec<[Id; 8]>) {
        let parameters: SmallVec<[Id; 8]> = edit.parameters(callee).collect();
        for (parameter, argument) in parameters.into_iter().zip(arguments) {
            self.ids[parameter] = argument;
            edit.copy_non_uniform(parameter, argument);
            marks::hand_to_variables(edit, parameter, argument);
        }
    }

    /// Puts the callee's variables first in the caller. Returns the one added for its result.
    fn hoist_variables(&mut self, edit: &mut Editor<'_>, caller: Id, callee: Id) -> Option<Id> {
        let mut at = At::Start(edit.entry_block(caller)?);
        for index in 0..self.code.len() {
            let original = self.code[index];
            if edit.op(original).is_variable() {
                self.ids[edit.result(original)] = edit.fresh_id();
                let copy = self.copy(edit, at, original);
                let initializer = edit.positions(copy, ops::AnyVariable::initializer);
                if self.style == Style::Lean && !initializer.is_empty() {
                    edit.remove_operands(copy, initializer);
                }
                at = At::After(copy);
            }
        }
        self.needs_variable(edit, callee)
            .then(|| types::add_return_variable(edit, at, callee))
    }

    fn needs_variable(&self, module: &Module, callee: Id) -> bool {
        let ty = module.type_of(callee);
        if module.ty(ty) == Type::Void {
            return false;
        }
        if self.style == Style::Conventional {
            return types::fits_in_variable(module, ty);
        }
        // The result of a call may be used in any block, and that of `OpSampledImage` may not.
        let mut returned = self
            .code
            .iter()
            .filter_map(|&inst| returned_value(module, inst));
        returned.any(|value| module.op_of(self.copy_of(value)) == Op::SampledImage)
    }

    /// The block of the callee that the caller's remaining code is appended to, if any is.
    fn block_shared_with_tail(&self, module: &Module, callee: Id) -> Option<Id> {
        let exit = |block| module.op(module.terminator(block));
        let stays_apart = self.style == Style::Conventional
            && module.blocks(callee).any(|block| exit(block).is_abort());
        let last = module.blocks(callee).next_back()?;
        (exit(last).is_return() && !stays_apart).then_some(last)
    }

    /// Gives an id to each result that has none yet, since phis and branches look ahead.
    fn name_results(&mut self, edit: &mut Editor<'_>, entry: Id, shared: Option<Id>) {
        for &inst in &self.code {
            let (op, result) = (edit.op(inst), edit.result(inst));
            let is_named = op == Op::FunctionParameter
                || op.is_variable()
                || result == entry
                || Some(result) == shared;
            if !is_named && !result.is_none() {
                self.ids[result] = edit.fresh_id();
            }
        }
    }

    /// Copies all but the callee's variables. Returns the value that the copy returns.
    fn copy_body(
        &mut self,
        edit: &mut Editor<'_>,
        site: CallSite,
        calls: &mut Vec<Inst>,
    ) -> Option<Id> {
        let end_of = |block| match block == site.tail {
            true => At::Before(site.call),
            false => At::End(block),
        };
        let mut block = site.first;
        let mut returned = None;
        for index in 0..self.code.len() {
            let original = self.code[index];
            match edit.op(original) {
                Op::FunctionParameter => {}
                Op::Label => {
                    block = self.copy_of(edit.result(original));
                    if let (None, Some(tail)) = (edit.def(block), edit.def(site.tail)) {
                        edit.insert_block(At::Before(tail), block);
                    }
                }
                Op::Variable | Op::UntypedVariableKHR => {
                    self.initialize(edit, end_of(block), original);
                }
                Op::Return | Op::ReturnValue => {
                    returned = returned_value(edit, original).map(|id| self.copy_of(id));
                    if let Some((variable, value)) = site.variable.zip(returned) {
                        self.store(edit, end_of(block), variable, value, original);
                    }
                    if block != site.tail {
                        let branch = edit.add(At::End(block), Op::Branch, [site.tail]);
                        edit.set_location(branch, Location::default());
                    }
                }
                op => match edit.debug_op(original) {
                    Some(DebugOp::DebugFunctionDefinition) => {}
                    Some(DebugOp::DebugDeclare) => {
                        let copy = self.copy(edit, end_of(block), original);
                        debug::repair_declare(edit, copy);
                    }
                    _ => {
                        let copy = self.copy(edit, end_of(block), original);
                        calls.extend(may_name_function(op).then_some(copy));
                    }
                },
            }
        }
        returned
    }

    fn copy(&mut self, edit: &mut Editor<'_>, at: At, original: Inst) -> Inst {
        let copy = edit.copy(at, original, |id| self.copy_of(id));
        edit.copy_decorations(edit.result(original), edit.result(copy), |_| true);
        self.scopes.locate(edit, copy, original);
        copy
    }

    /// Stores the initial value of a callee's variable, which the call may need more than once.
    fn initialize(&mut self, edit: &mut Editor<'_>, at: At, variable: Inst) {
        if let Some(ops::AnyVariable {
            initializer: Some(value),
            ..
        }) = edit.get(variable)
        {
            let copy = self.copy_of(edit.result(variable));
            self.store(edit, at, copy, value, variable);
        }
    }

    fn store(&mut self, edit: &mut Editor<'_>, at: At, pointer: Id, value: Id, origin: Inst) {
        let store = edit.add(at, Op::Store, [pointer, value]);
        self.scopes.locate(edit, store, origin);
    }
}

/// Makes the users of the call read what the copy `returned`, and does away with the call.
fn deliver_result(edit: &mut Editor<'_>, site: CallSite, returned: Option<Id>) {
    let CallSite { call, .. } = site;
    let result = edit.result(call);
    match (site.variable, returned) {
        (Some(variable), _) => reuse_call(edit, call, Op::Load, variable),
        (None, Some(value)) if edit.has_decoration(result, Decoration::NonUniform) => {
            reuse_call(edit, call, Op::CopyObject, value);
        }
        (None, Some(value)) => edit.replace_with(call, value),
        (None, None) if edit.is_used(result) && edit.ty(edit.type_of(result)) != Type::Void => {
            let never = edit.undef(edit.type_of(result));
            edit.replace_with(call, never);
        }
        (None, None) => edit.remove(call),
    }
}

/// Turns `call` into `op`. Of its name and decorations it keeps what affects the users' meaning.
fn reuse_call(edit: &mut Editor<'_>, call: Inst, op: Op, operand: Id) {
    let describes_call = |&user: &Inst| match edit.get(user) {
        Some(ops::Decorate { decoration, .. }) => decoration != Decoration::NonUniform,
        None => edit.op(user) == Op::Name,
    };
    let users = edit.weak_uses(edit.result(call)).map(|used| used.user);
    for user in users
        .filter(describes_call)
        .collect::<SmallVec<[Inst; 2]>>()
    {
        edit.remove(user);
    }
    edit.replace(call, op, [operand]);
}
