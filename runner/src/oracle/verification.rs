//! Whether a module is valid.

use spvcheck_engine::ir::Module;
use spvcheck_engine::text::TargetEnv;
use spvcheck_engine::verify::{Target, VerifyError, verify_for};

use crate::input::Spirv;

/// A module that does not load, or that the verifier rejects.
#[derive(Debug)]
pub(super) struct Invalid {
    pub(super) spirv: Spirv,
    /// There are none if it does not load.
    pub(super) errors: Vec<VerifyError>,
}

/// What the verifier holds a module to in this environment.
pub(crate) fn target(env: Option<TargetEnv>) -> Target {
    env.map_or_else(Target::default, |env| {
        Target::new(env.version(), env.is_vulkan())
    })
}

/// The IR of `spirv`, verified if there is a `target`.
pub(super) fn load(spirv: &Spirv, target: Option<Target>) -> Result<&Module, Invalid> {
    let invalid = |errors| Invalid {
        spirv: spirv.clone(),
        errors,
    };
    let module = spirv.module().map_err(|_| invalid(Vec::new()))?;
    match target.map(|target| verify_for(module, target)) {
        Some(errors) if !errors.is_empty() => Err(invalid(errors)),
        _ => Ok(module),
    }
}

/// Verifies a module that is still being edited.
pub(super) fn check(module: &Module, target: Target) -> Result<(), Invalid> {
    let errors = verify_for(module, target);
    if errors.is_empty() {
        return Ok(());
    }
    let spirv = Spirv::of_module(module.clone());
    Err(Invalid { spirv, errors })
}
