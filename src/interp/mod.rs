//! Runs vertex, fragment and compute shaders, and compares the behaviour of two modules.
//!
//! An entry point is lowered once to a program over flat registers, which one machine executes in
//! two settings. A device dispatches and draws on the buffers of an Amber script.
//! [`compare`] invents the inputs, and tracks which values the specification leaves open.

#![allow(dead_code)]

#[doc(hidden)]
pub mod device;
mod error;
pub(crate) mod grid;
mod legacy;
pub(crate) mod lower;
pub(crate) mod machine;
pub(crate) mod place;
pub(crate) mod precision;
pub(crate) mod program;
pub(crate) mod value;
pub(crate) mod world;

pub use error::{Error, Limits};
pub use legacy::{Difference, Options, Reason, Side, Verdict, compare};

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

impl Stage {
    fn model(self) -> crate::grammar::ExecutionModel {
        use crate::grammar::ExecutionModel;
        match self {
            Self::Vertex => ExecutionModel::Vertex,
            Self::Fragment => ExecutionModel::Fragment,
            Self::Compute => ExecutionModel::GLCompute,
        }
    }
}
