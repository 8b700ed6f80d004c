//! `--watch`: runs the tests again after each change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use notify::{Event, RecursiveMode, Watcher};

use super::discover::is_test_file;
use crate::folder_config;
use crate::os::files;
use crate::os::program::Program;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

/// Editors save in several steps; a run starts once this long passes without another.
const QUIET_PERIOD: Duration = Duration::from_millis(100);

/// Calls `run` now, and after each change to `roots` or to `tool`, until we are interrupted.
///
/// What changes during a run is taken for its own output, such as a log, unless it is a test, a golden
/// file, a configuration or the tool.
pub(super) fn repeat(
    roots: &[PathBuf],
    tool: Option<&Program>,
    run: impl Fn() -> Result<Status>,
) -> Result<Status> {
    let cannot_watch =
        |error: notify::Error| Diagnostic::error(error).context("cannot watch for changes");
    let (sender, changes) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        let changed = event.into_iter().filter(|event| !event.kind.is_access());
        for path in changed
            .flat_map(|event| event.paths)
            .filter(|path| !files::is_hidden(path))
        {
            let _ = sender.send(path);
        }
    })
    .map_err(cannot_watch)?;

    let tools = tool.iter().flat_map(|tool| tool.paths());
    let tools: Vec<&Path> = tools.filter(|path| path.is_file()).collect();
    for path in roots
        .iter()
        .map(PathBuf::as_path)
        .chain(tools.iter().copied())
    {
        // A file is watched through its folder: saving often replaces it, and its golden is beside it.
        let watching = if path.is_file() {
            watcher.watch(files::folder_of(path), RecursiveMode::NonRecursive)
        } else {
            watcher.watch(path, RecursiveMode::Recursive)
        };
        watching.map_err(cannot_watch)?;
    }
    let is_needed = |path: &PathBuf| {
        is_test_file(path)
            || files::has_extension(path, "golden")
            || path.ends_with(folder_config::FILE_NAME)
            || tools.iter().any(|tool| files::is_same_file(tool, path))
    };
    let until_quiet = || std::iter::from_fn(|| changes.recv_timeout(QUIET_PERIOD).ok());

    loop {
        let status = run()
            .inspect_err(terminal::report)
            .unwrap_or(Status::Unusable);
        terminal::eprintln("watching for changes; Ctrl-C ends");
        let written: HashSet<PathBuf> = until_quiet().collect();
        if written.iter().any(is_needed) {
            continue;
        }
        if changes.iter().all(|path| written.contains(&path)) {
            return Ok(status);
        }
        until_quiet().for_each(drop);
    }
}
