//! Giving each descriptor of an array or a struct a variable and a binding of its own.
//!
//! Each rewrite takes one level off one variable, and the parts are then split in their turn. A part's
//! binding is that of the whole, plus the number of descriptors before it.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::analysis::{Binding, bound_variables, is_descriptor};
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Section, Type, View, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const EVERYTHING: Pass = Pass::new(
    "descriptor-scalar-replacement",
    "gives each descriptor in an array or a struct its own variable and binding",
    &[SPLIT_ARRAY, SPLIT_STRUCT],
    |cx| split_all(cx, |_, _| true),
)
.adapting();
pub(super) const ARRAYS: Pass = Pass::new(
    "descriptor-array-scalar-replacement",
    "the same, for arrays alone",
    &[SPLIT_ARRAY],
    |cx| split_all(cx, |module, ty| module.op_of(ty) == Op::TypeArray),
)
.adapting();
pub(super) const STRUCTS: Pass = Pass::new(
    "descriptor-composite-scalar-replacement",
    "the same, for structs and arrays of them alone",
    &[SPLIT_ARRAY, SPLIT_STRUCT],
    |cx| {
        split_all(cx, |module, ty| {
            is_struct_of_handles(module, module.without_arrays(ty))
        })
    },
)
.adapting();

const SPLIT_ARRAY: Rewrite = Rewrite::new(
    "split-descriptor-array",
    "replaces an array of descriptors by a variable for each element that is used",
);
const SPLIT_STRUCT: Rewrite = Rewrite::new(
    "split-descriptor-struct",
    "replaces a struct of descriptors by a variable for each member that is used",
);

fn is_struct_of_handles(module: &Module, ty: Id) -> bool {
    module.op_of(ty) == Op::TypeStruct && !is_descriptor(module, StorageClass::Uniform, ty)
}

/// How many descriptors each type takes, if it holds nothing else and the number is fixed.
fn descriptor_counts(module: &Module) -> FxHashMap<Id, u32> {
    let mut counts: FxHashMap<Id, u32> = FxHashMap::default();
    for ty in module.section(Section::Globals).map(|it| module.result(it)) {
        let count = match module.ty(ty) {
            _ if module.is_handle(ty) || is_descriptor(module, StorageClass::Uniform, ty) => {
                Some(1)
            }
            Type::Array { element, .. } => {
                let length = module
                    .member_count(ty)
                    .and_then(|it| u32::try_from(it).ok());
                length
                    .zip(counts.get(&element))
                    .and_then(|(length, &each)| length.checked_mul(each))
            }
            Type::Struct { members } => members
                .iter()
                .try_fold(0u32, |sum, it| sum.checked_add(*counts.get(&it)?)),
            _ => None,
        };
        counts.extend(count.map(|count| (ty, count)));
    }
    counts
}

/// A variable, and where its first descriptor was when the pass began.
#[derive(Clone, Copy)]
struct Origin {
    variable: Id,
    binding: Binding,
    element: u32,
}

fn split_all(cx: &mut Context<'_>, is_wanted: fn(&Module, Id) -> bool) -> PassResult {
    let counts = descriptor_counts(cx);
    let origins = bound_variables(cx).into_iter();
    let mut open: VecDeque<Origin> = origins
        .map(|(variable, binding)| Origin {
            variable,
            binding,
            element: 0,
        })
        .collect();
    while let Some(whole) = open.pop_front() {
        let (Some(ty), Some(storage), Some(place)) = (
            cx.pointee(whole.variable),
            cx.storage_class(whole.variable),
            cx.def(whole.variable),
        ) else {
            continue;
        };
        let rewrite = match cx.op_of(ty) {
            Op::TypeArray => SPLIT_ARRAY,
            _ if is_struct_of_handles(cx, ty) => SPLIT_STRUCT,
            _ => continue,
        };
        let last = counts.get(&ty).and_then(|count| {
            count
                .checked_add(whole.element)?
                .checked_add(whole.binding.binding)
        });
        if last.is_some()
            && cx.op(place) == Op::Variable
            && is_wanted(cx, ty)
            && let Some(selections) = selections(cx, whole.variable)
        {
            let parts = cx.rewrite(rewrite, place, |edit| {
                split(edit, whole, (ty, storage), selections, &counts)
            })?;
            let parts = parts.unwrap_or_default();
            cx.announce(
                parts
                    .iter()
                    .map(|it| it.binding.moved_to(it.variable, it.element)),
            );
            open.extend(parts);
        }
    }
    Ok(())
}

/// By the part that they select, the access chains on `variable` and the extractions from its loads.
/// `None` if it has any other use, or an index that is not constant.
fn selections(module: &Module, variable: Id) -> Option<BTreeMap<u32, Vec<Inst>>> {
    let (ty, mut found) = (module.pointee(variable)?, BTreeMap::<u32, Vec<Inst>>::new());
    for user in module.users(variable) {
        match module.view(user) {
            View::AccessChain { indices, .. } => {
                let (part, _) = module.constant_step(ty, indices.get(0)?)?;
                found.entry(part).or_default().push(user);
            }
            View::Load { .. }
                if module.storage_class(variable) == Some(StorageClass::UniformConstant) =>
            {
                for extraction in module.users(module.result(user)) {
                    let &part = module
                        .get::<ops::CompositeExtract>(extraction)?
                        .indices
                        .first()?;
                    found.entry(part).or_default().push(extraction);
                }
            }
            _ => return None,
        }
    }
    Some(found)
}

fn split(
    edit: &mut Editor<'_>,
    whole: Origin,
    (ty, storage): (Id, StorageClass),
    selections: BTreeMap<u32, Vec<Inst>>,
    counts: &FxHashMap<Id, u32>,
) -> Vec<Origin> {
    let count = |part: Option<Id>| part.and_then(|it| counts.get(&it)).copied().unwrap_or(0);
    let (mut parts, mut before, mut counted) = (Vec::new(), 0, 0);
    for (index, users) in selections {
        let Some(part_type) = edit.member_type(ty, index) else {
            continue;
        };
        before += match edit.op_of(ty) {
            Op::TypeArray => (index - counted) * count(Some(part_type)),
            _ => (counted..index)
                .map(|it| count(edit.member_type(ty, it)))
                .sum(),
        };
        counted = index;
        let variable = edit.add_global_variable(storage, part_type);
        let part = Origin {
            variable,
            element: whole.element + before,
            ..whole
        };
        describe_part(edit, whole.variable, index, variable, before);
        users
            .into_iter()
            .for_each(|user| select_from(edit, user, variable));
        parts.push(part);
    }
    for unused in edit
        .users(whole.variable)
        .chain(edit.def(whole.variable))
        .collect::<Vec<_>>()
    {
        edit.remove(unused);
    }
    parts
}

/// `part` is member or element `index` of `whole`, which has `before` descriptors before it.
fn describe_part(edit: &mut Editor<'_>, whole: Id, index: u32, part: Id, before: u32) {
    let ty = edit.pointee(whole).unwrap_or(Id::NONE);
    // The descriptors of an array take these numbers one after another.
    let counted = [
        Decoration::Binding,
        Decoration::InputAttachmentIndex,
        Decoration::Location,
    ];
    edit.copy_decorations(whole, part, |it| !counted.contains(&it));
    for decoration in counted {
        if let Some(&[first]) = edit.decoration(whole, decoration) {
            edit.decorate(part, decoration, &[first.saturating_add(before)]);
        }
    }
    let of_member = edit
        .decorations(ty)
        .filter(|it| it.member == Some(index) && it.arguments.is_empty());
    for decoration in of_member.map(|it| it.decoration).collect::<Vec<_>>() {
        edit.decorate(part, decoration, &[]);
    }
    let mut names = edit
        .weak_uses(ty)
        .filter_map(|it| edit.get::<ops::MemberName>(it.user));
    let suffix = match names.find(|it| it.member == index) {
        _ if edit.op_of(ty) == Op::TypeArray => format!("[{index}]"),
        Some(member) => format!(".{}", member.name),
        None => format!(".{index}"),
    };
    drop(names);
    edit.name_after(whole, part, &suffix);
    edit.list_beside(whole, part);
}

/// Makes the chain or the extraction `user` start at `part`, which its first index selected.
fn select_from(edit: &mut Editor<'_>, user: Inst, part: Id) {
    let rest: Vec<Operand> = edit.operands(user).skip(2).collect();
    let (op, part_type) = (edit.op(user), edit.pointee(part).unwrap_or(Id::NONE));
    let start = match op {
        Op::CompositeExtract if rest.is_empty() => return edit.replace(user, Op::Load, [part]),
        Op::CompositeExtract => edit.add_value(At::Before(user), Op::Load, part_type, [part]),
        _ if rest.is_empty() && edit.result_type(user) == edit.type_of(part) => {
            return edit.replace_with(user, part);
        }
        _ => part,
    };
    edit.replace(user, op, [start.into()].into_iter().chain(rest));
}
