//! `spvcheck trace`.

use std::path::PathBuf;

use anstyle::Style;
use spvcheck_engine::passes::Registry;

use crate::input::spare;
use crate::os::files;
use crate::report::diagnostic::Result;
use crate::report::status::Status;
use crate::report::{diff, terminal};
use crate::triage::SubjectArgs;
use crate::triage::trace::{Trace, html};

pub(super) const ABOUT: &str = "Show what each pass changed";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Examples:\n  spvcheck trace corpus/ccp/loop.spvasm\n  spvcheck trace shader.spv --passes=-O --html trace.html"
)]
pub(super) struct Args {
    #[command(flatten)]
    subject: SubjectArgs,

    /// Write one page with the diffs and the control-flow graphs, instead of printing
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    if let Some(path) = &args.html {
        spare::input(path, args.subject.path())?;
        spare::all_but_markup(path)?;
    }
    let subject = args.subject.read(None)?;
    subject.require_passes()?;
    let engine = args.subject.engine.engine(registry)?;
    let traces = subject
        .jobs
        .iter()
        .map(|job| Trace::record(&engine, job))
        .collect::<Result<Vec<_>>>()?;
    match &args.html {
        Some(path) => files::write(
            path,
            html::render(&files::input_name(args.subject.path()), &traces)?.as_bytes(),
        )?,
        None => traces.iter().try_for_each(print)?,
    }
    let failures = traces.iter().filter_map(|trace| trace.failure.as_ref());
    Ok(Status::success_if(
        failures
            .inspect(|failure| terminal::report(failure))
            .count()
            == 0,
    ))
}

fn print(trace: &Trace<'_>) -> Result<()> {
    let (job, bold) = (trace.job, Style::new().bold());
    if let Some(label) = &job.label {
        terminal::println(&format!("{bold}{label}{bold:#}\n"))?;
    }
    for (before, stage) in trace.steps() {
        let Some(after) = &stage.words else { continue };
        let changes = diff::unified(
            ("before", &job.listing(before)?),
            ("after", &job.listing(after)?),
            usize::MAX,
        );
        terminal::println(&format!(
            "{bold}{}{bold:#}: {}\n{changes}",
            stage.flag,
            stage.summary()
        ))?;
    }
    let changed = trace
        .stages
        .iter()
        .filter(|stage| stage.words.is_some())
        .count();
    terminal::println(&format!(
        "{changed} of {} passes changed the module",
        trace.stages.len()
    ))
}
