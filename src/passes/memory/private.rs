//! Moving a `Private` variable into the one function that uses it.

use rustc_hash::FxHashMap;

use super::accesses::{Access, Accesses, Role};
use super::debug::{self, Prologue};
use crate::grammar::{DebugOp, Decoration, Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Section, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const LOCALIZE: Rewrite = Rewrite::new(
    "localize-private",
    "moves a Private variable into the one function that uses it",
);

/// `--private-to-local`.
pub(super) fn private_to_local(cx: &mut Context<'_>) -> PassResult {
    let privates: Vec<Inst> = cx
        .section(Section::Globals)
        .filter(|&inst| is_movable(cx, inst))
        .collect();
    let mut buffer = Accesses::default();
    let mut runs_once = RunsOnce::default();
    let mut prologues = FxHashMap::default();
    // Each goes first in its function, so taking the last first keeps their order.
    for inst in privates.into_iter().rev() {
        let variable = cx.result(inst);
        let Some(accesses) = buffer.of(cx, variable) else {
            continue;
        };
        let Some(function) = only_function(cx, accesses) else {
            continue;
        };
        // A local forgets its value between calls.
        if runs_once.holds(cx, function) || begins_by_overwriting(cx, function, variable) {
            let prologue = prologues
                .entry(function)
                .or_insert_with(|| Prologue::new(cx, function));
            cx.rewrite(LOCALIZE, inst, |edit| {
                localize(edit, inst, accesses, prologue)
            })?;
        }
    }
    Ok(())
}

fn is_movable(cx: &Context<'_>, inst: Inst) -> bool {
    let variable = cx.result(inst);
    let is_listed = || {
        cx.weak_uses(variable)
            .any(|used| cx.op(used.user) == Op::EntryPoint)
    };
    cx.get(inst)
        .is_some_and(|it: ops::Variable| it.storage_class == StorageClass::Private)
        && !cx.has_decoration(variable, Decoration::LinkageAttributes)
        && !(cx.options().preserve_interface && is_listed())
}

fn only_function(module: &Module, accesses: &[Access]) -> Option<Id> {
    let function = module.function_of(accesses.first()?.inst);
    function.filter(|_| {
        accesses
            .iter()
            .all(|access| module.function_of(access.inst) == function)
    })
}

/// Whether the first thing that `function` does with `variable` is to store all of it.
fn begins_by_overwriting(module: &Module, function: Id, variable: Id) -> bool {
    /// Keeps the search from costing variables times instructions.
    const SEARCHED: usize = 256;
    let entry = module.entry_block(function).unwrap_or(Id::NONE);
    let code = module
        .block(entry)
        .skip_while(|&inst| module.op(inst) == Op::Variable);
    let first = code
        .take(SEARCHED)
        .find(|&inst| module.needed_ids(inst).any(|id| id == variable));
    first.is_some_and(|inst| module.op(inst) == Op::Store)
}

/// Which functions run at most once in an invocation.
#[derive(Default)]
struct RunsOnce(FxHashMap<Id, bool>);

impl RunsOnce {
    fn holds(&mut self, cx: &Context<'_>, mut function: Id) -> bool {
        let mut callees = Vec::new();
        let answer = loop {
            if let Some(&known) = self.0.get(&function) {
                break known;
            }
            // Meeting it again before there is an answer means recursion.
            self.0.insert(function, false);
            callees.push(function);
            let calls = cx
                .users(function)
                .filter(|&user| cx.function_of(user).is_some() && !cx.is_non_semantic(user));
            let calls: Vec<Inst> = calls.take(2).collect();
            match calls[..] {
                _ if cx.is_exported(function) => break false,
                [] => break true,
                [call] if cx.op(call) == Op::FunctionCall && !super::is_in_loop(cx, call) => {
                    function = cx.function_of(call).unwrap_or(Id::NONE);
                }
                _ => break false,
            }
        };
        self.0
            .extend(callees.into_iter().map(|callee| (callee, answer)));
        answer
    }
}

fn localize(edit: &mut Editor<'_>, inst: Inst, accesses: &[Access], prologue: &mut Prologue) {
    let variable = edit.result(inst);
    edit.move_to(inst, At::Start(prologue.entry));
    edit.set(inst, ops::Variable::storage_class, StorageClass::Function);
    let derived = accesses
        .iter()
        .filter(|access| access.role == Role::Derive)
        .map(|access| access.inst);
    for pointer in [inst].into_iter().chain(derived) {
        let pointee = edit.pointee(edit.result(pointer)).unwrap_or(Id::NONE);
        let ty = edit.pointer_type(StorageClass::Function, pointee);
        edit.set_type(pointer, ty);
    }
    // Last first, so that the places of the others hold.
    for used in edit
        .weak_uses(variable)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        if edit.op(used.user) == Op::EntryPoint {
            edit.unlist(used);
        } else if edit.debug_op(used.user) == Some(DebugOp::DebugGlobalVariable) {
            let at = prologue.end(edit);
            debug::localize(edit, at, used.user, variable);
        } else if edit
            .function_of(used.user)
            .is_some_and(|other| Some(other) != edit.function_of(inst))
        {
            edit.remove(used.user);
        }
    }
}
