//! `spvcheck equiv`.

use std::path::PathBuf;

use crate::input::{AssemblyOptions, Input};
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Behaviour, Comparison};
use crate::report::diagnostic::Result;
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Run two modules on the same inputs, and compare their results";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Exit status: 0 the same on every input tried, 1 different, 3 inconclusive.\n\nExample:\n  spvcheck equiv shader.spv optimized.spv"
)]
pub(super) struct Args {
    /// The module whose behaviour is to be kept; what it leaves undefined, AFTER may do as it likes
    before: PathBuf,

    /// The module that is held to it
    after: PathBuf,

    /// The inputs to try; up to four times as many while some branch or constant has not had its turn
    #[arg(long, value_name = "N", default_value_t = Comparison::thorough(LimitArgs::default()).inputs(), value_parser = clap::value_parser!(u32).range(1..))]
    inputs: u32,

    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    assembly: AssemblyOptions,

    #[command(flatten)]
    limits: LimitArgs,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let before = Input::read(&args.before, args.assembly)?;
    let after = Input::read(&args.after, args.assembly)?;
    let comparison = Comparison::thorough(args.limits).with_inputs(args.inputs, args.seed);
    let (status, text) = match comparison.of_modules(before.module()?, after.module()?) {
        Behaviour::Same { inputs: 1 } => (Status::Success, "same on 1 input".to_owned()),
        Behaviour::Same { inputs } => (Status::Success, format!("same on {inputs} inputs")),
        Behaviour::Different(difference) => (
            Status::Negative,
            format!("different: {}", difference.describe()),
        ),
        Behaviour::Inconclusive(doubt) if doubt.is_lack_of_effects() => (
            Status::Success,
            "same: both end, and neither has an output, a store or a discard".to_owned(),
        ),
        Behaviour::Inconclusive(doubt) => (
            Status::Inconclusive,
            format!("inconclusive: {}", doubt.describe()),
        ),
    };
    terminal::println(&text)?;
    Ok(status)
}
