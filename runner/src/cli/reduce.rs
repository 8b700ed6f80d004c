//! `spvcheck reduce`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use spvcheck_engine::passes::Registry;

use crate::amber::DeviceArgs;
use crate::input::spare;
use crate::os::files;
use crate::os::process::DeferInterrupt;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;
use crate::triage::reduce::{Reducer, output};
use crate::triage::{Probe, SubjectArgs};

/// How long the file on disk may lag behind the best result.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) const ABOUT: &str = "Shrink a module while a fault still shows";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Exit status: 0 reduced, 1 there is no fault, 2 unusable input or interrupted.

Examples:
  spvcheck reduce draw.amber --passes=-O -o corpus/regressions/wrong_pixel.spvasm
  spvcheck reduce big.spv --test './crashes-driver.sh {}' -o small.spv"
)]
pub(super) struct Args {
    #[command(flatten)]
    subject: SubjectArgs,

    #[command(flatten)]
    device: DeviceArgs,

    /// Where the best result is kept; a .spvasm file is a test, if the passes are known
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Define the fault by a shell command that exits 0 on an interesting module; {} is the binary's path
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let child = args.device.child(args.subject.engine.timeout());
    let subject = args.subject.read(child)?;
    if args.test.is_none() {
        subject.require_passes()?;
    }
    spare::input(&args.output, args.subject.path())?;
    spare::test_unless_made_by(&args.output, Some(output::HEADER))?;
    let engine = &args.subject.engine;
    let mut reducer = match Reducer::new(
        Probe::new(
            engine.engine(registry)?,
            args.test.clone(),
            engine.timeout(),
        ),
        &subject,
    )? {
        Ok(reducer) => reducer,
        Err(doubt) => {
            let error =
                Diagnostic::error("the input shows no fault, so there is nothing to reduce");
            terminal::report(&doubt.into_iter().fold(error, |error, reason| {
                error.note(format!("behaviour could not be compared: {reason}"))
            }));
            return Ok(Status::Negative);
        }
    };
    let (names, start) = (
        reducer.job.names(reducer.job.input.words()),
        reducer.instruction_count(),
    );
    let _save_first = DeferInterrupt::new();
    let progress = terminal::progress_bar(start as u64, "instructions removed");
    let mut saved = Instant::now();
    let outcome = reducer.run(|reducer| {
        progress.set_position(start.saturating_sub(reducer.instruction_count()) as u64);
        if saved.elapsed() >= SAVE_INTERVAL && !files::is_standard_stream(&args.output) {
            output::save(reducer, &names, &args.output)?;
            saved = Instant::now();
        }
        Ok(())
    });
    progress.finish_and_clear();
    output::save(&reducer, &names, &args.output)?;
    let summary = format!(
        "{start} instructions reduced to {} in {}",
        reducer.instruction_count(),
        args.output.display()
    );
    outcome.map_err(|error| error.note(&summary))?;
    terminal::eprintln(&summary);
    if reducer.needs_script() {
        terminal::eprintln(
            "only the script shows this fault: put the module in the place of its shader",
        );
    }
    Ok(Status::Success)
}
