//! `spvcheck probe`.

use std::path::PathBuf;

use crate::input::{AssemblyOptions, Input, Spelling, spare};
use crate::oracle::relaxations::Relaxations;
use crate::oracle::{Probing, verify_input};
use crate::report::diagnostic::Result;
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Write a copy of a module that reads its undefined values from a buffer, and stores unused ones";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = "A test also runs its passes on this copy. \
    The status is 1, and nothing is written, if it would add nothing.\n\n\
    Example:\n  spvcheck probe case.spvasm -o probed.spvasm")]
pub(super) struct Args {
    /// Assembly, a glslang dump or a binary; `-` is standard input
    input: PathBuf,

    /// The file to write, as assembly if it ends in .spvasm; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// In a module that reads no input, also replace the constants that stand in for inputs
    #[arg(long)]
    constants: bool,

    #[command(flatten)]
    assembly: AssemblyOptions,
}

pub(super) fn run(args: Args) -> Result<Status> {
    spare::input(&args.output, &args.input)?;
    let input = Input::read(&args.input, args.assembly)?;
    verify_input(
        &input,
        Relaxations::default().target(args.assembly.target_env),
    )?;
    let probing = if args.constants {
        Probing::Constants
    } else {
        Probing::Values
    };
    let Some(copy) = probing.copy(&input) else {
        terminal::eprintln(&format!("{} has nothing to probe", input.name()));
        return Ok(Status::Negative);
    };
    copy.save(copy.words(), &args.output, Spelling::Original)?;
    Ok(Status::Success)
}
