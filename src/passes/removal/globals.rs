//! Removing unused types, constants, global variables and debug records.

use smallvec::SmallVec;

use crate::analysis::shades_per_sample;
use crate::grammar::{DebugOp, Decoration, Op, StorageClass};
use crate::ir::{Id, Inst, InstSet, Module, Section};
use crate::passes::{Context, Options, PassResult, Rewrite};

pub(super) const REMOVE_CONSTANT: Rewrite = Rewrite::new(
    "remove-unused-constant",
    "removes a constant that nothing uses",
);
pub(super) const REMOVE_VARIABLE: Rewrite = Rewrite::new(
    "remove-unused-global",
    "removes a global variable that nothing uses",
);
pub(super) const REMOVE_DECLARATION: Rewrite = Rewrite::new(
    "remove-unused-declaration",
    "removes a type, debug record, group or import that nothing uses",
);

/// What dead code elimination removes beyond what it always does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AlsoRemove {
    UnusedInputs,
    UnusedImports,
}

pub(super) fn eliminate_dead_constants(cx: &mut Context<'_>) -> PassResult {
    let options = cx.options().clone();
    remove_unused(cx, |module, inst| {
        is_spare_constant(module, &options, inst).then_some(REMOVE_CONSTANT)
    })
}

pub(super) fn eliminate_dead_variables(cx: &mut Context<'_>) -> PassResult {
    let options = cx.options().clone();
    remove_unused(cx, |module, inst| {
        let is_spare =
            is_spare_variable(module, &options, inst) && !is_listed(module, module.result(inst));
        is_spare.then_some(REMOVE_VARIABLE)
    })
}

pub(super) fn eliminate_dead_globals(cx: &mut Context<'_>, also: AlsoRemove) -> PassResult {
    let options = cx.options().clone();
    let classify = |module: &Module, inst: Inst| {
        if is_spare_constant(module, &options, inst) {
            Some(REMOVE_CONSTANT)
        } else if is_spare_variable(module, &options, inst) {
            let id = module.result(inst);
            let stays = is_listed(module, id)
                && (options.preserve_interface || matters_unused(module, id, also));
            (!stays).then_some(REMOVE_VARIABLE)
        } else {
            is_spare_declaration(module, inst, also).then_some(REMOVE_DECLARATION)
        }
    };
    cx.settle();
    remove_unused(cx, classify)?;
    remove_cycles(cx, classify)
}

/// Removes each unused global that `classify` gives a rewrite for, then those that this frees.
fn remove_unused(
    cx: &mut Context<'_>,
    classify: impl Fn(&Module, Inst) -> Option<Rewrite>,
) -> PassResult {
    let sections = [Section::Imports, Section::Annotations, Section::Globals];
    let declarations = sections.into_iter().flat_map(|section| cx.section(section));
    let mut pending: Vec<Inst> = declarations.filter(|&inst| is_unused(cx, inst)).collect();
    while let Some(inst) = pending.pop() {
        if !cx.is_live(inst) || !is_unused(cx, inst) {
            continue;
        }
        let Some(rewrite) = classify(cx, inst) else {
            continue;
        };
        let annotations = cx
            .weak_uses(cx.result(inst))
            .map(|used| used.user)
            .filter(|&user| cx.op(user) != Op::EntryPoint);
        let freed: SmallVec<[Id; 8]> = annotations
            .chain([inst])
            .flat_map(|gone| cx.needed_ids(gone))
            .collect();
        if cx
            .rewrite(rewrite, inst, |edit| edit.remove(inst))?
            .is_some()
        {
            pending.extend(freed.into_iter().filter_map(|id| cx.def(id)));
        }
    }
    Ok(())
}

fn is_unused(module: &Module, inst: Inst) -> bool {
    let id = module.result(inst);
    !id.is_none() && !module.is_used(id) && !is_shown_to_debugger(module, id)
}

/// A constant that a `DebugValue` reports costs nothing to keep.
fn is_shown_to_debugger(module: &Module, id: Id) -> bool {
    module.op_of(id) != Op::Variable
        && module
            .weak_uses(id)
            .any(|used| module.block_of(used.user).is_some())
}

/// Removes, all at once, the declarations that only use each other: linked types and debug types.
fn remove_cycles(
    cx: &mut Context<'_>,
    classify: impl Fn(&Module, Inst) -> Option<Rewrite>,
) -> PassResult {
    let may_close_cycle = |inst| {
        matches!(
            cx.op(inst),
            Op::TypeForwardPointer | Op::ExtInst | Op::ExtInstWithForwardRefsKHR
        )
    };
    if !cx.section(Section::Globals).any(may_close_cycle) {
        return Ok(());
    }
    let mut dead = InstSet::default();
    let candidates: Vec<Inst> = cx
        .section(Section::Globals)
        .filter(|&inst| classify(cx, inst) == Some(REMOVE_DECLARATION))
        .collect();
    candidates.iter().for_each(|&inst| dead[inst] = true);
    let is_needed = |&inst: &Inst| {
        is_shown_to_debugger(cx, cx.result(inst))
            || cx.users(cx.result(inst)).any(|user| !dead[user])
    };
    let mut needed: Vec<Inst> = candidates.iter().copied().filter(is_needed).collect();
    while let Some(inst) = needed.pop() {
        if std::mem::take(&mut dead[inst]) {
            needed.extend(
                cx.id_operands(inst)
                    .chain([cx.result_type(inst)])
                    .filter_map(|id| cx.def(id)),
            );
        }
    }
    let cycles: Vec<Inst> = candidates.into_iter().filter(|&inst| dead[inst]).collect();
    let Some(&place) = cycles.first() else {
        return Ok(());
    };
    cx.rewrite(REMOVE_DECLARATION, place, |edit| {
        cycles.into_iter().rev().for_each(|inst| edit.remove(inst))
    })?;
    remove_unused(cx, classify)
}

fn is_spare_constant(module: &Module, options: &Options, inst: Inst) -> bool {
    let id = module.result(inst);
    // A built-in constant, such as WorkgroupSize, acts by being there.
    module.is_constant_or_spec(id)
        && !module.has_decoration(id, Decoration::BuiltIn)
        && !(options.preserve_spec_constants && module.has_decoration(id, Decoration::SpecId))
}

fn is_spare_variable(module: &Module, options: &Options, inst: Inst) -> bool {
    let id = module.result(inst);
    let is_bound = || {
        [Decoration::Binding, Decoration::DescriptorSet]
            .into_iter()
            .any(|kind| module.has_decoration(id, kind))
    };
    // The ray tracing classes, among others, can be named by their location alone.
    let is_named_by_id = matches!(
        module.storage_class(id),
        Some(
            StorageClass::Private
                | StorageClass::Function
                | StorageClass::Workgroup
                | StorageClass::CrossWorkgroup
                | StorageClass::Input
                | StorageClass::Output
                | StorageClass::Uniform
                | StorageClass::UniformConstant
                | StorageClass::StorageBuffer
                | StorageClass::PushConstant
                | StorageClass::AtomicCounter
        )
    );
    module.op(inst).is_variable()
        && is_named_by_id
        && !module.is_exported(id)
        && !(options.preserve_bindings && is_bound())
}

fn is_listed(module: &Module, variable: Id) -> bool {
    module
        .weak_uses(variable)
        .any(|used| module.op(used.user) == Op::EntryPoint)
}

/// Whether an interface variable must stay although no code uses it.
fn matters_unused(module: &Module, variable: Id, also: AlsoRemove) -> bool {
    match module.storage_class(variable) {
        // The next stage may declare it as an input.
        Some(StorageClass::Output) => true,
        Some(StorageClass::Input) => {
            also != AlsoRemove::UnusedInputs || shades_per_sample(module, variable)
        }
        _ => false,
    }
}

fn is_spare_declaration(module: &Module, inst: Inst, also: AlsoRemove) -> bool {
    match module.op(inst) {
        Op::Undef | Op::DecorationGroup => true,
        Op::ExtInstImport => also == AlsoRemove::UnusedImports,
        Op::TypeForwardPointer => false,
        op => op.is_type() || module.debug_op(inst).is_some_and(is_only_referenced),
    }
}

/// Whether a debug record means something only through those that name it.
fn is_only_referenced(op: DebugOp) -> bool {
    let is_type =
        (DebugOp::DebugTypeBasic.0..=DebugOp::DebugTypeTemplateParameterPack.0).contains(&op.0);
    is_type
        || matches!(
            op,
            DebugOp::DebugInfoNone
                | DebugOp::DebugTypeMatrix
                | DebugOp::DebugFunction
                | DebugOp::DebugFunctionDeclaration
                | DebugOp::DebugLexicalBlock
                | DebugOp::DebugInlinedAt
                | DebugOp::DebugLocalVariable
                | DebugOp::DebugOperation
                | DebugOp::DebugExpression
        )
}
