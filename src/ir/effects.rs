//! What an instruction does besides computing its result. The editor needs this much;
//! `analysis::effects` builds on it the questions that passes ask.

use super::{Id, Inst, Module, ops};
use crate::grammar::{Class, Decoration, ExtSet, Glsl, ImageOperands, MemoryAccess, Op};

/// How freely an instruction can be removed, merged or moved. Later variants allow less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// The result depends on the operands alone. It may still be undefined behaviour to compute it
    /// where the input did not, as with a division by zero.
    Pure,
    /// The result depends on neighbouring invocations too: derivatives and implicit-level samples.
    /// It may go when unused or give way to an equal that dominates it, but it must not move.
    Derivative,
    /// The result depends on memory or on its place: loads, image reads, phis, variables. It may go
    /// when unused.
    Reads,
    /// It must stay: stores, calls, atomics, barriers, subgroup and volatile operations, control
    /// flow, debug records, and everything unknown.
    Acts,
}

impl Op {
    /// Whether this is `OpSelectionMerge` or `OpLoopMerge`.
    pub(crate) fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    /// Whether this ends a block and names the next.
    pub(crate) fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }

    /// Whether this declares a variable, typed or not.
    pub(crate) fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    pub(crate) fn is_return(self) -> bool {
        matches!(self, Op::Return | Op::ReturnValue)
    }

    /// Whether this ends a block and goes neither to another block nor to the caller.
    pub(crate) fn is_abort(self) -> bool {
        matches!(
            self,
            Op::Kill
                | Op::Unreachable
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
                | Op::AbortKHR
        )
    }

    pub(crate) fn is_terminator(self) -> bool {
        self.is_branch() || self.is_return() || self.is_abort()
    }

    /// Whether an extension introduced this.
    pub(crate) fn is_from_extension(self) -> bool {
        const FIRST_EXTENSION: u16 = 4096;
        self.0 >= FIRST_EXTENSION
    }

    /// Whether this declares a type.
    pub(crate) fn is_type(self) -> bool {
        self.info()
            .is_some_and(|info| info.name.trim_start_matches("Op").starts_with("Type"))
    }

    /// Whether this makes a pointer from another, which [`Module::pointer_source`] gives. A copy of
    /// any other value counts too.
    pub(crate) fn derives_pointer(self) -> bool {
        matches!(
            self,
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::RawAccessChainNV
                | Op::ImageTexelPointer
                | Op::CopyObject
                | Op::UntypedAccessChainKHR
                | Op::UntypedInBoundsAccessChainKHR
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
        )
    }
}

/// Pointer chains are followed this far, so that a cycle in a malformed module ends.
const MAX_STEPS: usize = 1024;

impl Module {
    pub(crate) fn effect(&self, inst: Inst) -> Effect {
        let op = self.op(inst);
        match op {
            Op::Load if self.is_volatile(inst) => Effect::Acts,
            Op::Load | Op::Phi | Op::Variable | Op::UntypedVariableKHR => Effect::Reads,
            Op::Undef | Op::ArrayLength | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                Effect::Pure
            }
            Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => Effect::Pure,
            Op::ExtInst => self.extended_effect(inst),
            _ if op.derives_pointer() => Effect::Pure,
            _ => match op.info().map(|info| (info.class, info.has_result)) {
                Some((Class::Image, true)) => self.image_effect(inst),
                Some((Class::Derivative, true)) => Effect::Derivative,
                // The cooperative operations among these involve the whole subgroup.
                Some((Class::Arithmetic | Class::Conversion | Class::Composite, true))
                    if op.is_from_extension() && !is_dot_product(op) =>
                {
                    Effect::Acts
                }
                Some((
                    Class::Arithmetic
                    | Class::Bit
                    | Class::RelationalAndLogical
                    | Class::Conversion
                    | Class::Composite,
                    true,
                )) => Effect::Pure,
                _ => Effect::Acts,
            },
        }
    }

    /// Whether `inst` may go when nothing uses its result.
    pub(crate) fn is_removable(&self, inst: Inst) -> bool {
        self.effect(inst) != Effect::Acts
    }

    fn extended_effect(&self, inst: Inst) -> Effect {
        match self.ext_inst(inst) {
            Some((ExtSet::Glsl, number)) => match Glsl(number) {
                Glsl::Modf | Glsl::Frexp => Effect::Acts,
                Glsl::InterpolateAtCentroid
                | Glsl::InterpolateAtSample
                | Glsl::InterpolateAtOffset => Effect::Derivative,
                _ => Effect::Pure,
            },
            _ => Effect::Acts,
        }
    }

    fn image_effect(&self, inst: Inst) -> Effect {
        let access = self.get::<ops::ImageAccess>(inst);
        let says = |operand| {
            access
                .as_ref()
                .is_some_and(|it| it.image_operands.mask.contains(operand))
        };
        match self.op(inst) {
            _ if says(ImageOperands::VolatileTexel) => Effect::Acts,
            Op::ImageRead | Op::ImageSparseRead => {
                let is_volatile = |image| {
                    self.def(image).is_some_and(|load| self.is_volatile(load))
                        || self.reaches_marked(image, Decoration::Volatile)
                };
                match access.is_some_and(|read| is_volatile(read.image)) {
                    true => Effect::Acts,
                    false => Effect::Reads,
                }
            }
            // The texel takes part in the memory model, so a barrier may bring a new value.
            _ if says(ImageOperands::NonPrivateTexel) => Effect::Reads,
            Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSparseSampleImplicitLod
            | Op::ImageSparseSampleDrefImplicitLod
            | Op::ImageSparseSampleProjImplicitLod
            | Op::ImageSparseSampleProjDrefImplicitLod
            | Op::ImageQueryLod
            // A gather with a bias takes an implicit level too.
            | Op::ImageGather
            | Op::ImageSparseGather => Effect::Derivative,
            op if op.is_from_extension() => Effect::Reads,
            _ => Effect::Pure,
        }
    }

    /// The pointer from which `inst` derives another.
    #[inline]
    pub(crate) fn pointer_source(&self, inst: Inst) -> Option<Id> {
        Some(match self.op(inst) {
            Op::CopyObject => self.get::<ops::CopyObject>(inst)?.operand,
            Op::ImageTexelPointer => self.get::<ops::ImageTexelPointer>(inst)?.image,
            Op::RawAccessChainNV => self.get::<ops::RawAccessChainNV>(inst)?.base,
            _ => self.get::<ops::AnyAccessChain>(inst)?.base,
        })
    }

    /// The variable, parameter or other value that `pointer` is derived from.
    pub(crate) fn base_pointer(&self, mut pointer: Id) -> Id {
        for _ in 0..MAX_STEPS {
            let Some(source) = self.pointer_source(self.id_data(pointer).def) else {
                break;
            };
            pointer = source;
        }
        pointer
    }

    /// The pointer and the memory operands of `inst`, if it is a load or a store.
    #[inline]
    pub(crate) fn load_or_store(&self, inst: Inst) -> Option<(Id, ops::Masked<'_, MemoryAccess>)> {
        match self.get::<ops::Load>(inst) {
            Some(load) => Some((load.pointer, load.memory_access)),
            None => self
                .get(inst)
                .map(|store: ops::Store| (store.pointer, store.memory_access)),
        }
    }

    /// Whether the load, store or copy `access` is volatile, by its operands or by a decoration.
    pub(crate) fn is_volatile(&self, access: Inst) -> bool {
        if let Some((pointer, operands)) = self.load_or_store(access) {
            return operands.mask.contains(MemoryAccess::Volatile)
                || self.reaches_marked(pointer, Decoration::Volatile);
        }
        self.get(access).is_some_and(|copy: ops::AnyCopyMemory| {
            // A copy may have a second mask, for its source. Assume the worst of it.
            copy.memory_access.mask.contains(MemoryAccess::Volatile)
                || copy.source_memory_access.is_present()
                || self.reaches_marked(copy.target, Decoration::Volatile)
                || self.reaches_marked(copy.source, Decoration::Volatile)
        })
    }
}

fn is_dot_product(op: Op) -> bool {
    matches!(
        op,
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat
    )
}
