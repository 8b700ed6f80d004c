//! Runs a corpus as a libtest-mimic suite, one test a file.

mod discover;
mod junit;
mod launcher;
mod overdue;
mod script;
mod summary;
#[cfg(test)]
mod tests;
mod verdict;
mod watch;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use libtest_mimic::{Arguments, Completion, Failed, FormatSetting, Trial};
use spvcheck_engine::passes::Registry;

pub(crate) use discover::{TestFile, discover};
pub(crate) use launcher::Launcher;

use crate::case::TestLimits;
use crate::oracle::{Engine, EngineArgs};
use crate::os::panic;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;
use discover::Shard;
use overdue::Running;
use verdict::Verdict;

/// The flags of a test run, on the command line or after `cargo test --`.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct Options {
    #[command(flatten)]
    engine: EngineArgs,

    /// Fail a test whose behaviour before and after could not be compared
    #[arg(long)]
    require_execution: bool,

    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Run only part K of N; the parts are stable, disjoint and complete
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// Run again whenever a file changes
    #[arg(long, conflicts_with = "list")]
    watch: bool,

    #[command(flatten)]
    limits: TestLimits,

    #[command(flatten, next_help_heading = "libtest's options")]
    libtest: Arguments,
}

/// Runs the tests under `roots`.
pub(crate) fn run(
    roots: &[PathBuf],
    options: Options,
    registry: &Registry,
    launcher: Launcher,
) -> Result<Status> {
    let harness = Arc::new(Harness::new(options, registry, launcher));
    if harness.options.watch {
        return watch::repeat(roots, &harness.options, || harness.run_suite(roots));
    }
    harness.run_suite(roots)
}

/// What the tests of one run share.
struct Harness {
    options: Options,
    engine: Engine,
    launcher: Launcher,
    running: Running,
    records: Mutex<Vec<Record>>,
}

/// One test that has ended.
struct Record {
    name: String,
    verdict: Verdict,
    time: Duration,
}

impl Harness {
    fn new(options: Options, registry: &Registry, launcher: Launcher) -> Self {
        let engine = options.engine.engine(registry);
        Self {
            options,
            engine,
            launcher,
            running: Running::default(),
            records: Mutex::default(),
        }
    }

    fn run_suite(self: &Arc<Self>, roots: &[PathBuf]) -> Result<Status> {
        let libtest = &self.options.libtest;
        let trials = self.trials(roots)?;
        let wanted = trials
            .iter()
            .filter(|trial| !libtest.is_filtered_out(trial) && !libtest.is_ignored(trial))
            .count();
        if let Some(path) = &libtest.logfile {
            File::create(path).map_err(|error| Diagnostic::io("write", path, &error))?;
        }

        // libtest-mimic panics when it cannot print.
        let suite = || panic::isolate_quietly(|| libtest_mimic::run(libtest, trials));
        let printed = self.running.supervise(self.options.engine.timeout, suite);
        let mut records =
            std::mem::take(&mut *self.records.lock().unwrap_or_else(PoisonError::into_inner));
        if let Err(panic) = printed
            && !panic.contains("BrokenPipe")
        {
            return Err(
                Diagnostic::error("cannot write the results").note(format!("the printer {panic}"))
            );
        }
        if libtest.list {
            return Ok(Status::Success);
        }
        records.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some(path) = &self.options.junit {
            junit::write(path, &records)?;
        }
        if libtest.format != Some(FormatSetting::Json) {
            terminal::print(&summary::of(&records))?;
        }
        let has_failed = records
            .iter()
            .any(|record| matches!(record.verdict, Verdict::Failed { .. }));
        Ok(Status::success_if(!has_failed && records.len() == wanted))
    }

    fn trials(self: &Arc<Self>, roots: &[PathBuf]) -> Result<Vec<Trial>> {
        let libtest = &self.options.libtest;
        let tests = discover(roots)?;
        // Under `cargo test` a filter may be meant for another test binary.
        if let (Some(filter), Launcher::CommandLine) = (&libtest.filter, &self.launcher)
            && !tests
                .iter()
                .any(|test| self.launcher.test_name(test).contains(filter))
        {
            return Err(Diagnostic::error(format!(
                "no test has `{filter}` in its name"
            )));
        }
        let in_shard = |test: &TestFile| self.options.shard.is_none_or(|shard| shard.holds(test));
        Ok(tests
            .into_iter()
            .filter(in_shard)
            .map(|test| self.trial(test))
            .collect())
    }

    fn trial(self: &Arc<Self>, test: TestFile) -> Trial {
        let libtest = &self.options.libtest;
        // nextest learns of skips from the list, and would show one made at run time as a pass.
        // A plain run decides later, and so reads each file once.
        let name = self.launcher.test_name(&test);
        let is_skipped = (libtest.list || libtest.ignored) && verdict::is_skipped(&test.path);
        let harness = Arc::clone(self);
        Trial::ignorable_test(name.clone(), move || harness.run_test(name, &test.path))
            .with_ignored_flag(is_skipped)
    }

    fn run_test(&self, name: String, path: &Path) -> Result<Completion, Failed> {
        let started = Instant::now();
        let verdict = self
            .running
            .track(&name, || panic::isolate(|| self.verdict(path)));
        let verdict = verdict.unwrap_or_else(|panic| Verdict::Failed {
            diagnostic: Diagnostic::error(format!("spvcheck {panic}")),
            can_bisect: false,
        });
        let outcome = match &verdict {
            Verdict::Passed(_) | Verdict::FailedAsExpected => Ok(Completion::Completed),
            Verdict::Skipped(reason) => Ok(Completion::ignored_with(reason)),
            Verdict::Failed {
                diagnostic,
                can_bisect,
            } => Err(self.explain(&name, path, diagnostic, *can_bisect).into()),
        };
        let record = Record {
            name,
            verdict,
            time: started.elapsed(),
        };
        self.records
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(record);
        outcome
    }

    /// The failure, and the commands to go on with.
    fn explain(
        &self,
        name: &str,
        path: &Path,
        diagnostic: &Diagnostic,
        can_bisect: bool,
    ) -> String {
        // libtest-mimic drops styles where they do not belong, except within JSON.
        let is_json = self.options.libtest.format == Some(FormatSetting::Json);
        let mut text = if is_json {
            diagnostic.to_string()
        } else {
            diagnostic.styled()
        };
        text += &format!(
            "\n\nrerun:  {}",
            self.launcher.rerun_command(name, path, &self.options)
        );
        if can_bisect {
            text += &format!(
                "\nbisect: {}",
                self.launcher.bisect_command(path, &self.options)
            );
        }
        text
    }
}
