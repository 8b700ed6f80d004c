//! Runs vertex, fragment and compute shaders, and compares the behaviour of two modules.
//!
//! An entry point is lowered once to a program over flat registers, which one machine executes in
//! two settings. A device dispatches and draws on the buffers of an Amber script.
//! [`compare`] invents the inputs, and tracks which values the specification leaves open.

mod cell;
mod compare;
mod device;
mod error;
mod lockstep;
mod lower;
mod machine;
mod place;
mod program;
mod rule;
mod schedule;

pub use compare::{Difference, Options, Reason, Side, Verdict, compare};
#[doc(hidden)]
pub use device::{Binding, Device, Framebuffer, Shader};
pub use error::{Error, Limits};

/// A shader stage that can be executed.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The `Vertex` execution model.
    Vertex,
    /// The `Fragment` execution model.
    Fragment,
    /// The `GLCompute` execution model.
    Compute,
}
