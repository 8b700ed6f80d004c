//! Which memory keeps its contents for as long as an invocation runs.

use rustc_hash::FxHashMap;

use super::effects::is_plain_access;
use super::{Sharing, block_type, sharing};
use crate::grammar::{Decoration, StorageClass};
use crate::ir::{Id, Inst, Module, ops};

/// Remembers the answer for each variable.
#[derive(Default)]
pub(crate) struct ReadOnlyMemory(FxHashMap<Id, bool>);

impl ReadOnlyMemory {
    /// Whether `load` gives the same value wherever it stands.
    pub fn is_read_by(&mut self, module: &Module, load: Inst) -> bool {
        let Some(ops::Load { pointer, .. }) = module.get(load) else {
            return false;
        };
        let root = module.base_pointer(pointer);
        is_plain_access(module, load)
            && *self
                .0
                .entry(root)
                .or_insert_with(|| is_read_only(module, root))
    }
}

fn is_read_only(module: &Module, root: Id) -> bool {
    match sharing(module, root) {
        Sharing::ReadOnly => true,
        Sharing::Overlapping => is_sealed_buffer(module, root),
        Sharing::Separate | Sharing::Unpredictable => false,
    }
}

/// Whether `variable` is a buffer that is declared `NonWritable` throughout, and has no alias.
fn is_sealed_buffer(module: &Module, variable: Id) -> bool {
    let block = block_type(module, variable);
    let is_buffer = matches!(
        module.storage_class(variable),
        Some(StorageClass::Uniform | StorageClass::StorageBuffer)
    );
    let mut decorations = module
        .decorations(variable)
        .chain(module.decorations(block));
    if !is_buffer || decorations.any(|found| found.decoration == Decoration::Aliased) {
        return false;
    }
    let sealed = module
        .decorations(block)
        .filter(|found| found.decoration == Decoration::NonWritable);
    let mut members: Vec<u32> = sealed.filter_map(|found| found.member).collect();
    members.sort_unstable();
    members.dedup();
    module.has_decoration(variable, Decoration::NonWritable)
        || module.member_count(block) == Some(members.len() as u64)
}
