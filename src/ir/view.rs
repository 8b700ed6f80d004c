//! The commonest instructions as one enumeration, on top of the views in [`ops`].

use super::{Id, Ids, Inst, Module, ops};
use crate::grammar::{Op, StorageClass};

/// The operands of a common instruction, by name. [`ops`] has a view for every instruction.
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
        macro_rules! convert {
            ($($op:ident $fields:tt => $view:expr,)*) => {
                match self.op(inst) {
                    $(Op::$op => self.get(inst).map(|ops::$op $fields| $view),)*
                    _ => None,
                }
            };
        }
        let view = convert! {
            Variable { storage_class, initializer } => View::Variable { storage: storage_class, initializer },
            Load { pointer, .. } => View::Load { pointer },
            Store { pointer, object, .. } => View::Store { pointer, value: object },
            CopyMemory { target, source, .. } => View::CopyMemory { target, source },
            AccessChain { base, indices } => View::AccessChain { base, indices },
            InBoundsAccessChain { base, indices } => View::AccessChain { base, indices },
            CopyObject { operand } => View::CopyObject { source: operand },
            CompositeConstruct { constituents } => View::CompositeConstruct { parts: constituents },
            CompositeExtract { composite, indices } => View::CompositeExtract { composite, indices },
            CompositeInsert { object, composite, indices } => View::CompositeInsert { object, composite, indices },
            VectorShuffle { vector_1, vector_2, components } => View::VectorShuffle { first: vector_1, second: vector_2, components },
            Select { condition, if_true, if_false } => View::Select { condition, if_true, if_false },
            Phi { inputs } => View::Phi { inputs },
            FunctionCall { function, arguments } => View::FunctionCall { callee: function, arguments },
            SelectionMerge { merge_block, .. } => View::SelectionMerge { merge: merge_block },
            LoopMerge { merge_block, continue_target, .. } => View::LoopMerge { merge: merge_block, continue_target },
            Branch { target_label } => View::Branch { target: target_label },
            BranchConditional { condition, true_label, false_label, .. } => View::BranchConditional { condition, if_true: true_label, if_false: false_label },
            Switch { selector, default, .. } => View::Switch { selector, default },
            ReturnValue { value } => View::ReturnValue { value },
        };
        view.unwrap_or(View::Other)
    }

    /// The operands of the instruction that defines `id`, by name.
    #[inline]
    pub fn view_of(&self, id: Id) -> View<'_> {
        self.view(self.id_data(id).def)
    }

    /// Each case of an `OpSwitch`: its value, zero-extended from the selector's width, and its target.
    pub fn switch_cases(&self, switch: Inst) -> impl Iterator<Item = (u64, Id)> + '_ {
        let (selector, cases) = match self.get(switch) {
            Some(ops::Switch {
                selector, cases, ..
            }) => (selector, cases.literals()),
            None => (Id::NONE, &[][..]),
        };
        let int = self.get_def::<ops::TypeInt>(self.type_of(selector));
        let width = int.map_or(32, |int| int.width.clamp(1, 64));
        let cases = cases.chunks_exact(if width > 32 { 3 } else { 2 });
        cases.map(move |case| {
            let high = if let [_, high, _] = *case { high } else { 0 };
            let value = u64::from(high) << 32 | u64::from(case[0]);
            (value & u64::MAX >> (64 - width), Id(case[case.len() - 1]))
        })
    }

    /// The value that `phi` takes when control comes from `parent`.
    pub fn phi_input(&self, phi: Inst, parent: Id) -> Option<Id> {
        self.get::<ops::Phi>(phi)?
            .inputs
            .pairs()
            .find(|&(_, from)| from == parent)
            .map(|(value, _)| value)
    }
}
