//! What an entry point uses, and how: the globals that its code names, and its reads and writes.

use std::cell::Cell;

use super::coherence::Coherence;
use crate::analysis::{Features, chain_steps};
use crate::grammar::{ExecutionModel, MemoryModel, Op};
use crate::ir::{Id, IdSet, Inst, Module, Section, Type, Use, ops};

/// An entry point, with the functions and globals that it needs.
pub(super) struct Usage<'m> {
    pub module: &'m Module,
    pub entry: Inst,
    pub model: ExecutionModel,
    pub function: Id,
    /// The functions and globals, in the order that they were found.
    pub needed: Vec<Id>,
    is_needed: IdSet,
    /// The opcodes of the functions' instructions, in order.
    pub opcodes: Vec<Op>,
    /// How many more parts of types may be visited. A few types can spell out very many.
    allowance: Cell<usize>,
}

impl<'m> Usage<'m> {
    pub fn of(module: &'m Module, entry: Inst) -> Option<Self> {
        let declared: ops::EntryPoint = module.get(entry)?;
        let mut usage = Usage {
            module,
            entry,
            model: declared.execution_model,
            function: declared.entry_point,
            needed: Vec::new(),
            is_needed: IdSet::default(),
            opcodes: Vec::new(),
            allowance: Cell::new(4096 + 16 * module.instruction_count()),
        };
        usage.need(declared.entry_point);
        let mut done = 0;
        while let Some(def) = usage.needed.get(done).and_then(|&id| module.def(id)) {
            for inst in module.subtree(def) {
                if !module.is_non_semantic(inst) {
                    usage.opcodes.extend((inst != def).then(|| module.op(inst)));
                    module.needed_ids(inst).for_each(|id| usage.need(id));
                }
            }
            done += 1;
        }
        Some(usage)
    }

    fn need(&mut self, id: Id) {
        let is_global = |def| self.module.function_of(def).is_none();
        if self.module.def(id).is_some_and(is_global) && self.is_needed.insert(id) {
            self.needed.push(id);
        }
    }

    pub fn uses(&self, id: Id) -> bool {
        self.is_needed.contains(id)
    }

    /// The global variables that its code names.
    pub fn variables(&self) -> impl Iterator<Item = Id> + '_ {
        let needed = self.needed.iter().copied();
        needed.filter(|&id| self.module.op_of(id).is_variable())
    }

    /// The ids that the globals define, used or not.
    pub fn globals(&self) -> impl Iterator<Item = Id> + '_ {
        let globals = self.module.section(Section::Globals);
        globals.map(|inst| self.module.result(inst))
    }

    /// The type that `variable` holds, whether its pointer is typed or not.
    pub fn data_type(&self, variable: Id) -> Option<Id> {
        let declared = || self.module.get_def::<ops::AnyVariable>(variable)?.data_type;
        self.module.pointee(variable).or_else(declared)
    }

    /// Pays for a visit to `parts` parts of a type, if the allowance is not spent.
    pub fn may_visit(&self, parts: usize) -> bool {
        self.allowance.update(|left| left.saturating_sub(parts));
        self.is_complete()
    }

    /// Whether every part that was asked for could be visited.
    pub fn is_complete(&self) -> bool {
        self.allowance.get() > 0
    }

    /// Whether accesses say for themselves that they are coherent or volatile.
    pub fn has_vulkan_memory_model(&self) -> bool {
        Features::of(self.module).memory_model() == Some(MemoryModel::Vulkan)
    }

    /// Every read and write of the buffer or image `variable` in its code.
    pub fn accesses(&self, variable: Id) -> Vec<Access> {
        let module = self.module;
        let mut accesses = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut open = vec![(variable, None)];
        while let Some((pointer, member)) = open.pop() {
            if !seen.insert((pointer, member)) {
                continue;
            }
            for used in module.uses(pointer).take_while(|_| self.may_visit(1)) {
                if !module
                    .function_of(used.user)
                    .is_some_and(|it| self.uses(it))
                {
                    continue;
                }
                match role(module, used) {
                    Role::Derives(next) => {
                        open.push((next, member.or_else(|| first_member(module, used.user))));
                    }
                    Role::Accesses { reads, writes } => accesses.push(Access {
                        member,
                        reads,
                        writes,
                        coherence: Coherence::of(module, used.user, writes),
                    }),
                }
            }
        }
        accesses
    }
}

/// One instruction that reads or writes a resource.
pub(super) struct Access {
    /// The member of the block; `None` for all of it, or for an image.
    pub member: Option<u32>,
    pub reads: bool,
    pub writes: bool,
    pub coherence: Option<Coherence>,
}

/// What an instruction does with a pointer or a handle.
enum Role {
    /// It gives another that leads to the same resource.
    Derives(Id),
    Accesses {
        reads: bool,
        writes: bool,
    },
}

fn role(module: &Module, used: Use) -> Role {
    let (op, result) = (module.op(used.user), module.result(used.user));
    let accesses = |reads, writes| Role::Accesses { reads, writes };
    match op {
        Op::Load if module.is_handle(module.type_of(result)) => Role::Derives(result),
        Op::Phi | Op::Select | Op::SampledImage | Op::Image => Role::Derives(result),
        _ if op.derives_pointer() => Role::Derives(result),
        Op::FunctionCall => Role::Derives(parameter(module, used).unwrap_or(Id::NONE)),
        Op::Store | Op::AtomicStore | Op::ImageWrite | Op::CooperativeMatrixStoreKHR => {
            accesses(false, true)
        }
        Op::CopyMemory | Op::CopyMemorySized => {
            let writes = module.is_operand(used, ops::AnyCopyMemory::target);
            accesses(!writes, writes)
        }
        Op::Load | Op::AtomicLoad | Op::CooperativeMatrixLoadKHR => accesses(true, false),
        _ if module.get::<ops::ImageAccess>(used.user).is_some() => accesses(true, false),
        _ => {
            let is_harmless = module.is_removable(used.user) || module.is_non_semantic(used.user);
            accesses(!is_harmless, !is_harmless)
        }
    }
}

/// The parameter that receives the argument `used`.
fn parameter(module: &Module, used: Use) -> Option<Id> {
    let call: ops::FunctionCall = module.get(used.user)?;
    let first = module.position(used.user, ops::FunctionCall::arguments)?;
    let index = used.operand?.checked_sub(first)?;
    module.parameters(call.function).nth(index)
}

/// The member that `chain` selects from the first struct on its way.
fn first_member(module: &Module, chain: Inst) -> Option<u32> {
    let mut steps = chain_steps(module, chain).into_iter();
    let step = steps.find(|step| matches!(module.ty(step.composite), Type::Struct { .. }))?;
    module.constant_index(step.index)
}
