//! Value numbering over the dominator tree.
//!
//! Blocks are walked in preorder, in which a block is directly followed by those that it dominates.
//! An entry of the table is therefore in scope up to one position of the walk, and nothing has to be
//! copied or undone between blocks.

use std::hash::BuildHasher;
use std::rc::Rc;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

use super::comparison::as_less;
use crate::analysis::Aliasing;
use crate::grammar::{Decoration, MemoryAccess, Op};
use crate::ir::{Decorated, Effect, Id, Inst, Module, Type, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const REUSE_VALUE: Rewrite = Rewrite::new(
    "reuse-value",
    "uses an equal value that is already computed",
);
pub(super) const REUSE_LOAD: Rewrite = Rewrite::new(
    "reuse-read-only-load",
    "uses an earlier load of memory that cannot change",
);

pub(super) fn eliminate(cx: &mut Context<'_>, function: Id) -> PassResult {
    let dominators = cx.dominators(function);
    let blocks = dominators
        .preorder()
        .iter()
        .map(|&block| (block, dominators.span(block).end));
    number_blocks(cx, blocks)
}

pub(super) fn eliminate_locally(cx: &mut Context<'_>, function: Id) -> PassResult {
    let blocks: Vec<Id> = cx.blocks(function).collect();
    number_blocks(cx, blocks.into_iter().zip(1..))
}

/// Each block comes with the position at which its values go out of scope.
fn number_blocks(cx: &mut Context<'_>, blocks: impl Iterator<Item = (Id, usize)>) -> PassResult {
    let mut table = ValueTable::new(cx);
    let mut insts = Vec::new();
    for (position, (block, end)) in blocks.enumerate() {
        insts.extend(cx.block(block));
        for inst in insts.drain(..) {
            if !gives_image_or_sampler(cx, inst)
                && let Some(EarlierValue::InScope(earlier)) =
                    table.enter(cx, inst, DominanceScope { position, end })
            {
                let value = cx.result(earlier);
                cx.rewrite(rewrite_for(cx, inst), inst, |edit| {
                    edit.replace_with(inst, value)
                })?;
            }
        }
    }
    Ok(())
}

pub(super) fn rewrite_for(module: &Module, inst: Inst) -> Rewrite {
    if module.op(inst) == Op::Load {
        REUSE_LOAD
    } else {
        REUSE_VALUE
    }
}

/// Whether `inst` gives an image or a sampler. Drivers expect those in the block that uses them.
pub(super) fn gives_image_or_sampler(module: &Module, inst: Inst) -> bool {
    matches!(module.op(inst), Op::Load | Op::SampledImage | Op::Image)
        && matches!(
            module.ty(module.result_type(inst)),
            Type::Image { .. } | Type::Sampler | Type::SampledImage { .. }
        )
}

/// A block's position in the walk, and the position after the last block that it dominates.
#[derive(Clone, Copy)]
pub(super) struct DominanceScope {
    pub position: usize,
    pub end: usize,
}

/// An earlier instruction with the same value.
pub(super) enum EarlierValue {
    InScope(Inst),
    /// It does not dominate. The table now holds the later one.
    Elsewhere(Inst),
}

struct Numbered {
    hash: u64,
    inst: Inst,
    end: usize,
}

pub(super) struct ValueTable {
    entries: HashTable<Numbered>,
    aliasing: Rc<Aliasing>,
}

impl ValueTable {
    pub fn new(cx: &Context<'_>) -> ValueTable {
        ValueTable {
            entries: HashTable::new(),
            aliasing: cx.aliasing(),
        }
    }

    /// Looks `inst` up, and enters it unless an equal in scope can stand for it.
    pub fn enter(
        &mut self,
        module: &Module,
        inst: Inst,
        scope: DominanceScope,
    ) -> Option<EarlierValue> {
        let end = self.end_of_scope(module, inst, scope)?;
        let key = Key::of(module, inst);
        let hash = FxBuildHasher.hash_one(&key);
        let is_equal = |known: &Numbered| known.hash == hash && Key::of(module, known.inst) == key;
        let new = Numbered { hash, inst, end };
        let known = match self.entries.entry(hash, is_equal, |known| known.hash) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(new);
                return None;
            }
        };
        let fits = known.inst != inst
            && module.is_live(known.inst)
            && stands_for(module, known.inst, inst);
        if fits && scope.position < known.end {
            return Some(EarlierValue::InScope(known.inst));
        }
        let earlier = std::mem::replace(known, new).inst;
        fits.then_some(EarlierValue::Elsewhere(earlier))
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// The position up to which `inst` can stand for its equals, if it can at all.
    fn end_of_scope(&self, module: &Module, inst: Inst, scope: DominanceScope) -> Option<usize> {
        let effect = match module.op(inst) {
            _ if module.result(inst).is_none() => return None,
            Op::Load => self
                .aliasing
                .is_constant_load(module, inst)
                .then_some(Effect::Pure)?,
            Op::Phi => Effect::Pure,
            _ => module.effect(inst),
        };
        match effect {
            Effect::Pure if !gives_image_or_sampler(module, inst) => Some(scope.end),
            // Invocations that were apart in one block, as in a loop, can be together in a later one.
            Effect::Pure | Effect::Derivative => Some(scope.position + 1),
            _ => None,
        }
    }
}

/// What makes two instructions compute the same value.
#[derive(PartialEq, Hash)]
struct Key<'a> {
    op: Op,
    ty: Id,
    /// The operands that can be spelled in two ways, in one form. For a phi, its block.
    pair: (Id, Id),
    rest: &'a [u32],
}

impl Key<'_> {
    fn of(module: &Module, inst: Inst) -> Key<'_> {
        let (op, ty) = (module.op(inst), module.result_type(inst));
        let of_pair = |op, pair| Key {
            op,
            ty,
            pair,
            rest: &[],
        };
        if let Some(ops::Binary { left, right }) = module.get(inst) {
            return match as_less(op) {
                Some(less) => of_pair(less, (right, left)),
                None if is_commutative(op) => of_pair(op, (left.min(right), left.max(right))),
                None => of_pair(op, (left, right)),
            };
        }
        match module.get::<ops::Load>(inst) {
            // An empty mask means the same as none.
            Some(load) if load.memory_access.mask == MemoryAccess::None => {
                of_pair(op, (load.pointer, Id::NONE))
            }
            _ => {
                let block = (op == Op::Phi).then(|| module.block_of(inst)).flatten();
                Key {
                    rest: module.words(inst),
                    ..of_pair(op, (block.unwrap_or(Id::NONE), Id::NONE))
                }
            }
        }
    }
}

fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd
            | Op::FAdd
            | Op::IMul
            | Op::FMul
            | Op::Dot
            | Op::IAddCarry
            | Op::UMulExtended
            | Op::SMulExtended
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
            | Op::IEqual
            | Op::INotEqual
            | Op::FOrdEqual
            | Op::FOrdNotEqual
            | Op::FUnordEqual
            | Op::FUnordNotEqual
    )
}

/// Whether the two have the same decorations, except that `later` alone may have relaxed precision.
pub(super) fn stands_for(module: &Module, earlier: Inst, later: Inst) -> bool {
    let (earlier, later) = (module.result(earlier), module.result(later));
    if !module.is_decorated(earlier) && !module.is_decorated(later) {
        return true;
    }
    let has = |id, found: &Decorated<'_>| {
        module.decoration(id, found.decoration) == Some(found.arguments)
    };
    module.decorations(earlier).all(|found| has(later, &found))
        && module
            .decorations(later)
            .all(|found| found.decoration == Decoration::RelaxedPrecision || has(earlier, &found))
}
