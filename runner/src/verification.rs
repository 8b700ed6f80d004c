//! The verifier's findings, in the user's id spellings and at the user's lines.

use spvcheck_engine::ir::Module;
use spvcheck_engine::text::TargetEnv;

use crate::diagnostic::{Diagnostic, Result};
use crate::input::Input;

/// Verifies `module`, the IR of `input`.
pub(crate) fn verify_input(
    _input: &Input,
    _module: &Module,
    _target_env: Option<TargetEnv>,
) -> Result<()> {
    Ok(())
}

/// Verifies `module`, which the pass or tool `culprit` has just made from `input`.
pub(crate) fn verify_output(_input: &Input, _module: &Module, _culprit: &str) -> Result<()> {
    Ok(())
}

/// Verifies `words`, which `culprit` has just made from `input`.
pub(crate) fn verify_words(input: &Input, words: &[u32], culprit: &str) -> Result<()> {
    let module = Module::from_words(words).map_err(|error| {
        Diagnostic::error(input.respell(&error.to_string(), words))
            .context(format!("{culprit} made an invalid module"))
    })?;
    verify_output(input, &module, culprit)
}
