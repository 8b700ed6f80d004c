//! Choosing a descriptor by control flow, for devices that can index an array of them only by constants.
//!
//! Each instruction that uses the chosen descriptor is copied into every case of a switch on the index,
//! with the chain and the loads that lead to it. An index out of bounds was undefined, so the last element
//! serves as the default. A sample with an implicit level may not stand in divergent flow: under a
//! `NonUniform` index, all its copies run before the switch, which only chooses among their results.

use crate::analysis::{MAX_DERIVATIONS, TypeShape, is_descriptor_array};
use crate::grammar::{Decoration, Op, SelectionControl, StorageClass};
use crate::ir::{At, Editor, Effect, Id, Inst, Module, Operand, View, ops};
use crate::passes::calls::{Copies, repair_blocks};
use crate::passes::control::leave_header;
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "replace-desc-array-access-using-var-index",
    "replaces each variable index into an array of descriptors by a switch over constant ones",
    &[SWITCH],
    replace_all,
);

const SWITCH: Rewrite = Rewrite::new(
    "switch-on-descriptor",
    "copies a use of a chosen descriptor into a case for each element",
);

/// About how many instructions one case takes.
const CASE_SIZE: u64 = 10;

fn replace_all(cx: &mut Context<'_>, function: Id) -> PassResult {
    // Last first, so that little is left of a block behind each split.
    let mut open: Vec<Inst> = cx.body(function).collect();
    while let Some(user) = open.pop() {
        if let Some(choice) = Choice::of(cx, user) {
            cx.check_growth(u64::from(choice.count) * CASE_SIZE)?;
            // A copy may use a second array, as of samplers.
            let copies = cx.rewrite(SWITCH, user, |edit| choice.expand(edit, user))?;
            open.extend(copies.into_iter().flatten().flatten());
        }
    }
    Ok(())
}

/// Whether `id` is a pointer or a handle that can be computed again, anywhere after its definition.
fn leads_to_resource(module: &Module, id: Id) -> bool {
    match module.view_of(id) {
        View::Load { pointer } => {
            module.storage_class(pointer) == Some(StorageClass::UniformConstant)
        }
        _ => {
            let op = module.op_of(id);
            let is_resource =
                module.storage_class(id).is_some() || module.is_handle(module.type_of(id));
            is_resource && (op.derives_pointer() || matches!(op, Op::SampledImage | Op::Image))
        }
    }
}

/// An access chain whose first index chooses a descriptor at run time.
struct Choice {
    chain: Id,
    index: Id,
    count: u32,
    /// Whether the copies must run where the original did.
    keeps_flow: bool,
}

impl Choice {
    fn of(module: &Module, user: Inst) -> Option<Choice> {
        let result = module.result(user);
        let is_final = !leads_to_resource(module, result)
            && !module.is_non_semantic(user)
            && module.op(user) != Op::Phi
            && !module.op(user).is_terminator()
            && module
                .storage_class(result)
                .is_none_or(|it| it == StorageClass::PhysicalStorageBuffer)
            && !module.is_handle(module.result_type(user));
        let mut open: Vec<Id> = module.id_operands(user).filter(|_| is_final).collect();
        let mut is_divergent = false;
        for _ in 0..MAX_DERIVATIONS {
            let id = std::iter::from_fn(|| open.pop()).find(|&id| leads_to_resource(module, id))?;
            is_divergent |= module.has_decoration(id, Decoration::NonUniform);
            if let View::AccessChain { base, indices } = module.view_of(id)
                && let Some(index) = indices.get(0).filter(|&it| !module.is_constant(it))
                && is_descriptor_array(module, base)
                && let Some(count @ 1..) = module
                    .pointee(base)
                    .and_then(|it| u32::try_from(module.member_count(it)?).ok())
            {
                is_divergent |= module.has_decoration(index, Decoration::NonUniform);
                let keeps_flow = is_divergent && module.effect(user) == Effect::Derivative;
                // A callee or a cooperative load may need all invocations together.
                let needs_others =
                    module.op(user) == Op::FunctionCall || module.op(user).is_from_extension();
                return (!(is_divergent && needs_others)).then_some(Choice {
                    chain: id,
                    index,
                    count,
                    keeps_flow,
                });
            }
            open.extend(module.id_operands(module.def(id)?));
        }
        None
    }

    /// Returns the copies of `user`.
    fn expand(&self, edit: &mut Editor<'_>, user: Inst) -> Option<Vec<Inst>> {
        leave_header(edit, edit.block_of(user)?);
        let (head, result) = (edit.block_of(user)?, edit.result(user));
        let tail = edit.split_block(user);
        let merge = edit.add(
            At::End(head),
            Op::SelectionMerge,
            [Operand::Id(tail), SelectionControl::None.0.into()],
        );
        let (mut cases, mut copies, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for element in 0..self.count {
            let block = edit.add_block_before(tail);
            let exit = edit.add(At::End(block), Op::Branch, [tail]);
            let copy = self.copy_use(
                edit,
                user,
                element,
                if self.keeps_flow { merge } else { exit },
            )?;
            cases.push(block);
            copies.push(copy);
            inputs.extend([edit.result(copy), block]);
        }
        let (mut operands, is_wide) = (
            vec![Operand::Id(self.index), cases.pop()?.into()],
            TypeShape::of_value(edit, self.index).width > 32,
        );
        for (element, block) in (0u32..).zip(cases) {
            operands.extend(
                [element.into()]
                    .into_iter()
                    .chain(is_wide.then_some(0.into()))
                    .chain([Operand::Id(block)]),
            );
        }
        edit.add(At::End(head), Op::Switch, operands);
        let resources: Vec<Id> = edit.id_operands(user).collect();
        match edit.is_used(result) {
            true => edit.replace(user, Op::Phi, inputs),
            false => edit.remove(user),
        }
        repair_blocks(edit, head, tail);
        resources
            .into_iter()
            .for_each(|id| edit.remove_if_unused(id));
        Some(copies)
    }

    /// Copies `user` in front of `anchor`, for the descriptor at `element`.
    fn copy_use(
        &self,
        edit: &mut Editor<'_>,
        user: Inst,
        element: u32,
        anchor: Inst,
    ) -> Option<Inst> {
        let mut copies = Copies::default();
        for id in edit.id_operands(user).collect::<Vec<_>>() {
            if leads_to_resource(edit, id) {
                copies.recompute(edit, id, anchor, leads_to_resource);
            }
        }
        let (chain, constant) = (
            edit.def(copies.get(self.chain))?,
            edit.uint_constant(element),
        );
        edit.set_id(
            chain,
            edit.position(chain, ops::AnyAccessChain::indices)?,
            constant,
        );
        let (result, fresh) = (edit.result(user), edit.fresh_id());
        let copy = edit.copy(At::Before(anchor), user, |id| {
            if id == result { fresh } else { copies.get(id) }
        });
        edit.copy_decorations(result, fresh, |_| true);
        Some(copy)
    }
}
