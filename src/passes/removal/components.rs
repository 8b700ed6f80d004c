//! Finding which components of each vector or composite are read, and dropping the others.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{TypeShape, effects};
use crate::grammar::{Class, Op};
use crate::ir::{Editor, Id, Inst, Module, Type, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const SKIP_INSERT: Rewrite = Rewrite::new(
    "skip-dead-insert",
    "bypasses an insert whose part is never read",
);
pub(super) const UNDEFINE: Rewrite = Rewrite::new(
    "undefine-unread-value",
    "uses OpUndef for a value none of whose components is read",
);

/// Removing an insert can leave an extract unused, and so another insert unread.
const MAX_ROUNDS: usize = 8;

/// One bit for each component. The highest stands for all from there on.
type ComponentMask = u64;
const ALL: ComponentMask = ComponentMask::MAX;
const LAST_BIT: u32 = ComponentMask::BITS - 1;

fn bit(index: u32) -> ComponentMask {
    1 << index.min(LAST_BIT)
}

/// Which instructions pass the question on to their operands. Any other reads all of them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LookThrough {
    /// Those without effects that give a scalar or a vector.
    VectorOperations,
    /// Inserts and phis, of any composite.
    Inserts,
}

struct ComponentReads<'m> {
    module: &'m Module,
    through: LookThrough,
    /// The components read of each value that something live refers to.
    masks: FxHashMap<Id, ComponentMask>,
    pending: Vec<Inst>,
}

impl<'m> ComponentReads<'m> {
    fn find(
        module: &'m Module,
        function: Id,
        through: LookThrough,
    ) -> FxHashMap<Id, ComponentMask> {
        let mut reads = ComponentReads {
            module,
            through,
            masks: FxHashMap::default(),
            pending: Vec::new(),
        };
        for inst in module.body(function) {
            if !reads.is_transparent(inst) && module.debug_op(inst).is_none() {
                reads.pass_on(inst, ALL);
            }
        }
        while let Some(inst) = reads.pending.pop() {
            reads.pass_on(
                inst,
                reads
                    .masks
                    .get(&module.result(inst))
                    .copied()
                    .unwrap_or(ALL),
            );
        }
        reads.masks
    }

    fn is_transparent(&self, inst: Inst) -> bool {
        let module = self.module;
        match self.through {
            LookThrough::Inserts => {
                matches!(module.op(inst), Op::CompositeInsert | Op::Phi)
                    && module.member_count(module.result_type(inst)).is_some()
            }
            LookThrough::VectorOperations => {
                TypeShape::of(module, module.result_type(inst)).is_plain()
                    && module.is_removable(inst)
                    && !effects::needs_operand_in_range(module, inst)
            }
        }
    }

    fn read(&mut self, value: Id, mask: ComponentMask) {
        let module = self.module;
        let Some(def) = module
            .def(value)
            .filter(|&def| module.block_of(def).is_some() && self.is_transparent(def))
        else {
            return;
        };
        let count = module.member_count(module.result_type(def)).unwrap_or(1);
        let mask = if count > u64::from(LAST_BIT) {
            mask
        } else {
            mask & ((1 << count) - 1)
        };
        let known = self.masks.get(&value).copied();
        if known.is_none_or(|known| mask & !known != 0) {
            self.masks.insert(value, known.unwrap_or(0) | mask);
            self.pending.push(def);
        }
    }

    /// Notes what `inst` reads to give the components in `mask`.
    fn pass_on(&mut self, inst: Inst, mask: ComponentMask) {
        let module = self.module;
        let any = if mask == 0 { 0 } else { ALL };
        let width = |value| {
            module
                .member_count(module.type_of(value))
                .map_or(1, |count| count as u32)
        };
        let is_vector = matches!(module.ty(module.result_type(inst)), Type::Vector { .. })
            && self.is_transparent(inst);
        match module.view(inst) {
            View::CompositeExtract {
                composite,
                indices: &[index, ..],
            } => self.read(composite, bit(index) & any),
            View::CompositeInsert {
                object,
                composite,
                indices: &[index, ref inner @ ..],
            } if self.is_transparent(inst) => {
                let is_overwritten = inner.is_empty() && index < LAST_BIT;
                self.read(
                    composite,
                    if is_overwritten {
                        mask & !bit(index)
                    } else {
                        mask
                    },
                );
                if mask & bit(index) != 0 {
                    self.read(object, ALL);
                }
            }
            View::VectorShuffle {
                first,
                second,
                components,
            } if is_vector => {
                let mut masks = [0; 2];
                let picked = (0..)
                    .zip(components)
                    .filter(|&(lane, &from)| mask & bit(lane) != 0 && from != u32::MAX);
                for (_, &from) in picked {
                    match from.checked_sub(width(first)) {
                        None => masks[0] |= bit(from),
                        Some(from) => masks[1] |= bit(from),
                    }
                }
                self.read(first, masks[0]);
                self.read(second, masks[1]);
            }
            View::CompositeConstruct { parts } if is_vector => {
                let mut rest = mask;
                for part in parts.iter() {
                    self.read(part, rest);
                    rest = rest.checked_shr(width(part)).unwrap_or(0);
                }
            }
            _ => {
                let lanes = self
                    .is_transparent(inst)
                    .then(|| width(module.result(inst)))
                    .filter(|_| is_componentwise(module, inst));
                for operand in module.id_operands(inst) {
                    self.read(
                        operand,
                        if lanes == Some(width(operand)) {
                            mask
                        } else {
                            any
                        },
                    );
                }
            }
        }
    }
}

/// Whether each component of the result depends on that component alone of an operand as wide.
fn is_componentwise(module: &Module, inst: Inst) -> bool {
    match module.op(inst) {
        Op::Phi | Op::CopyObject | Op::VectorTimesScalar => true,
        Op::VectorTimesMatrix | Op::MatrixTimesVector => false,
        op => {
            let class = op.info().map(|info| info.class);
            matches!(
                class,
                Some(
                    Class::Arithmetic
                        | Class::Bit
                        | Class::RelationalAndLogical
                        | Class::Conversion
                )
            ) && effects::is_pure(module, inst)
        }
    }
}

pub(super) fn eliminate_dead_components(cx: &mut Context<'_>, function: Id) -> PassResult {
    let builds_vectors = |inst| {
        matches!(
            cx.op(inst),
            Op::CompositeInsert | Op::VectorShuffle | Op::CompositeConstruct
        )
    };
    if !cx.body(function).any(builds_vectors) {
        return Ok(());
    }
    let masks = ComponentReads::find(cx, function, LookThrough::VectorOperations);
    for inst in cx.body(function).collect::<Vec<_>>() {
        let Some(&mask) = masks.get(&cx.result(inst)) else {
            continue;
        };
        let ty = cx.result_type(inst);
        match cx.view(inst) {
            _ if mask == 0 && cx.op(inst) != Op::Undef && cx.can_be_undefined(ty) => {
                cx.rewrite(UNDEFINE, inst, |edit| {
                    let undef = edit.undef(ty);
                    forget(edit, inst, undef);
                    edit.remove(inst);
                })?;
            }
            View::CompositeInsert {
                composite,
                indices: &[index],
                ..
            } => {
                if mask & bit(index) == 0 {
                    cx.rewrite(SKIP_INSERT, inst, |edit| forget(edit, inst, composite))?;
                } else if mask == bit(index)
                    && cx.op_of(composite) != Op::Undef
                    && cx.can_be_undefined(ty)
                {
                    cx.rewrite(UNDEFINE, inst, |edit| {
                        let undef = edit.undef(ty);
                        edit.set(inst, ops::CompositeInsert::composite, undef);
                    })?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn eliminate_dead_inserts(cx: &mut Context<'_>, function: Id) -> PassResult {
    for _ in 0..MAX_ROUNDS {
        let inserts: Vec<Inst> = cx
            .body(function)
            .filter(|&inst| cx.op(inst) == Op::CompositeInsert)
            .collect();
        if inserts.is_empty() {
            break;
        }
        let (masks, start) = (
            ComponentReads::find(cx, function, LookThrough::Inserts),
            cx.clock(),
        );
        for inst in inserts {
            if let View::CompositeInsert {
                object,
                composite,
                indices: &[index, ..],
            } = cx.view(inst)
                && cx.member_count(cx.result_type(inst)).is_some()
                && masks
                    .get(&cx.result(inst))
                    .is_none_or(|mask| mask & bit(index) == 0)
            {
                cx.rewrite(SKIP_INSERT, inst, |edit| {
                    edit.replace_with(inst, composite);
                    edit.remove_if_unused(object);
                })?;
            }
        }
        if cx.clock() == start {
            break;
        }
    }
    Ok(())
}

/// Uses in place of `inst` a value that differs where no code looks. A debugger would, so its records go.
fn forget(edit: &mut Editor<'_>, inst: Inst, value: Id) {
    let users = edit.weak_uses(edit.result(inst)).map(|used| used.user);
    let records: SmallVec<[Inst; 2]> = users
        .filter(|&user| edit.debug_op(user).is_some())
        .collect();
    records.into_iter().for_each(|record| edit.remove(record));
    edit.replace_uses(edit.result(inst), value);
}
