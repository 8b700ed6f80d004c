//! The world that a module runs against in a trial: the shared input, under the module's own writes.

mod answers;
mod images;
mod memory;
mod paths;
mod races;
mod route;
mod setting;
mod wave;

use rustc_hash::FxHashMap;

pub(super) use answers::Event;
pub(super) use memory::{Memory, Stored};
pub(super) use paths::{Fork, Paths};
pub(super) use setting::Setting;

use self::races::Races;
use self::route::Route;
use super::input::{Domain, Inputs, Spot, Texel, Wanted};
use super::trace::Trace;
use crate::grammar::Op;
use crate::interp::error::Error;
use crate::interp::machine::{Column, Lane, Mask, Values};
use crate::interp::place::Address;
use crate::interp::precision::Tracking;
use crate::interp::program::{Operation, Pc, Program};
use crate::interp::value::{Cause, Doubt, Number, Value, mix};
use crate::interp::world::{
    Access, Barrier, Hazard, Observer, Purpose, Question, Region, Role, Topic, World,
};

/// About what one value that is given, stored or sent takes, with its share of a hash table.
const ENTRY_BYTES: u64 = 256;
/// What an access and a question cost, in the units of [`Machine::work`](crate::interp::machine::Machine::work).
const ACCESS_WORK: u64 = 12;
const QUESTION_WORK: u64 = 30;

/// What a run leaves behind, besides its registers.
#[derive(Default)]
pub(super) struct Effects {
    pub memory: Memory,
    /// Of all lanes, in the order that they happened.
    pub events: Vec<Event>,
    pub paths: Paths,
    /// The first of each kind.
    pub hazards: Vec<(Hazard, Pc, Lane)>,
    /// How often each lane has loaded from, or stored to, each spot: where that is sure to be volatile, and where it may be.
    pub volatile: FxHashMap<(Lane, Spot, bool), [u32; 2]>,
    /// The lane of each atomic, with its [family](crate::interp::world::Atomicity::commutes_as).
    pub atomics: Vec<(Lane, Option<Op>)>,
    pub clock_reads: u64,
    pub route: Route,
    pub work: u64,
    races: Races,
    /// By lane, its events and its reads of the clock so far.
    counts: Vec<[u64; 2]>,
    /// What each texel pointer points to.
    texels: Vec<Texel>,
}

impl Effects {
    pub fn restart(&mut self, program: &Program, width: usize, fork: Fork) {
        self.memory.clear();
        self.events.clear();
        self.paths.restart(width, fork);
        self.hazards.clear();
        self.volatile.clear();
        self.atomics.clear();
        self.races.restart(program, width);
        self.counts.clear();
        self.texels.clear();
        (self.clock_reads, self.route, self.work) = (0, Route::new(fork.turns), 0);
    }

    pub fn has(&self, hazard: Hazard) -> bool {
        self.hazards.iter().any(|found| found.0 == hazard)
    }
}

pub(super) struct Invented<'a, 'c> {
    pub setting: &'a Setting,
    pub inputs: &'a mut Inputs<'c>,
    pub effects: &'a mut Effects,
    pub trace: &'a mut Trace,
    /// The [owners](Spot::owner) of the spots that any run has stored to. Only reads of those can race.
    pub written: &'a mut Vec<u64>,
    pub tracking: Tracking,
}

impl Invented<'_, '_> {
    fn check_size(&self) -> Result<(), Error> {
        let effects = &*self.effects;
        let logs = effects
            .events
            .last()
            .map_or(0, |last| effects.events.len() * (1 + last.values.len() / 4));
        let entries = effects.memory.len()
            + self.inputs.len()
            + logs
            + effects.volatile.len()
            + effects.texels.len()
            + effects.atomics.len() / 8;
        match entries as u64 * ENTRY_BYTES > self.setting.max_memory {
            true => Err(Error::MemoryLimit(self.setting.max_memory)),
            false => Ok(()),
        }
    }

    /// `address`, or the same byte of the resource that stands for all that overlap with its own.
    fn unaliased(&self, address: Address) -> Address {
        match self.setting.aliased.first() {
            Some(&first)
                if self.inputs.recipe.overlaps
                    && self.setting.aliased.contains(&address.place()) =>
            {
                address.in_place(first)
            }
            _ => address,
        }
    }

    /// Where an access goes, unless it is out of bounds.
    fn spot(&self, address: Address, region: Region) -> Option<Spot> {
        // An address that was made of an invented integer is as good as the aligned one below it.
        let aligned = address.0 & !u64::from(self.setting.granule - 1);
        match region {
            _ if address == Address::DANGLING => None,
            Region::Physical => Some(Spot::Physical(aligned)),
            Region::Image => self
                .effects
                .texels
                .get(address.element() as usize | address.place() << u16::BITS)
                .map(|&texel| {
                    Spot::Texel(Texel {
                        component: (address.offset() / self.setting.granule) as u8,
                        ..texel
                    })
                }),
            _ => self
                .setting
                .places
                .get(address)
                .map(|_| Spot::Memory(self.unaliased(Address(aligned)))),
        }
    }

    /// Notes what kind of access it is, and tells whether it races with an earlier one.
    fn touch(&mut self, lane: Lane, spot: Spot, access: &Access, is_store: bool) -> bool {
        let effects = &mut *self.effects;
        effects.work += ACCESS_WORK;
        if self.setting.has_volatile && access.is_volatile != Some(false) {
            // The modules need not lay their shared variables out alike.
            let spot = if self.setting.is_workgroup(spot) {
                Spot::Memory(Address::DANGLING)
            } else {
                spot
            };
            let counts = effects.volatile.entry((lane, spot, is_store)).or_default();
            *counts = [
                counts[0] + u32::from(access.is_volatile.is_some()),
                counts[1] + 1,
            ];
        }
        if let Some(atomicity) = access.atomicity {
            effects.atomics.push((lane, atomicity.commutes_as));
        }
        if !self.written.contains(&spot.owner()) {
            if !is_store {
                return false;
            }
            self.written.push(spot.owner());
        }
        let mut worst = None;
        for history in effects
            .memory
            .histories(spot, access.ty, self.setting.granule)
        {
            worst = worst.max(effects.races.touch(
                effects.memory.history(history),
                lane,
                access,
                is_store,
            ));
        }
        if worst == Some(races::Conflict::AfterRead) {
            // Whoever read it has gone on with a value that the schedule chose.
            effects.paths.shake_all();
        }
        if worst.is_some() {
            self.hazard(access.pc, lane, Hazard::DataRace);
        }
        worst.is_some()
    }

    fn load_spot(&mut self, lane: Lane, spot: Spot, access: &Access) -> Result<Value, Error> {
        self.check_size()?;
        let races = self.touch(lane, spot, access, false);
        // In a module with addresses, a 64-bit integer is more often one than not.
        let is_address = access.is_pointer
            || self.setting.has_pointers
                && access.ty == Number::ADDRESS
                && !mix((self.inputs.recipe.seed, spot.owner())).is_multiple_of(4);
        let domain = if is_address {
            Domain::Pointer
        } else {
            Domain::Any
        };
        let wanted = Wanted {
            spot,
            ty: access.ty,
            domain,
            site: mix((spot.owner(), access.field)),
        };
        let (setting, tracking) = (self.setting, self.tracking);
        let value = self
            .effects
            .memory
            .load(spot, access.ty, setting.granule, || {
                setting.initial(self.inputs, wanted, tracking)
            });
        Ok(if races && !value.doubt.is_undefined() {
            value.with(Doubt::Unsure)
        } else {
            value
        })
    }

    fn store_spot(
        &mut self,
        lane: Lane,
        spot: Spot,
        access: &Access,
        mut value: Value,
    ) -> Result<(), Error> {
        let granule = self.setting.granule;
        // Lanes that race to store the same value still leave that value.
        if self.touch(lane, spot, access, true)
            && self
                .effects
                .memory
                .load(spot, access.ty, granule, || Value::UNWRITTEN)
                != value
        {
            value = value.with(Doubt::unbounded(&[value]).unwrap_or(Doubt::Unsure));
        }
        let stored = Stored {
            value,
            ty: access.ty,
            part: 0,
            lane: lane as u32,
            field: access.field,
            is_atomic: access.atomicity.is_some(),
        };
        self.effects.memory.store(spot, stored, granule);
        self.check_size()
    }
}

impl World for Invented<'_, '_> {
    fn load(&mut self, lane: Lane, address: Address, access: &Access) -> Result<Value, Error> {
        let Some(spot) = self.spot(address, access.region) else {
            self.hazard(access.pc, lane, Hazard::LoadOutOfBounds);
            return Ok(Value::undefined(Cause::OutOfBounds));
        };
        self.load_spot(lane, spot, access)
    }

    fn store(
        &mut self,
        lane: Lane,
        address: Address,
        access: &Access,
        value: Value,
    ) -> Result<(), Error> {
        let Some(spot) = self.spot(address, access.region) else {
            self.hazard(access.pc, lane, Hazard::StoreOutOfBounds);
            return Ok(());
        };
        self.store_spot(lane, spot, access, value)
    }

    fn ask(
        &mut self,
        lane: Lane,
        question: &Question,
        operands: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error> {
        self.effects.work += QUESTION_WORK + operands.len() as u64;
        let structure = question.find(operands, Role::Structure);
        if structure.is_some_and(|(it, _)| it.bits == Address::DANGLING.0) {
            self.hazard(question.pc, lane, Hazard::StoreOutOfBounds);
        }
        match question.topic {
            Topic::ArrayLength { .. } => results[0] = self.length(operands[0]),
            Topic::Image(topic, _) => self.image(lane, question, topic, operands, results)?,
            Topic::Function => self.function(question, operands, results),
            Topic::Effect => self.effect(lane, question, operands, results),
            Topic::Clock => self.clock(lane, question, results),
            Topic::Trace => {}
        }
        if self.tracking == Tracking::Expressions {
            let roles = question
                .operands
                .iter()
                .fold(0, |hash, operand| mix((hash, operand.role)));
            for (index, result) in results.iter_mut().enumerate() {
                result.doubt = match question.is_effect() {
                    true => Doubt::Unsure,
                    false => Doubt::of_expression((question.op, roles, index), operands),
                };
            }
        }
        self.check_size()
    }
}

impl Observer for Invented<'_, '_> {
    fn entered(&mut self, pc: Pc, _: &Mask) {
        self.trace.entered(pc);
    }

    fn compared(&mut self, pc: Pc, how: &Operation, operands: [&Column<u64>; 2], lanes: &Mask) {
        self.effects.work += self.trace.compared(pc, how, operands, lanes);
    }

    fn indexed(&mut self, pc: Pc, index: &Column<u64>, lanes: &Mask) {
        self.trace.indexed(pc, index, lanes);
    }

    fn decide(&mut self, pc: Pc, lane: Lane, value: Value, purpose: Purpose) -> u64 {
        match (value.doubt, purpose) {
            (Doubt::Undefined(_), Purpose::Address) => Address::DANGLING.0,
            (Doubt::Undefined(_), _) => {
                self.hazard(pc, lane, Hazard::UndefinedBranch);
                self.effects.paths.stray(lane);
                // Going either way, from one input to the next, shows whether the way matters.
                self.inputs.recipe.seed & 1
            }
            (Doubt::Expression(hash), Purpose::Branch) => {
                self.effects.route.turn(lane, hash).unwrap_or(value.bits)
            }
            (Doubt::Integers { .. }, Purpose::Branch) => {
                value.bits ^ u64::from(self.effects.paths.fork(lane))
            }
            _ => {
                self.effects.paths.shake(lane);
                value.bits
            }
        }
    }

    fn cooperated(&mut self, _: &Mask, span: u32) {
        self.effects.paths.spread(span as usize);
    }

    fn exchanged(&mut self, values: &Values, lanes: &Mask) {
        if self.tracking == Tracking::Expressions {
            self.effects.route.exchange(values, lanes);
        }
    }

    fn guessed_convergence(&mut self, lanes: &Mask) {
        lanes.iter().for_each(|lane| self.effects.paths.shake(lane));
    }

    fn synchronized(&mut self, barrier: &Barrier, lanes: &Mask) {
        self.effects.races.synchronize(barrier, lanes);
    }

    fn hazard(&mut self, pc: Pc, lane: Lane, hazard: Hazard) {
        if !self.effects.has(hazard) {
            self.effects.hazards.push((hazard, pc, lane));
        }
    }
}
