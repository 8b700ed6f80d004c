//! Which functions are inlined, and how much code that makes.

use crate::analysis::CallGraph;
use crate::grammar::{Decoration, FunctionControl, FunctionParameterAttribute, Op};
use crate::ir::{Id, IdMap, IdSet, Inst, Module};
use crate::passes::Context;
use crate::passes::calls::continuing::called_from_continue;
use crate::passes::calls::{Style, is_structured};

/// The deepest nest of constructs that SPIR-V's universal limits allow.
const MAX_NESTING: u32 = 1023;

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    is_inlined: bool,
    /// Its own instructions.
    size: u64,
    /// The instructions that inlining copies into it.
    growth: u64,
    /// Its deepest nest of constructs once that is done.
    depth: u32,
}

/// The decision for each function. It holds for all calls to it.
#[derive(Debug, Default)]
pub(super) struct Plan {
    functions: IdMap<Facts>,
}

impl Plan {
    /// Plans to inline the functions that are `wanted`, as far as that gives a valid module.
    pub fn new(
        cx: &mut Context<'_>,
        graph: &CallGraph,
        style: Style,
        wanted: fn(&Module, Id) -> bool,
    ) -> Plan {
        let mut plan = Plan::default();
        let mut continuing: Option<IdSet> = None;
        let structured = is_structured(cx);
        for &function in graph.bottom_up() {
            let is_called = cx
                .users(function)
                .any(|user| cx.op(user) == Op::FunctionCall);
            let is_inlined = is_called
                && !graph.is_recursive(function)
                && permits_inlining(cx, function)
                && wanted(cx, function)
                && has_plain_exit(cx, function, structured && style == Style::Conventional)
                && !(has_dead_end(cx, function)
                    && continuing
                        .get_or_insert_with(|| continuing_set(cx, graph))
                        .contains(function));
            if is_inlined || !graph.callees(function).is_empty() {
                plan.functions[function] = Facts {
                    is_inlined,
                    ..plan.measure(cx, function)
                };
            }
        }
        plan
    }

    /// Sizes `function` up, and spares the callees that would nest too deeply in it.
    fn measure(&mut self, cx: &mut Context<'_>, function: Id) -> Facts {
        let constructs = has_branches(cx, function).then(|| cx.constructs(function));
        let mut facts = Facts::default();
        for block in cx.blocks(function) {
            let depth = constructs.as_ref().map_or(0, |all| all.of(block).depth);
            // Code that is inlined into a loop header ends up inside the loop.
            let depth = depth + u32::from(cx.continue_target(block).is_some());
            facts.depth = facts.depth.max(depth);
            facts.size += 1;
            for inst in cx.block(block) {
                facts.size += 1;
                if !self.inlines(cx, inst) {
                    continue;
                }
                let callee = &mut self.functions[cx.id(inst, 0)];
                if depth + callee.depth > MAX_NESTING {
                    callee.is_inlined = false;
                } else {
                    let copied = callee.size.saturating_add(callee.growth);
                    facts.growth = facts.growth.saturating_add(copied);
                    facts.depth = facts.depth.max(depth + callee.depth);
                }
            }
        }
        facts
    }

    /// Whether `inst` is a call that is to be inlined.
    pub fn inlines(&self, module: &Module, inst: Inst) -> bool {
        let callee = module.id(inst, 0);
        module.op(inst) == Op::FunctionCall
            && self.functions[callee].is_inlined
            && module.parameters(callee).count() == module.ids(inst, 1).len()
    }

    /// About how many instructions inlining adds to `function`.
    pub fn growth(&self, function: Id) -> u64 {
        self.functions[function].growth
    }
}

fn continuing_set(cx: &mut Context<'_>, graph: &CallGraph) -> IdSet {
    let mut set = IdSet::default();
    for function in called_from_continue(cx, graph) {
        set.insert(function);
    }
    set
}

fn has_branches(module: &Module, function: Id) -> bool {
    module.blocks(function).nth(1).is_some()
}

/// Whether `function` has a body, and nothing in its declaration stands against copying it.
fn permits_inlining(module: &Module, function: Id) -> bool {
    let control = module
        .def(function)
        .and_then(|inst| module.literal(inst, 0));
    // The callee would write to the caller's object, and not to a copy of it.
    let is_by_value = |parameter| {
        module.decorations(parameter).any(|found| {
            found.decoration == Decoration::FuncParamAttr
                && found.arguments == [FunctionParameterAttribute::ByVal.0]
        })
    };
    module.entry_block(function).is_some()
        && !FunctionControl(control.unwrap_or(0)).contains(FunctionControl::DontInline)
        && !module.parameters(function).any(is_by_value)
}

/// Whether the caller's code can follow that of `function`: it has at most one return, which lies
/// in no construct. `--merge-return` brings the others into this form.
fn has_plain_exit(cx: &mut Context<'_>, function: Id, must_be_last: bool) -> bool {
    let (first, second) = {
        let mut returning = cx
            .blocks(function)
            .filter(|&block| cx.op(cx.terminator(block)).is_return());
        (returning.next(), returning.next())
    };
    match (first, second) {
        (None, _) => true,
        (Some(block), None) => {
            (!must_be_last || cx.blocks(function).next_back() == Some(block))
                && (!has_branches(cx, function) || cx.constructs(function).of(block).depth == 0)
        }
        (Some(_), Some(_)) => false,
    }
}

/// Whether some path through `function`, merge blocks included, ends without returning.
fn has_dead_end(cx: &mut Context<'_>, function: Id) -> bool {
    let aborts = |cx: &Module, block| cx.op(cx.terminator(block)).is_abort();
    if !cx.blocks(function).any(|block| aborts(cx, block)) {
        return false;
    }
    let constructs = cx.constructs(function);
    constructs.order().iter().any(|&block| aborts(cx, block))
}
