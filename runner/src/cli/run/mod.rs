//! `spvcheck run`.

mod module;
mod script;

use std::path::PathBuf;
use std::sync::Arc;

use spvcheck_engine::passes::Registry;

use crate::amber::DeviceArgs;
use crate::input::sniff;
use crate::oracle::limits::LimitArgs;
use crate::oracle::{EngineArgs, Failure, FaultKind};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str =
    "Execute a module and print its outputs, or an Amber script and check what it expects";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = "Examples:
  spvcheck run shade.frag --input '%count = 20, %tint = 1 0.5 0' --trace
  spvcheck run math.spvasm --input '%gcd(12, 18)'
  spvcheck run draw.amber --image draw.png
  spvcheck run draw.amber --passes=-O --tool spirv-opt --device vulkan")]
pub(super) struct Args {
    /// A module, a shader's source or a script; `-` is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Transform it first, with these flags of `spvcheck opt` [default: a script's `# PASSES:` line]
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    passes: Option<String>,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    limits: LimitArgs,

    #[command(flatten, next_help_heading = "For a module")]
    module: module::ModuleArgs,

    #[command(flatten, next_help_heading = "For a script")]
    script: script::ScriptArgs,

    #[command(flatten)]
    device: DeviceArgs,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let (name, bytes) = (files::input_name(&args.file), files::read(&args.file)?);
    let source = Arc::new(Source::decode(&name, &bytes));
    let is_script = sniff::is_script(&args.file, source.text());
    let (misplaced, kind) = match is_script {
        true => (args.module.first_given(), "a module"),
        false => {
            let device = args
                .device
                .device
                .and_then(|it| it.flag())
                .map(|_| "--device");
            (args.script.first_given().or(device), "an Amber script")
        }
    };
    if let Some(flag) = misplaced {
        return Err(Diagnostic::error(format!(
            "{flag} is for {kind}, and {name} is none"
        )));
    }
    let outcome = match is_script {
        true => script::run(&args, source, registry),
        false => module::run(&args, bytes, registry),
    };
    match outcome {
        Err(failure) if is_negative_answer(&failure) => {
            terminal::report(&failure.diagnostic);
            Ok(Status::Negative)
        }
        outcome => Ok(outcome?),
    }
}

fn is_negative_answer(failure: &Failure) -> bool {
    failure.kind.is_verdict() && failure.kind != FaultKind::Refused
}
