//! Runs invocations one after another, each as far as the next barrier or derivative.
//!
//! The order is fixed and does not depend on the path that an invocation takes, so two versions of
//! a shader see their atomics, and their data races, come out the same way.

use super::cell::{Cell, Status};
use super::error::Error;
use super::machine::{Arithmetic, Exit, Machine, Memory, Thread};
use super::program::{Pc, Program};
use crate::grammar::BuiltIn;

/// A thread of one invocation, and why it last stopped.
#[derive(Debug, Default)]
pub(super) struct Invocation {
    pub thread: Thread,
    /// `None` if it is ready to run.
    pub exit: Option<Exit>,
}

impl Invocation {
    pub fn restart(&mut self, program: &Program) {
        self.thread.restart(program);
        self.exit = None;
    }
}

impl<A: Arithmetic, M: Memory> Machine<'_, A, M> {
    /// Runs a workgroup, a quad or a lone invocation to its end.
    pub fn run_together(&mut self, all: &mut [Invocation], max_steps: u64) -> Result<(), Error> {
        loop {
            for invocation in all
                .iter_mut()
                .filter(|invocation| invocation.exit.is_none())
            {
                match self.run(&mut invocation.thread, max_steps)? {
                    Exit::OutOfSteps | Exit::Diverged(_) => {
                        return Err(Error::StepLimit(max_steps));
                    }
                    exit => invocation.exit = Some(exit),
                }
            }
            let at_derivative = all
                .iter()
                .filter(|one| matches!(one.exit, Some(Exit::QuadRead(_))));
            match at_derivative.map(|invocation| invocation.thread.pc).min() {
                Some(pc) => exchange(all, pc),
                None if !release_barrier(all) => return Ok(()),
                None => {}
            }
        }
    }
}

/// Serves the invocations that wait at `pc` for a neighbour's value.
fn exchange(all: &mut [Invocation], pc: Pc) {
    for own in 0..all.len() {
        if let Some(Exit::QuadRead(read)) = all[own].exit
            && all[own].thread.pc == pc
        {
            let partner = all
                .get(read.partner(own))
                .filter(|partner| partner.thread.pc == pc);
            // Whether a neighbour on another path counts as here is not something a transform keeps.
            let value = partner.map_or(Cell::new(0, Status::Unsure), |partner| {
                partner.thread.get(read.src)
            });
            all[own].thread.set(read.dst, value);
            all[own].exit = None;
        }
    }
}

/// Lets every invocation that waits at a barrier go on, and tells whether there was one.
fn release_barrier(all: &mut [Invocation]) -> bool {
    let mut released = false;
    for invocation in all {
        released |= invocation
            .exit
            .take_if(|exit| *exit == Exit::Barrier)
            .is_some();
    }
    released
}

/// Where a compute invocation stands in its dispatch.
#[derive(Clone, Copy, Debug)]
pub(super) struct GridPosition {
    pub workgroups: [u32; 3],
    pub workgroup: [u32; 3],
    pub size: [u32; 3],
    pub index: u32,
}

impl GridPosition {
    /// A component of a built-in input, if it is one that follows from the position.
    pub fn built_in(&self, built_in: BuiltIn, axis: usize) -> Option<u32> {
        let size = *self.size.get(axis)?;
        let local = coordinates(self.index.into(), self.size)[axis];
        Some(match built_in {
            BuiltIn::NumWorkgroups => self.workgroups[axis],
            BuiltIn::WorkgroupSize => size,
            BuiltIn::WorkgroupId => self.workgroup[axis],
            BuiltIn::LocalInvocationId => local,
            BuiltIn::LocalInvocationIndex => self.index,
            BuiltIn::GlobalInvocationId => {
                self.workgroup[axis].wrapping_mul(size).wrapping_add(local)
            }
            _ => return None,
        })
    }
}

/// The `index`th point of a box that is not empty, with x changing fastest.
pub(super) fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
    .map(|at| at as u32)
}
