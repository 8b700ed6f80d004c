//! Joining an access chain with the one that gives its base.

use smallvec::SmallVec;

use crate::analysis::{TypeShape, array_stride, type_after};
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, Type, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const COMBINE: Rewrite = Rewrite::new(
    "combine-chains",
    "makes one access chain of a chain and the chain that it extends",
);

/// The most indices that SPIR-V allows an access chain.
const MAX_INDICES: usize = 255;

/// One of the four typed access chain instructions.
struct Chain {
    inst: Inst,
    base: Id,
    /// The element, if there is one, and the indices.
    steps: SmallVec<[Id; 8]>,
    /// Whether its first step is over whole objects, as `OpPtrAccessChain`'s is.
    has_element: bool,
    is_in_bounds: bool,
}

impl Chain {
    fn of(module: &Module, inst: Inst) -> Option<Chain> {
        let chain: ops::AnyAccessChain = module.get(inst)?;
        chain.base_type.is_none().then(|| Chain {
            inst,
            base: chain.base,
            steps: chain
                .element
                .into_iter()
                .chain(chain.indices.iter())
                .collect(),
            has_element: chain.element.is_some(),
            is_in_bounds: matches!(
                module.op(inst),
                Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain
            ),
        })
    }

    /// The chain `outer`, after the one that gives its base.
    fn pair(module: &Module, outer: Inst) -> Option<(Chain, Chain)> {
        let base = module.get::<ops::AnyAccessChain>(outer)?.base;
        Some((
            Chain::of(module, module.def(base)?)?,
            Chain::of(module, outer)?,
        ))
    }

    fn element(&self) -> Option<Id> {
        self.has_element.then(|| self.steps[0])
    }

    fn indices(&self) -> &[Id] {
        &self.steps[usize::from(self.has_element)..]
    }

    fn op(&self) -> Op {
        match (self.has_element, self.is_in_bounds) {
            (false, false) => Op::AccessChain,
            (false, true) => Op::InBoundsAccessChain,
            (true, false) => Op::PtrAccessChain,
            (true, true) => Op::InBoundsPtrAccessChain,
        }
    }
}

/// `--combine-access-chains`.
pub(super) fn combine_access_chains(cx: &mut Context<'_>, function: Id) -> PassResult {
    let extensions = cx
        .body(function)
        .filter(|&inst| Chain::pair(cx, inst).is_some());
    for inst in extensions.collect::<Vec<_>>() {
        if let Some((inner, outer)) = Chain::pair(cx, inst)
            && can_combine(cx, &inner, &outer)
        {
            cx.rewrite(COMBINE, inst, |edit| combine(edit, inner, &outer))?;
        }
    }
    Ok(())
}

fn can_combine(module: &Module, inner: &Chain, outer: &Chain) -> bool {
    match (inner.steps.len(), outer.steps.len()) {
        (0, _) => module.type_of(inner.base) == module.type_of(outer.base),
        (_, 0) => module.type_of(outer.base) == module.result_type(outer.inst),
        (first, second) => {
            first + second <= MAX_INDICES
                && outer
                    .element()
                    .is_none_or(|element| can_add_element(module, inner, element))
        }
    }
}

/// Whether `element` can be added to the last step of `inner`, which has one.
fn can_add_element(module: &Module, inner: &Chain, element: Id) -> bool {
    // What the last step selects from: the base's pointer type stands for the run of objects.
    let sequence = match inner.indices().split_last() {
        None => Some(module.type_of(inner.base)),
        Some((_, earlier)) => module
            .pointee(inner.base)
            .and_then(|ty| type_after(module, ty, earlier.iter().copied())),
    };
    let Some((sequence, &last)) = sequence.zip(inner.steps.last()) else {
        return false;
    };
    let stride = |ty| array_stride(module, ty);
    let is_even = matches!(
        module.ty(sequence),
        Type::Pointer { .. } | Type::Array { .. } | Type::RuntimeArray { .. }
    ) && stride(sequence) == stride(module.result_type(inner.inst));
    let width = |index| TypeShape::of_value(module, index).width;
    // A narrower sum could wrap where the two steps did not.
    module.constant_bits(element) == Some(0)
        || is_even && width(last) == width(element) && width(last) >= 32
}

fn combine(edit: &mut Editor<'_>, mut inner: Chain, outer: &Chain) {
    edit.copy_non_uniform(outer.base, edit.result(outer.inst));
    let Some(last) = inner.steps.last_mut() else {
        return edit.set(outer.inst, ops::AnyAccessChain::base, inner.base);
    };
    if outer.steps.is_empty() {
        return edit.replace(outer.inst, Op::CopyObject, [outer.base]);
    }
    if let Some(element) = outer.element() {
        *last = sum(edit, outer.inst, *last, element);
    }
    inner.is_in_bounds &= outer.is_in_bounds;
    let steps = inner.steps.iter().chain(outer.indices()).copied();
    edit.replace(
        outer.inst,
        inner.op(),
        [inner.base].into_iter().chain(steps),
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
