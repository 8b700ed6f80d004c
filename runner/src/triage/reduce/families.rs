//! The places in a module at which each kind of cut is worth trying.

use std::collections::HashMap;

use spvcheck_engine::grammar::{Decoration, Op};
use spvcheck_engine::ir::{Id, Inst, Module, Section, Type, View};

use super::cuts::Cut;
use super::structure;

/// Where each kind of cut applies. The coarse kinds come first.
pub(super) const FAMILIES: &[fn(&Module) -> Vec<Cut>] = &[
    |module| {
        if module.section(Section::EntryPoints).count() > 1 {
            removals(module, &[Section::EntryPoints])
        } else {
            Vec::new()
        }
    },
    |module| replace_results(module, |op| op == Op::FunctionCall, 0),
    |_| vec![Cut::Passes(&["--eliminate-dead-functions"])],
    |module| {
        structure::uncalled_functions(module)
            .map(Cut::Structure)
            .collect()
    },
    |module| decisions(module, 0),
    |module| decisions(module, 1),
    loops,
    |module| structure::cases(module).map(Cut::Structure).collect(),
    |module| structure::branches(module).map(Cut::Structure).collect(),
    |module| structure::returns(module).map(Cut::Structure).collect(),
    |module| {
        code(module)
            .filter(|&inst| is_statement(module, inst))
            .map(Cut::Remove)
            .collect()
    },
    |_| vec![Cut::Passes(&["--eliminate-dead-code-aggressive"])],
    |module| replace_results(module, |_| true, 1),
    |module| replace_results(module, |_| true, 0),
    aliases,
    unused,
    |module| structure::joins(module).map(Cut::Structure).collect(),
    |_| CLEAN_UPS.iter().copied().map(Cut::Passes).collect(),
    |module| {
        removals(
            module,
            &[Section::Names, Section::Processed, Section::Sources],
        )
    },
    |module| {
        module
            .section(Section::Annotations)
            .filter(|&inst| is_optional(module, inst))
            .map(Cut::Remove)
            .collect()
    },
    equal_typed_constants,
    |module| {
        structure::members(module)
            .into_iter()
            .map(Cut::Structure)
            .collect()
    },
];

const CLEAN_UPS: &[&[&str]] = &[
    &["--strip-nonsemantic"],
    &["--strip-debug"],
    &["--merge-blocks"],
    &["--simplify-cfg"],
    &[
        "--merge-callee-returns",
        "--inline-calls",
        "--eliminate-dead-functions",
    ],
    &["--private-to-local", "--promote-locals"],
    &["--eliminate-dead-members", "--eliminate-dead-code"],
    &["--remove-unused-interface-variables"],
    &["-Os"],
    &["--trim-capabilities"],
];

/// The instructions of all functions, last first, so that uses go before what they use.
fn code(module: &Module) -> impl Iterator<Item = Inst> + '_ {
    module
        .functions()
        .rev()
        .flat_map(|function| module.body(function).rev())
}

/// Whether `inst` has no result and is no part of the control flow.
fn is_statement(module: &Module, inst: Inst) -> bool {
    let is_exit = module
        .block_of(inst)
        .is_some_and(|block| inst == module.terminator(block) || inst == module.before_exit(block));
    !is_exit && module.result(inst).is_none()
}

fn removals(module: &Module, sections: &[Section]) -> Vec<Cut> {
    let insts = sections.iter().flat_map(|&section| module.section(section));
    insts
        .filter(|&inst| !module.is_used(module.result(inst)))
        .map(Cut::Remove)
        .collect()
}

fn unused(module: &Module) -> Vec<Cut> {
    let declarations = module
        .section(Section::Globals)
        .rev()
        .chain(module.section(Section::Imports));
    let is_unused =
        |&inst: &Inst| !module.result(inst).is_none() && !module.is_used(module.result(inst));
    code(module)
        .chain(declarations)
        .filter(is_unused)
        .map(Cut::Remove)
        .collect()
}

/// For each branch, its false or true way. For each switch, its default or each of its cases.
fn decisions(module: &Module, way: u64) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for branch in module
        .functions()
        .flat_map(|function| module.blocks(function))
        .map(|block| module.terminator(block))
    {
        match module.view(branch) {
            View::BranchConditional {
                if_true, if_false, ..
            } if !is_only_loop_exit(module, if way == 0 { if_true } else { if_false }) => {
                cuts.push(Cut::Decide(branch, way));
            }
            View::Switch { .. } if way == 0 => {
                let values: Vec<u64> = module
                    .switch_cases(branch)
                    .map(|(value, _)| value)
                    .collect();
                cuts.extend(
                    (0..)
                        .find(|value| !values.contains(value))
                        .map(|value| Cut::Decide(branch, value)),
                );
            }
            View::Switch { .. } => cuts.extend(
                module
                    .switch_cases(branch)
                    .map(|(value, _)| Cut::Decide(branch, value)),
            ),
            _ => {}
        }
    }
    cuts
}

/// Without its last edge to `block`, a loop would never end.
fn is_only_loop_exit(module: &Module, block: Id) -> bool {
    let ends_loop = module
        .uses(block)
        .any(|used| module.op(used.user) == Op::LoopMerge && used.operand == Some(0));
    let mut branches = module
        .users(block)
        .filter(|&user| matches!(module.op(user), Op::Branch | Op::BranchConditional));
    ends_loop && branches.nth(1).is_none()
}

fn loops(module: &Module) -> Vec<Cut> {
    let blocks = module
        .functions()
        .flat_map(|function| module.blocks(function));
    blocks
        .filter(|&block| module.continue_target(block).is_some())
        .map(Cut::LoopOnce)
        .collect()
}

fn replace_results(module: &Module, wanted: fn(Op) -> bool, bits: u64) -> Vec<Cut> {
    let can_be_constant = |&inst: &Inst| {
        let ty = module.ty(module.result_type(inst));
        wanted(module.op(inst))
            && !matches!(
                ty,
                Type::Pointer { .. }
                    | Type::Image { .. }
                    | Type::Sampler
                    | Type::SampledImage { .. }
                    | Type::Other
            )
    };
    code(module)
        .filter(can_be_constant)
        .map(|inst| Cut::Constant(inst, bits))
        .collect()
}

/// Each result with each of its operands that has the same type.
fn aliases(module: &Module) -> Vec<Cut> {
    let of = |inst: Inst| {
        let fits = move |&operand: &Id| {
            module.result_type(inst).some() == Some(module.type_of(operand))
                && module.op_of(operand) != Op::Function
        };
        module
            .id_operands(inst)
            .filter(fits)
            .map(move |operand| Cut::Alias(inst, operand))
    };
    code(module).flat_map(of).collect()
}

/// Each constant that only computes, with the first constant of its type.
fn equal_typed_constants(module: &Module) -> Vec<Cut> {
    // In other places, such as a scope or an array's length, only some values are valid.
    let computes = |user| {
        !module.result(user).is_none()
            && module.block_of(user).is_some()
            && module
                .op(user)
                .listed_operands()
                .is_some_and(|count| count <= 4)
    };
    let mut firsts = HashMap::new();
    let constants = module
        .section(Section::Globals)
        .filter(|&inst| module.is_constant(module.result(inst)));
    let pairs = constants.map(|inst| {
        (
            inst,
            *firsts
                .entry(module.result_type(inst))
                .or_insert(module.result(inst)),
        )
    });
    let is_spare = |&(inst, first): &(Inst, Id)| {
        first != module.result(inst) && module.users(module.result(inst)).all(computes)
    };
    pairs
        .filter(is_spare)
        .map(|(inst, first)| Cut::Alias(inst, first))
        .collect()
}

/// Whether a module is valid without this decoration, whatever else it holds.
fn is_optional(module: &Module, annotation: Inst) -> bool {
    let at = if module.op(annotation) == Op::MemberDecorate {
        2
    } else {
        1
    };
    matches!(module.op(annotation), Op::Decorate | Op::MemberDecorate)
        && matches!(
            module.literal(annotation, at).map(Decoration),
            Some(
                Decoration::RelaxedPrecision
                    | Decoration::NoContraction
                    | Decoration::NonUniform
                    | Decoration::NonWritable
                    | Decoration::NonReadable
                    | Decoration::Coherent
                    | Decoration::Invariant
                    | Decoration::Centroid
                    | Decoration::NoPerspective
                    | Decoration::NoSignedWrap
                    | Decoration::NoUnsignedWrap
                    | Decoration::SpecId
            )
        )
}
