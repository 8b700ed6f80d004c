//! Whether a module is valid.

use std::borrow::Borrow;

use spvcheck_engine::ir::Module;
use spvcheck_engine::verify::{Target, VerifyError, verify_declarations, verify_for};

use crate::input::Spirv;

/// A module that does not load, or that the verifier rejects.
#[derive(Debug)]
pub(super) struct Invalid {
    pub(super) spirv: Spirv,
    /// There are none if it does not load.
    pub(super) errors: Vec<VerifyError>,
}

/// The IR of `spirv`, verified if there is a `target`.
pub(super) fn load(spirv: &Spirv, target: Option<Target>) -> Result<&Module, Invalid> {
    accept(spirv.module().ok(), spirv, target)
}

/// Like [`load`], but the IR is the caller's to edit.
pub(super) fn load_to_edit(spirv: &Spirv, target: Option<Target>) -> Result<Module, Invalid> {
    accept(spirv.to_module(), spirv, target)
}

fn accept<M: Borrow<Module>>(
    loaded: Option<M>,
    spirv: &Spirv,
    target: Option<Target>,
) -> Result<M, Invalid> {
    let invalid = |errors| Invalid {
        spirv: spirv.clone(),
        errors,
    };
    let module = loaded.ok_or_else(|| invalid(Vec::new()))?;
    match target.map(|target| verify_for(module.borrow(), target)) {
        Some(errors) if !errors.is_empty() => Err(invalid(errors)),
        _ => Ok(module),
    }
}

/// Fails if `spirv` lacks a capability, an extension or a version, unless `earlier` lacks the same.
pub(super) fn check_declarations(spirv: &Spirv, earlier: Option<&Spirv>) -> Result<(), Invalid> {
    let lacks = |spirv: &Spirv| spirv.module().map(verify_declarations).unwrap_or_default();
    let mut errors = lacks(spirv);
    if let Some(earlier) = earlier.filter(|_| !errors.is_empty()) {
        let excused = lacks(earlier);
        errors.retain(|error| excused.iter().all(|it| it.violation() != error.violation()));
    }
    match errors.is_empty() {
        true => Ok(()),
        false => Err(Invalid {
            spirv: spirv.clone(),
            errors,
        }),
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
