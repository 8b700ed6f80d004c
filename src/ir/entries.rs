//! What a module offers and asks of its environment: entry points, interfaces and capabilities.

use super::{Id, Inst, Module, Section, ops};
use crate::grammar::{Capability, ExecutionMode, Op, StorageClass};

impl Module {
    /// Whether the module declares `capability` itself. Implied ones do not count.
    pub fn declares(&self, capability: Capability) -> bool {
        self.section(Section::Capabilities)
            .any(|inst| self.declared_capability(inst) == Some(capability))
    }

    /// The capability that `inst` declares, with or without a condition.
    pub(crate) fn declared_capability(&self, inst: Inst) -> Option<Capability> {
        match self.get(inst) {
            Some(ops::Capability { capability }) => Some(capability),
            None => Some(
                self.get::<ops::ConditionalCapabilityINTEL>(inst)?
                    .capability,
            ),
        }
    }

    /// Each `OpCapability` of `capability`.
    pub(crate) fn capability_declarations(&self, capability: Capability) -> Vec<Inst> {
        let names_it = |&inst: &Inst| {
            self.get(inst)
                .is_some_and(|it: ops::Capability| it.capability == capability)
        };
        self.section(Section::Capabilities)
            .filter(names_it)
            .collect()
    }

    /// Each `OpExtension` that names `name`.
    pub(crate) fn extension_declarations(&self, name: &str) -> Vec<Inst> {
        let names_it = |&inst: &Inst| {
            self.get(inst)
                .is_some_and(|it: ops::Extension| it.name == name)
        };
        self.section(Section::Extensions).filter(names_it).collect()
    }

    /// Each `OpEntryPoint` that lists `variable`.
    pub(crate) fn listing_entries(&self, variable: Id) -> Vec<Inst> {
        let users = self.weak_uses(variable).map(|used| used.user);
        users.filter(|&it| self.op(it) == Op::EntryPoint).collect()
    }

    /// The function of each entry point.
    pub fn entry_functions(&self) -> impl Iterator<Item = Id> + '_ {
        let entries = self.section(Section::EntryPoints);
        entries.filter_map(|entry| match self.get(entry) {
            Some(ops::EntryPoint { entry_point, .. }) => Some(entry_point),
            None => Some(
                self.get::<ops::ConditionalEntryPointINTEL>(entry)?
                    .entry_point,
            ),
        })
    }

    /// The variables that the `OpEntryPoint` `entry` lists.
    pub fn interface(&self, entry: Inst) -> impl Iterator<Item = Id> + '_ {
        let listed = match self.get(entry) {
            Some(ops::EntryPoint { interface, .. }) => Some(interface),
            None => self
                .get(entry)
                .map(|entry: ops::ConditionalEntryPointINTEL| entry.interface),
        };
        listed.unwrap_or_default().iter().filter_map(Id::some)
    }

    /// Whether some entry point has the mode `MaximallyReconvergesKHR`.
    pub(crate) fn reconverges_maximally(&self) -> bool {
        let mut modes = self.section(Section::ExecutionModes);
        self.mentions_reconvergence && modes.any(|inst| self.asks_to_reconverge(inst))
    }

    pub(crate) fn asks_to_reconverge(&self, inst: Inst) -> bool {
        self.get(inst)
            .is_some_and(|it: ops::ExecutionMode| it.mode == ExecutionMode::MaximallyReconvergesKHR)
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
