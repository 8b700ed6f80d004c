//! How a run was started, which decides the names of its tests and the commands that a failure offers.

use std::env;
use std::path::Path;

use super::config::Config;
use super::discover::TestFile;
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
        words.extend(tool_flag(config));
        words.extend(config.device.flag());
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

    pub(super) fn bisect_command(&self, path: &Path, config: &Config) -> String {
        let mut words = self.start_command_line();
        words.extend(["bisect".to_owned(), as_argument(path)]);
        words.extend(tool_flag(config));
        words.extend(config.device.flag());
        terminal::command_line(words)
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

fn tool_flag(config: &Config) -> Option<String> {
    config
        .tool
        .as_ref()
        .map(|tool| format!("--tool={}", tool.display()))
}

fn as_argument(path: &Path) -> String {
    let text = path.display().to_string();
    if text.starts_with('-') && !files::is_standard_stream(path) {
        format!("./{text}")
    } else {
        text
    }
}
