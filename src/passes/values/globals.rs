//! Passes over the declarations of constants: freezing, folding and unifying them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::evaluate::evaluate;
use super::folded::Folded;
use super::policy::{Policy, RuleSet};
use crate::grammar::{Decoration, Op};
use crate::ir::{Editor, Id, Inst, Module, Operand, Section};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const FREEZE: Rewrite = Rewrite::new(
    "freeze-spec-constant",
    "makes a specialization constant an ordinary one with its default value",
);
pub(super) const FOLD_OPERATION: Rewrite = Rewrite::new(
    "fold-spec-operation",
    "evaluates an OpSpecConstantOp whose operands are ordinary constants",
);
pub(super) const FOLD_COMPOSITE: Rewrite = Rewrite::new(
    "fold-spec-composite",
    "makes a specialization composite of ordinary constants an ordinary one",
);
pub(super) const UNIFY: Rewrite = Rewrite::new(
    "unify-constant",
    "uses the first of two equal constants for both",
);

fn globals(module: &Module) -> Vec<Inst> {
    module.section(Section::Globals).collect()
}

fn change_opcode(edit: &mut Editor<'_>, inst: Inst, op: Op) {
    let operands: SmallVec<[Operand; 4]> = edit.operands(inst).collect();
    edit.replace(inst, op, operands);
}

pub(super) fn freeze(cx: &mut Context<'_>) -> PassResult {
    for inst in globals(cx) {
        let frozen = match cx.op(inst) {
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            Op::SpecConstantDataKHR => Op::ConstantDataKHR,
            _ => continue,
        };
        cx.rewrite(FREEZE, inst, |edit| {
            let ids = edit
                .decorations(edit.result(inst))
                .filter(|found| found.decoration == Decoration::SpecId);
            for decoration in ids.map(|found| found.inst).collect::<Vec<_>>() {
                edit.remove(decoration);
            }
            change_opcode(edit, inst, frozen);
        })?;
    }
    Ok(())
}

pub(super) fn fold(cx: &mut Context<'_>) -> PassResult {
    let policy = Policy::new(cx.features(), RuleSet::Basic);
    for inst in globals(cx) {
        let ordinary = match cx.op(inst) {
            Op::SpecConstantComposite => Op::ConstantComposite,
            Op::SpecConstantCompositeReplicateEXT => Op::ConstantCompositeReplicateEXT,
            Op::SpecConstantOp => {
                fold_operation(cx, &policy, inst)?;
                continue;
            }
            _ => continue,
        };
        if cx.id_operands(inst).all(|part| cx.is_constant(part)) {
            cx.rewrite(FOLD_COMPOSITE, inst, |edit| {
                change_opcode(edit, inst, ordinary)
            })?;
        }
    }
    Ok(())
}

/// The result keeps its id, and with it its name and decorations.
fn fold_operation(cx: &mut Context<'_>, policy: &Policy, inst: Inst) -> PassResult {
    if let Some(value) = evaluate(cx, policy, inst, |id| Folded::of(cx, id)) {
        cx.rewrite(FOLD_OPERATION, inst, |edit| {
            let (op, operands) = value.spell(edit);
            edit.replace(inst, op, operands);
        })?;
    }
    Ok(())
}

pub(super) fn unify(cx: &mut Context<'_>) -> PassResult {
    let mut firsts: FxHashMap<(Op, Id, SmallVec<[u32; 4]>), Id> = FxHashMap::default();
    for inst in globals(cx) {
        let (op, id) = (cx.op(inst), cx.result(inst));
        // Each scalar specialization constant can be set apart from its equals.
        let is_derived = matches!(
            op,
            Op::SpecConstantOp | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT
        );
        if !(cx.is_constant(id) || is_derived || op == Op::ConstantSampler) || cx.is_decorated(id) {
            continue;
        }
        let first = *firsts
            .entry((op, cx.result_type(inst), cx.words(inst).into()))
            .or_insert(id);
        if first != id {
            cx.rewrite(UNIFY, inst, |edit| {
                for name in edit
                    .weak_uses(id)
                    .filter(|used| edit.op(used.user) == Op::Name)
                    .collect::<Vec<_>>()
                {
                    edit.set_use(name, first);
                }
                edit.replace_with(inst, first);
            })?;
        }
    }
    Ok(())
}
