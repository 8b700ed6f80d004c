//! `--watch`: runs the tests again after each change.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use notify::{Event, RecursiveMode, Watcher};

use super::options::Options;
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

/// Editors save in several steps; a run starts once this long passes without another.
const QUIET_PERIOD: Duration = Duration::from_millis(100);

/// Calls `run` now, and after each change to `roots` or to `tool`, until we are interrupted.
pub(super) fn repeat(
    roots: &[PathBuf],
    tool: Option<&PathBuf>,
    options: &Options,
    run: impl Fn() -> Result<Status>,
) -> Result<Status> {
    let cannot_watch =
        |error: notify::Error| Diagnostic::error(error).context("cannot watch for changes");
    let reports = [
        options.junit.as_deref(),
        options.libtest.logfile.as_deref().map(Path::new),
    ];
    let reports: Vec<_> = reports
        .into_iter()
        .flatten()
        .filter_map(|path| Some(path.file_name()?.to_owned()))
        .collect();

    let (sender, changes) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        // What a run reads or writes itself must not start another.
        let is_input = |path: &PathBuf| {
            path.file_name().is_some_and(|name| {
                !name.as_encoded_bytes().starts_with(b".")
                    && !reports.iter().any(|report| report == name)
            })
        };
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_input)) {
            let _ = sender.send(());
        }
    })
    .map_err(cannot_watch)?;

    let tool = tool.filter(|tool| tool.is_file());
    for path in roots.iter().chain(tool) {
        // A file is watched through its folder: saving often replaces it, and its golden is beside it.
        let watching = if path.is_file() {
            watcher.watch(files::folder_of(path), RecursiveMode::NonRecursive)
        } else {
            watcher.watch(path, RecursiveMode::Recursive)
        };
        watching.map_err(cannot_watch)?;
    }

    loop {
        let status = run()
            .inspect_err(terminal::report)
            .unwrap_or(Status::Unusable);
        terminal::eprintln("watching for changes; Ctrl-C ends");
        if changes.recv().is_err() {
            return Ok(status);
        }
        while changes.recv_timeout(QUIET_PERIOD).is_ok() {}
    }
}
