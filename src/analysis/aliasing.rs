//! Which memory keeps its contents for as long as an invocation runs.
//!
//! A buffer can be written under another name: through a second variable of its binding, or through
//! a device address. Compilers say so with `Aliased` too seldom to rely on, so both are looked for.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::effects::is_plain_access;
use super::{Binding, Sharing, sharing};
use crate::grammar::{Capability, Decoration, Op, StorageClass};
use crate::ir::{Id, Inst, Module, Section, ops};

/// It works each answer out on first need, and holds until a pass adds a new kind of write.
#[derive(Debug, Default)]
pub(crate) struct Aliasing {
    is_read_only: RefCell<FxHashMap<Id, bool>>,
    /// By binding, the buffers that the module may write.
    written: OnceCell<FxHashMap<Binding, SmallVec<[Id; 2]>>>,
    writes_addresses: OnceCell<bool>,
}

impl Aliasing {
    /// Whether `load` gives the same value wherever it stands.
    pub fn is_constant_load(&self, module: &Module, load: Inst) -> bool {
        let Some(ops::Load { pointer, .. }) = module.get(load) else {
            return false;
        };
        let root = module.base_pointer(pointer);
        let decide = || match sharing(module, root) {
            Sharing::ReadOnly => true,
            Sharing::Overlapping => {
                is_sealed_buffer(module, root) && !self.has_other_writer(module, root)
            }
            Sharing::Separate | Sharing::Unpredictable => false,
        };
        let mut known = self.is_read_only.borrow_mut();
        *known.entry(root).or_insert_with(decide) && is_plain_access(module, load)
    }

    /// Whether the memory of `variable` may change other than by a store through `variable`.
    pub fn has_other_writer(&self, module: &Module, variable: Id) -> bool {
        let says = |decoration| module.has_decoration(variable, decoration);
        match sharing(module, variable) {
            Sharing::ReadOnly => false,
            Sharing::Unpredictable => true,
            _ if says(Decoration::Aliased) || says(Decoration::LinkageAttributes) => true,
            Sharing::Separate => false,
            Sharing::Overlapping if !is_buffer(module, variable) => true,
            Sharing::Overlapping => {
                let written = self.written.get_or_init(|| written_buffers(module));
                let views = Binding::of(module, variable).and_then(|place| written.get(&place));
                views.is_some_and(|views| views.iter().any(|&view| view != variable))
                    || !says(Decoration::Restrict)
                        && *self
                            .writes_addresses
                            .get_or_init(|| writes_addresses(module))
            }
        }
    }
}

fn is_buffer(module: &Module, variable: Id) -> bool {
    matches!(
        module.storage_class(variable),
        Some(StorageClass::Uniform | StorageClass::StorageBuffer)
    )
}

/// Whether `variable` is a buffer that is declared `NonWritable` throughout, and not `Aliased`.
fn is_sealed_buffer(module: &Module, variable: Id) -> bool {
    let block = module.block_type(variable);
    let mut members = Vec::new();
    for found in module.decorations(block) {
        match found.decoration {
            Decoration::Aliased => return false,
            Decoration::NonWritable => members.extend(found.member),
            _ => {}
        }
    }
    members.sort_unstable();
    members.dedup();
    is_buffer(module, variable)
        && (module.has_decoration(variable, Decoration::NonWritable)
            || module.member_count(block) == Some(members.len() as u64))
}

fn written_buffers(module: &Module) -> FxHashMap<Binding, SmallVec<[Id; 2]>> {
    let mut written: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
    for inst in module.section(Section::Globals) {
        let variable = module.result(inst);
        if module.op(inst).is_variable()
            && is_buffer(module, variable)
            && let Some(place) = Binding::of(module, variable)
            && !is_sealed_buffer(module, variable)
            && !is_only_read(module, variable)
        {
            written.entry(place).or_default().push(variable);
        }
    }
    written
}

fn is_only_read(module: &Module, variable: Id) -> bool {
    let mut pointers: SmallVec<[Id; 16]> = smallvec![variable];
    while let Some(pointer) = pointers.pop() {
        for user in module.users(pointer) {
            if module.pointer_source(user) == Some(pointer) {
                pointers.push(module.result(user));
            } else if !matches!(module.op(user), Op::Load | Op::ArrayLength) {
                return false;
            }
        }
    }
    true
}

fn writes_addresses(module: &Module) -> bool {
    let is_address = |id| module.storage_class(id) == Some(StorageClass::PhysicalStorageBuffer);
    let writes = |inst| match module.op(inst) {
        Op::Store => module
            .load_or_store(inst)
            .is_some_and(|(pointer, _)| is_address(pointer)),
        // A callee's own code is looked at too.
        Op::Load | Op::FunctionCall | Op::ReturnValue => false,
        _ => {
            !module.is_removable(inst)
                && !module.is_non_semantic(inst)
                && module.id_operands(inst).any(is_address)
        }
    };
    let mut code = module.functions().flat_map(|it| module.body(it));
    module.declares(Capability::PhysicalStorageBufferAddresses) && code.any(writes)
}
