//! What the walk has learnt so far: the module's features, and a summary of each type.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::Target;
use crate::grammar::{
    AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass,
};
use crate::ir::{Id, IdMap, Inst, Module, Section, Type};

pub(super) struct Facts<'a> {
    pub module: &'a Module,
    pub target: Target,
    pub addressing: AddressingModel,
    /// Whether the `Shader` capability is declared or implied.
    pub is_shader: bool,
    capabilities: FxHashSet<Capability>,
    /// AMD's extensions allow 16-bit arithmetic without a capability.
    has_amd_16_bit: bool,
    pub types: IdMap<TypeFacts>,
    /// Pairs of types that `OpCopyLogical` has been found to match.
    pub logical_matches: RefCell<FxHashSet<(Id, Id)>>,
}

/// What the components of a scalar, a vector or a cooperative matrix are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
    /// The type is none of those.
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Lanes {
    #[default]
    Scalar,
    Vector(u32),
    /// A vector whose size is an id, which specialization may change.
    Open,
    CooperativeMatrix,
}

impl Lanes {
    pub fn count(self) -> Option<u32> {
        match self {
            Lanes::Scalar => Some(1),
            Lanes::Vector(count) => Some(count),
            Lanes::Open | Lanes::CooperativeMatrix => None,
        }
    }

    /// Whether the two may have as many components.
    pub fn may_equal(self, other: Lanes) -> bool {
        match (self, other) {
            (Lanes::Open, other) | (other, Lanes::Open) => other != Lanes::CooperativeMatrix,
            _ => self == other,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TypeFacts {
    pub kind: Kind,
    pub lanes: Lanes,
    /// The scalar type of the components, or the type itself.
    pub component: Id,
    pub width: u32,
    pub signed: bool,
    /// Set for a pointer, typed or not.
    pub storage: Option<StorageClass>,
    pub struct_depth: u32,
    pub holds_runtime_array: bool,
    /// Whether it holds 8- or 16-bit numbers that the module may store but not compute with.
    pub is_storage_only: bool,
    /// A struct in it, or the type itself, that has a member with no `Offset`.
    pub lacks_offsets: Option<Id>,
}

impl<'a> Facts<'a> {
    pub fn new(module: &'a Module, target: Target) -> Facts<'a> {
        let declared = module.section(Section::Capabilities);
        let capabilities: FxHashSet<Capability> = declared
            .filter_map(|inst| module.words(inst).last().copied().map(Capability))
            .collect();
        let mut models = module.section(Section::MemoryModel);
        let models = models.find(|&inst| module.op(inst) == Op::MemoryModel);
        let model = |index| models.and_then(|inst| module.literal(inst, index));
        // The grammar tables do not say which capabilities imply `Shader`, but these all need it.
        let is_shader = capabilities.contains(&Capability::Shader)
            || matches!(
                model(1).map(MemoryModel),
                Some(MemoryModel::Simple | MemoryModel::GLSL450)
            )
            || module.section(Section::EntryPoints).any(|entry| {
                module.op(entry) == Op::EntryPoint
                    && module.literal(entry, 0) != Some(ExecutionModel::Kernel.0)
            });
        let mut extensions = module.section(Section::Extensions);
        Facts {
            module,
            target,
            addressing: model(0).map_or(AddressingModel::Logical, AddressingModel),
            is_shader,
            capabilities,
            has_amd_16_bit: extensions
                .any(|inst| module.string(inst, 0).starts_with(b"SPV_AMD_gpu_shader_")),
            types: IdMap::default(),
            logical_matches: RefCell::default(),
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn has_variable_pointers(&self) -> bool {
        self.has(Capability::VariablePointers)
            || self.has(Capability::VariablePointersStorageBuffer)
    }

    /// Whether pointers into `storage` may be chosen at run time.
    pub fn may_vary(&self, storage: StorageClass) -> bool {
        match storage {
            StorageClass::StorageBuffer => self.has_variable_pointers(),
            StorageClass::Workgroup => self.has(Capability::VariablePointers),
            _ => false,
        }
    }

    /// The storage class of `ty`, if it is a pointer that has no address.
    pub fn logical_storage(&self, ty: Id) -> Option<StorageClass> {
        self.types[ty].storage.filter(|&storage| {
            storage != StorageClass::PhysicalStorageBuffer
                && matches!(
                    self.addressing,
                    AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
                )
        })
    }

    /// Summarizes the type that `inst` declares from the summaries of its parts.
    pub fn learn_type(&mut self, inst: Inst) {
        let module = self.module;
        let ty = module.result(inst);
        let word = |index| module.literal(inst, index).unwrap_or(0);
        let plain = TypeFacts {
            component: ty,
            ..TypeFacts::default()
        };
        let scalar = |kind| TypeFacts {
            kind,
            width: word(0),
            signed: kind == Kind::Int && word(1) != 0,
            is_storage_only: self.is_storage_only(module.ty(ty)),
            ..plain
        };
        let spread = |lanes| TypeFacts {
            lanes,
            storage: None,
            ..self.types[module.id(inst, 0)]
        };
        self.types[ty] = match module.op(inst) {
            Op::TypeBool => scalar(Kind::Bool),
            Op::TypeInt => scalar(Kind::Int),
            Op::TypeFloat => scalar(Kind::Float),
            Op::TypeVector => spread(Lanes::Vector(word(1))),
            Op::TypeVectorIdEXT => spread(Lanes::Open),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                spread(Lanes::CooperativeMatrix)
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => TypeFacts {
                storage: Some(StorageClass(word(0))),
                ..plain
            },
            Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct => {
                self.aggregate(inst, plain)
            }
            _ => plain,
        };
    }

    fn aggregate(&self, inst: Inst, mut facts: TypeFacts) -> TypeFacts {
        let module = self.module;
        let is_struct = module.op(inst) == Op::TypeStruct;
        let count = if is_struct { usize::MAX } else { 1 };
        facts.holds_runtime_array = module.op(inst) == Op::TypeRuntimeArray;
        for part in module.id_operands(inst).take(count) {
            let part = &self.types[part];
            facts.holds_runtime_array |= part.holds_runtime_array;
            facts.is_storage_only |= part.is_storage_only;
            facts.lacks_offsets = facts.lacks_offsets.or(part.lacks_offsets);
            if is_struct {
                facts.struct_depth = facts.struct_depth.max(part.struct_depth);
            }
        }
        if is_struct {
            facts.struct_depth += 1;
            let ty = module.result(inst);
            let offsets = module.decorations(ty).filter(|found| {
                matches!(
                    found.decoration,
                    Decoration::Offset | Decoration::OffsetIdEXT
                )
            });
            if offsets.count() < module.operand_count(inst) {
                facts.lacks_offsets = Some(ty);
            }
        }
        facts
    }

    fn is_storage_only(&self, ty: Type<'_>) -> bool {
        let computes = match ty {
            Type::Int { width: 8, .. } => {
                self.has(Capability::Int8) || self.has(Capability::DotProductInput4x8Bit)
            }
            Type::Int { width: 16, .. } => self.has(Capability::Int16) || self.has_amd_16_bit,
            Type::Float { width: 16 } => self.has(Capability::Float16) || self.has_amd_16_bit,
            _ => true,
        };
        self.is_shader && !computes
    }
}
