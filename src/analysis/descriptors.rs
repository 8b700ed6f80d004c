//! Which variables the application binds, and where.

use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{Adaptation, Id, Module, Section};

/// A descriptor set and a binding in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Binding {
    pub set: u32,
    pub binding: u32,
}

impl Binding {
    /// Where `variable` is bound. With no `DescriptorSet`, as in OpenGL, the set is 0.
    pub fn of(module: &Module, variable: Id) -> Option<Binding> {
        let number = |decoration| module.decoration(variable, decoration)?.first().copied();
        Some(Binding {
            binding: number(Decoration::Binding)?,
            set: number(Decoration::DescriptorSet).unwrap_or(0),
        })
    }

    /// Says that `variable` now stands for the descriptors of this binding from `element` on.
    pub fn moved_to(self, variable: Id, element: u32) -> Adaptation {
        Adaptation::Descriptor {
            variable,
            set: self.set,
            binding: self.binding,
            element,
        }
    }
}

/// The variables that have a binding, in order.
pub(crate) fn bound_variables(module: &Module) -> Vec<(Id, Binding)> {
    let globals = module.section(Section::Globals);
    globals
        .filter(|&inst| module.op(inst).is_variable())
        .filter_map(|inst| {
            Some((
                module.result(inst),
                Binding::of(module, module.result(inst))?,
            ))
        })
        .collect()
}

/// Whether a `ty` in `storage` is one descriptor: a handle, or the block of a buffer.
pub(crate) fn is_descriptor(module: &Module, storage: StorageClass, ty: Id) -> bool {
    match storage {
        StorageClass::UniformConstant => module.is_handle(ty),
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            module.op_of(ty) == Op::TypeStruct
                && (module.has_decoration(ty, Decoration::Block)
                    || module.has_decoration(ty, Decoration::BufferBlock))
        }
        _ => false,
    }
}

/// Whether `pointer` points to an array of descriptors, or to an array of such arrays.
pub(crate) fn is_descriptor_array(module: &Module, pointer: Id) -> bool {
    let block = module.block_type(pointer);
    module.pointee(pointer) != Some(block)
        && module
            .storage_class(pointer)
            .is_some_and(|storage| is_descriptor(module, storage, block))
}
