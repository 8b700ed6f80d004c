//! The specialization constants that an application can set.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::qualities::{NumberType, declared_value};
use super::usage::Usage;
use super::{Kept, changed, newly_used, same};
use crate::analysis::spec_id;
use crate::grammar::Op;
use crate::ir::Id;

/// A constant with a `SpecId`.
struct Setting {
    ty: NumberType,
    default: u64,
    is_used: bool,
    /// Whether anything but an `OpSpecConstantOp` uses it.
    is_used_plainly: bool,
}

pub(super) fn compare(before: &Usage<'_>, after: &Usage<'_>, may_freeze: bool) -> Kept {
    let (first, second) = (settings(before), settings(after));
    for (number, views) in &second {
        let place = format_args!("SpecId {number}");
        for new in views.iter().filter(|new| new.is_used) {
            let Some(known) = first.get(number) else {
                return newly_used(place);
            };
            // Several constants may share a number.
            let mut candidates = known.iter().take_while(|_| before.may_visit(1));
            let fits =
                |old: &Setting| old.ty == new.ty && (may_freeze || old.default == new.default);
            if !candidates.any(fits) && before.is_complete() {
                let both = [&known[0], new];
                same("type", place, both.map(|it| Some(it.ty)))?;
                same(
                    "default",
                    place,
                    both.map(|it| Some(it.ty.show(it.default))),
                )?;
            }
        }
    }
    // A constant that is gone may have served only dead code, unless all the code is still there
    // and uses its default. In other cases it takes a run with another value to tell.
    if may_freeze || first.is_empty() || before.opcodes != after.opcodes {
        return Ok(());
    }
    let value = |&id: &Id| {
        Some((
            NumberType::of(after.module, after.module.type_of(id)).width,
            after.module.constant_bits(id)?,
        ))
    };
    let fixed: FxHashSet<(u32, u64)> = after.needed.iter().filter_map(value).collect();
    // An operation such as `x | -1` may be folded whatever `x` is.
    let operations = |usage: &Usage<'_>| {
        let is_operation = |&id: &Id| usage.module.op_of(id) == Op::SpecConstantOp;
        usage.globals().filter(is_operation).count()
    };
    let is_folded = operations(after) < operations(before);
    for (number, views) in first
        .iter()
        .filter(|(number, _)| !second.contains_key(number))
    {
        let is_frozen = |old: &&Setting| {
            old.is_used
                && (old.is_used_plainly || !is_folded)
                && fixed.contains(&(old.ty.width, old.default))
        };
        if let Some(old) = views.iter().find(is_frozen) {
            let frozen = format_args!("fixed at {}", old.ty.show(old.default));
            return changed(
                format_args!("SpecId {number}"),
                "set by the application",
                frozen,
            );
        }
    }
    Ok(())
}

fn settings(usage: &Usage<'_>) -> BTreeMap<u32, Vec<Setting>> {
    let module = usage.module;
    let mut settings: BTreeMap<u32, Vec<Setting>> = BTreeMap::new();
    for id in usage
        .globals()
        .filter(|&id| module.is_constant_or_spec(id) && !module.is_constant(id))
    {
        if let (Some(number), Some(default)) = (spec_id(module, id), declared_value(module, id)) {
            settings.entry(number).or_default().push(Setting {
                ty: NumberType::of(module, module.type_of(id)),
                default,
                is_used: usage.uses(id),
                is_used_plainly: (module.users(id)).any(|it| module.op(it) != Op::SpecConstantOp),
            });
        }
    }
    settings
}
