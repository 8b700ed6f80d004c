//! Instructions that the stage of a shader does not have.
//!
//! HLSL shares functions among stages, and an instruction that only one stage has may stay behind in
//! another. Each gets the meaning that GLSL gives it there.

use rustc_hash::FxHashSet;

use crate::analysis::CallGraph;
use crate::grammar::{Capability, Class, ExecutionMode, ExecutionModel, ImageOperands, Op};
use crate::ir::{Editor, Id, Inst, Module, Operand, Section, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "replace-invalid-opcode",
    "replaces derivatives, implicit levels and barriers in stages that have none",
    &[SAMPLE_BASE_LEVEL, ZERO_DERIVATIVE, DROP_BARRIER],
    replace_all,
);

const SAMPLE_BASE_LEVEL: Rewrite = Rewrite::new(
    "sample-base-level",
    "samples level 0 in a stage that cannot compute a level",
);
const ZERO_DERIVATIVE: Rewrite = Rewrite::new(
    "zero-derivative",
    "replaces a derivative or a level query by zero, in a stage that has none",
);
const DROP_BARRIER: Rewrite = Rewrite::new(
    "drop-control-barrier",
    "removes a control barrier from a stage that has none before SPIR-V 1.3",
);

fn replace_all(cx: &mut Context<'_>) -> PassResult {
    for inst in code_without(cx, has_derivatives) {
        let op = cx.op(inst);
        if let Some(explicit) = explicit_form(op) {
            cx.rewrite(SAMPLE_BASE_LEVEL, inst, |edit| {
                sample_base_level(edit, inst, explicit)
            })?;
        } else if op == Op::ImageQueryLod
            || op.info().is_some_and(|it| it.class == Class::Derivative)
        {
            cx.rewrite(ZERO_DERIVATIVE, inst, |edit| {
                let zero = edit.null(edit.result_type(inst));
                edit.replace_with(inst, zero);
            })?;
        }
    }
    for inst in code_without(cx, has_barriers) {
        if cx.op(inst) == Op::ControlBarrier {
            cx.rewrite(DROP_BARRIER, inst, |edit| edit.remove(inst))?;
        }
    }
    Ok(())
}

/// The code that entry points reach, but none for which `has` holds. A library's stage is not known.
fn code_without(module: &Module, has: fn(&Module, &ops::EntryPoint<'_>) -> bool) -> Vec<Inst> {
    if module.declares(Capability::Linkage) {
        return Vec::new();
    }
    let entries = module
        .section(Section::EntryPoints)
        .filter_map(|it| module.get(it));
    let (with, without): (Vec<ops::EntryPoint>, Vec<_>) = entries.partition(|it| has(module, it));
    let graph = CallGraph::new(module);
    let reach = |entries: Vec<ops::EntryPoint>| {
        graph.reachable_from(entries.iter().map(|it| it.entry_point))
    };
    let shared: FxHashSet<Id> = reach(with).into_iter().collect();
    let functions = reach(without).into_iter().filter(|it| !shared.contains(it));
    functions
        .flat_map(|function| module.body(function))
        .collect()
}

fn has_derivatives(module: &Module, entry: &ops::EntryPoint<'_>) -> bool {
    let mut modes = module
        .users(entry.entry_point)
        .filter_map(|it| module.get(it));
    entry.execution_model == ExecutionModel::Fragment
        || modes.any(|it: ops::ExecutionMode| {
            matches!(
                it.mode,
                ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR
            )
        })
}

fn has_barriers(module: &Module, entry: &ops::EntryPoint<'_>) -> bool {
    use ExecutionModel as Model;
    module.version() >= (1, 3)
        || !matches!(
            entry.execution_model,
            Model::Vertex | Model::TessellationEvaluation | Model::Geometry | Model::Fragment
        )
}

fn explicit_form(op: Op) -> Option<Op> {
    Some(match op {
        Op::ImageSampleImplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSampleProjImplicitLod => Op::ImageSampleProjExplicitLod,
        Op::ImageSampleProjDrefImplicitLod => Op::ImageSampleProjDrefExplicitLod,
        Op::ImageSparseSampleImplicitLod => Op::ImageSparseSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSparseSampleDrefExplicitLod,
        _ => return None,
    })
}

/// A bias and a least level go, since they apply only to a computed level.
fn sample_base_level(edit: &mut Editor<'_>, inst: Inst, explicit: Op) -> Option<()> {
    let zero = edit.float_constant(0.0);
    let sample: ops::ImageAccess = edit.get(inst)?;
    let old = sample.image_operands;
    let dropped = (ImageOperands::Bias | ImageOperands::MinLod).0;
    let mask = old.mask.0 & !dropped | ImageOperands::Lod.0;
    let head = [sample.image, sample.coordinate]
        .into_iter()
        .chain(sample.dref);
    let kept = [old.const_offset(), old.offset(), old.visible_scope()];
    let tail = [Some(zero)]
        .into_iter()
        .chain(kept)
        .flatten()
        .map(Operand::Id);
    let operands: Vec<Operand> = head
        .map(Operand::Id)
        .chain([mask.into()])
        .chain(tail)
        .collect();
    edit.replace(inst, explicit, operands);
    Some(())
}
