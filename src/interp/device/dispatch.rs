//! Compute dispatches.
//!
//! The result is always that of running the workgroups in order. A long dispatch runs them side by
//! side against a snapshot, and then commits them in order, running again each that read something
//! which an earlier one has changed.

use std::ops::Range;

use rayon::prelude::*;

use super::buffers::{Access, Buffers, Journal};
use super::{Binding, Device, PARALLEL_AFTER_STEPS, Shader};
use crate::interp::Stage;
use crate::interp::cell::Cell;
use crate::interp::error::{Error, Limits};
use crate::interp::lockstep::Lockstep;
use crate::interp::machine::Machine;
use crate::interp::place::Place;
use crate::interp::schedule::{GridPosition, Invocation, coordinates};

/// Workgroups in a batch, for each thread.
const BATCH_PER_THREAD: u64 = 16;
/// About what running side by side costs, in steps: for each byte of the snapshot, each access that
/// goes in a journal, and each workgroup.
const STEPS_PER_BYTE: u64 = 4;
const STEPS_PER_ACCESS: u64 = 50;
const STEPS_PER_WORKGROUP: u64 = 500;

/// What some workgroups took.
#[derive(Clone, Copy)]
struct Work {
    steps: u64,
    /// What running them side by side would add.
    overhead: u64,
}

#[derive(Clone, Copy)]
struct Dispatch<'a> {
    shader: &'a Shader,
    bindings: &'a [(Binding, usize)],
    workgroups: [u32; 3],
    limits: Limits,
}

impl Device<'_> {
    /// Runs a compute shader over that many workgroups along each axis.
    pub fn dispatch(&mut self, shader: &Shader, workgroups: [u32; 3]) -> Result<(), Error> {
        shader.require(Stage::Compute)?;
        let count = workgroups
            .iter()
            .fold(1u64, |count, &n| count.saturating_mul(n.into()));
        if count.saturating_mul(shader.program.workgroup_len().into()) > self.limits.invocations {
            return Err(Error::InvocationLimit(self.limits.invocations));
        }
        let dispatch = Dispatch {
            shader,
            bindings: self.bindings,
            workgroups,
            limits: self.limits,
        };
        let bytes: usize = self.buffers.iter().map(Vec::len).sum();
        let worth_threads = PARALLEL_AFTER_STEPS.max(bytes as u64 * STEPS_PER_BYTE);
        let (mut done, mut batch, mut in_parallel, mut has_conflicts) = (0, 1, false, false);
        while done < count {
            let range = done..count.min(done + batch);
            let len = range.end - range.start;
            if in_parallel && !has_conflicts {
                has_conflicts = dispatch.run_in_parallel(self.buffers, range)?;
            } else {
                let (work, _) = dispatch.run(Access::Direct(self.buffers), range)?;
                if work.steps < worth_threads {
                    batch *= 2;
                } else if !in_parallel && work.steps > work.overhead {
                    let threads = rayon::current_num_threads() as u64;
                    in_parallel = threads > 1;
                    batch = batch.max(BATCH_PER_THREAD) * threads;
                }
            }
            done += len;
            (self.progress)(len);
        }
        Ok(())
    }
}

impl<'a> Dispatch<'a> {
    /// Runs some workgroups in order. Gives their work, and `access` back.
    fn run(self, access: Access<'a>, range: Range<u64>) -> Result<(Work, Access<'a>), Error> {
        let program = &self.shader.program;
        let len = program.workgroup_len();
        let together = if program.uses.barriers { len } else { 1 };
        if u64::from(together) * program.invocation_bytes() > self.limits.memory {
            return Err(Error::MemoryLimit(self.limits.memory));
        }
        let mut invocations: Vec<_> = (0..together).map(|_| Invocation::default()).collect();
        let memory = Buffers::new(self.shader, self.bindings, access);
        let mut machine = Machine {
            program,
            arithmetic: Lockstep::default(),
            memory,
        };
        let (mut steps, overhead) = (0, (range.end - range.start) * STEPS_PER_WORKGROUP);
        for workgroup in range.map(|index| coordinates(index, self.workgroups)) {
            machine.memory.workgroup.fill(0);
            for first in (0..len).step_by(together as usize) {
                for (invocation, index) in invocations.iter_mut().zip(first..) {
                    self.start(invocation, workgroup, index)?;
                }
                machine.run_together(&mut invocations, self.limits.steps)?;
                steps += invocations.iter().map(|one| one.thread.steps).sum::<u64>();
            }
        }
        let overhead = overhead + machine.memory.accesses * STEPS_PER_ACCESS;
        Ok((Work { steps, overhead }, machine.memory.access))
    }

    fn start(
        self,
        invocation: &mut Invocation,
        workgroup: [u32; 3],
        index: u32,
    ) -> Result<(), Error> {
        let program = &self.shader.program;
        let position = GridPosition {
            workgroups: self.workgroups,
            workgroup,
            size: program.workgroup_size,
            index,
        };
        invocation.restart(program);
        for port in &program.inputs {
            let Place::BuiltIn { built_in, .. } = port.place else {
                return Err(Error::unsupported("a compute input that is no built-in"));
            };
            let value = position.built_in(built_in, port.component());
            let value =
                value.ok_or_else(|| Error::Unsupported(format!("the built-in {built_in}")))?;
            invocation.thread.set(port.reg, Cell::exact(value.into()));
        }
        Ok(())
    }

    /// Runs some workgroups on every core, and tells whether most of them had to be run again.
    fn run_in_parallel(self, buffers: &mut [Vec<u8>], range: Range<u64>) -> Result<bool, Error> {
        let snapshot = buffers.to_vec();
        let speculate = |index: u64| match self.run(
            Access::Deferred(&snapshot, Journal::default()),
            index..index + 1,
        ) {
            Ok((_, Access::Deferred(_, journal))) => Some(journal),
            _ => None,
        };
        // A failure may come of a stale read, so it only ends the speculation.
        let journals: Vec<_> = (range.clone().into_par_iter())
            .map(|index| Some((index, speculate(index)?)))
            .while_some()
            .collect();
        let (mut journals, mut repeats) = (journals.into_iter().peekable(), 0);
        for index in range.clone() {
            let journal = journals.next_if(|&(own, _)| own == index);
            if !journal.is_some_and(|(_, journal)| journal.commit(&snapshot, buffers)) {
                self.run(Access::Direct(buffers), index..index + 1)?;
                repeats += 1;
            }
        }
        Ok(repeats > (range.end - range.start) / 2)
    }
}
