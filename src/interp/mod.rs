//! The machine that runs one module.
//!
//! An entry point is lowered once to a program over flat registers, and the machine runs that for a
//! group of invocations together. What lies outside the shader is behind one interface: a device gives
//! it the buffers and images of an Amber script, and [`equiv`](crate::equiv) invents them.

#[doc(hidden)]
pub mod device;
pub(crate) mod error;
pub(crate) mod grid;
pub(crate) mod lower;
pub(crate) mod machine;
pub(crate) mod place;
pub(crate) mod precision;
pub(crate) mod program;
pub(crate) mod value;
pub(crate) mod world;

pub use crate::equiv::{Difference, Options, Reason, Side, Verdict, compare};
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
