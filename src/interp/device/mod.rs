//! Dispatches and draws on the caller's buffers.

pub mod command;
mod dispatch;
mod draw;
pub mod format;
mod fragment;
mod images;
mod memory;
mod overlay;
mod texture;
mod triangle;
mod varying;
mod vertex;

use self::command::{Bindings, Entry, SubgroupSize};
use super::Stage;
use super::error::{Error, Limits};
use super::lower::{self, EntryPoint, Request};
use super::place::Places;
use super::program::Program;
use crate::ir::Module;

/// The size of subgroups where a pipeline requires none.
const USUAL_SUBGROUP_SIZE: u32 = 32;

/// An entry point, ready to be run any number of times.
pub struct Shader {
    program: Program,
    places: Places,
}

impl Shader {
    /// Prepares an entry point of `module`.
    ///
    /// An instruction that is not supported is an error only once execution reaches it.
    pub fn new(
        module: &Module,
        stage: Stage,
        entry: &Entry,
        limits: Limits,
    ) -> Result<Self, Error> {
        let entry_point = EntryPoint::all(module)
            .find(|found| found.model == stage.model() && found.name == entry.name)
            .ok_or_else(|| Error::NoEntryPoint(entry.name.clone()))?;
        let values = entry.specialization.iter();
        let specialization: Vec<_> = values.map(|value| (value.id, value.bits)).collect();
        let mut places = Places::default();
        let request = Request {
            module,
            entry_point: &entry_point,
            specialization: &specialization,
            subgroup_size: match entry.subgroups.size {
                None => USUAL_SUBGROUP_SIZE,
                Some(SubgroupSize::Least) => 4,
                Some(SubgroupSize::Exactly(size)) => size,
                Some(SubgroupSize::Greatest) => 128,
            },
            observation: None,
            limits,
        };
        let program = lower::lower(request, &mut places)?;
        match program.uses.other_float_mode {
            Some(mode) => Err(Error::unsupported(mode)),
            None => Ok(Self { program, places }),
        }
    }

    fn require(&self, stage: Stage) -> Result<(), Error> {
        match self.program.model {
            own if own == stage.model() => Ok(()),
            own => Err(Error::Unsupported(format!(
                "a {own} shader in the {stage:?} stage"
            ))),
        }
    }
}

/// How many of `wanted` lanes can run together, if each comes to need all its registers.
fn affordable_lanes(program: &Program, limits: Limits, wanted: usize) -> usize {
    let bytes = (size_of::<u64>() * program.initial.len()) as u64;
    (limits.memory / 2 / bytes).clamp(1, wanted as u64) as usize
}

/// Runs shaders on a set of buffers. Results do not depend on the number of threads.
///
/// Undefined values are given some value, and stores out of bounds are dropped.
pub struct Device<'a> {
    buffers: &'a mut [Vec<u8>],
    bindings: &'a Bindings,
    limits: Limits,
    progress: &'a (dyn Fn(u64) + Sync),
}

impl<'a> Device<'a> {
    /// `bindings`, and the commands to come, name only buffers that are there.
    pub fn new(buffers: &'a mut [Vec<u8>], bindings: &'a Bindings, limits: Limits) -> Self {
        Self {
            buffers,
            bindings,
            limits,
            progress: &|_| {},
        }
    }

    /// Tells `progress`, from any thread, each time that some more workgroups or rows of pixels are done.
    pub fn with_progress(self, progress: &'a (dyn Fn(u64) + Sync)) -> Self {
        Self { progress, ..self }
    }
}
