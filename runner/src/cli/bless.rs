//! `spvcheck bless`.

use std::path::PathBuf;

use rayon::prelude::*;
use spvcheck_engine::passes::Registry;

use crate::bless::{Claims, Mode, Plan};
use crate::case::TestLimits;
use crate::harness;
use crate::oracle::EngineArgs;
use crate::os::{files, panic, process};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str =
    "Write or refresh the checks, the golden file or the results that tests expect";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = "\
Output that is invalid or behaves differently from the input is refused, with exit status 1.
SPVCHECK_BLESS=1 makes `spvcheck test` and `cargo test` bless each test first.

Examples:
  spvcheck bless corpus --diff
  spvcheck bless corpus/ccp/switch.spvasm --narrow")]
pub(super) struct Args {
    /// Test files, and folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Check only what the passes change; the file remembers this
    #[arg(long)]
    narrow: bool,

    /// Replace hand-written checks too
    #[arg(long)]
    force: bool,

    /// Show what would change, and write nothing
    #[arg(long)]
    diff: bool,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    limits: TestLimits,
}

#[derive(Default)]
struct Tally {
    changed: usize,
    current: usize,
    left_out: usize,
    refused: usize,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    if args
        .paths
        .iter()
        .any(|path| files::is_standard_stream(path))
    {
        return Err(Diagnostic::error(
            "bless rewrites files, so it cannot read standard input",
        ));
    }
    let tests = harness::discover(&args.paths)?;
    let (engine, mode) = (
        args.engine.engine(registry)?,
        Mode {
            narrow: args.narrow,
            force: args.force,
        },
    );
    let progress = terminal::progress_bar(tests.len() as u64, "tests");
    let plan_one = |test: &harness::TestFile| {
        let plan = panic::isolate(|| Plan::for_file(&test.path, &engine, mode, args.limits));
        progress.inc(1);
        plan.unwrap_or_else(|panic| Err(Diagnostic::error(format!("spvcheck {panic}"))))
    };
    let mut plans: Vec<_> = tests.par_iter().map(plan_one).collect();
    progress.finish_and_clear();

    // A test that is up to date has the first claim on its golden file.
    let claims = Claims::default();
    let is_current =
        |plan: &Result<Option<Plan>>| matches!(plan, Ok(Some(it)) if it.changes.is_empty());
    let (current, others): (Vec<_>, Vec<_>) = plans.iter_mut().partition(|it| is_current(it));
    for plan in current.into_iter().chain(others) {
        if let Ok(Some(claimant)) = plan
            && let Err(error) = claimant.claim(&claims)
        {
            *plan = Err(error);
        }
    }

    process::watch_signals();
    let mut tally = Tally::default();
    for (test, plan) in tests.iter().zip(plans) {
        let untouched = |plan: Plan| plan.require_untouched().map(|()| plan);
        match plan.and_then(|plan| plan.map(untouched).transpose()) {
            Ok(None) => tally.left_out += 1,
            Ok(Some(plan)) if plan.changes.is_empty() => tally.current += 1,
            Ok(Some(plan)) => {
                tally.changed += 1;
                carry_out(&plan, args.diff)?;
            }
            Err(error) => {
                tally.refused += 1;
                terminal::report(&error.note(format!("{} is not blessed", test.path.display())));
            }
        }
    }
    let Tally {
        changed,
        current,
        left_out,
        refused,
    } = tally;
    let verb = if args.diff { "would change" } else { "blessed" };
    terminal::eprintln(&format!(
        "{changed} {verb}, {current} up to date, {left_out} left out, {refused} refused"
    ));
    Ok(Status::success_if(refused == 0))
}

/// Writes the files of `plan`, or only shows how they would change.
pub(super) fn carry_out(plan: &Plan, show_only: bool) -> Result<()> {
    if !show_only {
        plan.write()?;
    }
    for change in &plan.changes {
        if show_only {
            terminal::print(&change.diff())?;
        } else {
            terminal::println(&format!("wrote {}", change.path.display()))?;
        }
    }
    if let Some(change) = plan.changes.last() {
        for warning in &plan.warnings {
            terminal::report(&Diagnostic::warning(warning).context(change.path.display()));
        }
    }
    Ok(())
}
