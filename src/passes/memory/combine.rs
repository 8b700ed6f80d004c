//! Joining an access chain with the one that gives its base.

use smallvec::SmallVec;

use crate::analysis::type_after;
use crate::grammar::{Decoration, Op};
use crate::ir::{At, Editor, Id, Inst, Module, Type};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const COMBINE: Rewrite = Rewrite::new(
    "combine-chains",
    "makes one access chain of a chain and the chain that it extends",
);

/// The most indices that SPIR-V allows an access chain.
const MAX_INDICES: usize = 255;

/// One of the four access chain instructions.
#[derive(Clone, Copy, Debug)]
struct Chain {
    inst: Inst,
    /// Whether its first index steps over whole objects, as `OpPtrAccessChain`'s does.
    has_element: bool,
    is_in_bounds: bool,
}

impl Chain {
    fn of(module: &Module, inst: Inst) -> Option<Chain> {
        let (has_element, is_in_bounds) = match module.op(inst) {
            Op::AccessChain => (false, false),
            Op::InBoundsAccessChain => (false, true),
            Op::PtrAccessChain => (true, false),
            Op::InBoundsPtrAccessChain => (true, true),
            _ => return None,
        };
        let is_complete = module.operand_count(inst) > usize::from(has_element);
        is_complete.then_some(Chain {
            inst,
            has_element,
            is_in_bounds,
        })
    }

    fn op(self) -> Op {
        match (self.has_element, self.is_in_bounds) {
            (false, false) => Op::AccessChain,
            (false, true) => Op::InBoundsAccessChain,
            (true, false) => Op::PtrAccessChain,
            (true, true) => Op::InBoundsPtrAccessChain,
        }
    }

    fn index_count(self, module: &Module) -> usize {
        module.operand_count(self.inst) - 1
    }
}

/// `--combine-access-chains`.
pub(super) fn combine_access_chains(cx: &mut Context<'_>, function: Id) -> PassResult {
    let extensions = cx.body(function).filter_map(|inst| {
        let outer = Chain::of(cx, inst)?;
        Chain::of(cx, cx.def(cx.id(inst, 0))?).map(|_| outer)
    });
    for outer in extensions.collect::<Vec<_>>() {
        let inner = cx
            .def(cx.id(outer.inst, 0))
            .and_then(|inst| Chain::of(cx, inst));
        if let Some(inner) = inner.filter(|&inner| can_combine(cx, inner, outer)) {
            cx.rewrite(COMBINE, outer.inst, |edit| combine(edit, inner, outer))?;
        }
    }
    Ok(())
}

fn can_combine(module: &Module, inner: Chain, outer: Chain) -> bool {
    let (base, middle) = (module.id(inner.inst, 0), module.result(inner.inst));
    match (inner.index_count(module), outer.index_count(module)) {
        (0, _) => module.type_of(base) == module.type_of(middle),
        (_, 0) => module.type_of(middle) == module.result_type(outer.inst),
        (first, second) => {
            first + second <= MAX_INDICES
                && (!outer.has_element || can_add_element(module, inner, outer))
        }
    }
}

/// Whether the element operand of `outer` can be added to the last index of `inner`.
fn can_add_element(module: &Module, inner: Chain, outer: Chain) -> bool {
    let indices = module.ids(inner.inst, 1 + usize::from(inner.has_element));
    let base = module.id(inner.inst, 0);
    // What the last index selects from: the base's pointer type stands for the run of objects.
    let sequence = match indices.len().checked_sub(1) {
        None => Some(module.type_of(base)),
        Some(steps) => module
            .pointee(base)
            .and_then(|ty| type_after(module, ty, indices.iter().take(steps))),
    };
    let Some(sequence) = sequence else {
        return false;
    };
    let stride = |ty| module.decoration(ty, Decoration::ArrayStride);
    let is_even = matches!(
        module.ty(sequence),
        Type::Pointer { .. } | Type::Array { .. } | Type::RuntimeArray { .. }
    ) && stride(sequence) == stride(module.result_type(inner.inst));
    let width = |index| match module.ty(module.type_of(index)) {
        Type::Int { width, .. } => Some(width),
        _ => None,
    };
    let (last, element) = (
        module.id(inner.inst, inner.index_count(module)),
        module.id(outer.inst, 1),
    );
    // A narrower sum could wrap where the two steps did not.
    module.constant_bits(element) == Some(0)
        || is_even && width(last) == width(element) && width(last) >= Some(32)
}

fn combine(edit: &mut Editor<'_>, inner: Chain, outer: Chain) {
    let middle = edit.result(inner.inst);
    edit.copy_decorations(middle, edit.result(outer.inst), |kept| {
        kept == Decoration::NonUniform
    });
    if inner.index_count(edit) == 0 {
        return edit.set_id(outer.inst, 0, edit.id(inner.inst, 0));
    }
    if outer.index_count(edit) == 0 {
        return edit.replace(outer.inst, Op::CopyObject, [middle]);
    }
    let mut operands: SmallVec<[Id; 8]> = edit.ids(inner.inst, 0).iter().collect();
    if let Some(last) = operands.last_mut().filter(|_| outer.has_element) {
        *last = sum(edit, outer.inst, *last, edit.id(outer.inst, 1));
    }
    operands.extend(
        edit.ids(outer.inst, 1 + usize::from(outer.has_element))
            .iter(),
    );
    let is_in_bounds = inner.is_in_bounds && outer.is_in_bounds;
    edit.replace(
        outer.inst,
        Chain {
            is_in_bounds,
            ..inner
        }
        .op(),
        operands,
    );
}

fn sum(edit: &mut Editor<'_>, before: Inst, index: Id, element: Id) -> Id {
    let ty = edit.type_of(index);
    match (edit.constant_bits(index), edit.constant_bits(element)) {
        (_, Some(0)) => index,
        (Some(index), Some(element)) => edit.constant(ty, index.wrapping_add(element)),
        _ => edit.add_value(At::Before(before), Op::IAdd, ty, [index, element]),
    }
}
