//! Finds data races by what orders two accesses, whichever of them the machine happened to run first.
//!
//! Time advances at each barrier. A memory barrier releases a lane's earlier accesses, and a control
//! barrier then publishes them to the subgroup or the workgroup. An atomic passes them on too, to any
//! lane that reads it and acquires. Such a lane is taken to know all that happened before the release,
//! which may miss a race and never makes one up.

use crate::interp::machine::{Lane, Mask};
use crate::interp::program::Program;
use crate::interp::world::{Access, Barrier, Ordering, Reach, Region};

/// Times start at 1, so that 0 is before everything.
type Time = u32;

#[derive(Clone, Copy, Debug)]
struct Touch {
    lane: u32,
    time: Time,
    /// The invocations for which it is atomic.
    reach: Reach,
}

/// The accesses to one granule that a later one could race with.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    write: Option<Touch>,
    /// Two lanes are enough, since a writer can be only one of them.
    reads: [Option<Touch>; 2],
    /// What was accessed before this time has been released to those that acquire the granule.
    released: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Conflict {
    AfterWrite,
    AfterRead,
}

/// Each time is that before which the lane's accesses have had something done to them. The inner arrays
/// are for the subgroup and the workgroup, and the outer ones for each kind of memory.
#[derive(Clone, Copy, Default)]
struct Clock {
    released: [[Time; 2]; 3],
    published: [[Time; 2]; 3],
    /// A read needs only to have been waited for.
    awaited: [Time; 2],
    /// Of all lanes' accesses: those that its atomics have offered it, and those that it has acquired.
    offered: Time,
    acquired: Time,
}

#[derive(Default)]
pub(super) struct Races {
    now: Time,
    /// Empty until something is ordered.
    clocks: Vec<Clock>,
    width: usize,
    /// The lanes in a subgroup and in a workgroup.
    spans: [u32; 2],
}

const REACHES: [Reach; 2] = [Reach::Subgroup, Reach::Workgroup];

fn kinds(ordering: Ordering) -> impl Iterator<Item = usize> {
    (0..)
        .zip([ordering.buffers, ordering.workgroup, ordering.images])
        .filter_map(|(kind, is_named)| is_named.then_some(kind))
}

impl Races {
    pub fn restart(&mut self, program: &Program, width: usize) {
        (self.now, self.width) = (1, width);
        self.clocks.clear();
        // Stages without workgroups still have subgroups.
        let stride = if program.has_workgroups() {
            program.workgroup_stride()
        } else {
            program.subgroup_size
        };
        self.spans = [program.subgroup_size.min(stride), stride];
    }

    /// The narrowest group that holds both lanes.
    fn distance(&self, a: u32, b: u32) -> Reach {
        let [subgroup, workgroup] = self.spans;
        match (
            a / workgroup == b / workgroup,
            a % workgroup / subgroup == b % workgroup / subgroup,
        ) {
            _ if a == b => Reach::Invocation,
            (true, true) => Reach::Subgroup,
            (true, false) => Reach::Workgroup,
            (false, _) => Reach::Device,
        }
    }

    fn tick(&mut self) {
        self.now += 1;
        self.clocks.resize(self.width, Clock::default());
    }

    fn fence(&mut self, lane: Lane, reach: Reach, ordering: Ordering) {
        let clock = &mut self.clocks[lane];
        for kind in kinds(ordering) {
            for scope in
                (0..REACHES.len()).filter(|&scope| ordering.releases && REACHES[scope] <= reach)
            {
                clock.released[kind][scope] = self.now;
            }
            if ordering.acquires {
                clock.acquired = clock.acquired.max(clock.offered);
            }
        }
    }

    pub fn synchronize(&mut self, barrier: &Barrier, lanes: &Mask) {
        self.tick();
        lanes
            .iter()
            .for_each(|lane| self.fence(lane, barrier.memory, barrier.ordering));
        let acquired = lanes
            .iter()
            .map(|lane| self.clocks[lane].acquired)
            .max()
            .unwrap_or(0);
        for scope in (0..REACHES.len()).filter(|&scope| REACHES[scope] <= barrier.execution) {
            for lane in lanes.iter() {
                let clock = &mut self.clocks[lane];
                (clock.awaited[scope], clock.acquired) = (self.now, acquired);
                (0..clock.published.len())
                    .for_each(|kind| clock.published[kind][scope] = clock.released[kind][scope]);
            }
        }
    }

    /// Whether `earlier` and `later` may both happen without a race.
    fn are_safe(&self, earlier: Touch, was_write: bool, later: Touch, region: Region) -> bool {
        if earlier.lane == later.lane {
            return true;
        }
        let distance = self.distance(earlier.lane, later.lane);
        let kind = match region {
            Region::Buffer | Region::Physical => 0,
            Region::Workgroup => 1,
            Region::Image => 2,
        };
        let is_ordered = || {
            let (theirs, own) = (
                self.clocks.get(earlier.lane as usize)?,
                self.clocks.get(later.lane as usize)?,
            );
            let seen = if was_write {
                theirs.published[kind]
            } else {
                theirs.awaited
            };
            let through_barrier = (0..REACHES.len())
                .any(|scope| distance <= REACHES[scope] && earlier.time < seen[scope]);
            Some(through_barrier || earlier.time < own.acquired)
        };
        distance <= earlier.reach.min(later.reach) || is_ordered() == Some(true)
    }

    /// Records an access, and tells how it races, if it does.
    pub fn touch(
        &mut self,
        history: &mut History,
        lane: Lane,
        access: &Access,
        is_store: bool,
    ) -> Option<Conflict> {
        let reach = access
            .atomicity
            .map_or(Reach::Invocation, |atomicity| atomicity.reach);
        let touch = Touch {
            lane: lane as u32,
            time: self.now,
            reach,
        };
        let races = |earlier: Option<Touch>, was_write| {
            earlier.is_some_and(|earlier| !self.are_safe(earlier, was_write, touch, access.region))
        };
        let mut conflict = races(history.write, true).then_some(Conflict::AfterWrite);
        if is_store {
            if history.reads.iter().any(|&read| races(read, false)) {
                conflict = Some(Conflict::AfterRead);
            }
            (history.write, history.reads) = (Some(touch), [None; 2]);
        } else {
            // A plain read is worth more than an atomic one, and a read by another lane than one by this.
            let is_worth_keeping = |read: Touch| {
                read.reach < reach
                    || read.time == self.now && read.lane != touch.lane && read.reach == reach
            };
            history.reads[usize::from(history.reads[0].is_some_and(is_worth_keeping))] =
                Some(touch);
        }
        if let Some(atomicity) = access.atomicity {
            self.pass_on(history, lane, atomicity.reach, atomicity.ordering, is_store);
        }
        conflict
    }

    fn pass_on(
        &mut self,
        history: &mut History,
        lane: Lane,
        reach: Reach,
        ordering: Ordering,
        is_store: bool,
    ) {
        if ordering.releases || ordering.acquires {
            self.tick();
        }
        let Some(clock) = self.clocks.get_mut(lane) else {
            return;
        };
        if !is_store {
            clock.offered = clock.offered.max(history.released);
        }
        self.fence(
            lane,
            reach,
            Ordering {
                releases: ordering.releases && is_store,
                ..ordering
            },
        );
        if is_store {
            let released = self.clocks[lane].released.into_iter().flatten().max();
            history.released = history.released.max(released.unwrap_or(0));
        }
    }
}
