//! Respelling what a module says about its code: decoration groups, a hint and a choice of opcode.

use rustc_hash::FxHashSet;

use crate::grammar::{FunctionControl, Op};
use crate::ir::{Inst, Module, Operand, Section, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const FLATTEN_DECORATIONS: Pass = Pass::new(
    "flatten-decorations",
    "replaces decoration groups by plain decorations",
    &[FLATTEN_GROUP],
    flatten_decorations,
);
pub(super) const REMOVE_DONT_INLINE: Pass = Pass::new(
    "remove-dont-inline",
    "takes DontInline from every function",
    &[ALLOW_INLINING],
    remove_dont_inline,
);
pub(super) const FIX_EXTENDED_OPCODES: Pass = Pass::new(
    "fix-opextinst-opcodes",
    "uses OpExtInstWithForwardRefsKHR exactly where an operand is defined later",
    &[RESPELL_EXTENDED],
    fix_extended_opcodes,
);

const FLATTEN_GROUP: Rewrite = Rewrite::new(
    "flatten-group",
    "gives each target of a decoration group its own decorations",
);
const ALLOW_INLINING: Rewrite = Rewrite::new("allow-inlining", "takes DontInline from a function");
const RESPELL_EXTENDED: Rewrite = Rewrite::new(
    "respell-extended",
    "corrects the opcodes of extended instructions, and the extension that they need",
);

const FORWARD_REFERENCES: &str = "SPV_KHR_relaxed_extended_instruction";

fn flatten_decorations(cx: &mut Context<'_>) -> PassResult {
    let annotations = cx.section(Section::Annotations);
    let groups = annotations.filter(|&inst| cx.op(inst) == Op::DecorationGroup);
    for group in groups.collect::<Vec<_>>() {
        let id = cx.result(group);
        let targets: usize = cx.users(id).map(|user| cx.operand_count(user)).sum();
        cx.check_growth(targets as u64 * cx.decorations(id).count() as u64)?;
        cx.rewrite(FLATTEN_GROUP, group, |edit| edit.flatten_group(id))?;
    }
    Ok(())
}

fn remove_dont_inline(cx: &mut Context<'_>) -> PassResult {
    for inst in cx.section(Section::Functions).collect::<Vec<_>>() {
        if let Some(ops::Function {
            function_control, ..
        }) = cx.get(inst)
            && function_control.contains(FunctionControl::DontInline)
        {
            let rest = FunctionControl(function_control.0 & !FunctionControl::DontInline.0);
            cx.rewrite(ALLOW_INLINING, inst, |edit| {
                edit.set(inst, ops::Function::function_control, rest)
            })?;
        }
    }
    Ok(())
}

fn fix_extended_opcodes(cx: &mut Context<'_>) -> PassResult {
    let wanted = wanted_opcodes(cx);
    let needs_extension = wanted.iter().any(|it| it.1 != Op::ExtInst);
    let wrong: Vec<(Inst, Op)> = wanted
        .into_iter()
        .filter(|it| cx.op(it.0) != it.1)
        .collect();
    let Some(&(first, _)) = wrong.first() else {
        return Ok(());
    };
    cx.rewrite(RESPELL_EXTENDED, first, |edit| {
        for (inst, op) in wrong {
            let operands: Vec<Operand> = edit.operands(inst).collect();
            edit.replace(inst, op, operands);
        }
        match needs_extension {
            true => edit.add_extension(FORWARD_REFERENCES),
            false => edit.remove_extension(FORWARD_REFERENCES),
        }
    })?;
    Ok(())
}

/// The right opcode for each extended instruction. Only a non-semantic one may look ahead.
fn wanted_opcodes(module: &Module) -> Vec<(Inst, Op)> {
    let (mut defined, mut wanted) = (FxHashSet::default(), Vec::new());
    for inst in module.instructions() {
        if module.is_non_semantic(inst) && module.get::<ops::AnyExtInst>(inst).is_some() {
            // OpenCL.DebugInfo.100 has rules of its own for what may come later.
            let may_choose = module
                .ext_inst(inst)
                .is_some_and(|it| it.0.is_non_semantic());
            let looks_ahead = module.id_operands(inst).any(|id| !defined.contains(&id));
            wanted.push(match may_choose && looks_ahead {
                true => (inst, Op::ExtInstWithForwardRefsKHR),
                false => (inst, Op::ExtInst),
            });
        }
        defined.insert(module.result(inst));
    }
    wanted
}
