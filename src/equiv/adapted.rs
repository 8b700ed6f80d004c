//! The second module as the first one's application would see it, if a pass changed its interface
//! on purpose.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::grammar::{Decoration, Op};
use crate::ir::{Adaptation, At, Editor, Id, Module, Operand, Section};

/// For each variable that was bound elsewhere, its place among the descriptors there.
pub(super) type Elements = FxHashMap<Id, u32>;

/// Takes back the decorations and modes that `adaptations` tell of. Code stays as it is, so that
/// it is still compared.
pub(super) fn undo<'a>(
    module: &'a Module,
    adaptations: &[Adaptation],
) -> (Cow<'a, Module>, Elements) {
    let (mut module, mut elements) = (Cow::Borrowed(module), Elements::default());
    if !adaptations.is_empty() {
        module.to_mut().edit(|edit| {
            // What was changed twice must end as it was at first.
            for &adaptation in adaptations.iter().rev() {
                undo_one(edit, adaptation, &mut elements);
            }
        });
    }
    (module, elements)
}

fn undo_one(edit: &mut Editor<'_>, adaptation: Adaptation, elements: &mut Elements) {
    match adaptation {
        Adaptation::Descriptor {
            variable,
            set,
            binding,
            element,
        } if edit.def(variable).is_some() => {
            edit.set_decoration(variable, None, Decoration::DescriptorSet, set);
            edit.set_decoration(variable, None, Decoration::Binding, binding);
            elements.insert(variable, element);
        }
        Adaptation::Descriptor { .. } => {}
        Adaptation::Offset { ty, member, offset } => {
            edit.set_decoration(ty, Some(member), Decoration::Offset, offset);
        }
        Adaptation::Relaxed { value } => edit.undecorate(value, Decoration::RelaxedPrecision),
        Adaptation::DroppedMode { function, mode } => {
            let operands = [Operand::Id(function), mode.0.into()];
            edit.add(
                At::EndOf(Section::ExecutionModes),
                Op::ExecutionMode,
                operands,
            );
        }
    }
}
