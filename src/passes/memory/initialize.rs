//! Turning the constants that are first stored in a local into its initializer.

use smallvec::SmallVec;

use super::accesses::{Access, Accesses, Role, has_at_most, initializer, locals, stored_value};
use super::split::listed_part;
use super::timeline::{Moment, Timeline};
use crate::analysis::{access_path, constant_path};
use crate::grammar::{Op, StorageClass};
use crate::ir::{Editor, Id, Inst, Module, Operand, Type};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const INITIALIZE: Rewrite = Rewrite::new(
    "stores-to-initializer",
    "makes an initializer of the constants first stored in a local",
);

/// An initializer may have this many parts for each store that it saves.
const PARTS_PER_STORE: u64 = 4;

/// The most parts of a new initializer, and the most indices to one of them.
const MAX_PARTS: u64 = 16_384;
const MAX_DEPTH: usize = 16;

/// The search gives up after this many stores of values that are not constant.
const MAX_KEPT_STORES: usize = 64;

/// A store of a constant to a fixed part of the variable.
struct ConstantStore {
    store: Inst,
    path: SmallVec<[u32; 4]>,
    value: Id,
}

/// `--initialize-locals`.
pub(super) fn initialize_locals(cx: &mut Context<'_>, function: Id) -> PassResult {
    let mut buffer = Accesses::default();
    let mut variables = locals(cx, function);
    variables.retain(|&variable| {
        let stores_constant = |access: &Access| {
            access.role == Role::Store && cx.is_constant(stored_value(cx, access.inst))
        };
        buffer
            .of(cx, variable)
            .is_some_and(|accesses| accesses.iter().any(stores_constant))
    });
    if variables.is_empty() {
        return Ok(());
    }
    let dominators = cx.dominators(function);
    let timeline = Timeline::new(cx, dominators, |op| {
        matches!(
            op,
            Op::Load | Op::Store | Op::CopyMemory | Op::ExtInst | Op::ImageTexelPointer
        )
    });
    for variable in variables {
        let accesses = buffer
            .of(cx, variable)
            .unwrap_or_default()
            .iter()
            .filter(|access| access.role != Role::Derive);
        let mut touches: Vec<(Moment, &Access)> = accesses
            .filter_map(|access| Some((timeline.moment(access.inst)?, access)))
            .collect();
        touches.sort_by_key(|&(moment, _)| moment);
        let Some((inst, ty)) = cx.def(variable).zip(cx.pointee(variable)) else {
            continue;
        };
        let entries = leading_constants(cx, ty, &touches);
        let Some(first) = entries.first().map(|entry| entry.store) else {
            continue;
        };
        let (start, _) = touches[0];
        let comes_first = touches
            .iter()
            .all(|(moment, _)| timeline.tree.dominates(start.block, moment.block));
        // In a loop, the stores also undo what later ones did.
        let is_all_that_writes =
            touches.iter().filter(|(_, access)| access.writes()).count() == entries.len();
        if comes_first
            && is_worthwhile(cx, variable, ty, &entries)
            && (is_all_that_writes || !super::is_in_loop(cx, first))
        {
            cx.rewrite(INITIALIZE, first, |edit| {
                let value = compose(
                    edit,
                    ty,
                    initializer(edit, variable),
                    &entries.iter().collect::<Vec<_>>(),
                    0,
                );
                edit.replace(
                    inst,
                    Op::Variable,
                    [Operand::Literal(StorageClass::Function.0), value.into()],
                );
                entries.iter().for_each(|entry| edit.remove(entry.store));
            })?;
        }
    }
    Ok(())
}

/// The constant stores that come before any read, in the block that first touches the variable.
fn leading_constants(module: &Module, ty: Id, touches: &[(Moment, &Access)]) -> Vec<ConstantStore> {
    let mut entries = Vec::new();
    let mut kept: Vec<SmallVec<[u32; 4]>> = Vec::new();
    for &(moment, access) in touches {
        let path = constant_path(module, ty, access_path(module, access.pointer).1);
        let is_leading = access.role == Role::Store
            && moment.block == touches[0].0.block
            && kept.len() < MAX_KEPT_STORES;
        let Some((path, _)) = path.filter(|(path, _)| is_leading && path.len() <= MAX_DEPTH) else {
            break;
        };
        let value = stored_value(module, access.inst);
        let overlaps = |other: &SmallVec<_>| other.starts_with(&path) || path.starts_with(other);
        if module.is_constant(value) && !kept.iter().any(overlaps) {
            entries.push(ConstantStore {
                store: access.inst,
                path,
                value,
            });
        } else {
            kept.push(path);
        }
    }
    entries
}

fn is_worthwhile(module: &Module, variable: Id, ty: Id, entries: &[ConstantStore]) -> bool {
    let is_replaced_whole = entries.last().is_some_and(|entry| entry.path.is_empty());
    let parts = (entries.len() as u64 * PARTS_PER_STORE).min(MAX_PARTS);
    is_replaced_whole
        || has_at_most(module, ty, parts)
            && is_numeric(module, ty)
            && initializer(module, variable).is_none_or(|value| module.is_constant(value))
}

/// Whether `ty`, which has few parts, is made of numbers and booleans, and so has a null.
fn is_numeric(module: &Module, ty: Id) -> bool {
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match module.ty(ty) {
            Type::Struct { members } => pending.extend(members.iter()),
            Type::Array { element, .. } => pending.push(element),
            Type::Bool
            | Type::Int { .. }
            | Type::Float { .. }
            | Type::Vector { count: ..=16, .. }
            | Type::Matrix { count: ..=16, .. } => {}
            _ => return false,
        }
    }
    true
}

/// The constant `base` of type `ty` after `entries`, whose paths reach it in `depth` steps.
///
/// What nothing defines becomes zero. [`MAX_DEPTH`] bounds the recursion.
fn compose(
    edit: &mut Editor<'_>,
    ty: Id,
    base: Option<Id>,
    entries: &[&ConstantStore],
    depth: usize,
) -> Id {
    let (base, entries) = match entries.iter().rposition(|entry| entry.path.len() == depth) {
        Some(last) => (Some(entries[last].value), &entries[last + 1..]),
        None => (base, entries),
    };
    if entries.is_empty() {
        return base.unwrap_or_else(|| edit.null(ty));
    }
    let mut by_member = vec![Vec::new(); edit.member_count(ty).unwrap_or(0) as usize];
    entries
        .iter()
        .for_each(|&entry| by_member[entry.path[depth] as usize].push(entry));
    let mut parts = Vec::with_capacity(by_member.len());
    for (index, entries) in (0..).zip(by_member) {
        let member = edit.member_type(ty, index).unwrap_or(Id::NONE);
        let base = base.and_then(|whole| listed_part(edit, whole, index));
        parts.push(compose(edit, member, base, &entries, depth + 1));
    }
    edit.declare(Op::ConstantComposite, ty, parts)
}
