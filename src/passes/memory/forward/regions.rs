//! A function's accesses to memory, sorted into regions that cannot overlap each other.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::access_path;
use crate::analysis::effects::{is_plain_access, may_read, may_write};
use crate::analysis::{Sharing, sharing};
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, Type};
use crate::passes::memory::accesses::{Access, Accesses, locals};
use crate::passes::memory::timeline::{BlockIndex, BlockTree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum AddressStep {
    Constant(u32),
    Dynamic(Id),
}

/// A variable or a part of one. Equal addresses name the same memory while their indices hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub variable: Id,
    path: SmallVec<[AddressStep; 3]>,
}

impl Address {
    /// What the load or store `access` touches.
    pub fn of(module: &Module, access: Inst) -> Address {
        let pointer = module
            .load_or_store(access)
            .map_or(Id::NONE, |(pointer, _)| pointer);
        let (variable, path) = access_path(module, pointer);
        let step = |index| {
            module
                .constant_index(index)
                .map_or(AddressStep::Dynamic(index), AddressStep::Constant)
        };
        Address {
            variable,
            path: path.into_iter().map(step).collect(),
        }
    }

    pub fn whole(variable: Id) -> Address {
        Address {
            variable,
            ..Address::default()
        }
    }

    pub fn is_fixed(&self) -> bool {
        self.path
            .iter()
            .all(|step| matches!(step, AddressStep::Constant(_)))
    }

    /// Whether it lies within the part of its variable whose size the type fixes.
    pub fn is_in_bounds(&self, module: &Module) -> bool {
        let step = |ty, step: &AddressStep| match *step {
            AddressStep::Constant(index) if u64::from(index) < module.member_count(ty)? => {
                module.member_type(ty, index)
            }
            _ => None,
        };
        let whole = module.pointee(self.variable);
        whole.is_some_and(|ty| self.path.iter().try_fold(ty, step).is_some())
    }

    pub fn contains(&self, part: &Address) -> bool {
        self.variable == part.variable && part.path.starts_with(&self.path)
    }

    /// The constant indices that lead from here to `part`.
    pub fn way_to(&self, part: &Address) -> Option<SmallVec<[u32; 4]>> {
        let rest = part
            .path
            .get(self.path.len()..)
            .filter(|_| self.contains(part))?;
        rest.iter()
            .map(|&step| match step {
                AddressStep::Constant(index) => Some(index),
                AddressStep::Dynamic(_) => None,
            })
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    Load,
    Store,
    /// It may read anything in the region.
    Observe,
    /// It may read and write anything in the region, or let other invocations do so.
    Disturb,
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub inst: Inst,
    pub block: BlockIndex,
    pub kind: EventKind,
    pub address: Address,
}

impl Event {
    pub fn writes(&self) -> bool {
        matches!(self.kind, EventKind::Store | EventKind::Disturb)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RegionKind {
    /// One local that does not escape. Nothing else touches it, and it ends with the function.
    Local,
    /// Variables that never overlap.
    Separate,
    /// Variables that may be bound to the same memory.
    Overlapping,
}

#[derive(Debug)]
pub(super) struct Region {
    pub kind: RegionKind,
    /// By block in preorder, then in the order of the block.
    pub events: Vec<Event>,
}

impl Region {
    /// Whether `event` may touch any of `address`, whatever the values of their dynamic indices.
    pub fn may_touch(&self, module: &Module, event: &Event, address: &Address) -> bool {
        let may_overlap = self.kind == RegionKind::Overlapping;
        if !module.is_live(event.inst) {
            return false;
        }
        if matches!(event.kind, EventKind::Observe | EventKind::Disturb) {
            return true;
        }
        if event.address.variable != address.variable {
            return may_overlap;
        }
        let differs =
            |pair| matches!(pair, (&AddressStep::Constant(a), &AddressStep::Constant(b)) if a != b);
        let is_descriptor_array = || {
            let ty = module.pointee(address.variable).unwrap_or(Id::NONE);
            may_overlap
                && matches!(
                    module.ty(ty),
                    Type::Array { .. } | Type::RuntimeArray { .. }
                )
        };
        // Two descriptors may be one buffer, at any offsets.
        !event.address.path.iter().zip(&address.path).any(differs) || is_descriptor_array()
    }
}

const READ_ONLY: usize = 0;
const SEPARATE: usize = 1;
const OVERLAPPING: usize = 2;

/// The regions of `function`, whose reachable blocks are those of `tree`.
pub(super) fn regions(module: &Module, function: Id, tree: &BlockTree) -> Vec<Region> {
    let empty = |kind| Region {
        kind,
        events: Vec::new(),
    };
    let mut regions = Vec::from(
        [
            RegionKind::Separate,
            RegionKind::Separate,
            RegionKind::Overlapping,
        ]
        .map(empty),
    );
    let mut homes: FxHashMap<Id, Option<usize>> = FxHashMap::default();
    let mut buffer = Accesses::default();
    for variable in locals(module, function) {
        if buffer
            .of(module, variable)
            .is_some_and(|all| all.iter().all(Access::is_simple))
        {
            homes.insert(variable, Some(regions.len()));
            regions.push(empty(RegionKind::Local));
        }
    }
    for block in 0..tree.block_count() as BlockIndex {
        for inst in module.block(tree.label(block)) {
            let Some(kind) = kind(module, inst) else {
                continue;
            };
            let mut event = Event {
                inst,
                block,
                kind,
                address: Address::default(),
            };
            if matches!(kind, EventKind::Load | EventKind::Store) {
                event.address = Address::of(module, inst);
                let variable = event.address.variable;
                let home = *homes
                    .entry(variable)
                    .or_insert_with(|| home(module, variable));
                if let Some(home) = home.filter(|&home| {
                    regions[home].kind == RegionKind::Local || is_plain_access(module, inst)
                }) {
                    regions[home].events.push(event);
                    continue;
                }
                event.kind = EventKind::Disturb;
            }
            regions[SEPARATE].events.push(event.clone());
            regions[OVERLAPPING].events.push(event);
        }
    }
    regions
}

fn home(module: &Module, variable: Id) -> Option<usize> {
    match sharing(module, variable) {
        Sharing::ReadOnly => Some(READ_ONLY),
        Sharing::Separate => Some(SEPARATE),
        Sharing::Overlapping => Some(OVERLAPPING),
        Sharing::Unpredictable => None,
    }
}

fn kind(module: &Module, inst: Inst) -> Option<EventKind> {
    match module.op(inst) {
        Op::Load => Some(EventKind::Load),
        Op::Store => Some(EventKind::Store),
        op if op.is_terminator() => None,
        _ if module.is_removable(inst) => may_read(module, inst).then_some(EventKind::Observe),
        _ => may_write(module, inst).then_some(EventKind::Disturb),
    }
}
