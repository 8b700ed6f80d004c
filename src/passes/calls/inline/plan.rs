//! Which functions are inlined, and how much code that makes.

use super::marks;
use crate::analysis::CallGraph;
use crate::grammar::{Decoration, FunctionParameterAttribute, Op};
use crate::ir::{Id, IdMap, IdSet, Inst, Module, ops};
use crate::passes::Context;
use crate::passes::calls::continuing::called_from_continue;
use crate::passes::calls::{Style, forbids_inlining};

/// The deepest nest of constructs that SPIR-V's universal limits allow.
const MAX_NESTING: u32 = 1023;

#[derive(Clone, Copy, Debug, Default)]
struct FunctionPlan {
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
pub(super) struct InlinePlan {
    functions: IdMap<FunctionPlan>,
}

impl InlinePlan {
    /// Plans to inline the functions that are `wanted`, as far as that gives a valid module.
    pub fn new(
        cx: &mut Context<'_>,
        graph: &CallGraph,
        style: Style,
        wanted: fn(&Module, Id) -> bool,
    ) -> InlinePlan {
        let mut plan = InlinePlan::default();
        let mut continuing: Option<IdSet> = None;
        let structured = cx.features().is_shader();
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
                plan.functions[function] = FunctionPlan {
                    is_inlined,
                    ..plan.measure(cx, function)
                };
            }
        }
        plan
    }

    /// Sizes `function` up, and spares the callees that would nest too deeply in it.
    fn measure(&mut self, cx: &mut Context<'_>, function: Id) -> FunctionPlan {
        let constructs = has_branches(cx, function).then(|| cx.constructs(function));
        let mut planned = FunctionPlan::default();
        for block in cx.blocks(function) {
            let depth = constructs.as_ref().map_or(0, |all| all.of(block).depth);
            // Code that is inlined into a loop header ends up inside the loop.
            let depth = depth + u32::from(cx.continue_target(block).is_some());
            planned.depth = planned.depth.max(depth);
            planned.size += 1;
            for inst in cx.block(block) {
                planned.size += 1;
                let Some(callee) = self.inlined_callee(cx, inst) else {
                    continue;
                };
                let callee = &mut self.functions[callee];
                if depth + callee.depth > MAX_NESTING {
                    callee.is_inlined = false;
                } else {
                    let copied = callee.size.saturating_add(callee.growth);
                    planned.growth = planned.growth.saturating_add(copied);
                    planned.depth = planned.depth.max(depth + callee.depth);
                }
            }
        }
        planned
    }

    /// The function that `inst` calls, if it is a call that is to be inlined.
    pub fn inlined_callee(&self, module: &Module, inst: Inst) -> Option<Id> {
        let ops::FunctionCall {
            function,
            arguments,
        } = module.get(inst)?;
        let is_inlined = self.functions[function].is_inlined
            && module.parameters(function).count() == arguments.len();
        is_inlined.then_some(function)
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
    // The callee would write to the caller's object, and not to a copy of it.
    let is_by_value = |parameter| {
        module.decorations(parameter).any(|found| {
            found.decoration == Decoration::FuncParamAttr
                && found.arguments == [FunctionParameterAttribute::ByVal.0]
        })
    };
    module.entry_block(function).is_some()
        && !forbids_inlining(module, function)
        && !module.parameters(function).any(is_by_value)
        && module
            .parameters(function)
            .all(|it| marks::can_be_handed_on(module, it))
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
