//! Where a pointer comes from, and what the indices of an access chain select.

use smallvec::SmallVec;

use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, Type, View, ops};

/// [`access_path`] follows a pointer through at most this many instructions.
pub(crate) const MAX_DERIVATIONS: u8 = 64;

/// The indices that lead from a variable to a part of it.
pub(crate) type Path = SmallVec<[Id; 4]>;

/// What `pointer` is derived from by access chains of any kind, texel pointers and copies.
///
/// That is a variable, or else a value that could point anywhere: a parameter, a load, a phi or a select.
pub fn base_pointer(module: &Module, pointer: Id) -> Id {
    module.base_pointer(pointer)
}

/// One index of an access chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChainStep {
    /// Its place among the chain's operands, for [`Editor::set_id`](crate::ir::Editor::set_id).
    pub operand: usize,
    /// The index.
    pub index: Id,
    /// The type that it selects from. [`Module::member_count`] gives the bound, if that is fixed.
    pub composite: Id,
    /// The type that it selects.
    pub selected: Id,
}

/// The indices of the `OpAccessChain` or `OpInBoundsAccessChain` `chain`, with the types that they
/// step through. Any other instruction has none, and a malformed chain ends early.
pub fn chain_steps(module: &Module, chain: Inst) -> Vec<ChainStep> {
    let View::AccessChain { base, indices } = module.view(chain) else {
        return Vec::new();
    };
    let operands = module.positions(chain, ops::AnyAccessChain::indices);
    let mut ty = module.pointee(base).unwrap_or(Id::NONE);
    let steps = operands.zip(indices.iter()).map_while(|(operand, index)| {
        let selected = type_after(module, ty, [index])?;
        Some(ChainStep {
            operand,
            index,
            composite: std::mem::replace(&mut ty, selected),
            selected,
        })
    });
    steps.collect()
}

/// The pointer that `pointer` is derived from by plain access chains and copies, and their indices.
pub(crate) fn access_path(module: &Module, mut pointer: Id) -> (Id, Path) {
    let mut path = Path::new();
    for _ in 0..MAX_DERIVATIONS {
        pointer = match module.view_of(pointer) {
            View::AccessChain { base, indices } => {
                path.extend(indices.iter().rev());
                base
            }
            View::CopyObject { source } => source,
            _ => break,
        };
    }
    path.reverse();
    (pointer, path)
}

/// What `inst` hands on unchanged, if it is a copy or a plain access chain without indices.
pub(crate) fn whole_source(module: &Module, inst: Inst) -> Option<Id> {
    match module.view(inst) {
        View::CopyObject { source } => Some(source),
        View::AccessChain { base, indices } if indices.is_empty() => Some(base),
        _ => None,
    }
}

/// `path` as literals, with the type that it leads to from `ty`, if every step is a constant in bounds.
pub(crate) fn constant_path(
    module: &Module,
    mut ty: Id,
    path: impl IntoIterator<Item = Id>,
) -> Option<(SmallVec<[u32; 4]>, Id)> {
    let mut literals = SmallVec::new();
    for index in path {
        let (literal, member) = module.constant_step(ty, index)?;
        literals.push(literal);
        ty = member;
    }
    Some((literals, ty))
}

/// The type that `indices` select from `ty`; `None` if one chooses a struct's member at run time.
pub(crate) fn type_after(
    module: &Module,
    ty: Id,
    indices: impl IntoIterator<Item = Id>,
) -> Option<Id> {
    indices
        .into_iter()
        .try_fold(ty, |ty, index| match module.ty(ty) {
            Type::Struct { members } => members.get(module.constant_index(index)? as usize),
            _ => module.member_type(ty, 0),
        })
}

/// Whether `pointer` is a variable, or a constant offset in bounds from one.
pub(crate) fn is_fixed_address(module: &Module, pointer: Id) -> bool {
    match module.view_of(pointer) {
        View::Variable { .. } => true,
        // An index that is out of bounds may be harmless only because its path never runs.
        View::AccessChain { base, indices } if module.op_of(base) == Op::Variable => module
            .pointee(base)
            .is_some_and(|ty| constant_path(module, ty, indices.iter()).is_some()),
        _ => false,
    }
}
