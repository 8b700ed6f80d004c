//! The ways to make a module smaller. Any of them may make it invalid; the verifier sorts those out.

use spvcheck_engine::grammar::Op;
use spvcheck_engine::ir::{At, Editor, Id, Inst, Module, Type, View};

use super::defined;
use super::passes::run_passes;
use super::structure::StructureCut;

#[derive(Clone, Copy, Debug)]
pub(super) enum Cut {
    /// Runs these passes of ours.
    Passes(&'static [&'static str]),
    Remove(Inst),
    /// Makes a branch or switch go one way: the condition or selector becomes this constant.
    Decide(Inst, u64),
    /// Makes the loop of this header end after its first trip.
    LoopOnce(Id),
    /// Replaces a result by a constant that has these bits in each component.
    Constant(Inst, u64),
    /// Replaces a result by another value.
    Alias(Inst, Id),
    Structure(StructureCut),
}

/// `module` with `cuts` made, and no more undefined values than it had.
pub(super) fn apply(module: &Module, cuts: &[Cut]) -> Option<Module> {
    let mut smaller = module.clone();
    let mut passes: Vec<&str> = Vec::new();
    smaller.edit(|edit| cuts.iter().for_each(|&cut| make(edit, cut)));
    for cut in cuts {
        match cut {
            Cut::Passes(flags) => passes.extend(*flags),
            Cut::Decide(..) if passes.is_empty() => passes.push("--eliminate-dead-branches"),
            Cut::LoopOnce(_) if passes.is_empty() => passes.push("--simplify-cfg"),
            Cut::Structure(cut) if cut.strands_blocks() && passes.is_empty() => {
                passes.push("--cfg-cleanup")
            }
            _ => {}
        }
    }
    run_passes(&mut smaller, &passes)?;
    defined::keep_defined(module, &mut smaller);
    Some(smaller)
}

fn make(edit: &mut Editor<'_>, cut: Cut) {
    match cut {
        Cut::Passes(_) => {}
        Cut::Remove(inst) => {
            if let View::Store { pointer, .. } = edit.view(inst) {
                defined::initialize_aggregate(edit, pointer);
            }
            edit.remove(inst);
        }
        Cut::Decide(branch, bits) => {
            let constant = edit.constant(edit.type_of(edit.id(branch, 0)), bits);
            edit.set_id(branch, 0, constant);
        }
        Cut::LoopOnce(header) => loop_once(edit, header),
        Cut::Constant(inst, bits) if edit.is_used(edit.result(inst)) => {
            let constant = filled(edit, edit.result_type(inst), bits);
            edit.replace_with(inst, constant);
        }
        Cut::Constant(inst, _) => edit.remove(inst),
        Cut::Alias(inst, value) if edit.def(value).is_some() => edit.replace_with(inst, value),
        Cut::Alias(..) => {}
        Cut::Structure(cut) => cut.make(edit),
    }
}

/// A constant of `ty`: the number `value` where that is simple, and otherwise null.
fn filled(edit: &mut Editor<'_>, ty: Id, value: u64) -> Id {
    match edit.ty(ty) {
        Type::Bool | Type::Int { .. } => edit.constant(ty, value),
        Type::Float { width: 32 } => edit.constant(ty, (value as f32).to_bits().into()),
        _ => edit.null(ty),
    }
}

fn loop_once(edit: &mut Editor<'_>, header: Id) {
    let (Some(merge), Some(latch)) = (edit.merge_block(header), latch(edit, header)) else {
        return;
    };
    if !edit.successors(latch).any(|next| next == merge) {
        for phi in edit.phis(merge).collect::<Vec<_>>() {
            let zero = filled(edit, edit.result_type(phi), 0);
            edit.push_operands(phi, [zero, latch]);
        }
    }
    let never = edit.bool_constant(false);
    let back_edge = edit.terminator(latch);
    edit.add(
        At::Before(back_edge),
        Op::BranchConditional,
        [never, header, merge],
    );
    edit.remove(back_edge);
}

/// The block with the back edge: the last one that branches to `header`.
fn latch(module: &Module, header: Id) -> Option<Id> {
    let function = module.function_of(module.def(header)?)?;
    module
        .blocks(function)
        .rfind(|&block| module.successors(block).any(|next| next == header))
}
