//! Passes, their registry, and the pipelines that run them.
//!
//! Every change that a pass makes is a named [`Rewrite`], which spends one unit of [`Fuel`] and
//! leaves a valid module. That one mechanism gives `--fuel`, bisection, traces and the audit.
//!
//! ```
//! use spvcheck_engine::ir::{Id, View};
//! use spvcheck_engine::passes::{Context, Pass, PassResult, Pipeline, Registry, Rewrite};
//!
//! const FORWARD: Rewrite = Rewrite::new("forward-copy", "uses a value in place of its copy");
//!
//! fn forward_copies(cx: &mut Context<'_>, function: Id) -> PassResult {
//!     for inst in cx.body(function).collect::<Vec<_>>() {
//!         // A decoration such as NonUniform holds for the copy alone.
//!         if let View::CopyObject { source } = cx.view(inst)
//!             && !cx.is_decorated(cx.result(inst))
//!         {
//!             cx.rewrite(FORWARD, inst, |edit| edit.replace_with(inst, source))?;
//!         }
//!     }
//!     Ok(())
//! }
//!
//! let mut registry = Registry::builtin();
//! registry.add(Pass::per_function("forward-copies", "removes copies", &[FORWARD], forward_copies));
//! let pipeline = Pipeline::parse(&registry, ["--forward-copies"])?;
//! assert_eq!(pipeline.steps()[0].name(), "forward-copies");
//! # Ok::<(), spvcheck_engine::passes::FlagError>(())
//! ```

mod context;
mod options;
mod pass;
mod pipeline;
mod presets;
mod registry;
mod rewrite;
mod run;

mod adapting;
mod calls;
mod control;
mod legalize;
mod memory;
mod numbering;
mod removal;
mod resources;

mod values;

pub use context::{Context, Fuel, PassError, PassResult};
pub use options::Options;
pub use pass::Pass;
pub use pipeline::{FlagError, Pipeline, Step};
pub use registry::Registry;
pub use rewrite::{Applied, Rewrite};
#[doc(hidden)]
pub use run::Run;
pub use run::{PassRecord, Report, RunError};
