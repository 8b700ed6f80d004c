//! Which memory keeps its contents for as long as an invocation runs.

use rustc_hash::FxHashMap;

use crate::grammar::{BuiltIn, Decoration, MemoryAccess, Op, StorageClass};
use crate::ir::{Id, Inst, Module, Type};

/// Arrays of blocks are unwrapped this far, so that a cycle in a malformed module ends.
const MAX_DIMENSIONS: usize = 16;

/// Remembers the answer for each variable.
#[derive(Default)]
pub(super) struct ReadOnly(FxHashMap<Id, bool>);

impl ReadOnly {
    /// Whether `load` gives the same value wherever it stands.
    pub fn is_read_by(&mut self, module: &Module, load: Inst) -> bool {
        let hints = MemoryAccess::Aligned | MemoryAccess::Nontemporal;
        let is_plain = hints.contains(MemoryAccess(module.literal(load, 1).unwrap_or(0)));
        let root = module.base_pointer(module.id(load, 0));
        is_plain
            && *self
                .0
                .entry(root)
                .or_insert_with(|| is_read_only(module, root))
    }
}

fn is_read_only(module: &Module, root: Id) -> bool {
    let block = block_type(module, root);
    if module.op_of(root) != Op::Variable || is_unsteady(module, root) {
        return false;
    }
    match module.storage_class(root) {
        Some(StorageClass::UniformConstant | StorageClass::PushConstant) => true,
        Some(StorageClass::Input) => !changes_by_itself(module, root),
        Some(StorageClass::Uniform) if !module.has_decoration(block, Decoration::BufferBlock) => {
            true
        }
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
            let members = module
                .decorations(block)
                .filter(|found| found.decoration == Decoration::NonWritable);
            let mut members: Vec<u32> = members.filter_map(|found| found.member).collect();
            members.sort_unstable();
            members.dedup();
            module.has_decoration(root, Decoration::NonWritable)
                || module.member_count(block) == Some(members.len() as u64)
        }
        _ => false,
    }
}

/// Whether decorations say that something besides this invocation's stores to `variable` may change it.
pub(super) fn is_unsteady(module: &Module, variable: Id) -> bool {
    let decorations = module
        .decorations(variable)
        .chain(module.decorations(block_type(module, variable)));
    decorations.map(|found| found.decoration).any(|found| {
        matches!(
            found,
            Decoration::Volatile | Decoration::Coherent | Decoration::Aliased
        )
    })
}

fn block_type(module: &Module, variable: Id) -> Id {
    let element = |&ty: &Id| match module.ty(ty) {
        Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
        _ => None,
    };
    std::iter::successors(module.pointee(variable), element)
        .take(MAX_DIMENSIONS)
        .last()
        .unwrap_or(Id::NONE)
}

/// Demotion and the report of an intersection change these, and older modules do not mark them volatile.
fn changes_by_itself(module: &Module, variable: Id) -> bool {
    let built_in = module
        .decoration(variable, Decoration::BuiltIn)
        .and_then(|arguments| arguments.first());
    built_in.is_some_and(|&which| {
        matches!(
            BuiltIn(which),
            BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR
        )
    })
}
