//! Compute dispatches.
//!
//! The machine runs a batch of workgroups at a time. Batches run on every core, each against the
//! buffers as its wave of batches found them, and their stores are then made in order. Only atomics let
//! workgroups see each other, so a shader with atomics runs its batches one after another. Neither
//! batches nor waves depend on the number of cores, and so no result does.

use rayon::prelude::*;

use super::memory::{Memory, Storage};
use super::overlay::Overlay;
use super::{Device, Shader};
use crate::interp::Stage;
use crate::interp::error::{Error, Limits};
use crate::interp::grid::{GridPosition, coordinates};
use crate::interp::machine::{Machine, Mask};
use crate::interp::place::Place;
use crate::interp::precision::Tracking;
use crate::interp::value::Value;

/// The lanes in a batch, unless one workgroup has more.
const BATCH_LANES: u64 = 512;
const WAVE_BATCHES: u64 = 64;

#[derive(Clone, Copy)]
struct Dispatch<'a> {
    shader: &'a Shader,
    workgroups: [u32; 3],
    count: u64,
    /// The workgroups in a batch.
    batch_len: u64,
    limits: Limits,
}

impl Device<'_> {
    /// Runs a compute shader over that many workgroups along each axis, and gives its invocations.
    pub fn dispatch(&mut self, shader: &Shader, workgroups: [u32; 3]) -> Result<u64, Error> {
        shader.require(Stage::Compute)?;
        let (program, limits) = (&shader.program, self.limits);
        let count = workgroups
            .iter()
            .fold(1u64, |count, &n| count.saturating_mul(n.into()));
        let invocations = count.saturating_mul(program.workgroup_len().into());
        if invocations > limits.invocations {
            return Err(Error::InvocationLimit(limits.invocations));
        }
        // Each lane may come to need all its registers, and each workgroup needs its variables.
        let stride = u64::from(program.workgroup_stride());
        let bytes = stride * size_of::<u64>() as u64 * program.initial.len() as u64
            + u64::from(program.workgroup_bytes);
        let batch_len = (BATCH_LANES / stride).min(limits.memory / 2 / bytes).max(1);
        let dispatch = Dispatch {
            shader,
            workgroups,
            count,
            batch_len,
            limits,
        };
        let (batches, bindings, progress) =
            (count.div_ceil(batch_len), self.bindings, self.progress);
        if program.uses.atomics || batches == 1 {
            let mut memory = Memory::new(shader, bindings, Storage::Direct(self.buffers));
            let mut machine = Machine::default();
            for batch in 0..batches {
                progress(dispatch.run(&mut machine, &mut memory, batch)?);
            }
            return Ok(invocations);
        }
        for first in (0..batches).step_by(WAVE_BATCHES as usize) {
            let buffers = &*self.buffers;
            let run = |machine: &mut Machine, batch| {
                let mut memory = Memory::new(
                    shader,
                    bindings,
                    Storage::Shared(buffers, Overlay::default()),
                );
                dispatch.run(machine, &mut memory, batch).map(progress)?;
                match memory.storage {
                    Storage::Shared(_, overlay) if overlay.bytes() <= limits.memory => Ok(overlay),
                    _ => Err(Error::MemoryLimit(limits.memory)),
                }
            };
            // The first batch goes ahead alone, so that a shader that always fails does so only once.
            let lead = run(&mut Machine::default(), first)?;
            let rest = (first + 1..batches.min(first + WAVE_BATCHES))
                .into_par_iter()
                .map_init(Machine::default, run);
            for overlay in [Ok(lead)].into_iter().chain(rest.collect::<Vec<_>>()) {
                overlay?.commit(self.buffers);
            }
        }
        Ok(invocations)
    }
}

impl Dispatch<'_> {
    /// Runs one batch, and gives the number of workgroups in it.
    fn run(self, machine: &mut Machine, memory: &mut Memory<'_>, batch: u64) -> Result<u64, Error> {
        let program = &self.shader.program;
        let (first, stride) = (batch * self.batch_len, program.workgroup_stride() as usize);
        let ids: Vec<_> = (first..self.count.min(first + self.batch_len))
            .map(|index| coordinates(index, self.workgroups))
            .collect();
        let width = ids.len() * stride;
        let lanes = Mask::from_fn(width, |lane| {
            lane % stride < program.workgroup_len() as usize
        });
        machine.start(program, width, lanes, Tracking::Nothing);
        memory.start_workgroups(ids.len());
        for port in &program.inputs {
            let (Place::BuiltIn { built_in, .. }, Some(reg)) = (port.place, port.register()) else {
                return Err(Error::unsupported("a compute input that is no built-in"));
            };
            let value = |lane: usize| {
                let position = GridPosition {
                    workgroups: self.workgroups,
                    workgroup: ids[lane / stride],
                    lane: (lane % stride) as u32,
                };
                position.built_in(program, built_in, port.component())
            };
            value(0).ok_or_else(|| Error::Unsupported(format!("the built-in {built_in}")))?;
            machine.set(reg, |lane| Value::exact(value(lane).unwrap_or(0).into()));
        }
        machine
            .run(program, memory, self.limits)
            .map(|()| ids.len() as u64)
    }
}
