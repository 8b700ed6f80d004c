//! `spvcheck val`.

use std::path::PathBuf;

use spvcheck_engine::ir::LoadError;

use crate::input::{AssemblyOptions, Input};
use crate::oracle::relaxations::Relaxations;
use crate::oracle::verify_fully;
use crate::report::diagnostic::Result;
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str =
    "Verify a module: ids, dominance, types, structured control flow and capabilities";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Prints nothing for a valid module, and exits with 1 for an invalid one.\n\n\
                        Example:\n  spvcheck val shader.spv --target-env vulkan1.1"
)]
pub(super) struct Args {
    /// A binary, assembly or a glslang dump; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,

    #[command(flatten)]
    assembly: AssemblyOptions,

    #[command(flatten)]
    relaxations: Relaxations,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let input = Input::read(&args.input, args.assembly)?;
    if let Err(LoadError::Binary(error)) = input.spirv().module() {
        return Err(input.binary_error(error));
    }
    let verdict = verify_fully(&input, args.relaxations.target(args.assembly.target_env));
    let verdict = verdict.inspect_err(|fault| terminal::report(&fault.diagnostic()));
    Ok(Status::success_if(verdict.is_ok()))
}
