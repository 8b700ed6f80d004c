//! Giving each derived pointer the storage class and the type of the variable that it comes from.
//!
//! An HLSL compiler calls every pointer parameter a local one, and has two versions of a struct: with a
//! buffer's layout, and without. Once a call is inlined, the callee's code still has those types. The
//! true ones spread from each definition to its users, in the order of the code. A phi takes the type of
//! its input from outside the loop.

use crate::analysis::type_after;
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Type, View, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "fix-storage-class",
    "gives pointers the storage class and the type of the variable that they come from",
    &[RETYPE_POINTER, RETYPE_LOAD, RETYPE_STORE],
    fix,
);

const RETYPE_POINTER: Rewrite = Rewrite::new(
    "retype-pointer",
    "gives a derived pointer the storage class and the type that follow from its base",
);
const RETYPE_LOAD: Rewrite = Rewrite::new(
    "retype-load",
    "loads the type that a pointer points to, and rebuilds the value that the code expects",
);
const RETYPE_STORE: Rewrite = Rewrite::new(
    "retype-store",
    "rebuilds a stored value in the type that its pointer points to",
);

/// Aggregates are rebuilt no deeper than this.
const MAX_DEPTH: u32 = 32;

fn fix(cx: &mut Context<'_>, function: Id) -> PassResult {
    let order = cx.cfg(function).reverse_postorder().to_vec();
    for inst in order
        .into_iter()
        .flat_map(|it| cx.block(it))
        .collect::<Vec<_>>()
    {
        if let Some((source, pointee)) = true_target(cx, inst)
            && let Some(storage) = cx.storage_class(source)
            && cx.ty(cx.result_type(inst)) != (Type::Pointer { storage, pointee })
        {
            cx.rewrite(RETYPE_POINTER, inst, |edit| {
                let ty = match edit.pointee(source) == Some(pointee) {
                    true => edit.type_of(source),
                    false => edit.pointer_type(storage, pointee),
                };
                edit.set_type(inst, ty);
            })?;
        }
        fix_access(cx, inst)?;
    }
    Ok(())
}

/// The pointer that `inst` derives its result from, and what that result points to.
fn true_target(module: &Module, inst: Inst) -> Option<(Id, Id)> {
    module.pointee(module.result(inst))?;
    if let Some(chain) = module.get::<ops::AnyAccessChain>(inst) {
        let pointee = type_after(module, module.pointee(chain.base)?, chain.indices.iter())?;
        return Some((chain.base, pointee));
    }
    let source = match module.op(inst) {
        Op::CopyObject | Op::Select | Op::Phi => {
            // The inputs that are already repaired are those that differ.
            let mut pointers = module
                .id_operands(inst)
                .filter(|&id| module.pointee(id).is_some());
            pointers.find(|&id| module.type_of(id) != module.result_type(inst))?
        }
        _ => return None,
    };
    Some((source, module.pointee(source)?))
}

fn fix_access(cx: &mut Context<'_>, inst: Inst) -> PassResult {
    let (pointer, ty) = match cx.view(inst) {
        View::Load { pointer } => (pointer, cx.result_type(inst)),
        View::Store { pointer, value } => (pointer, cx.type_of(value)),
        _ => return Ok(()),
    };
    let Some(stored) = cx.pointee(pointer).filter(|&it| it != ty) else {
        return Ok(());
    };
    let Some(cost) = rebuilding_cost(cx, stored, ty, MAX_DEPTH) else {
        return Ok(());
    };
    cx.check_growth(cost)?;
    let at = At::Before(inst);
    match cx.view(inst) {
        View::Store { value, .. } => cx.rewrite(RETYPE_STORE, inst, |edit| {
            let value = rebuild(edit, at, value, stored);
            edit.set(inst, ops::Store::object, value);
        })?,
        _ => cx.rewrite(RETYPE_LOAD, inst, |edit| {
            let operands: Vec<Operand> = edit.operands(inst).collect();
            let loaded = edit.add_value(at, Op::Load, stored, operands);
            let value = rebuild(edit, at, loaded, ty);
            edit.replace(inst, Op::CopyObject, [value]);
        })?,
    };
    Ok(())
}

/// How many instructions turn an `a` into a `b`; `None` if they differ in more than their decorations.
fn rebuilding_cost(module: &Module, a: Id, b: Id, depth: u32) -> Option<u64> {
    if a == b {
        return Some(0);
    }
    let count = module
        .member_count(a)
        .filter(|&it| module.member_count(b) == Some(it))?;
    let part = |index| {
        let (a, b) = (module.member_type(a, index)?, module.member_type(b, index)?);
        rebuilding_cost(module, a, b, depth.checked_sub(1)?)?.checked_add(2)
    };
    match (module.op_of(a), module.op_of(b)) {
        (Op::TypeArray, Op::TypeArray) => part(0)?.checked_mul(count),
        (Op::TypeStruct, Op::TypeStruct) => (0..count as u32).try_fold(0u64, |sum, index| {
            Some(sum + part(index)?).filter(|&sum| sum < u64::from(u16::MAX))
        }),
        _ => None,
    }
}

fn rebuild(edit: &mut Editor<'_>, at: At, value: Id, ty: Id) -> Id {
    let from = edit.type_of(value);
    if from == ty {
        return value;
    }
    let parts: Vec<Id> = (0..edit.member_count(ty).unwrap_or(0) as u32)
        .filter_map(|index| {
            let (old, new) = (edit.member_type(from, index)?, edit.member_type(ty, index)?);
            let part = edit.add_value(
                at,
                Op::CompositeExtract,
                old,
                [Operand::Id(value), index.into()],
            );
            Some(rebuild(edit, at, part, new))
        })
        .collect();
    edit.add_value(at, Op::CompositeConstruct, ty, parts)
}
