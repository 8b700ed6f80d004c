//! What an instruction does besides computing its result. The editor needs this much;
//! `analysis::effects` builds on it the questions that passes ask.

use super::{Id, Inst, Module, Type};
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

    /// Whether this declares a type.
    pub(crate) fn is_type(self) -> bool {
        self.info()
            .is_some_and(|info| info.name.trim_start_matches("Op").starts_with("Type"))
    }

    /// The operand that holds the pointer from which this instruction derives another.
    pub(crate) fn base_operand(self) -> Option<usize> {
        match self {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::RawAccessChainNV
            | Op::ImageTexelPointer
            | Op::CopyObject => Some(0),
            Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => Some(1),
            _ => None,
        }
    }
}

/// Pointer chains and type nests are followed this far, so that a cycle in a malformed module ends.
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
            _ if op.base_operand().is_some() => Effect::Pure,
            _ => match op.info().map(|info| (info.class, info.has_result)) {
                Some((Class::Image, true)) => self.image_effect(inst),
                Some((Class::Derivative, true)) => Effect::Derivative,
                // The cooperative operations among these involve the whole subgroup.
                Some((Class::Arithmetic | Class::Conversion | Class::Composite, true))
                    if op.0 >= FIRST_EXTENSION && !is_dot_product(op) =>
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
        match self.op(inst) {
            Op::ImageRead | Op::ImageSparseRead => {
                let flags = ImageOperands(self.literal(inst, 2).unwrap_or(0));
                let is_volatile = flags.contains(ImageOperands::VolatileTexel)
                    || self.def(self.id(inst, 0)).is_some_and(|image| self.op(image) == Op::Load && self.is_volatile(image));
                if is_volatile { Effect::Acts } else { Effect::Reads }
            }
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
            op if op.0 >= FIRST_EXTENSION => Effect::Reads,
            _ => Effect::Pure,
        }
    }

    /// The variable, parameter or other value that `pointer` is derived from.
    pub(crate) fn base_pointer(&self, mut pointer: Id) -> Id {
        for _ in 0..MAX_STEPS {
            let inst = self.id_data(pointer).def;
            let Some(base) = self.op(inst).base_operand() else {
                break;
            };
            pointer = self.id(inst, base);
        }
        pointer
    }

    /// Whether the load, store or copy `access` is volatile, by its operands or by a decoration.
    pub(crate) fn is_volatile(&self, access: Inst) -> bool {
        let (pointers, mask) = match self.op(access) {
            Op::Load => (1, 1),
            Op::Store => (1, 2),
            Op::CopyMemory => (2, 2),
            Op::CopyMemorySized => (2, 3),
            _ => return false,
        };
        let flags = MemoryAccess(self.literal(access, mask).unwrap_or(0));
        // A copy may have a second mask, for its source. Assume the worst of it.
        let has_more_masks =
            pointers == 2 && self.operand_count(access) > mask + 1 + flags.0.count_ones() as usize;
        flags.contains(MemoryAccess::Volatile)
            || has_more_masks
            || (0..pointers).any(|at| self.points_to_volatile(self.id(access, at)))
    }

    fn points_to_volatile(&self, pointer: Id) -> bool {
        if !self.mentions_volatile {
            return false;
        }
        let base = self.base_pointer(pointer);
        let mut block = self.pointee(base).unwrap_or(Id::NONE);
        for _ in 0..MAX_STEPS {
            let (Type::Array { element, .. } | Type::RuntimeArray { element }) = self.ty(block)
            else {
                break;
            };
            block = element;
        }
        [base, block].iter().any(|&id| {
            self.decorations(id)
                .any(|found| found.decoration == Decoration::Volatile)
        })
    }
}

/// Opcodes from here on come from extensions.
const FIRST_EXTENSION: u16 = 4096;

fn is_dot_product(op: Op) -> bool {
    matches!(
        op,
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat
    )
}
