//! From the GLSL450 memory model to Vulkan's.
//!
//! The older model says of memory that it is `Coherent` or `Volatile`, and the newer says so of each
//! access. Neither allows the other's spelling, so the whole module changes in one rewrite.

use crate::analysis::CallGraph;
use crate::grammar::{
    Capability, Decoration, ExecutionModel, Glsl, ImageOperands, MemoryAccess, MemoryModel,
    MemorySemantics, Op, Scope, StorageClass,
};
use crate::ir::ops::{Field, Masked};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Section, ops};
use crate::passes::{Context, Pass, PassError, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "upgrade-memory-model",
    "moves a module from the GLSL450 memory model to Vulkan's",
    &[STORE_SEPARATELY, SPLIT_COPY, UPGRADE],
    upgrade,
);

const STORE_SEPARATELY: Rewrite = Rewrite::new(
    "store-second-result",
    "replaces Modf or Frexp by its struct form and a store, which can have memory operands",
);
const SPLIT_COPY: Rewrite = Rewrite::new(
    "split-coherent-copy",
    "replaces a copy between coherent and private memory by a load and a store",
);
const UPGRADE: Rewrite = Rewrite::new(
    "upgrade-memory-model",
    "turns Coherent and Volatile into operands of each access, and declares the Vulkan memory model",
);

fn upgrade(cx: &mut Context<'_>) -> PassResult {
    let features = cx.features();
    let Some(declaration) = cx.section(Section::MemoryModel).next() else {
        return Ok(());
    };
    if features.memory_model() != Some(MemoryModel::GLSL450) {
        return Ok(());
    } else if features.version() < (1, 3) {
        let reason = "the Vulkan memory model needs SPIR-V 1.3 or later";
        return Err(PassError::Refused(reason.to_owned()));
    }
    if let Some(inst) = code(cx).into_iter().find(|&it| has_unknown_access(cx, it)) {
        let reason = format!(
            "an {} uses coherent or volatile memory, and cannot be marked",
            cx.op(inst)
        );
        return Err(PassError::Refused(reason));
    }
    for inst in code(cx) {
        if matches!(cx.glsl(inst), Some(Glsl::Modf | Glsl::Frexp)) {
            cx.rewrite(STORE_SEPARATELY, inst, |edit| store_separately(edit, inst))?;
        } else if mixes_coherent_and_private(cx, inst) {
            cx.rewrite(SPLIT_COPY, inst, |edit| split_copy(edit, inst))?;
        }
    }
    cx.rewrite(UPGRADE, declaration, |edit| {
        let patch_code = tessellation_control_functions(edit);
        for inst in code(edit) {
            upgrade_access(edit, inst);
            if let Some(function) = edit.function_of(inst) {
                upgrade_synchronization(edit, inst, patch_code.binary_search(&function).is_ok());
            }
        }
        for id in edit.defined_ids().collect::<Vec<_>>() {
            edit.undecorate(id, Decoration::Coherent);
            edit.undecorate(id, Decoration::Volatile);
        }
        edit.add_capability(Capability::VulkanMemoryModel);
        if edit.version() < (1, 5) {
            edit.add_extension("SPV_KHR_vulkan_memory_model");
        }
        edit.set(
            declaration,
            ops::MemoryModel::memory_model,
            MemoryModel::Vulkan,
        );
    })?;
    Ok(())
}

fn code(module: &Module) -> Vec<Inst> {
    module.functions().flat_map(|it| module.body(it)).collect()
}

/// Whether `inst` is an extension's own way to reach memory of which something was promised.
fn has_unknown_access(module: &Module, inst: Inst) -> bool {
    let is_promised =
        |id| module.storage_class(id).is_some() && !Promise::of(module, id).is_empty();
    module.op(inst).is_from_extension()
        && !module.is_removable(inst)
        && module.get::<ops::Atomic>(inst).is_none()
        && module.id_operands(inst).any(is_promised)
}

/// They are sorted.
fn tessellation_control_functions(module: &Module) -> Vec<Id> {
    let entries = module
        .section(Section::EntryPoints)
        .filter_map(|it| module.get(it));
    let entries = entries
        .filter(|it: &ops::EntryPoint| it.execution_model == ExecutionModel::TessellationControl);
    let mut functions = CallGraph::new(module).reachable_from(entries.map(|it| it.entry_point));
    functions.sort_unstable();
    functions
}

fn store_separately(edit: &mut Editor<'_>, inst: Inst) -> Option<()> {
    let (form, x, pointer) = match (edit.get(inst), edit.get(inst)) {
        (Some(ops::glsl::Modf { x, i }), _) => (Glsl::ModfStruct, x, i),
        (_, Some(ops::glsl::Frexp { x, exp })) => (Glsl::FrexpStruct, x, exp),
        _ => return None,
    };
    let (at, second) = (At::Before(inst), edit.pointee(pointer)?);
    let pair = edit.struct_type([edit.result_type(inst), second]);
    let both = edit.add_glsl(at, form, pair, [x]);
    let stored = edit.add_value(
        at,
        Op::CompositeExtract,
        second,
        [Operand::Id(both), 1.into()],
    );
    edit.add(at, Op::Store, [pointer, stored]);
    edit.replace(inst, Op::CompositeExtract, [Operand::Id(both), 0.into()]);
    Some(())
}

/// The operands for coherence require that both pointers of a copy lead to shared memory.
fn mixes_coherent_and_private(module: &Module, inst: Inst) -> bool {
    module
        .get(inst)
        .is_some_and(|ops::CopyMemory { target, source, .. }| {
            let both = [target, source];
            both.iter()
                .any(|&it| Promise::of(module, it).scope.is_some())
                && !both
                    .iter()
                    .all(|&it| module.storage_class(it).is_some_and(is_shared))
        })
}

fn is_shared(storage: StorageClass) -> bool {
    use StorageClass as Class;
    matches!(
        storage,
        Class::Workgroup | Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer
    )
}

fn split_copy(edit: &mut Editor<'_>, inst: Inst) -> Option<()> {
    let copy: ops::AnyCopyMemory = edit.get(inst)?;
    let (target, source) = (copy.target, copy.source);
    let [written, read] =
        masks(&copy).map(|it| edit.masked_with(inst, it, MemoryAccess::None, &[]));
    let ty = edit.pointee(source)?;
    let value = edit.add_value(
        At::Before(inst),
        Op::Load,
        ty,
        [source.into()].into_iter().chain(read),
    );
    edit.replace(
        inst,
        Op::Store,
        [target.into(), value.into()].into_iter().chain(written),
    );
    Some(())
}

/// The masks of a copy's target and of its source. One alone stands for both.
fn masks<'a>(copy: &ops::AnyCopyMemory<'a>) -> [Masked<'a, MemoryAccess>; 2] {
    let second = Some(copy.source_memory_access).filter(|it| it.is_present());
    [copy.memory_access, second.unwrap_or(copy.memory_access)]
}

/// What the old model promised of the memory behind a pointer or an image.
#[derive(Clone, Copy)]
struct Promise {
    is_volatile: bool,
    /// Among which invocations it is coherent.
    scope: Option<Scope>,
}

impl Promise {
    fn of(module: &Module, value: Id) -> Promise {
        let is_coherent = || module.reaches_marked_part(value, Decoration::Coherent);
        let scope = match module.storage_class(value) {
            Some(StorageClass::Workgroup) => Some(Scope::Workgroup),
            Some(storage) if !is_shared(storage) => None,
            _ => is_coherent().then_some(Scope::QueueFamily),
        };
        Promise {
            is_volatile: module.reaches_marked_part(value, Decoration::Volatile),
            scope,
        }
    }

    fn is_empty(self) -> bool {
        !self.is_volatile && self.scope.is_none()
    }

    /// The bits for an access, of which the last takes the scope.
    fn bits<M: Copy + std::ops::BitOr<Output = M>>(
        self,
        edit: &mut Editor<'_>,
        [none, volatile, non_private, publish]: [M; 4],
    ) -> (M, Option<(M, Id)>) {
        let plain = if self.is_volatile { volatile } else { none };
        match self.scope {
            Some(scope) => (
                plain | non_private,
                Some((publish, edit.uint_constant(scope.0))),
            ),
            None => (plain, None),
        }
    }

    fn memory_bits(
        self,
        edit: &mut Editor<'_>,
        writes: bool,
    ) -> (MemoryAccess, Option<(MemoryAccess, Id)>) {
        use MemoryAccess as M;
        let publish = if writes {
            M::MakePointerAvailable
        } else {
            M::MakePointerVisible
        };
        self.bits(edit, [M::None, M::Volatile, M::NonPrivatePointer, publish])
    }
}

fn upgrade_access(edit: &mut Editor<'_>, inst: Inst) -> Option<()> {
    match edit.op(inst) {
        op @ (Op::Load | Op::Store) => {
            let promise = Promise::of(edit, edit.load_or_store(inst)?.0);
            (!promise.is_empty()).then_some(())?;
            let (plain, scoped) = promise.memory_bits(edit, op == Op::Store);
            let operands =
                edit.masked_with(inst, edit.load_or_store(inst)?.1, plain, scoped.as_slice());
            match op {
                Op::Load => edit.set_all(inst, ops::Load::memory_access, operands),
                _ => edit.set_all(inst, ops::Store::memory_access, operands),
            }
        }
        op @ (Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite) => {
            use ImageOperands as I;
            let promise = Promise::of(edit, edit.get::<ops::ImageAccess>(inst)?.image);
            (!promise.is_empty()).then_some(())?;
            let publish = if op == Op::ImageWrite {
                I::MakeTexelAvailable
            } else {
                I::MakeTexelVisible
            };
            let (plain, scoped) = promise.bits(
                edit,
                [I::None, I::VolatileTexel, I::NonPrivateTexel, publish],
            );
            let old = edit.get::<ops::ImageAccess>(inst)?.image_operands;
            let operands = edit.masked_with(inst, old, plain, scoped.as_slice());
            edit.set_all(inst, ops::ImageAccess::image_operands, operands);
        }
        _ => upgrade_copy(edit, inst)?,
    }
    Some(())
}

/// From SPIR-V 1.4 on, the target and the source each have a mask. Before that, they share one.
fn upgrade_copy(edit: &mut Editor<'_>, inst: Inst) -> Option<()> {
    let ops::AnyCopyMemory { target, source, .. } = edit.get(inst)?;
    let [target, source] = [target, source].map(|pointer| Promise::of(edit, pointer));
    (!target.is_empty() || !source.is_empty()).then_some(())?;
    let (written, read) = (
        target.memory_bits(edit, true),
        source.memory_bits(edit, false),
    );
    let copy: ops::AnyCopyMemory = edit.get(inst)?;
    let [first, second] = masks(&copy);
    let tail = if edit.version() >= (1, 4) {
        [
            edit.masked_with(inst, first, written.0, written.1.as_slice()),
            edit.masked_with(inst, second, read.0, read.1.as_slice()),
        ]
        .concat()
    } else {
        let scoped: Vec<_> = written.1.into_iter().chain(read.1).collect();
        edit.masked_with(inst, first, written.0 | read.0, &scoped)
    };
    let pointers = [copy.target, copy.source].into_iter().chain(copy.size);
    let operands: Vec<Operand> = pointers.map(Operand::Id).chain(tail).collect();
    edit.replace(inst, edit.op(inst), operands);
    Some(())
}

/// Atomics and barriers. `orders_outputs` is for a tessellation control shader, whose control barriers
/// order its outputs without saying so.
fn upgrade_synchronization(edit: &mut Editor<'_>, inst: Inst, orders_outputs: bool) {
    use MemorySemantics as S;
    widen_empty_scope(edit, inst);
    if let Some(ops::Atomic { pointer, .. }) = edit.get(inst) {
        let added = if Promise::of(edit, pointer).is_volatile {
            S::Volatile
        } else {
            S::Relaxed
        };
        let strongest = match edit.op(inst) {
            Op::AtomicLoad => S::Acquire,
            Op::AtomicStore => S::Release,
            _ => S::AcquireRelease,
        };
        change_constant(edit, inst, ops::Atomic::memory, narrower_scope);
        change_constant(edit, inst, ops::Atomic::semantics, |old| {
            weaken(old, strongest) | added.0
        });
        change_constant(edit, inst, ops::Atomic::unequal, |old| {
            weaken(old, S::Acquire) | added.0
        });
    } else if edit.get::<ops::Barrier>(inst).is_some() {
        change_constant(edit, inst, ops::Barrier::memory, narrower_scope);
        change_constant(edit, inst, ops::Barrier::semantics, |old| {
            weaken(old, S::AcquireRelease)
        });
        if orders_outputs && edit.op(inst) == Op::ControlBarrier {
            let one_way = (S::Acquire | S::Release).0;
            change_constant(edit, inst, ops::Barrier::semantics, |old| {
                old & !one_way | (S::OutputMemory | S::AcquireRelease).0
            });
            change_constant(edit, inst, ops::Barrier::memory, |old| match Scope(old) {
                Scope::Invocation | Scope::Subgroup => Scope::Workgroup.0,
                _ => old,
            });
        }
    }
}

/// The new model forbids ordering memory among one invocation. Ordering it among more does no harm.
fn widen_empty_scope(edit: &mut Editor<'_>, inst: Inst) -> Option<()> {
    let (scope, semantics) = match (edit.get(inst), edit.get(inst)) {
        (Some(ops::Atomic { semantics, .. }), _) => (ops::Atomic::memory, semantics),
        (_, Some(ops::Barrier { semantics, .. })) => (ops::Barrier::memory, semantics),
        _ => return None,
    };
    let orders = edit.constant_bits(semantics)? != 0;
    change_constant(edit, inst, scope, |old| match Scope(old) {
        Scope::Invocation if orders => Scope::QueueFamily.0,
        _ => old,
    })
}

/// What the old model called the device is one queue family.
fn narrower_scope(scope: u32) -> u32 {
    if Scope(scope) == Scope::Device {
        Scope::QueueFamily.0
    } else {
        scope
    }
}

/// The new model has no `SequentiallyConsistent`. Vulkan always read it as `instead`.
fn weaken(semantics: u32, instead: MemorySemantics) -> u32 {
    match semantics & MemorySemantics::SequentiallyConsistent.0 {
        0 => semantics,
        bit => semantics & !bit | instead.0,
    }
}

fn change_constant<T>(
    edit: &mut Editor<'_>,
    inst: Inst,
    field: Field<T>,
    change: impl Fn(u32) -> u32,
) -> Option<()> {
    let at = edit.position(inst, field)?;
    let id = edit.id(inst, at);
    let old = edit.constant_bits(id)? as u32;
    if change(old) != old {
        let new = edit.constant(edit.type_of(id), change(old).into());
        edit.set_id(inst, at, new);
    }
    Some(())
}
