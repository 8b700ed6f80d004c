//! `spvcheck equiv`.

use std::path::PathBuf;

use spvcheck_engine::interp::{self, Options, Reason, Verdict};

use super::Status;
use crate::input::{AssemblyOptions, Input};
use crate::oracle::behaviour;
use crate::oracle::limits::LimitArgs;
use crate::report::diagnostic::Result;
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
    #[arg(long, value_name = "N", default_value_t = Options::thorough().inputs, value_parser = clap::value_parser!(u32).range(1..))]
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
    let before = Input::read(&args.before, args.assembly)?.load()?;
    let after = Input::read(&args.after, args.assembly)?.load()?;
    let mut options = Options::thorough();
    (options.inputs, options.seed) = (args.inputs, args.seed);
    options.limits = args.limits.over(options.limits);
    let (status, text) = match interp::compare(&before, &after, &options) {
        Verdict::Same { inputs: 1, .. } => (Status::Success, "same on 1 input".to_owned()),
        Verdict::Same { inputs, .. } => (Status::Success, format!("same on {inputs} inputs")),
        Verdict::Different(difference) => (Status::Negative, format!("different: {difference}")),
        Verdict::Inconclusive(Reason::NoEffects) => (
            Status::Success,
            "same: both end, and neither has an output, a store or a discard".to_owned(),
        ),
        Verdict::Inconclusive(reason) => (
            Status::Inconclusive,
            format!("inconclusive: {}", behaviour::explain(&reason)),
        ),
    };
    terminal::println(&text)?;
    Ok(status)
}
