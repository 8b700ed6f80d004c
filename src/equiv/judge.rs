//! Compares what an application could see of two runs. Each output is judged by itself, against the range
//! that the first run alone allows it.

use rustc_hash::FxHashMap;

use super::input::{Domain, Inputs, Spot, Wanted};
use super::world::{Effects, Event, Setting, Stored};
use crate::grammar::{ExecutionModel, Op};
use crate::interp::error::Error;
use crate::interp::machine::{Lane, Mask, Values};
use crate::interp::place::{Address, Place};
use crate::interp::precision::{self, Tracking};
use crate::interp::program::{Home, Pc, Port, Program};
use crate::interp::value::{Cause, Doubt, Number, Value, mix};
use crate::interp::world::{Hazard, Role};

/// All that one run leaves.
#[derive(Default)]
pub(super) struct Outcome {
    pub effects: Effects,
    /// For each output of its program that is in a register.
    pub outputs: Vec<Option<Values>>,
    /// The lanes that were neither helpers nor discarded, out of those that were started.
    pub kept: Mask,
    pub started: Mask,
    pub steps: u64,
    pub tracking: Tracking,
}

/// A kind of result. It is enough to judge one of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Output {
    /// A component of an output variable, in whichever vertex.
    Port(Address),
    /// See [`Spot::owner`] and [`Access::field`](crate::interp::world::Access::field).
    Stored {
        owner: u64,
        field: u32,
    },
    Sent(Op, Role),
}

/// Where a value is seen.
#[derive(Clone, Copy, Debug)]
pub(super) enum Subject {
    Spot(Spot),
    /// One scalar of a lane's nth event.
    Event {
        op: Op,
        ordinal: usize,
        role: Role,
    },
}

#[derive(Clone, Debug)]
pub(super) enum Mismatch {
    Value {
        subject: Subject,
        ty: Number,
        first: Value,
        second: Value,
    },
    /// The first module's value is exact by decree, and the second's may vary.
    Imprecise {
        subject: Subject,
        ty: Number,
        first: Value,
    },
    Discard {
        in_first: bool,
    },
    /// What a lane's nth event is in each.
    Event {
        ordinal: usize,
        ops: [Option<Op>; 2],
    },
    Volatile {
        spot: Spot,
        is_store: bool,
        counts: [u32; 2],
    },
    /// The second module has it, at this instruction.
    Hazard(Hazard, Pc),
    /// The second module does not end.
    Stop(Error),
}

/// For each kind of result that the first module has defined, an example, and whether one has been judged.
#[derive(Default)]
pub(super) struct Ledger {
    indices: FxHashMap<Output, usize>,
    entries: Vec<(Subject, bool)>,
    unjudged: usize,
}

impl Ledger {
    fn record(&mut self, output: Output, subject: Subject, is_judged: bool) {
        let index = *self.indices.entry(output).or_insert_with(|| {
            self.entries.push((subject, false));
            self.unjudged += 1;
            self.entries.len() - 1
        });
        if is_judged && !std::mem::replace(&mut self.entries[index].1, true) {
            self.unjudged -= 1;
        }
    }

    pub fn is_settled(&self) -> bool {
        self.unjudged == 0
    }

    pub fn unjudged(&self) -> impl Iterator<Item = Subject> {
        self.entries
            .iter()
            .filter(|entry| !entry.1)
            .map(|entry| entry.0)
    }
}

/// An output of the first program and its like in the second, each with its index among its program's.
#[derive(Clone, Copy)]
pub(super) struct PortPair {
    first: (Port, usize),
    second: Option<(Port, usize)>,
}

impl PortPair {
    /// Those that the application sees when the programs end.
    pub fn all(programs: &[Program; 2]) -> Vec<Self> {
        // What a geometry shader has not emitted goes nowhere.
        if programs[0].model == ExecutionModel::Geometry {
            return Vec::new();
        }
        let [ours, theirs] = programs.each_ref().map(|program| {
            let mut ports: Vec<(Port, usize)> = program.outputs.iter().copied().zip(0..).collect();
            ports.sort_by_key(|(port, _)| port.address);
            ports
        });
        let mut theirs = theirs.into_iter().peekable();
        let pair = |first @ (port, _): (Port, usize)| {
            while theirs
                .next_if(|(other, _)| other.address < port.address)
                .is_some()
            {}
            let second = theirs.next_if(|(other, _)| other.address == port.address);
            Self {
                first,
                second: second.filter(|(other, _)| other.ty.scalar == port.ty.scalar),
            }
        };
        ours.into_iter().map(pair).collect()
    }
}

/// What comparing two runs found.
#[derive(Default)]
pub(super) struct Ruling {
    /// The first mismatch of each lane that is not shaky.
    pub mismatches: Vec<(Lane, Mismatch)>,
    pub saw_value: bool,
    pub saw_discard: bool,
    /// Whether a difference was put down to precision or to the schedule.
    pub excused: bool,
    /// Whether every defined value has the same bits in both, and the same expression if those are tracked.
    pub is_identical: bool,
}

pub(super) struct Judge<'a, 'c> {
    pub first: &'a Outcome,
    pub second: &'a Outcome,
    pub ports: &'a [PortPair],
    pub setting: &'a Setting,
    pub inputs: &'a mut Inputs<'c>,
    pub ledger: &'a mut Ledger,
    pub keeps_zero_signs: bool,
    pub ruling: Ruling,
}

impl Judge<'_, '_> {
    pub fn rule(mut self) -> Ruling {
        self.ruling.is_identical = true;
        self.fates();
        self.ports();
        self.events();
        self.memory();
        self.volatile_accesses();
        self.ruling
    }

    /// Whether nothing can be concluded from what the lane does. The second run's doubts of precision do not count.
    fn is_shaky(&self, lane: Lane) -> bool {
        let (ours, theirs) = (&self.first.effects.paths, &self.second.effects.paths);
        ours.shaky.contains(lane)
            || theirs.shaky.contains(lane) && self.second.effects.has(Hazard::DataRace)
    }

    fn report(&mut self, lane: Lane, mismatch: Mismatch) {
        if self.is_shaky(lane) {
            self.ruling.excused = true;
        } else if self.ruling.mismatches.iter().all(|found| found.0 != lane) {
            self.ruling.mismatches.push((lane, mismatch));
        }
    }

    fn value(
        &mut self,
        lane: Lane,
        is_shaky: bool,
        output: Output,
        subject: Subject,
        ty: Number,
        [first, second]: [Value; 2],
    ) {
        if self.first.tracking == Tracking::Expressions {
            let is_known = matches!(first.doubt, Doubt::None | Doubt::Expression(_));
            self.ruling.is_identical &=
                is_known && first == second || first.doubt == Doubt::Undefined(Cause::Unwritten);
            return;
        }
        if first.doubt.is_undefined() || self.first.effects.paths.strayed.contains(lane) {
            return;
        }
        if self.second.tracking == Tracking::Ranges {
            if first.doubt == Doubt::Precise
                && matches!(second.doubt, Doubt::Floats { .. })
                && !is_shaky
            {
                self.report(lane, Mismatch::Imprecise { subject, ty, first });
            }
            return;
        }
        self.ruling.is_identical &= first.bits == second.bits;
        let allowed = precision::allows(first, second.bits, ty.scalar, self.keeps_zero_signs);
        let ruling = allowed.filter(|_| !is_shaky && second.doubt != Doubt::Unsure);
        self.ledger.record(
            output,
            subject,
            ruling.is_some() && self.first.tracking == Tracking::Ranges,
        );
        match ruling {
            Some(true) if !second.doubt.is_undefined() => self.ruling.saw_value = true,
            Some(_) => self.report(
                lane,
                Mismatch::Value {
                    subject,
                    ty,
                    first,
                    second,
                },
            ),
            None => self.ruling.excused = true,
        }
    }

    fn fates(&mut self) {
        let (first, second) = (self.first, self.second);
        for lane in first.started.iter() {
            match [first, second].map(|outcome| outcome.kept.contains(lane)) {
                [false, false] => self.ruling.saw_discard |= !self.is_shaky(lane),
                [true, true] => {}
                [is_kept, _] => self.report(lane, Mismatch::Discard { in_first: !is_kept }),
            }
        }
    }

    fn ports(&mut self) {
        let (first, second, granule) = (self.first, self.second, self.setting.granule);
        let read = |outcome: &Outcome, (port, index): (Port, usize), lane: Lane| match (
            port.home,
            &outcome.outputs[index],
        ) {
            (_, Some(values)) => values.at(lane),
            (Home::Memory(address), _) => {
                outcome
                    .effects
                    .memory
                    .load(Spot::Memory(address), port.ty, granule, || {
                        let is_zeroed = self.setting.places.get(address)
                            == Some(Place::Workgroup { zeroed: true });
                        if is_zeroed {
                            Value::exact(0)
                        } else {
                            Value::UNWRITTEN
                        }
                    })
            }
            _ => Value::UNWRITTEN,
        };
        let mut found = Vec::new();
        for &PortPair {
            first: (port, index),
            second: other,
        } in self.ports
        {
            let both = |lane| {
                [
                    read(first, (port, index), lane),
                    other.map_or(Value::UNWRITTEN, |other| read(second, other, lane)),
                ]
            };
            match port.home {
                Home::Register(_) => {
                    let lanes = first.kept.iter().filter(|&lane| second.kept.contains(lane));
                    found.extend(lanes.map(|lane| (port, lane, lane, None, both(lane))));
                }
                Home::Memory(address) => {
                    let writer = |outcome: &Outcome, address| {
                        outcome
                            .effects
                            .memory
                            .stored(Spot::Memory(address))
                            .map(|stored| stored.lane as Lane)
                    };
                    let theirs = other.and_then(|(other, _)| {
                        if let Home::Memory(address) = other.home {
                            writer(second, address)
                        } else {
                            None
                        }
                    });
                    let lane = writer(first, address)
                        .or(theirs)
                        .or(first.started.iter().next())
                        .unwrap_or(0);
                    found.push((port, 0, lane, theirs, both(0)));
                }
            }
        }
        for (port, owner, lane, theirs, values) in found {
            let is_shaky = self.is_shaky(lane)
                || theirs.is_some_and(|theirs| theirs != lane && self.is_in_doubt(theirs));
            let subject = Subject::Spot(Spot::Port {
                address: port.address,
                lane: owner as u32,
            });
            self.value(
                lane,
                is_shaky,
                Output::Port(port.address.in_first_element()),
                subject,
                port.ty,
                values,
            );
        }
    }

    fn is_in_doubt(&self, lane: Lane) -> bool {
        self.is_shaky(lane) || self.first.effects.paths.forks(lane) > 0
    }

    fn events(&mut self) {
        let by_lane = |outcome: &'_ Outcome| {
            let mut events: Vec<usize> = (0..outcome.effects.events.len()).collect();
            events.sort_by_key(|&index| outcome.effects.events[index].lane);
            events
        };
        let (first, second) = (self.first, self.second);
        let (ours, theirs) = (by_lane(first), by_lane(second));
        let mut ours = ours
            .iter()
            .map(|&index| &first.effects.events[index])
            .peekable();
        let mut theirs = theirs
            .iter()
            .map(|&index| &second.effects.events[index])
            .peekable();
        while let Some(lane) = ours
            .peek()
            .into_iter()
            .chain(theirs.peek())
            .map(|event| event.lane)
            .min()
        {
            for ordinal in 0.. {
                match [
                    ours.next_if(|event| event.lane == lane),
                    theirs.next_if(|event| event.lane == lane),
                ] {
                    [None, None] => break,
                    [Some(ours), Some(theirs)] if ours.op == theirs.op => {
                        self.event(ordinal, ours, theirs)
                    }
                    events => self.report(
                        lane,
                        Mismatch::Event {
                            ordinal,
                            ops: events.map(|event| event.map(|event| event.op)),
                        },
                    ),
                }
            }
        }
    }

    fn event(&mut self, ordinal: usize, ours: &Event, theirs: &Event) {
        let Event { lane, op, .. } = *ours;
        let is_shaky = self.is_shaky(lane);
        self.ruling.saw_value |= !is_shaky;
        for (index, &(role, ty, first)) in ours.values.iter().enumerate() {
            let is_alike =
                |other: &&(Role, Number, Value)| other.0 == role && other.1.scalar == ty.scalar;
            let other = theirs
                .values
                .get(index)
                .filter(is_alike)
                .or_else(|| theirs.values.iter().find(is_alike));
            let values = [first, other.map_or(Value::UNWRITTEN, |other| other.2)];
            self.value(
                lane,
                is_shaky,
                Output::Sent(op, role),
                Subject::Event { op, ordinal, role },
                ty,
                values,
            );
        }
    }

    fn memory(&mut self) {
        let (outcomes, setting) = ([self.first, self.second], self.setting);
        let is_firm = self.first.effects.paths.is_firm();
        for (side, outcome) in outcomes.into_iter().enumerate() {
            for (granule, stored) in outcome
                .effects
                .memory
                .stores()
                .filter(|&(spot, _)| !setting.is_workgroup(spot))
            {
                let Stored {
                    ty,
                    part,
                    lane,
                    field,
                    ..
                } = *stored;
                let other = outcomes[1 - side].effects.memory.stored(granule);
                if side == 1 && other.is_some() {
                    continue;
                }
                self.ruling.is_identical &= side == 0;
                let spot = granule.advance(-i64::from(part * setting.granule));
                let wanted = Wanted {
                    spot,
                    ty,
                    domain: Domain::Any,
                    site: spot.owner(),
                };
                let values = outcomes.map(|outcome| {
                    outcome.effects.memory.load(spot, ty, setting.granule, || {
                        setting.initial(self.inputs, wanted, outcomes[1].tracking)
                    })
                });
                // Any lane may have had a part in what an atomic leaves.
                let is_shared = !is_firm
                    && [Some(stored), other]
                        .into_iter()
                        .flatten()
                        .any(|stored| stored.is_atomic);
                let theirs = other
                    .map(|other| other.lane as Lane)
                    .filter(|&theirs| theirs != lane as Lane);
                let is_shaky = is_shared
                    || self.is_shaky(lane as Lane)
                    || theirs.is_some_and(|theirs| self.is_in_doubt(theirs));
                if side == 0 || !is_shaky {
                    self.value(
                        lane as Lane,
                        is_shaky,
                        Output::Stored {
                            owner: spot.owner(),
                            field,
                        },
                        Subject::Spot(spot),
                        ty,
                        values,
                    );
                }
            }
        }
    }

    fn volatile_accesses(&mut self) {
        let theirs = &self.second.effects.volatile;
        let fewer = self.first.effects.volatile.iter().filter_map(
            |(key @ &(lane, spot, is_store), &[sure, _])| {
                let counts = [sure, theirs.get(key).map_or(0, |counts| counts[1])];
                (counts[1] < counts[0]).then_some((lane, spot, is_store, counts))
            },
        );
        let order =
            |&(lane, spot, is_store, _): &(Lane, Spot, bool, _)| (lane, is_store, mix(spot));
        self.ruling.saw_value |=
            !self.first.effects.volatile.is_empty() && self.first.effects.paths.is_firm();
        if let Some((lane, spot, is_store, counts)) = fewer
            .filter(|found| !self.is_shaky(found.0))
            .min_by_key(order)
        {
            self.report(
                lane,
                Mismatch::Volatile {
                    spot,
                    is_store,
                    counts,
                },
            );
        }
    }
}
