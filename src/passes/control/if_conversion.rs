//! Replacing the phis after an if-else by selects.

use smallvec::SmallVec;

use super::merge_blocks::absorb_successors;
use crate::analysis::effects::is_speculatable;
use crate::analysis::{Dominators, TypeShape};
use crate::grammar::{Op, SelectionControl};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Type, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const PHI_TO_SELECT: Rewrite = Rewrite::new(
    "phi-to-select",
    "selects between two values that are ready before the branch",
);
pub(super) const HOIST_FROM_ARMS: Rewrite = Rewrite::new(
    "hoist-from-arms",
    "computes once, before the branch, what both arms compute",
);
pub(super) const FLATTEN: Rewrite = Rewrite::new(
    "flatten-if",
    "runs both arms of a short if-else and selects their results",
);

/// The most instructions that flattening runs on a path that did not need them.
const MAX_SPECULATED: usize = 8;

/// How deep two expressions are compared.
const MAX_DEPTH: u32 = 6;

/// An if-else whose merge block has one predecessor for each outcome.
struct Diamond {
    header: Id,
    merge: Id,
    condition: Id,
    /// The first block of the true and of the false arm; the merge block for an empty arm.
    arms: [Id; 2],
    /// The block from which each arm enters the merge block.
    ends: [Id; 2],
}

impl Diamond {
    /// `leads_to(arm, block)` says whether `block` can only be reached through `arm`.
    fn find(module: &Module, header: Id, leads_to: impl Fn(Id, Id) -> bool) -> Option<Diamond> {
        let ops::SelectionMerge {
            merge_block: merge,
            selection_control: control,
        } = module.get(module.merge_instruction(header)?)?;
        let View::BranchConditional {
            condition,
            if_true,
            if_false,
        } = module.view(module.terminator(header))
        else {
            return None;
        };
        let entries = module.predecessors(merge);
        if control.contains(SelectionControl::DontFlatten)
            || entries.len() != 2
            || if_true == if_false
        {
            return None;
        }
        let end = |arm| match arm == merge {
            true => Some(header),
            false => entries
                .iter()
                .copied()
                .find(|&end| leads_to(arm, end) && module.predecessors(arm).len() == 1),
        };
        Some(Diamond {
            header,
            merge,
            condition,
            arms: [if_true, if_false],
            ends: [end(if_true)?, end(if_false)?],
        })
    }

    fn inputs(&self, module: &Module, phi: Inst) -> Option<[Id; 2]> {
        Some([
            module.phi_input(phi, self.ends[0])?,
            module.phi_input(phi, self.ends[1])?,
        ])
    }

    fn full_arms(&self) -> impl Iterator<Item = Id> + '_ {
        self.arms.into_iter().filter(|&arm| arm != self.merge)
    }

    /// Turns `phi` into a select in front of `before`, with a condition for each component if `splat`.
    fn select(&self, edit: &mut Editor<'_>, phi: Inst, before: Inst, splat: bool) {
        let Some([if_true, if_false]) = self.inputs(edit, phi) else {
            return;
        };
        let mut condition = self.condition;
        if let (true, Type::Vector { count, .. }) = (splat, edit.ty(edit.result_type(phi))) {
            let bool_type = edit.type_of(condition);
            let ty = edit.vector_type(bool_type, count);
            let is_splat = |&inst: &Inst| {
                edit.result_type(inst) == ty
                    && edit
                        .get(inst)
                        .is_some_and(|built: ops::CompositeConstruct| {
                            built.constituents.iter().all(|part| part == condition)
                        })
            };
            let earlier = std::iter::successors(edit.previous(before), |&inst| edit.previous(inst));
            condition = match earlier
                .take(MAX_SPECULATED)
                .take_while(|&inst| edit.op(inst) != Op::Phi)
                .find(is_splat)
            {
                Some(known) => edit.result(known),
                None => edit.add_value(
                    At::Before(before),
                    Op::CompositeConstruct,
                    ty,
                    (0..count).map(|_| condition),
                ),
            };
        }
        edit.replace(phi, Op::Select, [condition, if_true, if_false]);
        edit.move_to(phi, At::Before(before));
    }
}

fn is_selectable(module: &Module, ty: Id) -> bool {
    // A vector may need a condition for each component.
    const MAX_COMPONENTS: u64 = 16;
    module
        .member_count(ty)
        .is_none_or(|count| count <= MAX_COMPONENTS)
        && TypeShape::of(module, ty).is_plain()
}

pub(super) fn convert_phis(cx: &mut Context<'_>, function: Id) -> PassResult {
    let dominators = cx.dominators(function);
    for &header in dominators.cfg().reverse_postorder() {
        let Some(diamond) = Diamond::find(cx, header, |arm, end| dominators.dominates(arm, end))
        else {
            continue;
        };
        let before = cx.after_prologue(diamond.merge);
        for phi in cx.phis(diamond.merge).collect::<SmallVec<[Inst; 8]>>() {
            let Some(inputs) = diamond
                .inputs(cx, phi)
                .filter(|_| is_selectable(cx, cx.result_type(phi)))
            else {
                continue;
            };
            if inputs
                .iter()
                .all(|&value| dominators.is_available(cx, value, header))
            {
                cx.rewrite(PHI_TO_SELECT, phi, |edit| {
                    diamond.select(edit, phi, before, true)
                })?;
            } else if same_value(cx, inputs[0], inputs[1], MAX_DEPTH)
                && let Some((value, moves)) = cheapest_to_hoist(cx, &dominators, inputs, header)
            {
                cx.rewrite(HOIST_FROM_ARMS, phi, |edit| {
                    moves
                        .into_iter()
                        .for_each(|inst| edit.move_to(inst, At::Before(edit.before_exit(header))));
                    edit.replace_with(phi, value);
                })?;
            }
        }
    }
    Ok(())
}

fn same_value(module: &Module, a: Id, b: Id, depth: u32) -> bool {
    let (Some(first), Some(second)) = (module.def(a), module.def(b)) else {
        return false;
    };
    let same_operand = |(x, y): (Operand, Operand)| match (x.id(), y.id()) {
        (Some(x), Some(y)) => same_value(module, x, y, depth - 1),
        _ => x == y,
    };
    let shape = |inst| {
        (
            module.op(inst),
            module.result_type(inst),
            module.operand_count(inst),
        )
    };
    a == b
        || depth > 0
            && shape(first) == shape(second)
            && module.block_of(first).is_some()
            && is_speculatable(module, first)
            && is_speculatable(module, second)
            && !module.is_decorated(a)
            && !module.is_decorated(b)
            && module
                .operands(first)
                .zip(module.operands(second))
                .all(same_operand)
}

/// The one of two equal `values` that needs fewer instructions moved into `header`, and those in order.
fn cheapest_to_hoist(
    module: &Module,
    dominators: &Dominators,
    values: [Id; 2],
    header: Id,
) -> Option<(Id, Vec<Inst>)> {
    let plan = |value| {
        let mut moves = Vec::new();
        plan_hoist(module, dominators, value, header, MAX_DEPTH, &mut moves)
            .then_some((value, moves))
    };
    values
        .into_iter()
        .filter_map(plan)
        .min_by_key(|(_, moves)| moves.len())
}

fn plan_hoist(
    module: &Module,
    dominators: &Dominators,
    value: Id,
    header: Id,
    depth: u32,
    moves: &mut Vec<Inst>,
) -> bool {
    let Some(inst) = module.def(value) else {
        return false;
    };
    if dominators.is_available(module, value, header) || moves.contains(&inst) {
        return true;
    }
    let can_move = depth > 0
        && is_speculatable(module, inst)
        && module
            .id_operands(inst)
            .all(|operand| plan_hoist(module, dominators, operand, header, depth - 1, moves));
    moves.push(inst);
    can_move
}

pub(super) fn flatten_branches(cx: &mut Context<'_>, function: Id) -> PassResult {
    let cfg = cx.cfg(function);
    // Inner constructs first: a flattened one can make the arm around it a single block.
    for &header in cfg.reverse_postorder().iter().rev() {
        let Some(diamond) = Diamond::find(cx, header, |arm, end| arm == end) else {
            continue;
        };
        if is_worth_flattening(cx, &diamond)
            && cx
                .rewrite(FLATTEN, cx.terminator(header), |edit| {
                    flatten(edit, &diamond)
                })?
                .is_some()
        {
            absorb_successors(cx, header)?;
        }
    }
    Ok(())
}

/// From SPIR-V 1.4 on, one condition can select between composites.
fn selects_composites(module: &Module) -> bool {
    module.version() >= (1, 4)
}

fn is_worth_flattening(module: &Module, diamond: &Diamond) -> bool {
    let is_short = |arm| {
        let terminator = module.terminator(arm);
        let mut code = module.block(arm).take_while(|&inst| inst != terminator);
        module.op(terminator) == Op::Branch
            && code
                .by_ref()
                .take(MAX_SPECULATED)
                .all(|inst| is_speculatable(module, inst))
            && code.next().is_none()
    };
    let can_select = |phi| {
        let ty = module.result_type(phi);
        is_selectable(module, ty)
            || selects_composites(module) && matches!(module.ty(ty), Type::Matrix { .. })
    };
    diamond.full_arms().all(is_short) && module.phis(diamond.merge).all(can_select)
}

fn flatten(edit: &mut Editor<'_>, diamond: &Diamond) {
    let exit = edit.before_exit(diamond.header);
    for arm in diamond.full_arms() {
        while let Some(inst) = { edit.block(arm).next() }.filter(|&inst| edit.next(inst).is_some())
        {
            edit.move_to(inst, At::Before(exit));
        }
    }
    for phi in edit.phis(diamond.merge).collect::<SmallVec<[Inst; 8]>>() {
        diamond.select(edit, phi, exit, !selects_composites(edit));
    }
    edit.set_exit(diamond.header, Op::Branch, [diamond.merge]);
    diamond.full_arms().for_each(|arm| edit.remove_block(arm));
}
