//! Everything that is done with a variable, found through its uses.

use smallvec::SmallVec;

use crate::analysis::{MAX_DERIVATIONS, whole_source};
use crate::grammar::{Glsl, Op};
use crate::ir::{Id, Inst, Module, Type, Use, ops};

/// What an instruction does with a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Load,
    Store,
    /// It is the source of an `OpCopyMemory`.
    CopyFrom,
    /// It is the target of an `OpCopyMemory`.
    CopyTo,
    /// It reads, but needs a pointer to do so: a texel pointer or an interpolation.
    Inspect,
    /// It makes another pointer: an access chain or a copy.
    Derive,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub inst: Inst,
    pub role: Role,
    pub pointer: Id,
    /// Whether `pointer` points to the whole variable.
    pub is_whole: bool,
    derivations: u8,
}

impl Access {
    /// Whether it uses the variable's own id.
    pub fn is_direct(&self) -> bool {
        self.derivations == 0
    }

    /// Whether it is a load, a store or a step toward one.
    pub fn is_simple(&self) -> bool {
        matches!(self.role, Role::Load | Role::Store | Role::Derive)
    }

    pub fn writes(&self) -> bool {
        matches!(self.role, Role::Store | Role::CopyTo)
    }

    pub fn reads(&self) -> bool {
        matches!(self.role, Role::Load | Role::CopyFrom | Role::Inspect)
    }
}

/// A buffer for the accesses of one variable at a time.
#[derive(Debug, Default)]
pub(super) struct Accesses(Vec<Access>);

impl Accesses {
    /// The accesses of `variable`, each after the one that derives its pointer.
    ///
    /// Returns `None` if one is volatile, or if a pointer escapes to any other instruction.
    pub fn of(&mut self, module: &Module, variable: Id) -> Option<&[Access]> {
        self.0.clear();
        self.add_uses(module, variable, true, 0)?;
        let mut next = 0;
        while let Some(&access) = self.0.get(next) {
            next += 1;
            if access.role == Role::Derive {
                let is_whole = access.is_whole && whole_source(module, access.inst).is_some();
                let pointer = module.result(access.inst);
                self.add_uses(module, pointer, is_whole, access.derivations + 1)?;
            }
        }
        Some(&self.0)
    }

    fn add_uses(&mut self, module: &Module, pointer: Id, is_whole: bool, depth: u8) -> Option<()> {
        // `access_path` would not find the way back, so the pointer counts as escaped.
        if depth > MAX_DERIVATIONS {
            return None;
        }
        for used in module.uses(pointer) {
            self.0.push(Access {
                inst: used.user,
                role: role(module, used)?,
                pointer,
                is_whole,
                derivations: depth,
            });
        }
        Some(())
    }
}

fn role(module: &Module, used: Use) -> Option<Role> {
    let role = match module.op(used.user) {
        Op::Load if module.is_operand(used, ops::Load::pointer) => Role::Load,
        Op::Store if module.is_operand(used, ops::Store::pointer) => Role::Store,
        Op::CopyMemory if module.is_operand(used, ops::CopyMemory::target) => Role::CopyTo,
        Op::CopyMemory if module.is_operand(used, ops::CopyMemory::source) => Role::CopyFrom,
        Op::AccessChain | Op::InBoundsAccessChain
            if module.is_operand(used, ops::AnyAccessChain::base) =>
        {
            Role::Derive
        }
        // These take only one pointer.
        Op::CopyObject => Role::Derive,
        Op::ImageTexelPointer => Role::Inspect,
        Op::ExtInst if is_interpolation(module, used.user) => Role::Inspect,
        _ => return None,
    };
    (!module.is_volatile(used.user)).then_some(role)
}

pub(super) fn is_interpolation(module: &Module, inst: Inst) -> bool {
    matches!(
        module.glsl(inst),
        Some(Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset)
    )
}

/// The variables that `function` declares, in order.
pub(super) fn locals(module: &Module, function: Id) -> Vec<Id> {
    let entry = module.entry_block(function).unwrap_or(Id::NONE);
    let prologue = module
        .block(entry)
        .take_while(|&inst| module.op(inst).is_variable() || module.is_non_semantic(inst));
    prologue
        .filter(|&inst| module.op(inst) == Op::Variable)
        .map(|inst| module.result(inst))
        .collect()
}

pub(super) fn initializer(module: &Module, variable: Id) -> Option<Id> {
    module.get_def::<ops::Variable>(variable)?.initializer
}

/// Whether the load or store `access` has memory operands, even an empty mask.
pub(super) fn has_memory_operands(module: &Module, access: Inst) -> bool {
    module
        .load_or_store(access)
        .is_some_and(|(_, operands)| operands.is_present())
}

/// The value that `store` writes; [`Id::NONE`] if it is no `OpStore`.
pub(super) fn stored_value(module: &Module, store: Inst) -> Id {
    module
        .get(store)
        .map_or(Id::NONE, |store: ops::Store| store.object)
}

/// Each local of `function` that has an [`only_write`], after that write.
pub(super) fn only_writes(module: &Module, function: Id, buffer: &mut Accesses) -> Vec<(Inst, Id)> {
    let with_write = |variable| {
        Some((
            only_write(module, variable, buffer.of(module, variable)?)?,
            variable,
        ))
    };
    locals(module, function)
        .into_iter()
        .filter_map(with_write)
        .collect()
}

/// The store of all of `variable`, or the variable itself for its initializer, if nothing else writes.
fn only_write(module: &Module, variable: Id, accesses: &[Access]) -> Option<Inst> {
    let mut writes = accesses.iter().filter(|access| access.writes());
    match (initializer(module, variable), writes.next(), writes.next()) {
        (Some(_), None, _) => module.def(variable),
        (None, Some(only), None) if only.role == Role::Store && only.is_whole => Some(only.inst),
        _ => None,
    }
}

/// Whether `ty` is a struct or an array.
pub(super) fn is_aggregate(module: &Module, ty: Id) -> bool {
    matches!(module.ty(ty), Type::Struct { .. } | Type::Array { .. })
}

/// Whether `ty` has at most `limit` members and elements, at all levels together.
pub(super) fn has_at_most(module: &Module, ty: Id, limit: u64) -> bool {
    let mut total = 0u64;
    let mut pending: SmallVec<[(Id, u64); 8]> = SmallVec::from_slice(&[(ty, 1)]);
    while let Some((ty, copies)) = pending.pop() {
        let parts = copies.saturating_mul(module.member_count(ty).unwrap_or(u64::MAX).max(1));
        match module.ty(ty) {
            Type::Struct { members } => pending.extend(members.iter().map(|ty| (ty, copies))),
            Type::Array { element, .. } => pending.push((element, parts)),
            _ => continue,
        }
        total = total.saturating_add(parts);
        if total > limit {
            return false;
        }
    }
    true
}
