//! Runs a corpus as a libtest-mimic suite.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use libtest_mimic::{Completion, Failed, FormatSetting, Trial};
use spvcheck_engine::passes::Registry;

use super::config::Config;
use super::discover::{TestFile, discover};
use super::launcher::Launcher;
use super::options::Options;
use super::overdue::Running;
use super::results::{TestOutcome, TestResult};
use super::tester::{self, Tester};
use super::{junit, summary, watch};
use crate::amber;
use crate::oracle::Failure;
use crate::os::panic;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

/// Runs the tests under `roots`, with `options` in the place of what `config` says.
pub(crate) fn run(
    roots: &[PathBuf],
    options: Options,
    registry: &Registry,
    config: &Config,
    launcher: Launcher,
) -> Result<Status> {
    let suite = Arc::new(Suite {
        tester: Tester::new(options.over(config), registry),
        options,
        launcher,
        running: Running::default(),
        records: Mutex::default(),
    });
    if !suite.options.libtest.list {
        amber::require_driver(suite.tester.config.child().as_ref())?;
    }
    if suite.options.watch {
        let tool = suite.tester.config.tool.as_ref();
        return watch::repeat(roots, tool, &suite.options, || suite.run(roots));
    }
    suite.run(roots)
}

struct Suite {
    tester: Tester,
    options: Options,
    launcher: Launcher,
    running: Running,
    records: Mutex<Vec<TestResult>>,
}

impl Suite {
    fn run(self: &Arc<Self>, roots: &[PathBuf]) -> Result<Status> {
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
        let printed = self.running.supervise(self.tester.config.timeout, suite);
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
            if self.options.coverage.uncovered {
                terminal::print(&summary::uncovered(&records))?;
            }
            terminal::print(&summary::of(&records))?;
        }
        let has_failed = records.iter().any(|record| record.failure().is_some());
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
        let is_skipped = (libtest.list || libtest.ignored) && tester::is_skipped(&test.path);
        let suite = Arc::clone(self);
        Trial::ignorable_test(name.clone(), move || suite.run_test(name, &test.path))
            .with_ignored_flag(is_skipped)
    }

    fn run_test(&self, name: String, path: &Path) -> Result<Completion, Failed> {
        let record = self
            .running
            .track(&name, || self.tester.run(name.clone(), path));
        let outcome = match &record.outcome {
            TestOutcome::Passed(_) | TestOutcome::FailedAsExpected => Ok(Completion::Completed),
            TestOutcome::Skipped(reason) => Ok(Completion::ignored_with(reason)),
            TestOutcome::Failed(failure) => Err(self.explain(&record, failure).into()),
        };
        self.records
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(record);
        outcome
    }

    /// The failure, and the commands to go on with.
    fn explain(&self, record: &TestResult, Failure { diagnostic, .. }: &Failure) -> String {
        let (config, path) = (&self.tester.config, &record.path);
        // libtest-mimic drops styles where they do not belong, except within JSON.
        let is_json = self.options.libtest.format == Some(FormatSetting::Json);
        let mut text = if is_json {
            diagnostic.to_string()
        } else {
            diagnostic.styled()
        };
        text += &format!(
            "\n\nrerun:  {}",
            self.launcher.rerun_command(&record.name, path, config)
        );
        if record.can_bisect {
            text += &format!("\nbisect: {}", self.launcher.bisect_command(path, config));
        }
        text
    }
}
