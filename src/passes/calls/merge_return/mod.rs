//! `--merge-return`: leaves each function one return, outside any construct and in its last block.

mod carry;
mod enclosure;
mod header;
mod repair;
mod routes;
mod structured;

use rustc_hash::FxHashMap;

use super::{Style, forbids_inlining, returned_value};
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Location, Module, NO_OPERANDS, Operand, Section, Type};
use crate::passes::{Context, Pass, PassResult, Rewrite};

const BREAK: Rewrite = Rewrite::new(
    "break-to-return",
    "turns the returns of a structured function into breaks towards one return",
);

const BRANCH: Rewrite = Rewrite::new(
    "branch-to-return",
    "turns the returns of an unstructured function into branches to one return",
);

pub(super) const MERGE_RETURN: Pass = Pass::new(
    "merge-return",
    "leaves each function one return, at its end",
    &[BREAK, BRANCH],
    |cx| run(cx, Style::Conventional),
);

pub(super) const LEAN: Pass = Pass::new(
    "merge-callee-returns",
    "leaves each function that can be inlined one return, without adding variables",
    &[BREAK, BRANCH],
    |cx| run(cx, Style::Lean),
);

fn run(cx: &mut Context<'_>, style: Style) -> PassResult {
    let graph = CallGraph::new(cx);
    let structured = cx.features().is_shader();
    let mut undefs = Undefs::new(style);
    for function in graph.reachable_from(graph.roots().iter().copied()) {
        if style == Style::Lean && (graph.is_recursive(function) || !is_inlinable(cx, function)) {
            continue;
        }
        let exits = cx.blocks(function).map(|block| cx.terminator(block));
        let returns: Vec<Inst> = exits.filter(|&exit| cx.op(exit).is_return()).collect();
        match returns[..] {
            [first, _, ..] if !structured => {
                cx.rewrite(BRANCH, first, |edit| {
                    branch_to_return(edit, function, &returns)
                })?;
            }
            [only] if !structured || is_final(cx, function, only, style) => {}
            [_, ..] if repair::would_strand_narrow_value(cx, function) => {}
            [first, ..] => {
                let constructs = cx.constructs(function);
                cx.rewrite(BREAK, first, |edit| {
                    structured::merge(edit, function, &constructs, style, &mut undefs);
                })?;
            }
            [] => {}
        }
    }
    Ok(())
}

fn is_inlinable(module: &Module, function: Id) -> bool {
    module
        .users(function)
        .any(|user| module.op(user) == Op::FunctionCall)
        && !forbids_inlining(module, function)
}

/// Whether `exit` stands where the inliner of this style needs the one return.
fn is_final(cx: &mut Context<'_>, function: Id, exit: Inst, style: Style) -> bool {
    let block = cx.block_of(exit);
    (style == Style::Lean || block == cx.blocks(function).next_back())
        && (block == cx.entry_block(function)
            || block.is_some_and(|block| cx.constructs(function).of(block).depth == 0))
}

fn branch_to_return(edit: &mut Editor<'_>, function: Id, returns: &[Inst]) {
    let last = add_last_block(edit, function);
    let inputs: Vec<Id> = returns
        .iter()
        .flat_map(|&exit| [returned_value(edit, exit), edit.block_of(exit)])
        .map(Option::unwrap_or_default)
        .collect();
    let value =
        returned_type(edit, function).map(|ty| edit.add_value(At::End(last), Op::Phi, ty, inputs));
    add_return(edit, last, value);
    for &exit in returns {
        edit.replace(exit, Op::Branch, [last]);
    }
}

/// The type that `function` returns, unless that is `void`.
fn returned_type(module: &Module, function: Id) -> Option<Id> {
    Some(module.type_of(function)).filter(|&ty| module.ty(ty) != Type::Void)
}

fn add_last_block(edit: &mut Editor<'_>, function: Id) -> Id {
    let last = edit.blocks(function).next_back().unwrap_or_default();
    edit.add_block_after(last)
}

fn add_return(edit: &mut Editor<'_>, block: Id, value: Option<Id>) {
    let op = value.map_or(Op::Return, |_| Op::ReturnValue);
    edit.add(At::End(block), op, value);
}

/// Adds an instruction that no source line accounts for. It has a result if it has a type.
fn add_unlocated(
    edit: &mut Editor<'_>,
    at: At,
    op: Op,
    ty: Id,
    operands: impl IntoIterator<Item: Into<Operand>>,
) -> Id {
    let result = ty.some().map_or(Id::NONE, |_| edit.fresh_id());
    let inst = edit.insert(at, op, ty, result, operands);
    edit.set_location(inst, Location::default());
    result
}

/// The values that phis take on paths where the function has already returned.
#[derive(Debug)]
struct Undefs {
    style: Style,
    by_type: FxHashMap<Id, Id>,
}

impl Undefs {
    fn new(style: Style) -> Undefs {
        Undefs {
            style,
            by_type: FxHashMap::default(),
        }
    }

    /// Conventionally they are kept apart from the undefined values that the input computes with.
    fn of(&mut self, edit: &mut Editor<'_>, ty: Id) -> Id {
        *self.by_type.entry(ty).or_insert_with(|| match self.style {
            Style::Lean => edit.undef(ty),
            Style::Conventional => {
                edit.add_value(At::EndOf(Section::Globals), Op::Undef, ty, NO_OPERANDS)
            }
        })
    }
}
