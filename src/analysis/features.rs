//! What a module declares that it needs: version, capabilities, extensions and memory model.

use super::{FloatRules, ScalarKind, TypeShape};
use crate::grammar::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op, StorageClass};
use crate::ir::{Id, Inst, Module, Section, ops};

/// Any one of these lets a module declare a type of 8 or 16 bits.
#[rustfmt::skip]
pub(crate) const STORING_8: [Capability; 4] = [
    Capability::StorageBuffer8BitAccess, Capability::UniformAndStorageBuffer8BitAccess, Capability::StoragePushConstant8,
    Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
];
#[rustfmt::skip]
pub(crate) const STORING_16: [Capability; 5] = [
    Capability::StorageBuffer16BitAccess, Capability::UniformAndStorageBuffer16BitAccess, Capability::StoragePushConstant16,
    Capability::StorageInputOutput16, Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

/// The version, capabilities, extensions and models of a module, and what follows from them.
#[derive(Clone, Debug)]
pub struct Features {
    version: (u8, u8),
    /// Both lists are sorted. The second includes the first.
    declared: Vec<Capability>,
    enabled: Vec<Capability>,
    extensions: Vec<Vec<u8>>,
    addressing_model: AddressingModel,
    memory_model: Option<MemoryModel>,
    is_shader: bool,
    default_float_rules: FloatRules,
}

impl Features {
    /// Reads the declarations of `module`. A conditional one counts as if its condition held.
    pub fn of(module: &Module) -> Features {
        let extension = |inst| match module.get(inst) {
            Some(ops::Extension { name }) => Some(name.to_bytes()),
            None => Some(
                module
                    .get::<ops::ConditionalExtensionINTEL>(inst)?
                    .name
                    .to_bytes(),
            ),
        };
        let mut declared: Vec<Capability> = module
            .section(Section::Capabilities)
            .filter_map(|inst| module.declared_capability(inst))
            .collect();
        declared.sort_unstable_by_key(|capability| capability.0);
        declared.dedup();
        let mut extensions: Vec<Vec<u8>> = module
            .section(Section::Extensions)
            .filter_map(extension)
            .collect();
        extensions.sort_unstable();
        let models: Option<ops::MemoryModel> = module
            .section(Section::MemoryModel)
            .find_map(|inst| module.get(inst));
        let memory_model = models.as_ref().map(|it| it.memory_model);
        let enabled = with_implied(&declared);
        let is_shader = holds(&enabled, Capability::Shader)
            || matches!(
                memory_model,
                Some(MemoryModel::Simple | MemoryModel::GLSL450)
            )
            || module
                .section(Section::EntryPoints)
                .filter_map(|inst| module.get::<ops::EntryPoint>(inst))
                .any(|entry| entry.execution_model != ExecutionModel::Kernel);
        Features {
            version: module.version(),
            enabled,
            default_float_rules: FloatRules::under(&declared),
            declared,
            extensions,
            addressing_model: models.map_or(AddressingModel::Logical, |it| it.addressing_model),
            memory_model,
            is_shader,
        }
    }

    /// The SPIR-V version, as major and minor.
    pub fn version(&self) -> (u8, u8) {
        self.version
    }

    /// Whether the module declares `capability`, or one that implies it.
    pub fn has(&self, capability: Capability) -> bool {
        holds(&self.enabled, capability)
    }

    /// Whether the module declares `capability` itself.
    pub fn declares(&self, capability: Capability) -> bool {
        holds(&self.declared, capability)
    }

    /// What the module would have if it did not declare `capability`.
    pub(crate) fn without(&self, capability: Capability) -> Features {
        let mut rest = self.clone();
        rest.declared.retain(|&it| it != capability);
        rest.enabled = with_implied(&rest.declared);
        rest
    }

    /// The declared and the implied capabilities, each once, in increasing order.
    pub fn capabilities(&self) -> &[Capability] {
        &self.enabled
    }

    /// Whether the module declares the extension `name`, such as `SPV_KHR_16bit_storage`.
    pub fn has_extension(&self, name: &str) -> bool {
        let order = |known: &Vec<u8>| known[..].cmp(name.as_bytes());
        self.extensions.binary_search_by(order).is_ok()
    }

    /// The addressing model; `Logical` if the module has no `OpMemoryModel`.
    pub fn addressing_model(&self) -> AddressingModel {
        self.addressing_model
    }

    /// The memory model.
    pub fn memory_model(&self) -> Option<MemoryModel> {
        self.memory_model
    }

    /// Whether the rules for shaders apply, such as structured control flow: the module has the
    /// `Shader` capability, or a memory model or an entry point that needs it.
    pub fn is_shader(&self) -> bool {
        self.is_shader
    }

    /// Whether pointers into `storage` have no address, so that they cannot be stored or cast.
    pub fn is_logical(&self, storage: StorageClass) -> bool {
        storage != StorageClass::PhysicalStorageBuffer
            && matches!(
                self.addressing_model,
                AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
            )
    }

    /// Whether logical pointers into `storage` may be chosen at run time, by a select or a phi.
    pub fn has_variable_pointers(&self, storage: StorageClass) -> bool {
        let everywhere = self.has(Capability::VariablePointers);
        match storage {
            StorageClass::StorageBuffer => {
                everywhere || self.has(Capability::VariablePointersStorageBuffer)
            }
            StorageClass::Workgroup => everywhere,
            _ => false,
        }
    }

    /// Whether a pass may add constants of, and arithmetic on, numbers of this kind and width.
    ///
    /// The storage capabilities let a module load, store and convert 8- and 16-bit numbers, and no more.
    pub fn computes_with(&self, kind: ScalarKind, width: u32) -> bool {
        match (kind, width) {
            (ScalarKind::Int, 8) => self.has(Capability::Int8),
            (ScalarKind::Int, 16) => self.has(Capability::Int16),
            (ScalarKind::Float, 16) => self.has(Capability::Float16),
            _ => true,
        }
    }

    /// Whether it is certainly invalid to compute with numbers of this shape. Kernels and AMD's
    /// extensions allow some narrow arithmetic without a capability, so this asks for less than
    /// [`computes_with`](Self::computes_with).
    pub(crate) fn is_storage_only(&self, shape: TypeShape) -> bool {
        let is_amd = |name: &Vec<u8>| name.starts_with(b"SPV_AMD_gpu_shader_");
        let computes = shape.has_encoding
            || self.computes_with(shape.kind, shape.width)
            || shape.width == 16 && self.extensions.iter().any(is_amd);
        self.is_shader && !computes
    }

    /// How far the floating-point instruction `inst` may be rewritten.
    #[inline]
    pub(crate) fn float_rules(&self, module: &Module, inst: Inst) -> FloatRules {
        FloatRules::of(module, self.default_float_rules, inst)
    }
}

impl Module {
    /// Whether a pass may add an `OpUndef` of `ty`: a matrix, or a scalar or a vector that the
    /// module computes with.
    pub(crate) fn can_be_undefined(&self, ty: Id) -> bool {
        let shape = TypeShape::of(self, ty);
        let computes = || Features::of(self).computes_with(shape.kind, shape.width);
        self.op_of(ty) == Op::TypeMatrix || shape.is_plain() && (!shape.is_narrow() || computes())
    }
}

/// The words that [`Features::of`] reads. While they stay the same, so does its result: entry points
/// count only in an invalid module, which lacks the `Shader` capability that they need.
pub(super) fn declarations(module: &Module) -> impl Iterator<Item = u32> + '_ {
    let sections = [
        Section::Capabilities,
        Section::Extensions,
        Section::MemoryModel,
    ];
    let insts = sections
        .into_iter()
        .flat_map(|section| module.section(section));
    insts.flat_map(|inst| {
        module
            .words(inst)
            .iter()
            .copied()
            .chain([module.op(inst).0.into()])
    })
}

fn holds(sorted: &[Capability], capability: Capability) -> bool {
    sorted
        .binary_search_by_key(&capability.0, |known| known.0)
        .is_ok()
}

fn with_implied(declared: &[Capability]) -> Vec<Capability> {
    let mut enabled = declared.to_vec();
    let mut next = 0;
    // The grammar's implications have no cycles, and are a few steps long.
    while let Some(capability) = enabled.get(next) {
        enabled.extend(capability.implies());
        next += 1;
    }
    enabled.sort_unstable_by_key(|capability| capability.0);
    enabled.dedup();
    enabled
}
