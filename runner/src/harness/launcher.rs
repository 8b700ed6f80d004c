//! How a run was started, which decides the names of its tests and the commands that a failure offers.

use std::env;
use std::path::{Path, PathBuf};

use super::config::Config;
use super::discover::TestFile;
use crate::oracle::{DEFAULT_TIMEOUT, NextStep};
use crate::os::files;
use crate::report::terminal;

#[derive(Clone, Debug)]
pub(crate) enum Launcher {
    /// `spvcheck test`, or the same in a user's own binary or after `--spvcheck`.
    CommandLine,
    /// A test binary of some crate.
    Cargo,
}

impl Launcher {
    /// As the first argument of a test binary, it makes the rest a `spvcheck` command line.
    pub(crate) const COMMAND_LINE_FLAG: &str = "--spvcheck";

    pub(super) fn test_name(&self, test: &TestFile) -> String {
        match self {
            Self::CommandLine => files::input_name(&test.path),
            Self::Cargo => test.short_name.clone(),
        }
    }

    pub(super) fn rerun_command(&self, name: &str, path: &Path, config: &Config) -> String {
        let mut words = self.start();
        words.extend(match self {
            Self::CommandLine => ["test".to_owned(), as_argument(path)],
            Self::Cargo => ["--exact".to_owned(), name.to_owned()],
        });
        words.extend(shared_flags(config));
        words.extend(config.device.flag());
        words.extend(
            config
                .params
                .iter()
                .map(|(name, value)| format!("--param={name}={value}")),
        );
        words.extend(
            config
                .max_match_steps
                .map(|it| format!("--max-match-steps={it}")),
        );
        words.extend(
            config
                .require_execution
                .then(|| "--require-execution".to_owned()),
        );
        words.extend(
            config
                .min_coverage
                .map(|percent| format!("--min-coverage={percent}")),
        );
        terminal::command_line(words)
    }

    /// The name of the command that takes `step` for the test at `path`, and the whole command.
    pub(super) fn next_command(
        &self,
        step: &NextStep,
        path: &Path,
        config: &Config,
    ) -> (&'static str, String) {
        let (name, flags) = match step {
            NextStep::Bisect => ("bisect", Vec::from_iter(config.device.flag())),
            NextStep::Trace => ("trace", Vec::new()),
            NextStep::Run { passes, inputs } => (
                "run",
                vec![
                    format!("--passes={passes}"),
                    format!("--input={inputs}"),
                    "--trace".to_owned(),
                ],
            ),
        };
        let words = self
            .start_command_line()
            .into_iter()
            .chain([name.to_owned(), as_argument(path)]);
        (
            name,
            terminal::command_line(words.chain(flags).chain(shared_flags(config))),
        )
    }

    /// The words that stand for `spvcheck` with the passes that this program knows.
    pub(crate) fn start_command_line(&self) -> Vec<String> {
        let mut words = self.start();
        words.extend(matches!(self, Self::Cargo).then(|| Self::COMMAND_LINE_FLAG.to_owned()));
        words
    }

    /// The words that start this program again.
    fn start(&self) -> Vec<String> {
        let program = env::args_os().next().unwrap_or_default();
        let Self::Cargo = self else {
            return match env::args_os().nth(1) {
                Some(first) if first == Self::COMMAND_LINE_FLAG => Self::Cargo.start_command_line(),
                _ => vec![program.to_string_lossy().into_owned()],
            };
        };
        // Cargo names a test binary TARGET-HASH.
        let stem = Path::new(&program)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let target = stem.rsplit_once('-').map_or(&*stem, |(target, _)| target);
        let is_example = Path::new(&program)
            .parent()
            .is_some_and(|folder| folder.ends_with("examples"));
        let kind = if is_example { "--example" } else { "--test" };
        let package = env::var("CARGO_PKG_NAME").ok();
        let package = package.iter().flat_map(|package| ["-p", package]);
        ["cargo", "test"]
            .into_iter()
            .chain(package)
            .chain([kind, target, "--"])
            .map(str::to_owned)
            .collect()
    }
}

/// Those that every command which runs the passes needs, to do as the test did.
fn shared_flags(config: &Config) -> impl Iterator<Item = String> {
    let show = |program: &Option<PathBuf>| program.as_ref().map(|it| it.display().to_string());
    let count = |limit: Option<u64>| limit.map(|it| it.to_string());
    let timeout =
        (config.timeout != DEFAULT_TIMEOUT).then(|| config.timeout.as_secs_f64().to_string());
    let flags = [
        ("tool", show(&config.tool)),
        ("validator", show(&config.validator)),
        ("timeout", timeout),
        ("max-steps", count(config.max_steps)),
        ("max-memory", count(config.max_memory)),
        ("max-invocations", count(config.max_invocations)),
    ];
    flags
        .into_iter()
        .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)))
}

fn as_argument(path: &Path) -> String {
    let text = path.display().to_string();
    if text.starts_with('-') && !files::is_standard_stream(path) {
        format!("./{text}")
    } else {
        text
    }
}
