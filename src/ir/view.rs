//! Common instructions with their operands named.

use super::{Id, Ids, Inst, Module};
use crate::grammar::{Op, StorageClass};

/// The operands of an instruction, by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is the instruction of that name")]
pub enum View<'a> {
    Variable {
        storage: StorageClass,
        initializer: Option<Id>,
    },
    #[non_exhaustive]
    Load {
        pointer: Id,
    },
    #[non_exhaustive]
    Store {
        pointer: Id,
        value: Id,
    },
    #[non_exhaustive]
    CopyMemory {
        target: Id,
        source: Id,
    },
    /// `OpAccessChain` or `OpInBoundsAccessChain`.
    AccessChain {
        base: Id,
        indices: Ids<'a>,
    },
    CopyObject {
        source: Id,
    },
    CompositeConstruct {
        parts: Ids<'a>,
    },
    CompositeExtract {
        composite: Id,
        indices: &'a [u32],
    },
    CompositeInsert {
        object: Id,
        composite: Id,
        indices: &'a [u32],
    },
    VectorShuffle {
        first: Id,
        second: Id,
        components: &'a [u32],
    },
    Select {
        condition: Id,
        if_true: Id,
        if_false: Id,
    },
    /// [`Ids::pairs`] gives each value with its parent block.
    Phi {
        inputs: Ids<'a>,
    },
    FunctionCall {
        callee: Id,
        arguments: Ids<'a>,
    },
    #[non_exhaustive]
    SelectionMerge {
        merge: Id,
    },
    #[non_exhaustive]
    LoopMerge {
        merge: Id,
        continue_target: Id,
    },
    Branch {
        target: Id,
    },
    #[non_exhaustive]
    BranchConditional {
        condition: Id,
        if_true: Id,
        if_false: Id,
    },
    /// [`Module::switch_cases`] gives the rest.
    Switch {
        selector: Id,
        default: Id,
    },
    ReturnValue {
        value: Id,
    },
    /// Any other instruction.
    Other,
}

impl Module {
    /// The operands of `inst`, by name.
    #[inline]
    pub fn view(&self, inst: Inst) -> View<'_> {
        match (self.op(inst), self.words(inst)) {
            (Op::Variable, &[storage, ..]) => View::Variable {
                storage: StorageClass(storage),
                initializer: self.id(inst, 1).some(),
            },
            (Op::Load, &[pointer, ..]) => View::Load {
                pointer: Id(pointer),
            },
            (Op::Store, &[pointer, value, ..]) => View::Store {
                pointer: Id(pointer),
                value: Id(value),
            },
            (Op::CopyMemory, &[target, source, ..]) => View::CopyMemory {
                target: Id(target),
                source: Id(source),
            },
            (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => {
                View::AccessChain {
                    base: Id(*base),
                    indices: Ids(indices),
                }
            }
            (Op::CopyObject, &[source]) => View::CopyObject { source: Id(source) },
            (Op::CompositeConstruct, parts) => View::CompositeConstruct { parts: Ids(parts) },
            (Op::CompositeExtract, [composite, indices @ ..]) => View::CompositeExtract {
                composite: Id(*composite),
                indices,
            },
            (Op::CompositeInsert, [object, composite, indices @ ..]) => View::CompositeInsert {
                object: Id(*object),
                composite: Id(*composite),
                indices,
            },
            (Op::VectorShuffle, [first, second, components @ ..]) => View::VectorShuffle {
                first: Id(*first),
                second: Id(*second),
                components,
            },
            (Op::Select, &[condition, if_true, if_false]) => View::Select {
                condition: Id(condition),
                if_true: Id(if_true),
                if_false: Id(if_false),
            },
            (Op::Phi, inputs) => View::Phi {
                inputs: Ids(inputs),
            },
            (Op::FunctionCall, [callee, arguments @ ..]) => View::FunctionCall {
                callee: Id(*callee),
                arguments: Ids(arguments),
            },
            (Op::SelectionMerge, &[merge, ..]) => View::SelectionMerge { merge: Id(merge) },
            (Op::LoopMerge, &[merge, continue_target, ..]) => View::LoopMerge {
                merge: Id(merge),
                continue_target: Id(continue_target),
            },
            (Op::Branch, &[target]) => View::Branch { target: Id(target) },
            (Op::BranchConditional, &[condition, if_true, if_false, ..]) => {
                View::BranchConditional {
                    condition: Id(condition),
                    if_true: Id(if_true),
                    if_false: Id(if_false),
                }
            }
            (Op::Switch, &[selector, default, ..]) => View::Switch {
                selector: Id(selector),
                default: Id(default),
            },
            (Op::ReturnValue, &[value]) => View::ReturnValue { value: Id(value) },
            _ => View::Other,
        }
    }

    /// The operands of the instruction that defines `id`, by name.
    #[inline]
    pub fn view_of(&self, id: Id) -> View<'_> {
        self.view(self.id_data(id).def)
    }

    /// Each case of an `OpSwitch`: its value, zero-extended from the selector's width, and its target.
    pub fn switch_cases(&self, switch: Inst) -> impl Iterator<Item = (u64, Id)> + '_ {
        let selector_type = self.id_data(self.type_of(self.id(switch, 0))).def;
        let width = self.literal(selector_type, 0).unwrap_or(32).clamp(1, 64);
        let cases = self
            .literals(switch, 2)
            .chunks_exact(if width > 32 { 3 } else { 2 });
        cases.map(move |case| {
            let high = if let [_, high, _] = *case { high } else { 0 };
            let value = u64::from(high) << 32 | u64::from(case[0]);
            (value & u64::MAX >> (64 - width), Id(case[case.len() - 1]))
        })
    }

    /// The value that `phi` takes when control comes from `parent`.
    pub fn phi_input(&self, phi: Inst, parent: Id) -> Option<Id> {
        self.ids(phi, 0)
            .pairs()
            .find(|&(_, from)| from == parent)
            .map(|(value, _)| value)
    }
}
