//! Our own passes, as a means of reducing.

use spvcheck_engine::ir::Module;
use spvcheck_engine::passes::{Fuel, Pipeline, Registry};

/// `None` if a pass refuses the module.
pub(super) fn run_passes(module: &mut Module, flags: &[&str]) -> Option<()> {
    Pipeline::parse(&Registry::builtin(), flags)
        .ok()?
        .run(module, Fuel::UNLIMITED)
        .ok()
        .map(drop)
}
