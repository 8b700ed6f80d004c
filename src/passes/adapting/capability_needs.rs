//! What the contents of a module need: what the grammar lists, and the rules for types that it lacks.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Features, Item, STORING_8, STORING_16, ScalarKind, TypeShape, visit_items};
use crate::grammar::{
    Capability, Decoration, Dim, EnumKind, GroupOperation, ImageFormat, MemoryModel, Op, Scope,
    StorageClass,
};
use crate::ir::{Effect, Id, Inst, Module, Section, Type, ops};

#[derive(Default)]
pub(super) struct Needs {
    /// Each capability that something in the module names, if only as one of several that would do.
    named: FxHashSet<Capability>,
    /// Lists of which the module needs any one.
    choices: FxHashSet<&'static [Capability]>,
    /// For each narrow type, the capability to compute with it, and those that also allow declaring it.
    stored: Vec<(Capability, &'static [Capability])>,
    extensions: FxHashSet<Vec<u8>>,
}

/// The widths below 32 that a type holds, as bits.
type Narrow = u32;

const ARITHMETIC: &[Capability] = &[
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformClustered,
    Capability::GroupNonUniformPartitionedEXT,
];

impl Needs {
    /// `None` if the module has an instruction whose needs are unknown.
    pub fn of(module: &Module) -> Option<Needs> {
        let (mut needs, mut is_known) = (Needs::default(), true);
        visit_items(module, |_, item| is_known &= needs.add_item(module, item));
        for import in module.section(Section::Imports) {
            // AMD's instruction sets have the names of their extensions.
            let name = module.get::<ops::ExtInstImport>(import)?.name.to_bytes();
            is_known &= module.ext_set(module.result(import)).is_some();
            needs.extensions.insert(name);
        }
        needs.add_types(module);
        let is_vulkan = Features::of(module).memory_model() == Some(MemoryModel::Vulkan);
        for inst in module.functions().flat_map(|it| module.body(it)) {
            needs.named.extend(for_code(module, inst));
            if is_vulkan && may_name_device(module, inst) {
                needs.named.insert(Capability::VulkanMemoryModelDeviceScope);
            }
        }
        is_known.then_some(needs)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name.as_bytes())
    }

    /// Whether a module with `features` keeps all that it needs without declaring `capability`.
    pub fn can_spare(&self, features: &Features, capability: Capability) -> bool {
        let rest = features.without(capability);
        let is_lost = |&other: &Capability| features.has(other) && !rest.has(other);
        let is_emptied = |choice: &&[Capability]| {
            choice.iter().any(is_lost) && !choice.iter().any(|&it| rest.has(it))
        };
        !self.named.contains(&capability)
            && !self.named.iter().any(is_lost)
            && !self.choices.iter().any(is_emptied)
            && !(self.stored.iter())
                .any(|(computing, storing)| !rest.has(*computing) && is_emptied(storing))
    }

    /// Returns whether it is known what `item` needs.
    fn add_item(&mut self, module: &Module, item: Item) -> bool {
        let Some(needs) = item.requirements() else {
            return matches!(item, Item::Extended(set, _) if set.is_non_semantic());
        };
        match item {
            Item::Enumerant(EnumKind::Capability, _) => return true,
            // Which of several is needed depends on the opcode and the operation together.
            Item::Enumerant(EnumKind::GroupOperation, _) => {
                _ = self.choices.insert(needs.capabilities())
            }
            _ if needs.capabilities() == ARITHMETIC => _ = self.choices.insert(ARITHMETIC),
            _ => self.named.extend(needs.capabilities()),
        }
        if !needs.is_in_version(module.version()) {
            let names = needs.extensions().map(|name| name.as_bytes().to_vec());
            self.extensions.extend(names);
        }
        true
    }

    fn add_types(&mut self, module: &Module) {
        const STORAGE_IMAGE: u32 = 2;
        let mut narrow: FxHashMap<Id, Narrow> = FxHashMap::default();
        let mut is_untyped = false;
        for inst in module.section(Section::Globals) {
            let ty = module.result(inst);
            match module.ty(ty) {
                Type::Int { .. } | Type::Float { .. } => {
                    let shape = TypeShape::of(module, ty);
                    self.add_number(shape);
                    narrow.insert(ty, shape.width & (8 | 16));
                }
                Type::Pointer { storage, pointee } => {
                    let held = narrow.get(&pointee).copied().unwrap_or(0);
                    self.add_storage(module, storage, pointee, held);
                }
                Type::Image { .. } => {
                    let is_layered = |it: ops::TypeImage| {
                        it.ms != 0 && it.arrayed != 0 && it.sampled == STORAGE_IMAGE
                    };
                    let needs = module.get(inst).is_some_and(is_layered);
                    self.named.extend(needs.then_some(Capability::ImageMSArray));
                }
                // Other encodings of floats have capabilities of their own, and are stored like the rest.
                _ if let Some(width) = module.scalar_width(ty) => {
                    _ = narrow.insert(ty, width & (8 | 16))
                }
                _ if module.op(inst) == Op::TypeUntypedPointerKHR => is_untyped = true,
                _ if module.op(inst).is_type() => {
                    let parts = module.id_operands(inst).filter_map(|id| narrow.get(&id));
                    narrow.insert(ty, parts.fold(0, |all, part| all | part));
                }
                _ => {}
            }
        }
        if is_untyped && narrow.values().any(|&held| held != 0) {
            self.named.extend(STORING_8.iter().chain(&STORING_16));
        }
    }

    /// A number type may be computed with, so its capability stays. Without that, one for storage must.
    fn add_number(&mut self, shape: TypeShape) {
        use Capability as C;
        let (computing, storing): (_, &'static [Capability]) = match (shape.kind, shape.width) {
            (ScalarKind::Int, 8) => (C::Int8, &STORING_8),
            (ScalarKind::Int, 16) => (C::Int16, &STORING_16),
            (ScalarKind::Float, 16) => (C::Float16, &STORING_16),
            (ScalarKind::Int, 64) => (C::Int64, &[]),
            (ScalarKind::Float, 64) => (C::Float64, &[]),
            _ => return,
        };
        self.named.insert(computing);
        self.stored.push((computing, storing));
    }

    #[rustfmt::skip]
    fn add_storage(&mut self, module: &Module, storage: StorageClass, pointee: Id, held: Narrow) {
        use Capability as C;
        let block = module.without_arrays(pointee);
        let (bytes, shorts) = match storage {
            StorageClass::Uniform if module.has_decoration(block, Decoration::BufferBlock) => {
                (Some(C::UniformAndStorageBuffer8BitAccess), C::StorageBuffer16BitAccess)
            }
            StorageClass::Uniform if module.has_decoration(block, Decoration::Block) => {
                (Some(C::UniformAndStorageBuffer8BitAccess), C::UniformAndStorageBuffer16BitAccess)
            }
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::ShaderRecordBufferKHR => {
                (Some(C::StorageBuffer8BitAccess), C::StorageBuffer16BitAccess)
            }
            StorageClass::PushConstant => (Some(C::StoragePushConstant8), C::StoragePushConstant16),
            StorageClass::Input | StorageClass::Output => (None, C::StorageInputOutput16),
            _ => return,
        };
        self.named.extend(bytes.filter(|_| held & 8 != 0));
        self.named.extend((held & 16 != 0).then_some(shorts));
    }
}

/// What `inst` needs because of the values of its operands.
fn for_code(module: &Module, inst: Inst) -> Option<Capability> {
    let op = module.op(inst);
    if let Some(group) = module.get::<ops::Group>(inst)
        && op.requirements()?.capabilities() == ARITHMETIC
    {
        return Some(match group.operation? {
            GroupOperation::Reduce
            | GroupOperation::InclusiveScan
            | GroupOperation::ExclusiveScan => ARITHMETIC[0],
            GroupOperation::ClusteredReduce => ARITHMETIC[1],
            _ => ARITHMETIC[2],
        });
    }
    let capability = match op {
        Op::ImageRead | Op::ImageSparseRead => Capability::StorageImageReadWithoutFormat,
        Op::ImageWrite => Capability::StorageImageWriteWithoutFormat,
        _ => return None,
    };
    let image = module.get::<ops::ImageAccess>(inst)?.image;
    let declared: ops::TypeImage = module.get_def(module.type_of(image))?;
    (declared.image_format == ImageFormat::Unknown && declared.dim != Dim::SubpassData)
        .then_some(capability)
}

/// Whether `inst` may have the device as a scope. Any 1 given to an instruction that can take a scope counts.
fn may_name_device(module: &Module, inst: Inst) -> bool {
    let may_be_device = |id| {
        module
            .constant_bits(id)
            .is_none_or(|it| it == Scope::Device.0.into())
    };
    if let Some(ops::Atomic { memory, .. }) = module.get(inst) {
        may_be_device(memory)
    } else if let Some(ops::Barrier { memory, .. }) = module.get(inst) {
        may_be_device(memory)
    } else if let Some((_, access)) = module.load_or_store(inst) {
        let scopes = [access.available_scope(), access.visible_scope()];
        scopes.into_iter().flatten().any(may_be_device)
    } else {
        let is_scope = |&id: &Id| {
            module.is_constant_or_spec(id)
                && TypeShape::of_value(module, id).kind == ScalarKind::Int
        };
        module.effect(inst) != Effect::Pure
            && !module.is_non_semantic(inst)
            && module.id_operands(inst).filter(is_scope).any(may_be_device)
    }
}
