//! Finding the instructions and constructs that an output or a side effect depends on.
//!
//! Everything is dead until proved live. A live instruction needs its operands and the constructs
//! around it. A live construct needs the branches that leave it. A variable that is live for any other
//! reason than being written needs all its stores.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::analysis::{Constructs, Features};
use crate::grammar::{Capability, Op, StorageClass};
use crate::ir::{Id, IdMap, IdSet, Inst, InstSet, Module, View, ops};

/// What may be found dead, besides plain values.
#[derive(Clone, Copy)]
pub(super) struct Removable {
    pub stores: bool,
    pub constructs: bool,
}

#[derive(Default)]
pub(super) struct Liveness {
    insts: InstSet,
    /// The headers of live constructs.
    headers: IdSet,
    /// The innermost construct that must run for a block's own instructions to run as they do.
    owners: IdMap<Id>,
    /// The construct around each header.
    outer: IdMap<Id>,
    /// The conditional branches directly in each construct that declare no merge.
    forks: FxHashMap<Id, Vec<Inst>>,
    pending: Vec<Inst>,
}

impl Liveness {
    pub(super) fn new(
        module: &Module,
        features: &Features,
        functions: &[(Id, Rc<Constructs>)],
        removable: Removable,
    ) -> Liveness {
        let mut liveness = Liveness::default();
        let hidden = HiddenMemory::new(features);
        for (_, constructs) in functions {
            for &block in constructs.dominators().cfg().blocks() {
                liveness.seed_control(module, constructs, block, removable);
                for inst in module.block(block) {
                    if is_root(module, inst, removable.stores.then_some(&hidden)) {
                        liveness.mark(inst);
                    }
                }
            }
        }
        while let Some(inst) = liveness.pending.pop() {
            liveness.follow(module, inst);
        }
        liveness
    }

    pub(super) fn is_live(&self, inst: Inst) -> bool {
        self.insts.contains(inst)
    }

    /// Whether `header` begins a dead construct that lies in no other dead one.
    pub(super) fn is_outermost_dead(&self, module: &Module, header: Id) -> bool {
        let outer = self.outer[header];
        !self.headers[header]
            && module.merge_block(header).is_some()
            && (outer.is_none() || self.headers[outer])
    }

    fn seed_control(
        &mut self,
        module: &Module,
        constructs: &Constructs,
        block: Id,
        removable: Removable,
    ) {
        let around = constructs.of(block).header.unwrap_or(Id::NONE);
        let terminator = module.terminator(block);
        self.owners[block] = if module.continue_target(block).is_some() {
            block
        } else {
            around
        };
        if let Some(merge) = module.merge_block(block) {
            self.outer[block] = around;
            // Skipping the construct would make an unreachable merge block run.
            let has_entry = module.users(merge).any(|user| module.op(user).is_branch());
            if !removable.constructs || !has_entry && !is_bare_exit(module, merge) {
                self.mark(terminator);
            }
        } else if matches!(module.op(terminator), Op::BranchConditional | Op::Switch) {
            match around.some() {
                Some(header) => self.forks.entry(header).or_default().push(terminator),
                None => self.mark(terminator),
            }
        }
    }

    fn mark(&mut self, inst: Inst) {
        if self.insts.insert(inst) {
            self.pending.push(inst);
        }
    }

    fn follow(&mut self, module: &Module, inst: Inst) {
        for operand in module.id_operands(inst) {
            let Some(def) = module.def(operand) else {
                continue;
            };
            if module.block_of(def).is_some() || module.op(def).is_variable() {
                self.mark(def);
            }
        }
        if module.op(inst).is_variable() {
            self.mark_stores(module, module.result(inst));
        }
        let Some(block) = module.block_of(inst) else {
            return;
        };
        self.mark_construct(module, self.owners[block]);
        if let View::Phi { inputs } = module.view(inst) {
            inputs
                .pairs()
                .for_each(|(_, parent)| self.mark(module.terminator(parent)));
        } else if module.op(inst).is_branch() && module.merge_block(block).is_some() {
            self.mark_construct(module, block);
        }
    }

    fn mark_construct(&mut self, module: &Module, mut header: Id) {
        while !header.is_none() && self.headers.insert(header) {
            self.mark(module.terminator(header));
            for exit in module
                .merge_block(header)
                .into_iter()
                .chain(module.continue_target(header))
            {
                // A loop that is its own continue target is also entered there, from outside.
                let branches = module
                    .users(exit)
                    .filter(|&user| exit != header && module.op(user).is_branch());
                branches.for_each(|branch| self.mark(branch));
            }
            self.forks
                .remove(&header)
                .into_iter()
                .flatten()
                .for_each(|fork| self.mark(fork));
            header = self.outer[header];
        }
    }

    fn mark_stores(&mut self, module: &Module, variable: Id) {
        let mut pointers = smallvec::SmallVec::<[Id; 16]>::from_slice(&[variable]);
        while let Some(pointer) = pointers.pop() {
            for used in module.uses(pointer) {
                if module.pointer_source(used.user) == Some(pointer) {
                    pointers.push(module.result(used.user));
                } else if written_pointer(module, used.user) == Some(pointer) {
                    self.mark(used.user);
                }
            }
        }
    }
}

/// Whether `block` only leaves the function, and needs no value that code computes.
fn is_bare_exit(module: &Module, block: Id) -> bool {
    let only = module.terminator(block);
    module.previous(only).is_none()
        && !module.op(only).is_branch()
        && module
            .id_operands(only)
            .all(|value| module.defining_block(value).is_none())
}

/// The pointer that `inst` writes through, if it is a store or a copy.
pub(super) fn written_pointer(module: &Module, inst: Inst) -> Option<Id> {
    let stored = module.get(inst).map(|store: ops::Store| store.pointer);
    stored.or_else(|| module.get(inst).map(|copy: ops::AnyCopyMemory| copy.target))
}

/// The storage classes whose variables only this module's own code can read, and by their own names.
struct HiddenMemory {
    private: bool,
    workgroup: bool,
}

impl HiddenMemory {
    fn new(features: &Features) -> HiddenMemory {
        let private = !features.has(Capability::Linkage);
        HiddenMemory {
            private,
            workgroup: private && !features.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        }
    }

    fn holds(&self, module: &Module, pointer: Id) -> bool {
        let base = module.base_pointer(pointer);
        module
            .def(base)
            .is_some_and(|def| module.op(def).is_variable())
            && match module.storage_class(base) {
                Some(StorageClass::Function) => true,
                Some(StorageClass::Private) => self.private,
                Some(StorageClass::Workgroup) => self.workgroup,
                _ => false,
            }
    }
}

/// Whether `inst` is live whatever else is.
fn is_root(module: &Module, inst: Inst, hidden: Option<&HiddenMemory>) -> bool {
    let op = module.op(inst);
    if let Some(pointer) = written_pointer(module, inst) {
        return module.is_volatile(inst)
            || !hidden.is_some_and(|hidden| hidden.holds(module, pointer));
    }
    let is_structure = op.is_branch() || op.is_merge() || matches!(op, Op::Unreachable | Op::Nop);
    !is_structure && !module.is_removable(inst) && module.debug_op(inst).is_none()
}
