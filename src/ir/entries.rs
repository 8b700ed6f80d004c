//! What a module offers and asks of its environment: entry points, interfaces and capabilities.

use super::{Id, Inst, Module, Section};
use crate::grammar::{Capability, Op, StorageClass};

impl Module {
    /// Whether the module declares `capability` itself. Implied ones do not count.
    pub fn declares(&self, capability: Capability) -> bool {
        self.section(Section::Capabilities)
            .any(|inst| self.words(inst).last() == Some(&capability.0))
    }

    /// The function of each entry point.
    pub fn entry_functions(&self) -> impl Iterator<Item = Id> + '_ {
        let entries = self.section(Section::EntryPoints);
        entries.map(|entry| {
            self.id(
                entry,
                if self.op(entry) == Op::EntryPoint {
                    1
                } else {
                    2
                },
            )
        })
    }

    /// The variables that the `OpEntryPoint` `entry` lists.
    pub fn interface(&self, entry: Inst) -> impl Iterator<Item = Id> + '_ {
        self.id_operands(entry).skip(1)
    }

    /// Whether entry points list every global variable that they use, and each only once.
    pub(crate) fn has_full_interfaces(&self) -> bool {
        self.version() >= (1, 4)
    }

    /// Whether `id` is a variable that an entry point must list in order to use it.
    pub(crate) fn is_interface_variable(&self, id: Id) -> bool {
        self.op_of(id).is_variable()
            && match self.storage_class(id) {
                Some(StorageClass::Input | StorageClass::Output) => true,
                Some(StorageClass::Function) => false,
                _ => self.has_full_interfaces(),
            }
    }
}
