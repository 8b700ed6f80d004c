//! Keeping undefined values out of a candidate. They would allow any result, and so hide a wrong one.

use spvcheck_engine::grammar::{Op, StorageClass};
use spvcheck_engine::ir::{Editor, Id, Inst, Module, Type, View};

use super::passes::run_passes;

/// Gives `candidate` nulls for the undefined values that `original` did not have.
pub(super) fn keep_defined(original: &Module, candidate: &mut Module) {
    let is_new_undef = |&inst: &Inst| {
        candidate.op(inst) == Op::Undef && original.def(candidate.result(inst)).is_none()
    };
    let undefs: Vec<Inst> = candidate.instructions().filter(is_new_undef).collect();
    candidate.edit(|edit| {
        undefs
            .into_iter()
            .for_each(|undef| edit.replace(undef, Op::ConstantNull, [0u32; 0]))
    });

    let reads = uninitialized_reads(candidate);
    if reads > 0 && reads > uninitialized_reads(original) {
        let variables: Vec<Inst> = candidate
            .instructions()
            .filter(|&inst| candidate.op(inst) == Op::Variable)
            .collect();
        candidate.edit(|edit| {
            variables
                .into_iter()
                .for_each(|variable| initialize(edit, variable))
        });
    }
}

/// How many uses of `OpUndef` there are once the variables have become values.
fn uninitialized_reads(module: &Module) -> usize {
    let mut promoted = module.clone();
    run_passes(&mut promoted, &["--private-to-local", "--ssa-rewrite"]);
    let undefs = promoted
        .instructions()
        .filter(|&inst| promoted.op(inst) == Op::Undef);
    undefs
        .map(|undef| promoted.uses(promoted.result(undef)).count())
        .sum()
}

/// Initializes the variable that `pointer` is a part of. Reads of parts escape [`keep_defined`].
pub(super) fn initialize_aggregate(edit: &mut Editor<'_>, pointer: Id) {
    let base = |&id: &Id| match edit.view_of(id) {
        View::AccessChain { base, .. } => Some(base),
        _ => None,
    };
    let root = std::iter::successors(Some(pointer), base)
        .last()
        .unwrap_or(pointer);
    let is_read_in_parts = edit
        .users(root)
        .any(|user| !matches!(edit.op(user), Op::Load | Op::Store));
    if let Some(variable) = edit.def(root).filter(|_| is_read_in_parts) {
        initialize(edit, variable);
    }
}

fn initialize(edit: &mut Editor<'_>, variable: Inst) {
    if let View::Variable {
        storage: StorageClass::Function | StorageClass::Private,
        initializer: None,
    } = edit.view(variable)
        && let Some(ty) = edit.pointee(edit.result(variable))
        && !matches!(
            edit.ty(ty),
            Type::Pointer { .. }
                | Type::Image { .. }
                | Type::Sampler
                | Type::SampledImage { .. }
                | Type::Other
        )
    {
        let null = edit.null(ty);
        edit.push_operands(variable, [null]);
    }
}
