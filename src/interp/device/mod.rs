//! Dispatches and draws on the caller's buffers.

mod dispatch;
mod draw;
mod memory;
mod overlay;
mod tile;
mod triangle;

use super::Stage;
use super::error::{Error, Limits};
use super::lower::{self, EntryPoint, Request};
use super::place::Places;
use super::program::Program;
use crate::ir::Module;

/// The [work](super::machine::Machine::work) that a command does on the calling thread before it is worth waking others.
const PARALLEL_AFTER_WORK: u64 = 500_000;

/// An entry point, ready to be run any number of times.
pub struct Shader {
    program: Program,
    places: Places,
}

impl Shader {
    /// Prepares the entry point `name` of `module`. `specialization` pairs a `SpecId` with the bits of its value.
    ///
    /// An instruction that is not supported is an error only once execution reaches it.
    pub fn new(
        module: &Module,
        stage: Stage,
        name: &str,
        specialization: &[(u32, u64)],
        limits: Limits,
    ) -> Result<Self, Error> {
        let entry_point = EntryPoint::all(module)
            .find(|entry| entry.model == stage.model() && entry.name == name)
            .ok_or_else(|| Error::NoEntryPoint(name.to_owned()))?;
        let mut places = Places::default();
        let request = Request {
            module,
            entry_point: &entry_point,
            specialization,
            subgroup_size: 32,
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

/// Where a shader finds a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binding {
    /// A uniform or storage buffer.
    Descriptor {
        /// Its `DescriptorSet` decoration.
        set: u32,
        /// Its `Binding` decoration.
        binding: u32,
    },
    /// The push constants.
    PushConstant,
}

/// Runs shaders on a set of buffers. Results do not depend on the number of threads.
///
/// Undefined values are given some value, and stores out of bounds are dropped.
pub struct Device<'a> {
    buffers: &'a mut [Vec<u8>],
    bindings: &'a [(Binding, usize)],
    limits: Limits,
    progress: &'a (dyn Fn(u64) + Sync),
}

impl<'a> Device<'a> {
    /// Each of `bindings` names one of `buffers` by its index. Several may name the same.
    pub fn new(
        buffers: &'a mut [Vec<u8>],
        bindings: &'a [(Binding, usize)],
        limits: Limits,
    ) -> Self {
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

/// The target of a draw: rows from the top, of red, green, blue and alpha.
#[derive(Debug)]
pub struct Framebuffer<'a> {
    width: usize,
    pixels: &'a mut [[u8; 4]],
}

impl<'a> Framebuffer<'a> {
    /// An image of as many whole rows of `width` pixels as `bytes` holds.
    pub fn new(width: u32, bytes: &'a mut [u8]) -> Self {
        let (width, (pixels, _)) = (width as usize, bytes.as_chunks_mut());
        let height = pixels.len().checked_div(width).unwrap_or(0);
        Self {
            width: width.max(1),
            pixels: &mut pixels[..width * height],
        }
    }
}
