//! `spvcheck as`.

use std::path::PathBuf;

use crate::input::{AssemblyOptions, Input, Spelling, spare};
use crate::os::files;
use crate::report::diagnostic::Result;
use crate::report::status::Status;

pub(super) const ABOUT: &str = "Assemble a module, to the same words as spirv-as";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Example:\n  spvcheck as shader.spvasm --target-env vulkan1.1 -o shader.spv"
)]
pub(super) struct Args {
    /// Assembly, a glslang dump or a binary; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,

    /// The file to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "out.spv")]
    output: PathBuf,

    #[command(flatten)]
    assembly: AssemblyOptions,
}

pub(super) fn run(mut args: Args) -> Result<Status> {
    spare::input(&args.output, &args.input)?;
    // Like spirv-as, this command takes no version from a comment, and accepts an empty file.
    args.assembly.target_env.get_or_insert_default();
    args.assembly.words_only = !files::has_extension(&args.output, "spvasm");
    let input = Input::from_bytes(
        files::input_name(&args.input),
        files::read(&args.input)?,
        args.assembly,
    )?;
    input.save(input.words(), &args.output, Spelling::Original)?;
    Ok(Status::Success)
}
