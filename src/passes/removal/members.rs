//! Removing the members of structs that no instruction reads or writes.
//!
//! Members keep their `Offset`, so the layout of a buffer does not change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

use crate::grammar::{Capability, Decoration, Op, StorageClass};
use crate::ir::{Editor, Id, IdSet, Inst, Module, Operand, Section, Type, Use, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const REMOVE_MEMBERS: Rewrite = Rewrite::new(
    "remove-dead-members",
    "removes the unused members of a struct",
);

/// An operand that selects a member of a struct.
struct MemberSelection {
    inst: Inst,
    operand: usize,
    member: u32,
    /// An insert alone does not make a member live.
    is_insert: bool,
}

#[derive(Default)]
struct MemberUses {
    selections: BTreeMap<Id, Vec<MemberSelection>>,
    /// Types that are used as a whole, with all that they hold.
    whole: IdSet,
}

pub(super) fn eliminate_dead_members(cx: &mut Context<'_>) -> PassResult {
    // Without explicit offsets, as in a kernel, a member's place depends on those before it.
    if cx.features().has(Capability::Kernel) {
        return Ok(());
    }
    let mut uses = MemberUses::default();
    cx.instructions().for_each(|inst| uses.note(cx, inst));
    let structs: Vec<Inst> = cx
        .section(Section::Globals)
        .filter(|&inst| cx.op(inst) == Op::TypeStruct)
        .collect();
    for declaration in structs {
        let ty = cx.result(declaration);
        let selections = uses.selections.remove(&ty).unwrap_or_default();
        let mut live = vec![uses.whole[ty]; cx.operand_count(declaration)];
        for selection in selections.iter().filter(|selection| !selection.is_insert) {
            live[selection.member as usize] = true;
        }
        if live.contains(&false) {
            cx.rewrite(REMOVE_MEMBERS, declaration, |edit| {
                remove_members(edit, declaration, &live, &selections)
            })?;
        }
    }
    Ok(())
}

impl MemberUses {
    fn note(&mut self, module: &Module, inst: Inst) {
        let op = module.operation(inst);
        let pointee = |pointer| module.pointee(pointer).unwrap_or(Id::NONE);
        match op {
            _ if let Some(ops::AnyAccessChain {
                base,
                base_type: None,
                ..
            }) = module.get_operation(inst) =>
            {
                let indices = module.positions(inst, ops::AnyAccessChain::indices);
                self.follow(module, inst, pointee(base), indices)
            }
            _ if let Some(ops::ArrayLength { structure, .. }) = module.get(inst) => {
                let member = module.positions(inst, ops::ArrayLength::array_member);
                self.follow(module, inst, pointee(structure), member)
            }
            _ if let Some(ops::CompositeExtract { composite, .. }) = module.get_operation(inst) => {
                let indices = module.positions(inst, ops::CompositeExtract::indices);
                self.follow(module, inst, module.type_of(composite), indices)
            }
            _ if let Some(ops::CompositeInsert { composite, .. }) = module.get_operation(inst) => {
                let indices = module.positions(inst, ops::CompositeInsert::indices);
                self.follow(module, inst, module.type_of(composite), indices)
            }
            Op::Load if module.is_volatile(inst) => {
                self.use_whole(module, module.result_type(inst))
            }
            Op::Load
            | Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite => {}
            Op::ConstantNull
            | Op::Undef
            | Op::EntryPoint
            | Op::FunctionParameter
            | Op::FunctionCall => {}
            Op::TypePointer | Op::Variable => self.note_memory(module, inst),
            Op::Function
                if !module.has_decoration(module.result(inst), Decoration::LinkageAttributes) => {}
            _ if op.is_type()
                || Section::of(op) < Section::Globals
                || module.debug_op(inst).is_some() => {}
            _ => {
                for id in module.id_operands(inst).chain([module.result(inst)]) {
                    let is_type = module.op_of(id).is_type();
                    self.use_whole(module, if is_type { id } else { module.type_of(id) });
                }
            }
        }
    }

    /// Keeps whole the memory that something else reads, or whose layout is implied.
    fn note_memory(&mut self, module: &Module, inst: Inst) {
        let id = module.result(inst);
        let pointer = if module.op(inst) == Op::Variable {
            module.result_type(inst)
        } else {
            id
        };
        let Type::Pointer { storage, pointee } = module.ty(pointer) else {
            return;
        };
        let element = module
            .member_type(pointee, 0)
            .filter(|_| module.op_of(pointee) != Op::TypeStruct);
        let is_ours = match storage {
            StorageClass::Uniform => {
                !module.has_decoration(element.unwrap_or(pointee), Decoration::BufferBlock)
            }
            StorageClass::Function
            | StorageClass::Private
            | StorageClass::PushConstant
            | StorageClass::Workgroup => true,
            _ => false,
        };
        if !is_ours || module.has_decoration(id, Decoration::LinkageAttributes) {
            self.use_whole(module, pointee);
        }
    }

    /// Notes the members that the operands of `inst` at `indices` select in `ty`.
    fn follow(&mut self, module: &Module, inst: Inst, mut ty: Id, indices: Range<usize>) {
        let is_insert = module.operation(inst) == Op::CompositeInsert;
        for (operand, index) in indices
            .clone()
            .zip(module.operands(inst).skip(indices.start))
        {
            let member = match index {
                Operand::Id(id) => module.constant_index(id),
                Operand::Literal(index) => Some(index),
            };
            let next = module.member_type(ty, member.unwrap_or(0));
            if module.op_of(ty) == Op::TypeStruct {
                match member.filter(|_| next.is_some()) {
                    Some(member) => self
                        .selections
                        .entry(ty)
                        .or_default()
                        .push(MemberSelection {
                            inst,
                            operand,
                            member,
                            is_insert,
                        }),
                    None => self.use_whole(module, ty),
                }
            }
            ty = next.unwrap_or(Id::NONE);
        }
    }

    fn use_whole(&mut self, module: &Module, ty: Id) {
        let mut pending = SmallVec::<[Id; 8]>::from_slice(&[ty]);
        while let Some(ty) = pending.pop() {
            if let Some(declaration) = module
                .def(ty)
                .filter(|&def| module.op(def).is_type() && self.whole.insert(ty))
            {
                pending.extend(module.id_operands(declaration));
            }
        }
    }
}

fn remove_members(
    edit: &mut Editor<'_>,
    declaration: Inst,
    live: &[bool],
    selections: &[MemberSelection],
) {
    let ty = edit.result(declaration);
    let mut count = 0..;
    let numbers: Vec<Option<u32>> = live
        .iter()
        .map(|&live| if live { count.next() } else { None })
        .collect();
    let renumber = |member: u32| numbers.get(member as usize).copied().flatten();

    for selection in selections {
        let &MemberSelection {
            inst,
            operand,
            member,
            ..
        } = selection;
        let index = edit.operands(inst).nth(operand);
        match (renumber(member), index) {
            _ if !edit.is_live(inst) => {}
            (Some(new), _) if new == member => {}
            (Some(new), Some(Operand::Id(_))) => {
                let constant = edit.uint_constant(new);
                edit.set_id(inst, operand, constant);
            }
            (Some(new), _) => edit.set_literal(inst, operand, new),
            (None, _) => {
                if let Some(ops::CompositeInsert { composite, .. }) = edit.get_operation(inst) {
                    edit.replace_with(inst, composite);
                }
            }
        }
    }

    let lists_members = |&user: &Inst| {
        edit.result_type(user) == ty && edit.get::<ops::AnyComposite>(user).is_some()
    };
    for inst in edit
        .users(ty)
        .filter(lists_members)
        .chain([declaration])
        .collect::<Vec<_>>()
    {
        let parts = edit.id_operands(inst).zip(live);
        let kept: Vec<Id> = parts
            .filter_map(|(part, live)| live.then_some(part))
            .collect();
        edit.replace(inst, edit.op(inst), kept);
    }

    // From the back, so that taking a target out of a group leaves the places of the others.
    let mut annotations: Vec<(Inst, usize)> = edit
        .weak_uses(ty)
        .filter_map(|used| Some((used.user, member_operand(edit, used)?)))
        .collect();
    annotations.sort_unstable_by_key(|&place| Reverse(place));
    for (inst, at) in annotations {
        let has_other_targets = matches!(edit.get(inst), Some(ops::GroupMemberDecorate { targets, .. }) if targets.id_literal_pairs().count() > 1);
        match edit.literal(inst, at).and_then(renumber) {
            Some(new) => edit.set_literal(inst, at, new),
            None if has_other_targets => edit.remove_operands(inst, at - 1..at + 1),
            None => edit.remove(inst),
        }
    }
}

/// Where a name or a decoration that mentions a struct says which member it means.
fn member_operand(module: &Module, used: Use) -> Option<usize> {
    match module.op(used.user) {
        Op::MemberName => module.position(used.user, ops::MemberName::member),
        // It lists each struct with a member after it.
        Op::GroupMemberDecorate => Some(used.operand? + 1),
        _ => module.position(used.user, ops::AnyDecorate::member),
    }
}
