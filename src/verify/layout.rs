//! Where each instruction may stand.

use super::Target;
use super::error::{Blame, Checked, ensure, fault};
use crate::analysis::Features;
use crate::grammar::{Capability, Class, DebugOp, ExtSet, Op};
use crate::ir::{Inst, Module, Section};

/// Extensions number their instructions from here. Some of them have layout rules of their own.
const FIRST_EXTENSION: Op = Op(4096);

/// The rules for the module as a whole.
pub(super) fn module(module: &Module, features: &Features, target: Target) -> Checked {
    let (version, newest) = (module.version(), target.newest);
    ensure!(
        ((1, 0)..=newest).contains(&version),
        UnsupportedVersion {
            major: version.0,
            minor: version.1,
            newest_major: newest.0,
            newest_minor: newest.1
        }
    );
    if let Some(inst) = module.misplaced() {
        return fault!(SectionOrder).at(inst);
    }
    if let Some(inst) = module.oversized() {
        return fault!(TooManyOperands).at(inst);
    }
    let models = module.section(Section::MemoryModel);
    let mut models = models.filter(|&inst| module.op(inst) == Op::MemoryModel);
    ensure!(models.next().is_some(), NoMemoryModel);
    if let Some(second) = models.next() {
        return fault!(SecondMemoryModel).at(second);
    }
    ensure!(
        module.section(Section::EntryPoints).next().is_some()
            || features.has(Capability::Linkage)
            || features.has(Capability::GraphARM),
        NoEntryPoint
    );
    let has_body = |&function: &_| module.entry_block(function).is_some();
    let mut after_definition = module.functions().skip_while(|id| !has_body(id));
    let late = after_definition.find(|id| !has_body(id));
    match late.and_then(|function| module.def(function)) {
        Some(inst) => fault!(LateDeclaration).at(inst),
        None => Ok(()),
    }
}

/// The rules for an instruction outside any function.
pub(super) fn global(module: &Module, inst: Inst, section: Section) -> Checked {
    markers_outside_functions(module, inst)?;
    let op = module.op(inst);
    let is_allowed = match module.ext_inst(inst) {
        Some((set, number)) if set.is_debug_info() => {
            section == Section::Globals && !is_local_debug(set, number)
        }
        Some((set, _)) => set.is_non_semantic(),
        None if op == Op::Undef || op == Op::Variable => section == Section::Globals,
        None => is_declaration(op) || op >= FIRST_EXTENSION,
    };
    match is_allowed {
        true => Ok(()),
        false => fault!(OutsideFunction).at(inst),
    }
}

fn markers_outside_functions(module: &Module, inst: Inst) -> Checked {
    let mut markers = module.leading_markers(inst);
    match markers.find(|&marker| module.op(marker) == Op::ExtInst) {
        Some(marker) => fault!(LocationOutsideFunction).at(marker),
        None => Ok(()),
    }
}

/// Whether `op` belongs before the functions, and nowhere else.
fn is_declaration(op: Op) -> bool {
    op != Op::Function && Section::of(op) != Section::Globals
        || op.info().is_some_and(|info| {
            matches!(info.class, Class::TypeDeclaration | Class::ConstantCreation)
        })
}

/// Whether this instruction of a debug set belongs in a function.
fn is_local_debug(set: ExtSet, number: u32) -> bool {
    match DebugOp(number) {
        DebugOp::DebugScope
        | DebugOp::DebugNoScope
        | DebugOp::DebugDeclare
        | DebugOp::DebugValue => true,
        DebugOp::DebugFunctionDefinition => set == ExtSet::ShaderDebugInfo,
        _ => false,
    }
}

/// The rules for what the `OpFunction` `function` holds.
pub(super) fn function(module: &Module, function: Inst) -> Checked {
    markers_outside_functions(module, function)?;
    let mut opening = Op::Variable;
    for inst in module.children(function) {
        match module.op(inst) {
            Op::Label => block(module, inst, std::mem::replace(&mut opening, Op::Phi))?,
            Op::FunctionParameter if opening == Op::Variable => {}
            Op::FunctionEnd => {}
            _ if module.ext_inst(inst).is_some_and(|(set, number)| {
                set.is_debug_info() && is_local_debug(set, number)
            }) => {}
            _ => return fault!(BetweenBlocks).at(inst),
        }
    }
    Ok(())
}

/// `opening` is what may begin the block: variables or phis.
fn block(module: &Module, label: Inst, opening: Op) -> Checked {
    let mut opening = Some(opening);
    for inst in module.children(label) {
        in_block(module, inst, &mut opening).at(inst)?;
    }
    Ok(())
}

fn in_block(module: &Module, inst: Inst, opening: &mut Option<Op>) -> Checked {
    let set_of = |inst| module.ext_inst(inst).map(|(set, _)| set);
    if opening.is_some()
        && (module.leading_markers(inst))
            .any(|marker| set_of(marker) == Some(ExtSet::ShaderDebugInfo))
    {
        *opening = None;
    }
    match module.op(inst) {
        Op::Phi => ensure!(*opening == Some(Op::Phi), MisplacedPhi),
        Op::Variable | Op::UntypedVariableKHR => {
            ensure!(*opening == Some(Op::Variable), MisplacedVariable)
        }
        Op::FunctionParameter => return fault!(MisplacedParameter),
        Op::SelectionMerge => precedes(module, inst, Op::Switch)?,
        Op::LoopMerge => precedes(module, inst, Op::Branch)?,
        op => {
            let debug = module.ext_inst(inst).filter(|(set, _)| set.is_debug_info());
            ensure!(
                !is_declaration(op)
                    && debug.is_none_or(|(set, number)| is_local_debug(set, number)),
                InsideFunction
            );
            // The older debug sets may stand among phis and variables.
            if debug.is_none_or(|(set, _)| set == ExtSet::ShaderDebugInfo) {
                *opening = None;
            }
        }
    }
    Ok(())
}

/// Requires that `OpBranchConditional` or `other` directly follows `merge`.
fn precedes(module: &Module, merge: Inst, other: Op) -> Checked {
    let suits = |next| {
        // Once a module is edited, no line is written after a merge.
        let is_direct = module.clock() != 0 || module.leading_markers(next).next().is_none();
        is_direct && [Op::BranchConditional, other].contains(&module.op(next))
    };
    ensure!(
        module.next(merge).is_some_and(suits),
        MisplacedMerge { branch: other }
    );
    Ok(())
}
