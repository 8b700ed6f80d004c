//! Cuts that take out one function, case, block or member, where a whole pass would also take the fault.

use spvcheck_engine::analysis::chain_steps;
use spvcheck_engine::grammar::Op;
use spvcheck_engine::ir::{Editor, Id, Inst, Module, NO_OPERANDS, Section, Type, ops};

#[derive(Clone, Copy, Debug)]
pub(super) enum StructureCut {
    RemoveFunction(Id),
    /// Removes the case with this value from the switch that ends a block.
    RemoveCase(Id, u64),
    /// Ends the first block with a plain branch to the second, which is one of its successors.
    Straighten(Id, Id),
    /// Ends a block with a return.
    ReturnFrom(Id),
    /// Joins a block with its only successor.
    Join(Id),
    RemoveMember(Id, u32),
}

fn blocks(module: &Module) -> impl Iterator<Item = Id> + '_ {
    (module.functions().rev()).flat_map(|function| module.blocks(function).rev())
}

pub(super) fn uncalled_functions(module: &Module) -> impl Iterator<Item = StructureCut> + '_ {
    let entries: Vec<Id> = module.entry_functions().collect();
    let is_spare = move |function: &Id| !module.is_used(*function) && !entries.contains(function);
    module
        .functions()
        .filter(is_spare)
        .map(StructureCut::RemoveFunction)
}

pub(super) fn cases(module: &Module) -> impl Iterator<Item = StructureCut> + '_ {
    blocks(module).flat_map(|block| {
        let cases = module.switch_cases(module.terminator(block));
        cases.map(move |(value, _)| StructureCut::RemoveCase(block, value))
    })
}

pub(super) fn branches(module: &Module) -> impl Iterator<Item = StructureCut> + '_ {
    let headers = blocks(module).filter(|&block| module.merge_block(block).is_some());
    let selections = headers.filter(|&block| module.continue_target(block).is_none());
    selections.flat_map(|block| {
        module
            .successors(block)
            .map(move |to| StructureCut::Straighten(block, to))
    })
}

pub(super) fn returns(module: &Module) -> impl Iterator<Item = StructureCut> + '_ {
    let is_void = |function: &Id| module.op_of(module.type_of(*function)) == Op::TypeVoid;
    let blocks = module
        .functions()
        .filter(is_void)
        .flat_map(|it| module.blocks(it));
    let leading_on = blocks.filter(|&block| module.successors(block).next().is_some());
    leading_on.map(StructureCut::ReturnFrom)
}

pub(super) fn joins(module: &Module) -> impl Iterator<Item = StructureCut> + '_ {
    blocks(module)
        .filter(|&block| sole_successor(module, block).is_some())
        .map(StructureCut::Join)
}

/// The block that only the plain branch at the end of `block` mentions, phis aside.
fn sole_successor(module: &Module, block: Id) -> Option<Id> {
    let branch = module.terminator(block);
    let ops::Branch { target_label, .. } = module.get(branch)?;
    let is_sole =
        (module.users(target_label)).all(|user| user == branch || module.op(user) == Op::Phi);
    let has_phis = module.phis(target_label).next().is_some();
    (is_sole && !has_phis && module.merge_block(block).is_none() && target_label != block)
        .then_some(target_label)
}

/// The members that no access chain selects, of the structs that are only ever pointed into. The last comes first.
pub(super) fn members(module: &Module) -> Vec<StructureCut> {
    let mut cuts = Vec::new();
    for ty in module
        .section(Section::Globals)
        .map(|inst| module.result(inst))
    {
        let Type::Struct { members } = module.ty(ty) else {
            continue;
        };
        if module
            .users(ty)
            .all(|user| module.op(user) == Op::TypePointer)
        {
            let used: Vec<u32> = selections(module, ty).map(|found| found.2).collect();
            let unused = (0..members.len() as u32)
                .rev()
                .filter(|it| !used.contains(it));
            cuts.extend(unused.map(|member| StructureCut::RemoveMember(ty, member)));
        }
    }
    cuts
}

/// Each access chain that starts at a `ty`, with its first index and the member that this selects.
fn selections(module: &Module, ty: Id) -> impl Iterator<Item = (Inst, Id, u32)> + '_ {
    let code = module
        .functions()
        .flat_map(|function| module.body(function));
    code.filter_map(move |inst| {
        let step = chain_steps(module, inst)
            .into_iter()
            .next()
            .filter(|step| step.composite == ty)?;
        Some((inst, step.index, module.constant_index(step.index)?))
    })
}

impl StructureCut {
    /// Whether it may leave blocks that nothing leads to.
    pub(super) fn strands_blocks(self) -> bool {
        matches!(
            self,
            Self::RemoveCase(..) | Self::Straighten(..) | Self::ReturnFrom(_)
        )
    }

    pub(super) fn make(self, edit: &mut Editor<'_>) {
        match self {
            Self::RemoveFunction(function) => edit
                .def(function)
                .into_iter()
                .for_each(|it| edit.remove(it)),
            Self::RemoveCase(block, value) => {
                reroute(edit, block, |edit| remove_case(edit, block, value))
            }
            Self::Straighten(block, target) if edit.successors(block).any(|it| it == target) => {
                reroute(edit, block, |edit| {
                    edit.set_exit(block, Op::Branch, [target])
                })
            }
            Self::Straighten(..) => {}
            Self::ReturnFrom(block) => reroute(edit, block, |edit| {
                edit.set_exit(block, Op::Return, NO_OPERANDS)
            }),
            Self::Join(block) => {
                if let Some(next) = edit.def(block).and_then(|_| sole_successor(edit, block)) {
                    edit.remove(edit.terminator(block));
                    edit.join_blocks(block, next);
                }
            }
            Self::RemoveMember(ty, member) => remove_member(edit, ty, member),
        }
    }
}

/// Makes a `change` to how `block` ends, and takes it out of the phis that it no longer leads to.
fn reroute(edit: &mut Editor<'_>, block: Id, change: impl FnOnce(&mut Editor<'_>)) {
    let before: Vec<Id> = edit.successors(block).collect();
    change(edit);
    for target in before {
        if edit.successors(block).all(|it| it != target) {
            edit.remove_phi_inputs(target, block);
        }
    }
}

fn remove_case(edit: &mut Editor<'_>, block: Id, value: u64) {
    let switch = edit.terminator(block);
    let cases: Vec<u64> = edit.switch_cases(switch).map(|case| case.0).collect();
    if let Some(index) = cases.iter().position(|&it| it == value) {
        let width = (edit.operand_count(switch) - 2) / cases.len();
        edit.remove_operands(switch, 2 + index * width..2 + (index + 1) * width);
    }
}

fn remove_member(edit: &mut Editor<'_>, ty: Id, member: u32) {
    let Some(declaration) = edit.def(ty).filter(|&it| edit.operand_count(it) > 1) else {
        return;
    };
    for (chain, index, later) in selections(edit, ty).collect::<Vec<_>>() {
        if later > member {
            let old: ops::AnyAccessChain = edit.get(chain).expect("only chains have steps");
            let mut indices: Vec<Id> = old.indices.iter().collect();
            indices[0] = edit.constant(edit.type_of(index), (later - 1).into());
            edit.set_all(chain, ops::AnyAccessChain::indices, indices);
        }
    }
    let annotations = edit
        .section(Section::Names)
        .chain(edit.section(Section::Annotations));
    for inst in annotations.collect::<Vec<_>>() {
        let field = match (edit.get(inst), edit.get(inst)) {
            (Some(ops::MemberName { ty: of, member, .. }), _) if of == ty => {
                (ops::MemberName::member, member)
            }
            (
                _,
                Some(ops::MemberDecorate {
                    structure_type,
                    member,
                    ..
                }),
            ) if structure_type == ty => (ops::MemberDecorate::member, member),
            _ => continue,
        };
        match field.1.cmp(&member) {
            std::cmp::Ordering::Less => {}
            std::cmp::Ordering::Equal => edit.remove(inst),
            std::cmp::Ordering::Greater => edit.set(inst, field.0, field.1 - 1),
        }
    }
    edit.remove_operands(declaration, member as usize..member as usize + 1);
}
