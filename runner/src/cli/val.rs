//! `spvcheck val`.

use std::path::PathBuf;

use spvcheck_engine::ir::{LoadError, Module};

use super::Status;
use crate::input::{AssemblyOptions, Input};
use crate::oracle::verification::Verifier;
use crate::report::diagnostic::Result;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Verify a module: ids, dominance, types and structured control flow";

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
}

pub(super) fn run(args: Args) -> Result<Status> {
    let input = Input::read(&args.input, args.assembly)?;
    let verdict = match Module::from_words(input.words()) {
        Ok(module) => Verifier::new(&input, args.assembly.target_env).input(&module),
        Err(LoadError::Binary(error)) => return Err(input.binary_error(&error)),
        Err(error) => Err(input.load_error(&error)),
    };
    Ok(Status::success_if(
        verdict.inspect_err(terminal::report).is_ok(),
    ))
}
