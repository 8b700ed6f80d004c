//! `spvcheck run`.

use std::path::PathBuf;
use std::sync::Arc;

use spvcheck_engine::interp::Limits;
use spvcheck_engine::passes::Registry;

use super::Status;
use crate::amber::{Amber, DeviceArgs};
use crate::oracle::limits::LimitArgs;
use crate::oracle::{EngineArgs, FaultKind, Flags};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Execute an Amber script, and check what it expects";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Examples:\n  spvcheck run draw.amber --image draw.png\n  spvcheck run draw.amber --passes=-O --tool spirv-opt\n  spvcheck run draw.amber --device vulkan"
)]
pub(super) struct Args {
    /// The script; `-` is standard input
    script: PathBuf,

    /// Transform its shaders first, with these flags of `spvcheck opt` [default: its `# PASSES:` line]
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    passes: Option<String>,

    /// Save the framebuffer that was drawn last, as a PNG file
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,

    #[command(flatten)]
    device: DeviceArgs,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let source = Arc::new(Source::read(&args.script)?);
    let amber = Amber::parse(source, &args.script, args.limits.over(Limits::default()))?
        .in_child(args.device.child(args.engine.timeout()));
    let flags = match &args.passes {
        Some(flags) => Flags::parse_line(flags)?,
        None => amber.passes()?.unwrap_or_default(),
    };
    let modules = match amber.transformed(&args.engine.engine(registry).transform(flags)?) {
        Ok(modules) => modules,
        Err(fault) if matches!(fault.kind(), FaultKind::Crashed | FaultKind::InvalidOutput) => {
            terminal::report(&fault.diagnostic());
            return Ok(Status::Negative);
        }
        Err(fault) => return Err(fault.into()),
    };
    let outcome = match amber.run(&modules, true) {
        Ok(outcome) => outcome,
        Err(failure) if failure.kind == FaultKind::Crashed => {
            terminal::report(&failure.diagnostic);
            return Ok(Status::Negative);
        }
        Err(failure) => return Err(failure.into()),
    };
    outcome.failures.iter().for_each(terminal::report);
    if let Some(path) = &args.image {
        files::write(path, &outcome.png()?)?;
    }
    let summary = match (outcome.failed, amber.expectation_count()) {
        (_, 0) if args.image.is_none() => {
            let error = Diagnostic::error("the script has no EXPECT, so it checks nothing");
            return Err(error
                .context(files::input_name(&args.script))
                .help("add one, or save its framebuffer with --image"));
        }
        (_, 0) => "the script has no EXPECT, so nothing was checked".to_owned(),
        (0, count) => format!("{count} of {count} expectations met"),
        (failed, count) => format!("{failed} of {count} expectations failed"),
    };
    if args
        .image
        .as_ref()
        .is_some_and(|path| path.as_os_str() == "-")
    {
        terminal::eprintln(&summary);
    } else {
        terminal::println(&summary)?;
    }
    Ok(Status::success_if(outcome.failed == 0))
}
