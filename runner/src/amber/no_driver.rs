//! Stands for the Vulkan back end in a build without it.

use std::path::Path;
use std::process::ExitCode;

use spvcheck_engine::interp::Limits;

use super::device::Child;
use super::execute::{Findings, Halt};
use crate::report::diagnostic::{Diagnostic, Result};

pub(super) fn run(
    _text: &str,
    _folder: &Path,
    _modules: &[Vec<u32>],
    _limits: Limits,
    _child: &Child,
) -> Result<Result<Findings, Halt>> {
    Err(Diagnostic::error("this build has no Vulkan back end")
        .help("build it with the Cargo feature `vulkan`"))
}

pub(crate) fn run_as_child_if_asked() -> Option<ExitCode> {
    None
}
