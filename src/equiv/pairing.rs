//! Finds what two modules have in common where ids cannot be relied on.

use rustc_hash::FxHashMap;

use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{Id, Module, Section};

/// The interface variables that have no location, binding or built-in, as old and OpenGL modules do.
pub(super) struct Undecorated {
    /// Those of the first module. Each one's index is its number.
    pub variables: Vec<Id>,
    /// For each module, the number of each variable.
    pub numbers: [FxHashMap<Id, u32>; 2],
}

impl Undecorated {
    /// Matches them by name, or else by id, or else by order.
    pub fn pair([first, second]: [&Module; 2]) -> Option<Self> {
        let (ours, theirs) = (undecorated(first), undecorated(second));
        let name = |module: &Module, id| Some((module.storage_class(id), module.name(id)?));
        let number = |module: &Module, id| Some((module.storage_class(id), module.number(id)));
        let classes = |module: &Module, ids: &[Id]| {
            ids.iter()
                .map(|&id| module.storage_class(id))
                .collect::<Vec<_>>()
        };
        let by_order =
            || (classes(first, &ours) == classes(second, &theirs)).then(|| numbered(&theirs));
        let matched = match_by([first, second], [&ours, &theirs], name)
            .or_else(by_order)
            .or_else(|| match_by([first, second], [&ours, &theirs], number))?;
        Some(Self {
            numbers: [numbered(&ours), matched],
            variables: ours,
        })
    }
}

fn numbered(ids: &[Id]) -> FxHashMap<Id, u32> {
    ids.iter().copied().zip(0..).collect()
}

/// Succeeds if the first module's keys are distinct, and each variable of the second has one of them.
fn match_by<K: Eq + std::hash::Hash>(
    [first, second]: [&Module; 2],
    [ours, theirs]: [&[Id]; 2],
    key: impl Fn(&Module, Id) -> Option<K>,
) -> Option<FxHashMap<Id, u32>> {
    let keyed = ours
        .iter()
        .zip(0..)
        .map(|(&id, number)| Some((key(first, id)?, number)));
    let numbers: FxHashMap<K, u32> = keyed.collect::<Option<_>>()?;
    let matched = theirs
        .iter()
        .map(|&id| Some((id, *numbers.get(&key(second, id)?)?)));
    matched
        .collect::<Option<_>>()
        .filter(|_| numbers.len() == ours.len())
}

fn undecorated(module: &Module) -> Vec<Id> {
    use StorageClass as Class;
    let is_placed = |id| {
        let mut decorations = module.decorations(id).map(|found| found.decoration);
        decorations.any(|found| {
            matches!(
                found,
                Decoration::Location | Decoration::Binding | Decoration::BuiltIn
            )
        })
    };
    let is_undecorated = |&id: &Id| match module.storage_class(id) {
        Some(Class::Input | Class::Output) => {
            let element = |ty| {
                module
                    .member_type(ty, 0)
                    .filter(|_| module.op_of(ty) == Op::TypeArray)
            };
            let block = module.pointee(id).map(|ty| element(ty).unwrap_or(ty));
            !is_placed(id) && !block.is_some_and(is_placed)
        }
        Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer) => !is_placed(id),
        _ => false,
    };
    let variables = module
        .section(Section::Globals)
        .filter(|&inst| module.op(inst).is_variable());
    variables
        .map(|inst| module.result(inst))
        .filter(is_undecorated)
        .collect()
}
