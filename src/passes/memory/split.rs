//! Splitting local structs and arrays into one variable for each member that is used.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::accesses::{
    Access, Accesses, Role, has_at_most, initializer, is_aggregate, locals, stored_value,
};
use super::debug::{self, Prologue};
use crate::analysis::is_literal_layout;
use crate::grammar::{Decoration, MemoryAccess, Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Type, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const SPLIT: Rewrite = Rewrite::new(
    "split-local",
    "gives each used member of a local struct or array its own variable",
);

/// The most members that `--scalar-replacement` splits unless told otherwise.
const DEFAULT_LIMIT: u64 = 100;

/// A variable that is handled whole stays so if it has more parts than this, at all levels together.
const MAX_WHOLE_PARTS: u64 = 4096;

/// When splitting for size, one with more members than this costs less in inserts and extracts.
const MAX_COPIED_MEMBERS: u64 = 64;

/// Which variables are split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Candidates {
    /// All that have at most this many members.
    UpTo(u64),
    /// Those with a member that is accessed by itself.
    Indexed,
}

/// `--scalar-replacement[=N]`.
pub(super) fn scalar_replacement(cx: &mut Context<'_>, function: Id) -> PassResult {
    let limit = match cx.argument().map(|limit| limit as u64) {
        None => DEFAULT_LIMIT,
        Some(0) => u64::MAX,
        Some(limit) => limit,
    };
    run(cx, function, Candidates::UpTo(limit))
}

/// Splits the locals whose members are accessed one by one.
pub(super) fn split_indexed(cx: &mut Context<'_>, function: Id) -> PassResult {
    run(cx, function, Candidates::Indexed)
}

fn run(cx: &mut Context<'_>, function: Id, candidates: Candidates) -> PassResult {
    let mut queue = VecDeque::from(locals(cx, function));
    let mut prologue = Prologue::new(cx, function);
    let mut accesses = Accesses::default();
    while let Some(variable) = queue.pop_front() {
        if let Some(split) = Split::plan(cx, &mut accesses, variable, candidates) {
            cx.check_growth(split.growth())?;
            let parts = cx.rewrite(SPLIT, split.inst, |edit| split.apply(edit, &mut prologue))?;
            queue.extend(parts.into_iter().flatten().map(|part| part.variable));
        }
    }
    Ok(())
}

/// A member with a variable of its own.
#[derive(Clone, Copy, Debug)]
struct MemberVariable {
    index: u32,
    ty: Id,
    variable: Id,
}

fn find(parts: &[MemberVariable], index: u32) -> Option<MemberVariable> {
    let place = parts.binary_search_by_key(&index, |part| part.index).ok()?;
    Some(parts[place])
}

struct Split<'a> {
    variable: Id,
    inst: Inst,
    ty: Id,
    candidates: Candidates,
    /// The uses of the variable's own id.
    uses: &'a [Access],
    records: debug::Records,
    /// The members that something may read or point to, in rising order.
    used: Vec<u32>,
}

impl<'a> Split<'a> {
    fn plan(
        module: &Module,
        accesses: &'a mut Accesses,
        variable: Id,
        candidates: Candidates,
    ) -> Option<Split<'a>> {
        let ty = module
            .pointee(variable)
            .filter(|&ty| is_aggregate(module, ty))?;
        let count = module.member_count(ty).filter(|&count| count > 0)?;
        let accesses = accesses.of(module, variable)?;
        let uses = &accesses[..accesses.partition_point(Access::is_direct)];
        let records = debug::records(module, variable);
        let is_used_whole = uses.iter().any(|access| access.role != Role::Derive);
        let is_worthwhile = match candidates {
            Candidates::UpTo(limit) => {
                count <= limit && (!is_used_whole || has_at_most(module, ty, MAX_WHOLE_PARTS))
            }
            Candidates::Indexed => {
                uses.iter().any(|access| access.role == Role::Derive)
                    && (!is_used_whole || count <= MAX_COPIED_MEMBERS)
            }
        };
        if !is_worthwhile
            || !decorations_allow(module, variable, ty)
            || !has_divisible_initializer(module, variable)
        {
            return None;
        }
        let mut used = Vec::new();
        // A debugger can show any member.
        let mut uses_all = !records.is_empty() && has_at_most(module, ty, MAX_WHOLE_PARTS);
        for access in uses {
            match module.view(access.inst) {
                View::AccessChain { indices, .. } => {
                    used.push(module.constant_step(ty, indices.get(0)?)?.0)
                }
                View::Load { .. } => {
                    for user in module.users(module.result(access.inst)) {
                        match module.view(user) {
                            View::CompositeExtract {
                                indices: &[index, ..],
                                ..
                            } if u64::from(index) < count => used.push(index),
                            _ => uses_all = true,
                        }
                    }
                }
                View::Store { .. } => {}
                _ => return None,
            }
        }
        if uses_all {
            used = (0..count as u32).collect();
        }
        used.sort_unstable();
        used.dedup();
        Some(Split {
            variable,
            inst: module.def(variable)?,
            ty,
            candidates,
            uses,
            records,
            used,
        })
    }

    /// At most how many instructions it adds to the function.
    fn growth(&self) -> u64 {
        let whole = self
            .uses
            .iter()
            .filter(|access| access.role != Role::Derive)
            .count();
        (self.used.len() * (1 + 2 * whole + self.records.len())) as u64
    }

    fn apply(&self, edit: &mut Editor<'_>, prologue: &mut Prologue) -> Vec<MemberVariable> {
        let parts: Vec<MemberVariable> = self
            .used
            .iter()
            .map(|&index| self.add_part(edit, prologue.entry, index))
            .collect();
        if self.candidates != Candidates::Indexed {
            self.declare_placeholders(edit, &parts);
        }
        for access in self.uses {
            match access.role {
                Role::Load => self.split_load(edit, access.inst, &parts),
                Role::Store => self.split_store(edit, access.inst, &parts),
                _ => shorten_chain(edit, access.inst, &parts),
            }
        }
        for &record in &self.records {
            for part in &parts {
                let at = if debug::is_declare(edit, record) {
                    prologue.end(edit)
                } else {
                    At::Before(record)
                };
                debug::add_part(edit, at, record, part.variable, part.index);
            }
        }
        prologue.remove(edit, self.inst);
        parts
    }

    fn member_type(&self, module: &Module, index: u32) -> Id {
        module.member_type(self.ty, index).unwrap_or(Id::NONE)
    }

    fn add_part(&self, edit: &mut Editor<'_>, entry: Id, index: u32) -> MemberVariable {
        let ty = self.member_type(edit, index);
        let pointer = edit.pointer_type(StorageClass::Function, ty);
        let initial = initializer(edit, self.variable)
            .and_then(|whole| self.initial_part(edit, whole, index));
        let operands = [Operand::Literal(StorageClass::Function.0)]
            .into_iter()
            .chain(initial.map(Operand::Id));
        let variable = edit.fresh_id();
        let inst = edit.insert(At::Start(entry), Op::Variable, pointer, variable, operands);
        edit.set_location(inst, edit.location(self.inst));
        edit.copy_decorations(self.variable, variable, holds_for_members);
        if edit
            .member_decoration(self.ty, index, Decoration::RelaxedPrecision)
            .is_some()
            && !edit.has_decoration(variable, Decoration::RelaxedPrecision)
        {
            edit.decorate(variable, Decoration::RelaxedPrecision, &[]);
        }
        MemberVariable {
            index,
            ty,
            variable,
        }
    }

    fn initial_part(&self, edit: &mut Editor<'_>, whole: Id, index: u32) -> Option<Id> {
        let ty = self.member_type(edit, index);
        let part = match edit.op_of(whole) {
            Op::ConstantNull => edit.null(ty),
            Op::SpecConstantComposite | Op::SpecConstantOp => {
                let extract = Operand::Literal(Op::CompositeExtract.0.into());
                edit.declare(
                    Op::SpecConstantOp,
                    ty,
                    [extract, whole.into(), index.into()],
                )
            }
            _ => listed_part(edit, whole, index)?,
        };
        (edit.op_of(part) != Op::Undef).then_some(part)
    }

    /// Declares the `OpUndef` that stands for each member without a variable, as spirv-opt does.
    fn declare_placeholders(&self, edit: &mut Editor<'_>, parts: &[MemberVariable]) {
        let count = edit.member_count(self.ty).unwrap_or(0);
        // Elements share a type, so the first gap is enough.
        let searched = match edit.ty(self.ty) {
            Type::Array { .. } => count.min(parts.len() as u64 + 1),
            _ => count,
        };
        for index in (0..searched as u32).filter(|&index| find(parts, index).is_none()) {
            edit.undef(self.member_type(edit, index));
        }
    }

    fn split_load(&self, edit: &mut Editor<'_>, load: Inst, parts: &[MemberVariable]) {
        let count = edit.member_count(self.ty).unwrap_or(0) as u32;
        let mut members: SmallVec<[Id; 8]> = SmallVec::new();
        for index in (0..count).rev() {
            members.push(match find(parts, index) {
                Some(part) => {
                    let operands = [part.variable.into()].into_iter().chain(hints(
                        edit,
                        load,
                        ops::Load::memory_access,
                        index,
                    ));
                    edit.add_value(At::Before(load), Op::Load, part.ty, operands)
                }
                None => edit.undef(self.member_type(edit, index)),
            });
        }
        edit.replace(load, Op::CompositeConstruct, members.into_iter().rev());
    }

    fn split_store(&self, edit: &mut Editor<'_>, store: Inst, parts: &[MemberVariable]) {
        let (whole, at) = (stored_value(edit, store), At::Before(store));
        for part in parts {
            let listed = listed_part(edit, whole, part.index)
                .filter(|_| self.candidates == Candidates::Indexed);
            let value = listed.unwrap_or_else(|| {
                edit.add_value(
                    at,
                    Op::CompositeExtract,
                    part.ty,
                    [Operand::Id(whole), part.index.into()],
                )
            });
            let operands = [part.variable.into(), value.into()]
                .into_iter()
                .chain(hints(edit, store, ops::Store::memory_access, part.index));
            edit.add(at, Op::Store, operands);
        }
        edit.remove(store);
    }
}

fn shorten_chain(edit: &mut Editor<'_>, chain: Inst, parts: &[MemberVariable]) {
    let Some(ops::AnyAccessChain { indices, .. }) = edit.get(chain) else {
        return;
    };
    let first = indices.get(0).and_then(|index| edit.constant_index(index));
    let Some(part) = first.and_then(|index| find(parts, index)) else {
        return;
    };
    if indices.len() == 1 {
        edit.replace_with(chain, part.variable);
    } else {
        let start = edit.positions(chain, ops::AnyAccessChain::indices).start;
        edit.remove_operands(chain, start..start + 1);
        edit.set(chain, ops::AnyAccessChain::base, part.variable);
    }
}

/// The memory operands of `access`, which are its `field`, if they hold for member `index` too.
fn hints<T>(
    module: &Module,
    access: Inst,
    field: ops::Field<T>,
    index: u32,
) -> SmallVec<[Operand; 2]> {
    let is_aligned = module
        .load_or_store(access)
        .is_some_and(|(_, operands)| operands.mask.contains(MemoryAccess::Aligned));
    let start = module
        .position(access, field)
        .filter(|_| index == 0 || !is_aligned);
    module
        .operands(access)
        .skip(start.unwrap_or(usize::MAX))
        .collect()
}

/// Member `index` of the struct or array `whole`, if its definition lists it.
pub(super) fn listed_part(module: &Module, whole: Id, index: u32) -> Option<Id> {
    match module.op_of(whole) {
        Op::ConstantComposite | Op::CompositeConstruct => module
            .get_def::<ops::AnyComposite>(whole)?
            .constituents
            .get(index as usize),
        _ => Some(
            module
                .get_def::<ops::ConstantCompositeReplicateEXT>(whole)?
                .value,
        ),
    }
}

fn has_divisible_initializer(module: &Module, variable: Id) -> bool {
    initializer(module, variable).is_none_or(|whole| {
        matches!(
            module.op_of(whole),
            Op::ConstantNull
                | Op::ConstantComposite
                | Op::ConstantCompositeReplicateEXT
                | Op::SpecConstantComposite
                | Op::SpecConstantOp
                | Op::Undef
        )
    })
}

fn holds_for_members(decoration: Decoration) -> bool {
    matches!(
        decoration,
        Decoration::RelaxedPrecision
            | Decoration::Invariant
            | Decoration::Restrict
            | Decoration::AliasedPointer
            | Decoration::RestrictPointer
    )
}

/// Whether every decoration of the variable and its type either passes to the parts or is about
/// layout, which nothing can observe once no pointer escapes.
fn decorations_allow(module: &Module, variable: Id, ty: Id) -> bool {
    let mut all = [variable, ty]
        .into_iter()
        .flat_map(|id| module.decorations(id));
    all.all(|found| {
        holds_for_members(found.decoration)
            || is_literal_layout(found.decoration)
            || matches!(
                found.decoration,
                Decoration::AlignmentId | Decoration::UserSemantic
            )
    })
}
