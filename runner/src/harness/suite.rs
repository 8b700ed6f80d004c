//! Runs a corpus as a libtest-mimic suite.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use libtest_mimic::{Arguments, Completion, Conclusion, Failed, Trial};
use spvcheck_engine::passes::Registry;

use super::config::Config;
use super::discover::{Found, TestFile};
use super::events::Events;
use super::github::Annotator;
use super::launcher::Launcher;
use super::options::{Options, ReportFormat};
use super::overdue::Running;
use super::results::{TestOutcome, TestResult};
use super::tester::Tester;
use super::{junit, summary, watch};
use crate::amber;
use crate::input::spare;
use crate::oracle::Failure;
use crate::os::{files, panic};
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
    let config = options.over(config)?;
    options
        .junit
        .as_deref()
        .map(spare::all_but_markup)
        .transpose()?;
    let logfile = options.libtest.logfile.as_ref();
    logfile
        .map(|path| spare::test_parts(path.as_ref()))
        .transpose()?;
    if !options.libtest.list {
        amber::require_driver(config.child().as_ref())?;
    }
    let run_once = || {
        let wants_events =
            options.report_format == Some(ReportFormat::Json) && !options.libtest.list;
        let suite = Suite {
            tester: Tester::new(config.clone(), registry),
            events: wants_events
                .then(|| Events::new(logfile.map(String::as_str)))
                .transpose()?,
            options: options.clone(),
            launcher: launcher.clone(),
            running: Running::default(),
            records: Mutex::default(),
        };
        Arc::new(suite).run(roots)
    };
    match options.watch {
        true => watch::repeat(roots, config.tool_program().as_ref(), run_once),
        false => run_once(),
    }
}

struct Suite {
    tester: Tester,
    options: Options,
    launcher: Launcher,
    running: Running,
    events: Option<Events>,
    records: Mutex<Vec<TestResult>>,
}

impl Suite {
    fn run(self: &Arc<Self>, roots: &[PathBuf]) -> Result<Status> {
        let found = Found::under(roots)?;
        let (warning, trials) = (found.warning(), self.trials(found.tests)?);
        let libtest = self.options.for_libtest();
        if libtest.list {
            return self.run_libtest(&libtest, trials).map(|_| Status::Success);
        }
        let chosen = trials
            .iter()
            .filter(|trial| !libtest.is_filtered_out(trial));
        let wanted = chosen.clone().filter(|it| !libtest.is_ignored(it)).count();
        self.events
            .iter()
            .for_each(|it| it.suite_started(chosen.clone().count()));
        let annotator = Annotator::if_wanted();
        annotator
            .iter()
            .try_for_each(|it| self.remark(&it.opening()))?;

        let started = Instant::now();
        let conclusion = self.run_libtest(&libtest, trials);
        let mut records =
            std::mem::take(&mut *self.records.lock().unwrap_or_else(PoisonError::into_inner));
        records.sort_by(|a, b| a.name.cmp(&b.name));
        let reported = conclusion.and_then(|conclusion| {
            let ended = self.events.as_ref().zip(conclusion);
            ended
                .map(|(events, it)| events.suite_ended(&it, started.elapsed()))
                .transpose()?;
            self.report(&records)
        });
        warning.inspect(terminal::report);
        annotator
            .iter()
            .try_for_each(|it| self.remark(&it.closing(&records)))?;
        reported?;
        let has_failed = records.iter().any(|record| record.failure().is_some());
        Ok(Status::success_if(!has_failed && records.len() == wanted))
    }

    /// There is no conclusion if the reader of the output has gone.
    fn run_libtest(&self, libtest: &Arguments, trials: Vec<Trial>) -> Result<Option<Conclusion>> {
        let mut libtest = libtest.clone();
        let is_silenced = self.options.is_for_programs() && !libtest.list;
        let scratch = is_silenced.then(files::scratch_folder).transpose()?;
        if let Some(folder) = &scratch {
            libtest.logfile = Some(folder.path().join("log").to_string_lossy().into_owned());
        }
        if let Some(path) = &libtest.logfile {
            File::create(path).map_err(|error| Diagnostic::io("write", path, &error))?;
        }
        // libtest-mimic panics when it cannot print.
        let suite = || panic::isolate_quietly(|| libtest_mimic::run(&libtest, trials));
        match self.running.supervise(self.tester.config.timeout, suite) {
            Ok(conclusion) => Ok(Some(conclusion)),
            Err(panic) if panic.contains("BrokenPipe") => Ok(None),
            Err(panic) => {
                Err(Diagnostic::error("cannot write the results")
                    .note(format!("the printer {panic}")))
            }
        }
    }

    /// What follows libtest's own output.
    fn report(&self, records: &[TestResult]) -> Result<()> {
        let options = &self.options;
        if let Some(path) = &options.junit {
            junit::write(path, records)?;
        }
        match options.report_format {
            Some(ReportFormat::Json) => Ok(()),
            Some(ReportFormat::Junit) => junit::write(
                options.libtest.logfile.as_deref().unwrap_or("-").as_ref(),
                records,
            ),
            _ => {
                let uncovered = options
                    .coverage
                    .uncovered
                    .then(|| summary::uncovered(records));
                let times = options.report_time.then(|| summary::times(records));
                let parts = [uncovered, times, Some(summary::of(records))];
                terminal::print(&parts.into_iter().flatten().collect::<String>())
            }
        }
    }

    /// Prints what is no part of the results, and must not spoil them for a program that reads them.
    fn remark(&self, text: &str) -> Result<()> {
        if self.options.is_for_programs() {
            terminal::eprintln(text.trim_end());
            return Ok(());
        }
        terminal::print(text)
    }

    fn trials(self: &Arc<Self>, mut tests: Vec<TestFile>) -> Result<Vec<Trial>> {
        let options = &self.options;
        // Under `cargo test` a filter may be meant for another test binary.
        if let (Some(filter), Launcher::CommandLine) = (&options.libtest.filter, &self.launcher)
            && !tests
                .iter()
                .any(|test| self.launcher.test_name(test).contains(filter))
        {
            return Err(Diagnostic::error(format!(
                "no test has `{filter}` in its name"
            )));
        }
        tests.retain(|test| options.shard.is_none_or(|shard| shard.holds(test)));
        if let Some(seed) = (options.shuffle_seed).or(options.shuffle.then(|| fastrand::u64(..))) {
            terminal::eprintln(&format!("shuffled as by --shuffle-seed {seed}"));
            fastrand::Rng::with_seed(seed).shuffle(&mut tests);
        }
        Ok(tests.into_iter().map(|test| self.trial(test)).collect())
    }

    fn trial(self: &Arc<Self>, test: TestFile) -> Trial {
        let libtest = &self.options.libtest;
        // nextest learns of skips from the list, and would show one made at run time as a pass.
        // A plain run decides later, and so reads each file once.
        let name = self.launcher.test_name(&test);
        let is_skipped = (libtest.list || libtest.ignored) && self.tester.is_skipped(&test.path);
        let suite = Arc::clone(self);
        Trial::ignorable_test(name.clone(), move || suite.run_test(name, &test.path))
            .with_ignored_flag(is_skipped)
    }

    fn run_test(&self, name: String, path: &Path) -> Result<Completion, Failed> {
        self.events
            .iter()
            .for_each(|events| events.test_started(&name));
        let record = self
            .running
            .track(&name, || self.tester.run(name.clone(), path));
        let explanation = record
            .failure()
            .map(|failure| self.explain(&record, failure));
        let explanation = explanation.unwrap_or_default();
        if let Some(events) = &self.events {
            events.test_ended(&record, &explanation, self.options.report_time);
        }
        let outcome = match &record.outcome {
            TestOutcome::Passed(_) | TestOutcome::FailedAsExpected => Ok(Completion::Completed),
            TestOutcome::Skipped(reason) => Ok(Completion::ignored_with(reason)),
            TestOutcome::Failed(_) => Err(explanation.into()),
        };
        self.records
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(record);
        outcome
    }

    /// The failure, and the commands to go on with.
    fn explain(&self, record: &TestResult, failure: &Failure) -> String {
        let (config, path) = (&self.tester.config, &record.path);
        // libtest-mimic drops styles where they do not belong.
        let report = match self.events {
            Some(_) => failure.to_string(),
            None => failure.diagnostic.styled(),
        };
        let rerun = self.launcher.rerun_command(&record.name, path, config);
        let next = failure.next.as_ref().map(|step| {
            let (name, command) = self.launcher.next_command(step, path, config);
            format!("\n{:8}{command}", format!("{name}:"))
        });
        format!("{report}\n\nrerun:  {rerun}{}", next.unwrap_or_default())
    }
}
