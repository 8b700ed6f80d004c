//! Everything that is done with a variable, found through its uses.

use smallvec::SmallVec;

use crate::analysis::MAX_DERIVATIONS;
use crate::grammar::{Decoration, Glsl, Op};
use crate::ir::{Editor, Id, Inst, Module, Type, Use, View};

/// The operand of an `OpStore` that holds the value.
pub(super) const STORED_VALUE: usize = 1;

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
                let is_whole = access.is_whole && module.operand_count(access.inst) == 1;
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
    const INTERPOLANT: usize = 2;
    let role = match (module.op(used.user), used.operand?) {
        (Op::Load, 0) => Role::Load,
        (Op::Store, 0) => Role::Store,
        (Op::CopyMemory, 0) => Role::CopyTo,
        (Op::CopyMemory, 1) => Role::CopyFrom,
        (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => Role::Derive,
        (Op::ImageTexelPointer, 0) => Role::Inspect,
        (Op::ExtInst, INTERPOLANT) if is_interpolation(module, used.user) => Role::Inspect,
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
    match module.view_of(variable) {
        View::Variable { initializer, .. } => initializer,
        _ => None,
    }
}

/// Whether the users of `load` may use `value` instead.
pub(super) fn can_forward(module: &Module, load: Inst, value: Id) -> bool {
    // The result of an `OpSampledImage` must not leave its block.
    module.op_of(value) != Op::SampledImage
        || module.users(module.result(load)).all(|user| {
            module.block_of(user) == module.defining_block(value)
                && !matches!(module.op(user), Op::Phi | Op::Select)
        })
}

/// Replaces `load` by the `value` that it is known to read.
pub(super) fn forward(edit: &mut Editor<'_>, load: Inst, value: Id) {
    let is_non_uniform = |id| edit.has_decoration(id, Decoration::NonUniform);
    // The decoration holds for the load alone, and descriptor accesses depend on it.
    if is_non_uniform(edit.result(load)) && !is_non_uniform(value) {
        edit.replace(load, Op::CopyObject, [value]);
    } else {
        edit.replace_with(load, value);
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
