//! A function's accesses to memory, sorted into regions that cannot overlap each other.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::access_path;
use crate::analysis::effects::{is_plain_access, may_read, may_write};
use crate::analysis::{Sharing, sharing};
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, Type};
use crate::passes::memory::accesses::{Accesses, Role, locals};
use crate::passes::memory::timeline::{Block, Flow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    Constant(u32),
    Dynamic(Id),
}

/// A variable or a part of one. Equal addresses name the same memory while their indices hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub variable: Id,
    path: SmallVec<[Step; 3]>,
}

impl Address {
    pub fn of(module: &Module, pointer: Id) -> Address {
        let (variable, path) = access_path(module, pointer);
        let step = |index| {
            module
                .constant_index(index)
                .map_or(Step::Dynamic(index), Step::Constant)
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
            .all(|step| matches!(step, Step::Constant(_)))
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
                Step::Constant(index) => Some(index),
                Step::Dynamic(_) => None,
            })
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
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
    pub block: Block,
    pub kind: Kind,
    pub address: Address,
}

impl Event {
    pub fn writes(&self) -> bool {
        matches!(self.kind, Kind::Store | Kind::Disturb)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// One local that does not escape. Nothing else touches it, and it ends with the function.
    Local,
    /// Variables that never overlap.
    Separate,
    /// Variables that may be bound to the same memory.
    Overlapping,
}

#[derive(Debug)]
pub(super) struct Region {
    pub scope: Scope,
    /// By block in preorder, then in the order of the block.
    pub events: Vec<Event>,
}

impl Region {
    /// Whether `event` may touch any of `address`, whatever the values of their dynamic indices.
    pub fn may_touch(&self, module: &Module, event: &Event, address: &Address) -> bool {
        let may_overlap = self.scope == Scope::Overlapping;
        if !module.is_live(event.inst) {
            return false;
        }
        if matches!(event.kind, Kind::Observe | Kind::Disturb) {
            return true;
        }
        if event.address.variable != address.variable {
            return may_overlap;
        }
        let differs = |pair| matches!(pair, (&Step::Constant(a), &Step::Constant(b)) if a != b);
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

/// The regions of `function`, whose reachable blocks are those of `flow`.
pub(super) fn regions(module: &Module, function: Id, flow: &Flow) -> Vec<Region> {
    let empty = |scope| Region {
        scope,
        events: Vec::new(),
    };
    let mut regions = Vec::from([Scope::Separate, Scope::Separate, Scope::Overlapping].map(empty));
    let mut homes: FxHashMap<Id, Option<usize>> = FxHashMap::default();
    let mut buffer = Accesses::default();
    for variable in locals(module, function) {
        let is_simple = |role| matches!(role, Role::Load | Role::Store | Role::Derive);
        if buffer
            .of(module, variable)
            .is_some_and(|all| all.iter().all(|access| is_simple(access.role)))
        {
            homes.insert(variable, Some(regions.len()));
            regions.push(empty(Scope::Local));
        }
    }
    for block in 0..flow.block_count() as Block {
        for inst in module.block(flow.label(block)) {
            let Some(kind) = kind(module, inst) else {
                continue;
            };
            let mut event = Event {
                inst,
                block,
                kind,
                address: Address::default(),
            };
            if matches!(kind, Kind::Load | Kind::Store) {
                event.address = Address::of(module, module.id(inst, 0));
                let variable = event.address.variable;
                let home = *homes
                    .entry(variable)
                    .or_insert_with(|| home(module, variable));
                if let Some(home) = home.filter(|&home| {
                    regions[home].scope == Scope::Local || is_plain_access(module, inst)
                }) {
                    regions[home].events.push(event);
                    continue;
                }
                event.kind = Kind::Disturb;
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

fn kind(module: &Module, inst: Inst) -> Option<Kind> {
    match module.op(inst) {
        Op::Load => Some(Kind::Load),
        Op::Store => Some(Kind::Store),
        op if op.is_terminator() => None,
        _ if module.is_removable(inst) => may_read(module, inst).then_some(Kind::Observe),
        _ => may_write(module, inst).then_some(Kind::Disturb),
    }
}
