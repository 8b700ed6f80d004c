//! Removing what describes a module without affecting it.

use crate::grammar::{Decoration, ExtSet, Op};
use crate::ir::{Inst, Module, Section, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const STRIP_NAMES: Rewrite =
    Rewrite::new("strip-names", "removes OpName and OpMemberName");
pub(super) const STRIP_LINES: Rewrite = Rewrite::new("strip-lines", "removes lines and scopes");
pub(super) const STRIP_DEBUG_INFO: Rewrite = Rewrite::new(
    "strip-debug-info",
    "removes the instructions of the DebugInfo sets",
);
pub(super) const STRIP_SOURCES: Rewrite = Rewrite::new(
    "strip-sources",
    "removes source text, unused strings and processing notes",
);
pub(super) const STRIP_NON_SEMANTIC: Rewrite = Rewrite::new(
    "strip-nonsemantic-sets",
    "removes the NonSemantic sets and their instructions",
);
pub(super) const STRIP_REFLECTION: Rewrite = Rewrite::new(
    "strip-reflection",
    "removes HLSL semantics, counter buffers and user types",
);

pub(super) fn strip_debug(cx: &mut Context<'_>) -> PassResult {
    remove_all(cx, STRIP_NAMES, cx.section(Section::Names).collect())?;
    remove_all(cx, STRIP_LINES, cx.markers().collect())?;
    let is_debug_info = |&inst: &Inst| {
        cx.ext_inst(inst)
            .is_some_and(|(set, _)| set.is_debug_info())
    };
    remove_all(
        cx,
        STRIP_DEBUG_INFO,
        cx.instructions().filter(is_debug_info).collect(),
    )?;

    // Other instructions use strings too, as DebugPrintf does.
    let is_spare = |&inst: &Inst| {
        cx.users(cx.result(inst))
            .all(|user| cx.op(user) == Op::Source)
    };
    remove_all(
        cx,
        STRIP_SOURCES,
        cx.section(Section::Sources)
            .chain(cx.section(Section::Processed))
            .filter(is_spare)
            .collect(),
    )
}

pub(super) fn strip_non_semantic(cx: &mut Context<'_>) -> PassResult {
    let is_non_semantic = |&import: &Inst| {
        cx.ext_set(cx.result(import))
            .is_some_and(ExtSet::is_non_semantic)
    };
    let imports = cx.section(Section::Imports).filter(is_non_semantic);
    // These go first: removing one can declare a `DebugInfoNone`, which its import then takes along.
    let users = imports
        .clone()
        .flat_map(|import| cx.users(cx.result(import)));
    remove_all(
        cx,
        STRIP_NON_SEMANTIC,
        extensions(cx, &["SPV_KHR_non_semantic_info"])
            .chain(imports)
            .chain(users)
            .collect(),
    )?;

    let (reflection, others): (Vec<Inst>, Vec<Inst>) = cx
        .section(Section::Annotations)
        .partition(|&inst| is_reflection(cx, inst));
    let has_strings = others
        .iter()
        .any(|&inst| matches!(cx.op(inst), Op::DecorateString | Op::MemberDecorateString));
    let mut spare = vec!["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type"];
    spare.extend((!has_strings).then_some("SPV_GOOGLE_decorate_string"));
    remove_all(
        cx,
        STRIP_REFLECTION,
        extensions(cx, &spare).chain(reflection).collect(),
    )
}

fn extensions<'a>(module: &'a Module, names: &'a [&str]) -> impl Iterator<Item = Inst> + 'a {
    let is_named = |&inst: &Inst| matches!(module.get(inst), Some(ops::Extension { name }) if names.iter().any(|known| name == *known));
    module.section(Section::Extensions).filter(is_named)
}

fn is_reflection(module: &Module, annotation: Inst) -> bool {
    let decoration = module
        .get(annotation)
        .map(|found: ops::AnyDecorate| found.decoration);
    matches!(
        decoration,
        Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer)
    )
}

fn remove_all(cx: &mut Context<'_>, rewrite: Rewrite, insts: Vec<Inst>) -> PassResult {
    if let Some(&place) = insts.first() {
        cx.rewrite(rewrite, place, |edit| {
            insts.into_iter().rev().for_each(|inst| edit.remove(inst))
        })?;
    }
    Ok(())
}
