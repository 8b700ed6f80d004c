//! What invocations have in common, and the code that relies on it.
//!
//! Vulkan lets an index into a push constant, or one that chooses a descriptor without `NonUniform`,
//! be only what all invocations that run the access together agree on. They may agree only because of
//! where the access stands: in one trip of a loop, or under a test against a broadcast. Such code, like
//! a subgroup operation, must not move to where more invocations run it together.

use smallvec::{SmallVec, smallvec};

use super::{Loop, Sharing, is_descriptor_array, sharing};
use crate::grammar::{BuiltIn, Class, Decoration, ExtSet, Op, StorageClass};
use crate::ir::{Effect, Id, Inst, Module, View, ops};

/// A search looks at no more values, and no more instructions of callees, than these. Past them,
/// the worst is assumed.
const MAX_VALUES: usize = 64;
const MAX_CALLED: usize = 4096;

/// Whether all invocations of a draw or a workgroup that use `value` together have the same one.
/// They are known to be in the same trip of `in_step`, and of the loops around it.
pub(crate) fn is_uniform(module: &Module, value: Id, in_step: Option<&Loop>) -> bool {
    let mut values: SmallVec<[Id; 8]> = smallvec![value];
    let mut next = 0;
    while let Some(&value) = values.get(next) {
        next += 1;
        let Some(inst) = module.def(value).filter(|_| next < MAX_VALUES) else {
            return false;
        };
        if module.is_constant_or_spec(value) || module.op(inst).is_variable() {
            continue;
        }
        let follows_operands = match module.view(inst) {
            View::Load { pointer } => is_same_for_all(module, module.base_pointer(pointer)),
            View::Phi { inputs } => {
                let header = module.block_of(inst).unwrap_or(Id::NONE);
                let encloses = |inner: &Loop| {
                    module.continue_target(header).is_some()
                        && inner.constructs().contains(module, header, inner.header)
                };
                inputs.pairs().count() == 2 && in_step.is_some_and(encloses)
            }
            _ => module.effect(inst) == Effect::Pure && module.op(inst) != Op::Undef,
        };
        if !follows_operands {
            return false;
        }
        let is_value = |&id: &Id| !module.type_of(id).is_none();
        for operand in module.id_operands(inst).filter(is_value).take(MAX_VALUES) {
            if !values.contains(&operand) {
                values.push(operand);
            }
        }
    }
    true
}

fn is_same_for_all(module: &Module, variable: Id) -> bool {
    let is_shared = match module.decoration(variable, Decoration::BuiltIn) {
        Some(&[built_in]) => matches!(
            BuiltIn(built_in),
            BuiltIn::NumWorkgroups | BuiltIn::WorkgroupId | BuiltIn::DrawIndex
        ),
        _ => matches!(
            module.storage_class(variable),
            Some(StorageClass::PushConstant | StorageClass::Uniform)
        ),
    };
    is_shared && sharing(module, variable) == Sharing::ReadOnly
}

/// How many of the first indices into what `base` points to must be uniform, unless the pointer that
/// results is `NonUniform`.
pub(crate) fn uniform_indices(module: &Module, base: Id) -> usize {
    match module.storage_class(base) {
        Some(StorageClass::PushConstant) => usize::MAX,
        _ => usize::from(is_descriptor_array(module, base)),
    }
}

/// Whether `inst` uses a resource under an index that may be uniform only where `inst` stands.
pub(crate) fn assumes_uniform_index(module: &Module, inst: Inst) -> bool {
    let may_differ = |&id: &Id| {
        module
            .get_def(id)
            .is_some_and(|chain: ops::AnyAccessChain| {
                let mut indices = chain
                    .indices
                    .iter()
                    .take(uniform_indices(module, chain.base));
                indices.any(|index| !is_uniform(module, index, None))
            })
    };
    let is_resource =
        |&id: &Id| module.storage_class(id).is_some() || module.is_handle(module.type_of(id));
    let assumes = |resource| {
        let lineage = module.lineage(resource);
        !module.has_decoration(resource, Decoration::NonUniform)
            && (lineage.may_hide_resource || lineage.ids.iter().any(may_differ))
    };
    !module.op(inst).derives_pointer()
        && !module.is_non_semantic(inst)
        && module.id_operands(inst).filter(is_resource).any(assumes)
}

/// Whether `inst` is itself a subgroup or group operation, whose result depends on which
/// invocations run it together.
pub(crate) fn is_group_operation(module: &Module, inst: Inst) -> bool {
    let info = module.op(inst).info();
    info.is_some_and(|info| matches!(info.class, Class::NonUniform | Class::Group))
}

/// Whether the result of `inst` is declared to be the same in the invocations that compute it together.
pub(crate) fn is_declared_uniform(module: &Module, inst: Inst) -> bool {
    let says = |decoration| module.has_decoration(module.result(inst), decoration);
    says(Decoration::Uniform) || says(Decoration::UniformId)
}

/// Whether `block`, or a function that it calls, may go wrong if invocations that ran it apart run it together.
pub(crate) fn is_convergent(module: &Module, block: Id) -> bool {
    let mut code: Vec<Inst> = module.block(block).collect();
    let (mut callees, limit) = (Vec::new(), code.len() + MAX_CALLED);
    let mut next = 0;
    while let Some(&inst) = code.get(next) {
        next += 1;
        if next > limit
            || is_group_operation(module, inst)
            || matches!(module.ext_inst(inst), Some((ExtSet::AmdShaderBallot, _)))
            || is_declared_uniform(module, inst)
            || assumes_uniform_index(module, inst)
        {
            return true;
        }
        if let Some(ops::FunctionCall { function, .. }) = module.get(inst)
            && !callees.contains(&function)
        {
            if module.entry_block(function).is_none() {
                return true;
            }
            callees.push(function);
            code.extend(
                module
                    .body(function)
                    .take(limit + 1 - code.len().min(limit)),
            );
        }
    }
    false
}
